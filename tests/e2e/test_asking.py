"""Asks on the command line: the terminal prompt, waiting, and the `approvals` commands."""

import json
import signal
import subprocess

from harness import PROGRAM, ProgramTest, Terminal, wait_until

QUESTION = "N] "
FULL_ACCESS = ("--escalate", "danger-full-access")


class AskTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.env["NO_COLOR"] = "1"
        self.session = self.new_session()
        self.target = self.outside / "made"
        self.command = f"touch {self.target}"
        self.assertTrue(self.bash(self.session, self.command)["sandbox"]["denied"])

    def retry(self, *request, why="it belongs there"):
        return ("run", "-s", self.session, "-c", self.command, "--justification", why,
                *(request or ("--allow-write", self.outside)))

    def waiting_ask(self):
        return wait_until(lambda: self.json("approvals", "list", "-s", self.session))[0]["id"]

    def outcomes(self):
        events = self.events(self.session)
        return [event["data"]["outcome"] for event in events if event["type"] == "approval/decided"]


class Prompt(AskTest):
    def prompt(self, *words, **options):
        process, terminal = self.on_terminal(*(words or self.retry()), **options)
        terminal.wait_for(QUESTION)
        return process, terminal

    def test_yes_runs_the_call_once(self):
        process, terminal = self.prompt(*self.retry(), "--by", "ops", "--json",
                                        stdout=subprocess.PIPE)
        for fact in (self.command, self.workspace, "it belongs there", f"create {self.target}"):
            self.assertIn(str(fact), terminal.screen)
        self.assertFalse(self.target.exists())
        terminal.type("Y\n")
        ask = json.load(process.stdout)["approval"]
        self.assertEqual((ask["outcome"], ask["by"]), ("allowed-once", "ops"))
        self.assertTrue(self.target.exists())

    def test_an_empty_line_rejects(self):
        process, terminal = self.prompt()
        terminal.type("\n")
        self.assertEqual(process.wait(), 125)
        self.assertIn("APPROVAL_REJECTED", terminal.screen)
        self.assertFalse(self.target.exists())

    def test_a_path_can_be_allowed_for_the_session(self):
        process, terminal = self.prompt()
        terminal.type("s\n")
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.json("grants", "list", self.session)[0]["path"], str(self.outside))

    def test_an_answer_that_was_not_offered_is_asked_again(self):
        process, terminal = self.prompt(*self.retry(*FULL_ACCESS))
        terminal.type("s\nyes please\n")
        wait_until(lambda: terminal.screen.count(QUESTION) == 3)
        terminal.type("no\n")
        self.assertEqual((process.wait(), self.outcomes()), (125, ["rejected"]))

    def test_what_was_typed_ahead_is_no_answer(self):
        terminal = Terminal()
        self.addCleanup(terminal.close)
        terminal.type("y\n")
        terminal.wait_for("y\n")
        process = self.start(*self.retry(), stdin=terminal.device)
        terminal.wait_for(QUESTION)
        terminal.type("n\n")
        self.assertEqual((process.wait(), self.outcomes()), (125, ["rejected"]))

    def test_piped_input_goes_to_the_command_and_the_question_to_the_terminal(self):
        script = 'exec 3<"$(tty)"; echo y | "$0" "$@"'  # Makes it the controlling terminal.
        self.command = f"cat >{self.target}"
        process, terminal = self.prompt("-c", script, PROGRAM, *self.retry(), "--stdin",
                                        program="sh")
        self.assertFalse(self.target.exists())
        terminal.type("yes\n")
        self.assertEqual((process.wait(), self.target.read_text()), (0, "y\n"))

    def test_the_end_of_input_allows_nothing(self):
        process, terminal = self.prompt()
        terminal.type("\x04")
        self.assertEqual((process.wait(), self.outcomes()), (125, ["unavailable"]))

    def test_an_interrupt_withdraws_the_ask(self):
        process, _ = self.prompt()
        process.send_signal(signal.SIGINT)
        self.assertEqual((process.wait(), self.outcomes()), (125, ["cancelled"]))

    def test_an_answer_from_elsewhere_ends_the_prompt(self):
        process, terminal = self.prompt()
        self.json("approvals", "allow", self.waiting_ask(), "--by", "ops")
        self.assertEqual(process.wait(), 0)
        self.assertIn("allowed-once by ops", terminal.screen)

    def test_the_whole_command_is_shown_and_cannot_pass_for_the_prompt(self):
        self.command += f" # {'x' * 9000}\x1b[2K\rls\nRequest        nothing\u202e"
        _, terminal = self.prompt(*self.retry(why="a\nb\x1b[A"))
        self.assertIn(f"{'x' * 9000}\\x1b[2K\\rls\n  | Request        nothing\\u202e",
                      terminal.screen)
        self.assertIn(r"a\nb\x1b[A", terminal.screen)
        self.assertNotIn("\x1b", terminal.screen)

    def test_a_file_change_is_shown_as_a_diff(self):
        self.target.write_text("before\n")
        arguments = {"path": str(self.target), "content": "after\n", "justification": "why",
                     "write_paths": [str(self.outside)]}
        _, terminal = self.prompt("call", "-s", self.session, "write_file", json.dumps(arguments))
        self.assertIn("  | -before\n  | +after\n", terminal.screen)


class WithoutATerminal(AskTest):
    def test_nobody_can_answer_and_the_way_out_is_named(self):
        for flags in ((), ("--on-ask", "prompt"), ("--on-ask", "fail")):
            done = self.paddock(*self.retry(), *flags, feed=b"y\n")
            self.assertEqual(done.returncode, 125)
            self.assertIn("APPROVAL_UNAVAILABLE", done.stderr)
            self.assertIn("--on-ask wait", done.stderr)
        self.assertFalse(self.target.exists())

    def test_a_waiting_call_names_its_ask_and_goes_on_when_allowed(self):
        process = self.start(*self.retry(), "--on-ask", "wait")
        ask = self.waiting_ask()
        self.assertIn(ask, process.stderr.readline().decode())
        self.assertRegex(self.paddock("approvals", "list").stdout, f"\n{ask} +{self.session} ")
        self.assertEqual(self.json("approvals", "allow", ask, "--for-session")["outcome"],
                         "allowed-session")
        self.assertEqual(process.wait(), 0)
        self.assertTrue(self.target.exists())

    def test_the_first_answer_stands(self):
        ask = self.json(*self.retry(), "--on-ask", "defer")["approval"]["id"]
        self.paddock("approvals", "reject", ask, "--by", "ops")
        self.assert_error(self.json("approvals", "allow", ask), "ALREADY_DECIDED")
        self.assertIn("rejected by ops", self.paddock("approvals", "show", ask).stdout)
        self.assertEqual(self.json("approvals", "list"), [])

    def test_a_mode_is_never_allowed_for_the_session(self):
        ask = self.json(*self.retry(*FULL_ACCESS), "--on-ask", "defer")["approval"]["id"]
        answer = self.json("approvals", "allow", ask, "--for-session")
        self.assert_error(answer, "INVALID_ARGUMENTS")
        self.assertIsNone(self.json("approvals", "show", ask)["outcome"])
