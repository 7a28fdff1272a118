"""`audit --host`, and what `--against` makes of connections."""

import csv
import threading

from audit_support import AuditTest, as_lines, rechained
from test_network import Host


class Hosts(AuditTest):
    def setUp(self):
        super().setUp()
        self.visited, self.unvisited, self.unlisted = self.host(), self.host(), self.host()
        self.configure(f'[network]\nallow = ["{self.visited.name}", "{self.unvisited.name}"]\n')
        self.session = self.session_under("allowlist")

    def host(self):
        host = Host()
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(host.server_close)
        self.addCleanup(host.shutdown)
        return host

    def session_under(self, network):
        return self.json("policy", "set", self.new_session(), "--network", network)["id"]

    def found(self, host):
        return {row["call_id"]: row["uncertain"] for row in self.json("audit", "--host", host)}

    def test_connections_and_denials_are_found(self):
        self.bash(self.session, self.visited.fetch, "--call-id", "reached")
        self.bash(self.session, self.unlisted.fetch, "--call-id", "denied")
        self.bash(self.session, "curl -s http://Docs.Example.invalid/", "--call-id", "named")
        server = self.serve()
        server.request("tools/call", session=self.session, tool="bash", call_id="job", stream=True,
                       arguments={"command": self.visited.fetch, "background": True})
        server.notice("job/ended")

        self.assertEqual((self.visited.requests, self.unlisted.requests), (2, 0))
        self.assertEqual(self.found(self.visited.name), {"reached": False, "job": False})
        self.assertEqual(self.found(self.unlisted.name), {"denied": False})
        self.assertEqual(self.found(self.unvisited.name), {})
        self.assertEqual(set(self.found("127.0.0.1")), {"reached", "denied", "job"})
        for name in ("DOCS.example.invalid", "docs.example.invalid:80", "*.example.invalid"):
            self.assertEqual(self.found(name), {"named": False})
        self.assertEqual(self.found("example.invalid"), {})
        self.assertEqual(len(server.request("audit/calls", host=self.visited.name)), 2)
        self.assert_error(self.json("audit", "--host", "a b"), "INVALID_ARGUMENTS")
        rows = csv.DictReader(self.paddock("audit", "--csv").stdout.splitlines())
        self.assertEqual([row["connections"] for row in rows],
                         [self.visited.name, "", "", self.visited.name])

    def test_a_call_whose_connections_are_not_all_recorded_is_uncertain(self):
        for network in ("off", "host"):
            session = self.session_under(network)
            self.bash(session, "true", "--call-id", network)
            self.tool(session, "write_file", path=network, content="")
        self.bash(self.session, "true", "--call-id", "cut")
        events = self.export(self.session)
        events[-1]["data"]["connections_cut"] = True
        self.load(as_lines(rechained(events)), "--id", "copy")
        self.serve().request("tools/call", session=self.session, tool="bash", call_id="running",
                             arguments={"command": "sleep 60", "background": True})

        self.assertEqual(self.found(self.visited.name),
                         {"host": True, "cut": True, "running": True})
        self.assertEqual(self.found(self.unlisted.name), {"host": True})

    def test_a_preset_without_the_network_denies_only_those_that_used_it(self):
        for command in (self.visited.fetch, "true"):
            self.bash(self.session, command)

        self.assertEqual([row["would"] for row in self.json("audit", "--against", "read-only")],
                         ["be-denied", "run"])
