"""session delete, session prune and compact."""

import os
import time
from pathlib import Path

from audit_support import AuditTest, as_lines, rechained
from harness import wait_until

DAY_MS = 86_400_000


def days_ago(days):
    return time.time_ns() // 1_000_000 - days * DAY_MS


class Retention(AuditTest):
    def sessions(self):
        return [session["id"] for session in self.json("session", "list")]

    def prune(self, age):
        return self.json("session", "prune", "--older-than", age)

    def log_bytes(self):
        return b"".join(path.read_bytes() for path in self.state.glob("log.db*"))

    def scratch(self, session):
        return Path(self.export(session)[0]["data"]["scratch"])

    def test_deleted_text_leaves_the_files_while_a_server_has_them_open(self):
        doomed, kept, server = self.new_session(), self.new_session(), self.serve()
        for session, word, count in ((doomed, "forget-me", 500), (kept, "keep-me", 1)):
            events = [{"type": "chat/message", "data": {"text": word * 200}}] * count
            server.request("session/append", session=session, events=events)
        log = self.state / "log.db"
        head, before = self.json("checkpoint")["head"], len(self.log_bytes())
        self.assertEqual(self.json("session", "delete", doomed),
                         {"deleted": [doomed], "stray_copies": True, "warnings": []})
        self.assertLess(self.log_bytes().count(b"forget-me"), 1000)  # Of 100,000.
        self.assertLess(len(self.log_bytes()), before / 4)
        self.assertEqual(server.request("audit/compact"), {"bytes": os.path.getsize(log)})
        self.assertNotIn(b"forget-me", self.log_bytes())
        self.assertIn(b"keep-me", self.log_bytes())
        self.assertEqual(self.findings("--head", head), [])

    def test_an_id_can_be_used_again(self):
        self.bash(self.new_session("read-only", "--id", "again"), "true")
        self.json("checkpoint")
        self.json("session", "delete", "again")
        self.assert_error(self.json("session", "delete", "again"), "NOT_FOUND")
        self.new_session("read-only", "--id", "again")
        self.assertEqual(self.findings(), [])

    def test_scratch_goes_and_what_it_links_to_stays(self):
        session = self.new_session()
        (self.outside / "kept").write_text("x")
        script = f"cd $TMPDIR && ln -s {self.outside} link && mkdir -p a/b && chmod 0 a/b a"
        self.assert_ended(self.bash(session, script), "ok")
        scratch = self.scratch(session)
        self.json("session", "delete", session)
        self.assertFalse(os.path.lexists(scratch))
        self.assertTrue((self.outside / "kept").exists())

    def test_the_paths_and_parent_in_an_import_are_not_acted_on(self):
        parent = self.new_session()
        child = self.new_session("read-only", "--parent", parent)
        self.bash(child, "true")
        self.load(as_lines(self.export(child)), "--id", "copy")
        self.assertEqual(self.json("session", "delete", "copy")["deleted"], ["copy"])
        self.assertTrue(self.scratch(child).exists())
        self.load(as_lines(self.export(child)), "--id", "copy")
        self.json("session", "delete", parent)
        self.assertEqual(self.sessions(), ["copy"])

    def test_descendants_go_with_their_parent_and_forks_stay(self):
        parent = self.new_session()
        child = self.new_session("read-only", "--parent", parent)
        grandchild = self.new_session("read-only", "--parent", child)
        self.json("session", "fork", parent, "--id", "fork")
        self.bash("fork", "echo 1 >$TMPDIR/own")
        self.assertCountEqual(self.json("session", "delete", parent)["deleted"],
                              [parent, child, grandchild])
        self.assertEqual(self.bash("fork", "cat $TMPDIR/own")["stdout"], "1\n")
        self.assertEqual((self.sessions(), self.findings()), (["fork"], []))

    def test_delete_ends_a_running_call_and_prune_spares_it(self):
        session = self.new_session()
        process = self.start("run", "-s", session, "-c", "touch begun; sleep 300")
        wait_until((self.workspace / "begun").exists)
        self.assertEqual(self.prune("0s"), {"deleted": [], "stray_copies": False, "warnings": []})
        self.assertEqual(self.json("session", "delete", session)["deleted"], [session])
        self.assertNotEqual(process.wait(30), 0)
        self.assertEqual(self.findings(), [])

    def test_prune_goes_by_the_last_activity_of_a_family(self):
        idle, revived, parent = (self.new_session() for _ in range(3))
        child = self.new_session("read-only", "--parent", parent)
        ancient = rechained([dict(event, time=1) for event in self.export(idle)])
        cutoff = time.time_ns() // 1_000_000 + 1
        wait_until(lambda: time.time() * 1000 > cutoff + 1)
        self.load(as_lines(ancient), "--id", "ancient")
        for session in (revived, child):
            self.json("session", "turn", session)
        self.assertEqual(self.prune("30d")["deleted"], ["ancient"])
        self.assertEqual(self.prune(cutoff)["deleted"], [idle])
        self.assert_error(self.prune("30"), "INVALID_ARGUMENTS")
        self.assertEqual(len(self.prune("0s")["deleted"]), 3)
        self.assertEqual(self.findings(), [])

    def test_the_text_says_what_may_remain(self):
        done = self.paddock("session", "delete", self.new_session())
        self.assertIn("paddock compact", done.stdout)

    def age(self, days):
        """Makes everything logged so far that much older."""
        self.tamper(f"UPDATE events SET time = time - {days * DAY_MS}")

    def test_a_clock_that_went_back_does_not_make_a_session_idle(self):
        idle, woken = self.new_session(), self.new_session()
        self.age(60)
        live = self.new_session()
        self.forge(live, "chat/message", {}, time=days_ago(9000))
        self.forge(woken, "chat/message", {}, time=days_ago(9000))
        pruned = self.prune("30d")
        self.assertEqual(pruned["deleted"], [idle])
        self.assertRegex("".join(pruned["warnings"]), f"{woken}.*clock")
        # The record of that deletion now dates both.
        self.assertEqual(self.prune("30d")["deleted"], [])
        self.age(40)
        self.assertCountEqual(self.prune("30d")["deleted"], [woken, live])

    def test_an_event_in_the_future_is_reported_and_keeps_no_other_session(self):
        odd = self.new_session()
        self.forge(odd, "chat/message", {}, time=days_ago(-9000))
        idle = self.new_session()
        self.age(60)
        pruned = self.prune("30d")
        self.assertEqual(pruned["deleted"], [idle])
        self.assertRegex("".join(pruned["warnings"]), f"{odd}.*clock")

    def test_prune_under_a_clock_that_is_behind_erases_nothing(self):
        session = self.new_session()
        self.age(-400)
        self.forge(session, "chat/message", {}, time=days_ago(60))
        pruned = self.prune("30d")
        self.assertEqual((pruned["deleted"], len(pruned["warnings"])), ([], 1))

    def test_prune_under_a_clock_that_seems_far_ahead_wants_it_confirmed(self):
        session = self.new_session()
        self.age(400)
        self.assert_error(self.prune("30d"), "INVALID_ARGUMENTS", "clock", "paddock checkpoint")
        self.json("checkpoint")
        self.assertEqual(self.prune("30d")["deleted"], [session])
