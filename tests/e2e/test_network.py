"""The network levels through the program: denials, retries, grants, and what a crash leaves."""

import http.server
import os
import threading
from pathlib import Path

from harness import ProgramTest, wait_until


class Greeting(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello")

    def log_message(self, *_):
        pass


class Host(http.server.HTTPServer):
    """A web server on the loopback that counts its requests."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Greeting)
        self.requests = 0
        self.name = f"127.0.0.1:{self.server_port}"
        # Clients would otherwise take the loopback for their session's own.
        self.fetch = f"curl -sf --noproxy '' http://{self.name}/"


def process_status(pid):
    """The fields of /proc/PID/status. Empty once the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


class NetworkTest(ProgramTest):
    backend = "bwrap"

    def setUp(self):
        super().setUp()
        self.listed, self.unlisted = self.host(), self.host()
        self.configure(f'[sandbox]\nbackends = ["{self.backend}"]\n'
                       f'[network]\nallow = ["{self.listed.name}"]\n')
        self.checks = {check["name"]: check for check in self.json("doctor")["checks"]}
        for name in (f"backend {self.backend}", "network allowlist"):
            if not self.checks[name]["ok"]:
                (self.fail if "CI" in os.environ else self.skipTest)(self.checks[name]["detail"])
        self.session = self.session_under("allowlist")

    def host(self):
        host = Host()
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(host.server_close)
        self.addCleanup(host.shutdown)
        return host

    def session_under(self, network):
        session = self.new_session()
        self.json("policy", "set", session, "--network", network)
        return session

    def retry(self, command, request, answer):
        """Repeats a denied command with a request, answers its ask, and returns the result."""
        flags = (*request, "--justification", "it is needed", "--call-id", "retry")
        pending = self.bash(self.session, command, *flags, "--on-ask", "defer")
        self.assert_ended(pending, "pending")
        self.json("approvals", *answer, pending["approval"]["id"])
        return self.bash(self.session, command, *flags)

    def assert_reaches(self, result):
        self.assert_ended(result, "ok")
        self.assertEqual((result["stdout"], result["sandbox"]["denied"]), ("hello", False))

    def assert_denied(self, result, host):
        self.assert_ended(result, "failed")
        denials = [(denial["op"], denial["host"]) for denial in result["sandbox"]["denials"]]
        self.assertEqual(denials, [("connect", host)])


class Retries(NetworkTest):
    def ask_for_unlisted(self, *answer):
        self.assert_reaches(self.bash(self.session, self.listed.fetch))
        denied = self.bash(self.session, self.unlisted.fetch)
        self.assert_denied(denied, self.unlisted.name)
        self.assertIn(f'hosts: ["{self.unlisted.name}"]', denied["text"])
        self.assertEqual(self.unlisted.requests, 0)
        return self.retry(self.unlisted.fetch, ("--allow-host", self.unlisted.name), answer)

    def test_a_host_allowed_once_is_open_to_the_retry_alone(self):
        self.assert_reaches(self.ask_for_unlisted("allow"))

        self.assert_denied(self.bash(self.session, self.unlisted.fetch), self.unlisted.name)
        self.assertEqual(self.unlisted.requests, 1)
        self.assertTrue(self.json("verify")["ok"])

    def test_a_host_allowed_for_the_session_is_open_until_it_is_revoked(self):
        self.assert_reaches(self.ask_for_unlisted("allow", "--for-session"))

        self.assert_reaches(self.bash(self.session, self.unlisted.fetch))
        other = self.session_under("allowlist")
        self.assert_denied(self.bash(other, self.unlisted.fetch), self.unlisted.name)
        [grant] = self.json("grants", "list", self.session)
        self.json("grants", "revoke", self.session, grant["id"])
        self.assert_denied(self.bash(self.session, self.unlisted.fetch), self.unlisted.name)
        self.assertEqual(self.unlisted.requests, 2)
        self.assertTrue(self.json("verify")["ok"])

    def test_a_rejected_host_stays_closed(self):
        self.assert_ended(self.ask_for_unlisted("reject"), "refused", "APPROVAL_REJECTED")
        self.assertEqual(self.unlisted.requests, 0)

    def test_a_wider_level_holds_for_the_retry_alone(self):
        self.session = self.session_under("off")
        self.assert_ended(self.bash(self.session, self.unlisted.fetch), "failed")

        widened = self.retry(self.unlisted.fetch, ("--network", "host"), ("allow",))

        self.assert_reaches(widened)
        self.assertEqual(widened["sandbox"]["network"], "host")
        self.assert_ended(self.bash(self.session, self.unlisted.fetch), "failed")
        self.assertEqual(self.unlisted.requests, 1)

    def test_a_host_can_be_asked_for_with_the_network_off(self):
        self.session = self.session_under("off")
        self.assert_ended(self.bash(self.session, self.unlisted.fetch), "failed")

        self.assert_reaches(
            self.retry(self.unlisted.fetch, ("--allow-host", self.unlisted.name), ("allow",)))


class Deaths(NetworkTest):
    def test_after_an_unconfirmed_death_the_session_has_no_network(self):
        self.assert_reaches(self.bash(self.session, self.listed.fetch))
        self.json("preset", "set", self.session, "danger-full-access")
        self.bash(self.session, "kill -KILL $PPID")  # Its launcher.
        self.json("policy", "set", self.session, "--mode", "workspace-write",
                  "--network", "allowlist")

        self.assertIn("sandbox/unconfirmed", [event["type"] for event in self.events(self.session)])
        refused = self.bash(self.session, self.listed.fetch)
        self.assert_ended(refused, "error", "SANDBOX_UNAVAILABLE")
        self.assertEqual(self.listed.requests, 1)
        self.assert_reaches(self.bash(self.session_under("allowlist"), self.listed.fetch))

    def test_the_outbound_helper_dies_with_a_killed_engine(self):
        if not self.checks["network outbound"]["ok"]:
            self.skipTest(self.checks["network outbound"]["detail"])
        server = self.serve()
        self.assert_ended(server.request("tools/call", session=self.session_under("outbound"),
                                         tool="bash", arguments={"command": "true"}), "ok")
        processes = {pid: process_status(pid) for pid in os.listdir("/proc") if pid.isdigit()}
        [helper] = [pid for pid, status in processes.items()
                    if status.get("Name") == "slirp4netns"
                    and status["PPid"] == str(server.process.pid)]

        server.process.kill()

        wait_until(lambda: process_status(helper).get("State", "Z").startswith("Z"))


class RetriesUnderLandlock(Retries):
    backend = "landlock"
