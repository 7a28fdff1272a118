"""The commands that manage sessions, policy, grants and locks, and describe the machine."""

import json

from harness import ProgramTest, wait_until


class Sessions(ProgramTest):
    def test_a_script_gets_the_new_id_alone(self):
        session = self.paddock("session", "new").stdout.removesuffix("\n")
        shown = self.json("session", "show", session)
        self.assertEqual(shown["workspace"], str(self.workspace))
        self.assertIn(shown["head"], self.paddock("session", "show", session).stdout)

    def test_a_session_takes_its_options(self):
        self.configure('[surfaces]\nreader = ["read_file"]\n')
        made = self.json("session", "new", "--id", "a", "-w", "../outside", "--preset", "read-only",
                         "--surface", "reader", "--label", "q=x=y", "--label", "e=", "--by", "ops")
        self.assertEqual([made[key] for key in ("id", "workspace", "preset", "labels")],
                         ["a", str(self.outside), "read-only", {"q": "x=y", "e": ""}])
        self.assertEqual(self.events("a")[0]["data"]["by"], "ops")
        self.assert_ended(self.bash("a", "true"), "refused", "TOOL_NOT_EXPOSED")

    def test_a_child_defaults_to_its_parents_workspace(self):
        parent = self.new_session("read-only", "-w", self.outside)
        child = self.json("session", "new", "--parent", parent)
        self.assertEqual((child["parent"], child["workspace"]), (parent, str(self.outside)))

    def test_lists_filter_and_page(self):
        for name, tenant in (("a", "x"), ("b", "y"), ("c", "x"), ("d", "x")):
            self.new_session("read-only", "--id", name, "--label", f"tenant={tenant}")
        page = self.json("session", "list", "--label", "tenant=x", "--after", "a", "--limit", 1)
        self.assertEqual([session["id"] for session in page], ["c"])

    def test_a_fork_copies_history_up_to_a_point(self):
        session = self.new_session()
        last = self.json("session", "show", session)["events"] - 1
        self.json("session", "turn", session)
        self.json("session", "fork", session, "--at", last, "--id", "f")
        self.assertIn("turn/start", [event["type"] for event in self.events(session)])
        self.assertNotIn("turn/start", [event["type"] for event in self.events("f")])

    def test_the_context_is_given_once_unless_forced(self):
        session = self.new_session("read-only")
        self.assertIn("read-only", self.paddock("session", "context", session).stdout)
        self.assertEqual(self.json("session", "context", session), {"text": None})
        self.assertEqual(self.paddock("session", "context", session).stdout, "")
        self.assertIn("read-only", self.json("session", "context", session, "--force")["text"])

    def test_bad_input_gets_its_code_and_changes_nothing(self):
        before = self.json("session", "new", "--id", "a")
        for line, code, cause in (
            ("session show ghost", "NOT_FOUND", "ghost"),
            ("session fork ghost", "NOT_FOUND", "ghost"),
            ("session new --id a", "ALREADY_EXISTS", "a"),
            ("session new --id ../b", "INVALID_ARGUMENTS", "id"),
            ("session new --preset lax", "INVALID_ARGUMENTS", "read-only"),
            ("session new -w nowhere", "NOT_FOUND", "nowhere"),
            ("session new --parent ghost", "NOT_FOUND", "ghost"),
            ("preset set a custom", "INVALID_ARGUMENTS", "custom"),
            ("policy set a --mode read-only --gate open", "INVALID_ARGUMENTS", "safe"),
            ("policy set a --mode root", "INVALID_ARGUMENTS", "workspace-write"),
            ("grants revoke a ghost", "NOT_FOUND", "ghost"),
            ("approvals show ghost", "NOT_FOUND", "ghost"),
            ("approvals list -s ghost", "NOT_FOUND", "ghost"),
            ("lock ghost", "NOT_FOUND", "ghost"),
            ("tools --format xml", "INVALID_ARGUMENTS", "openai"),
            ("explain -c ls -w nowhere", "NOT_FOUND", "nowhere"),
        ):
            with self.subTest(line):
                self.assert_error(self.json(*line.split()), code, cause)
                plain = self.paddock(*line.split())
                self.assertEqual((plain.returncode, plain.stdout), (1, ""))
                self.assertRegex(plain.stderr, rf"\Apaddock: .* \[{code}\]\n\Z")
        self.assertEqual(self.json("session", "list"), [before])


