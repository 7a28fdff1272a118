"""Parsing, help, completion, where state and settings are found, and how failures are told."""

import json
import os
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from itertools import takewhile
from pathlib import Path

from harness import PROGRAM, ProgramTest


class Usage(ProgramTest):
    def commands(self):
        listed = self.paddock("--help").stdout.split("Global options")[0]
        return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", listed, re.MULTILINE)

    def test_every_command_has_help_with_examples_that_parse(self):
        self.assertIn("approvals allow", self.commands())
        for command in self.commands():
            with self.subTest(command):
                text = self.paddock(*command.split(), "--help").stdout
                self.assertIn(f"Usage\n  paddock {command}", text)
                for example in text.split("\nExamples\n")[1].splitlines():
                    lexer = shlex.shlex(example, posix=True, punctuation_chars=True)
                    lexer.whitespace_split = True
                    words = list(lexer)
                    words = takewhile(lambda word: word not in "|<>)",
                                      words[words.index("paddock") + 1:])
                    self.assertEqual(self.paddock("--help", *words).returncode, 0, example)
        self.assertFalse(self.state.exists())

    def test_the_reference_names_every_command_and_flag(self):
        reference = (Path(__file__).parents[2] / "docs/cli.md").read_text()
        for command in self.commands():
            self.assertIn(f"`{command}", reference)
            text = self.paddock(*command.split(), "--help").stdout
            for flag in re.findall(r"^  (?:-\w, |    )(--[a-z-]+)", text, re.MULTILINE):
                self.assertIn(flag, reference, command)

    def test_help_is_a_command_too_and_covers_groups(self):
        self.assertEqual(self.paddock("help", "lock").stdout, self.paddock("lock", "-h").stdout)
        self.assertIn("grants revoke", self.paddock("grants", "--help").stdout)
        self.assertIn("Usage", self.json("--help")["help"])

    def test_bad_usage_names_the_mistake_and_exits_with_2(self):
        for line, mistake in {
            "sesion list": "did you mean `session`?",
            "rnu": "did you mean `run`?",
            "revoke": "did you mean `grants revoke` or `credentials revoke`?",
            "frob": '"frob"',
            "session list --lable a=b": "did you mean `--label`?",
            "session frob": '"frob"',
            "session show": "ID is required",
            "session show ''": "must not be empty",
            "session show a b": '"b"',
            "session list --bogus": "--bogus",
            "session list -x": "-x",
            "session list --lim 1": "unknown option --lim",
            "session list --limit": "needs a value",
            "session list --limit ten": "whole number",
            "session list --limit -1": "whole number",
            "session list --limit 99999999999999999999": "whole number",
            "session new --label tenant": "KEY=VALUE",
            "session new --label a=1 --label a=2": "twice",
            "session new --id a --id b": "twice",
            "session new --home ''": "--home must not be empty",
            "lock": "either ID or --all",
            "lock a --all": "not both",
            "lock --all=no": "takes no value",
            "grants add a": "either --path or --host",
        }.items():
            with self.subTest(line):
                plain = self.paddock(*shlex.split(line))
                self.assertEqual((plain.returncode, plain.stdout), (2, ""))
                self.assertIn(mistake, plain.stderr)
                self.assertIn("--help", plain.stderr)
                self.assert_error(self.json(*shlex.split(line)), "INVALID_ARGUMENTS", mistake)
        self.assertFalse(self.state.exists())

    def test_without_a_command_it_lists_them(self):
        for group in ([], ["session"]):
            done = self.paddock(*group)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertEqual(done.stderr, self.paddock(*group, "--help").stdout)
            self.assert_error(self.json(*group), "INVALID_ARGUMENTS", "give a command")

    def test_json_is_heeded_after_a_mistake_but_not_as_a_value(self):
        done = self.paddock("frob", "--bogus", "--json")
        self.assert_error(json.loads(done.stdout), "INVALID_ARGUMENTS", "frob")
        self.assertIn("Class", self.paddock("explain", "-c", "--json").stdout)

    def test_global_flags_go_anywhere(self):
        other = self.root / "other"
        self.paddock("--home", other, "session", "--by=ops", "new", "--id", "a")
        listed = self.paddock("session", "list", f"--home={other}", "--json").stdout
        self.assertEqual([session["id"] for session in json.loads(listed)], ["a"])
        self.assertFalse(self.state.exists())

    def test_the_version_needs_no_working_settings(self):
        self.configure("not toml")
        version = self.json("--version")["version"]
        self.assertEqual(self.paddock("version").stdout, f"paddock {version}\n")

    def test_an_error_cannot_steer_the_terminal(self):
        self.assertIn(r"a\x1b[2Jb", self.paddock("a\x1b[2Jb").stderr)
        self.assert_error(self.json(b"\xff"), "INVALID_ARGUMENTS")

    def test_a_full_or_closed_stdout_is_survived(self):
        with open("/dev/full", "wb") as full:
            done = self.paddock("preset", "list", stdout=full)
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot write to stdout", done.stderr)
        self.paddock("-c", '"$0" session new --id a <&- >&- 2>&-', PROGRAM, program="sh")
        self.assertEqual(self.json("session", "show", "a")["id"], "a")


