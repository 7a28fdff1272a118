"""The client for asyncio: one session."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import inspect
import io
import uuid
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol

from . import protocol
from ._errors import PaddockError
from ._stream import Stream

if TYPE_CHECKING:
    from ._client import Paddock, StrPath

Arguments = Mapping[str, Any] | str
OnAsk = Literal["wait", "defer", "fail"]

PIECE_BYTES = 1 << 20
PAGE_ITEMS = 1000
RECHECK_S = 2  # No notification tells of a session's deletion, or of a server that cannot start.
OUTAGE_RECHECKS = 30  # How long a follower waits for a log that is out of reach, as in a failover.


class Readable(Protocol):
    """A binary file, or a web framework's upload."""

    def read(self, size: int, /) -> bytes | Awaitable[bytes]: ...


FileData = str | bytes | bytearray | memoryview | Readable | AsyncIterable[bytes]


class Session:
    """A handle, which holds no state. Get one from `Paddock.session`."""

    def __init__(self, paddock: Paddock, id: str) -> None:
        self.paddock = paddock
        self.id = id

    def __repr__(self) -> str:
        return f"Session({self.id!r})"

    async def call(self, tool: str, arguments: Arguments = "{}", *, call_id: str | None = None,
                   on_ask: OnAsk | None = None, by: str | None = None,
                   on_output: Callable[[protocol.ToolOutput], object] | None = None
                   ) -> protocol.CallResult:
        """Runs a tool, at most once for a `call_id`. Cancelling the task cancels the call.

        Pass a model's arguments as the text that it wrote. Never pass its provider's call id,
        which may come again: build one from where the call is stored.
        """
        call_id = uuid.uuid4().hex if call_id is None else call_id
        with contextlib.ExitStack() as stack:
            if on_output:
                key = "tool/output", self.id, call_id
                stack.enter_context(self.paddock._listening(key, on_output))
            return await self.paddock.request(
                "tools/call", session=self.id, tool=tool, arguments=arguments, call_id=call_id,
                on_ask=on_ask, stream=bool(on_output), by=by)

    def stream(self, tool: str, arguments: Arguments = "{}", *, call_id: str | None = None,
               on_ask: OnAsk | None = None, by: str | None = None) -> Stream:
        """A call for `async with`, whose output can be iterated over as it comes."""
        return Stream(lambda on_output: self.call(
            tool, arguments, call_id=call_id, on_ask=on_ask, by=by, on_output=on_output))

    async def prepare(self, tool: str, arguments: Arguments = "{}", *, call_id: str,
                      by: str | None = None) -> protocol.Preparation:
        """Takes a call as far as its ask, and starts nothing."""
        return await self.paddock.request(
            "tools/prepare", session=self.id, tool=tool, arguments=arguments, call_id=call_id,
            by=by)

    async def cancel(self, call_id: str | None = None, *, by: str | None = None) -> None:
        """Ends one call or all of them, in whichever process."""
        await self.paddock.request("tools/cancel", session=self.id, call_id=call_id, by=by)

    async def asks(self) -> list[protocol.Ask]:
        """The asks that wait for an answer, with those of its descendants, oldest first."""
        return await self.paddock.request("approvals/list", session=self.id)

    async def info(self) -> protocol.Session:
        return await self.paddock.request("session/get", session=self.id)

    async def turn(self, *, by: str | None = None) -> None:
        """Marks that the user has spoken."""
        await self.paddock.request("session/turn", session=self.id, by=by)

    async def context(self, *, force: bool = False) -> str | None:
        """The policy in words, for a `user` message. None if it is as last given."""
        return (await self.paddock.request("session/context", session=self.id, force=force))["text"]

    async def append(self, type: str, data: Mapping[str, Any], *, verbatim: bool = False,
                     by: str | None = None) -> int:
        """Logs an event of the host's, with secrets masked unless `verbatim`. Returns its seq."""
        appended = await self.paddock.request(
            "session/append", session=self.id, events=[{"type": type, "data": dict(data)}],
            verbatim=verbatim, by=by)
        return appended["seq"]

    async def events(self, from_: int = 0, *,
                     follow: bool = False) -> AsyncIterator[protocol.Event]:
        """The log from that seq on, each event once. With `follow` it waits for more."""
        # Notifications only wake it. Reading from its own place in the log, it misses nothing in
        # a restart, and nothing piles up for a slow consumer.
        more = asyncio.Event()
        failures = 0
        async with self._waking(more) if follow else contextlib.AsyncExitStack():
            while True:
                more.clear()
                try:
                    page = await self.paddock.request(
                        "session/events", session=self.id, from_=from_, limit=PAGE_ITEMS)
                    failures = 0
                except PaddockError as error:
                    if not follow or error.code != "STORAGE" or failures == OUTAGE_RECHECKS:
                        raise
                    page, failures = [], failures + 1
                for event in page:
                    from_ = event["seq"] + 1
                    yield event
                if not page:
                    if not follow:
                        return
                    timer = asyncio.get_running_loop().call_later(RECHECK_S, more.set)
                    await more.wait()
                    timer.cancel()

    @contextlib.asynccontextmanager
    async def _waking(self, more: asyncio.Event) -> AsyncIterator[None]:
        """The followers of a session share its one subscription."""
        key = "session/event", self.id
        try:
            with self.paddock._listening(key, lambda _: more.set()):
                await asyncio.sleep(0)  # An earlier follower's unsubscription goes first.
                await self.paddock.request("session/subscribe", session=self.id)
                yield
        finally:
            if key not in self.paddock._listeners:
                self.paddock._connection.post("session/unsubscribe", {"session": self.id})

    async def changes(self, *, from_: int | None = None, to: int | None = None,
                      path: StrPath | None = None) -> protocol.WorkspaceChanges:
        """The net change to the workspace between two seqs, with diffs. It needs `history`."""
        return await self.paddock.request(
            "workspace/changes", session=self.id, from_=from_, to=to, path=path)

    async def restore(self, to: int | None = None, *, dry_run: bool = False,
                      skip_conflicts: bool = False, by: str | None = None) -> protocol.Restoration:
        """Reverses the session's changes after that seq, or else in the last turn.

        A conflict is no error. It is in the result, and keeps every file as it is unless skipped.
        """
        return await self.paddock.request("workspace/restore", session=self.id, to=to,
                                          dry_run=dry_run, skip_conflicts=skip_conflicts, by=by)

    async def write_file(self, path: StrPath, data: FileData, *, by: str | None = None) -> None:
        """Writes a file in the workspace, a piece at a time. A failure leaves what was written."""
        begun = False
        async for piece in _pieces_of(data):
            await self.paddock.request("files/write", session=self.id, path=path, append=begun,
                                       data=base64.b64encode(piece).decode(), by=by)
            begun = True

    async def read_pieces(self, path: StrPath, *, by: str | None = None) -> AsyncIterator[bytes]:
        """A file's bytes, up to the size that it had at first."""
        offset, size = 0, None
        while size is None or offset < size:
            length = PIECE_BYTES if size is None else min(PIECE_BYTES, size - offset)
            read = await self.paddock.request(
                "files/read", session=self.id, path=path, offset=offset, length=length, by=by)
            size = read["size"] if size is None else size
            if piece := base64.b64decode(read["data"]):
                offset += len(piece)
                yield piece
            elif offset < size:
                raise PaddockError("IO_ERROR", f"{path} shrank while it was being read")

    async def read_file(self, path: StrPath, *, limit: int = 256 << 20,
                        by: str | None = None) -> bytes:
        """A whole file. A model chose its size, so more than `limit` bytes is an error."""
        whole = bytearray()
        async for piece in self.read_pieces(path, by=by):
            whole += piece
            if len(whole) > limit:
                raise PaddockError(
                    "LIMIT_REACHED", f"{path} has more than {limit} bytes; use read_pieces")
        return bytes(whole)

    async def list_files(self, path: StrPath = ".", *,
                         by: str | None = None) -> AsyncIterator[protocol.FileEntry]:
        """A directory's entries, by name."""
        after = None
        while page := await self.paddock.request(
                "files/list", session=self.id, path=path, after=after, limit=PAGE_ITEMS, by=by):
            for entry in page:
                yield entry
            if len(page) < PAGE_ITEMS:
                return
            after = page[-1]["name"]


async def _pieces_of(data: FileData) -> AsyncIterator[bytes]:
    """All are full but the last, since each is a write to the log. There is at least one."""
    held = bytearray()
    async for chunk in _chunks_of(data):
        held += chunk
        while len(held) > PIECE_BYTES:
            yield bytes(held[:PIECE_BYTES])
            del held[:PIECE_BYTES]
    yield bytes(held)


async def _chunks_of(data: FileData) -> AsyncIterator[bytes]:
    if isinstance(data, (str, bytes, bytearray, memoryview)):
        data = io.BytesIO(data.encode() if isinstance(data, str) else data)
    if isinstance(data, AsyncIterable):
        async for chunk in data:
            yield chunk
    elif hasattr(data, "read"):
        while chunk := await _read_piece(data):
            yield chunk
    else:
        raise TypeError("a file's data is a str, bytes, a binary file or an async iterable, not "
                        f"{type(data).__name__}")


async def _read_piece(file: Readable) -> bytes:
    piece = await asyncio.to_thread(file.read, PIECE_BYTES)
    return await piece if inspect.isawaitable(piece) else piece
