"""Switching, locking and deleting the sessions that have a label."""

from harness import ProgramTest, ServerError


class ByLabel(ProgramTest):
    def setUp(self):
        super().setUp()
        for name, team in (("a1", "a"), ("a2", "a"), ("b1", "b")):
            self.new_session("workspace-write", "--id", name, "--label", f"team={team}")

    def each(self, field):
        return {session["id"]: session[field] for session in self.json("session", "list")}

    def test_a_switch_reaches_only_the_labelled_wherever_the_flag_stands(self):
        done = self.json("preset", "set", "read-only", "--label", "team=a")
        self.assertEqual(done, {"sessions": ["a1", "a2"], "failed": [], "dry_run": False})
        self.assertEqual(list(self.each("preset").values()),
                         ["read-only", "read-only", "workspace-write"])
        self.assert_ended(self.bash("a2", "touch f"), "failed")
        self.assertFalse((self.workspace / "f").exists())
        self.assert_ended(self.bash("b1", "touch f"), "ok")
        self.paddock("policy", "set", "--label", "team=b", "--gate", "auto")
        self.assertEqual([policy["gate"] for policy in self.each("policy").values()],
                         ["none", "none", "auto"])
        self.assertTrue(self.json("verify")["ok"])

    def test_a_dry_run_changes_nothing(self):
        before = self.each("head")
        server = self.serve()
        for words in (["preset", "set", "read-only"], ["policy", "set", "--gate", "auto"],
                      ["lock"], ["unlock"], ["session", "delete"]):
            done = self.json(*words, "--label", "team=a", "--dry-run")
            self.assertEqual((done["sessions"], done["dry_run"]), (["a1", "a2"], True), words)
        self.assertIn("1 session would be deleted:\n  b1\n",
                      self.paddock("session", "delete", "b1", "--dry-run").stdout)
        self.assert_error(self.json("lock", "--all", "--dry-run"), "INVALID_ARGUMENTS")
        self.assertEqual(self.each("head"), before)

        server.request("tools/call", session="a1", tool="bash",
                       arguments={"command": "sleep 100", "background": True})
        server.request("session/lock", session="a1", dry_run=True)
        self.assert_ended(self.bash("a1", "true"), "ok")
        self.assertEqual([row["kind"] for row in self.json("ps")], ["job"])

    def test_an_empty_or_unmatched_selector_is_an_error(self):
        before, server = self.each("head"), self.serve()
        for method, more in (("preset/set", {"preset": "read-only"}), ("session/lock", {}),
                             ("policy/set", {"mode": "read-only"}), ("session/unlock", {}),
                             ("session/delete", {}), ("scratch/clear", {})):
            for selector, code in (({}, "INVALID_ARGUMENTS"), ({"labels": {}}, "INVALID_ARGUMENTS"),
                                   ({"labels": {"team": ""}}, "NOT_FOUND"),
                                   ({"labels": {"team": "a", "b": "c"}}, "NOT_FOUND"),
                                   ({"labels": {"team": "a"}, "session": "b1"},
                                    "INVALID_ARGUMENTS")):
                with self.subTest((method, selector)), self.assertRaises(ServerError) as raised:
                    server.request(method, **selector, **more)
                self.assertEqual(raised.exception.code, code)
        self.assert_error(self.json("lock", "--label", ""), "INVALID_ARGUMENTS", "KEY=VALUE")
        self.assert_error(self.json("preset", "set", "b1", "read-only", "--label", "team=a"),
                          "INVALID_ARGUMENTS", "not both")
        self.assert_error(self.json("preset", "set", "--label", "team=a", "nope"),
                          "INVALID_ARGUMENTS", "nope")
        self.assertEqual(self.each("head"), before)

    def test_a_partial_failure_names_both_sides(self):
        self.new_session("workspace-write", "--id", "a3", "--label", "team=a", "--isolated")
        self.new_session("workspace-write", "--id", "a4", "--label", "team=a")
        switch = ("preset", "set", "--label", "team=a", "danger-full-access")
        for flags in (["--dry-run"], []):
            done = self.json(*switch, *flags)
            self.assertEqual(done["sessions"], ["a1", "a2", "a4"])
            self.assertEqual([(one["session"], one["code"]) for one in done["failed"]],
                             [("a3", "INVALID_ARGUMENTS")])
        self.assertEqual([name for name, preset in self.each("preset").items()
                          if preset == "danger-full-access"], ["a1", "a2", "a4"])
        plain = self.paddock(*switch)
        self.assertEqual(plain.returncode, 1)
        self.assertRegex(plain.stdout, r"1 session failed:\n  a3 .*isolated")

    def test_a_lock_ends_calls_and_holds_for_the_next_request(self):
        server = self.serve()
        server.request("tools/call", session="a2", tool="bash",
                       arguments={"command": "sleep 100", "background": True})
        server.begin("session/lock", labels={"team": "a"}, reason="unpaid")
        refused = server.request("tools/call", session="a1", tool="bash",
                                 arguments={"command": "touch f"})
        self.assert_ended(refused, "refused", "SESSION_LOCKED")
        self.assert_ended(server.notice("job/ended"), "cancelled")
        self.assertEqual(self.each("locked"), {"a1": True, "a2": True, "b1": False})
        self.paddock("unlock", "--label", "team=a")
        self.assertFalse(any(self.each("locked").values()))

    def test_a_switch_over_serve_governs_the_next_request(self):
        server = self.serve()
        server.begin("preset/set", labels={"team": "a"}, preset="read-only")
        self.assert_ended(server.request("tools/call", session="a2", tool="bash",
                                         arguments={"command": "touch f"}), "failed")
        self.assertFalse((self.workspace / "f").exists())

    def test_a_deletion_takes_descendants_and_running_jobs_but_no_import(self):
        self.json("session", "new", "--id", "child", "--parent", "a1")
        self.json("import", "-", "--id", "copy", feed=self.paddock("export", "a2").stdout.encode())
        self.assertEqual(self.json("lock", "--label", "team=a", "--dry-run")["sessions"],
                         ["a1", "a2", "child"])
        self.serve().request("tools/call", session="child", tool="bash",
                             arguments={"command": "sleep 100", "background": True})
        foreseen = self.json("session", "delete", "--label", "team=a", "--dry-run")["sessions"]
        done = self.json("session", "delete", "--label", "team=a")
        self.assertCountEqual(done["deleted"], ["a1", "child", "a2"])
        self.assertCountEqual(foreseen, done["sessions"])
        self.assertEqual((list(self.each("id")), done["failed"]), (["b1", "copy"], []))
        self.assertEqual(list((self.state / "scratch").iterdir()), [])
        self.assertTrue(self.json("verify")["ok"])
