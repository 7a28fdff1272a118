"""The client without asyncio."""

import concurrent.futures
import inspect
import threading

from installed import HOLD, WRITE, ClientTest, paddock

from harness import wait_until
from paddock import blocking


class Blocking(ClientTest):
    def setUp(self):
        super().setUp()
        self.client = self.new_client(blocking.Paddock)
        self.addCleanup(self.client.close)

    def code_of(self, use):
        with self.assertRaises(paddock.PaddockError) as caught:
            use()
        return caught.exception.code

    def test_it_has_all_that_the_asyncio_client_has(self):
        def methods(kind):
            return {name: (list(inspect.signature(method).parameters), method.__doc__)
                    for name, method in inspect.getmembers(kind) if not name.startswith("_")}

        for name in blocking.__all__:
            self.assertEqual(methods(getattr(blocking, name)), methods(getattr(paddock, name)))

    def test_calls_streams_files_and_events(self):
        session = self.open()
        session.write_file("in", b"one\n")
        with session.stream("bash", {"command": "tee out <in"}) as call:
            self.assertEqual([output["text"] for output in call], ["one\n"])
            self.assert_ended(call.result(), "ok")
        self.assertEqual(list(session.read_pieces("out")), [b"one\n"])
        self.assertIn("tool/result", [event["type"] for event in session.events()])
        self.assertEqual(self.code_of(lambda: self.client.get_session("missing")), "NOT_FOUND")

    def test_threads_share_it_through_a_crash(self):
        session = self.open()
        self.signal_server()
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: session.call("bash", WRITE), range(16)))
        self.assertEqual((self.note.read_text(), len(self.servers())), ("hello\n" * 16, 2))

    def test_a_host_tool_may_use_it_and_a_listener_may_not(self):
        session, codes = self.open(), []
        self.client.register("whoami", lambda _: session.info()["id"], description="A tool.",
                             input_schema={})
        self.assertEqual(session.call("whoami")["text"], session.id)
        session.call("bash", {"command": "echo"},
                     on_output=lambda _: codes.append(self.code_of(session.info)))
        self.assertEqual(codes, ["WRONG_CONTEXT"])

    def test_closing_frees_the_threads_that_wait_and_its_own(self):
        session = self.open()
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            call = pool.submit(session.call, "bash", HOLD)
            follower = pool.submit(list, session.events(follow=True))
            wait_until((self.workspace / "runs").exists)
            self.client.close()
        self.assertEqual(call.result()["status"], "cancelled")
        self.assertEqual([self.code_of(follower.result), self.code_of(session.info)],
                         ["ENGINE_CLOSED"] * 2)
        wait_until(lambda: "paddock" not in [thread.name for thread in threading.enumerate()])

    def test_a_missing_program_is_named(self):
        client = self.new_client(blocking.Paddock, program=self.root / "missing")
        self.assertEqual(self.code_of(client.__enter__), "SPAWN_FAILED")
