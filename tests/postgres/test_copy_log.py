"""`copy-log` moves a log whole, and never leaves two that take writes."""

import contextlib
import json
import os
import shutil
import sqlite3
import threading
from pathlib import Path

from harness import ServerError, wait_until
from relay import Relay
from server_test import ServerTest
from servers import PgBouncer


class CopyLog(ServerTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session()
        self.assert_ended(self.count("first"), "ok")

    def count(self, call, **options):
        return self.json("run", "-s", self.session, "-c", "echo x >>count", "--call-id", call,
                         **options)

    def runs(self):
        return len((self.workspace / "count").read_text().split())

    def copy(self, url=None, *flags):
        return self.json("copy-log", "--to", url or self.url, *flags)

    def source(self):
        return contextlib.closing(sqlite3.connect(self.state / "log.db", isolation_level=None))

    def fill(self, events, text="x"):
        server = self.serve()
        for _ in range(events // 50):
            server.request("session/append", session=self.session, verbatim=True,
                           events=[{"type": "note", "data": {"text": text}}] * 50)
        server.finish()

    def assert_same_rows(self):
        with self.source() as source:
            rows = source.execute("SELECT name, seq, time, type, data, hash FROM events"
                                  " JOIN sessions ON id = session WHERE name NOT NULL"
                                  " ORDER BY position").fetchall()
        copied = self.sql("SELECT json_build_array(name, seq, time, type, data, hash)"
                          " FROM paddock.events e JOIN paddock.sessions ON id = session"
                          " ORDER BY e.txn, e.position")
        self.assertEqual([tuple(json.loads(row)) for row in copied.split("\n")][:len(rows)], rows)
        self.assertEqual(self.json("verify", **self.on(self.url))["findings"], [])

    def test_everything_moves_and_stays_live(self):
        there, label = self.on(self.url), "team=" + "é" * 400
        labelled = self.new_session("read-only", "--label", label)
        child = self.json("session", "new", "--parent", self.session)["id"]
        self.json("lock", child)
        self.json("session", "delete", self.new_session())
        self.json("import", "-", "--id", "imported",
                  feed=self.paddock("export", self.session).stdout.encode())
        self.fill(50, "{\"a\\\", NULL} '); \0 \u2028 \U0001F40E")
        write = f"echo y >>{self.outside}/allowed"
        self.bash(self.session, write)
        retry = ["run", "-s", self.session, "-c", write, "--call-id", "retry", "--on-ask", "defer",
                 "--allow-write", self.outside, "--justification", "needed"]
        ask, head = self.json(*retry)["approval"]["id"], self.json("checkpoint")["head"]
        listed, events = self.json("session", "list"), self.json("verify")["events"]

        self.assertEqual(self.copy(), {"sessions": 4, "events": events})

        self.assert_same_rows()
        self.assertEqual([one["id"] for one in self.json("session", "list", **there)],
                         [one["id"] for one in listed])
        self.assertEqual(self.json("session", "list", "--label", label, **there)[0]["id"], labelled)
        self.assertTrue(self.count("first", **there)["replayed"])  # So the salt has moved too.
        elsewhere = {"env": {**there["env"], "PADDOCK_MACHINE": "elsewhere"}}
        self.assert_ended(self.count("second", **elsewhere), "error", "WRONG_MACHINE")
        self.json("approvals", "allow", ask, **elsewhere)
        self.assert_ended(self.json(*retry, **there), "ok")
        for locked in (child, "imported"):
            refusal = self.json("run", "-s", locked, "-c", "true", **there)
            self.assertIn("SESSION_LOCKED", str(refusal))
        newest = self.json("session", "new", **there)["id"]
        self.assertEqual(self.json("session", "list", **there)[-1]["id"], newest)
        self.json("checkpoint", **there)
        recorded = self.sql("SELECT data FROM paddock.audit_events WHERE type = 'store/checkpoint'"
                            " ORDER BY seq DESC LIMIT 1")
        self.assertIn(self.session, recorded)
        self.assertEqual(self.json("verify", "--head", head, **there)["findings"], [])
        self.assertEqual((self.runs(), (self.outside / "allowed").read_text()), (1, "y\n"))
        self.assertEqual(self.copy(), {"sessions": 4, "events": events})

    def test_the_source_can_only_be_read_even_by_a_worker_that_has_it_open(self):
        worker, before = self.serve(), self.paddock("export", self.session).stdout
        call = {"session": self.session, "tool": "bash", "arguments": {"command": "echo x >>count"}}
        worker.request("session/get", session=self.session)
        self.assertNotIn("error", self.copy())

        with self.assertRaisesRegex(ServerError, "moved to a server"):
            worker.request("tools/call", **call)
        for words in (["session", "new"], ["session", "delete", self.session], ["checkpoint"]):
            self.assert_error(self.json(*words), "STORAGE", "--store")
        self.json("reindex")
        with self.source() as any_release:
            self.assertEqual(any_release.execute("PRAGMA user_version").fetchone(), (1,))
            self.assertRaisesRegex(sqlite3.IntegrityError, "sealed", any_release.execute,
                                   "INSERT INTO events VALUES (NULL, 2, 999, 0, 'a', '{}', '')")
        self.assertEqual(self.runs(), 1)
        self.assertEqual(self.paddock("export", self.session).stdout, before)
        self.assertEqual(self.json("verify")["findings"], [])

    def test_a_running_call_or_job_stops_it_and_an_orphan_does_not(self):
        worker = self.serve()
        for call, background in (("job", True), ("call", False)):
            worker.begin("tools/call", session=self.session, tool="bash", call_id=call,
                         arguments={"command": f"touch {call}; sleep 60", "background": background})
            wait_until((self.workspace / call).exists)
            self.assert_error(self.copy(), "SESSION_LOCKED", "running", self.session)
        self.assertEqual(self.sql("SELECT to_regnamespace('paddock')"), "")
        self.assert_ended(self.count("second"), "ok")
        worker.process.kill()
        worker.process.wait()
        self.assertNotIn("error", self.copy())
        self.assert_ended(self.count("third", **self.on(self.url)), "ok")
        self.assertEqual(self.sql("SELECT count(*) FROM paddock.audit_events"
                                  " WHERE data::json ->> 'status' = 'interrupted'"), "2")

    def test_a_bad_target_leaves_the_source_in_use(self):
        theirs = self.json("session", "new", **self.on(self.url))["id"]
        self.assert_error(self.copy(), "ALREADY_EXISTS", "another log")
        self.assertEqual(self.json("session", "list", **self.on(self.url))[0]["id"], theirs)
        self.assert_error(self.copy(self.server.url(), "--store", self.url),
                          "INVALID_ARGUMENTS", "pg_dump")
        self.database = self.server.new_database()
        self.assert_error(self.copy(self.new_role("weak")), "STORAGE", "owner")
        self.assert_error(self.copy("log.db"), "INVALID_ARGUMENTS", "postgresql://")
        refused = self.copy(self.server.url(password="not-this-one"))
        self.assert_error(refused, "STORAGE", "password")
        self.assertNotIn("not-this-one", str(refused))
        self.assert_error(self.copy(self.url, "--home", self.outside), "NOT_FOUND", "no log")
        self.assert_ended(self.count("second"), "ok")

    def test_an_event_that_the_server_cannot_hold_is_found_before_the_seal(self):
        with self.source() as source:
            source.execute("INSERT INTO events VALUES (NULL, 1, 9, 0, 'a', 'a' || x'ff', '')")
        self.assert_error(self.copy(), "CORRUPT_LOG", "not text")
        self.assert_ended(self.count("second"), "ok")

    def test_a_log_moves_to_one_place_and_from_one(self):
        shutil.copytree(self.state, self.root / "backup")
        self.assertNotIn("error", self.copy())
        self.assert_error(self.copy(self.server.url(self.server.new_database())),
                          "ALREADY_EXISTS", "sealed for", self.database)
        self.assert_error(self.copy(self.url, "--home", self.root / "backup"),
                          "ALREADY_EXISTS", "another log")

    def test_an_engine_that_had_the_empty_target_open_is_shut_out(self):
        early = self.serve("serve", "--store", self.url)
        self.assertEqual(early.request("session/list"), [])
        self.assertNotIn("error", self.copy())
        self.assertRaises(ServerError, early.request, "session/create")
        self.assert_same_rows()

    def test_the_manual_says_how_to_start_over(self):
        self.assertNotIn("error", self.copy())
        manual = (Path(__file__).parents[2] / "docs/fleet.md").read_text()
        self.sql("DROP SCHEMA paddock CASCADE")
        with self.source() as source:
            source.executescript(manual.split("sqlite3 log.db <<'END'\n")[1].split("END\n")[0])
        self.assert_ended(self.count("second"), "ok")
        self.assertEqual(self.json("verify")["findings"], [])
        self.assertNotIn("error", self.copy())
        self.assert_same_rows()

    def test_it_resumes_after_a_kill_at_every_round_trip(self):
        self.fill(50, "x" * 50_000)
        shutil.copytree(self.state, self.root / "fresh")
        for last_trip in range(4, 1000):  # The first are the login.
            shutil.rmtree(self.state)
            shutil.copytree(self.root / "fresh", self.state)
            self.sql("DROP SCHEMA IF EXISTS paddock CASCADE")
            if self.copy_until(last_trip):
                break
            with self.source() as source:
                sealed = source.execute("SELECT 1 FROM secrets WHERE name = 'seal_id'").fetchone()
            target = self.json("session", "list", **self.on(self.url))
            if "error" in target:
                self.assert_error(target, "STORAGE", "being copied")
            elif sealed:
                self.assert_same_rows()
            else:
                self.assertEqual(target, [])
            self.assertNotIn("error", self.copy())
            self.assert_same_rows()
        self.assertGreater(last_trip, 20)

    def copy_until(self, last_trip):
        """Kills the program as it sends that request, which arrives. Returns whether it ended."""
        started = threading.Event()

        def on_round_trip(count):
            if count == last_trip and started.wait():
                copier.kill()

        with Relay(self.server.port, on_round_trip) as relay:
            copier = self.start("copy-log", "--to", self.server.url(self.database, port=relay.port))
            started.set()
            copier.communicate()
            wait_until(lambda: not relay.open_connections)
        wait_until(lambda: self.sql("SELECT count(*) FROM pg_stat_activity WHERE datname ="
                                    " current_database() AND application_name = 'paddock'") == "0")
        return copier.returncode == 0

    def test_two_at_once_through_a_pooler_make_one_copy(self):
        self.fill(4500)
        with PgBouncer(self.server.port, self.server.password) as pooler:
            url = self.server.url(self.database, port=pooler.port)
            copiers = [self.start("copy-log", "--to", url) for _ in range(2)]
            self.assertIn(0, [copier.wait() for copier in copiers])
        self.assert_same_rows()

    def test_its_memory_does_not_grow_with_the_log(self):
        if any(name.endswith("SAN_OPTIONS") for name in os.environ):
            self.skipTest("a sanitizer keeps freed memory")
        self.fill(300, "x" * 200_000)
        peaks = []

        def on_round_trip(_):
            with contextlib.suppress(OSError, NameError, IndexError):
                status = Path(f"/proc/{copier.pid}/status").read_text()
                peaks.append(int(status.split("VmHWM:")[1].split()[0]))

        with Relay(self.server.port, on_round_trip) as relay:
            copier = self.start("copy-log", "--to", self.server.url(self.database, port=relay.port))
            self.assertEqual(copier.wait(), 0)
            self.assertNotIn(self.server.password.encode(), copier.stdout.read())
        self.assertLess(max(peaks) - min(peaks), 20_000)  # In kB, of 60,000.