class Places(ProgramTest):
    def test_only_making_a_session_creates_the_state_directory(self):
        for line in ("session list", "session show a", "approvals list", "approvals allow a",
                     "preset list", "preset set a read-only", "tools", "explain -c ls", "doctor",
                     "lock a", "cancel a", "run -s a -c true", "call -s a job_list {}"):
            self.json(*line.split())
            self.assertFalse(self.state.exists(), line)
        self.assertEqual(self.json("session", "list"), [])
        self.assert_error(self.json("lock", "--all"), "STORAGE", f"no log in {self.state}")
        self.new_session()
        self.assertEqual(self.state.stat().st_mode & 0o777, 0o700)

    def test_defaults_follow_xdg_and_an_empty_variable_is_unset(self):
        user = Path(self.env["HOME"])
        self.env |= {"PADDOCK_HOME": "", "PADDOCK_CONFIG": "", "XDG_STATE_HOME": "relative"}
        self.assertEqual(self.json("session", "new")["preset"], "workspace-write")
        self.assertTrue((user / ".local/state/paddock/log.db").exists())

        (self.directory("xdg/paddock") / "config.toml").write_text('default_preset = "read-only"')
        self.env |= {"XDG_STATE_HOME": str(self.outside), "XDG_CONFIG_HOME": f"{self.root}/xdg"}
        self.assertEqual(self.json("session", "new")["preset"], "read-only")
        self.assertTrue((self.outside / "paddock/log.db").exists())

    def test_no_session_may_create_the_default_settings(self):
        self.env["PADDOCK_CONFIG"] = ""
        self.assert_error(self.json("session", "new", "-w", self.env["HOME"]), "STATE_EXPOSED")

    def test_named_settings_must_exist_and_be_valid(self):
        self.assert_error(self.json("session", "new", "--config", "no.toml"),
                          "INVALID_CONFIG", "no.toml")
        self.configure("[limits]\ntime_out = 3\n")
        self.assert_error(self.json("session", "new"), "INVALID_CONFIG", "time_out")
        self.assertFalse(self.state.exists())

    def test_a_log_that_cannot_be_made_is_an_error(self):
        self.state.write_text("a file")
        self.assert_error(self.json("session", "new"), "STORAGE", str(self.state))
        self.assertEqual(self.paddock("run", "-c", "touch ran").returncode, 125)
        self.assertFalse((self.workspace / "ran").exists())

    def test_another_programs_database_is_left_alone(self):
        self.state.mkdir(mode=0o700)
        log = self.state / "log.db"
        with closing(sqlite3.connect(log)) as database:
            database.execute("create table recipes(name)")
        before = log.read_bytes()
        for line in ("session new", "session list", "run -c true"):
            self.assert_error(self.json(*line.split()), "CORRUPT_LOG")
        self.assertEqual(log.read_bytes(), before)


