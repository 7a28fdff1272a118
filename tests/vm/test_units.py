"""Paddock in units of systemd. It changes its machine, so only `tools/dev vm` runs it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["PADDOCK"]
MANUAL = Path(__file__).parents[2] / "docs/deploying.md"
UNITS = Path("/run/systemd/system")
CONFIG = Path("/run/limits.toml")
MEMFD_NOEXEC = Path("/proc/sys/vm/memfd_noexec")
BWRAP_PROFILE = Path("/usr/share/apparmor/extra-profiles/bwrap-userns-restrict")

# It starts `paddock serve` in its own cgroup, and keeps the replies.
BACKEND = """
import json, os, subprocess
state = os.environ["STATE_DIRECTORY"]
os.makedirs(f"{state}/acme", exist_ok=True)
server = subprocess.Popen([os.environ["PADDOCK"], "serve"], stdin=-1, stdout=-1, text=True)
def request(method, **params):
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
          file=server.stdin, flush=True)
    return next(reply for reply in map(json.loads, server.stdout) if "id" in reply)["result"]
session = request("session/create", workspace=f"{state}/acme", preset="workspace-write",
                  isolated=True, limits={"memory_mb": 24})["id"]
json.dump([request("tools/call", session=session, tool="bash", arguments={"command": command})
           for command in ("echo ran >>notes", "tail /dev/zero")], open(f"{state}/results", "w"))
"""


def setUpModule():
    if "PADDOCK_TEST_VM" not in os.environ:
        raise RuntimeError("this changes the machine that it runs on; use tools/dev vm")
    CONFIG.write_text("[limits]\nmemory_mb = 64\ncpu_percent = 400\n")


def systemctl(*words):
    subprocess.run(["systemctl", *words], check=True)


def install(name, text):
    (UNITS / name).parent.mkdir(exist_ok=True)
    (UNITS / name).write_text(text)
    systemctl("daemon-reload")


def paddock(properties, *words):
    """What the program prints with --json, in a user's service with these settings."""
    done = subprocess.run(
        ["systemd-run", "--quiet", "--wait", "--pipe", "--collect", "--uid=tester",
         "-p", "RuntimeDirectory=paddock", "-E", "PADDOCK_HOME=/run/paddock/state",
         "-E", f"PADDOCK_CONFIG={CONFIG}", *(f"--property={line}" for line in properties),
         PROGRAM, "--json", *words], input="", capture_output=True, text=True)
    assert done.stdout, done
    return json.loads(done.stdout)


def doctor(*properties):
    """The checks of `paddock doctor`, by name."""
    return {check["name"]: check for check in paddock(properties, "doctor")["checks"]}


