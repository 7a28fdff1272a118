"""Bindings, where values come from, and what `verify` makes of both."""

import contextlib
import copy
import sqlite3

from audit_support import as_lines, rechained
from web_hosts import VALUE, CredentialTest


class Bindings(CredentialTest):
    def names(self, session):
        return [binding["name"] for binding in self.json("credentials", "list", session)]

    def test_bad_names_and_hosts_are_refused(self):
        def add(name, host):
            return self.json("credentials", "add", self.session, name, "--host", host)

        for name in "PATH", "https_proxy", "SSL_CERT_FILE", "LD_PRELOAD", "RANDOM", "1A", "A=B":
            self.assert_error(add(name, "api.test"), "INVALID_ARGUMENTS", name)
        for host in "*", "*.com", "*.com:443", "*.co.uk", "https://api.test":
            self.assert_error(add("KEY", host), "INVALID_ARGUMENTS", host)
        self.assertEqual(add("NODE_AUTH_TOKEN", "*.API.test")["hosts"], ["*.api.test"])
        self.assertEqual(self.names(self.session), ["NODE_AUTH_TOKEN", "TOKEN"])
        self.assert_error(self.json("credentials", "revoke", self.session, "KEY"), "NOT_FOUND")

    def test_a_child_has_what_it_is_given_and_a_fork_all(self):
        def child(*flags):
            return self.json("session", "new", "--parent", self.session, *flags)

        without, given = child()["id"], child("--credential", "TOKEN")["id"]
        fork = self.json("session", "fork", self.session)["id"]
        for session in without, given, fork:
            self.run_ok(self.fetch(flags="-k"), session)
        self.assertEqual(self.bound.header("X-Key"), [None, VALUE, VALUE])
        self.assert_error(child("--credential", "KEY"), "INVALID_ARGUMENTS", "KEY")

        self.json("credentials", "add", self.session, "TOKEN", "--host", "127.0.0.1")
        self.assertEqual(self.names(given), ["TOKEN"])
        self.json("credentials", "add", self.session, "TOKEN", "--host", "api.test")
        self.assertEqual([self.names(each) for each in (given, fork)], [[], ["TOKEN"]])
        self.assert_nowhere()

    def test_a_binding_shuts_release_1_0_out(self):
        def format_version():
            with contextlib.closing(sqlite3.connect(self.state / "log.db")) as log:
                return log.execute("PRAGMA user_version").fetchone()[0]

        self.state = self.root / "fresh"
        self.env["PADDOCK_HOME"] = str(self.state)
        session = self.new_session()
        self.assertEqual(format_version(), 1)
        self.json("credentials", "add", session, "TOKEN", "--host", "api.test")
        self.assertEqual(format_version(), 2)

    def test_no_setting_passes_the_variable_on_and_a_hook_has_no_credential(self):
        self.env["THE_OTHER"] = "passed"
        self.set_up('[credentials.TOKEN]\nfrom_env = "THE_VALUE"\n[env]\npass = ["THE_*"]\n'
                    '[[hooks]]\nwhen = "before"\ncommand = "env >hooks"')
        self.run_ok("env >own")
        self.assertIn("THE_OTHER=passed", (self.workspace / "own").read_text())
        self.assertNotIn("TOKEN=", (self.workspace / "hooks").read_text())
        self.assert_nowhere()

    def test_a_file_is_hidden_and_read_for_each_request(self):
        file = self.workspace / "value"
        self.set_up(f'[credentials.TOKEN]\nfrom_file = "{file}"')
        for text, note in ("first\n", ""), ("two\r\nX: lines", "line break"), (VALUE, ""):
            file.write_text(text)
            self.assertIn(note, self.run_ok(f"{self.fetch()}; cat value >copy || true")["notes"])
        self.assertEqual(self.bound.header("X-Key"), ["first", VALUE])
        self.assertEqual(self.tool(self.session, "read_file", path="value")["code"], "NOT_READABLE")
        file.unlink()
        self.assertIn("cannot be read", self.run_ok(self.fetch())["notes"])
        self.assert_nowhere()

    def test_a_known_value_is_blanked_in_output(self):
        (self.outside / "stray").write_text(f"it is {VALUE}.")
        result = self.run_ok(f"cat {self.outside}/stray")
        self.assertEqual(result["text"], f"it is {'*' * len(VALUE)}.")
        self.assert_nowhere()

    def test_a_hosts_value_is_blanked_only_for_its_tenant(self):
        self.set_up()
        server = self.serve()

        def give(session, values):
            urls = f"'{self.bound.url}/[1-{len(values)}]'"
            call = server.begin("tools/call", session=session, tool="bash",
                                arguments={"command": self.fetch(urls)})
            for value in values:
                asked = server.next(lambda message: message.get("method") == "credential/get")
                server.post({"id": asked["id"], "result": {"value": value}})
            self.assert_ended(server.result(call), "ok")

        def echo(session):
            return server.request("tools/call", session=session, tool="bash",
                                  arguments={"command": "echo function"})["stdout"]

        chat = server.request("session/create", parent=self.session, credentials=["TOKEN"])["id"]
        stranger = self.bound_session()
        give(chat, ["function"])
        self.assertEqual([echo(each) for each in (chat, self.session, stranger)],
                         ["********\n", "********\n", "function\n"])
        give(stranger, [f"rotated-{count}" for count in range(260)])
        self.assertEqual(echo(chat), "********\n")

    def test_a_session_is_shown_with_its_credentials(self):
        self.assertRegex(self.paddock("session", "show", self.session).stdout,
                         f"Credential +TOKEN for {self.bound.name}")

    def test_doctor_names_a_missing_value_and_an_ignored_proxy(self):
        def check(name):
            report = self.json("doctor")
            self.assertTrue(report["ok"])
            self.assertNotIn("hunter2", str(report))
            found, = (each for each in report["checks"] if each["name"] == name)
            return found["ok"], found["detail"]

        self.assertTrue(check("credentials")[0])
        self.env["THE_VALUE"] = "hunter2 "
        self.assertEqual(check("credentials"),
                         (False, "TOKEN: its value begins or ends with a space"))
        del self.env["THE_VALUE"]
        self.assertIn("THE_VALUE is not set", check("credentials")[1])
        for scheme in "http", "socks5":
            self.env["https_proxy"] = f"{scheme}://me:hunter2@{self.other.name}"
            self.assertEqual(check("upstream proxy")[0], scheme == "http")

    def test_the_host_is_asked_for_each_request_and_may_fail_to_answer(self):
        self.set_up()
        self.assertIn("[credentials.TOKEN]", self.run_ok(self.fetch())["notes"])
        server = self.serve()

        def begin(flags=""):
            call = server.begin("tools/call", session=self.session, tool="bash",
                                arguments={"command": self.fetch(flags=flags)})
            asked = server.next(lambda message: message.get("method") == "credential/get")
            self.assertEqual(asked["params"], {"session": self.session, "name": "TOKEN"})
            return call, asked["id"]

        call, late = begin("-m 0.5")
        self.assertIn("no value in time", server.result(call)["notes"])
        for answer, note in [({"error": {"code": 1, "message": VALUE}}, "gave no value"),
                             ({"result": {"value": None}}, "gave no value"),
                             ({"result": {"value": "a\nb"}}, "line break"),
                             ({"result": {"value": VALUE}}, "")]:
            call, question = begin()
            server.post({"id": late, "result": {"value": "too-late"}})
            server.post({"id": question, **answer})
            result = server.result(call)
            self.assertIn(note, result["notes"])
            self.assertNotIn(VALUE, str(result))
        self.assertEqual(self.bound.header("X-Key"), [VALUE])
        self.assert_nowhere()

    def test_bad_settings_are_refused_without_repeating_a_login(self):
        for text, mention in [('[credentials.A]', "exactly one"),
                              ('[credentials.PATH]\nfrom_env = "A"', "PATH"),
                              ('[credentials.A]\nfrom_file = "relative"', "from_file"),
                              ('[network]\nno_proxy = ["a b"]', "no_proxy"),
                              ('[network]\nupstream = "socks5://a:hunter2@b:1"', "SOCKS")]:
            self.configure(text)
            refusal = self.json("session", "new")
            self.assert_error(refusal, "INVALID_CONFIG", mention)
            self.assertNotIn("hunter2", str(refusal))

    def test_verify_finds_each_forgery(self):
        child = self.json("session", "new", "--parent", self.session, "--credential", "TOKEN")["id"]
        self.run_ok(self.fetch(), child)
        honest = self.export(child)
        at = {event["type"]: event["seq"] for event in honest}
        binding, start, end = at["sandbox/credential"], at["tool/start"], at["tool/result"]

        def found(events):
            name = self.load(as_lines(rechained(events)), "--id", f"copy-{len(copies)}")["id"]
            copies.append(name)
            return [(seq, kind) for _, seq, kind in self.findings(name)]

        def reached(**changes):
            events = copy.deepcopy(honest)
            events[end]["data"]["connections"][0] |= changes
            return events

        def event(kind, **data):
            return {"type": f"sandbox/{kind}", "time": honest[0]["time"], "data": data}

        copies, last = [], len(honest)
        self.assertEqual(found(honest), [])
        self.assertEqual(found(reached(host=self.other.name)), [(end, "credential")])
        self.assertEqual(found(reached(credential="KEY")), [(end, "credential")])
        self.assertEqual(found(reached(host="api.test:443", credential=None)), [(end, "policy")])
        revoked = [*honest[:start], event("credential-revoke", name="TOKEN"), *honest[start:]]
        self.assertEqual(found(revoked), [(start + 1, "policy")])
        for forged in (event("credential-revoke", name="KEY"),
                       event("credential", name="KEY", hosts=["*.com"]),
                       event("credential", name="TOKEN", hosts=["api.test"])):
            self.assertEqual(found([*honest, forged]), [(last, "credential")])
        stolen = copy.deepcopy(honest[:binding + 1])
        stolen[binding]["data"]["name"] = "KEY"
        self.assertEqual(found(stolen), [(binding, "inheritance")])