class Policy(ProgramTest):
    def test_presets_include_the_configured_ones(self):
        self.configure('[presets.audit]\nmode = "read-only"\napproval = "never"\n')
        self.assertIn("audit", [preset["name"] for preset in self.json("preset", "list")])
        self.assertIn("workspace-write (default)", self.paddock("preset", "list").stdout)

    def test_a_switch_shows_the_new_policy(self):
        session = self.new_session()
        self.assertRegex(self.paddock("preset", "set", session, "read-only").stdout,
                         "Preset +read-only")
        turned = self.json("policy", "set", session, "--mode", "workspace-write", "--network",
                           "host", "--approval", "never", "--gate", "auto")
        self.assertEqual(turned["preset"], "custom")
        self.assertEqual(turned["policy"], {"mode": "workspace-write", "network": "host",
                                            "approval": "never", "gate": "auto"})

    def test_a_grant_opens_a_path_until_it_is_revoked(self):
        session = self.new_session()
        grant = self.json("grants", "add", session, "--path", self.outside)
        host = self.json("grants", "add", session, "--host", "example.org")
        self.assertCountEqual(self.json("grants", "list", session), [grant, host])
        self.assertIn(f"write {self.outside}", self.paddock("grants", "list", session).stdout)
        self.bash(session, "touch ../outside/granted")
        self.assertEqual(self.json("grants", "revoke", session, grant["id"]), grant)
        self.bash(session, "touch ../outside/revoked")
        self.assertEqual([path.name for path in self.outside.iterdir()], ["granted"])

    def test_explain_runs_nothing(self):
        explained = self.json("explain", "-c", "touch a")
        self.assertEqual(explained["class"], "workspace-mutating")
        self.assertIn("write", explained["capabilities"])
        self.assertRegex(self.paddock("explain", "-c", "ls").stdout, "Class +read-only")
        self.assertFalse((self.workspace / "a").exists())


class Stopping(ProgramTest):
    def sleeper(self, session, name):
        process = self.start("run", "-s", session, "--call-id", name, "--json",
                             "-c", f"touch {name}; sleep 600")
        wait_until((self.workspace / name).exists)
        return process

    def test_cancel_ends_one_call_or_all(self):
        session = self.new_session()
        first, second = (self.sleeper(session, name) for name in ("first", "second"))
        self.assertEqual(self.json("cancel", session, "first"), {})
        self.assert_ended(json.load(first.stdout), "cancelled")
        self.assertEqual(self.json("session", "show", session)["running"], ["second"])
        self.paddock("cancel", session)
        self.assert_ended(json.load(second.stdout), "cancelled")
        self.assertGreater(second.wait(), 128)

    def test_a_lock_ends_calls_and_refuses_more_until_it_is_lifted(self):
        session = self.new_session()
        for name, target in (("one", session), ("all", "--all")):
            process = self.sleeper(session, name)
            self.assertEqual(self.json("lock", target, "--reason", "drill"), {})
            self.assert_ended(json.load(process.stdout), "cancelled")
            self.assert_ended(self.bash(session, "true"), "refused", "SESSION_LOCKED")
            self.assertIn("locked", self.paddock("session", "list").stdout)
            self.assertEqual(self.json("unlock", target), {})
            self.assert_ended(self.bash(session, "true"), "ok")

    def test_unlock_says_when_another_lock_still_holds(self):
        session = self.new_session()
        self.paddock("lock", "--all")
        self.assertIn("still locked", self.paddock("unlock", session).stdout)


class Machine(ProgramTest):
    def test_tools_come_as_a_table_or_as_schemas(self):
        self.assertRegex(self.paddock("tools").stdout, r"\nwrite_file +path, content ")
        self.assertIn("inputSchema", self.json("tools")[0])
        self.assertIn("function", self.json("tools", "--format", "openai")[0])
        printed = self.paddock("tools", "--format", "anthropic").stdout
        self.assertIn("input_schema", json.loads(printed)[0])

    def test_doctor_passes_limits_only_if_a_tenant_can_have_them(self):
        report = self.json("doctor")
        limits, = (check for check in report["checks"] if check["name"] == "limits")
        made = self.paddock("session", "new", "--limit", "memory_mb=64", "--limit", "tasks=16",
                            "--limit", "cpu_percent=100")
        self.assertEqual(limits["ok"], made.returncode == 0, made)
        self.assertIn(limits["remedy"] or "", made.stderr)
        self.assertTrue(report["ok"], report)

    def test_doctor_does_not_seem_to_deny_a_gap(self):
        self.configure('[sandbox]\nbackends = ["landlock"]\n')
        self.assertIn("!!  gap protected-paths", self.paddock("doctor").stdout)

    def test_a_home_that_cannot_be_searched_is_named_with_the_way_out(self):
        (self.root / "loop").symlink_to("loop")  # A mode would not stop root.
        self.env["HOME"] = str(self.root / "loop")
        for name in ("PADDOCK_CONFIG", "XDG_CONFIG_HOME"):
            self.env.pop(name, None)
        self.assertRegex(self.paddock("doctor").stderr,
                         "cannot read the configuration.*/loop/.*set HOME")

    def test_doctor_names_the_backend_or_fails_with_a_remedy(self):
        report = self.json("doctor")
        self.assertTrue(report["ok"], report)
        self.assertIn(f"Backend: {report['backend']}", self.paddock("doctor").stdout)
        self.configure('[sandbox]\nbackends = ["bwrap"]\nbwrap = "/bin/false"\n')
        broken = self.paddock("doctor")
        self.assertEqual(broken.returncode, 1)
        self.assertIn("Remedy: ", broken.stdout)
