"""Compares a call through each form of the client with a raw `serve` call.

Exits with 1 if a figure is over its limit. The package must be installed, which
`tools/dev bench python-client` sees to.
"""

import asyncio
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import paddock
import paddock.blocking

LIMIT = 1.2
TRUE = {"command": "true"}


class Raw:
    """The least that a host can do: write a line, and read one."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self._input, self._output = server.stdin, server.stdout

    def request(self, method: str, **params: object) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self._input.write(json.dumps(message).encode() + b"\n")
        self._input.flush()
        return json.loads(self._output.readline())["result"]


async def medians(rounds: int, jobs: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """In milliseconds. The jobs take turns in any order, after a round that does not count."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    shuffler = random.Random(0)
    for _ in range(rounds + 1):
        for name, job in shuffler.sample(list(jobs.items()), len(jobs)):
            await asyncio.sleep(0.02)  # Or each would pay for its forerunner's next launcher.
            start = time.perf_counter()
            result = job()
            result = await result if isinstance(result, Awaitable) else result
            times[name].append((time.perf_counter() - start) * 1000)
            if result["status"] != "ok":
                sys.exit(f"bench: a call failed: {result['text']}")
    return {name: statistics.median(each[1:]) for name, each in times.items()}


async def measure(root: Path, rounds: int) -> dict[str, float]:
    config, workspace = root / "config.toml", root / "workspace"
    config.touch()
    workspace.mkdir()
    argv: list[str | Path] = [paddock.PROGRAM, "serve", "--home", root / "raw", "--config", config]
    # In a session of its own, like the clients' servers: the scheduler shares time out by session.
    with (subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                           start_new_session=True) as server,
          paddock.blocking.Paddock(home=root / "blocking", config=config) as blocking):
        async with paddock.Paddock(home=root / "asyncio", config=config) as client:
            raw = Raw(server)
            raw.request("session/create", id="s", workspace=str(workspace))
            session = await client.session(workspace=workspace)
            blocking_session = blocking.session(workspace=workspace)
            return await medians(rounds, {
                "raw": lambda: raw.request("tools/call", session="s", tool="bash", arguments=TRUE),
                "asyncio": lambda: session.call("bash", TRUE),
                "blocking": lambda: blocking_session.call("bash", TRUE)})


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="paddock-bench-", dir="/var/tmp") as root:
        times = asyncio.run(measure(Path(root), 300))
    raw = times.pop("raw")
    print(f"python-client\n  a raw serve call: {raw:.2f} ms")
    for name, each in times.items():
        print(f"  through the {name} client: {each / raw:.2f} times that (at most {LIMIT})")
    sys.exit(max(times.values()) > LIMIT * raw)


if __name__ == "__main__":
    main()