class Display(ProgramTest):
    def screen(self, *words):
        process, terminal = self.on_terminal(*words)
        process.wait()
        return terminal.screen

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        self.assertNotIn("\x1b", self.paddock("preset", "list").stdout)
        self.assertIn("\x1b[", self.screen("preset", "list"))
        self.assertNotIn("\x1b", self.screen("preset", "list", "--json"))
        self.assertNotIn("\x1b", json.loads(self.screen("--help", "--json"))["help"])
        self.env["NO_COLOR"] = "1"
        self.assertNotIn("\x1b", self.screen("preset", "list"))

    def test_columns_line_up_after_wide_and_combining_characters(self):
        for name in ("abcdef", "日本語", "e\u0301e\u0301abcd"):
            self.new_session("read-only", "-w", self.directory(name), "--label", "k=v")
        rows = self.paddock("session", "list").stdout.splitlines()[1:]
        narrowed = [row.replace("日本語", "xxxxxx").replace("\u0301", "") for row in rows]
        self.assertEqual(len({row.index("k=v") for row in narrowed}), 1, rows)

    def test_logged_text_is_escaped(self):
        session = self.new_session("read-only", "-w", self.directory("a\x1b[31m\n\u202eb"))
        for words in (["list"], ["show", session]):
            self.assertIn(r"a\x1b[31m\n\u202eb", self.paddock("session", *words).stdout)


class Completion(ProgramTest):
    def test_it_offers_commands_flags_choices_and_what_exists(self):
        self.new_session("read-only", "--id", "demo")
        grant = self.json("grants", "add", "demo", "--path", self.outside)["id"]
        for line, expected in {
            "appr": ["approvals"],
            "--json session f": ["fork"],
            "run --allow": ["--allow-write", "--allow-host"],
            "run --on-ask d": ["defer"],
            "run --on-ask=d": ["--on-ask=defer"],
            "run -s ''": ["demo"],
            "grants revoke demo ''": [grant],
            "preset set demo read": ["read-only"],
            "run -w ''": [],
            "run -- ls -": [],
        }.items():
            self.assertEqual(self.json("completion", "--", *shlex.split(line)), expected, line)
        self.assert_error(self.json("completion", "csh"), "INVALID_ARGUMENTS", "fish")

    def check_shell(self, shell, flags, set_up):
        """Presses Tab in the real shell, and sees from the command's effect what was completed."""
        if not shutil.which(shell) and "CI" not in os.environ:
            self.skipTest(f"{shell} is not installed")
        self.new_session("workspace-write", "--id", "chat:17")
        (self.workspace / "subfolder").mkdir()
        self.env["PATH"] = os.pathsep.join([str(Path(PROGRAM).parent), self.env["PATH"]])
        script = f'exec 3<"$(tty)"; exec {shell} {flags}'  # Makes it the controlling terminal.
        process, terminal = self.on_terminal("-c", script, program="sh")
        self.addCleanup(process.kill)
        for number, keys in enumerate((set_up, "paddock pres\ts\tchat:\tread-\t",
                                       "paddock session new --id b --preset=gated-s\t -w subf\t")):
            terminal.type(f"{keys}; echo step-{number}''-done\n")
            terminal.wait_for(f"step-{number}-done")
        made = [(s["preset"], Path(s["workspace"]).name) for s in self.json("session", "list")]
        self.assertEqual(made, [("read-only", "workspace"), ("gated-safe", "subfolder")],
                         terminal.screen)

    def test_bash(self):
        self.check_shell("bash", "--norc", "source <(paddock completion bash)")

    def test_zsh(self):
        self.check_shell("zsh", "-f", "autoload compinit; compinit -Du; "
                                      "source <(paddock completion zsh)")

    def test_fish(self):
        self.check_shell("fish", "--no-config", "paddock completion fish | source")
