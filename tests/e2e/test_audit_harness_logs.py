"""import, of the session logs of DeepSeek Harness."""

import json

from audit_support import AuditTest, as_lines, zstd

HEADER = {"type": "session", "version": 0, "id": "harness-1", "createdAt": 1000, "cwd": "/srv/app"}
MARKER = "[sandbox: file access denied under read-only mode]"


def call(name, tool, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"type": "tool/call", "data": {"callId": name, "name": tool, "arguments": text}}


def result(name, text, *, row=None, **data):
    block = {"toolCallId": name, "content": [{"type": "text", "text": text}],
             "isError": "error" in data}
    return {"type": "tool/result", "data": {"message": {"content": [block]}, **data}, **(row or {})}


class HarnessLogs(AuditTest):
    def calls(self, *rows):
        self.assertEqual(self.load(as_lines([HEADER, *rows])).get("id"), "harness-1")
        self.assertEqual(self.findings(), [])
        return self.json("replay", "harness-1")["calls"]

    def test_verify_points_to_import(self):
        finding, = self.json("verify", "--file", self.file(as_lines([HEADER])))["findings"]
        self.assertIn("has no chain to check; `paddock import` reads it", finding["message"])

    def test_a_denial_and_its_approved_retry(self):
        denied, retried = self.calls(
            {"type": "sandbox/mode", "data": {"mode": "read-only"}},
            {"type": "text-chunks", "data": {"texts": ["a", "b"]}},
            call("a", "bash", {"command": "make"}),
            result("a", f"no\n{MARKER}\n[exit code: 2]"),
            call("b", "bash", {"command": "make"}),
            {"type": "approval/asked", "data": {
                "id": "q", "callId": "b", "reason": "escalate sandbox to danger-full-access: why"}},
            {"type": "approval/decided", "data": {"id": "q", "outcome": "allowed-once"}},
            result("b", "done"))
        self.assertEqual([denied[key] for key in ("mode", "status", "exit_code", "denied")],
                         ["read-only", "failed", 2, True])
        self.assertEqual((retried["mode"], retried["status"]), ("danger-full-access", "ok"))
        ask, = retried["approvals"]
        self.assertEqual((ask["outcome"], ask["by"], ask["justification"]),
                         ("allowed-once", None, "why"))
        self.assertEqual([row["call_id"] for row in self.json("audit", "--widened")], ["b"])
        self.assertEqual(self.json("approvals", "list"), [])

    def test_an_unstated_mode_stays_unknown(self):
        row, = self.calls(call("a", "bash", "{not json"), result("a", "ok"))
        self.assertEqual((row["mode"], row["summary"]), (None, "{not json"))

    def test_only_the_knobs_that_it_states_are_shown(self):
        self.calls({"type": "sandbox/mode", "data": {"mode": "read-only"}})
        text = self.paddock("session", "show", "harness-1").stdout
        self.assertRegex(text, "mode +read-only")
        self.assertNotRegex(text, "network|approval|gate")

    def test_only_a_real_marker_is_a_denial(self):
        older = {"callId": "e", "content": [{"type": "text", "text": MARKER}], "isError": True}
        rows = self.calls(
            call("a", "read", {"file_path": "x"}), result("a", MARKER),
            call("b", "bash", {"command": "x"}), result("b", f"it said {MARKER}"),
            call("c", "write", {"file_path": "x"}),
            result("c", "no", error={"code": "FS_SANDBOX_DENIED"}),
            call("d", "bash", {"command": "x"}), result("d", "fine"),
            result("d", MARKER, row={"surfaceOp": {"op": "replace", "start": 1, "end": 1}}),
            call("e", "edit", {"file_path": "x"}), {"type": "tool/result", "data": older})
        self.assertEqual([row["denied"] for row in rows], [False, False, True, False, True])

    def test_lone_surrogates_are_replaced_and_secrets_masked(self):
        row, = self.calls(
            {"type": "user/message", "data": {"text": "\udc00 DB_PASSWORD=hunter2hunter2"}},
            call("a", "bash", {"command": "API_TOKEN=hunter2hunter2 echo \ud83d \U0001f600"}),
            result("a", "\\ud83d API_TOKEN=hunter2hunter2"))
        self.assertTrue(row["summary"].endswith("echo \ufffd \U0001f600"), row)
        self.assertNotIn("hunter2", self.paddock("export", "harness-1").stdout)

    def test_metadata_keeps_no_content(self):
        self.configure('log.content = "metadata"')
        row, = self.calls({"type": "user/message", "data": {"text": "private"}},
                          call("a", "bash", {"command": "echo private"}), result("a", "private"))
        self.assertEqual(row["summary"], "echo")
        self.assertNotIn("private", self.paddock("export", "harness-1").stdout)

    def test_a_torn_tail_keeps_what_is_whole_and_says_so(self):
        header, first, second = (as_lines([row]) for row in (
            HEADER, call("a", "bash", {"command": "x"}), call("b", "bash", {"command": "y"})))
        torn = {"line": header + first + second[:-9],
                "frame": zstd(header) + zstd(first) + zstd(second)[:-9]}
        for name, content in torn.items():
            done = self.paddock("import", self.file(content), "--id", name)
            self.assertEqual(done.returncode, 0, done)
            self.assertIn("torn", done.stderr)
            self.assertEqual(len(self.json("replay", name)["calls"]), 1)
            self.assertIn("torn", self.paddock("replay", name).stdout)
        self.assert_error(self.load(header + first[:-9] + b"\n" + second), "CORRUPT_LOG", "line 2")

    def test_sequence_numbers_account_for_packed_rows(self):
        def numbered(seq):
            return as_lines([HEADER, {"type": "turn/start", "seq": 0, "time": 5, "data": {}},
                             {"type": "text-chunks", "seq0": 1, "data": {"texts": ["a", "b"]}},
                             {"type": "turn/end", "seq": seq, "time": 6, "data": {}}])

        self.assertEqual(self.load(numbered(3), "--id", "whole")["warnings"], [])
        self.assertIn("2 events", self.load(numbered(5), "--id", "gap")["warnings"][0])
        self.assert_error(self.load(numbered(0)), "CORRUPT_LOG", "line 4")

    def test_nesting_is_limited_as_translated(self):
        def nested(depth):
            row = b'{"type": "note", "data": ' + b"[" * depth + b"]" * depth + b"}\n"
            return as_lines([HEADER]) + row

        self.assert_error(self.load(nested(72)), "CORRUPT_LOG", "line 2", "nested")
        self.assertEqual(self.load(nested(71))["events"], 2)
        self.assertEqual(self.findings(), [])

    def test_another_version_or_an_unusable_id_is_refused(self):
        self.assert_error(self.load(as_lines([dict(HEADER, version=5)])), "UNSUPPORTED_VERSION")
        self.assert_error(self.load(as_lines([dict(HEADER, id="{{x}}")])), "INVALID_ARGUMENTS",
                          "--id")

    def test_every_version_gives_the_same_calls(self):
        body = {"toolCallId": "a", "isError": False,
                "content": [{"type": "text", "text": f"{MARKER}\n[exit code: 1]"}]}
        for version in range(5):
            message = {"role": "tool", **body} if version == 4 else {"content": [body]}
            self.load(as_lines([dict(HEADER, version=version),
                                call("a", "bash", {"command": "touch f"}),
                                {"type": "tool/result", "data": {"message": message}}]),
                      "--id", f"v{version}")
            row, = self.json("replay", f"v{version}")["calls"]
            self.assertEqual((row["status"], row["exit_code"], row["denied"]), ("failed", 1, True))
        self.assertEqual(self.findings(), [])

    def test_streamed_tokens_inside_a_message_are_dropped(self):
        stream = [{"type": "text-chunks", "texts": ["DB_PASS", "WORD=hun", "ter2hunter2"]}]
        message = {"content": [{"type": "text", "text": "Set DB_PASSWORD=hunter2hunter2"}]}
        self.calls({"type": "assistant/attempt", "data": {"stream": stream}},
                   {"type": "assistant/message", "data": {"message": message, "stream": stream}})
        exported = self.paddock("export", "harness-1").stdout
        self.assertIn("Set DB_PASSWORD=", exported)
        self.assertNotIn("ter2", exported)

    def test_calls_that_the_models_program_made_are_calls(self):
        def inner(kind, name, command, text=None):
            ended = {"content": [{"type": "text", "text": text}], "isError": False} if text else {}
            return {"type": f"tool/{kind}", "data": {
                "subCallId": name, "name": "bash", "arguments": {"command": command}, **ended}}

        rows = self.calls(
            call("a", "run_code", {"description": "Build"}),
            inner("ptc-dispatch-start", "a:1", "touch f"),
            inner("ptc-dispatch", "a:1", "touch f", MARKER),
            inner("code-dispatch", "a:2", "ls", "f"),
            result("a", "done"))
        self.assertEqual([(row["summary"], row["denied"]) for row in rows],
                         [("Build", False), ("touch f", True), ("ls", False)])

    def test_an_aborted_call_is_cancelled(self):
        row, = self.calls(call("a", "bash", {"command": "sleep 9"}),
                          result("a", "Error: aborted", error={"code": "ABORTED"}))
        self.assertEqual(row["status"], "cancelled")

    def test_only_what_a_person_wrote_is_replayed_as_the_users(self):
        self.calls(*({"type": "user/message", "data": {
            "role": "user", "source": {"kind": kind}, "content": [{"type": "text", "text": kind}]}}
            for kind in ("user", "runtime-context")))
        messages = self.json("replay", "harness-1")["messages"]
        self.assertEqual([(message["role"], message["text"]) for message in messages],
                         [("user", "user"), ("system", "runtime-context")])
