"""The asyncio client while all goes well, and with bad arguments."""

import asyncio
import io
import pickle
import random
import threading
from unittest import mock

from installed import HOLD, RETRY, WRITE, ClientTest, paddock, until


class Calls(ClientTest):
    async def test_a_denial_an_approval_from_another_server_and_one_execution(self):
        session = await self.open("read-only", id="chat")
        self.assertTrue((await session.call("bash", WRITE))["sandbox"]["denied"])
        prepared = await session.prepare("bash", RETRY, call_id="retry")
        self.assertFalse(prepared["ready"])
        await self.client.close()
        self.assertFalse(self.note.exists())

        session = await self.open("read-only", self.new_client(), id="chat")
        (ask,) = await session.asks()
        answers = [await session.paddock.decide(ask["id"], outcome, by="ann")
                   for outcome in ("allowed-once", "rejected")]
        results = [await session.call("bash", RETRY, call_id="retry") for _ in range(2)]

        self.assertEqual({(it["outcome"], it["by"]) for it in answers}, {("allowed-once", "ann")})
        self.assertEqual([it["replayed"] for it in results], [False, True])
        self.assertEqual(self.note.read_text(), "hello\n")
        self.assertTrue((await session.paddock.request("audit/verify"))["ok"])

    async def test_a_turn_is_shown_and_undone(self):
        session = await self.open("workspace-write", history=True)
        await session.turn()
        await session.call("bash", WRITE)

        (change,) = (await session.changes())["changes"]
        self.assertIn("+hello", change["diff"])
        self.assertEqual((await session.restore(dry_run=True))["restored"], [change["path"]])
        self.assertTrue(self.note.exists())
        await session.restore()
        self.assertFalse(self.note.exists())

    async def test_the_store_is_named_in_no_argument(self):
        spy, told = self.root / "spy", self.root / "told"
        spy.write_text(f'#!/bin/sh\necho "$* / $PADDOCK_STORE $PADDOCK_MACHINE" >{told}\n'
                       f'PADDOCK_STORE= exec {self.program} "$@"\n')
        spy.chmod(0o700)
        await self.new_client(program=spy, store="the-url", machine="web-1").start()
        self.assertEqual(told.read_text(), "serve / the-url web-1\n")
        with self.assertRaisesRegex(paddock.PaddockError, "empty"):
            paddock.Paddock(store="")

    async def test_a_listener_may_be_a_coroutine_function(self):
        async def allow(ask):
            await self.client.decide(ask["id"], "allowed-once", reason="")

        async def fail(_):
            raise ValueError

        session = await self.open("read-only")
        self.client.on("approval/asked", fail)
        self.client.on("approval/asked", allow)
        await session.call("bash", WRITE)
        with self.assertLogs("paddock", "ERROR"):
            self.assert_ended(await session.call("bash", RETRY), "ok")

    async def test_a_mistake_of_the_host_is_named_at_once(self):
        with self.assertRaisesRegex(paddock.PaddockError, "choose from: .*approval/asked"):
            self.client.on("approval/ask", print)
        with self.assertRaisesRegex(TypeError, "handler"):
            await self.client.register("send", None, description="Sends.", input_schema={})
        session = await self.open(id="chat", isolated=False)
        await self.open(id="chat", isolated=False)
        await self.assert_fails(session.call("bash", {"command": b"ls"}), "INVALID_ARGUMENTS",
                                "bytes")

    async def test_a_file_may_be_text_or_an_upload_and_none_does_not_empty_it(self):
        session = await self.open()
        upload = mock.NonCallableMock(["read"], read=mock.AsyncMock(side_effect=[b"a", b"b", b""]))
        for data, written in [("\u00e9", b"\xc3\xa9"), (upload, b"ab")]:
            await session.write_file("note", data)
            self.assertEqual(self.note.read_bytes(), written)
        with self.assertRaisesRegex(TypeError, "NoneType"):
            await session.write_file("note", None)
        self.assertEqual(self.note.read_bytes(), b"ab")

    async def test_a_listener_hears_of_an_ask_though_another_throws(self):
        session, asked = await self.open("read-only"), asyncio.Queue()
        self.client.on("approval/asked", lambda _: 1 / 0)
        stop = self.client.on("approval/asked", asked.put_nowait)
        await session.call("bash", WRITE)
        call = asyncio.create_task(session.call("bash", RETRY))
        await self.client.decide((await asked.get())["id"], "allowed-once")
        self.assert_ended(await call, "ok")

        stop()
        await session.call("bash", WRITE)
        self.assert_ended(await session.call("bash", RETRY, on_ask="defer"), "pending")
        self.assertTrue(asked.empty())

    async def test_an_id_is_not_opened_as_another_kind_of_session(self):
        await self.open(id="chat")
        self.assertEqual((await self.open(id="chat")).id, "chat")
        await self.assert_fails(self.open(id="chat", isolated=True), "ALREADY_EXISTS", "isolated")
        await self.assert_fails(self.client.session(id="chat", workspace=self.outside),
                                "ALREADY_EXISTS", "workspace")

    async def test_calls_overlap_and_each_stream_has_its_own_output(self):
        session = await self.open()
        async with session.stream("bash", {"command": "echo one; " + HOLD["command"]}) as call:
            self.assertEqual((await anext(call))["text"], "one\n")
            other = []
            await session.call("bash", {"command": "echo two; touch go"}, on_output=other.append)
            self.assertEqual([output async for output in call], [])
            self.assert_ended(await call.result(), "ok")
        self.assertEqual([output["text"] for output in other], ["two\n"])

    async def test_a_stream_that_is_not_read_says_what_it_lost(self):
        session = await self.open()
        with mock.patch("paddock._stream.MAX_UNREAD_CHARS", 1000):
            async with session.stream("bash", {"command": "seq 200000"}) as call:
                self.assert_ended(await call.result(), "ok")

                async def read():
                    return [output async for output in call]

                await self.assert_fails(read(), "LIMIT_REACHED")

    async def test_cancelling_the_task_or_leaving_the_stream_cancels_the_call(self):
        session, runs = await self.open(), self.workspace / "runs"
        task = asyncio.create_task(session.call("bash", HOLD, call_id="task"))
        await until(runs.exists)
        task.cancel()
        async with session.stream("bash", HOLD, call_id="stream"):
            await until(lambda: runs.read_text() == "run\n" * 2)

        for call_id in ("task", "stream"):
            self.assertEqual(
                (await session.call("bash", HOLD, call_id=call_id))["status"], "cancelled")
        self.assertTrue(task.cancelled())

    async def test_a_cancel_just_before_the_close_voids_the_ask(self):
        session = await self.open("read-only")
        await session.call("bash", WRITE)
        task = asyncio.create_task(session.call("bash", RETRY))
        (ask,) = await until(session.asks)
        task.cancel()
        await asyncio.wait([task])
        await self.client.close()

        ended = await self.new_client().request("approvals/get", id=ask["id"])
        self.assertEqual(ended["outcome"], "cancelled")

    async def test_closing_ends_a_call_and_refuses_the_next(self):
        session = await self.open()
        call = asyncio.create_task(session.call("bash", HOLD))
        await until((self.workspace / "runs").exists)
        await self.client.close()

        self.assertEqual((await call)["status"], "cancelled")
        await self.assert_fails(session.info(), "ENGINE_CLOSED")

    async def test_a_jobs_end_is_notified(self):
        session, ended = await self.open(), asyncio.Queue()
        self.client.on("job/ended", ended.put_nowait)
        started = await session.call("bash", {"command": "exit 3", "background": True})
        job = await ended.get()
        self.assertEqual((job["job_id"], job["exit_code"]), (started["job_id"], 3))

    async def test_faulty_arguments_are_a_result_for_the_model(self):
        session = await self.open()
        for faulty in ('{"command": ', "[" * 100, {"command": "\ud800"}, '{"command": "\ud800"}'):
            self.assert_ended(await session.call("bash", faulty), "error", "INVALID_ARGUMENTS")

    async def test_what_cannot_be_sent_is_an_error_and_the_server_stays(self):
        session, deep = await self.open(), {}
        for _ in range(100):
            deep = {"a": deep}
        for value in (object(), float("nan"), "\ud800", "x" * (16 << 20), 10 ** 400, deep):
            await self.assert_fails(session.append("chat/m", {"v": value}), "INVALID_ARGUMENTS")
        await self.assert_fails(self.client.request("no/such"), "NOT_FOUND", "no/such")
        await self.assert_fails(self.client.get_session("missing"), "NOT_FOUND", "missing")
        self.assertEqual(len(self.servers()), 1)

    def test_an_error_can_cross_to_another_process(self):
        error = pickle.loads(pickle.dumps(paddock.PaddockError("NOT_FOUND", "no such session")))
        self.assertEqual((error.code, str(error)), ("NOT_FOUND", "no such session (NOT_FOUND)"))


