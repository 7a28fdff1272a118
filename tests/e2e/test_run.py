"""`run` and `call`: words, streams, exit statuses, signals, and what to type next."""

import json
import os
import shlex
import signal

from harness import PROGRAM, ProgramTest, wait_until

MARKER = "[sandbox: file access denied under workspace-write mode]"


class RunTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session()

    def run_bash(self, command, *flags, **options):
        return self.paddock("run", "-s", self.session, "-c", command, *flags, **options)

    def start_bash(self, command, *flags):
        return self.start("run", "-s", self.session, "-c", command, *flags)

    def statuses(self):
        events = self.events(self.session)
        return [event["data"]["status"] for event in events if event["type"] == "tool/result"]


class Words(RunTest):
    def test_arguments_arrive_untouched(self):
        words = ["", "a b", "$HOME", "*", "it's", "--json", "--", "~", "x=1", "\\n\n\t", "\x1b\\'",
                 "日本語", "{a,b}", "#", "!", os.fsdecode(b"\xff7")]
        done = self.paddock("run", "--", "printf", "%s|", *map(os.fsencode, words))
        self.assertEqual(done.stdout, "".join(word + "|" for word in words))

    def test_the_first_word_is_always_a_program(self):
        for word in ("A=1", "if", "true; true", ""):
            self.assertEqual(self.paddock("run", "--", word).returncode, 127, word)

    def test_without_a_session_it_makes_one(self):
        result = self.json("run", "-w", self.outside, "--preset", "read-only", "-c", "pwd")
        self.assertEqual(result["stdout"], f"{self.outside}\n")
        self.assertEqual(self.json("session", "show", result["session"])["preset"], "read-only")

    def test_whatever_keeps_it_from_running_is_125(self):
        for line, cause in {
            "run": "either --command or --",
            "run touch ran": "after --",
            "run -c 'touch ran' -- ls": "not both",
            "run -c 'touch ran' --bogus": "--bogus",
            "run -c 'touch ran' -s ghost": "ghost",
            "run -c 'touch ran' -s ''": "empty",
            "run -c 'touch ran' -w nowhere": "nowhere",
            "run -c 'touch ran' --on-ask maybe": "prompt",
            "run -c 'touch ran' --timeout soon": "seconds",
            "run -c 'touch ran' --config no.toml": "no.toml",
            "run -c 'touch ran' -s ID --preset read-only": "new session",
            "run -c 'touch ran' -s ID --timeout 99999": "timeout",
            "run -c 'touch ran' -s ID --escalate root --justification x": "root",
            "run -c 'touch ran' -s ID --allow-write /": "justification",
            "call bash {}": "--session is required",
            "call -s ID hammer {}": "UNKNOWN_TOOL",
            "call -s ID bash '{\"command\":'": "JSON",
            "call -s ID bash []": "object",
        }.items():
            with self.subTest(line):
                words = shlex.split(line.replace("ID", self.session))
                plain, machine = self.paddock(*words), self.paddock("--json", *words)
                self.assertEqual((plain.returncode, plain.stdout), (125, ""))
                self.assertIn(cause, plain.stderr)
                self.assertEqual(machine.returncode, 125)
                self.assertIsInstance(json.loads(machine.stdout), dict)
        self.assertEqual(self.run_bash(b"touch ran\xff").returncode, 125)
        self.assertEqual(list(self.workspace.iterdir()), [])
        self.assertEqual(len(self.json("session", "list")), 1)

    def test_a_one_shot_command_refuses_a_background_job(self):
        result = self.tool(self.session, "bash", command="true", background=True)
        self.assert_ended(result, "error", "INVALID_ARGUMENTS")


class Streams(RunTest):
    def test_output_passes_byte_for_byte_and_nothing_is_added(self):
        done = self.run_bash(r"printf 'a\0\377\e[1m\342\202'; printf oops >&2; exit 3")
        self.assertEqual(os.fsencode(done.stdout), b"a\0\377\x1b[1m\342\202")
        self.assertEqual((done.stderr, done.returncode), ("oops", 3))

    def test_long_output_is_not_cut(self):
        done = self.run_bash("seq 300000")
        self.assertEqual(done.stdout, "".join(f"{n}\n" for n in range(1, 300_001)))
        self.assertEqual(done.stderr, "")

    def test_output_comes_while_the_command_runs(self):
        process = self.start_bash("echo early; read -r line; echo \"$line\"", "--stdin")
        self.assertEqual(process.stdout.readline(), b"early\n")
        self.assertEqual(process.communicate(b"late\n")[0], b"late\n")

    def test_stdin_is_empty_unless_asked_for(self):
        self.assertEqual(self.run_bash("wc -c", feed=b"12345").stdout, "0\n")
        self.assertEqual(self.run_bash("wc -c", "--stdin", feed=b"12345").stdout, "5\n")

    def test_a_short_command_outlives_a_closed_pipe(self):
        process = self.start_bash("read -r; echo one; touch finished", "--stdin")
        process.stdout.close()
        process.stdin.close()
        self.assertEqual((process.wait(), process.stderr.read()), (0, b""))
        self.assertTrue((self.workspace / "finished").exists())

    def test_an_endless_command_ends_with_its_reader(self):
        process = self.start_bash("while echo y; do sleep 0.05; done")
        process.stdout.close()
        self.assertEqual(process.wait(), 128 + signal.SIGPIPE)
        self.assertEqual(self.statuses(), ["cancelled"])

    def test_lost_output_is_not_success(self):
        with open("/dev/full", "wb") as full:
            done = self.run_bash("echo lost", stdout=full)
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot write to stdout", done.stderr)

    def test_a_resend_prints_the_logged_output_and_does_not_run(self):
        command = "echo x >>count; echo out; echo err >&2; exit 4"
        for _ in range(2):
            done = self.run_bash(command, "--call-id", "once")
            self.assertEqual((done.stdout, done.stderr, done.returncode), ("out\n", "err\n", 4))
        self.assertEqual((self.workspace / "count").read_text(), "x\n")


