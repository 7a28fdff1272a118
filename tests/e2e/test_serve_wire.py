"""`serve` as a JSON-RPC peer: framing, faults, limits, clients that misbehave, and stopping."""

import fcntl
import json
import os
import re
import select
from pathlib import Path

from harness import ProgramTest, ServerError, wait_until

MIB = 1 << 20


def line(**members):
    return json.dumps({"jsonrpc": "2.0", **members}).encode()


class Framing(ProgramTest):
    def exchange(self, data):
        done = self.paddock("serve", feed=data)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [json.loads(reply) for reply in done.stdout.splitlines()]

    def test_every_kind_of_id_comes_back(self):
        ids = [0, -7, 2**63, 1.5, "", "é\"", None]
        replies = self.exchange(b"\n".join(line(id=i, method="version") for i in ids))
        self.assertCountEqual([reply["id"] for reply in replies], ids)
        self.assertTrue(all(reply["jsonrpc"] == "2.0" and "result" in reply for reply in replies))

    def test_crlf_blank_lines_and_a_missing_last_newline_are_taken(self):
        first, second = line(id=1, method="version"), line(id=2, method="version", params=[])
        replies = self.exchange(b"\r\n  \n" + first + b"\r\n\n" + second)
        self.assertCountEqual([reply["id"] for reply in replies if "result" in reply], [1, 2])
        self.assertEqual(len(replies), 2)

    def test_a_notification_is_carried_out_and_never_answered(self):
        self.assertEqual(self.exchange(b"\n".join([
            line(method="session/create", params={"id": "quiet"}), line(method="nonsense"),
            line(method="session/get", params={"session": 1}), line(method="version", params=[1]),
        ])), [])
        self.assertEqual(self.json("session", "show", "quiet")["id"], "quiet")

    def test_each_fault_has_its_number_and_the_server_carries_on(self):
        server = self.serve()
        start = b'{"jsonrpc":"2.0","id":9,"method":"version"'
        for data, number, reply_id in (
            (start, -32700, None),
            (start + b"} x", -32700, None),
            (start + b"}\0", -32700, None),
            (start + b',"params":{"by":"\xff"}}', -32700, None),
            (b"[" * 100_000, -32700, None),
            (b"7", -32600, None),
            (b"[]", -32600, None),
            (b"[" + start + b"}]", -32600, None),
            (line(id=True, method="version"), -32600, None),
            (line(id=9), -32600, 9),
            (line(id=9, result={}), -32600, 9),
            (line(id=9, method=1), -32600, 9),
            (line(id=9, method="version", jsonrpc="1.0"), -32600, 9),
            (start + b',"id":10}', -32600, None),
            (start + b',"params":{"a":1,"a":2}}', -32600, 9),
            (start + b',"params":{"by":"\\ud800"}}', -32600, 9),
            (start + b',"params":{"a":1e999}}', -32600, 9),
            (start + b',"params":' + b"[" * 64 + b"]" * 64 + b"}", -32600, 9),
            (start + b"," + b" " * 16 * MIB + b'"params":{}}', -32600, 9),
            (line(id=9, method=""), -32601, 9),
            (line(id=9, method="session new"), -32601, 9),
            (line(id=9, method="session/get", params=["a"]), -32602, 9),
            (line(id=9, method="session/get", params={"session": "ghost"}), -32000, 9),
        ):
            with self.subTest(data[:90]):
                server.write(data + b"\n")
                reply = server.next()
                self.assertEqual((reply["error"]["code"], reply["id"]), (number, reply_id), reply)
                self.assertRegex(reply["error"]["data"]["code"], "^[A-Z_]+$")
        self.assertIn("version", server.request("version"))

    def test_a_line_of_exactly_the_limit_is_taken(self):
        request = line(id=1, method="version").ljust(16 * MIB)
        replies = self.exchange(request + b"\r\n" + request + b" \n")
        self.assertEqual(sorted("result" in reply for reply in replies), [False, True])

    def test_a_bad_parameter_is_named(self):
        server = self.serve()
        for method, params, name in (
            ("session/get", {}, "session"),
            ("session/get", {"session": None}, "session"),
            ("session/get", {"session": 1}, "session"),
            ("session/get", {"session": "a", "sesion": "a"}, "sesion"),
            ("approvals/list", {"session": ""}, "session"),
            ("session/create", {"workspace": "/\0"}, "workspace"),
            ("session/create", {"labels": {"a": 1}}, "labels"),
            ("session/create", {"by": []}, "by"),
            ("session/list", {"limit": "1"}, "limit"),
            ("session/list", {"limit": -1}, "limit"),
            ("session/list", {"limit": 1.5}, "limit"),
            ("session/list", {"limit": 2**63}, "limit"),
            ("session/lock", {"all": "yes"}, "all"),
            ("session/lock", {"all": False}, "all"),
            ("session/append", {"session": "a", "events": [{"data": {}}]}, "events"),
            ("session/append", {"session": "a", "events": [{"type": "a/b", "x": 1}]}, "events"),
            ("tools/call", {"session": "a", "tool": "bash", "arguments": 1}, "arguments"),
            ("tools/call", {"session": "a", "tool": "bash", "on_ask": "prompt"}, "on_ask"),
            ("approvals/decide", {"id": "a", "outcome": "yes"}, "outcome"),
        ):
            with self.subTest(params), self.assertRaises(ServerError) as caught:
                server.request(method, **params)
            self.assertEqual(caught.exception.number, -32602)
            self.assertEqual(caught.exception.code, "INVALID_ARGUMENTS")
            self.assertIn(name, caught.exception.message)
        self.assertEqual(server.request("session/list", labels=None, limit=None), [])

    def test_the_reference_names_every_method(self):
        reference = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
        (reply,) = self.exchange(line(id=1, method="?"))
        for method in re.split(", ", reply["error"]["message"].split("choose from: ")[1]):
            self.assertIn(f"| `{method}`", reference)

    def test_the_flags_of_stdin_are_left_alone(self):
        for flags in (0, os.O_NONBLOCK):
            source, sink = os.pipe2(flags)
            process = self.start("serve", stdin=source)
            os.write(sink, line(id=1, method="version") + b"\n")
            self.assertIn(b"version", process.stdout.readline())
            self.assertEqual(fcntl.fcntl(source, fcntl.F_GETFL) & os.O_NONBLOCK, flags)
            os.close(sink)
            os.close(source)
            self.assertEqual(process.wait(), 0)


