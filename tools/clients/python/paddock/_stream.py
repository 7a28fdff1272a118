"""A running call whose output can be iterated over."""

from __future__ import annotations

import asyncio
import collections
from collections.abc import Callable, Coroutine
from typing import Any

from . import protocol
from ._errors import PaddockError

# The pipe has to be read for every other reply's sake, so a slow reader cannot hold a command back.
MAX_UNREAD_CHARS = 16 << 20

OnOutput = Callable[[protocol.ToolOutput], None]


class Stream:
    """Entering it starts the call. Leaving it cancels the call, unless that has ended."""

    def __init__(self, call: Callable[[OnOutput], Coroutine[Any, Any, protocol.CallResult]]):
        self._call = call
        self._task: asyncio.Task[protocol.CallResult] | None = None
        self._unread: collections.deque[protocol.ToolOutput] = collections.deque()
        self._unread_chars = 0
        self._overrun = False
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Stream:
        self._task = asyncio.create_task(self._call(self._keep))
        self._task.add_done_callback(lambda _: self._changed.set())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._entered().cancel()
        await asyncio.gather(self._entered(), return_exceptions=True)

    def __aiter__(self) -> Stream:
        return self

    async def __anext__(self) -> protocol.ToolOutput:
        while not self._unread:
            if self._overrun:
                raise PaddockError("LIMIT_REACHED", "the output came faster than it was read, and "
                                                    "the rest is lost; the result still comes")
            if self._entered().done():
                self._entered().result()
                raise StopAsyncIteration
            self._changed.clear()
            await self._changed.wait()
        self._unread_chars -= len(self._unread[0]["text"])
        return self._unread.popleft()

    async def result(self) -> protocol.CallResult:
        return await self._entered()

    def _entered(self) -> asyncio.Task[protocol.CallResult]:
        if not self._task:
            raise RuntimeError("a Stream starts its call in `async with`")
        return self._task

    def _keep(self, output: protocol.ToolOutput) -> None:
        self._overrun = self._overrun or self._unread_chars > MAX_UNREAD_CHARS
        if not self._overrun:
            self._unread.append(output)
            self._unread_chars += len(output["text"])
        self._changed.set()
