"""`serve` as a chat backend uses it, within one process and across several."""

import json
import os

from harness import PROGRAM, ProgramTest, Server, ServerError, wait_until


class MethodTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.session = self.server.request("session/create", workspace=self.workspace)["id"]

    def on_session(self, method, **params):
        return self.server.request(method, session=self.session, **params)

    def begin_bash(self, command, server=None, more=None, **params):
        return (server or self.server).begin(
            "tools/call", session=self.session, tool="bash",
            arguments={"command": command, **(more or {})}, **params)

    def say(self, text):
        return self.on_session("session/append", events=[{"type": "chat/say", "data": {"n": text}}])


class Sessions(MethodTest):
    def test_methods_give_what_the_commands_do(self):
        grant = self.on_session("grants/add", path=self.outside)
        self.on_session("policy/set", gate="auto", mode=None)
        for method, params, command in (
            ("session/get", {"session": self.session}, f"session show {self.session}"),
            ("grants/list", {"session": self.session}, f"grants list {self.session}"),
            ("session/list", {}, "session list"),
            ("preset/list", {}, "preset list"),
            ("tools/list", {"format": "openai"}, "tools --format openai"),
            ("version", {}, "--version"),
        ):
            self.assertEqual(self.server.request(method, **params), self.json(*command.split()))
        self.assertEqual(self.on_session("grants/revoke", id=grant["id"]), grant)
        self.assertEqual(self.on_session("session/fork", id="f", at=0)["policy"]["gate"], "auto")
        self.assertIsNotNone(self.on_session("session/context", force=True)["text"])

    def test_a_change_is_logged_under_the_requests_name_or_else_the_servers(self):
        server = self.serve("serve", "--by", "worker")
        server.request("session/turn", session=self.session)
        server.request("session/lock", session=self.session, reason="drill", by="ops")
        server.request("session/unlock", session=self.session, by=None)
        names = [event["data"]["by"] for event in self.events(self.session)[-3:]]
        self.assertEqual(names, ["worker", "ops", "worker"])

    def test_appends_sent_without_waiting_keep_their_order(self):
        requests = [self.server.begin("session/append", session=self.session,
                                      events=[{"type": "chat/say", "data": {"n": n}}])
                    for n in range(100)]
        first = self.server.result(requests[0])["seq"]
        self.server.result(requests[-1])
        page = self.on_session("session/events", **{"from": first + 10}, limit=80)
        self.assertEqual([event["data"]["n"] for event in page], list(range(10, 90)))

    def test_a_subscription_is_answered_first_and_follows_every_process(self):
        request = self.server.begin("session/subscribe", session=self.session, **{"from": 0})
        self.assertEqual(self.server.next(), {"jsonrpc": "2.0", "id": request, "result": {}})
        count = self.json("session", "turn", self.session)["events"]
        notices = [self.server.notice("session/event") for _ in range(count)]
        self.assertEqual(notices, [{"session": self.session, "event": event}
                                   for event in self.events(self.session)])

    def test_subscribing_again_replaces_and_unsubscribing_ends(self):
        self.on_session("session/subscribe")
        self.on_session("session/subscribe")
        self.say("once")
        self.server.notice("session/event")
        self.on_session("session/unsubscribe")
        self.say("unheard")
        self.on_session("session/subscribe")
        self.say("again")
        self.server.notice("session/event")
        heard = [message["params"]["event"]["data"]["n"] for message in self.server.received
                 if message.get("method") == "session/event"]
        self.assertEqual(heard, ["once", "again"])


