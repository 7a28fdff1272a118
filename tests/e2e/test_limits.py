"""Resource limits, held by whatever this machine offers. `tools/dev vm` runs it under systemd.

PADDOCK_TEST_LIMITS names the mechanism that must be in use. Every program here shares its cgroup
with the test, as it would with a backend.
"""

import os
from pathlib import Path

from harness import ProgramTest

HOG = "tail /dev/zero"  # It keeps the line that it is reading.
HAS_ROUTE = "grep -q tap0 /proc/net/route"


class LimitsTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.configure("[limits]\nmemory_mb = 24\ntasks = 4\ncpu_percent = 400\n")

    def need(self, *names):
        """Skips or fails unless these checks of `doctor` pass. Returns the first."""
        checks = {check["name"]: check for check in self.json("doctor")["checks"]}
        required = "PADDOCK_TEST_LIMITS" in os.environ or ("CI" in os.environ and os.geteuid() == 0)
        for name in names:
            if not checks[name]["ok"]:
                (self.fail if required else self.skipTest)(checks[name]["detail"])
        return checks[names[0]]

    def open_session(self, **settings):
        self.server = self.serve()
        self.session = self.server.request("session/create", **settings)["id"]

    def call(self, command):
        return self.server.request("tools/call", session=self.session, tool="bash",
                                   arguments={"command": command})

    def test_a_session_with_a_network_outlives_commands_that_run_out_of_memory(self):
        self.configure(self.config.read_text() + '[presets.online]\nmode = "workspace-write"\n'
                       'approval = "never"\nnetwork = "outbound"\n')
        held = self.need("limits", "network outbound")
        self.assertIn(os.environ.get("PADDOCK_TEST_LIMITS", ""), held["detail"])
        self.open_session(preset="online")
        # In no directory of its own, which logind would remove when the user's last login ends.
        fill = Path("/dev/shm", self.root.name)
        self.addCleanup(fill.unlink, missing_ok=True)

        self.assert_ended(self.call(HAS_ROUTE), "ok")
        # In the last no process is large, and the kernel picks whichever is least small.
        for hog in (HOG, f"{HOG}; true", f"exec cat /dev/zero >{fill}"):
            self.assert_ended(self.call(hog), "failed", "OUT_OF_MEMORY")

        self.assert_ended(self.call(HAS_ROUTE), "ok")
        self.assertNotIn("sandbox/unconfirmed", [event["type"] for event in self.server.request(
            "session/events", session=self.session)])

    def test_a_tenant_is_held_to_its_own_limit(self):
        self.need("limits")
        self.configure("")
        self.open_session(id="acme", limits={"memory_mb": 24, "tasks": 4})

        result = self.call(HOG)

        self.assert_ended(result, "failed", "OUT_OF_MEMORY")
        self.assertIn("acme", result["text"])
        self.assert_ended(self.call("echo a | cat | cat"), "ok")  # All four tasks are its own.
