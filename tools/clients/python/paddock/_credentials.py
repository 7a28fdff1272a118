"""Gives the values of credentials when the server asks for them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from . import protocol
from ._host_tools import run_callback
from ._server import Message, Server, log

CredentialSource = Callable[[protocol.CredentialQuery], Awaitable[str | None] | str | None]
PATIENCE_S = 10  # The server's.


class Credentials:
    def __init__(self, source: CredentialSource | None) -> None:
        self._source = source
        self._running: set[asyncio.Task[None]] = set()  # The loop holds them only weakly.

    def give(self, server: Server, request: Message) -> None:
        task = asyncio.create_task(self._answer(server, request["id"], request["params"]))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def _answer(self, server: Server, request: object,
                      query: protocol.CredentialQuery) -> None:
        source = self._source or (lambda _: None)
        try:
            value = await asyncio.wait_for(run_callback(source, query, query["name"]), PATIENCE_S)
            if isinstance(value, str):
                return server.send({"id": request, "result": {"value": value}})
            fault = None if value is None else f"it gave {type(value).__name__}, not str"
        except (Exception, asyncio.CancelledError) as error:
            fault = type(error).__name__  # Its text may have the value.
        if fault:
            log.warning("no value for the credential %s: %s", query["name"], fault)
        server.send({"id": request, "error": {"code": -32000, "message": "no such value"}})
