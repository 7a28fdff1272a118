"""`why`, `explain` and `doctor`, each against what a real call then meets."""

import json

import test_network
from harness import ProgramTest


class WhyPath(ProgramTest):
    backend = "bwrap"

    def setUp(self):
        super().setUp()
        self.configure(f'[sandbox]\nbackends = ["{self.backend}"]\n'
                       f'hide = ["secret", "{self.outside}/keys"]\n'
                       f'write = ["{self.directory("cache")}"]\n')
        for name in ("workspace/a", "workspace/secret/a", "workspace/.git/hooks/a", "outside/a",
                     "outside/keys/a", "cache/a"):
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text("text")
        (self.workspace / "out").symlink_to(self.outside)
        (self.workspace / "dangling").symlink_to(self.outside / "new")
        (self.outside / "in").symlink_to(self.workspace)

    def why(self, session, path):
        return self.json("why", session, "--path", path)

    def assert_agrees(self, session):
        paths = ["a", "secret/a", ".git/hooks/a", "out/a", "out/keys/a", "../outside/in/a",
                 "../cache/a", "/etc/passwd", "/dev/null", str(self.state / "engines.lock"), "a/b"]
        missing = ["new", "dangling", "secret/new", "../cache/new"]
        probe = "".join(f"cat {path} >/dev/null 2>&1; echo $?; (: >>{path}) 2>/dev/null; echo $?;"
                        for path in paths if path != "/etc/passwd")
        server = self.serve()
        answers = {path: server.request("policy/why", session=session, path=path)
                   for path in paths + missing}
        self.assertTrue(answers.pop("/etc/passwd")["readable"])
        probe += "".join(f"(: >>{path}) 2>/dev/null; echo $?;" for path in missing)
        really = iter(self.bash(session, probe)["stdout"].split())
        for path, answer in answers.items():
            for right in ("writable",) if path in missing else ("readable", "writable"):
                self.assertEqual(answer[right], next(really) == "0", (path, right, answer))

    def test_it_agrees_with_the_kernel(self):
        for words in (["read-only"], ["workspace-write"], ["workspace-write", "--isolated"],
                      ["danger-full-access"]):
            with self.subTest(words):
                self.assert_agrees(self.new_session(*words))

    def test_an_isolated_session_reads_the_facts_of_the_machine(self):
        session = self.new_session("workspace-write", "--isolated")
        for path in ("/proc/cpuinfo", "/proc/cmdline", "/sys/devices/system/cpu/online"):
            really = self.bash(session, f"cat {path} >/dev/null")["status"] == "ok"
            self.assertEqual(self.why(session, path)["readable"], really, path)

    def test_explain_foresees_the_denials_of_a_call(self):
        session = self.new_session()
        for command in ("mkdir -p out/a2/b", "mkdir -p ../outside", "rm -f out/absent", "rm out/a",
                        "rm -f out/[a]", "cp a /dev/null", "touch dangling", "touch .git/hooks/b",
                        "perl -e 'open F, \"../outside/a\"'", "mv dangling moved", "rm -r out"):
            with self.subTest(command):
                verdict = self.json("explain", "-c", command)["verdict"]
                denied = self.bash(session, command)["sandbox"]["denied"]
                self.assertEqual(verdict, "deny" if denied else "run")

    def test_a_grant_is_named_until_it_is_revoked(self):
        session = self.new_session()
        grant = self.json("grants", "add", session, "--path", self.outside)["id"]
        answer = self.why(session, "out/a")
        self.assertEqual((answer["path"], answer["grant"]), (str(self.outside / "a"), grant))
        self.assertIn(grant, answer["reason"])
        self.assert_agrees(session)
        self.paddock("grants", "revoke", session, grant)
        self.assertFalse(self.why(session, "out/a")["writable"])


class WhyPathUnderLandlock(WhyPath):
    backend = "landlock"

    def test_a_gap_is_named(self):
        self.assertIn("gap protected-paths", self.why(self.new_session(), ".git/hooks")["reason"])


