"""Runs the host's own tools when the server asks for them."""

from __future__ import annotations

import asyncio
import concurrent.futures
import inspect
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

from . import protocol
from ._server import Message, Server, log

T = TypeVar("T")
Handler = Callable[[protocol.ToolInvocation], Awaitable[str] | str]


def _on_a_thread(handler: Callable[[T], object], call: T, name: str) -> Awaitable[object]:
    """A daemon of its own, since a handler that never returns would hold up a pool and the exit."""
    outcome: concurrent.futures.Future[object] = concurrent.futures.Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(handler(call))
            except Exception as error:
                # No future can carry a StopIteration.
                stops = isinstance(error, StopIteration)
                outcome.set_exception(RuntimeError(repr(error)) if stops else error)
            except BaseException as error:  # Raised in the loop, a SystemExit would end it.
                outcome.set_exception(RuntimeError(repr(error)))

    threading.Thread(target=run, name=f"paddock-{name}", daemon=True).start()
    return asyncio.wrap_future(outcome)


async def run_callback(handler: Callable[[T], object], call: T, name: str) -> object:
    """A coroutine function runs on the loop, and any other on a thread."""
    is_async = inspect.iscoroutinefunction(handler)
    answer = handler(call) if is_async else await _on_a_thread(handler, call, name)
    return await answer if inspect.isawaitable(answer) else answer


class HostTools:
    def __init__(self) -> None:
        self.handlers: dict[str, Handler] = {}
        self._running: dict[tuple[str, str], asyncio.Task[None]] = {}

    def invoke(self, server: Server, request: Message) -> None:
        call = request["params"]
        key = call["session"], call["call_id"]
        task = self._running[key] = asyncio.create_task(self._answer(server, request["id"], call))

        def abandon(_: object) -> None:
            task.cancel()

        def forget(_: object) -> None:
            server.ended.remove_done_callback(abandon)
            self._running.pop(key, None)

        server.ended.add_done_callback(abandon)
        task.add_done_callback(forget)

    def cancel(self, session: str, call_id: str) -> None:
        if task := self._running.get((session, call_id)):
            task.cancel()

    async def _answer(self, server: Server, request: object, call: protocol.ToolInvocation) -> None:
        try:
            server.send({"id": request, "result": {"text": await self._run(call)}})
        except (Exception, asyncio.CancelledError) as error:
            if isinstance(error, Exception):
                log.warning("the host tool %s failed", call["tool"], exc_info=error)
            text = f"{type(error).__name__}: {error}"[:4096].encode(errors="replace").decode()
            server.send({"id": request, "error": {"code": -32000, "message": text}})

    async def _run(self, call: protocol.ToolInvocation) -> str:
        answer = await run_callback(self.handlers[call["tool"]], call, call["tool"])
        if not isinstance(answer, str):
            raise TypeError(f"a host tool returns a str, not {type(answer).__name__}")
        return answer
