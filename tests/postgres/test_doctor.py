"""What `doctor` says of a server."""

import json

from harness import wait_until
from server_test import ServerTest
from servers import PgBouncer, Postgres


class Doctor(ServerTest):
    settings = {"fsync": "on"}

    def setUp(self):
        super().setUp()
        self.assertIn("id", self.json("session", "new", **self.on(self.url)))
        self.engine = self.new_role("engine", "SELECT paddock.grant_engine('{}')")

    def examine(self, url, ok=True):
        """The details of the store's checks by name, and those of the ones that failed."""
        done = self.paddock("doctor", "--json", **self.on(url))
        self.assertNotIn(self.server.password, done.stdout + done.stderr)
        self.assertEqual(done.returncode, 0 if ok else 1, done)
        checks = [check for check in json.loads(done.stdout)["checks"]
                  if check["name"].startswith("store")]
        self.assertTrue(all(check["ok"] or check["remedy"] for check in checks))
        return ({check["name"]: check["detail"] for check in checks},
                {check["name"]: check["detail"] for check in checks if not check["ok"]})

    def assert_warns(self, url, name, text, ok=True):
        self.assertIn(text, self.examine(url, ok)[1].get(name, ""))

    def test_a_sound_server_has_no_warning_directly_or_pooled(self):
        with PgBouncer(self.server.port, self.server.password) as pooler:
            for url in (self.engine, self.engine.replace(f":{self.server.port}/",
                                                         f":{pooler.port}/")):
                details, warnings = self.examine(url)
                self.assertEqual((len(details), warnings), (5, {}))
                self.assertIn(self.sql("SHOW server_version").split()[0], details["store"])

    def test_sqlite_has_no_such_checks(self):
        self.assertEqual(self.examine("")[0], {})

    def test_settings_that_lose_commits(self):
        self.sql(f"ALTER DATABASE {self.database} SET synchronous_commit = off")
        details, warnings = self.examine(self.engine)
        self.assertIn("synchronous_commit off (Paddock turns it on", details["store durability"])
        self.assertEqual(warnings, {})
        with Postgres(fsync="off") as careless:
            self.assert_warns(careless.url(), "store durability", "fsync is off")
            self.assertEqual(careless.sql("SELECT to_regnamespace('paddock')"), "")

    def test_replicas(self):
        self.addCleanup(self.server.configure, "synchronous_standby_names", "")
        with self.server.add_standby(synchronous=False) as standby:
            self.assert_warns(self.engine, "store replicas", "1 of 1 asynchronous")
            self.assert_warns(standby.url(self.database), "store", "read-only replica", ok=False)
            self.server.configure("synchronous_standby_names", standby.name)
            wait_until(lambda: self.sql("SELECT sync_state FROM pg_stat_replication") == "sync")
            for url in (self.url, self.engine):
                self.assertNotIn("store replicas", self.examine(url)[1])
        wait_until(lambda: not self.sql("SELECT FROM pg_stat_replication"))
        self.assert_warns(self.engine, "store replicas", "none is connected")

    def test_roles(self):
        self.assert_warns(self.url, "store role", "could change or delete single events")
        for number, more in enumerate(["GRANT UPDATE (data) ON paddock.events TO {0}",
                                       "ALTER ROLE {0} NOINHERIT; GRANT paddock TO {0}"]):
            url = self.new_role(f"strong{number}", "SELECT paddock.grant_engine('{0}');" + more)
            self.assert_warns(url, "store role", "could change or delete single events")
        auditor = self.new_role("auditor", "SELECT paddock.grant_auditor('{}')")
        self.assert_warns(auditor, "store role", "may only read", ok=False)

    def test_a_way_in_without_a_password(self):
        rules = self.server.root / "data/pg_hba.conf"
        strict = rules.read_text()

        def allow(rule):
            before = self.sql("SELECT pg_conf_load_time()")
            rules.write_text(rule + strict)
            self.sql("SELECT pg_reload_conf()")
            wait_until(lambda: self.sql("SELECT pg_conf_load_time()") != before)

        self.addCleanup(allow, "")
        allow("host all all 127.0.0.1/32 trust\n")
        self.assert_warns(self.engine, "store login", "let this user in without a password")
        allow("local all all trust\n")
        self.assert_warns(self.url, "store login", "line 1 of pg_hba.conf")

    def test_a_wrong_password_is_named_and_not_shown(self):
        done = self.paddock("doctor", **self.on(self.server.url(password="not-this-one")))
        self.assertEqual(done.returncode, 1)
        self.assertIn("password authentication failed", done.stdout + done.stderr)
        self.assertNotIn("not-this-one", done.stdout + done.stderr)
