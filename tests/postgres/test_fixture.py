"""The servers and the relay do what the other tests rely on."""

import concurrent.futures
import subprocess
import sys
import time
import unittest
from pathlib import Path

from relay import Relay
from servers import PATIENCE_S, PgBouncer, Postgres


class Fixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = Postgres()
        cls.addClassCleanup(cls.server.close)
        cls.server.sql("CREATE TABLE notes (text text)")

    def setUp(self):
        self.server.sql("TRUNCATE notes")
        self.relay = Relay(self.server.port)
        self.addCleanup(self.relay.close)

    def note(self, text):
        self.server.sql(f"BEGIN; INSERT INTO notes VALUES ('{text}'); COMMIT", port=self.relay.port)

    def notes(self):
        return self.server.sql("SELECT * FROM notes").split()

    def test_a_commit_whose_reply_is_lost_is_kept(self):
        lost = self.relay.lose_commit_reply(b"second")
        self.note("first")
        self.assertFalse(lost.is_set())
        self.assertRaisesRegex(RuntimeError, "closed the connection", self.note, "second")
        self.assertTrue(lost.is_set())
        self.note("second")
        self.assertEqual(self.notes(), ["first", "second", "second"])

    def test_a_partition_delays_and_breaks_nothing(self):
        self.relay.partition()
        with concurrent.futures.ThreadPoolExecutor() as threads:
            write = threads.submit(self.note, "late")
            time.sleep(0.3)
            self.assertEqual(self.notes(), [])
            self.relay.heal()
            write.result()
        self.assertEqual(self.notes(), ["late"])

    def test_each_query_is_a_round_trip(self):
        self.server.sql("SELECT 1", port=self.relay.port)
        one_query = self.relay.round_trips
        self.server.sql("SELECT 1; SELECT 2; SELECT 3; SELECT 4", port=self.relay.port)
        self.assertAlmostEqual(self.relay.round_trips, 2 * one_query + 3, delta=1)  # The goodbye.

    def test_the_pooler_admits_any_role_and_keeps_no_state(self):
        self.server.sql("CREATE ROLE guest LOGIN PASSWORD 'other'")
        script, login = "SET work_mem = '7MB'; SHOW work_mem", dict(user="guest", password="other")
        with PgBouncer(self.server.port, self.server.password) as pooler:
            self.assertEqual(self.server.sql(script, port=pooler.port, **login), "4MB")
        self.assertEqual(self.server.sql(script, **login), "7MB")

    def test_a_commit_survives_a_crash_and_a_failover(self):
        with self.server.add_standby() as standby:
            self.note("kept")
            self.server.crash()
            standby.promote()
            self.assertEqual(standby.sql("DELETE FROM notes RETURNING text"), "kept")
        self.server.start()
        self.server.configure("synchronous_standby_names", "")
        self.assertEqual(self.notes(), ["kept"])

    def test_nothing_outlives_a_test_that_is_killed(self):
        script = ("import os, servers; s = servers.Postgres();"
                  "print(s.root, s.process.pid, flush=True); os.kill(os.getpid(), 9)")
        root, pid = subprocess.run([sys.executable, "-Bc", script], cwd=Path(__file__).parent,
                                   stdout=subprocess.PIPE, text=True).stdout.split()
        give_up = time.monotonic() + PATIENCE_S
        while Path(root).exists() or Path(f"/proc/{pid}/cwd").exists():
            self.assertLess(time.monotonic(), give_up)
            time.sleep(0.05)