class SlowClients(ProgramTest):
    def flood(self, server):
        """Writes requests without reading until the server takes no more. Returns their number."""
        sink, batch = server.process.stdin.fileno(), (line(id=1, method="tools/list") + b"\n") * 50
        for batches in range(20_000):
            if not select.select([], [sink], [], 1)[1]:
                return batches * 50
            os.write(sink, batch)
        self.fail("the server never stopped reading")

    def test_thousands_of_requests_may_be_written_before_any_reply_is_read(self):
        server = self.serve()
        requests = [server.begin("tools/list") for _ in range(3000)]
        self.assertEqual(server.finish(), 0)
        self.assertCountEqual([reply["id"] for reply in server.received], requests)

    def test_the_server_stops_reading_and_sigterm_still_ends_it(self):
        server = self.serve()
        self.assertGreater(self.flood(server), 10_000)
        server.process.terminate()
        self.assertEqual(server.process.wait(), 0)

    def test_unread_output_holds_the_command_but_not_a_lock(self):
        session, server = self.new_session(), self.serve()
        command = "touch up; yes | head -c 200M; touch finished"
        call = server.begin("tools/call", session=session, tool="bash", stream=True,
                            arguments={"command": command})
        wait_until((self.workspace / "up").exists)
        for _ in range(2000):
            server.begin("tools/list")
        server.begin("session/lock", session=session)
        wait_until(lambda: self.json("session", "show", session)["locked"])
        self.assert_ended(server.result(call), "cancelled")
        self.assertFalse((self.workspace / "finished").exists())


class Stopping(ProgramTest):
    def busy_server(self):
        """One call runs and one waits for an answer."""
        self.session, server = self.new_session(), self.serve()
        self.json("policy", "set", self.session, "--gate", "ask")
        call = {"session": self.session, "tool": "bash"}
        self.running = server.begin("tools/call", **call, stream=True,
                                    arguments={"command": "echo up; tail -f /dev/null"})
        self.waiting = server.begin("tools/call", **call, arguments={"command": "touch a"})
        server.notice("tool/output")
        server.notice("approval/asked")
        return server

    def assert_stopped_in_order(self, server):
        self.assert_ended(server.result(self.running), "cancelled")
        self.assert_ended(server.result(self.waiting), "pending")
        self.assertEqual(server.process.wait(), 0)
        self.assertEqual(len(self.json("approvals", "list")), 1)

    def test_at_the_end_of_input_requests_are_answered_and_calls_ended(self):
        server = self.busy_server()
        requests = [server.begin("session/create") for _ in range(20)]
        server.finish()
        self.assertEqual(len({server.result(request)["id"] for request in requests}), 20)
        self.assert_stopped_in_order(server)

    def test_sigterm_does_the_same_for_calls(self):
        server = self.busy_server()
        server.process.terminate()
        self.assert_stopped_in_order(server)

    def test_a_client_that_closes_its_end_ends_the_server(self):
        server = self.serve()
        server.process.stdout.close()
        server.begin("version")
        self.assertEqual(server.process.wait(), 0)
