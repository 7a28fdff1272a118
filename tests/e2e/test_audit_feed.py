"""`paddock feed` and `audit/feed` on a log in SQLite."""

import contextlib
import sqlite3
from pathlib import Path

from audit_support import AuditTest
from feed_checks import FeedChecks, places


class Feed(FeedChecks, AuditTest):
    def log(self):
        return contextlib.closing(sqlite3.connect(self.state / "log.db", isolation_level=None))

    def stored(self):
        with self.log() as log:
            return log.execute("SELECT session, seq FROM audit_events").fetchall()

    def test_a_cursor_from_before_there_was_a_log(self):
        page = self.json("feed")
        self.assertEqual((page["events"], self.state.exists()), ([], False))
        self.new_session()

        self.assert_all_once_in_order(places(self.lines("--cursor", page["cursor"])))

    def test_a_restored_backup(self):
        session = self.new_session()
        with self.log() as log:
            log.execute("VACUUM INTO ?", [str(self.root / "backup")])

        def restore():
            for file in self.state.glob("log.db*"):
                file.unlink()
            (self.root / "backup").chmod(0o600)
            (self.root / "backup").rename(self.state / "log.db")

        self.assert_only_later_cursors_are_stale(session, restore)

    def test_a_log_of_release_1_0_is_read_and_left_as_it_is(self):
        self.state.mkdir(mode=0o700)
        with self.log() as log:
            log.executescript((Path(__file__).parent / "../faults/formats/1.sql").read_text())
        (self.state / "log.db").chmod(0o600)
        before = (self.state / "log.db").read_bytes()

        self.assert_all_once_in_order(places(self.lines()))
        self.assertGreater(len(self.stored()), 20)
        self.assertEqual((self.state / "log.db").read_bytes(), before)

    def test_tampered_data_cannot_pass_for_another_line(self):
        self.new_session()
        self.tamper("UPDATE events SET data = '{}}' || char(10) || '{\"seq\":9' WHERE position = 1")

        lines = self.lines()
        self.assertEqual((lines[0]["data"], lines[0]["malformed"]), ({}, '{}}\n{"seq":9'))
        self.assert_all_once_in_order(places(lines))
