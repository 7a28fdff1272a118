"""The same client for code with no event loop. Any number of threads may share one.

Each method is the asyncio client's own, with its signature and its docstring, run on a thread that
the client keeps. A KeyboardInterrupt cancels the call that was being waited for.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import functools
import os
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _client, _session, _stream, protocol
from ._errors import PaddockError, closed, forked

__all__ = ["Paddock", "Session", "Stream"]

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


class _LoopThread:
    """Starts with the first work, so that a client may be made before a fork and used after it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pid: int | None = None
        self._stopped = False

    @property
    def is_usable(self) -> bool:
        return self._pid in (None, os.getpid()) and not self._stopped

    def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if self._pid not in (None, os.getpid()):
            raise forked()
        with self._lock:
            if self._stopped:
                raise closed()
            if self._pid is None:
                self._start()
            if threading.current_thread() is self._thread:
                raise PaddockError("WRONG_CONTEXT", "a listener or a coroutine cannot wait for the "
                                                    "client whose thread it runs on")
            outcome = asyncio.run_coroutine_threadsafe(work(), self._loop)
        try:
            return outcome.result()
        except concurrent.futures.CancelledError:
            raise closed() from None
        finally:
            outcome.cancel()

    def stop(self) -> None:
        with self._lock:
            if self._stopped:
                return
            self._stopped = True
            self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(1)  # A host tool that ignores its cancellation is left behind.

    def _start(self) -> None:
        started: concurrent.futures.Future[asyncio.AbstractEventLoop] = concurrent.futures.Future()
        self._stop = asyncio.Event()

        async def serve() -> None:
            started.set_result(asyncio.get_running_loop())
            await self._stop.wait()

        def run() -> None:
            try:
                asyncio.run(serve())
            except OSError as error:  # Such as having no descriptor left for the loop.
                started.set_exception(error)

        self._thread = threading.Thread(target=run, name="paddock", daemon=True)
        self._thread.start()
        self._loop = started.result()
        self._pid = os.getpid()


class _Wrapper:
    def __init__(self, inner: Any, thread: _LoopThread) -> None:
        self._inner = inner
        self._thread = thread


def _waits(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]
           ) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(method)
    def wait(self: _Wrapper, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._thread.run(lambda: method(self._inner, *args, **kwargs))

    return wait


def _converts(method: Callable[Concatenate[Any, P], T], convert: Callable[[Any, T], R]
              ) -> Callable[Concatenate[Any, P], R]:
    @functools.wraps(method)
    def converted(self: _Wrapper, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return convert(self, method(self, *args, **kwargs))

    return converted


def _as_it_is(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(method)
    def call(self: _Wrapper, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return method(self._inner, *args, **kwargs)

    return call


def _iterate(owner: _Wrapper, items: AsyncIterator[T]) -> Iterator[T]:
    async def next_or_none() -> T | None:
        return await anext(items, None)

    while (item := owner._thread.run(next_or_none)) is not None:
        yield item


def _iterates(method: Callable[Concatenate[Any, P], AsyncIterator[T]]
              ) -> Callable[Concatenate[Any, P], Iterator[T]]:
    return _converts(_as_it_is(method), _iterate)


class Stream(_Wrapper):
    """Entering it starts the call. Leaving it cancels the call, unless that has ended."""

    result = _waits(_stream.Stream.result)

    def __enter__(self) -> Stream:
        self._thread.run(self._inner.__aenter__)
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.run(self._inner.__aexit__)

    def __iter__(self) -> Iterator[protocol.ToolOutput]:
        return _iterate(self, self._inner)


def _stream_of(session: _Wrapper, inner: _stream.Stream) -> Stream:
    return Stream(inner, session._thread)


class Session(_Wrapper):
    """A handle, which holds no state. Get one from `Paddock.session`."""

    def __init__(self, paddock: Paddock, inner: _session.Session) -> None:
        super().__init__(inner, paddock._thread)
        self.paddock = paddock
        self.id = inner.id

    append = _waits(_session.Session.append)
    asks = _waits(_session.Session.asks)
    call = _waits(_session.Session.call)
    cancel = _waits(_session.Session.cancel)
    changes = _waits(_session.Session.changes)
    context = _waits(_session.Session.context)
    events = _iterates(_session.Session.events)
    info = _waits(_session.Session.info)
    list_files = _iterates(_session.Session.list_files)
    prepare = _waits(_session.Session.prepare)
    read_file = _waits(_session.Session.read_file)
    read_pieces = _iterates(_session.Session.read_pieces)
    restore = _waits(_session.Session.restore)
    stream = _converts(_as_it_is(_session.Session.stream), _stream_of)
    turn = _waits(_session.Session.turn)
    write_file = _waits(_session.Session.write_file)


def _takes_what(_: Callable[P, object]) -> Callable[[Any], Callable[Concatenate[Any, P], None]]:
    """Gives a constructor the signature of another, for type checkers."""
    return lambda init: init


class Paddock(_Wrapper, protocol.BlockingRequests):
    """A `paddock serve` that is started when first needed, and again if it dies."""

    @_takes_what(_client.Paddock)
    def __init__(self, **options: Any) -> None:
        super().__init__(_client.Paddock(**options), _LoopThread())

    decide = _waits(_client.Paddock.decide)
    get_session = _converts(_waits(_client.Paddock.get_session), Session)
    register = _waits(_client.Paddock.register)
    session = _converts(_waits(_client.Paddock.session), Session)
    start = _waits(_client.Paddock.start)

    def __enter__(self) -> Paddock:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Running calls end as cancelled and waiting ones as pending. Asks stay open."""
        if self._thread.is_usable:
            try:
                self._thread.run(self._inner.close)
            except PaddockError as error:
                if error.code != "ENGINE_CLOSED":  # Another thread has closed it meanwhile.
                    raise
            self._thread.stop()

    def _request(self, method: str, params: Mapping[str, object]) -> Any:
        return self._thread.run(lambda: self._inner._request(method, params))

    def _on(self, key: tuple[str, ...], listener: Callable[[Any], object]) -> Callable[[], None]:
        remove: Callable[[], None] = self._inner._on(key, listener)
        return remove
