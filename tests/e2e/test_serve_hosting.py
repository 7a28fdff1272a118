"""What an agent framework needs from `serve`: prepared calls, its own tools, and jobs' news."""

import json

from harness import ProgramTest, ServerError

SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}}}
WIDER = {"sandbox_permissions": "workspace-write", "justification": "it writes"}


class HostingTest(ProgramTest):
    def tearDown(self):
        self.assertEqual(self.json("verify")["findings"], [])

    def types(self, session):
        return [event["type"] for event in self.events(session)]

    def refusal(self, server, method, /, **params):
        with self.assertRaises(ServerError) as caught:
            server.request(method, **params)
        return caught.exception


class Preparing(HostingTest):
    def setUp(self):
        super().setUp()
        self.configure('[[hooks]]\nwhen = "before"\ncommand = "test ! -e frozen"\n')
        self.session = self.new_session()
        self.server = self.serve()
        self.call = {"session": self.session, "tool": "bash", "call_id": "c",
                     "arguments": {"command": "touch made"}}

    def prepare(self):
        return self.server.request("tools/prepare", **self.call)

    def send(self):
        return self.server.request("tools/call", **self.call)

    def test_it_starts_nothing_and_its_hooks_run_once_even_across_a_restart(self):
        for _ in range(2):
            self.assertEqual(self.prepare(), {"ready": True, "result": None})
        self.assertFalse((self.workspace / "made").exists())
        self.server.process.kill()
        self.server = self.serve()
        self.assertTrue(self.prepare()["ready"])
        self.assert_ended(self.send(), "ok")
        self.assertTrue((self.workspace / "made").exists())
        types = self.types(self.session)
        self.assertEqual(types[types.index("tool/call"):], [
            "tool/call", "hook/start", "hook/result", "tool/prepared", "tool/start", "tool/result"])
        again = self.prepare()
        self.assertEqual([again["ready"], again["result"]["replayed"]], [False, True])

    def test_a_hook_refuses_it_for_good(self):
        (self.workspace / "frozen").touch()
        self.assert_ended(self.prepare()["result"], "refused", "HOOK_REFUSED")
        (self.workspace / "frozen").unlink()
        self.assert_ended(self.send(), "refused", "HOOK_REFUSED")

    def test_a_switch_governs_the_call_and_has_the_hooks_run_again(self):
        self.assertTrue(self.prepare()["ready"])
        self.server.request("preset/set", session=self.session, preset="read-only")
        self.assertTrue(self.send()["sandbox"]["denied"])
        self.assertFalse((self.workspace / "made").exists())
        self.assertEqual(self.types(self.session).count("hook/start"), 2)

    def test_a_hook_that_was_added_since_is_not_skipped(self):
        self.assertTrue(self.prepare()["ready"])
        self.configure('[[hooks]]\nwhen = "before"\ncommand = "false"\n')
        self.server = self.serve()
        self.assert_ended(self.send(), "refused", "HOOK_REFUSED")

    def test_it_goes_as_far_as_the_ask_and_the_answer_carries_its_reason(self):
        self.server.request("preset/set", session=self.session, preset="read-only")
        self.assertTrue(self.bash(self.session, "touch made")["sandbox"]["denied"])
        self.call["arguments"].update(WIDER)
        ask = self.prepare()["result"]["approval"]
        self.assertEqual(self.prepare()["result"]["approval"]["id"], ask["id"])
        self.json("approvals", "allow", ask["id"], "--reason", "Only this once.")
        self.assertTrue(self.prepare()["ready"])
        self.assertFalse((self.workspace / "made").exists())
        for replayed in (False, True):
            result = self.send()
            self.assertEqual([result["status"], result["replayed"]], ["ok", replayed])
            self.assertEqual(result["text"].count("Only this once."), 1)

    def test_one_that_is_never_sent_holds_nothing(self):
        self.assertTrue(self.prepare()["ready"])
        self.server.process.kill()
        self.assert_ended(self.bash(self.session, "true"), "ok")
        self.assertEqual(self.json("session", "show", self.session)["running"], [])
        self.assertEqual(self.json("replay", self.session)["calls"][0]["status"], "pending")
        self.assertEqual(self.json("session", "delete", self.session)["deleted"], [self.session])

    def test_a_cancel_reaches_it_and_other_arguments_conflict(self):
        self.assertTrue(self.prepare()["ready"])
        other = self.server.request("tools/call", **{**self.call, "arguments": {"command": "ls"}})
        self.assert_ended(other, "error", "CALL_CONFLICT")
        self.server.request("tools/cancel", session=self.session, call_id="c")
        self.assert_ended(self.send(), "cancelled")
        self.assertFalse((self.workspace / "made").exists())


