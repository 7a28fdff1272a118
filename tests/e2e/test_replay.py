"""replay says no more than the log does, in the terminal and as JSON."""

import csv
import re
import signal
import time

from audit_support import as_lines
from harness import wait_until
from replay_support import CONNECTIONS, REACHED, TRACEPARENT, ReplayTest


class Outcomes(ReplayTest):
    def test_a_denied_removal_is_no_change(self):
        file = self.workspace / "f"
        for preset, changed in (("read-only", []), ("workspace-write", [str(file)])):
            file.touch()
            session = self.new_session(preset)
            self.bash(session, "rm f")
            self.assertEqual(self.calls(session)[0]["changed_paths"], changed)
            self.assertEqual(file.exists(), not changed)

    def test_nor_are_removals_beyond_the_list_of_denials(self):
        for number in range(60):
            (self.workspace / f"f{number}").touch()
        session = self.new_session("read-only")
        self.bash(session, "rm f*")
        call, = self.calls(session)
        self.assertEqual((call["changed_paths"], call["denials_cut"]), ([], True))

    def test_a_job_decides_the_outcome_of_its_call(self):
        session = self.new_session()
        self.bash(session, "true")
        for command in ("true", "exit 7"):
            self.job(session, command)
        server = self.serve()
        server.request("tools/call", session=session, tool="bash",
                       arguments={"command": "sleep 600", "background": True})
        self.assertEqual([(call["job_status"], call["outcome"]) for call in self.calls(session)],
                         [(None, "ok"), ("ok", "ok"), ("failed", "failed"), ("running", "running")])
        self.assertRegex(self.text(session), r"outcome +#\d+ running: it has started")
        self.load(as_lines(self.export(session)), "--id", "copy")
        self.assertEqual(self.outcomes("copy")[-1], "unfinished")

        server.process.send_signal(signal.SIGKILL)
        server.process.wait()
        wait_until(lambda: self.calls(session)[-1]["job_status"] == "interrupted")

    def test_an_ask_expires_though_no_event_says_so(self):
        session = self.new_session("read-only")
        self.ask(session, "touch waits")
        self.configure("[approval]\ntimeout_s = 1\n")
        self.ask(session, "touch expires")
        wait_until(lambda: self.outcomes(session) == ["denied", "waiting", "denied", "expired"])
        self.assertEqual(self.calls(session)[-1]["status"], "refused")
        self.assertRegex(self.text(session), r"outcome +#\d+ expired: nobody answered")
        asked = self.export(session)[-1]["seq"]
        self.bash(session, "true")
        self.assertEqual(self.outcomes(session)[3], "expired")
        self.assertEqual(self.outcomes(session, "--at", asked)[3], "waiting")
        self.json("preset", "set", session, "workspace-write")
        self.assertEqual(self.outcomes(session)[1:4:2], ["refused", "expired"])
        self.assertRegex(self.paddock("audit").stdout, r"expired +expired \(workspace-write\), ")

    def test_an_approval_counts_until_it_is_voided(self):
        session = self.new_session("read-only")
        self.json("approvals", "reject", self.ask(session, "touch a"))
        self.json("approvals", "allow", self.ask(session, "touch b"))
        self.assertEqual(self.outcomes(session)[1::2], ["rejected", "ready"])
        self.json("preset", "set", session, "workspace-write")
        self.assertEqual(self.outcomes(session)[1::2], ["rejected", "voided"])
        self.assertNotIn("allowed", self.paddock("audit").stdout)
        *_, row = csv.DictReader(self.paddock("audit", "--csv").stdout.splitlines())
        self.assertEqual(row["outcome"], "voided")
        self.assertRegex(row["approvals"], "^allowed-once by .*, then voided$")

    def test_no_answer_is_made_up_for_a_call_that_started(self):
        self.configure("[approval]\ntimeout_s = 2\n[[approval.rules]]\n"
                       "mode = 'workspace-write'\nanswer = 'allow'\n")
        session = self.new_session("read-only")
        self.bash(session, "touch a")
        self.bash(session, "touch a", "--escalate", "workspace-write", "--justification", "needed")
        self.tamper("DELETE FROM events WHERE type = 'approval/decided'")
        ask, = self.calls(session)[-1]["approvals"]
        wait_until(lambda: time.time() * 1000 > ask["expires_at"])
        self.assertIsNone(self.calls(session)[-1]["approvals"][0]["outcome"])
        self.assertIn("no answer (workspace-write)", self.paddock("audit").stdout)

    def test_the_gate_is_named_where_it_narrowed_the_policy(self):
        session = self.new_session("gated-auto")
        self.bash(session, "ls")
        call, = self.calls(session)
        self.assertEqual((call["mode"], call["gate"], call["session_mode"]),
                         ("read-only", "read-only", "workspace-write"))
        self.assertIn("narrowed from workspace-write, network outbound", self.text(session))

    def test_a_retry_names_its_denial(self):
        session = self.new_session()
        self.bash(session, f"touch {self.outside}/a")
        self.bash(session, "true")
        self.bash(session, f"touch {self.outside}/a; ls", "--allow-write", self.outside,
                  "--justification", "needed", "--on-ask", "defer")
        self.json("grants", "add", session, "--path", self.outside)
        for _ in range(2):
            self.bash(session, f"touch {self.outside}/a")
        calls = self.calls(session)
        denied = calls[0]["seq"]
        self.assertEqual([call["retry_of"] for call in calls], [None, None, denied, denied, None])

    def test_a_call_shows_whom_it_reached_and_its_trace(self):
        session = self.with_connections()
        call, = self.calls(session)
        self.assertEqual((call["connections"], call["traceparent"]), (CONNECTIONS, TRACEPARENT))
        for line in ("TOKEN is bound to api.test, by ops", f"traceparent: {TRACEPARENT}",
                     f"reached {REACHED}", "the credential TOKEN, by ops"):
            self.assertIn(line, self.text(session))


