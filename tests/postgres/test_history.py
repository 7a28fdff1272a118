"""History stays on its machine, and a restore is held to its engine's lease."""

import contextlib
import fcntl
import os

from engines import FleetTest
from harness import ServerError, wait_until


class History(FleetTest):
    def setUp(self):
        super().setUp()
        self.configure("[log]\nlease_s = 3")
        self.file = self.workspace / "f"
        self.file.write_text("first\n")
        self.a, self.b = self.engine("a", relayed=True), self.engine("b")
        self.session = self.create(self.a, history=True)
        self.s = {"session": self.session}
        self.write(self.a, "second")

    def write(self, engine, text):
        call = self.call(self.session, f"echo {text} >f")
        self.assert_ended(engine.request("tools/call", **call), "ok")

    def assert_refused(self, code, text, attempt, *arguments, **params):
        with self.assertRaises(ServerError) as failure:
            attempt(*arguments, **params)
        self.assertEqual(failure.exception.code, code, failure.exception)
        self.assertIn(text, failure.exception.message)

    def types(self):
        return [event["type"] for event in self.b.request("session/events", **self.s)]

    @contextlib.contextmanager
    def held_restore(self):
        """A restore on `a` that is logged, and has not yet changed a file."""
        store = os.open(next((self.root / "a/history").iterdir()), os.O_RDONLY)
        try:
            fcntl.flock(store, fcntl.LOCK_EX)
            request = self.a.begin("workspace/restore", **self.s, to=0)
            wait_until(lambda: "session/restore" in self.types())
            yield request
        finally:
            os.close(store)

    def test_diffs_restores_and_forks_are_refused_elsewhere(self):
        requests = [("workspace/changes", self.s), ("workspace/restore", {**self.s, "to": 0}),
                    ("session/fork", {**self.s, "workspace": self.outside})]
        before = self.types()
        for method, params in requests:
            self.assert_refused("WRONG_MACHINE", 'machine "a"', self.b.request, method, **params)
        self.assertEqual((self.types(), self.file.read_text()), (before, "second\n"))
        self.assertEqual(list(self.outside.iterdir()), [])
        self.assertFalse((self.root / "b/history").exists())
        self.assertTrue(self.b.request("audit/verify")["ok"])

        for method, params in requests:
            self.a.request(method, **params)
        self.assertEqual((self.outside / "f").read_text(), "first\n")

    def test_after_a_move_only_what_that_machine_kept_is_undone(self):
        self.b.request("session/move", **self.s, machine="b")
        moved = len(self.types()) - 1
        self.assertEqual(self.b.request("workspace/restore", **self.s, to=0)["not_kept"],
                         [str(self.file)])
        self.write(self.b, "third")
        self.b.request("workspace/restore", **self.s, to=moved)
        self.assertEqual(self.file.read_text(), "second\n")
        self.assertTrue(self.b.request("audit/verify")["ok"])

        self.b.request("session/move", **self.s, machine="a")

        # "third" was never on this machine, and is not missed.
        self.assertEqual(self.a.request("audit/verify")["findings"], [])
        for kept in self.root.glob("a/history/*/objects/*"):
            kept.unlink()
        self.assertFalse(self.a.request("audit/verify")["ok"])

    def test_a_running_restore_holds_off_a_move_and_a_machine_of_the_same_name(self):
        self.env["PADDOCK_HOME"] = str(self.root / "twin")
        twin = self.serve()
        with self.held_restore() as request:
            self.assert_refused("CALL_CONFLICT", "being restored", self.b.request,
                                "session/move", **self.s, machine="b")
            self.assert_refused("CALL_CONFLICT", "another restore", twin.request,
                                "workspace/restore", **self.s, to=0)
            call = twin.begin("tools/call", **self.call(self.session, "cat f"))

        self.assertEqual(self.a.result(request)["restored"], [str(self.file)])
        self.assertEqual(twin.result(call)["stdout"], "first\n")
        self.b.request("session/move", **self.s, machine="b")

    def test_a_restore_stops_with_its_lease_and_the_next_call_finishes_it(self):
        with self.held_restore() as request:
            self.relay.partition()
            wait_until(lambda: self.server.sql(
                "SELECT count(*) FROM paddock.leases WHERE expires > now()", self.database) == "0")
            self.relay.heal()

        self.assert_refused("STORAGE", "lease ran out", self.a.result, request)
        self.assertEqual(self.file.read_text(), "second\n")
        result = self.a.request("tools/call", **self.call(self.session, "cat f"))
        self.assertEqual(result["stdout"], "first\n")
        self.assertEqual(self.a.request("audit/verify")["findings"], [])
