"""Programs that are missing, wrong or dying, and a client that is used in the wrong place."""

import asyncio
import os
import signal
import sys
from pathlib import Path
from unittest import mock

from installed import HOLD, RETRY, WRITE, ClientTest, paddock, until

from harness import wait_until

GREETING = 'read _; echo \'{"id": 0, "result": {"version": "%s"}}\''


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return None


def is_running(pid):
    return state_of(pid) not in (None, "Z")


class Starting(ClientTest):
    def start_script(self, text, **options):
        script = self.script(f"echo $$ >>{self.root}/pids; {text}")
        return self.new_client(program=script, **options).start()

    async def test_a_program_that_is_missing_or_cannot_be_run(self):
        for program in (self.root / "missing", self.config, self.root):
            await self.assert_fails(
                self.new_client(program=program).start(), "SPAWN_FAILED", str(program))

    async def test_one_that_exits_is_quoted(self):
        await self.assert_fails(self.start_script("echo no libfoo >&2; exit 127"),
                                "SPAWN_FAILED", "exited with 127", "no libfoo")

    async def test_a_bad_configuration_has_its_code_and_can_be_mended(self):
        self.configure("colour = 1")
        await self.assert_fails(self.client.start(), "INVALID_CONFIG", "colour")
        self.configure("")
        self.assertEqual(await self.client.request("version"), {"version": paddock.__version__})

    async def test_one_that_does_not_speak_the_protocol_is_ended(self):
        for text, code, words in (
                (GREETING % "0.9.0", "UNSUPPORTED_VERSION", "0.9.0"),
                ("echo hello", "SPAWN_FAILED", "hello"),
                ("echo '[1]'", "SPAWN_FAILED", "[1]"),
                ("""echo '{"id": 77}'""", "SPAWN_FAILED", "77"),
                ("""echo '{"method": 1}'""", "SPAWN_FAILED", "method"),
                ("exec >&-", "SPAWN_FAILED", "closed its output")):
            await self.assert_fails(self.start_script(f"{text}; exec sleep 600"), code, words)
        await self.assert_fails(self.start_script("exec sleep 600", start_timeout=0.5),
                                "SPAWN_FAILED", "did not answer within 0.5 s")
        self.assertEqual(list(filter(is_running, self.servers())), [])

    async def test_closing_does_not_wait_for_a_start(self):
        start = asyncio.ensure_future(self.start_script("exec sleep 600"))
        await until(lambda: (self.root / "pids").exists() and self.servers())
        await self._clients[-1].close()
        await self.assert_fails(start, "ENGINE_CLOSED")
        self.assertFalse(is_running(self.servers()[0]))

    async def test_a_crash_loop_is_given_up(self):
        dying = f"echo $$ >>{self.root}/pids; {GREETING % paddock.__version__}; read _; exit 9"
        client = self.new_client(program=self.script(dying))
        with mock.patch("paddock._connection.LOOP_S", 3600):
            await self.assert_fails(client.request("preset/list"), "SERVER_LOST", "exited with 9")
            for _ in range(3):
                await self.assert_fails(client.request("preset/list"), "SERVER_LOST", "5 times")
        self.assertEqual(len(self.servers()), 5)


