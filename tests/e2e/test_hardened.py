"""The program on hosts that take system calls or executable memory files away."""

import errno
import os
import re
import shutil

from hardening import (KILL, LANDLOCK, MEMFD_NOEXEC, MOUNT, RESTRICT_SUID_SGID, fail, forbid,
                       installer, no_namespaces)
from harness import PROGRAM, ProgramTest

BACKENDS = ("bwrap", "landlock")


class HardenedTest(ProgramTest):
    """Once `rules` is set, every run of the program is under them."""

    def setUp(self):
        super().setUp()
        self.rules = []
        for name in BACKENDS:
            if not (check := self.checks()[f"backend {name}"])["ok"]:
                (self.fail if "CI" in os.environ else self.skipTest)(check["detail"])

    def start(self, *words, **options):
        if self.rules:
            options["preexec_fn"] = installer(self.rules)
        return super().start(*words, **options)

    def checks(self):
        return {check["name"]: check for check in self.json("doctor")["checks"]}

    def use(self, backend):
        self.configure(f'[sandbox]\nbackends = ["{backend}"]\n')

    def assert_confines(self, backend):
        self.assertEqual(self.json("doctor")["backend"], backend)
        result = self.bash(self.new_session(), f"echo >inside; echo >{self.outside}/new")
        self.assertEqual(result["sandbox"]["backend"], backend, result)
        self.assertEqual(result["sandbox"]["denials"],
                         [{"op": "create", "path": f"{self.outside}/new"}])
        self.assertEqual(os.listdir(self.outside), [])
        (self.workspace / "inside").unlink()

    def assert_runs_nothing(self, *mentions):
        self.assertEqual(self.paddock("doctor").returncode, 1)
        result = self.bash(self.new_session(), "echo >ran")
        self.assert_ended(result, "error", "SANDBOX_UNAVAILABLE")
        for text in mentions:
            self.assertIn(text, result["text"])
        self.assertFalse((self.workspace / "ran").exists())


class WithoutOpenat2(HardenedTest):
    def test_commands_are_confined_and_witnessed_through_links(self):
        self.rules = RESTRICT_SUID_SGID
        (self.workspace / "link").symlink_to(self.outside)
        (self.outside.parent / "theirs").touch(0o600)
        for backend in BACKENDS:
            with self.subTest(backend):
                self.use(backend)
                if backend == "bwrap" and self.paddock("--ro-bind", "/", "/", "true",
                                                       program=shutil.which("bwrap")).returncode:
                    # Debian builds bubblewrap 0.12 without its own way around the call.
                    self.assertIn("RestrictSUIDSGID=", self.checks()["backend bwrap"]["remedy"])
                    self.configure("")
                    self.assert_confines("landlock")
                    continue
                self.assert_confines(backend)
                result = self.bash(self.new_session(), "touch own && chmod 640 own; "
                                   "echo >link/new; chmod 666 link/../theirs")
                self.assertEqual([denial["path"] for denial in result["sandbox"]["denials"]],
                                 [f"{self.outside}/new", f"{self.root}/theirs"])
                self.assertEqual((self.workspace / "own").stat().st_mode & 0o777, 0o640)
                self.assertEqual((self.root / "theirs").stat().st_mode & 0o777, 0o600)
                (self.workspace / "own").unlink()

    def test_a_root_that_now_leads_through_a_link_is_refused(self):
        self.rules = RESTRICT_SUID_SGID
        session = self.new_session("workspace-write", "-w", self.directory("parent/project"))
        self.assert_ended(self.bash(session, "true"), "ok")
        (self.root / "parent").rename(self.root / "moved")
        (self.root / "parent").symlink_to("moved")
        self.assert_ended(self.bash(session, "echo >ran"), "error", "ROOT_CHANGED")
        self.assertEqual(os.listdir(self.root / "moved/project"), [])

    def test_a_rewritten_file_loses_only_the_bit_that_may_not_be_set(self):
        file = self.workspace / "program"
        for self.rules, mode in (([], 0o2755), (RESTRICT_SUID_SGID, 0o755)):
            file.write_text("old")
            file.chmod(0o2755)
            session = self.new_session()
            self.tool(session, "read_file", path=file)
            self.assert_ended(self.tool(session, "write_file", path=file, content="new"), "ok")
            self.assertEqual((file.read_text(), file.stat().st_mode & 0o7777), ("new", mode))


