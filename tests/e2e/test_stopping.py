"""Stops, switches and deploys under `serve`, when the log or the timing is against them."""

import contextlib
import signal
import sqlite3
from pathlib import Path

from harness import ProgramTest, ServerError, wait_until

# Holds a lock on the file `alive` for as long as it lives.
HOLD = "exec 9>alive; flock 9; touch started; until [ -e go ]; do sleep 0.01; done; echo done"


class ServedSession(ProgramTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session()

    def send(self, server, command, call_id=None, session=None, **arguments):
        return server.begin("tools/call", session=session or self.session, tool="bash",
                            call_id=call_id, arguments={"command": command, **arguments})

    def hold(self, server, **options):
        request = self.send(server, HOLD, "held", **options)
        wait_until((self.workspace / "started").exists)
        self.assertTrue(self.alive())
        return request

    def alive(self):
        return self.start("-n", "alive", "true", program="flock").wait() != 0

    def logged(self, kind, session=None):
        return [e["data"] for e in self.events(session or self.session) if e["type"] == kind]


class WhileTheLogIsHeld(ServedSession):
    @contextlib.contextmanager
    def log_held(self):
        with contextlib.closing(sqlite3.connect(self.state / "log.db")) as log:
            log.execute("BEGIN IMMEDIATE")
            yield

    def test_a_cancel_ends_a_call_although_every_worker_waits_and_so_does_an_earlier_cancel(self):
        server, other = self.serve(), self.new_session()
        held = self.hold(server)
        with self.log_held():
            for _ in range(20):
                self.send(server, "true", session=other)
            server.begin("tools/cancel", session=other)
            cancel = server.begin("tools/cancel", session=self.session, by="ops")
            wait_until(lambda: not self.alive())

        self.assertEqual(server.result(cancel), {})
        self.assert_ended(server.result(held), "cancelled")
        self.assertEqual([(c["call_id"], c["by"]) for c in self.logged("tool/cancel")],
                         [("held", "ops")])
        self.assertTrue(self.json("verify")["ok"])

    def test_a_lock_ends_the_job_of_a_child_and_spares_another_session(self):
        server, child = self.serve(), self.json("session", "new", "--parent", self.session)["id"]
        spared = self.send(server, "touch up; until [ -e go ]; do sleep 0.01; done",
                           session=self.new_session())
        wait_until((self.workspace / "up").exists)
        server.result(self.hold(server, session=child, background=True))
        with self.log_held():
            lock = server.begin("session/lock", session=self.session, reason="enough")
            wait_until(lambda: not self.alive())

        server.result(lock)
        (self.workspace / "go").touch()
        self.assert_ended(server.result(spared), "ok")
        ends = wait_until(lambda: self.logged("job/end", child))
        self.assertEqual(ends[0]["status"], "cancelled")
        self.assertEqual([c["reason"] for c in self.logged("tool/cancel", child)],
                         ["the session was locked: enough"])


class Order(ServedSession):
    def test_a_call_a_child_and_a_fork_are_governed_by_the_switch_ahead_of_them(self):
        server = self.serve()
        for _ in range(25):
            server.begin("preset/set", session=self.session, preset="workspace-write")
            server.begin("preset/set", session=self.session, preset="read-only")
            call = self.send(server, "touch made")
            made = [server.begin("session/create", parent=self.session),
                    server.begin("session/fork", session=self.session, at=0)]
            self.assertEqual(server.result(call)["sandbox"]["mode"], "read-only")
            self.assertEqual([server.result(m)["preset"] for m in made], ["read-only"] * 2)
        self.assertFalse((self.workspace / "made").exists())

    def test_a_call_is_governed_by_the_lock_and_the_unlock_ahead_of_it(self):
        server = self.serve()
        for _ in range(25):
            server.begin("session/lock", all=True)
            self.assert_ended(server.result(self.send(server, "touch made")),
                              "refused", "SESSION_LOCKED")
            server.begin("session/unlock", all=True)
            self.assert_ended(server.result(self.send(server, "true")), "ok")
        self.assertFalse((self.workspace / "made").exists())

    def test_a_cancel_finds_a_call_that_still_waits_for_a_switch(self):
        server = self.serve()
        for number in range(25):
            server.begin("session/turn", session=self.session)
            call = self.send(server, "sleep 600", f"c{number}")
            server.request("tools/cancel", session=self.session, call_id=f"c{number}")
            self.assert_ended(server.result(call), "cancelled")


class Deploys(ServedSession):
    def running_and_queued(self, *flags):
        self.configure("[limits]\nrunning_calls = 1\n")
        server = self.serve("serve", *flags)
        running = self.hold(server)
        queued = self.send(server, "echo ran >>count", "queued")
        wait_until(lambda: len(self.logged("tool/call")) == 2)
        return server, running, queued

    def assert_left_to_the_next(self, result):
        self.assert_ended(result, "cancelled", "ENGINE_CLOSED")
        self.assertFalse((self.workspace / "count").exists())
        server = self.serve()
        self.assert_ended(server.result(self.send(server, "echo ran >>count", "queued")), "ok")
        self.assertEqual((self.workspace / "count").read_text(), "ran\n")

    def test_sigterm_ends_the_running_call_and_leaves_the_queued_one(self):
        server, running, queued = self.running_and_queued()
        server.process.terminate()
        self.assert_ended(server.result(running), "cancelled")
        self.assert_left_to_the_next(server.result(queued))

    def test_draining_lets_the_running_call_finish_and_takes_no_more(self):
        server, running, queued = self.running_and_queued("--drain", 600)
        server.process.terminate()
        self.assert_left_to_the_next(server.result(queued))
        with self.assertRaises(ServerError) as refusal:
            server.result(self.send(server, "true"))
        self.assertEqual(refusal.exception.code, "ENGINE_CLOSED")
        self.assertEqual(server.request("session/get", session=self.session)["running"], ["held"])

        (self.workspace / "go").touch()
        self.assertEqual(server.result(running)["stdout"], "done\n")
        self.assertEqual(server.process.wait(), 0)

    def test_a_drain_ends_with_its_time_a_second_signal_or_a_cancel(self):
        for seconds, end in [(0, lambda server: None),
                             (600, lambda server: server.process.send_signal(signal.SIGTERM)),
                             (600, lambda server: server.begin("session/lock", all=True))]:
            self.setUp()
            server, running, queued = self.running_and_queued("--drain", seconds)
            server.process.terminate()
            server.result(queued)
            end(server)
            self.assert_ended(server.result(running), "cancelled")
            self.assertEqual(server.process.wait(), 0)

    def test_the_end_of_input_drains_too(self):
        server = self.serve("serve", "--drain", 600)
        call = self.send(server, "sleep 0.1; echo done")
        self.assertEqual(server.finish(), 0)
        self.assertEqual(server.result(call)["stdout"], "done\n")


class AMovedStateDirectory(ServedSession):
    def test_scratch_follows_it_stays_private_and_goes_with_its_session(self):
        other = self.new_session()
        self.bash(self.session, "echo kept >$TMPDIR/f")
        self.env["PADDOCK_HOME"] = str(self.state.rename(self.root / "moved"))

        content, file = self.bash(self.session, "cat $TMPDIR/f; echo $TMPDIR/f")["stdout"].split()
        self.assertEqual(content, "kept")
        self.assertFalse(self.state.exists())
        self.assert_ended(self.bash(other, f"cat {file}"), "failed")
        self.assertTrue(self.json("verify")["ok"])
        self.assertTrue(Path(file).exists())
        self.json("session", "delete", self.session)
        self.assertFalse(Path(file).exists())
