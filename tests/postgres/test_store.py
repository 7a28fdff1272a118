"""The program on a log in PostgreSQL: its commands, roles, round trips and failures."""

import json
import threading
from pathlib import Path

from harness import ProgramTest, ServerError, wait_until
from relay import Relay
from servers import PgBouncer, Postgres


class StoreTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        # Neither setting may weaken or break what Paddock does.
        cls.server = Postgres(synchronous_commit="off",
                              default_transaction_isolation="serializable")
        cls.addClassCleanup(cls.server.close)

    def setUp(self):
        super().setUp()
        self.database = self.server.new_database()
        self.use()

    def use(self, **login):
        self.env["PADDOCK_STORE"] = self.server.url(self.database, **login)

    def sql(self, statements, **login):
        return self.server.sql(statements, self.database, **login)

    def through_a_relay(self):
        relay = Relay(self.server.port)
        self.addCleanup(relay.close)
        self.use(port=relay.port)
        return relay

    def new_role(self, kind):
        role = f"{kind}_{self.database}"
        self.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{self.server.password}';"
                 f"SELECT paddock.grant_{kind}('{role}')")
        return role

    def call(self, engine, session, command="true", **more):
        return engine.request("tools/call", session=session, tool="bash",
                              arguments={"command": command}, **more)


class Commands(StoreTest):
    def holds(self, text):
        """Whether a file of the database has it."""
        self.sql("CHECKPOINT")
        oid = self.sql("SELECT oid FROM pg_database WHERE datname = current_database()")
        return any(text.encode() in file.read_bytes()
                   for file in (self.server.root / "data/base" / oid).iterdir())

    def test_each_works_directly_and_through_a_pooler(self):
        with PgBouncer(self.server.port, self.server.password) as pooler:
            for port in (self.server.port, pooler.port):
                self.database = self.server.new_database()
                self.use(port=port)
                self.use_each_command()

    def use_each_command(self):
        session = self.new_session("workspace-write", "--label", "team=é")
        self.assert_ended(self.bash(session, "echo erase-me-7431"), "ok")
        engine = self.serve()
        for _ in range(3):  # More than one write can copy.
            engine.request("session/append", session=session,
                           events=[{"type": "chat/message", "data": {"text": "a\0'\\\""}}] * 900)
        engine.finish()
        export = self.paddock("export", session).stdout
        (self.root / "export").write_text(export)
        self.assertNotIn("error", self.json("import", self.root / "export", "--id", "copy"))
        self.assertEqual(self.paddock("export", "copy").stdout, export)
        fork = self.json("session", "fork", session)["id"]
        self.assertIn(fork, self.paddock("session", "list", "--label", "team=é").stdout)
        self.assertIn("erase-me-7431", self.paddock("audit").stdout)
        head = self.json("checkpoint")["head"]

        self.sql("DELETE FROM tags")
        self.assertFalse(self.json("verify")["ok"])
        self.paddock("reindex")
        self.assertTrue(self.json("verify", "--head", head)["ok"])

        self.assertTrue(self.json("session", "delete", session)["stray_copies"])
        self.assertCountEqual(self.json("session", "prune", "--older-than", "0s")["deleted"],
                              ["copy", fork])
        self.assertEqual(self.sql("SELECT count(*) FROM events WHERE session <> 1"), "0")
        self.assertTrue(self.holds("erase-me-7431"))
        self.assertGreater(self.json("compact")["bytes"], 0)
        self.assertFalse(self.holds("erase-me-7431"))
        self.assertTrue(self.json("verify", "--head", head)["ok"])
        self.assertEqual(list(self.state.glob("log.db*")), [])

    def test_a_call_id_need_not_fit_in_an_index(self):
        engine = self.serve()
        session = engine.request("session/create", preset="workspace-write")["id"]
        stem = "".join(chr(0x4e00 + i * 7) for i in range(1300))
        for call_id in (stem + "a", stem + "b"):
            self.assertFalse(self.call(engine, session, call_id=call_id).get("replayed"))
            self.assertTrue(self.call(self.serve(), session, call_id=call_id)["replayed"])
        self.assertTrue(self.json("verify")["ok"])

    def test_commits_are_durable_whatever_the_server_says(self):
        session = self.new_session()
        self.sql("CREATE TABLE public.noted (setting text);"
                 "CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                 " INSERT INTO public.noted VALUES (current_setting('synchronous_commit'));"
                 " RETURN NULL; END $$;"
                 "CREATE TRIGGER note AFTER INSERT ON events EXECUTE FUNCTION public.note()")
        self.paddock("lock", session)
        self.env["PGOPTIONS"] = "-c synchronous_commit=remote_apply"
        self.paddock("unlock", session)

        self.assertEqual(self.sql("SELECT * FROM noted").split(), ["on", "remote_apply"])

    def test_a_log_from_a_server_whose_transaction_ids_were_higher_keeps_its_order(self):
        session = self.new_session()
        self.sql("SET session_replication_role = replica; UPDATE events SET txn = txn + 1e9")
        self.paddock("lock", session)

        self.assertEqual(self.sql("SELECT type FROM events ORDER BY txn DESC, position DESC"
                                  " LIMIT 1"), "session/locked")