class UnderASystemCallFilter(HardenedTest):
    def test_nothing_runs_when_each_backend_lacks_a_call(self):
        for action in (KILL, fail(errno.EPERM)):
            with self.subTest(action=action):
                self.rules = forbid(MOUNT | LANDLOCK | {"seccomp"}, action)
                checks = self.checks()
                self.assertIn("seccomp filter on this process forbids mount",
                              checks["backend bwrap"]["detail"])
                self.assertIn("landlock_restrict_self", checks["backend landlock"]["detail"])
                line = re.search("`SystemCallFilter=.*`", checks["backend bwrap"]["remedy"])
                self.assert_runs_nothing(line[0])

    def test_a_backend_that_needs_none_of_the_calls_is_used(self):
        for calls, backend in ((MOUNT, "landlock"), (LANDLOCK, "bwrap")):
            with self.subTest(backend):
                self.rules = forbid(calls)
                self.assert_confines(backend)

    def test_a_filter_that_kills_for_namespaces_leaves_landlock(self):
        self.rules = no_namespaces(KILL)
        checks = self.checks()
        for name in ("backend bwrap", "network outbound"):
            self.assertIn("forbids clone, unshare, setns", checks[name]["detail"])
        self.assert_confines("landlock")

    def test_the_call_that_the_witness_lacks_is_named(self):
        for action in (KILL, fail(errno.EPERM)):
            with self.subTest(action=action):
                self.rules = forbid({"process_vm_readv"}, action)
                self.assertIn("forbids process_vm_readv", self.checks()["witness"]["detail"])
                result = self.bash(self.new_session(), "true")
                self.assert_ended(result, "ok")
                self.assertEqual(result["sandbox"]["evidence"], "stderr")

    def test_the_doctor_outlives_an_engine_that_is_killed(self):
        self.rules = forbid({"memfd_create"})
        self.assertEqual(self.paddock("doctor").returncode, 1)
        self.assertIn("SIGSYS", self.checks()["engine"]["detail"])

    def test_full_access_needs_none_of_them(self):
        self.rules = forbid(MOUNT | LANDLOCK | {"seccomp"})
        self.assert_ended(self.bash(self.new_session("danger-full-access"), "echo >ran"), "ok")
        self.assertTrue((self.workspace / "ran").exists())

    def test_a_launcher_that_is_killed_for_another_call_is_said_to_be(self):
        self.rules = forbid({"signalfd4"})
        checks = self.checks()
        for backend in BACKENDS:
            self.assertIn("SIGSYS", checks[f"backend {backend}"]["detail"])
            self.assertIn("SystemCallFilter=", checks[f"backend {backend}"]["remedy"])
        self.assert_runs_nothing("SIGSYS")


class WithoutExecutableMemoryFiles(HardenedTest):
    def test_the_launcher_runs_from_a_file_that_no_command_can_reach(self):
        self.rules = MEMFD_NOEXEC
        self.env["TMPDIR"] = str(self.directory("temporary"))
        for backend in BACKENDS:
            with self.subTest(backend):
                self.use(backend)
                self.assert_confines(backend)
                result = self.bash(self.new_session(), """
                    engine=$(awk '/^PPid/ {print $2}' /proc/$PPID/status)
                    for file in /proc/{$$,$PPID,$engine}/{exe,fd/*}; do
                        [ -f $file ] && stat -L -c 'links %h' $file
                    done; true""")
                self.assertRegex(result["text"], "links [1-9]")  # The shell's own program.
                self.assertNotIn("links 0", result["text"])
                self.assertEqual(os.listdir(self.env["TMPDIR"]), [])

    def test_with_no_directory_for_programs_the_cause_is_named(self):
        # The program is opened first, since it may lie in one of these.
        script = ('exec 9<"$0"; for d in /tmp /var/tmp /dev/shm; do mount --rbind $d $d; '
                  'mount -o remount,bind,noexec $d; done; exec /proc/self/fd/9 "$@"')
        self.rules = MEMFD_NOEXEC

        def doctor():
            return self.paddock("-rm", "--propagation", "private", "sh", "-ec", script, PROGRAM,
                                "doctor", program=shutil.which("unshare"))

        done = doctor()
        self.assertEqual(done.returncode, 1, done)
        self.assertRegex(done.stdout, "(?s)vm.memfd_noexec=2.*/tmp: mounted noexec.*set TMPDIR")
        self.assertNotIn("namespace", done.stdout)

        self.env["TMPDIR"] = str(self.directory("programs"))
        script = script.replace("done;", 'done; mount -t tmpfs tmpfs "$TMPDIR";')
        self.assertEqual(doctor().returncode, 0)

    def test_a_bwrap_that_may_not_run_one_gets_a_copy_that_cannot_be_changed(self):
        # As under AppArmor's bwrap-userns-restrict, the real bwrap cannot run descriptor 3.
        bwrap = self.root / "bwrap"
        bwrap.write_text(f"""#!/bin/bash
            echo >>{self.root}/starts
            [[ $* = *'-- /proc/self/fd/3'* ]] && exec 3<{self.config}
            exec {shutil.which("bwrap")} "$@"
            """)
        bwrap.chmod(0o700)
        self.configure(f'[sandbox]\nbwrap = "{bwrap}"\n')
        self.assert_confines("bwrap")

        tamper = ("copy=/dev/.paddock-launcher; chmod 700 $copy || rm -f $copy || "
                  "mv $copy /dev/other || stat -c 'mode %a' $copy")
        session, server, starts = self.new_session(), self.serve(), []
        for _ in range(3):
            result = server.request("tools/call", session=session, tool="bash",
                                    arguments={"command": tamper})
            self.assertIn("mode 500", result["text"])
            starts.append(len((self.root / "starts").read_text()))
        self.assertEqual(starts[2] - starts[0], 2)  # The refusal is remembered.


