"""A session's files are on one machine, and the server's password reaches no command."""

import json
from pathlib import Path

from engines import HOLD, FleetTest
from harness import ServerError, wait_until


class Machines(FleetTest):
    def setUp(self):
        super().setUp()
        self.configure("[log]\nlease_s = 2")
        self.a, self.b = self.engine("a"), self.engine("b")
        self.session = self.create(self.a)

    def assert_refused(self, engine, code, text, method, **params):
        with self.assertRaises(ServerError) as failure:
            engine.request(method, **params)
        self.assertEqual(failure.exception.code, code, failure.exception)
        self.assertIn(text, failure.exception.message)

    def test_what_needs_the_files_is_refused_elsewhere_and_logs_nothing(self):
        s = {"session": self.session}
        requests = [("files/write", {**s, "path": "f", "data": "YQ=="}),
                    ("files/read", {**s, "path": "f"}), ("files/list", s),
                    ("session/fork", s), ("session/create", {"parent": self.session}),
                    ("session/context", s), ("grants/add", {**s, "path": self.outside})]
        before = self.b.request("session/list")
        self.assertEqual([session["machine"] for session in before], ["a"])

        for method, params in requests:
            self.assert_refused(self.b, "WRONG_MACHINE", 'machine "a"', method, **params)
        call = self.call(self.session, "touch ran", "c")
        result = self.b.request("tools/call", **call)

        self.assert_ended(result, "error", "WRONG_MACHINE")
        self.assertIn('machine "a"', result["text"])
        self.assert_ended(self.b.request("tools/prepare", **call)["result"], "error",
                          "WRONG_MACHINE")
        self.assertEqual(self.b.request("session/list"), before)
        self.assertEqual(list(self.workspace.iterdir()), [])
        self.assertFalse((self.root / "b/scratch").exists())
        for method, params in [*requests, ("tools/call", call)]:
            self.a.request(method, **params)
        self.assertTrue((self.workspace / "ran").exists())
        self.assertEqual({session["machine"] for session in self.b.request("session/list")}, {"a"})
        self.assertEqual(list(self.root.rglob("log.db")), [])

    def test_making_it_again_elsewhere_says_that_it_exists(self):
        child = self.create(self.a, parent=self.session)
        absent = {"workspace": self.root / "only-on-a"}
        for code, text, params in (("ALREADY_EXISTS", "exists", {"id": self.session, **absent}),
                                   ("NOT_FOUND", "only-on-a", {"id": "new", **absent}),
                                   ("ALREADY_EXISTS", child, {"id": child, "parent": self.session}),
                                   ("WRONG_MACHINE", '"a"', {"id": "new", "parent": self.session})):
            self.assert_refused(self.b, code, text, "session/create", **params)

    def test_a_switch_and_a_lock_work_from_anywhere(self):
        request = self.a.begin("tools/call", **self.call(self.session, HOLD))
        wait_until((self.workspace / "up").exists)

        self.b.request("preset/set", session=self.session, preset="read-only")
        self.b.request("session/lock", session=self.session)

        self.assert_ended(self.a.result(request), "cancelled")
        self.b.request("session/unlock", session=self.session)
        result = self.a.request("tools/call", **self.call(self.session, "touch denied"))
        self.assertTrue(result["sandbox"]["denied"])
        self.assert_verified()

    def test_a_tenant_moves_whole_after_the_loss_of_its_machine(self):
        self.directory("workspace/sub")
        there = self.directory("there/sub").parent
        child = self.create(self.a, parent=self.session, workspace=self.workspace / "sub")
        self.a.request("grants/add", session=child, path=self.outside)
        call = self.call(child, HOLD, "c")
        self.a.begin("tools/call", **call)
        wait_until((self.workspace / "sub/up").exists)
        move = {"session": self.session, "machine": "b", "workspace": there}
        self.assert_refused(self.b, "CALL_CONFLICT", "idle", "session/move", **move)
        self.assertEqual(self.b.request("session/get", session=self.session)["machine"], "a")

        self.a.process.kill()
        wait_until(lambda: not self.b.request("session/get", session=child)["running"])
        moved = self.b.request("session/move", **move)

        self.assertEqual((moved["machine"], moved["workspace"]), ("b", str(there)))
        self.assert_ended(self.b.request("tools/call", **call), "interrupted")
        result = self.b.request("tools/call", **self.call(child, f"touch new {self.outside}/new"))
        self.assertTrue(result["sandbox"]["denied"])
        self.assertEqual(list(self.root.rglob("new")), [there / "sub/new"])
        fork = self.b.request("session/fork", session=child, at=0)
        self.assertEqual((fork["machine"], fork["workspace"]), ("b", str(there / "sub")))
        self.assert_ended(self.bash(child, "true"), "error", "WRONG_MACHINE")
        self.assertIn(f"to {there} on b", self.paddock("replay", self.session).stdout)
        self.assert_verified()

    def test_an_isolated_tenant_keeps_its_bounds_in_a_move(self):
        tenant = self.create(self.a, isolated=True)
        (self.workspace / "old").write_text("left behind")
        move = {"session": tenant, "machine": "b"}
        self.assert_refused(self.a, "INVALID_ARGUMENTS", "overlaps", "session/move", **move,
                            workspace="/usr/share")

        self.a.request("session/move", **move, workspace=self.outside)

        result = self.b.request("tools/call",
                                **self.call(tenant, f"touch new; cat {self.workspace}/old"))
        self.assertNotIn("left behind", result["text"])
        self.assertTrue((self.outside / "new").exists())
        self.assert_verified()

    def test_a_bad_move_changes_nothing(self):
        child = self.create(self.a, parent=self.session)
        before = self.a.request("session/list")
        for code, text, params in [
                ("INVALID_ARGUMENTS", "whole tenant", {"session": child}),
                ("INVALID_ARGUMENTS", "machine's name", {"machine": "no spaces"}),
                ("INVALID_ARGUMENTS", "absolute", {"machine": "c", "workspace": "relative"}),
                ("NOT_FOUND", "missing", {"workspace": self.root / "missing"}),
                ("STATE_EXPOSED", "holds", {"workspace": self.root})]:
            self.assert_refused(self.b, code, text, "session/move",
                                **{"session": self.session, "machine": "b", **params})
        self.b.request("session/move", session=self.session, machine="a")
        self.assertEqual(self.a.request("session/list"), before)

    def test_a_deleted_sessions_scratch_is_removed_by_its_own_machine(self):
        sessions = [self.session, self.create(self.a), self.create(self.a)]
        for session in sessions:
            self.a.request("tools/call", **self.call(session, f"touch $TMPDIR/{session}"))

        def left():
            return {path.name for path in self.root.glob("a/scratch/*/tmp/*")} & set(sessions)

        self.assertEqual(left(), set(sessions))
        self.b.request("session/delete", session=sessions[0])
        wait_until(lambda: left() == set(sessions[1:]))

        self.a.finish()
        self.b.request("session/delete", session=sessions[1])
        self.engine("a")
        wait_until(lambda: left() == {sessions[2]})

    def test_a_sqlite_log_never_minds_the_name(self):
        del self.env["PADDOCK_STORE"]
        session = self.json("session", "new")
        self.assertIsNone(session["machine"])
        self.assertEqual(self.json("session", "move", session["id"], "b")["machine"], "b")
        self.assert_ended(self.bash(session["id"], "true"), "ok")


