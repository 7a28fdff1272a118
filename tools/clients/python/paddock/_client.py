"""The client for asyncio: the engine as a whole."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import os
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from . import protocol
from ._connection import Connection
from ._credentials import Credentials, CredentialSource
from ._errors import PaddockError
from ._host_tools import Handler, HostTools
from ._resending import CALLS
from ._server import Message, Server, log, to_json
from ._session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack

PROGRAM = Path(__file__).with_name("bin") / "paddock"
StrPath = str | os.PathLike[str]


def _on_the_wire(params: Mapping[str, object]) -> Message:
    return {name.removesuffix("_"): value for name, value in params.items() if value is not None}


class Paddock(protocol.Requests):
    """A `paddock serve` that is started when first needed, and again if it dies.

    Any number of tasks of one event loop may use it at once. `home`, `config`, `by` and `drain`
    are the program's flags of those names, and `env` replaces its environment. `store` and
    `machine` are added to that as PADDOCK_STORE and PADDOCK_MACHINE, which other users cannot see.
    `credentials` gives the values of those that the configuration does not, and runs as a host
    tool does.
    """

    def __init__(self, *, home: StrPath | None = None, config: StrPath | None = None,
                 by: str | None = None, drain: int | None = None, program: StrPath = PROGRAM,
                 env: Mapping[str, str] | None = None, start_timeout: float = 60,
                 store: str | None = None, machine: str | None = None,
                 credentials: CredentialSource | None = None) -> None:
        # Absolute, so that a later server finds the same log wherever the host has moved to.
        flags = {"home": home and os.path.abspath(home),
                 "config": config and os.path.abspath(config), "by": by, "drain": drain}
        argv = [os.fspath(program), "serve"]
        argv += [f"--{name}={value}" for name, value in flags.items() if value is not None]
        for name, value in {"PADDOCK_STORE": store, "PADDOCK_MACHINE": machine}.items():
            if value == "":  # The program would take that for unset, and use another log.
                raise PaddockError("INVALID_ARGUMENTS", f"the value for {name} is empty")
            if value is not None:
                env = {**(os.environ if env is None else env), name: value}
        self._connection = Connection(argv, env, start_timeout, drain or 0, self._receive)
        self._host_tools = HostTools()
        self._credentials = Credentials(credentials)
        self._listeners: dict[tuple[str, ...], list[Callable[[Any], object]]] = {}
        self._listener_tasks: set[asyncio.Task[None]] = set()  # The loop holds them only weakly.

    async def __aenter__(self) -> Paddock:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def start(self) -> None:
        """Starts the server now, to learn early if it cannot."""
        await self._connection.running()

    async def close(self) -> None:
        """Running calls end as cancelled and waiting ones as pending. Asks stay open."""
        await self._connection.close()

    async def session(self, **options: Unpack[protocol.SessionCreateParams]) -> Session:
        """Makes a session, or opens the one with that `id`, which keeps its present policy."""
        params = {"id": uuid.uuid4().hex, **_on_the_wire(options)}
        if workspace := options.get("workspace"):  # The host may have moved since the server began.
            params["workspace"] = Path(workspace).absolute()
        try:
            await self._connection.request("session/create", params, repeatable=True)
        except PaddockError as error:
            if error.code != "ALREADY_EXISTS":
                raise
            _check_is_same(await self.request("session/get", session=params["id"]), params)
        return Session(self, params["id"])

    async def get_session(self, id: str) -> Session:
        """A session that exists already."""
        return Session(self, (await self.request("session/get", session=id))["id"])

    async def decide(self, ask: str, outcome: protocol.Outcome, *, reason: str | None = None,
                     by: str | None = None) -> protocol.Ask:
        """Answers the ask with that id. The first answer stands, and the result says which."""
        params = _on_the_wire({"id": ask, "outcome": outcome, "reason": reason or None, "by": by})
        try:
            decided = await self._connection.request("approvals/decide", params, repeatable=True)
        except PaddockError as error:
            if error.code != "ALREADY_DECIDED":
                raise
            return await self.request("approvals/get", id=ask)
        return cast(protocol.Ask, decided)

    async def register(self, name: str, handler: Handler, *, description: str,
                       input_schema: Mapping[str, Any], mutates: bool | None = None,
                       approval: Literal["gate", "always"] | None = None) -> None:
        """Adds a tool of the host's own. What `handler` returns or raises, the model reads.

        A coroutine function runs on the loop, and is cancelled when its call is. Any other
        function runs on a thread.
        """
        if not callable(handler):
            raise TypeError(f"a handler is a function, not {type(handler).__name__}")
        handlers = self._host_tools.handlers
        if name in handlers:
            raise PaddockError("ALREADY_EXISTS", f"there is a tool {name} already")
        handlers[name] = handler
        try:
            await self._request("tools/register", {
                "name": name, "description": description, "input_schema": to_json(input_schema),
                "mutates": mutates, "approval": approval})
        except BaseException:
            del handlers[name]
            raise

    async def _request(self, method: str, params: Mapping[str, object]) -> Any:
        wire = _on_the_wire(params)
        if method not in CALLS:
            return await self._connection.request(method, wire)
        call_id = wire.setdefault("call_id", uuid.uuid4().hex)
        # As text, whatever is wrong with a model's arguments comes back as a result for it.
        text = wire.get("arguments", "{}")
        text = text if isinstance(text, str) else to_json(text)
        wire["arguments"] = text.encode(errors="backslashreplace").decode()
        try:
            return await self._connection.request(method, wire)
        except asyncio.CancelledError:
            self._connection.post("tools/cancel", _on_the_wire(
                {"session": wire.get("session"), "call_id": call_id, "by": wire.get("by")}))
            raise

    def _on(self, key: tuple[str, ...], listener: Callable[[Any], object]) -> Callable[[], None]:
        """`key` is a notification's method, and may go on with its session and its call's id."""
        def remove() -> None:
            if listener in self._listeners.get(key, ()):
                self._listeners[key].remove(listener)
                if not self._listeners[key]:
                    del self._listeners[key]

        if key[0] not in protocol.NOTIFICATIONS:
            raise PaddockError("INVALID_ARGUMENTS", f"unknown notification {key[0]!r}; choose "
                                                    f"from: {', '.join(protocol.NOTIFICATIONS)}")
        self._listeners.setdefault(key, []).append(listener)
        return remove

    @contextlib.contextmanager
    def _listening(self, key: tuple[str, ...], listener: Callable[[Any], object]) -> Iterator[None]:
        remove = self._on(key, listener)
        try:
            yield
        finally:
            remove()

    def _receive(self, server: Server, message: Message) -> None:
        method, params = message["method"], message["params"]
        if method == "tool/invoke":
            self._host_tools.invoke(server, message)
        elif method == "credential/get":
            self._credentials.give(server, message)
        elif "id" in message:
            error = {"code": -32601, "message": f"this client does not answer {method}"}
            server.send({"id": message["id"], "error": error})
        elif method == "tool/cancelled":
            self._host_tools.cancel(params["session"], params["call_id"])
        key = method, params.get("session"), params.get("call_id")
        for listener in [each for n in (1, 2, 3) for each in self._listeners.get(key[:n], ())]:
            with _logging_failure(method):
                if inspect.iscoroutine(rest := listener(params)):
                    task = asyncio.create_task(_finish_listener(method, rest))
                    self._listener_tasks.add(task)
                    task.add_done_callback(self._listener_tasks.discard)


@contextlib.contextmanager
def _logging_failure(method: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("a listener for %s failed", method)


async def _finish_listener(method: str, rest: Awaitable[object]) -> None:
    with _logging_failure(method):
        await rest


def _check_is_same(found: protocol.Session, wanted: Message) -> None:
    """A session that differs in these is somebody else's, or less confined than was asked for."""
    expected = {name: wanted[name] for name in ("parent", "isolated") if name in wanted}
    if "workspace" in wanted:
        expected["workspace"] = os.path.realpath(wanted["workspace"])
    for name, value in expected.items():
        if (has := found.get(name)) != value:
            raise PaddockError("ALREADY_EXISTS", f"the session {found['id']} exists with {name} "
                                                 f"{has!r} and not {value!r}; choose another id")