class Crashes(ClientTest):
    def freeze_server(self):
        self.signal_server(signal.SIGSTOP)
        wait_until(lambda: state_of(self.servers()[-1]) == "T")

    async def lose(self, *requests):
        """Has the server die with these open and unread. Returns their tasks."""
        self.freeze_server()
        tasks = [asyncio.ensure_future(request) for request in requests]
        await asyncio.sleep(0.05)
        self.signal_server()
        return tasks

    async def test_a_running_call_is_interrupted_and_does_not_run_again(self):
        session, runs = await self.open(), self.workspace / "runs"
        call = asyncio.create_task(session.call("bash", HOLD))
        await until(lambda: runs.exists() and runs.read_text())
        self.signal_server()
        self.assertEqual(((await call)["status"], runs.read_text()), ("interrupted", "run\n"))

    async def test_a_waiting_call_goes_on_waiting(self):
        session = await self.open("read-only")
        await session.call("bash", WRITE)
        call = asyncio.create_task(session.call("bash", RETRY))
        (ask,) = await until(session.asks)
        self.signal_server()
        await session.info()
        self.signal_server(signal.SIGTERM)
        await until(lambda: len(self.servers()) == 3 or call.done())
        await self.client.decide(ask["id"], "allowed-once")

        self.assert_ended(await call, "ok")
        self.assertEqual(self.note.read_text(), "hello\n")

    async def test_only_what_is_safe_is_sent_again(self):
        session, other = await self.open(), await self.open()
        await session.context()
        call, context, made, append, fork = await self.lose(
            session.call("bash", WRITE), session.context(), self.open(id="new"),
            other.append("chat/m", {}), self.client.request("session/fork", session=other.id))

        self.assert_ended(await call, "ok")
        self.assertIn("Sandbox policy", await context)
        self.assertEqual((await made).id, "new")
        await self.assert_fails(append, "SERVER_LOST", "session/append", "signal 9")
        await self.assert_fails(fork, "SERVER_LOST", "session/fork")
        self.assertNotIn("chat/m", [event["type"] async for event in other.events()])

    async def test_a_call_is_not_sent_again_without_the_switch_before_it(self):
        session = await self.open()
        for task in await self.lose(
                self.client.request("preset/set", session=session.id, preset="read-only"),
                session.call("bash", WRITE)):
            await self.assert_fails(task, "SERVER_LOST")
        self.assertFalse(self.note.exists())

    async def test_what_a_stopping_server_refuses_goes_to_the_next(self):
        session = await self.open(client=self.new_client(drain=600))
        held = asyncio.create_task(session.call("bash", HOLD))
        await until((self.workspace / "runs").exists)
        self.signal_server(signal.SIGTERM)
        await asyncio.sleep(0.1)
        late = asyncio.create_task(session.call("bash", WRITE))
        await asyncio.sleep(0.1)
        (self.workspace / "go").touch()

        self.assertEqual([(await held)["status"], (await late)["status"]], ["ok", "ok"])
        self.assertEqual(self.note.read_text(), "hello\n")

    async def test_a_host_tool_is_cancelled_and_then_registered_again(self):
        began, cancelled = asyncio.Event(), asyncio.Event()

        async def tool(_):
            if began.is_set():
                return "again"
            began.set()
            try:
                await asyncio.Future()
            finally:
                cancelled.set()

        await self.client.register("tool", tool, description="A tool.", input_schema={})
        session = await self.open()
        call = asyncio.create_task(session.call("tool"))
        await began.wait()
        self.signal_server()

        self.assertEqual((await call)["status"], "interrupted")
        await cancelled.wait()
        self.assertEqual((await session.call("tool"))["text"], "again")

    async def test_a_subscription_goes_on_with_each_event_once(self):
        session, seen = await self.open(), []
        self.client.on("session/event", lambda it: seen.append(it["event"]["seq"]))
        await self.client.request("session/subscribe", session=session.id, from_=0)
        await until(lambda: seen)
        self.signal_server()
        self.json("session", "turn", session.id)
        count = self.json("session", "show", session.id)["events"]

        await until(lambda: len(seen) >= count)
        self.assertEqual(seen, list(range(count)))

    async def test_a_follower_gets_what_was_logged_while_there_was_no_server(self):
        session = await self.open()
        events = session.events((await session.info())["events"], follow=True)
        waiting = asyncio.ensure_future(anext(events))
        await asyncio.sleep(0.1)
        self.signal_server()
        self.json("session", "turn", session.id)
        self.assertEqual((await waiting)["type"], "turn/start")

    async def test_a_follower_outlasts_a_short_outage_of_the_log(self):
        session = await self.open()
        request, outage = session.paddock.request, []

        async def unreliable(method, **params):
            if method == "session/events" and outage:
                raise paddock.PaddockError(outage.pop(), "no log")
            return await request(method, **params)

        with mock.patch.object(session.paddock, "request", unreliable), \
                mock.patch("paddock._session.RECHECK_S", 0):
            outage[:] = ["STORAGE"] * 30
            self.assertEqual((await anext(session.events(follow=True)))["seq"], 0)
            for outage[:], follow in ((["STORAGE"] * 31, True), (["STORAGE"], False),
                                      (["CORRUPT_LOG"], True)):
                with self.assertRaisesRegex(paddock.PaddockError, "no log"):
                    await anext(session.events(follow=follow))

    async def test_closing_kills_a_server_that_is_stuck(self):
        session = await self.open()
        self.freeze_server()
        info = asyncio.create_task(session.info())
        await asyncio.sleep(0)
        with mock.patch("paddock._connection.STOP_S", 0.2):
            await self.client.close()
        await self.assert_fails(info, "ENGINE_CLOSED")
        self.assertFalse(is_running(self.servers()[0]))