class Password(FleetTest):
    def test_it_reaches_no_command_hook_or_event_whatever_is_passed(self):
        look = "env; cat ~/.pgpass $PGPASSFILE ~/plain"
        self.configure('[env]\npass = ["*"]\n'
                       f'[[hooks]]\nwhen = "after"\ncommand = "{look}; false"')
        password, url = self.server.password, self.env.pop("PADDOCK_STORE")
        self.env |= {"PGPASSWORD": password, "DATABASE_URL": url, "HARMLESS": "passed on",
                     "ORM_URL": url.replace("postgresql", "postgresql+asyncpg") + "_other",
                     "PGPASSFILE": str(self.root / "user/passwords")}
        for name in (".pgpass", "passwords"):
            (self.root / "user" / name).write_text(f"*:*:*:*:{password}")
            (self.root / "user" / name).chmod(0o600)
        (self.root / "user/plain").write_text("readable")
        engine = self.serve("serve", "--store", url)
        session = self.create(engine)

        result = engine.request("tools/call", **self.call(session, look))

        self.assertEqual([result["text"].count(word) for word in ("passed on", "readable")], [2, 2])
        self.assertNotIn(password, json.dumps(result))
        self.assertNotIn(password, json.dumps(engine.request("session/events", session=session)))
        shown = Path(f"/proc/{engine.process.pid}/cmdline").read_text()
        self.assertIn("--store", shown)
        self.assertNotIn(password, shown)
        shown = Path(f"/proc/{engine.process.pid}/environ").read_text(errors="replace")
        self.assertIn("HARMLESS=passed on", shown)
        self.assertNotIn(password, shown)

    def test_an_error_does_not_repeat_a_url_that_was_typed_in_the_wrong_place(self):
        url = self.env["PADDOCK_STORE"]
        for words in [url], ["copy-log", url], ["--json", "session", "show", url]:
            done = self.paddock(*words)
            self.assertIn("URL", done.stdout + done.stderr)
            self.assertNotIn(self.server.password, done.stdout + done.stderr)
        self.assertIn("password-reset", self.paddock("session", "show", "password-reset").stderr)

    def test_a_line_to_paste_leaves_it_out(self):
        url = self.env.pop("PADDOCK_STORE")
        denied = self.paddock("--store", url, "run", "--preset", "read-only", "-c", "touch f")
        self.assertIn("--store URL", denied.stderr)
        self.assertNotIn(self.server.password, denied.stderr)
