"""The processes of a fault run, and the ways to break them.

    engine -> its own relay -> [PgBouncer -> relay ->] primary -> relay -> synchronous standby
"""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import os
import sysconfig
from pathlib import Path
from typing import Any

from harness import PROGRAM, ServerError
from relay import Relay
from servers import PgBouncer, Postgres, missing

SANITIZERS = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}


def faketime(offset_file: Path) -> dict[str, str]:
    """The variables that set a program's wall clock off by what the file says, from then on."""
    if SANITIZERS:  # Their runtimes must be loaded first, and take the same functions over.
        return {}
    library = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "faketime/libfaketimeMT.so.1")
    if not library.exists():
        raise missing("libfaketime")
    return {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(offset_file),
            "FAKETIME_CACHE_DURATION": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0", "NO_FAKE_STAT": "1"}


class Cluster:
    """A primary and its standby. Each of `routes` leads to the primary, also after a failover."""

    def __init__(self, pooled: bool, synchronous: bool) -> None:
        self._synchronous = synchronous
        self._stack = contextlib.ExitStack()
        self.primary: Postgres = self._stack.enter_context(Postgres())
        self._routes: list[Relay] = []
        self._pooler: PgBouncer | None = None
        self.replication = self.route()
        self._add_standby()
        if pooled:
            self._pooler = self._stack.enter_context(
                PgBouncer(self.route().port, self.primary.password))

    def close(self) -> None:
        self._stack.close()

    def route(self) -> Relay:
        relay = self._stack.enter_context(Relay((self._pooler or self.primary).port))
        if not self._pooler:
            self._routes.append(relay)
        return relay

    def _add_standby(self) -> None:
        self._standby = self._stack.enter_context(
            self.primary.add_standby(synchronous=self._synchronous, port=self.replication.port))

    def fail_over(self) -> None:
        """Loses the primary for good, with whatever it had not got through to the standby."""
        self.primary.close()
        self.replication.sever()
        self.replication.heal()
        self.primary = self._standby
        for route in self._routes:
            route.target = self.primary.port  # Engines meet it while it is still read-only.
        self.primary.promote()
        self._add_standby()


class Engine:
    """A `paddock serve` that is started again whenever it has ended, as by a service manager."""

    def __init__(self, name: str, machine: str, root: Path, cluster: Cluster) -> None:
        self.name, self.machine, self.relay = name, machine, cluster.route()
        self.crashes: list[int] = []  # The statuses of ends that nobody asked for.
        self._root = root
        self._clock = root / f"{name}.clock"
        self.set_clock(0)
        self._env = {
            "PATH": "/usr/bin:/bin", "HOME": str(root / "user"), "PADDOCK_MACHINE": machine,
            "PADDOCK_HOME": str(root / machine / "state"),
            "PADDOCK_CONFIG": str(root / "paddock.toml"),
            "PADDOCK_STORE": cluster.primary.url(port=self.relay.port),
            **SANITIZERS, **faketime(self._clock)}
        self._ids = itertools.count(1)
        self._open: dict[int, asyncio.Future[Any]] = {}
        self._killed = False
        self.process: asyncio.subprocess.Process | None = None
        self._task = asyncio.create_task(self._keep_running())

    def set_clock(self, offset_s: int) -> None:
        draft = self._clock.with_suffix(".new")
        draft.write_text(f"{offset_s:+}")
        draft.replace(self._clock)

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            if self.process:
                os.kill(self.process.pid, number)

    def kill(self) -> None:
        self._killed = True
        self.signal(9)

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def request(self, method: str, **params: Any) -> Any:
        """Raises ServerError for an error reply, and ConnectionError if the process ends first."""
        if not self.process or self.process.stdin.is_closing():
            raise ConnectionError(self.name)
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._open[message["id"]] = reply = asyncio.get_running_loop().create_future()
        self.process.stdin.write(json.dumps(message, default=str).encode() + b"\n")
        return await reply

    async def _keep_running(self) -> None:
        while True:
            with open(self._root / f"{self.name}.stderr", "ab") as stderr:
                self.process = process = await asyncio.create_subprocess_exec(
                    "setpriv", "--pdeathsig", "KILL", PROGRAM, "serve", env=self._env, cwd="/",
                    stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE, stderr=stderr,
                    limit=1 << 30)
            self._killed = False
            try:
                served = await self._read_replies(process)
                status = await process.wait()
                if not self._killed and (served or status != 1):  # 1: the server is down.
                    self.crashes.append(status)
            finally:
                self.kill()
                self.process = None
                await process.wait()
                for name in ("faketime_shm", "sem.faketime_sem"):
                    Path(f"/dev/shm/{name}_{process.pid}").unlink(missing_ok=True)
                while self._open:
                    if not (reply := self._open.popitem()[1]).done():
                        reply.set_exception(ConnectionError(self.name))
            await asyncio.sleep(0.3)

    async def _read_replies(self, process: asyncio.subprocess.Process) -> bool:
        served = False
        while (line := await process.stdout.readline()).endswith(b"\n"):
            served, message = True, json.loads(line)
            if "method" in message or (reply := self._open.pop(message["id"])).done():
                continue
            if "error" in message:
                reply.set_exception(ServerError(message["error"]))
            else:
                reply.set_result(message["result"])
        return served