class Messages(ReplayTest):
    def test_messages_are_shown_with_their_turns(self):
        session = self.new_session()
        for text in ("First.", "Second,\nin two lines.\x1b[2J"):
            self.say(session, text, by="dana")
            self.bash(session, "true")
        replay = self.json("replay", session)
        self.assertEqual([(m["turn"], m["role"], m["by"]) for m in replay["messages"]],
                         [(1, "user", "dana"), (2, "user", "dana")])
        self.assertEqual([call["turn"] for call in replay["calls"]], [1, 2])
        self.assertRegex(self.text(session), r"(?s)turn 1 begins.*user +dana: First\..*call.*"
                                             r"turn 2 begins.*Second,\n +in two lines.\\x1b\[2J")

    def test_the_usual_shapes_are_recognised(self):
        session = self.new_session()
        parts = [{"type": "reasoning", "text": "hm"}, {"type": "text", "text": "c"}]
        self.append(session,
                    ("user/message", {"text": "a"}),
                    ("chat/message", {"role": "assistant", "content": "b"}),
                    ("chat/message", {"role": "assistant", "parts": parts}),
                    ("app/assistant/message", {"message": {"content": [{"text": "d"}]}}),
                    ("chat/message", {"role": "answer", "text": "e"}),
                    ("chat/message", {"role": "tool", "content": "not shown"}),
                    ("chat/message", {"role": "user", "text": 1, "content": [2, {"text": 3}]}),
                    ("chat/note", {"role": "user", "text": "not shown"}))
        self.assertEqual([(m["role"], m["text"]) for m in self.json("replay", session)["messages"]],
                         [("user", "a"), ("assistant", "b"), ("assistant", "c"),
                          ("assistant", "d"), ("", "e")])


class Trust(ReplayTest):
    def test_a_forged_call_is_marked(self):
        session = self.new_session()
        for command in ("echo honest", "echo forged"):
            self.bash(session, command)
        self.assertNotIn("trusted", self.text(session))
        call, result = self.forge_last_result(session)

        self.assertEqual([(found["seq"], found["call"]) for found in
                          self.json("replay", session)["findings"]], [(result, call)])
        text = self.text(session)
        for line in (text.splitlines()[0], text.splitlines()[-1]):
            self.assertIn("This log cannot be trusted", line)
        self.assertEqual(re.findall(r"(echo \w+)\n +!! this call cannot be trusted.*#(\d+)", text),
                         [("echo forged", str(result))])
        self.assertRegex(text, rf"#{result} +!! finding +hash")
        process, terminal = self.on_terminal("replay", session, "--follow")
        terminal.wait_for("the event was changed")
        process.send_signal(signal.SIGINT)
        process.wait()

    def test_writing_the_page_says_in_the_terminal_how_far_it_can_be_trusted(self):
        def cautions(*words):
            return self.paddock("replay", *words, "--html", self.root / "report.html").stderr

        session = self.new_session()
        self.bash(session, "echo forged")
        self.load(as_lines(self.export(session)), "--id", "copy")
        self.assertEqual(cautions(session), "")
        self.assertIn("cut: this ends at #3", cautions(session, "--at", 3))
        self.assertIn("imported: this store vouches only", cautions("copy"))
        self.forge_last_result(session)
        self.assertRegex(cautions(session), "(?s)hash.*This log cannot be trusted")

    def test_a_cut_or_imported_replay_says_so(self):
        session = self.new_session()
        self.bash(session, "true")
        events = self.export(session)
        self.load(as_lines(events), "--id", "copy")
        self.assertNotRegex(self.text(session), "cut: |imported: ")
        self.assertIn("imported: this store vouches only", self.text("copy"))
        self.assertIn("the 2 events after it", self.text(session, "--at", len(events) - 3))
        self.assertEqual(self.json("replay", session, "--at", len(events) - 3)["later_events"], 2)