class Roles(StoreTest):
    def test_an_engine_erases_whole_sessions_and_cannot_touch_single_events(self):
        kept, erased = self.new_session(), self.new_session()
        role = self.new_role("engine")
        self.use(user=role)
        self.assert_ended(self.bash(kept, "true"), "ok")
        self.assertEqual(self.json("session", "delete", erased)["deleted"], [erased])
        before = self.sql("SELECT * FROM events ORDER BY position")
        row = self.sql(f"SELECT id FROM sessions WHERE name = '{kept}'")

        def write(change, event=""):
            return (f"SELECT paddock.write('', '', 5, true, '{{}}', '{{}}', '{{\"({change})\"}}',"
                    f" '{{{event}}}', '{{}}')")

        for statement in (
                "UPDATE paddock.events SET data = '{}'", "DELETE FROM paddock.events",
                "TRUNCATE paddock.events", "UPDATE paddock.sessions SET state = 'sealed'",
                "ALTER TABLE paddock.events DISABLE TRIGGER ALL",
                write(f"{row},{kept},named,open,-1", f'"({row},-1,0,a,b,c)"'),
                write(f"{row},,staged,staged,")):
            with self.assertRaisesRegex(RuntimeError, "denied|owner|append-only|purged"):
                self.sql(statement, user=role)
        self.assert_error(self.json("compact"), "STORAGE", "only its owner")
        self.assertEqual(self.sql("SELECT * FROM events ORDER BY position"), before)
        self.assertTrue(self.json("verify")["ok"])

    def test_not_even_the_owner_changes_an_event_by_mistake(self):
        self.new_session()
        for statement in ("UPDATE events SET type = 'a'", "DELETE FROM events", "TRUNCATE events"):
            with self.assertRaisesRegex(RuntimeError, "append-only|whole session"):
                self.sql(statement)

    def test_an_auditor_only_reads(self):
        session = self.new_session()
        self.bash(session, "echo said")
        role = self.new_role("auditor")
        self.use(user=role)
        before = self.sql("SELECT count(*) FROM events")

        for words in (["audit"], ["verify"], ["replay", session], ["export", session],
                      ["session", "list"], ["session", "show", session], ["approvals", "list"],
                      ["grants", "list", session]):
            done = self.paddock(*words)
            self.assertEqual(done.returncode, 0, done)
        self.assertEqual(self.sql("SELECT count(*) FROM paddock.audit_events", user=role), before)
        self.assert_error(self.json("lock", session), "STORAGE", "only audit", "grant_engine")
        self.assert_error(self.bash(session, "touch ran"), "STORAGE")
        for statement in ("SELECT * FROM paddock.secrets", "SELECT paddock.purge_some()",
                          "SELECT paddock.end_lease('a')", "DELETE FROM paddock.tags"):
            with self.assertRaisesRegex(RuntimeError, "denied"):
                self.sql(statement, user=role)
        self.assertFalse((self.workspace / "ran").exists())
        self.assertEqual(self.sql("SELECT count(*) FROM events"), before)

    def test_kept_contents_are_read_and_verified_by_whoever_may_see_the_salt(self):
        session = self.json("session", "new", "--history")["id"]
        self.bash(session, "echo kept | rev >f")
        for role, sees in (self.new_role("engine"), True), (self.new_role("auditor"), False):
            self.use(user=role)
            self.assertEqual(self.json("verify")["findings"], [])
            self.assertEqual("+tpek" in self.paddock("replay", session).stdout, sees)

    def test_the_manuals_query_reads_output_with_a_nul_in_it(self):
        session = self.new_session()
        self.bash(session, r"printf 'a\0b\\u0000'")
        manual = (Path(__file__).parents[2] / "docs/fleet.md").read_text()
        query = manual.split("```sql\n")[1].split("```")[0]
        self.assertEqual(self.sql(query, user=self.new_role("auditor")),
                         f"{session}|a\ufffdb\\u0000")


