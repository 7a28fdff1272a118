"""A connection that outlives its servers: it starts one, and another when that one dies."""

from __future__ import annotations

import asyncio
import collections
import os
import re
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from ._errors import PaddockError, closed, forked
from ._resending import CALLS, params_to_resend
from ._server import Message, Server, log
from .protocol import VERSION

SENDS = 3  # Of one request, which may be what kills the servers.
LOOP_DEATHS, LOOP_S = 5, 10  # So many deaths within so long are a crash loop.
STOP_S = 10  # A server that is told to stop is gone by then.


def _result_of(reply: Message) -> Any:
    if error := reply.get("error"):
        raise PaddockError(error.get("data", {}).get("code", "IO_ERROR"), error["message"])
    return reply.get("result")


def _was_handed_back(method: str, params: Message, reply: Message) -> bool:
    """Whether a stopping server has left the request to the next one."""
    if error := reply.get("error"):
        return bool(error.get("data", {}).get("code") == "ENGINE_CLOSED")
    result = reply["result"]["result"] if method == "tools/prepare" else reply["result"]
    if method not in CALLS or result is None:
        return False
    waits = params.get("on_ask", "wait" if method == "tools/call" else "defer") == "wait"
    return bool(result["code"] == "ENGINE_CLOSED" or (waits and result["status"] == "pending"))


