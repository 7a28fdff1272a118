"""The Python chat backend against a scripted endpoint on loopback."""

import base64
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "clients/python"))

from endpoint import Endpoint, calls  # noqa: E402
from installed import ROOT, WRITE, ClientTest  # noqa: E402

RETRY = {**WRITE, "sandbox_permissions": "workspace-write", "justification": "A note\x1b[2K."}


class Chat(ClientTest):
    def chat(self, typed, *script):
        endpoint = Endpoint(self, *script)
        self.requests, self.told = endpoint.requests, endpoint.told
        return self.paddock(
            "-B", ROOT / "tools/examples/chat/chat.py", "--endpoint", endpoint.url,
            "--model", "scripted", "--preset", "read-only",
            program=sys.executable, feed=typed.encode(), env={**self.env, "CHAT_API_KEY": "k"})

    def test_a_denied_call_is_retried_once_the_user_allows_it(self):
        done = self.chat("Leave a note.\ny\n", calls(WRITE), calls(RETRY), {"content": "Done."})

        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn(r"A note\x1b[2K.", done.stdout)
        self.assertIn("Done.", done.stdout)
        self.assertEqual((self.workspace / "note").read_text(), "hello\n")
        self.assertIn("[sandbox: file access denied under read-only mode]", self.told("tool")[0])
        first = self.requests[0]
        self.assertEqual((first["path"], first["key"]), ("/v1/chat/completions", "Bearer k"))
        self.assertIn("bash", [tool["function"]["name"] for tool in first["tools"]])
        self.assertTrue(self.json("verify")["ok"])

    def test_no_answer_is_a_rejection(self):
        self.chat("Leave a note.\n", calls(WRITE), calls(RETRY), {"content": "I could not."})

        self.assertIn("the user rejected escalating this command", self.told("tool")[1])
        self.assertFalse((self.workspace / "note").exists())

    def test_turns_and_messages_are_logged_and_the_policy_is_told_once(self):
        self.chat("One.\nTwo.\n", {"content": "1"}, {"content": "2"})

        context, *spoken = self.told("user")
        self.assertIn("read-only", context)
        self.assertEqual(spoken, ["One.", "Two."])
        self.assertEqual(len(self.told("system")), 1)
        events = self.events(self.json("session", "list")[0]["id"])
        self.assertEqual([event["type"] for event in events].count("turn/start"), 2)
        self.assertEqual([e["data"]["content"] for e in events if e["type"] == "chat/message"],
                         ["One.", "1", "Two.", "2"])
        replay = self.json("replay", self.json("session", "list")[0]["id"])
        self.assertEqual([(said["turn"], said["text"]) for said in replay["messages"]],
                         [(1, "One."), (1, "1"), (2, "Two."), (2, "2")])

    def test_an_assistants_message_goes_back_whole(self):
        message = calls({"command": "true"}, reasoning_content="Hm.", refusal=None)
        message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2ln"}}
        self.chat("Go.\n", message, {"content": "Done."})

        self.assertEqual(self.requests[-1]["messages"][-2], {
            "role": "assistant", "content": "", "reasoning_content": "Hm.",
            "tool_calls": message["tool_calls"]})

    def test_an_image_follows_the_tools_message(self):
        image = (ROOT / "docs/report.png").read_bytes()
        (self.workspace / "plot.png").write_bytes(image)
        self.chat("Look.\n", calls({"path": "plot.png"}, tool="read_file"), {"content": "Nice."})

        self.assertEqual(self.told("user")[-1][0]["image_url"]["url"],
                         "data:image/png;base64," + base64.b64encode(image).decode())

    def test_a_model_that_keeps_repeating_a_denied_call_is_stopped(self):
        done = self.chat("Go.\nEnough.\n", calls(*[WRITE] * 6), {"content": "Sorry."})

        self.assertIn("[stopped", done.stdout)
        self.assertEqual(len(self.json("audit")), 5)
        self.assertIn("Not run", self.told("tool")[5])

    def test_malformed_arguments_go_back_to_the_model(self):
        faulty = ['{"command": ', '{"command": NaN}', '{"command": "\\ud800"}', "[" * 100]
        done = self.chat("Go.\n", calls(*faulty, {"command": "echo fine"}), {"content": "Done."})

        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([row["status"] for row in self.json("audit")], ["error"] * 4 + ["ok"])
        self.assertIn("fine", self.told("tool")[4])

    def test_a_failing_endpoint_is_named_without_a_traceback(self):
        for script, words in (([], "answered 503"), (["text"], "no chat completion")):
            done = self.chat("Go.\n", *script)
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)
            self.assertNotIn("Traceback", done.stderr)
