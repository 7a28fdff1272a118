"""What each kind of work costs the server: CPU time, WAL, commits and room on disk.

`tools/dev bench capacity` runs it, and docs/fleet.md works from its figures.
"""

import os
import random
import time
from collections.abc import Callable
from pathlib import Path

from harness import wait_until
from server_test import ServerTest

SESSIONS = 200
CALLS = 400
IN_FLIGHT = 8


def cpu_ms(postmaster: int) -> float:
    """Of the server's processes, living and dead."""
    children = Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()
    stats = [Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
             for pid in (postmaster, *children) if Path(f"/proc/{pid}").exists()]
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) * 1000 / os.sysconf(
        "SC_CLK_TCK")


class Capacity(ServerTest):
    settings = {"fsync": "on"}

    def counters(self) -> list[float]:
        return list(map(float, self.sql(
            "SELECT pg_current_wal_insert_lsn() - '0/0', pg_snapshot_xmax(pg_current_snapshot()),"
            " pg_database_size(current_database())").split("|")))

    def measure(self, name: str, count: int, work: Callable[[], object]) -> None:
        before = self.counters()
        time.sleep(0.2)  # For psql's server process to end.
        cpu = cpu_ms(self.server.process.pid)
        work()
        cpu = cpu_ms(self.server.process.pid) - cpu
        wal, commits, disk = ((now - then) / count for now, then in zip(self.counters(), before))
        print(f"{name:<46}{cpu / count:>8.2f}{wal / 1000:>9.1f}{commits:>9.1f}{disk / 1000:>9.1f}")

    def requests(self, method: str, parameters: list[dict[str, object]]) -> None:
        for start in range(0, len(parameters), IN_FLIGHT):
            for request in [self.engine.begin(method, **one)
                            for one in parameters[start:start + IN_FLIGHT]]:
                self.assertEqual(self.engine.result(request).get("status", "ok"), "ok")

    def calls(self, count: int, command: str) -> Callable[[], None]:
        first = random.randrange(SESSIONS)
        return lambda: self.requests("tools/call", [
            {"session": f"s{(first + i) % SESSIONS}", "tool": "bash",
             "arguments": {"command": command}} for i in range(count)])

    def test_costs(self) -> None:
        text = Path(__file__).parents[2] / "docs/protocol.md"
        (self.workspace / "text").write_bytes(text.read_bytes()[:8000])
        self.engine = self.serve("serve", "--store", self.url)
        self.engine.request("session/list")
        print(f"\n{'For each':<46}{'CPU ms':>8}{'WAL kB':>9}{'commits':>9}{'disk kB':>9}")
        self.measure("new session", SESSIONS, lambda: self.requests(
            "session/create", [{"id": f"s{i}", "preset": "workspace-write"}
                               for i in range(SESSIONS)]))
        self.calls(SESSIONS, "true")()  # A session's first call also logs the settings.
        self.measure("call with no output", CALLS, self.calls(CALLS, "true"))
        self.measure("call with 8 kB of text", CALLS, self.calls(CALLS, "cat text"))
        self.sql("CHECKPOINT")
        self.measure("first call after a checkpoint", 1, self.calls(1, "true"))
        self.measure("second of an idle engine", 15, lambda: time.sleep(15))
        for i in range(IN_FLIGHT):
            self.engine.begin("tools/call", session=f"s{i}", tool="bash",
                              arguments={"command": f"touch up{i}; sleep 60"})
        wait_until(lambda: len(list(self.workspace.glob("up*"))) == IN_FLIGHT)
        self.measure("second of an engine with calls running", 10, lambda: time.sleep(10))