class WrongPlace(ClientTest):
    def host(self, code):
        head = ("import asyncio, os, signal, sys, time, paddock, paddock.blocking\n"
                f"options = dict(program={str(self.program)!r})\n")
        return self.start("-B", "-c", head + code, program=sys.executable)

    async def test_another_loop(self):
        await self.client.start()
        await self.assert_fails(asyncio.to_thread(asyncio.run, self.client.request("version")),
                                "WRONG_CONTEXT", "event loop")
        await self.client.request("version")

    def test_a_forked_child_is_refused_and_leaves_its_parent_alone(self):
        out, err = self.host("""
unused = paddock.blocking.Paddock(**options)
client, loop = paddock.Paddock(**options), asyncio.new_event_loop()
loop.run_until_complete(client.start())
with paddock.blocking.Paddock(**options) as blocking:
    if os.fork() == 0:
        for use in (blocking.start, lambda: asyncio.run(client.start())):
            try:
                use()
            except paddock.PaddockError as error:
                print(error.code, "forked" in error.message)
        with unused:
            sys.exit()
    print(os.wait()[1], len(blocking.request("version")))
print(len(loop.run_until_complete(client.request("version"))))
loop.run_until_complete(client.close())
""").communicate(timeout=60)
        self.assertEqual(out.decode(), "WRONG_CONTEXT True\n" * 2 + "0 1\n1\n", err)
        self.assertEqual(len(self.servers()), 3)

    def test_a_server_ends_with_its_host_though_a_forked_child_lives_on(self):
        host = self.host("""
paddock.blocking.Paddock(**options).start()
if os.fork() == 0:
    print(os.getpid(), flush=True)
    sys.stdin.read()
    os._exit(0)
time.sleep(600)
""")
        child = int(host.stdout.readline())
        os.kill(host.pid, signal.SIGKILL)
        wait_until(lambda: not is_running(self.servers()[0]))
        self.assertTrue(is_running(child))

    def test_an_interrupt_cancels_the_call_and_a_stuck_tool_does_not_hold_up_the_exit(self):
        host = self.host("""
signal.signal(signal.SIGINT, signal.default_int_handler)
def stuck(call):
    print("began", flush=True)
    time.sleep(600)
with paddock.blocking.Paddock(**options) as client:
    client.register("stuck", stuck, description="A tool.", input_schema={})
    session = client.session()
    try:
        session.call("stuck", call_id="c")
    except KeyboardInterrupt:
        print(session.call("stuck", call_id="c")["status"])
""")
        host.stdout.readline()
        host.send_signal(signal.SIGINT)
        self.assertEqual(host.communicate(timeout=60), (b"cancelled\n", b""))