class Events(ClientTest):
    async def test_a_long_log_is_read_to_its_end(self):
        session = await self.open()
        last = await self.client.request(
            "session/append", session=session.id, events=[{"type": "chat/m"}] * 2500)
        self.assertEqual([event["seq"] async for event in session.events(3)],
                         list(range(3, last["seq"] + 1)))

    async def test_followers_share_a_session_and_end_with_it(self):
        session = await self.open()
        start = (await session.info())["events"]
        first, second = session.events(start, follow=True), session.events(start, follow=True)
        with mock.patch("paddock._session.RECHECK_S", 3600):
            waiting = asyncio.gather(anext(first), anext(second))
            await session.append("chat/m", {"password": "example1"}, verbatim=True)
            self.assertEqual([it["data"] for it in await waiting], [{"password": "example1"}] * 2)
            await first.aclose()
            waiting = asyncio.ensure_future(anext(second))
            await asyncio.sleep(0.1)
            seq = await session.append("chat/m", {})
            self.assertEqual((await waiting)["seq"], seq)

        waiting = asyncio.ensure_future(anext(second))
        await self.client.request("session/delete", session=session.id)
        await self.assert_fails(waiting, "NOT_FOUND")


class Files(ClientTest):
    async def test_a_file_larger_than_any_message_goes_there_and_back(self):
        session, data = await self.open("read-only"), random.Random(1).randbytes((17 << 20) + 1)
        await session.write_file("big", io.BytesIO(data))
        self.assertTrue((self.workspace / "big").read_bytes() == data)
        self.assertTrue(await session.read_file("big") == data)
        await self.assert_fails(session.read_file("big", limit=100), "LIMIT_REACHED")

    async def test_a_write_replaces_the_file_from_any_source(self):
        async def chunks():
            yield b"a"
            yield b"b"

        session = await self.open()
        for source, data in ((b"longer", b"longer"), (chunks(), b"ab"), (b"", b"")):
            await session.write_file(self.note, source)
            self.assertEqual([self.note.read_bytes(), await session.read_file("note")], [data] * 2)

    async def test_a_large_directory_is_listed_whole(self):
        names = [f"{number:04}" for number in range(1500)]
        for name in names:
            (self.workspace / name).touch()
        self.assertEqual([it["name"] async for it in (await self.open()).list_files()], names)

    async def test_a_file_that_shrinks_is_not_passed_off_as_whole(self):
        self.note.write_bytes(bytes(3 << 20))
        pieces = (await self.open()).read_pieces("note")
        await anext(pieces)
        self.note.write_bytes(b"")
        await self.assert_fails(anext(pieces), "IO_ERROR", "shrank")


