"""`audit --path` finds every call that touched a path, and marks those that only may have."""

import csv
import io

from audit_support import AuditTest, as_lines, rechained
from harness import wait_until

SURE, UNSURE = [False], [True]


class SearchByPath(AuditTest):
    def found(self, path):
        """For each call that is listed, whether it is uncertain."""
        return [call["uncertain"] for call in self.json("audit", "--path", path)]

    def start_job(self, server, session, command):
        return server.request("tools/call", session=session, tool="bash",
                              arguments={"command": command, "background": True})["job_id"]

    def test_a_write_outside_the_workspace_is_found_whatever_allowed_it(self):
        granted, configured = self.directory("granted"), self.directory("configured")
        self.configure(f"sandbox.write = ['{configured}']")
        session = self.new_session()
        self.json("grants", "add", session, "--path", granted)
        self.bash(session, f"touch {granted}/a {configured}/a")
        for root in (granted, configured):
            self.assertEqual((self.found(root / "a"), self.found(root / "b")), (SURE, []))

    def test_a_cut_list_of_changes_leaves_only_what_was_writable_in_doubt(self):
        session = self.new_session()
        self.assertTrue(self.bash(session, "touch f{1..300} last")["changed_paths_cut"])
        self.assertEqual([self.found(path) for path in ("f1", "last", self.outside)],
                         [SURE, UNSURE, []])
        self.assertIn("ok (uncertain)", self.paddock("audit", "--path", "last").stdout)
        self.assertNotIn("uncertain", self.paddock("audit", "--path", "f1").stdout)
        heading, row = csv.reader(io.StringIO(
            self.paddock("audit", "--path", "last", "--csv").stdout))
        self.assertEqual((heading[18], row[18]), ("uncertain", "true"))
        self.assertIn("changed paths cut", self.paddock("replay", session).stdout)

    def test_a_cut_list_of_denials_leaves_only_what_was_not_writable_in_doubt(self):
        session = self.new_session()
        result = self.bash(session, f"touch {self.outside}/f{{1..60}}")
        self.assertTrue(result["denials_cut"])
        self.assertIn("and over 45 more", result["text"])
        paths = (self.outside / "f1", self.outside / "f60", "inside")
        self.assertEqual([self.found(path) for path in paths], [SURE, UNSURE, []])
        self.assertIn("the list is cut", self.paddock("replay", session).stdout)

    def test_full_access_may_have_changed_anything_unless_its_tool_says_what(self):
        session = self.new_session("danger-full-access")
        self.tool(session, "write_file", path="a", content="x")
        self.tool(session, "read_file", path="a")
        self.assertEqual(self.found(self.outside), [])
        self.bash(session, "true")
        self.assertEqual(self.found(self.outside), UNSURE)

    def test_a_call_with_no_list_is_judged_by_its_confinement(self):
        for setting in ("sandbox.witness = false", "log.content = 'metadata'"):
            with self.subTest(setting):
                self.configure(setting)
                sessions = [self.new_session(), self.new_session("read-only")]
                for session in sessions:
                    self.bash(session, "true")
                self.assertEqual((self.found("a"), self.found(self.outside)), (UNSURE, []))
                for session in sessions:
                    self.json("session", "delete", session)

    def test_a_denial_that_names_no_path_may_have_been_anywhere_closed(self):
        self.configure("sandbox.witness = false")
        self.bash(self.new_session("read-only"), f"touch {self.outside}/a")
        self.assertEqual(self.found(self.outside / "a"), UNSURE)

    def test_a_job_is_in_doubt_until_its_end_is_seen(self):
        session, server = self.new_session(), self.serve()
        job = self.start_job(server, session, "touch a; sleep 600")
        wait_until((self.workspace / "a").exists)
        self.assertEqual((self.found("b"), self.found(self.outside)), (UNSURE, []))
        server.request("tools/call", session=session, tool="job_kill", arguments={"job_id": job})
        self.assertEqual((self.found("a")[:1], self.found("b")), (SURE, []))

    def test_an_interrupted_call_stays_in_doubt(self):
        session = self.new_session()
        words = ("run", "-s", session, "--call-id", "c", "-c", "touch a; sleep 600")
        process = self.start(*words)
        wait_until((self.workspace / "a").exists)
        process.kill()
        process.wait()
        self.assertEqual(self.found("a"), UNSURE)
        self.assertEqual(self.json(*words)["status"], "interrupted")
        self.assertEqual((self.found("a"), self.found(self.outside)), (UNSURE, []))

    def test_a_hook_puts_its_call_in_doubt(self):
        self.configure("[[hooks]]\nwhen = 'after'\ncommand = 'touch hooked'")
        self.bash(self.new_session(), "true")
        self.assertTrue((self.workspace / "hooked").exists())
        self.assertEqual((self.found("hooked"), self.found(self.outside)), (UNSURE, []))

    def test_a_renamed_directory_takes_its_content_along(self):
        (self.directory("workspace/old") / "a").touch()
        session = self.new_session()
        self.bash(session, "mkdir other; touch old other/b; mv other/b other/c")
        self.bash(session, "touch . old; mv old new")
        self.assertEqual([self.found(path) for path in ("old/a", "new/a", "other/a")],
                         [UNSURE, UNSURE, []])

    def test_a_path_that_the_log_cannot_spell_is_not_lost(self):
        self.bash(self.new_session(), "touch $'a\\xff'")
        self.assertEqual(self.found(b"a\xff"), UNSURE)

    def test_an_earlier_release_listed_nothing_outside_and_flagged_no_cut(self):
        def as_logged_then(command):
            session = self.new_session()
            self.json("grants", "add", session, "--path", self.outside)
            self.bash(session, command)
            events = self.export(session)
            self.json("session", "delete", session)
            result = events[-1]["data"]
            del result["subject"]
            for fields in (result, result["sandbox"]):
                fields.pop("changed_paths_cut", None)
                fields.pop("denials_cut", None)
            self.load(as_lines(rechained(events)), "--id", "old")
            found = [self.found(path) for path in ("a", self.outside / "a", closed / "a")]
            self.json("session", "delete", "old")
            return found

        closed = self.directory("closed")
        self.assertEqual(as_logged_then("touch f{1..199}"), [[], UNSURE, []])
        self.assertEqual(as_logged_then("touch f{1..200}"), [UNSURE, UNSURE, []])
        self.assertEqual(as_logged_then(f"touch {closed}/f{{1..50}}"), [[], UNSURE, UNSURE])