class Reasons(ProgramTest):
    def test_the_reason_names_what_decides(self):
        self.configure('[sandbox]\nbackends = ["bwrap"]\nhide = ["secret"]\n')
        for name in ("secret", ".git/hooks"):
            self.directory(f"workspace/{name}")
        session, isolated = self.new_session(), self.new_session("workspace-write", "--isolated")

        def assert_reason(of, path, words):
            self.assertIn(words, self.json("why", of, "--path", path)["reason"])

        assert_reason(session, "a", "the workspace")
        assert_reason(session, "secret/a", "`sandbox.hide`")
        assert_reason(session, ".git/hooks/a", "`sandbox.protect`")
        assert_reason(session, self.state / "log.db", "state directory")
        assert_reason(session, ".git/config", "once it exists, `sandbox.protect`")
        for path, writable in (("/proc/self/status", False), ("/dev/stdout", True)):
            answer = self.json("why", session, "--path", path)
            self.assertEqual((answer["readable"], answer["writable"]), (True, writable), answer)
        assert_reason(isolated, self.outside, "isolated")
        assert_reason(isolated, "/tmp/a", "temporary directory of its own")
        assert_reason(isolated, "~/a", "scratch")
        grant = self.json("grants", "add", session, "--path", ".git/hooks")["id"]
        assert_reason(session, ".git/hooks/a", grant)
        self.paddock("preset", "set", session, "read-only", "--by", "ops")
        assert_reason(session, "a", "read-only, by the switch of ops")
        self.paddock("lock", session)
        assert_reason(session, "a", "locked")
        self.assertFalse(self.json("why", session, "--path", "a")["readable"])
        self.assert_error(self.json("why", "nobody", "--path", "a"), "NOT_FOUND")
        self.assert_error(self.json("why", isolated, "--host", "a b"), "INVALID_ARGUMENTS")


class WhyHost(test_network.NetworkTest):
    def assert_agrees(self, host, reachable, words):
        answer = self.json("why", self.session, "--host", host.name)
        before = host.requests
        self.bash(self.session, host.fetch)
        self.assertEqual((answer["reachable"], host.requests > before), (reachable, reachable))
        self.assertIn(words, answer["reason"])

    def test_it_agrees_with_the_proxy(self):
        self.assert_agrees(self.listed, True, "`network.allow` lists")
        self.assert_agrees(self.unlisted, False, "neither")
        grant = self.json("grants", "add", self.session, "--host", self.unlisted.name)["id"]
        self.assert_agrees(self.unlisted, True, grant)
        self.paddock("policy", "set", self.session, "--network", "off", "--by", "ops")
        self.assert_agrees(self.unlisted, False, "off, by the switch of ops")
        self.paddock("policy", "set", self.session, "--network", "host")
        self.assert_agrees(self.host(), True, "any host")
        self.paddock("lock", self.session)
        self.assert_agrees(self.listed, False, "locked")

    def test_a_name_that_leads_to_the_loopback_needs_its_address_too(self):
        host = self.unlisted
        address, host.name = host.name, f"localhost:{host.server_port}"
        host.fetch = host.fetch.replace(address, host.name)
        self.paddock("grants", "add", self.session, "--host", host.name)
        self.assert_agrees(host, False, "its address")
        self.paddock("grants", "add", self.session, "--host", address)
        self.assert_agrees(host, True, host.name)

    def test_patterns_and_ports(self):
        self.paddock("grants", "add", self.session, "--host", "*.example.invalid:443")
        server = self.serve()
        for host, reachable in (("A.example.invalid:443", True), ("a.example.invalid", True),
                                ("a.example.invalid:80", False), ("example.invalid:443", False)):
            answer = server.request("policy/why", session=self.session, host=host)
            self.assertEqual(answer["reachable"], reachable, answer)


class Explain(ProgramTest):
    def test_the_verdict_is_what_a_call_meets(self):
        for preset, command, verdict in (
                ("read-only", "ls", "run"), ("read-only", "touch f", "deny"),
                ("read-only", "touch $TMPDIR/f", "run"), ("workspace-write", "touch f", "run"),
                ("workspace-write", f"touch {self.outside}/f", "deny"),
                ("gated-safe", "touch f", "refuse"), ("asking", "touch f", "ask")):
            self.configure('[presets.asking]\nmode = "workspace-write"\napproval = "ask"\n'
                           'gate = "ask"\n')
            with self.subTest((preset, command)):
                explained = self.json("explain", "--preset", preset, "-c", command)
                result = self.bash(self.new_session(preset), command, "--on-ask", "defer")
                met = {"ok": "run", "failed": "deny", "refused": "refuse", "pending": "ask"}
                self.assertEqual((explained["verdict"], met[result["status"]]), (verdict, verdict))
        self.assertEqual(self.json("explain", "-c", " ")["verdict"], "refuse")
        self.assertEqual(self.json("explain", "-c", "ls")["preset"], "workspace-write")
        self.assert_error(self.json("explain", "-c", "ls", "--preset", "no"), "INVALID_ARGUMENTS")


