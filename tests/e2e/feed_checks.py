"""What the feed must do on either store. Mix it into a ProgramTest that has `stored`."""

import json
import threading
from pathlib import Path

from audit_support import as_lines
from harness import PATIENCE_S, ServerError, wait_until

NOTE = {"type": "note", "data": {"text": "x"}}


def places(events):
    return [(event["session"], event["seq"]) for event in events]


class FeedChecks:
    def stored(self):
        """The session and seq of every event that the store has."""
        raise NotImplementedError

    def drain(self, server, cursor=None, **params):
        """The places of all events after the cursor, and the cursor after those."""
        seen = []
        while True:
            page = server.request("audit/feed", cursor=cursor, **params)
            cursor, seen = page["cursor"], seen + places(page["events"])
            if not page["events"]:
                return seen, cursor

    def lines(self, *flags):
        return [json.loads(line) for line in self.paddock("feed", *flags).stdout.splitlines()]

    def assert_all_once_in_order(self, seen):
        self.assertEqual(sorted(seen, key=lambda place: place[0]), sorted(self.stored()))

    def test_writers_and_a_reader_at_once(self):
        def write():
            server = self.serve()
            for _ in range(4):
                session = server.request("session/create")["id"]
                for _ in range(5):
                    server.request("session/append", session=session, events=[NOTE] * 3)
            server.request("session/fork", session=session)

        self.new_session()
        reader, seen, cursor = self.serve(), [], None
        writers = [threading.Thread(target=write) for _ in range(3)]
        for writer in writers:
            writer.start()
        while any(writer.is_alive() for writer in writers):
            page = reader.request("audit/feed", cursor=cursor, limit=7)
            cursor, seen = page["cursor"], seen + places(page["events"])

        self.assert_all_once_in_order(seen + self.drain(reader, cursor, limit=7)[0])
        self.assertGreater(len(self.stored()), 200)

    def begin_import(self, server):
        """Starts an import, and returns once it has stored a part that nobody can see yet."""
        session = server.request("session/create")["id"]
        server.request("session/append", session=session, events=[NOTE] * 2100)
        export = self.paddock("export", session).stdout.encode()
        seen, cursor = self.drain(server)
        importer = self.start("import", "-", "--id", "copy")
        importer.stdin.write(export)
        importer.stdin.flush()
        wait_until(lambda: server.request("audit/feed", cursor=cursor)["cursor"] != cursor)
        server.request("session/append", session=session, events=[NOTE])
        later, cursor = self.drain(server, cursor)
        self.assertEqual([name for name, _ in later], [session])
        return importer, seen + later, cursor

    def test_an_import_that_the_cursor_has_passed_comes_when_it_appears(self):
        server = self.serve()
        importer, seen, cursor = self.begin_import(server)
        importer.communicate()

        self.assert_all_once_in_order(seen + self.drain(server, cursor, limit=700)[0])
        self.assertIn(("copy", 2100), self.stored())

    def test_an_import_that_fails_never_comes(self):
        server = self.serve()
        importer, _, cursor = self.begin_import(server)
        importer.communicate(as_lines([{"seq": 0}]))
        server.request("session/create", id="next")

        seen, after = self.drain(server, cursor)
        self.assertEqual({name for name, _ in seen}, {"next", "$store"})
        self.assertLess(after.count("."), cursor.count("."))

    def test_a_cursor_outlives_its_session_and_a_compaction(self):
        server = self.serve()
        server.request("session/create", id="s")
        server.request("session/append", session="s", events=[NOTE] * 20)
        _, cursor = self.drain(server)
        server.request("session/delete", session="s")
        server.request("audit/compact")
        server.request("session/create", id="s")

        self.assertCountEqual(self.drain(server, cursor)[0], set(self.stored()) - {("$store", 0)})

    def test_labels_choose_sessions(self):
        ours = self.new_session("read-only", "--label", "team=a", "--label", "tier=1")
        self.new_session("read-only", "--label", "team=b", "--label", "tier=1")
        server = self.serve()

        self.assertEqual(self.drain(server, labels={"team": "a", "tier": "1"}, limit=1)[0],
                         sorted(place for place in self.stored() if place[0] == ours))
        self.assert_error(self.json("feed", "--label", "team=c"), "NOT_FOUND", "team=c")
        with self.assertRaisesRegex(ServerError, "empty"):
            server.request("audit/feed", labels={})

    def test_a_page_is_bounded_in_bytes(self):
        server = self.serve()
        session = server.request("session/create")["id"]
        for _ in range(6):
            server.request("session/append", session=session, verbatim=True,
                           events=[{"type": "note", "data": {"text": "." * 2**20}}])

        page = server.request("audit/feed")
        self.assertEqual([event["type"] for event in page["events"]].count("note"), 4)
        rest, _ = self.drain(server, page["cursor"])
        self.assert_all_once_in_order(places(page["events"]) + rest)

    def test_a_shipper_resumes_from_any_line(self):
        session = self.new_session()
        first = self.lines("--limit", 2)
        follower = self.start("feed", "--follow", "--cursor", first[-1]["cursor"])
        self.paddock("lock", session)
        followed = []
        while not followed or followed[-1]["type"] != "session/locked":
            followed.append(json.loads(follower.stdout.readline()))
        follower.kill()
        self.paddock("unlock", session)
        rest = self.lines("--cursor", followed[-2]["cursor"])

        self.assertEqual((len(first), first + followed[:-1] + rest), (2, self.lines()))
        self.assert_all_once_in_order(places(self.lines("--follow", "--limit", len(self.stored()))))
        exported = json.loads(self.paddock("export", session).stdout.splitlines()[-1])
        self.assertEqual(rest[-1], {**exported, "session": session, "cursor": rest[-1]["cursor"]})

    def test_a_follower_may_start_before_there_is_a_log(self):
        follower = self.start("feed", "--follow", "--limit", 1)
        status = Path(f"/proc/{follower.pid}/status")
        wait_until(lambda: "sleeping" in status.read_text())
        session = self.new_session()

        line, _ = follower.communicate(timeout=PATIENCE_S)
        self.assertEqual(json.loads(line)["session"], session)

    def test_a_foreign_or_damaged_cursor_is_refused(self):
        self.new_session()
        elsewhere = {"env": {**self.env, "PADDOCK_HOME": str(self.root / "b"), "PADDOCK_STORE": ""}}
        self.json("session", "new", **elsewhere)
        own = self.json("feed")["cursor"]

        self.assertEqual(self.json("feed", "--cursor", own), {"events": [], "cursor": own})
        self.assert_error(self.json("feed", "--cursor", self.json("feed", **elsewhere)["cursor"]),
                          "INVALID_ARGUMENTS", "another log")
        for damaged in (own[:-1], own.replace(".", ".1", 1), "7", "f1.", "f1.."):
            self.assert_error(self.json("feed", "--cursor", damaged), "INVALID_ARGUMENTS", "whole")
        self.assert_error(self.json("feed", "--limit", 0), "INVALID_ARGUMENTS", "limit")

    def assert_only_later_cursors_are_stale(self, session, restore):
        """`restore` puts back a backup that was made just now."""
        before = self.json("feed")["cursor"]
        self.paddock("lock", session, "--reason", "lost")
        in_session = self.json("feed")["cursor"]
        self.new_session()
        in_store = self.json("feed")["cursor"]
        restore()

        for _ in range(2):  # Also once the log has grown past them.
            for stale in (in_session, in_store):
                self.assert_error(self.json("feed", "--cursor", stale),
                                  "INVALID_ARGUMENTS", "stale")
            self.paddock("lock", session)
            self.new_session()
        self.assertEqual(self.lines("--cursor", before)[0]["type"], "session/locked")