class RoundTrips(StoreTest):
    def setUp(self):
        super().setUp()
        self.configure("[log]\nlease_s = 300\n")  # No renewal falls within a count.

    def test_a_plain_call_takes_at_most_six(self):
        other = self.serve()
        short, long = (other.request("session/create")["id"] for _ in range(2))
        child = other.request("session/create", parent=long)["id"]
        for _ in range(40):
            self.call(other, long)
        relay = self.through_a_relay()
        engine = self.serve()
        self.call(engine, engine.request("session/create")["id"])

        def trips(session):
            before = relay.round_trips
            self.assert_ended(self.call(engine, session), "ok")
            return relay.round_trips - before

        # A command that a busy machine drags out is watched for longer, so take the least of a few.
        for session in (short, long, child):
            self.assertLessEqual(min(trips(session) for _ in range(5)), 6)
        taking_turns = [self.call(other, long) and trips(long) for _ in range(5)]
        self.assertLessEqual(min(taking_turns), 6)
        unseen = [other.request("session/create")["id"] for _ in range(5)]
        self.assertLessEqual(min(map(trips, unseen)), 6)

    def test_a_crowd_of_calls_shares_a_few_connections(self):
        relay = self.through_a_relay()
        engine = self.serve()
        sessions = [engine.request("session/create")["id"] for _ in range(20)]
        requests = [engine.begin("tools/call", session=session, tool="bash",
                                 arguments={"command": "true"}) for session in sessions * 2]
        for request in requests:
            self.assert_ended(engine.result(request), "ok")
        self.assertLessEqual(relay.connections, 8)