class Endings(RunTest):
    def test_the_status_is_the_commands_own(self):
        for command, status in {"true": 0, "exit 125": 125, "kill -USR1 $$": 138}.items():
            self.assertEqual(self.run_bash(command).returncode, status)
            self.assertEqual(self.run_bash(command, "--json").returncode, status)

    def test_a_timeout_is_124(self):
        done = self.run_bash("sleep 600", "--timeout", ".5")
        self.assertEqual((done.returncode, done.stderr), (124, "paddock: timed out after 500 ms\n"))

    def test_a_failed_after_hook_is_told(self):
        self.configure('[[hooks]]\nwhen = "after"\ntools = ["bash"]\ncommand = "! echo untidy"')
        done = self.run_bash("true")
        self.assertEqual((done.returncode, done.stdout), (0, ""))
        self.assertIn("untidy", done.stderr)

    def test_a_signal_cancels_the_call(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start_bash("echo up; sleep 600")
            process.stdout.readline()
            process.send_signal(number)
            self.assertEqual(process.wait(), 128 + number)
        self.assertEqual(self.statuses(), ["cancelled"] * 2)

    def test_a_reader_that_stalls_holds_the_command_but_not_a_signal(self):
        process = self.start_bash("touch up; head -c 50M /dev/zero; touch finished")
        wait_until((self.workspace / "up").exists)
        process.terminate()
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        self.assertFalse((self.workspace / "finished").exists())

    def test_other_tools_exit_with_0_or_1(self):
        content = json.dumps({"path": "a", "content": "line\x1b\n" * 50_000}).encode()
        call = ("call", "-s", self.session)
        self.assertEqual(self.paddock(*call, "write_file", "-", feed=content).returncode, 0)
        read = self.paddock(*call, "read_file", '{"path": "a", "limit": 1}').stdout
        self.assertRegex(read, r"line\\x1b\n.*offset=2")
        missing = self.paddock(*call, "read_file", '{"path": "b"}')
        self.assertEqual((missing.returncode, missing.stdout), (1, ""))
        self.assertIn("NOT_FOUND", missing.stderr)


class Retries(RunTest):
    def paste(self, text, wanted):
        """Runs the last offered command that holds `wanted`, as a shell would."""
        line = [line for line in text.splitlines() if PROGRAM in line and wanted in line][-1]
        return self.paddock("-c", line, program="bash")

    def test_every_offered_command_works_as_pasted(self):
        places = ("--home", self.env.pop("PADDOCK_HOME"),
                  "--config", self.env.pop("PADDOCK_CONFIG"))
        target = self.directory("it's \"odd\" $HOME") / "f"
        denied = self.paddock(*places, "run", "--on-ask", "defer", "--call-id", "first",
                              "--", "touch", target)
        self.assertIn(f"\n{MARKER}\n  create {target}\n", denied.stderr)
        pending = self.paste(denied.stderr, "--allow-write")
        self.assertEqual(pending.returncode, 125)
        self.assertIn("touch", self.paste(pending.stderr, "approvals show").stdout)
        self.assertEqual(self.paste(pending.stderr, "approvals allow").returncode, 0)
        self.assertFalse(target.exists())
        self.assertEqual(self.paste(pending.stderr, "--call-id").returncode, 0)
        self.assertTrue(target.exists())

    def test_a_file_tool_gets_a_retry_too(self):
        self.configure(f'[[approval.rules]]\npath = "{self.outside}"\nanswer = "allow"\n')
        arguments = json.dumps({"path": "../outside/f", "content": "it's"})
        denied = self.paddock("call", "-s", self.session, "write_file", arguments)
        self.assertEqual(denied.returncode, 1)
        self.assertIn(MARKER, denied.stderr)
        self.assertEqual(self.paste(denied.stderr, "write_paths").returncode, 0)
        self.assertEqual((self.outside / "f").read_text(), "it's")

    def test_a_hidden_denial_is_told_on_a_line_of_its_own(self):
        done = self.run_bash("touch ../outside/f 2>/dev/null; printf unfinished >&2")
        self.assertEqual(done.returncode, 0)
        self.assertTrue(done.stderr.startswith(f"unfinished\n{MARKER}\n"), done.stderr)

    def test_a_repeated_denial_adds_the_stop_but_no_advice_for_a_model(self):
        first, *_, fifth = (self.run_bash("touch ../outside/f").stderr for _ in range(5))
        added = [line for line in fifth.splitlines() if line not in first.splitlines()]
        self.assertEqual([line[:14] for line in added], ["paddock: stop:"])
        self.assertNotIn("paddock: ", first)

    def test_no_retry_is_offered_where_none_can_be_approved(self):
        self.json("policy", "set", self.session, "--approval", "never")
        told = self.run_bash("touch ../outside/f").stderr
        self.assertIn(MARKER, told)
        self.assertNotIn("--justification", told)