class HostTools(HostingTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session("read-only")
        self.call = {"session": self.session, "tool": "send_email", "call_id": "c",
                     "arguments": {"to": "a@example.com", "body": "x" * 5000 + "end"}}

    def worker(self, *words, **options):
        server = self.serve(*words)
        server.begin("tools/register", name="send_email", description="Sends mail.",
                     input_schema=SCHEMA, **options)
        return server

    def invoke(self, server, **changes):
        """Sends the call. Returns its request's id, and that of the server's request."""
        request = server.begin("tools/call", **{**self.call, **changes})
        invocation = server.next(lambda message: message.get("method") == "tool/invoke")
        self.assertEqual(invocation["params"], {**self.call, **changes})
        return request, invocation["id"]

    def test_an_approved_call_runs_once_on_another_worker(self):
        first = self.worker(approval="always")
        ask = first.request("tools/call", **self.call, on_ask="defer")["approval"]
        first.process.kill()
        self.assertEqual(ask["arguments"], self.call["arguments"])
        self.assertIn("outside the sandbox", ask["summary"])
        for words in (["replay", self.session], ["approvals", "show", ask["id"]]):
            self.assertIn(self.call["arguments"]["body"], self.paddock(*words).stdout)
        self.json("approvals", "allow", ask["id"])
        self.assert_ended(self.serve().request("tools/call", **self.call), "error", "UNKNOWN_TOOL")
        second = self.worker(approval="always")
        request, invocation = self.invoke(second)
        second.post({"id": invocation, "result": {"text": "sent"}})
        self.assertEqual(second.result(request)["text"], "sent")
        self.assertTrue(second.request("tools/call", **self.call)["replayed"])
        self.assertEqual([m.get("method") for m in second.received].count("tool/invoke"), 1)

    def test_a_rejection_tells_the_model_why(self):
        server = self.worker(approval="always")
        ask = server.request("tools/prepare", **self.call)["result"]["approval"]
        answer = {"id": ask["id"], "outcome": "rejected"}
        too_long = self.refusal(server, "approvals/decide", **answer, reason="x" * 4097)
        self.assertEqual(too_long.code, "INVALID_ARGUMENTS")
        decided = server.request("approvals/decide", **answer, reason="Not them. API_KEY=hunter2x")
        self.assertEqual(decided["reason"], "Not them. API_KEY=[masked]")
        result = server.request("tools/call", **self.call)
        self.assert_ended(result, "refused", "APPROVAL_REJECTED")
        self.assertIn("Not them.", result["text"])
        self.assertIn("Not them.", self.paddock("replay", self.session).stdout)
        again = server.request("tools/call", **{**self.call, "call_id": "d"})
        self.assert_ended(again, "refused", "ALREADY_REJECTED")

    def test_where_nobody_may_be_asked_it_is_refused(self):
        server = self.worker(approval="always")
        server.request("policy/set", session=self.session, approval="never")
        self.assert_ended(server.request("tools/call", **self.call), "refused", "APPROVAL_DISABLED")

    def test_an_error_or_nonsense_ends_the_call(self):
        server = self.worker()
        answers = {"no such user": {"error": {"code": 1, "message": "no such user"}},
                   "neither": {"result": {"text": 7}},
                   "surrogate": {"result": {"text": "\ud800"}},
                   "could not be read": {},
                   "longer than": {"result": {"text": "x" * (17 << 20)}}}
        for mention, answer in answers.items():
            request, invocation = self.invoke(server, call_id=mention)
            server.post({"id": invocation, **answer})
            result = server.result(request)
            self.assert_ended(result, "failed", "IO_ERROR")
            self.assertIn(mention, result["text"])

    def test_a_timeout_a_cancel_and_a_lock_are_told_and_a_late_answer_is_dropped(self):
        stops = [("timeout", 1, lambda: None),
                 ("cancelled", 60, lambda: server.request("tools/cancel", session=self.session)),
                 ("cancelled", 60, lambda: self.json("lock", self.session))]
        for index, (status, seconds, stop) in enumerate(stops):
            self.configure(f"[limits]\ntimeout_s = {seconds}\n")
            server = self.worker()
            request, invocation = self.invoke(server, call_id=str(index))
            stop()
            self.assertEqual(server.notice("tool/cancelled"),
                             {"session": self.session, "call_id": str(index), "tool": "send_email"})
            self.assert_ended(server.result(request), status)
            server.post({"id": invocation, "result": {"text": "late"}})
            self.assertEqual(server.finish(), 0)
            self.assertEqual([message for message in server.received if "error" in message], [])

    def test_a_client_that_goes_away_is_not_waited_for(self):
        for status, words in (("cancelled", ["serve"]), ("failed", ["serve", "--drain", "3600"])):
            server = self.worker(*words)
            request, _ = self.invoke(server, call_id=status)
            self.assertEqual(server.finish(), 0)
            self.assertEqual(server.result(request)["status"], status)

    def test_a_call_whose_server_was_killed_is_not_invoked_again(self):
        first = self.worker()
        self.invoke(first)
        first.process.kill()
        first.process.wait()
        second = self.worker()
        self.assert_ended(second.request("tools/call", **self.call), "interrupted")
        self.assertNotIn("tool/invoke", [message.get("method") for message in second.received])

    def test_a_name_is_taken_once(self):
        server = self.worker()
        for name, code in (("send_email", "ALREADY_EXISTS"), ("bash", "ALREADY_EXISTS"),
                           ("a b", "INVALID_ARGUMENTS")):
            error = self.refusal(server, "tools/register", name=name, description="",
                                 input_schema=SCHEMA)
            self.assertEqual(error.code, code)
            self.assertIn(name, error.message)
        function = {"name": "send_email", "description": "Sends mail.", "parameters": SCHEMA,
                    "strict": False}
        self.assertEqual(server.request("tools/list", format="openai")[-1],
                         {"type": "function", "function": function})
        self.assertEqual(server.request("tools/list", format="openai-responses")[-1],
                         {"type": "function", **function})


class Conversations(HostingTest):
    def test_a_jobs_output_and_end_follow_its_calls_reply(self):
        server = self.serve()
        started = server.request("tools/call", session=self.new_session(), tool="bash", stream=True,
                                 arguments={"command": "printf é; exit 3", "background": True})
        ended = server.notice("job/ended")
        self.assertEqual([message.get("method") for message in server.received],
                         [None, "tool/output", "job/ended"])
        names = {name: started[name] for name in ("session", "call_id", "job_id")}
        self.assertEqual(server.notice("tool/output"), {**names, "stream": "stdout", "text": "é"})
        self.assertEqual(ended, {**ended, **names, "status": "failed", "exit_code": 3})

    def test_a_job_that_is_ended_with_the_server_says_so(self):
        server = self.serve()
        server.request("tools/call", session=self.new_session(), tool="bash",
                       arguments={"command": "echo up; sleep 600", "background": True})
        server.finish()
        self.assertEqual([message.get("method") for message in server.received],
                         [None, "job/ended"])
        self.assert_ended(server.notice("job/ended"), "cancelled")

    def test_only_a_verbatim_event_keeps_its_secrets(self):
        session, server = self.new_session(), self.serve()
        event = {"type": "chat/message", "data": {"text": "API_KEY=hunter2x"}}
        server.request("session/append", session=session, events=[event])
        server.request("session/append", session=session, events=[event], verbatim=True)
        exported = self.paddock("export", session).stdout.encode()
        self.json("import", "-", "--id", "copy", feed=exported)
        for name in (session, "copy"):
            self.assertEqual([event["data"]["text"] for event in self.events(name)[-2:]],
                             ["API_KEY=[masked]", "API_KEY=hunter2x"])

    def test_a_message_is_one_line_to_any_reader(self):
        session, text = self.new_session(), "a\x85b\u2028\u2028c\\\u2029\u2027…"
        self.serve().request("session/append", session=session,
                             events=[{"type": "chat/message", "data": {"text": text}}])
        request = {"jsonrpc": "2.0", "id": text, "method": "session/events",
                   "params": {"session": session}}
        [line] = self.paddock("serve", feed=json.dumps(request).encode()).stdout.splitlines()
        reply = json.loads(line)
        self.assertEqual([reply["id"], reply["result"][-1]["data"]["text"]], [text, text])
