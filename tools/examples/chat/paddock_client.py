"""An asyncio client for `paddock serve`. It needs only the standard library; copy it freely.

    async with connect("paddock", "--home", "/var/lib/bot") as paddock:
        session = await paddock.request("session/create", workspace="/srv/app")
        result = await paddock.call(session["id"], "bash", {"command": "make"})

docs/protocol.md lists the methods, and the fields that the types here leave out.
"""

import asyncio
import contextlib
import itertools
import json
from collections.abc import AsyncIterator, Callable
from typing import Any, Literal, TypedDict, cast

MAX_REQUEST_BYTES = 16 << 20  # The server's limit.
MAX_REPLY_BYTES = 256 << 20

Outcome = Literal["allowed-once", "allowed-session", "rejected"]


class Ask(TypedDict):
    """A question for a person. Its texts come from a model, so escape them before showing them."""

    id: str
    session: str
    tool: str
    arguments: dict[str, Any]
    workdir: str
    diff: str | None
    summary: str
    justification: str
    outcome: str | None


class CallResult(TypedDict):
    call_id: str
    status: Literal[
        "ok", "failed", "timeout", "cancelled", "interrupted", "pending", "refused", "error"]
    code: str | None
    text: str  # The only field that is meant for the model.
    exit_code: int | None
    stop_turn: bool
    replayed: bool
    approval: Ask | None


class PaddockError(Exception):
    """An error reply. A denied or refused call is a CallResult instead."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.code: str | None = error.get("data", {}).get("code")


class Client:
    """Any number of tasks may make requests at once. Make one with `connect`."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._listeners: dict[str, Callable[[Any], object]] = {}
        self._reading = asyncio.create_task(self._read(reader))

    def on(self, method: str, listener: Callable[[Any], object]) -> None:
        """Has `listener` called with each notification of a kind, such as "tool/output"."""
        self._listeners[method] = listener

    async def request(self, method: str, /, **params: object) -> Any:
        """Raises PaddockError, or ConnectionError once the server has gone.

        Cancelling the task does not end a call that has been sent: "tools/cancel" does.
        """
        number = next(self._ids)
        params = {name: value for name, value in params.items() if value is not None}
        message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        # A lone surrogate, which no UTF-8 can hold, becomes "?".
        line = json.dumps(message, ensure_ascii=False, allow_nan=False).encode(errors="replace")
        if len(line) > MAX_REQUEST_BYTES:
            raise ValueError(f"a request may have at most {MAX_REQUEST_BYTES} bytes")
        if self._reading.done():
            raise ConnectionError("paddock serve has ended")
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(line + b"\n")
            await self._writer.drain()
            return await reply
        finally:
            del self._waiting[number]

    async def call(self, session: str, tool: str, arguments: dict[str, Any] | str, *,
                   call_id: str | None = None, on_ask: Literal["wait", "defer", "fail"] = "wait",
                   stream: bool = False) -> CallResult:
        """Runs a tool, at most once for a `call_id`. `arguments` may be a model's raw JSON."""
        result = await self.request("tools/call", session=session, tool=tool, arguments=arguments,
                                    call_id=call_id, on_ask=on_ask, stream=stream)
        return cast(CallResult, result)

    async def decide(self, ask: str, outcome: Outcome, by: str | None = None) -> bool:
        """Answers an ask. False if it had ended already, since the first answer stands."""
        try:
            await self.request("approvals/decide", id=ask, outcome=outcome, by=by)
        except PaddockError as error:
            if error.code != "ALREADY_DECIDED":
                raise
            return False
        return True

    async def close(self) -> None:
        """Has the server end its running calls as cancelled, and waits for its last reply."""
        self._writer.close()
        await self._reading

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            while (line := await reader.readline()).endswith(b"\n"):
                self._deliver(json.loads(line))
                await asyncio.sleep(0)  # Lets the listener or the requester have its turn.
        finally:
            for reply in self._waiting.values():
                if not reply.done():
                    reply.set_exception(ConnectionError("paddock serve has ended"))

    def _deliver(self, message: dict[str, Any]) -> None:
        if "method" in message:
            if listener := self._listeners.get(message["method"]):
                # Through the loop, which reports a listener's exception and carries on.
                asyncio.get_running_loop().call_soon(listener, message["params"])
        elif (reply := self._waiting.get(message["id"])) and not reply.done():
            if "error" in message:
                reply.set_exception(PaddockError(message["error"]))
            else:
                reply.set_result(message["result"])


@contextlib.asynccontextmanager
async def connect(program: str = "paddock", *flags: str) -> AsyncIterator[Client]:
    """Runs `program serve` for the length of the block."""
    process = await asyncio.create_subprocess_exec(
        program, "serve", *flags, limit=MAX_REPLY_BYTES,
        stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE)
    assert process.stdout and process.stdin
    client = Client(process.stdout, process.stdin)
    try:
        yield client
    finally:
        await client.close()
        await process.wait()