class UnitsTest(unittest.TestCase):
    def assert_refused(self, check, cause, remedy):
        self.assertFalse(check["ok"], check)
        self.assertIn(cause, check["detail"])
        self.assertIn(remedy, check["remedy"])

    def assert_confines(self, backend, *properties, first=":"):
        """Runs `first`, a write in the workspace and one outside. Returns the result's text."""
        inside, outside = (Path(tempfile.mkdtemp(dir="/var/tmp")) for _ in range(2))
        for folder in (inside, outside):
            shutil.chown(folder, "tester")

        result = paddock(["Delegate=yes", *properties], "run", "--preset", "workspace-write",
                         "-w", inside, "-c", f"{first}; echo >new; echo >{outside}/new")

        self.assertEqual(result.get("sandbox", {}).get("backend"), backend, result)
        self.assertEqual(result["sandbox"]["denials"], [{"op": "create", "path": f"{outside}/new"}])
        self.assertEqual([os.listdir(inside), os.listdir(outside)], [["new"], []])
        return result["text"]

    def assert_serves_a_tenant(self, backend, starts, settings=""):
        """Starts the manual's unit so many times, with these settings added."""
        Path("/opt/chat").mkdir(exist_ok=True)
        Path("/opt/chat/backend.py").write_text(BACKEND)
        install("chat.service", re.search(r"```ini\n(.*?)```", MANUAL.read_text(), re.S)[1])
        install("chat.service.d/test.conf",
                f"[Service]\nType=oneshot\nEnvironment=PADDOCK={PROGRAM}\n{settings}")
        self.addCleanup(systemctl, "clean", "--what=state", "chat")

        for start in range(1, starts + 1):
            systemctl("restart", "chat")

            wrote, hog = json.loads(Path("/var/lib/chat/results").read_text())
            self.assertEqual(wrote["status"], "ok", wrote)
            self.assertEqual(wrote["sandbox"]["backend"], backend)
            self.assertEqual(Path("/var/lib/chat/acme/notes").read_text(), "ran\n" * start)
            self.assertEqual(hog["code"], "OUT_OF_MEMORY", hog)

    def test_the_unit_in_the_manual_serves_a_tenant_also_after_a_restart(self):
        self.assert_serves_a_tenant("bwrap", starts=2)

    def test_a_dynamic_user_gets_landlock_and_is_told_why(self):
        self.assert_serves_a_tenant("landlock", starts=1, settings="User=\nDynamicUser=yes\n")
        self.assert_refused(doctor("DynamicUser=yes")["backend bwrap"], "not implemented",
                            "DynamicUser=")

    def test_the_remedy_for_limits_is_the_setting_that_is_missing(self):
        install("nocpu.slice", "[Slice]\nDisableControllers=cpu\n")

        self.assertTrue(doctor("Delegate=yes")["limits"]["ok"])
        self.assert_refused(doctor()["limits"], "Permission denied", "Delegate=yes")
        self.assert_refused(doctor("Delegate=yes", "ProtectControlGroups=yes")["limits"],
                            "Read-only", "ProtectControlGroups=no")
        self.assert_refused(doctor("Delegate=yes", "Slice=nocpu.slice")["limits"],
                            "the cpu controller", "pass the controller on")

    def test_the_line_that_the_doctor_gives_for_a_filter_is_enough(self):
        for refusal in ("kill", "EPERM"):
            with self.subTest(refusal):
                filtered = ["SystemCallFilter=@system-service", f"SystemCallErrorNumber={refusal}"]
                check = doctor(*filtered)["backend bwrap"]
                self.assert_refused(check, "forbids mount", "SystemCallFilter=")

                line = re.search("`(SystemCallFilter=.*)`", check["remedy"])[1]
                self.assert_confines("bwrap", *filtered, line)
                self.assert_confines("landlock", *filtered, line, "RestrictNamespaces=yes")

    @unittest.skipUnless(MEMFD_NOEXEC.exists(), "it came with Linux 6.3")
    def test_both_backends_work_without_executable_memory_files(self):
        self.addCleanup(MEMFD_NOEXEC.write_text, "0")
        MEMFD_NOEXEC.write_text("2")

        self.assert_confines("bwrap")
        self.assert_confines("landlock", "RestrictNamespaces=yes")
        self.assert_refused(doctor("NoExecPaths=/tmp /var/tmp /dev/shm")["launcher"],
                            "vm.memfd_noexec=2", "TMPDIR")

    @unittest.skipUnless(BWRAP_PROFILE.exists(), "it came with AppArmor 4")
    def test_bwrap_is_used_under_its_apparmor_profile(self):
        subprocess.run(["apparmor_parser", "--add", BWRAP_PROFILE], check=True)
        self.addCleanup(subprocess.run, ["apparmor_parser", "--remove", BWRAP_PROFILE], check=True)

        for properties in ([], ["NoNewPrivileges=yes"]):
            with self.subTest(properties):
                text = self.assert_confines("bwrap", *properties,
                                            first="cat /proc/self/attr/current")
                self.assertIn("unpriv_bwrap (enforce)", text)