class Doctor(ProgramTest):
    def faults(self):
        report = self.json("doctor")
        own = ("writable roots", "default preset", "hooks", "log")
        faults = [check for check in report["checks"] if check["name"] in own and not check["ok"]]
        self.assertEqual(report["ok"], not faults, report)
        self.assertTrue(all(check["remedy"] for check in faults))
        return " ".join(check["detail"] for check in faults)

    def test_a_root_that_exposes_the_state_or_hides_the_system_fails_it(self):
        session = self.new_session()
        for setting, fault in ((f'write = ["{self.outside}"]', ""),
                               (f'write = ["{self.root}"]', "STATE_EXPOSED"),
                               ('hide = ["/usr"]', "no command runs")):
            self.configure(f"[sandbox]\n{setting}\n")
            self.assertEqual(self.bash(session, "true")["status"] == "ok", not fault)
            self.assertRegex(self.faults(), fault or "^$")

    def test_a_hook_that_cannot_run_fails_it_and_no_hook_is_run(self):
        session, check = self.new_session(), self.outside / "check"
        check.write_text("#!/bin/sh\n")
        check.chmod(0o700)
        (self.outside / "plain").write_text("")
        for name, first in (("foreign", "/absent/sh"), ("lost", "/usr/bin/env absent"),
                            ("crlf", "/bin/sh\r"), ("found", " /usr/bin/env sh")):
            (self.outside / name).write_text(f"#!{first}\n")
            (self.outside / name).chmod(0o700)
        for command, fault in ((f"{self.outside}/foreign", "/absent/sh"),
                               (f"{self.outside}/lost", "absent"), (f"{self.outside}/found", ""),
                               (f"{self.outside}/crlf", r"sh\\r"),
                               ("timeout 9 env A=1 absent", "needs absent"),
                               (f"env PATH={self.outside} check", ""), ("timeout -k 1 9 cat", ""),
                               (f"X=1 {check} | cat", ""), (f"sh {self.outside}/plain", ""),
                               ("command -v absent && absent; true", ""),
                               ("f() { :; }; f", ""), ("cat && absent -x", "needs absent"),
                               (f"{self.outside}/plain", "not executable"),
                               (f"sh {self.outside}/gone", "gone"), ("if true", "not valid bash")):
            self.configure(f'[[hooks]]\nwhen = "before"\ncommand = {json.dumps(command)}\n')
            with self.subTest(command):
                self.assertEqual(self.bash(session, "true")["status"] == "ok", not fault)
                self.assertRegex(self.faults(), fault or "^$")
        self.configure(f'[sandbox]\nwrite = ["{self.outside}"]\n'
                       f'[[hooks]]\nwhen = "after"\ncommand = "touch {self.outside}/ran"\n')
        self.assertEqual((self.faults(), (self.outside / "ran").exists()), ("", False))

    def test_it_says_what_fails_only_in_an_isolated_session(self):
        plain, isolated = self.new_session(), self.new_session("workspace-write", "--isolated")
        (self.outside / "check").write_text("")
        hook = '[[hooks]]\nwhen = "before"\ncommand = "{}"\n'.format
        for settings, works in ((hook("cat"), True), (hook(f"sh {self.outside}/check"), False),
                                ('[sandbox]\nsystem = ["/etc"]\n', False)):
            self.configure(settings)
            with self.subTest(settings):
                self.assertEqual(self.bash(plain, "true")["status"], "ok")
                self.assertEqual(self.bash(isolated, "true")["status"] == "ok", works)
                self.assertEqual(self.faults(), "")
                self.assertEqual("in an isolated session" in self.paddock("doctor").stdout,
                                 not works)

    def test_a_lock_on_every_session_fails_it(self):
        self.new_session()
        self.paddock("lock", "--all")
        self.assertIn("locked", self.faults())
