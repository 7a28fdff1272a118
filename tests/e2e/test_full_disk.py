"""Stopping and deleting on a disk that is full, or nearly."""

import contextlib
import functools
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

from audit_support import AuditTest
from harness import PROGRAM, ServerError, wait_until

INSIDE = "PADDOCK_TEST_HAS_OWN_MOUNTS"
REFILL = "while :; do cat /dev/zero >>$TMPDIR/fill 2>/dev/null; touch full; done"


def on_disk_of(megabytes):
    """Runs the test in a mount namespace of its own, with the state directory on a small tmpfs."""
    def decorate(test):
        @functools.wraps(test)
        def wrapped(self):
            if INSIDE in os.environ:
                self.disk = self.directory("disk")
                size = f"size={megabytes}m"
                subprocess.run(["mount", "-t", "tmpfs", "-o", size, "disk", self.disk], check=True)
                self.addCleanup(subprocess.run, ["umount", "-l", self.disk])
                self.state = self.disk / "state"
                self.env["PADDOCK_HOME"] = str(self.state)
                return test(self)
            unshare = ["unshare", "-m", "--propagation", "private"]
            unshare += ["--map-root-user"] if os.geteuid() else []
            if subprocess.run([*unshare, "true"]).returncode:
                (self.fail if "CI" in os.environ else self.skipTest)("no mount namespaces")
            done = subprocess.run([*unshare, sys.executable, "-B", "-m", "unittest", self.id()],
                                  env={**os.environ, INSIDE: "1", "PADDOCK": PROGRAM},
                                  cwd=Path(__file__).parent, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr)
        return wrapped
    return decorate


class FullDisk(AuditTest):
    def fill(self):
        with contextlib.suppress(OSError), open(self.disk / "fill", "ab", buffering=0) as file:
            while True:
                file.write(bytes(4096))
        self.assertEqual(os.statvfs(self.disk).f_bavail, 0)

    def job(self, server, command):
        session = self.new_session()
        self.assert_ended(server.request("tools/call", session=session, tool="bash",
                                         arguments={"command": command, "background": True}), "ok")
        return session

    def keep_full(self, server):
        session = self.job(server, REFILL)
        wait_until((self.workspace / "full").exists)
        return session

    def chat(self, server, word, events, repeats=100):
        session = self.new_session()
        event = {"type": "chat/message", "data": {"text": word * repeats}}
        for done in range(0, events, 1000):
            server.request("session/append", session=session,
                           events=[event] * min(1000, events - done))
        return session

    def await_end(self, session):
        wait_until(lambda: any(event["type"] == "job/end" for event in self.export(session)))

    def log_bytes(self):
        return b"".join(path.read_bytes() for path in self.state.glob("log.db*"))

    @on_disk_of(40)
    def test_every_stop_works_again_and_again_while_a_job_takes_all_that_is_freed(self):
        server = self.serve()
        locked, cancelled, deleted = ([self.job(server, "sleep 300") for _ in range(3)]
                                      for _ in range(3))
        filler = self.keep_full(server)
        # Other writes use up all that they may.
        for size in (100_000, 100):
            with self.assertRaises(ServerError) as refusal:
                for _ in range(100_000):
                    server.request("session/append", session=filler,
                                   events=[{"type": "chat/m", "data": {"t": "a " * size}}])
            self.assertEqual(refusal.exception.code, "STORAGE")

        for one, other, third in zip(locked, cancelled, deleted):
            self.assertEqual(self.json("lock", one), {})
            self.assertNotIn("error", self.json("cancel", other))
            erased = self.json("session", "delete", third)
            self.assertEqual((erased["deleted"], erased["warnings"]), ([third], []))
            self.await_end(one)
            self.await_end(other)
        self.assertEqual(self.json("lock", "--all"), {})
        self.await_end(filler)
        self.assertEqual(self.json("session", "delete", filler)["deleted"], [filler])
        self.json("unlock", "--all")
        self.assert_ended(self.bash(self.new_session(), "true"), "ok")
        self.assertEqual(self.findings(), [])

    @on_disk_of(20)
    def test_stops_work_when_no_process_has_the_log_open(self):
        sessions = [self.new_session() for _ in range(10)]
        # Another program's checkpoint frees the room behind the database.
        with contextlib.closing(sqlite3.connect(self.state / "log.db")) as log, log:
            log.execute("UPDATE sessions SET holder = NULL")
        for session in sessions:
            self.fill()
            self.assertEqual(self.json("lock", session), {})
            self.fill()
            self.assertTrue(self.json("session", "show", session)["locked"])
            self.assertEqual(self.json("session", "delete", session)["deleted"], [session])
        self.fill()
        self.assertEqual(self.findings(), [])

    @on_disk_of(80)
    def test_deleting_much_needs_no_space_at_all(self):
        server = self.serve()
        many = self.chat(server, "forget-me ", 15_000)
        huge = self.chat(server, "forget-me ", 1, repeats=1_000_000)
        kept = self.chat(server, "keep-me ", 1000)
        self.keep_full(server)
        for session in (huge, many):
            erased = self.json("session", "delete", session)
            self.assertEqual((erased["deleted"], erased["warnings"]), ([session], []))
        self.assertLess(len(self.log_bytes()), 8e6)
        self.assertLess(self.log_bytes().count(b"forget-me"), 1000)  # Of 2,500,000.
        self.assertEqual(self.findings(kept), [])

    @on_disk_of(40)
    def test_compact_without_room_fails_and_takes_none(self):
        server = self.serve()
        session = self.chat(server, "keep-me ", 15_000)
        free = os.statvfs(self.disk).f_bavail
        self.assert_error(self.json("compact"), "STORAGE", "MB of free space")
        self.assertGreater(os.statvfs(self.disk).f_bavail, free * 0.7)
        self.assert_ended(self.bash(session, "true"), "ok")
        self.json("session", "delete", session)
        self.assertLess(self.json("compact")["bytes"], 1e6)
