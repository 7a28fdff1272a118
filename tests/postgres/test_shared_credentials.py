"""Credentials in a log that several machines share."""

import threading

from engines import FleetTest
from harness import PATIENCE_S, wait_until
from web_hosts import VALUE, WebHost


class SharedCredentials(FleetTest):
    def test_one_machine_binds_and_revokes_what_another_uses(self):
        host, over = WebHost(self), threading.Event()
        self.addCleanup(over.set)
        host.answer = lambda it: (it.begin(Content_Length=9), over.wait(PATIENCE_S))
        self.env["THE_VALUE"] = VALUE
        self.configure(f'[network]\nallow = ["{host.name}"]\n'
                       '[credentials.TOKEN]\nfrom_env = "THE_VALUE"')
        a, b = self.engine("a"), self.engine("b")
        parent = self.create(a)
        b.request("policy/set", session=parent, network="allowlist")
        b.request("credentials/add", session=parent, name="TOKEN", hosts=[host.name])
        child = self.create(a, parent=parent, credentials=["TOKEN"])

        fetch = f'curl -s -H "X-Key: $TOKEN" {host.url}'
        call = a.begin("tools/call", **self.call(child, f"{fetch}; {fetch}"))
        wait_until(lambda: host.heads)
        b.request("credentials/revoke", session=parent, name="TOKEN")

        self.assertIn("has been revoked", a.result(call)["notes"])
        self.assertEqual(host.header("X-Key"), [VALUE])
        self.assertEqual(b.request("credentials/list", session=child), [])
        events = b.request("session/events", session=child)
        self.assertEqual(events[-1]["data"]["connections"][0]["credential"], "TOKEN")
        self.assertNotIn(VALUE, str(events))
        self.assert_verified()
