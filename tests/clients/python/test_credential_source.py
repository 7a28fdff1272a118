"""The callback for the values of credentials."""

import asyncio

from installed import ClientTest

from web_hosts import WebHost


class CredentialSource(ClientTest):
    async def test_it_gives_a_value_for_each_request_or_none(self):
        async def second():
            return "second-value"

        def third():
            raise KeyError("third-value")

        async def cancelled():
            raise asyncio.CancelledError

        host, asked = WebHost(self), []
        answers = iter([lambda: "first-value", second, third, lambda: None, cancelled,
                        lambda: b"sixth-value"])
        self.configure(f'[network]\nallow = ["{host.name}"]')
        client = self.new_client(credentials=lambda query: asked.append(query) or next(answers)())
        session = await self.open("workspace-write", client)
        await client.request("policy/set", session=session.id, network="allowlist")
        await client.request("credentials/add", session=session.id, name="KEY", hosts=[host.name])

        with self.assertLogs("paddock") as logs:
            result = await session.call("bash", {
                "command": f'for i in {{1..6}}; do curl -s -H "X-Key: $KEY" {host.url}; done'})

        self.assertEqual(host.header("X-Key"), ["first-value", "second-value"])
        self.assertEqual(asked, [{"session": session.id, "name": "KEY"}] * 6)
        self.assertEqual([line.rpartition(": ")[2] for line in logs.output],
                         ["KeyError", "CancelledError", "it gave bytes, not str"])
        self.assertIn("the host gave no value", result["text"])
        self.assertNotIn("-value", result["text"] + str(logs.output))
