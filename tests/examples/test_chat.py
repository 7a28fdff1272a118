"""The Python chat backend against a scripted endpoint on loopback, and its client."""

import asyncio
import http.server
import json
import sys
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "tools/examples/chat"
sys.path[:0] = [str(ROOT / "tests/e2e"), str(EXAMPLE)]

from harness import PROGRAM, ProgramTest  # noqa: E402
from paddock_client import PaddockError, connect  # noqa: E402

WRITE = {"command": "echo hello >>note"}
RETRY = {**WRITE, "sandbox_permissions": "workspace-write", "justification": "A note\x1b[2K."}


def calls(*arguments):
    """A model's message with bash calls, which all have one id, as at a careless endpoint."""
    texts = [value if isinstance(value, str) else json.dumps(value) for value in arguments]
    return {"content": None, "tool_calls": [
        {"id": "call_0", "function": {"name": "bash", "arguments": text}} for text in texts]}


class Endpoint(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["Authorization"]
        self.server.requests.append({"path": self.path, "key": key, **body})
        if not self.server.script:
            return self.send_error(503)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": self.server.script.pop(0)}]}).encode())

    def log_message(self, *_):
        pass


class Chat(ProgramTest):
    def chat(self, typed, *script):
        endpoint = http.server.HTTPServer(("127.0.0.1", 0), Endpoint)
        self.requests = endpoint.requests = []
        endpoint.script = list(script)
        threading.Thread(target=endpoint.serve_forever, args=[0.01]).start()
        self.addCleanup(endpoint.server_close)
        self.addCleanup(endpoint.shutdown)
        return self.paddock(
            "-B", EXAMPLE / "chat.py", "--endpoint", f"http://127.0.0.1:{endpoint.server_port}/v1",
            "--model", "scripted", "--preset", "read-only", "--paddock", PROGRAM,
            program=sys.executable, feed=typed.encode(), env={**self.env, "CHAT_API_KEY": "k"})

    def told(self, role):
        return [m["content"] for m in self.requests[-1]["messages"] if m["role"] == role]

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

        _, context = self.told("system")
        self.assertIn("read-only", context)
        events = self.events(self.json("session", "list")[0]["id"])
        self.assertEqual([event["type"] for event in events].count("turn/start"), 2)
        self.assertEqual([e["data"]["content"] for e in events if e["type"] == "chat/message"],
                         ["One.", "1", "Two.", "2"])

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


class AsyncClient(ProgramTest):
    def run_with_client(self, scenario):
        async def run():
            flags = ["--home", str(self.state), "--config", str(self.config)]
            async with connect(PROGRAM, *flags) as client:
                session = await client.request("session/create", workspace=str(self.workspace))
                await asyncio.wait_for(scenario(client, session["id"]), 60)

        asyncio.run(run())

    def test_calls_overlap_and_stream(self):
        async def scenario(client, session):
            output = asyncio.Queue()
            client.on("tool/output", output.put_nowait)
            command = "echo waiting; until [ -e go ]; do sleep 0.05; done"
            slow = asyncio.create_task(
                client.call(session, "bash", {"command": command}, stream=True))
            self.assertEqual((await output.get())["text"], "waiting\n")
            await client.call(session, "bash", {"command": "touch go"})
            self.assert_ended(await slow, "ok")

        self.run_with_client(scenario)

    def test_an_error_has_its_code_and_a_closed_client_does_not_hang(self):
        async def scenario(client, _):
            with self.assertRaises(PaddockError) as caught:
                await client.request("session/get", session="missing")
            self.assertEqual(caught.exception.code, "NOT_FOUND")
            await client.close()
            with self.assertRaises(ConnectionError):
                await client.request("version")

        self.run_with_client(scenario)
