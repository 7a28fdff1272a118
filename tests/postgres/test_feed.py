"""`paddock feed` and `audit/feed` on a log in PostgreSQL."""

import subprocess

from feed_checks import NOTE, FeedChecks, places
from harness import wait_until
from server_test import ServerTest
from servers import program


class Feed(FeedChecks, ServerTest):
    def setUp(self):
        super().setUp()
        self.env["PADDOCK_STORE"] = self.url

    def stored(self):
        rows = self.sql("SELECT session || ' ' || seq FROM paddock.audit_events").splitlines()
        return [(row.split()[0], int(row.split()[1])) for row in rows]

    def overtake_a_write(self):
        """Commits to "quick" while an earlier write to "slow" is open. Returns what ends that."""
        server = self.serve()
        for session in ("slow", "quick"):
            server.request("session/create", id=session)
        self.sql("CREATE TABLE public.go (); CREATE FUNCTION public.hold() RETURNS trigger"
                 " LANGUAGE plpgsql AS $$ BEGIN WHILE NOT EXISTS (SELECT FROM public.go) LOOP"
                 " PERFORM pg_sleep(0.01); END LOOP; RETURN NULL; END $$;"
                 "CREATE TRIGGER hold AFTER INSERT ON paddock.events FOR EACH ROW"
                 " WHEN (NEW.type = 'held') EXECUTE FUNCTION public.hold()")
        slow = self.serve()
        write = slow.begin("session/append", session="slow", events=[{"type": "held"}] * 3)
        wait_until(lambda: self.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
        server.request("session/append", session="quick", events=[NOTE])

        def release():
            self.sql("INSERT INTO public.go DEFAULT VALUES")
            slow.result(write)
            slow.request("session/append", session="slow", events=[NOTE])

        return release

    def test_a_commit_that_comes_out_of_order(self):
        reader = self.serve()
        release = self.overtake_a_write()
        seen, cursor = self.drain(reader)
        self.assert_all_once_in_order(seen)
        release()

        later, _ = self.drain(reader, cursor, limit=2)
        self.assertEqual(len(later), 4)
        self.assert_all_once_in_order(seen + later)

    def test_the_same_on_a_standby(self):
        with self.server.add_standby(synchronous=False) as standby:
            def caught_up():
                count = "SELECT count(*) FROM paddock.events"
                return standby.sql(count, self.database) == self.sql(count)

            release = self.overtake_a_write()
            wait_until(caught_up)
            on_standby = self.on(standby.url(self.database))
            first = self.json("feed", **on_standby)
            release()
            wait_until(caught_up)

            rest = self.json("feed", "--cursor", first["cursor"], **on_standby)
            self.assert_all_once_in_order(places(first["events"] + rest["events"]))

    def test_an_auditors_role_is_enough(self):
        self.new_session("read-only", "--label", "team=a")
        self.env["PADDOCK_STORE"] = self.new_role("auditor", "SELECT paddock.grant_auditor('{}')")

        self.assert_all_once_in_order(places(self.lines()))
        self.assertTrue(self.lines("--label", "team=a"))

    def test_a_cursor_goes_on_after_copy_log(self):
        self.env["PADDOCK_STORE"] = ""
        session = self.new_session()
        first = self.json("feed", "--limit", 3)
        self.assertNotIn("error", self.json("copy-log", "--to", self.url))
        self.env["PADDOCK_STORE"] = self.url
        self.paddock("lock", session)

        rest = self.lines("--cursor", first["cursor"])
        self.assert_all_once_in_order(places(first["events"] + rest))

    def test_a_restored_dump(self):
        session = self.new_session()
        dump = subprocess.check_output([program("pg_dump"), "-Fc", "-n", "paddock", self.url])

        def restore():
            self.env["PADDOCK_STORE"] = url = self.server.url(self.server.new_database())
            subprocess.run([program("pg_restore"), "--dbname", url], input=dump, check=True)

        self.assert_only_later_cursors_are_stale(session, restore)