class Failures(StoreTest):
    def assert_refused(self, url, code, *mentions):
        done = self.paddock("--json", "--store", url, "run", "-c", "touch ran")
        self.assert_error(json.loads(done.stdout), code, *mentions)
        self.assertNotIn(self.server.password, done.stdout + done.stderr)
        self.assertFalse((self.workspace / "ran").exists())

    def test_a_wrong_url_is_explained_without_its_password(self):
        good, password = self.server.url(self.database), self.server.password
        for url in (good.replace("postgresql", "mysql"), good + "?no_such=1", good + "%zz",
                    good.replace(password, f"a@{password}"), good.replace(password, f"{password}/"),
                    f"host=127.0.0.1 password={password}"):
            self.assert_refused(url, "INVALID_ARGUMENTS", "malformed")
        self.assert_refused(good.replace(password, password + "x"), "STORAGE", "password")
        self.assert_refused(good + "_absent", "STORAGE", "does not exist")

    def test_what_is_not_a_log_of_this_release_is_left_alone(self):
        url = self.server.url(self.database)
        self.sql("CREATE SCHEMA paddock; CREATE TABLE paddock.events (mine text)")
        self.assert_refused(url, "CORRUPT_LOG", "not a Paddock log")
        self.sql("DROP TABLE paddock.events")
        self.new_session()
        self.sql("UPDATE log SET version = 999")
        self.assert_refused(url, "UNSUPPORTED_VERSION", "999", "upgrade")
        self.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
        self.assert_refused(self.server.url("latin"), "STORAGE", "UTF8")

    def test_a_replica_can_be_read_and_no_more(self):
        session = self.new_session()
        self.sql("CHECKPOINT")
        with self.server.add_standby(synchronous=False) as standby:
            self.assert_refused(standby.url(self.database), "STORAGE", "replica")
            self.assertIn(session, self.paddock("--store", standby.url(self.database),
                                                "session", "list").stdout)

    def test_an_engine_recovers_when_the_server_is_back(self):
        engine = self.serve()
        session = engine.request("session/create", preset="workspace-write")["id"]
        self.server.crash()
        try:
            self.assert_refused(self.env["PADDOCK_STORE"], "STORAGE", "server is up")
            with self.assertRaises(ServerError):
                self.call(engine, session, "touch ran")
        finally:
            self.server.start()
        self.assertFalse((self.workspace / "ran").exists())
        self.assert_ended(self.call(engine, session), "ok")

    def test_a_replay_that_follows_waits_for_the_server(self):
        session = self.new_session()
        _, terminal = self.on_terminal("replay", session, "--follow")
        terminal.wait_for("workspace-write")
        self.server.crash()
        try:
            terminal.wait_for("waiting for the log")
        finally:
            self.server.start()
        self.bash(session, "echo later")
        terminal.wait_for("echo later")

    def test_a_restart_shows_an_engine_nothing_that_a_failover_would_lose(self):
        def waits_for_the_standby():
            return self.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")

        session = self.new_session()
        self.use(user=self.new_role("engine"))
        writer, reader = self.serve(), self.serve()
        for engine in writer, reader:
            engine.request("session/get", session=session)
        self.addCleanup(self.server.configure, "synchronous_standby_names", "")
        with Relay(self.server.port) as link, self.server.add_standby(port=link.port) as standby:
            link.partition()
            writer.begin("session/append", session=session, events=[{"type": "chat/message"}])
            wait_until(lambda: waits_for_the_standby() == "1")
            writer.process.kill()
            self.server.crash()
            self.server.start()

            request = reader.begin("session/events", session=session)

            wait_until(lambda: waits_for_the_standby() == "1")
            link.heal()
            last = reader.result(request)[-1]
            self.assertEqual(last["type"], "chat/message")
            wait_until(lambda: last["hash"] in standby.sql("SELECT hash FROM events",
                                                           self.database))

    def test_a_write_whose_reply_is_lost_is_made_once_and_succeeds(self):
        relay = self.through_a_relay()
        engine = self.serve()
        session = engine.request("session/create")["id"]
        lost = relay.lose_commit_reply(b"chat/message")
        engine.request("session/append", session=session,
                       events=[{"type": "chat/message", "data": {}}])

        self.assertTrue(lost.is_set())
        self.assertEqual(self.sql("SELECT count(*) FROM events WHERE type = 'chat/message'"), "1")

    def test_engines_that_fight_over_one_session_all_get_through(self):
        session = self.new_session()
        written = []

        def write(engine):
            for _ in range(30):
                written.append(engine.request("session/append", session=session,
                                              events=[{"type": "chat/message", "data": {}}]))

        writers = [threading.Thread(target=write, args=(self.serve(),)) for _ in range(4)]
        for writer in writers:
            writer.start()
        wait_until(lambda: written)
        self.assertNotIn("error", self.json("lock", session))
        for writer in writers:
            writer.join()
        self.assertEqual(self.sql("SELECT count(*) FROM events WHERE type = 'chat/message'"), "120")
        self.assertTrue(self.json("verify")["ok"])