class HostTools(ClientTest):
    async def run_tool(self, name, handler, **options):
        await self.client.register(name, handler, description="A tool.",
                                   input_schema={"type": "object"}, **options)
        return await (await self.open(id="chat")).call(name, {"to": "ann"}, on_ask="defer")

    async def test_a_function_or_a_coroutine_answers(self):
        async def asks_back(call):
            return (await self.client.get_session(call["session"])).id

        plain = await self.run_tool("plain", lambda call: call["arguments"]["to"])
        self.assertEqual([plain["text"], (await self.run_tool("other", asks_back))["text"]],
                         ["ann", "chat"])

    async def test_one_that_always_asks_runs_only_once_allowed(self):
        sent = []
        first = await self.run_tool("mail", lambda _: sent.append(1) or "sent", approval="always")
        self.assertEqual((first["status"], sent), ("pending", []))
        await self.client.decide(first["approval"]["id"], "allowed-once")
        session = await self.open(id="chat")
        for _ in range(2):
            result = await session.call("mail", {"to": "ann"}, call_id=first["call_id"])
            self.assert_ended(result, "ok")
        self.assertEqual(sent, [1])

    async def test_a_taken_name_keeps_its_handler(self):
        await self.run_tool("mine", lambda _: "first")
        for name in ("mine", "bash"):
            await self.assert_fails(self.run_tool(name, lambda _: "second"), "ALREADY_EXISTS")
        self.assertEqual((await (await self.open()).call("mine"))["text"], "first")

    async def test_one_that_throws_or_answers_wrongly_fails_its_call(self):
        async def cancels_itself(_):
            raise asyncio.CancelledError

        for number, (handler, words) in enumerate([
                (lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: None, "not NoneType"),
                (lambda _: exit(1), "SystemExit"), (lambda _: next(iter(())), "StopIteration"),
                (lambda _: "x" * (16 << 20), "16 MiB"), (lambda _: "\ud800", "surrogate"),
                (cancels_itself, "CancelledError")]):
            result = await self.run_tool(f"tool{number}", handler)
            self.assert_ended(result, "failed", "IO_ERROR")
            self.assertIn(words, result["text"])

    async def test_one_that_never_answers_times_out_and_is_cancelled(self):
        self.configure("[limits]\ntimeout_s = 1\n")
        cancelled, released = asyncio.Event(), threading.Event()
        self.addCleanup(released.set)

        async def forever(_):
            try:
                await asyncio.Future()
            finally:
                cancelled.set()

        for result in await asyncio.gather(self.run_tool("waits", forever),
                                           self.run_tool("blocks", lambda _: released.wait())):
            self.assertEqual(result["status"], "timeout")
        await cancelled.wait()