class Doctor(HardenedTest):
    def test_a_backend_that_cannot_make_a_root_writable_does_not_pass(self):
        bwrap = self.root / "bwrap"
        self.configure(f'[sandbox]\nbackends = ["bwrap"]\nbwrap = "{bwrap}"\n')
        for option, ok in (("--bind", True), ("--ro-bind", False)):
            bwrap.write_text(f'#!/bin/bash\nexec bwrap "${{@/#--bind/{option}}}"\n')
            bwrap.chmod(0o700)
            self.assertEqual(self.json("doctor")["ok"], ok)

    def test_a_network_that_cannot_be_had_fails_it_only_as_the_default(self):
        self.rules = forbid({"socket"}, fail(errno.EPERM))
        for network, ok in (("host", True), ("outbound", False)):
            self.configure('default_preset = "own"\n[presets.own]\nmode = "read-only"\n'
                           f'network = "{network}"\napproval = "never"\n')
            self.assertEqual(self.json("doctor")["ok"], ok)

    def test_a_proxy_that_cannot_be_reached_does_not_pass(self):
        for self.rules, ok in (([], True), (forbid({"connect"}, fail(errno.EPERM)), False)):
            self.assertEqual(self.checks()["network allowlist"]["ok"], ok)

    def test_a_want_of_processes_is_not_blamed_on_the_backend(self):
        bwrap = self.root / "bwrap"
        bwrap.write_text("#!/bin/sh\necho 'bwrap: Creating new namespace failed: "
                         f"{os.strerror(errno.EAGAIN)}' >&2; exit 1\n")
        bwrap.chmod(0o700)
        self.configure(f'[sandbox]\nbwrap = "{bwrap}"\n')
        self.assertIn("--pids-limit", self.checks()["backend bwrap"]["remedy"])

    def test_the_lack_of_bash_fails_it(self):
        self.assertTrue(self.json("doctor")["ok"])
        self.env["PATH"] = str(self.outside)
        self.assert_ended(self.bash(self.new_session(), "true"), "error", "SPAWN_FAILED")
        self.assertEqual(self.paddock("doctor").returncode, 1)
        self.assertIn("install bash", self.checks()["bash"]["remedy"])

    def test_a_state_directory_that_cannot_be_made_fails_it(self):
        self.env["PADDOCK_HOME"] = str(self.outside / "state")
        for access, status in (("rw", 0), ("ro", 1)):
            script = f'mount -t tmpfs -o {access} tmpfs {self.outside}; exec "$0" doctor'
            done = self.paddock("-rm", "--propagation", "private", "sh", "-ec", script, PROGRAM,
                                program=shutil.which("unshare"))
            self.assertEqual(done.returncode, status, done)
        self.assertIn(f"cannot write to {self.outside}: Read-only", done.stdout)