class Connection:
    """Belongs to the process and the event loop that first use it."""

    def __init__(self, argv: list[str], env: Mapping[str, str] | None, start_timeout: float,
                 drain: float, receive: Callable[[Server, Message], None]) -> None:
        self._argv = argv
        self._env = env
        self._start_timeout = start_timeout
        self._drain = drain
        self._receive = receive
        self._owner: tuple[int, asyncio.AbstractEventLoop] | None = None
        self._closed = False
        self._server: Server | None = None
        self._starting: asyncio.Task[Server] | None = None
        self._deaths: collections.deque[tuple[float, str]] = collections.deque(maxlen=LOOP_DEATHS)
        self._background: set[asyncio.Task[None]] = set()
        # What each new server is told first.
        self._tools: list[Message] = []
        self._subscriptions: dict[str, Message] = {}
        # The sessions of which the last server took a change with it that cannot be sent again.
        self._in_doubt: tuple[Server | None, set[object]] = (None, set())

    @property
    def server(self) -> Server | None:
        return self._server if self._server and not self._server.ended.done() else None

    async def request(self, method: str, params: Message, *, repeatable: bool = False) -> Any:
        """`repeatable` is for a caller that copes with a request that was carried out already."""
        for _ in range(SENDS):
            server = await self.running()
            reply = await server.request(method, params)
            if reply and (self._closed or not _was_handed_back(method, params, reply)):
                result = _result_of(reply)
                self._remember(method, params)
                return result
            how = await asyncio.shield(server.ended)
            if reply is None and not repeatable:
                params = self._after_loss(server, method, params)
        raise PaddockError("SERVER_LOST", f"{SENDS} servers ended before they answered {method}; "
                                          f"the last {how}")

    def post(self, method: str, params: Message) -> None:
        """A request that nobody waits for."""
        if not self._closed:
            self._in_background(self.request(method, params))

    async def running(self) -> Server:
        self.check_context()
        if self._closed:
            raise closed()
        if not self._starting and (server := self.server):
            return server
        if not self._starting:
            self._starting = asyncio.create_task(self._start())
            self._starting.add_done_callback(self._started)
        starting = self._starting
        await asyncio.wait([starting])  # Unlike `await`, this keeps a cancel to one requester.
        if self._closed:
            raise closed()
        return starting.result()

    def check_context(self) -> None:
        here = os.getpid(), asyncio.get_running_loop()
        self._owner = self._owner or here
        if self._owner[0] != here[0]:
            raise forked()
        if self._owner[1] is not here[1]:
            raise PaddockError(
                "WRONG_CONTEXT", "this Paddock belongs to another event loop; make one for each "
                                 "loop, or share a paddock.blocking.Paddock between threads")

    async def close(self) -> None:
        if self._owner and self._owner[0] != os.getpid():
            return  # The server is the parent's.
        self.check_context()
        try:
            if self._background:  # Such as the cancel of a call whose task has just ended.
                await asyncio.wait(self._background, timeout=STOP_S)
        finally:
            self._closed = True
            if starting := self._starting:
                starting.cancel()
                await asyncio.wait([starting])
            if server := self.server:
                await server.stop(self._drain + STOP_S)

    def _after_loss(self, server: Server, method: str, params: Message) -> Message:
        """The parameters to send again. Requests come here in the order in which they were sent."""
        if self._in_doubt[0] is not server:
            self._in_doubt = (server, set())
        in_doubt, session = self._in_doubt[1], params.get("session")
        again = params_to_resend(method, params)
        # A call must not overtake the switch that was to govern it.
        if again is not None and not (method in CALLS and session in in_doubt):
            return again
        in_doubt.add(session)
        raise PaddockError("SERVER_LOST", f"the server {server.ended.result()}. It may or may not "
                                          f"have carried out {method}, so that was not sent again")

    def _remember(self, method: str, params: Message) -> None:
        if method == "tools/register":
            self._tools.append(params)
        elif method == "session/subscribe":
            self._subscriptions[params["session"]] = dict(params)
        elif method == "session/unsubscribe":
            self._subscriptions.pop(params["session"], None)

    def _on_message(self, server: Server, message: Message) -> None:
        # A turn later, so that it follows the handling of any reply that came before it.
        asyncio.get_running_loop().call_soon(self._deliver, server, message)

    def _deliver(self, server: Server, message: Message) -> None:
        params = message["params"]
        if message["method"] == "session/event" and params["session"] in self._subscriptions:
            self._subscriptions[params["session"]]["from"] = params["event"]["seq"] + 1
        self._receive(server, message)

    async def _start(self) -> Server:
        if len(self._deaths) == LOOP_DEATHS and time.monotonic() - self._deaths[0][0] < LOOP_S:
            raise PaddockError("SERVER_LOST", f"the server has died {LOOP_DEATHS} times within "
                                              f"{LOOP_S} s; the last {self._deaths[-1][1]}")
        server = Server(self._on_message)
        try:
            await server.start(self._argv, self._env)
        except (OSError, ValueError) as error:
            raise PaddockError("SPAWN_FAILED", f"cannot start {self._argv[0]}: {error}") from error
        try:
            await asyncio.wait_for(self._greet(server), self._start_timeout)
        except BaseException as error:
            await server.kill(f"did not answer within {self._start_timeout:g} s")
            if isinstance(error, asyncio.TimeoutError):
                raise self._failure_to_start(server) from None
            raise
        server.ended.add_done_callback(self._on_end)
        self._server = server
        return server

    def _started(self, starting: asyncio.Task[Server]) -> None:
        self._starting = None
        if not starting.cancelled():
            starting.exception()  # It is the requesters', and they may all have gone.

    async def _greet(self, server: Server) -> None:
        async def ask(method: str, params: Message) -> Message:
            if (reply := await server.request(method, params)) is None:
                raise self._failure_to_start(server)
            return reply

        answer = (await ask("version", {})).get("result")
        version = answer.get("version") if isinstance(answer, dict) else None
        if version != VERSION:
            raise PaddockError("UNSUPPORTED_VERSION", f"{self._argv[0]} is of version {version}, "
                               f"and this package needs {VERSION}; use the program that it carries")
        for params in list(self._tools):
            _result_of(await ask("tools/register", params))
        for session, params in list(self._subscriptions.items()):
            if "error" in await ask("session/subscribe", params):  # It has been deleted.
                self._subscriptions.pop(session, None)

    def _failure_to_start(self, server: Server) -> PaddockError:
        how = server.ended.result()
        named = re.search(r" \[([A-Z_]+)\]$", how)  # As the program ends its message.
        if named:
            return PaddockError(named[1], f"{self._argv[0]} {how[:named.start()]}")
        return PaddockError("SPAWN_FAILED", f"{self._argv[0]} {how}")

    def _on_end(self, ended: asyncio.Future[str]) -> None:
        if self._closed:
            return
        log.warning("the server %s", ended.result())
        self._deaths.append((time.monotonic(), ended.result()))
        if self._subscriptions:  # Otherwise the next request is soon enough.
            self._in_background(self.running())

    def _in_background(self, work: Coroutine[Any, Any, object]) -> None:
        async def logging_failure() -> None:
            try:
                await work
            except PaddockError as error:
                log.debug("%s", error)

        task = asyncio.create_task(logging_failure())
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        task.add_done_callback(lambda _: work.close())  # If it was cancelled before it began.
