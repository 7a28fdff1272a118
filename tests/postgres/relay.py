"""A faulty network between a client and a PostgreSQL server, both on the loopback."""

from __future__ import annotations

import contextlib
import re
import socket
import threading
from collections.abc import Callable, Iterator


class _Replies:
    """Splits what a server sends into messages. The connection must not be encrypted."""

    def __init__(self) -> None:
        self._pending = b""
        self._greeted = False

    def feed(self, data: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Yields the type and body of each message that `data` completes."""
        if not self._greeted:
            data = data.lstrip(b"N")  # A bare N declines encryption.
            self._greeted = bool(data)
        data, start = self._pending + data, 0
        while len(data) >= start + 5:
            end = start + 1 + int.from_bytes(data[start + 1:start + 5], "big")
            if end > len(data):
                break
            yield data[start:start + 1], data[start + 5:end]
            start = end
        self._pending = data[start:]


class _Link:
    """One client's connection."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.client, self.server = client, server
        self.answered = True  # The server spoke last.
        self.sent = b""  # By the client, since its last transaction ended.
        self.replies = _Replies()

    def sever(self) -> None:
        for end in (self.client, self.server):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Relay:
    """Passes connections on to the port `target`, which may be changed, as by a failover."""

    def __init__(self, target: int, on_round_trip: Callable[[int], object] = bool) -> None:
        self.target = target
        self.round_trips = 0  # How often a client has spoken after hearing from the server.
        self.connections = 0  # Ever made.
        self._on_round_trip = on_round_trip
        self._lock = threading.Lock()
        self._links: set[_Link] = set()
        self._losses: list[tuple[re.Pattern[bytes], threading.Event]] = []
        self._passing = threading.Event()
        self._passing.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Relay:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def open_connections(self) -> int:
        return len(self._links)

    def partition(self) -> None:
        """Delays everything until `heal`. Neither side is told, even that the other has closed."""
        self._passing.clear()

    def heal(self) -> None:
        self._passing.set()

    def sever(self) -> None:
        """Breaks the open connections, and drops what they hold."""
        with self._lock:
            for link in self._links:
                link.sever()

    def lose_commit_reply(self, pattern: bytes = b"") -> threading.Event:
        """Breaks a connection between a COMMIT and its reply, once, and sets the event.

        It picks the next transaction in which the client sends something that matches `pattern`.
        """
        lost = threading.Event()
        with self._lock:
            self._losses.append((re.compile(pattern, re.DOTALL), lost))
        return lost

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.sever()
        self.heal()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        self._passing.wait()
        with (client, contextlib.suppress(OSError),
              socket.create_connection(("127.0.0.1", self.target)) as server):
            link = _Link(client, server)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                self._links.add(link)
                self.connections += 1
            back = threading.Thread(target=self._carry, daemon=True,
                                    args=(link, server, client, self._note_reply))
            back.start()
            self._carry(link, client, server, self._note_request)
            back.join()
            with self._lock:
                self._links.remove(link)

    def _carry(self, link: _Link, source: socket.socket, sink: socket.socket,
               note: Callable[[_Link, bytes], None]) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                self._passing.wait()
                with self._lock:
                    note(link, data)
                sink.sendall(data)
        self._passing.wait()
        link.sever()

    def _note_request(self, link: _Link, data: bytes) -> None:
        link.sent += data
        if link.answered:
            link.answered = False
            self.round_trips += 1
            self._on_round_trip(self.round_trips)

    def _note_reply(self, link: _Link, data: bytes) -> None:
        link.answered = True
        for message in link.replies.feed(data):
            if message == (b"C", b"COMMIT\0"):
                for pattern, lost in self._losses:
                    if pattern.search(link.sent):
                        self._losses.remove((pattern, lost))
                        lost.set()
                        link.sever()
                        return
            elif message == (b"Z", b"I"):
                link.sent = b""