class Calls(MethodTest):
    def test_arguments_come_as_an_object_or_as_the_models_text(self):
        call = {"tool": "bash", "call_id": "c"}
        first = self.on_session("tools/call", **call, arguments={"command": "echo hi"})
        again = self.on_session("tools/call", **call, arguments='{ "command": "echo hi" }')
        self.assertEqual((first["stdout"], again["replayed"]), ("hi\n", True))
        broken = self.on_session("tools/call", tool="bash", arguments='{"command": ')
        self.assert_ended(broken, "error", "INVALID_ARGUMENTS")

    def test_streamed_output_names_its_call_and_precedes_the_reply(self):
        request = self.begin_bash(r"seq -f 'é%g' 40000; printf 'bad\377' >&2", stream=True)
        result = self.server.result(request)
        self.assertEqual(self.server.received[-1]["id"], request)
        text = {"stdout": "", "stderr": ""}
        for message in self.server.received[1:-1]:
            piece = message["params"]
            self.assertEqual(piece["session"], self.session)
            self.assertEqual(piece["call_id"], result["call_id"])
            text[piece["stream"]] += piece["text"]
        self.assertEqual(text["stdout"], "".join(f"é{n}\n" for n in range(1, 40_001)))
        self.assertEqual(text["stderr"], "bad\ufffd")

    def test_a_call_runs_between_the_switches_that_were_sent_around_it(self):
        for n in range(20):
            before, after = ("read-only", "workspace-write")[::1 if n % 2 else -1]
            self.server.begin("policy/set", session=self.session, mode=before)
            call = self.begin_bash(f"touch {n}")
            switch = self.server.begin("policy/set", session=self.session, mode=after)
            self.assertEqual(self.server.result(call)["sandbox"]["mode"], before)
            self.assertEqual((self.workspace / str(n)).exists(), before == "workspace-write")
            self.server.result(switch)

    def test_a_cancel_right_behind_its_call_finds_it(self):
        for n in range(10):
            call = self.begin_bash("sleep 600", call_id=f"c{n}")
            cancel = self.server.begin("tools/cancel", session=self.session, call_id=f"c{n}")
            self.assertEqual(self.server.result(cancel), {})
            self.assert_ended(self.server.result(call), "cancelled")

    def test_running_calls_hold_no_thread_and_outgrow_the_soft_limit_on_files(self):
        self.server = Server(self.start("-c", 'ulimit -Sn 64; exec "$0" serve', PROGRAM,
                                        program="sh", stderr=None))
        calls = [self.begin_bash(f"touch {n}; sleep 600") for n in range(60)]
        wait_until(lambda: len(list(self.workspace.iterdir())) == 60)
        self.assertEqual(len(self.on_session("session/get")["running"]), 60)
        self.assertLess(len(os.listdir(f"/proc/{self.server.process.pid}/task")), 50)
        self.server.request("session/lock", all=True)
        for call in calls:
            self.assert_ended(self.server.result(call), "cancelled")

    def test_a_server_may_run_background_jobs(self):
        job = self.server.result(self.begin_bash("echo later", more={"background": True}))["job_id"]
        result = self.on_session("tools/call", tool="job_output",
                                 arguments={"job_id": job, "wait_s": 60})
        self.assertIn("later", result["text"])


class Approvals(MethodTest):
    def setUp(self):
        super().setUp()
        self.target = self.outside / "count"
        self.command = f"echo x >>{self.target}"
        self.assertTrue(self.server.result(self.begin_bash(self.command))["sandbox"]["denied"])

    def retry(self, server=None, **params):
        more = {"write_paths": [self.outside], "justification": "it belongs there"}
        return self.begin_bash(self.command, server, more, call_id="retry", **params)

    def test_the_ask_and_its_answer_are_announced_before_the_reply(self):
        request = self.retry()
        ask = self.server.notice("approval/asked")
        other = self.serve()
        self.assertEqual(other.request("approvals/get", id=ask["id"]), ask)
        other.request("approvals/decide", id=ask["id"], outcome="allowed-once", by="ops")
        self.assert_ended(self.server.result(request), "ok")
        *_, asked, decided, reply = self.server.received
        self.assertEqual([asked["method"], decided["method"], reply["id"]],
                         ["approval/asked", "approval/decided", request])
        self.assertEqual(decided["params"]["by"], "ops")
        self.assertNotIn("approval/", json.dumps(other.received))

    def test_a_deferred_call_is_answered_on_one_worker_and_run_on_another(self):
        pending = self.server.result(self.retry(on_ask="defer"))
        self.assert_ended(pending, "pending")
        self.assertEqual(self.server.received[-2]["method"], "approval/asked")
        self.server.finish()
        first, second = self.serve(), self.serve()
        (ask,) = first.request("approvals/list", session=self.session)
        first.request("approvals/decide", id=ask["id"], outcome="allowed-once")
        with self.assertRaises(ServerError) as caught:
            second.request("approvals/decide", id=ask["id"], outcome="rejected")
        self.assertEqual(caught.exception.code, "ALREADY_DECIDED")
        for worker, request in [(worker, self.retry(worker)) for worker in (first, second)]:
            self.assert_ended(worker.result(request), "ok")
        self.assertEqual(self.target.read_text(), "x\n")

    def test_a_switch_from_the_command_line_ends_a_waiting_call(self):
        request = self.retry()
        self.server.notice("approval/asked")
        self.json("preset", "set", self.session, "read-only")
        self.assert_ended(self.server.result(request), "refused", "APPROVAL_CANCELLED")
        self.assertEqual(self.server.notice("approval/decided")["outcome"], "cancelled")
        self.assertFalse(self.target.exists())
