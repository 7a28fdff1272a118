"""One `paddock serve` process, and JSON-RPC over its pipes."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import logging
import os
import signal
import weakref
from collections.abc import Callable, Mapping
from typing import Any, cast

from ._errors import PaddockError

Message = dict[str, Any]

MAX_REQUEST_BYTES = 16 << 20  # The server's limit.
MAX_REPLY_BYTES = 1 << 30
STDERR_TAIL_BYTES = 2000
LAST_WORDS_S = 1  # From the first sign of a server's end until what it wrote is given up on.

log = logging.getLogger("paddock")


def _path_as_text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"it holds a value of the type {type(value).__name__}")


_encoder = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_path_as_text)


def to_json(value: object) -> str:
    """A path counts as a string."""
    try:
        return _encoder.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise PaddockError("INVALID_ARGUMENTS", f"cannot be sent as JSON: {error}") from error


def _to_line(message: Message) -> bytes:
    try:
        line = to_json({"jsonrpc": "2.0", **message}).encode()
    except UnicodeEncodeError as error:
        raise PaddockError("INVALID_ARGUMENTS", "a string holds a lone surrogate") from error
    if len(line) >= MAX_REQUEST_BYTES:
        raise PaddockError("INVALID_ARGUMENTS", f"a message of {len(line)} bytes is over the "
                                                f"limit of {MAX_REQUEST_BYTES >> 20} MiB")
    return line + b"\n"


class Server(asyncio.SubprocessProtocol):
    """`receive` gets the server's notifications and requests.

    Each request gets its reply, or None once the process has ended without one.
    """

    def __init__(self, receive: Callable[[Server, Message], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._receive = receive
        self._ids = itertools.count()
        self._open: dict[int, asyncio.Future[Message | None]] = {}
        self._unfinished = bytearray()
        self._stderr = b""
        self._fault: str | None = None
        self.ended: asyncio.Future[str] = self._loop.create_future()  # With how, in words.

    async def start(self, argv: list[str], env: Mapping[str, str] | None) -> None:
        # In a session of its own, so that a Ctrl-C reaches only the host, which decides.
        await self._loop.subprocess_exec(lambda: self, *argv, env=env, start_new_session=True)

    def request(self, method: str, params: Message) -> asyncio.Future[Message | None]:
        number = next(self._ids)
        self.send({"id": number, "method": method, "params": params})
        reply = self._open[number] = self._loop.create_future()
        if self.ended.done():
            reply.set_result(None)
        return reply

    def send(self, message: Message) -> None:
        line = _to_line(message)
        if not self._stdin.is_closing():
            self._stdin.write(line)

    async def stop(self, patience: float) -> None:
        """Ends its input, and kills it if it is still there after `patience` seconds."""
        self._stdin.close()
        try:
            await asyncio.wait([self.ended], timeout=patience)
        finally:
            await self.kill("did not stop")

    async def kill(self, fault: str) -> None:
        self._kill(fault)
        await asyncio.shield(self.ended)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        _inputs.add(self._stdin.get_extra_info("pipe"))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-STDERR_TAIL_BYTES:]
            log.warning("%s", data.decode(errors="replace").rstrip())
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            line, self._unfinished = self._unfinished + end, bytearray()
            self._take(line)
        self._unfinished += rest
        if len(self._unfinished) > MAX_REPLY_BYTES:
            self._kill("wrote a line with no end")

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._loop.call_later(LAST_WORDS_S, self._kill, "closed its output")

    def process_exited(self) -> None:
        # Something that it started may hold the pipes open.
        self._loop.call_later(LAST_WORDS_S, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        if self.ended.done():
            return
        self._process.close()
        status = self._process.get_returncode() or 0
        how = self._fault or (
            f"was ended by signal {-status}" if status < 0 else f"exited with {status}")
        said = self._stderr.decode(errors="replace").strip()
        self.ended.set_result(f"{how}: {said}" if said else how)
        for reply in self._open.values():
            if not reply.done():
                reply.set_result(None)
        self._open.clear()

    def _take(self, line: bytearray) -> None:
        if self._fault:
            return
        try:
            message = json.loads(line)
            is_reply = "params" not in message or "method" not in message
            reply = self._open.pop(message["id"]) if is_reply else None
        except (ValueError, LookupError, TypeError, RecursionError):
            self._kill(f"wrote what is no part of the protocol: {bytes(line[:200])!r}")
            return
        if reply is None:
            self._receive(self, message)
        elif not reply.done():
            reply.set_result(message)

    def _kill(self, fault: str) -> None:
        if self._process.get_returncode() is None and not self._fault:
            self._fault = fault
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.get_pid(), signal.SIGKILL)


# A server ends with its input. A forked child that kept that pipe would keep the server, and its
# commands, alive after the host.
_inputs: weakref.WeakSet[Any] = weakref.WeakSet()


def _let_go_of_inputs() -> None:
    with open(os.devnull, "wb") as nowhere:
        for pipe in _inputs:
            if not pipe.closed:
                os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)


os.register_at_fork(after_in_child=_let_go_of_inputs)
