"""Nothing outlives its engine's lease, and a silent server holds up no stop."""

import signal

from engines import HOLD, FleetTest, is_held
from harness import ServerError, wait_until

LONG_LEASE = "[log]\nlease_s = 600"


class Leases(FleetTest):
    def setUp(self):
        super().setUp()
        self.configure("[log]\nlease_s = 2")

    def hold(self, engine, session, **arguments):
        call = self.call(session, HOLD, "c", **arguments)
        request = engine.begin("tools/call", **call)
        wait_until((self.workspace / "up").exists)
        self.assertTrue(is_held(self.workspace))
        return call, request

    def logged(self, engine, session, kind):
        events = engine.request("session/events", session=session)
        return [event["data"] for event in events if event["type"] == kind]

    def test_a_renewed_lease_lets_a_command_run_past_its_length(self):
        engine = self.engine()
        result = engine.request("tools/call", **self.call(self.create(engine), "sleep 3"))
        self.assert_ended(result, "ok")

    def test_a_stopped_engines_command_is_dead_before_another_closes_it(self):
        stopped, other = self.engine(), self.engine()
        session = self.create(other)
        call, request = self.hold(stopped, session)
        self.addCleanup(stopped.process.send_signal, signal.SIGCONT)

        stopped.process.send_signal(signal.SIGSTOP)

        self.assert_ended(other.request("tools/call", **call), "interrupted")
        self.assertFalse(is_held(self.workspace))
        stopped.process.send_signal(signal.SIGCONT)
        self.assert_ended(stopped.result(request), "interrupted")
        self.assert_ended(stopped.request("tools/call", **self.call(session, "true")), "ok")
        starts = self.logged(other, session, "tool/start")
        self.assertEqual(len({start["engine"] for start in starts}), 2)
        self.assertEqual([end["status"] for end in self.logged(other, session, "tool/result")],
                         ["interrupted", "ok"])
        self.assertEqual((self.workspace / "runs").read_text(), "\n")
        self.assert_verified()

    def test_an_end_that_is_held_up_past_the_lease_agrees_with_the_log(self):
        late, other = self.engine(relayed=True), self.engine()
        session = self.create(other)
        call = self.call(session, "touch up; until test -e go; do sleep 0.01; done", "c")
        request = late.begin("tools/call", **call)
        wait_until((self.workspace / "up").exists)

        self.relay.partition()
        (self.workspace / "go").touch()
        self.assert_ended(other.request("tools/call", **call), "interrupted")
        self.relay.heal()

        self.assert_ended(late.result(request), "interrupted")

    def test_a_job_ends_with_the_lease(self):
        engine = self.engine(relayed=True)
        session = self.create(engine)
        self.assert_ended(engine.result(self.hold(engine, session, background=True)[1]), "ok")

        self.relay.partition()

        wait_until(lambda: not is_held(self.workspace))
        self.relay.heal()
        self.assert_ended(engine.notice("job/ended"), "interrupted")
        wait_until(lambda: self.logged(engine, session, "job/end"))
        self.assert_verified()

    def test_a_hook_ends_with_the_lease_and_its_call_can_be_sent_again(self):
        hook = f"test -e up || {{ {HOLD}; }}"
        self.configure(f'[log]\nlease_s = 2\n[[hooks]]\nwhen = "before"\ncommand = "{hook}"')
        engine = self.engine(relayed=True)
        call = self.call(self.create(engine), "touch ran", "c")
        request = engine.begin("tools/call", **call)
        wait_until((self.workspace / "up").exists)

        self.relay.partition()

        wait_until(lambda: not is_held(self.workspace))
        self.relay.heal()
        with self.assertRaises(ServerError) as failure:
            engine.result(request)
        self.assertEqual(failure.exception.code, "STORAGE")
        self.assertFalse((self.workspace / "ran").exists())
        self.assert_ended(engine.request("tools/call", **call), "ok")
        self.assert_verified()

    def test_a_hosts_tool_is_told_to_stop(self):
        engine = self.engine(relayed=True)
        engine.request("tools/register", name="mail", description="", input_schema={})
        engine.begin("tools/call", session=self.create(engine), tool="mail")
        engine.notice("tool/invoke")

        self.relay.partition()

        engine.notice("tool/cancelled")

    def test_a_lost_reply_doubles_nothing(self):
        self.configure(LONG_LEASE)
        engine = self.engine(relayed=True)
        session = self.create(engine)
        for kind in ("tool/start", "tool/result"):
            lost = self.relay.lose_commit_reply(kind.encode())
            self.assert_ended(engine.request("tools/call", **self.call(session, "echo >>n")), "ok")
            self.assertTrue(lost.is_set())
        lost = self.relay.lose_commit_reply(b"chat/message")
        engine.request("session/append", session=session, events=[{"type": "chat/message"}])

        self.assertTrue(lost.is_set())
        self.assertEqual((self.workspace / "n").read_text(), "\n\n")
        self.assertEqual(len(self.logged(engine, session, "chat/message")), 1)
        self.assert_verified()

    def test_a_stop_gets_past_requests_that_wait_for_a_silent_server(self):
        self.configure(LONG_LEASE)
        for method, depth in ("tools/cancel", 0), ("session/lock", 0), ("session/lock", 1):
            with self.subTest(method=method, depth=depth):
                engine = self.engine(relayed=True)
                line = [self.create(engine)]
                for _ in range(2):
                    line.append(self.create(engine, parent=line[-1]))
                self.hold(engine, line[-1])
                self.relay.partition()
                for _ in range(100):  # One after another, these would outlast the test's patience.
                    engine.begin("tools/call", **self.call(line[0], "touch ran"))

                engine.begin(method, session=line[-1] if method == "tools/cancel" else line[depth])

                wait_until(lambda: not is_held(self.workspace))
                engine.process.terminate()
                self.assertEqual(engine.finish(), 0)  # Not so if its ten seconds had run out.
                self.assertFalse((self.workspace / "ran").exists())
                self.relay.heal()
                (self.workspace / "up").unlink()

    def test_a_signal_ends_a_run_while_the_server_is_silent(self):
        self.configure(LONG_LEASE)
        self.become("a", self.relay.port)
        process = self.start("run", "-c", HOLD)
        wait_until((self.workspace / "up").exists)
        self.relay.partition()
        self.addCleanup(self.relay.heal)

        process.send_signal(signal.SIGINT)

        self.assertIn(b"could not be logged", process.communicate()[1])
        self.assertFalse(is_held(self.workspace))
