"""An engine whose log another program holds, removes or replaces."""

import contextlib
import os
import shutil
import sqlite3
from pathlib import Path

from audit_support import AuditTest
from harness import ServerError


class SharedLog(AuditTest):
    def setUp(self):
        super().setUp()
        self.session, self.server = self.new_session(), self.serve()
        self.log, self.backup = self.state / "log.db", self.root / "backup.db"
        self.assert_ended(self.touch("first"), "ok")

    def touch(self, name):
        return self.server.request("tools/call", session=self.session, tool="bash",
                                   arguments={"command": f"touch {name}"})

    def connect(self, file=None):
        return contextlib.closing(sqlite3.connect(file or self.log, isolation_level=None))

    def sql(self, statement):
        with self.connect() as log:
            log.execute(statement).fetchall()

    def copy(self, source, target):
        """As `sqlite3 .backup` and `.restore` do."""
        with self.connect(source) as one, self.connect(target) as other:
            one.backup(other)

    def back_up(self, vacuum=False):
        if vacuum:
            self.sql(f"VACUUM INTO '{self.backup}'")
        else:
            self.copy(self.log, self.backup)
        self.backed_up = self.export(self.session)
        self.assert_ended(self.touch("second"), "ok")

    def assert_stopped(self):
        for attempt in (lambda: self.touch("unlogged"),
                        lambda: self.server.request("session/get", session=self.session)):
            with self.assertRaisesRegex(ServerError, "STORAGE.*restart it|restart it.*STORAGE"):
                attempt()
        self.assertFalse((self.workspace / "unlogged").exists())

    def assert_restored(self):
        self.server.finish()
        self.assertEqual(self.export(self.session), self.backed_up)
        self.assert_ended(self.bash(self.session, "true"), "ok")
        self.assertEqual(self.findings(), [])

    def test_a_command_that_waits_for_the_log_names_its_holder(self):
        program = Path("/proc/self/comm").read_text().strip()
        with self.connect() as log:
            log.execute("BEGIN IMMEDIATE")
            waiting = self.start("lock", self.session)
            self.assertIn(f"process {os.getpid()} ({program})", waiting.stderr.readline().decode())
        self.assertEqual(waiting.wait(), 0)

    def test_upkeep_does_not_stop_it(self):
        for upkeep in (lambda: self.sql("PRAGMA wal_checkpoint"), lambda: self.sql("VACUUM"),
                       lambda: self.sql("PRAGMA wal_checkpoint(TRUNCATE)"), self.log.touch,
                       lambda: self.log.chmod(0o640), self.back_up, lambda: self.json("compact")):
            newest = self.server.request("session/create", workspace=self.workspace)["id"]
            self.json("session", "delete", newest)
            upkeep()
            self.assert_ended(self.touch("again"), "ok")

    def test_a_removed_log_stops_it_and_a_new_one_is_left_alone(self):
        shutil.rmtree(self.state)
        other = self.serve()
        session = other.request("session/create", workspace=self.workspace)["id"]
        self.assert_stopped()
        self.server.finish()
        self.assertTrue((self.state / "log.db-wal").exists())
        self.assertEqual([one["id"] for one in self.json("session", "list")], [session])

    def test_a_moved_log_stops_it_for_good_and_stays_whole(self):
        self.backed_up = self.export(self.session)
        moved = self.state.rename(self.root / "moved")
        self.assert_stopped()
        moved.rename(self.state)
        self.assert_stopped()
        self.assert_restored()

    def test_a_removed_side_file_stops_it(self):
        (self.state / "log.db-wal").unlink()
        self.assert_stopped()

    def test_a_backup_renamed_over_the_log(self):
        self.back_up(vacuum=True)
        self.backup.replace(self.log)
        self.assert_stopped()
        self.assert_restored()

    def test_a_replacement_that_it_first_meets_on_closing(self):
        self.back_up()
        self.backup.replace(self.log)
        self.assert_restored()

    def test_a_backup_copied_over_the_log(self):
        self.back_up()
        shutil.copyfile(self.backup, self.log)
        self.assert_stopped()
        self.assert_restored()

    def test_a_backup_copied_over_the_log_after_a_checkpoint_that_it_missed(self):
        self.back_up()
        self.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copyfile(self.backup, self.log)
        self.assert_stopped()
        self.assert_restored()

    def test_a_backup_restored_through_sqlite_even_if_the_log_has_grown_again(self):
        self.back_up()
        self.copy(self.backup, self.log)
        for _ in range(3):
            self.bash(self.session, "true")
        self.backed_up = self.export(self.session)
        self.assert_stopped()
        self.assert_restored()
