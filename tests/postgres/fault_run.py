"""Clients work on three machines while faults strike every engine and the server at once.

The seed fixes each engine's faults and each client's work, though not how they interleave.
"""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import math
import random
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fault_checks import Evidence, Outage
from fleet import SANITIZERS, Cluster, Engine
from harness import ServerError

LEASE_S = 3
MACHINES = {"a": "a", "b": "b", "c1": "c", "c2": "c"}  # By engine. The last two share their files.
ENGINE_FAULTS = ["kill", "stop", "partition", "lost_reply", *([] if SANITIZERS else ["skew"])]
SERVER_FAULTS = ["crash", "failover"]
PATIENCE_S = 90


def command(call: str, beats: int) -> str:
    """Notes that it ran, and then five times a second that it lives, in a detached process."""
    beat = f"for ((i = 0; i < {beats}; i++)); do echo $EPOCHREALTIME; read -rt 0.2; done"
    return (f"echo $EPOCHREALTIME >>{call}.runs; "
            f"setsid --wait bash -c '{beat}; true' <> <(:) >>{call}.beats")


def deal(chance: random.Random, cards: list[Any]) -> Iterator[Any]:
    """Goes through shuffled decks, so that even a short run has every card."""
    while True:
        yield from chance.sample(cards, len(cards))


class FaultRun:
    def __init__(self, root: Path, cluster: Cluster, seed: int) -> None:
        self.root, self.cluster, self.seed = root, cluster, seed
        self.evidence = Evidence(LEASE_S)
        self.engines: list[Engine] = []
        self.calm = False

    async def run(self, faults: int) -> Evidence:
        (self.root / "user").mkdir()
        (self.root / "paddock.toml").write_text(f"log.lease_s = {LEASE_S}\n")
        self.evidence.start = time.time()
        self.engines = [Engine(name, machine, self.root, self.cluster)
                        for name, machine in MACHINES.items()]
        try:
            sessions = {f"{name}-{i}": machine for name, machine in MACHINES.items() for i in "xy"}
            for session, machine in sessions.items():
                await self.create(session, machine)
            clients = asyncio.gather(*itertools.starmap(self.client, sessions.items()))
            each = faults // (len(self.engines) + 1) * 9 // 8
            await asyncio.gather(
                self.strike(None, deal(self.chance("server"), SERVER_FAULTS),
                            faults - each * len(self.engines)),
                *(self.strike(engine, deal(self.chance(engine.name), ENGINE_FAULTS), each)
                  for engine in self.engines))
            self.calm = True
            await clients
            await self.collect(sessions)
        finally:
            for engine in self.engines:
                await engine.close()
        return self.evidence

    def chance(self, purpose: str) -> random.Random:
        return random.Random(f"{self.seed} {purpose}")

    def trace(self, *words: object) -> None:
        with open(self.root / "trace", "a") as file:
            print(f"{time.time():.3f}", *words, file=file)

    # The faults. Each takes an engine, how long to last, and a source of other choices.

    async def strike(self, engine: Engine | None, kinds: Iterator[str], count: int) -> None:
        chance = self.chance(f"details {engine and engine.name}")
        # Half are over before the lease is, and half outlast it.
        spans = deal(chance, [0.1, 0.4, 1.2, 1.5])
        for kind in itertools.islice(kinds, count):
            await asyncio.sleep(chance.uniform(0.5, 2.5) * (1 if engine else 3))
            span = next(spans) * LEASE_S
            self.trace("begin", kind, engine.name if engine else "server", f"{span:.1f}")
            await getattr(self, kind)(engine, span, chance)
            self.trace("end", kind, engine.name if engine else "server")
            self.evidence.faults[kind] += 1

    @contextlib.contextmanager
    def outage(self, *engines: Engine) -> Iterator[None]:
        pids, start = [engine.process.pid for engine in engines if engine.process], time.time()
        yield
        self.evidence.outages += [Outage(pid, start, time.time()) for pid in pids]

    async def kill(self, engine: Engine, span: float, chance: random.Random) -> None:
        while not engine.process:
            await asyncio.sleep(0.05)
        engine.kill()
        self.evidence.outages.append(Outage(engine.process.pid, time.time(), math.inf))

    async def stop(self, engine: Engine, span: float, chance: random.Random) -> None:
        while not engine.process:
            await asyncio.sleep(0.05)
        engine.signal(signal.SIGSTOP)
        with self.outage(engine):
            await asyncio.sleep(span)
        engine.signal(signal.SIGCONT)

    async def partition(self, engine: Engine, span: float, chance: random.Random) -> None:
        engine.relay.partition()
        with self.outage(engine):
            await asyncio.sleep(span)
        if chance.random() < 0.5:  # Otherwise all that was held up arrives, late.
            engine.relay.sever()
        engine.relay.heal()

    async def lost_reply(self, engine: Engine, span: float, chance: random.Random) -> None:
        # What only the write of a start, of an end and of a note has.
        lost = engine.relay.lose_commit_reply(
            chance.choice([b"confinement", b"confinement", b"duration_ms", b"is_note"]))
        while not lost.is_set():
            with contextlib.suppress(ConnectionError, ServerError):
                await self.provoke(engine)
            await asyncio.sleep(0.3)

    async def provoke(self, engine: Engine) -> None:
        """Gives an engine a write of each kind, since its clients may all be waiting."""
        session, call = f"{engine.name}-x", f"{engine.name}-{time.monotonic_ns()}"
        await self.note(engine, session, call)
        await self.send(engine, session, call, {"command": command(call, 0)})

    async def skew(self, engine: Engine, span: float, chance: random.Random) -> None:
        engine.set_clock(chance.choice([-1, 1]) * chance.choice([2, 30, 3600, 400 * 86400]))

    async def crash(self, engine: None, span: float, chance: random.Random) -> None:
        await asyncio.to_thread(self.cluster.primary.crash)
        with self.outage(*self.engines):
            await asyncio.sleep(span)
        await asyncio.to_thread(self.cluster.primary.start)

    async def failover(self, engine: None, span: float, chance: random.Random) -> None:
        # The standby falls behind first, so that the primary takes commits with it. Meanwhile the
        # engines' connections may break, or it may restart, which shows those commits to readers.
        self.cluster.replication.partition()
        await asyncio.sleep(span / 4)
        if (twist := chance.randrange(3)) == 1:
            for each in self.engines:
                each.relay.sever()
        elif twist == 2:
            await self.crash(None, 0, chance)
        await asyncio.sleep(span / 4)
        await asyncio.to_thread(self.cluster.fail_over)

    # The clients.

    def on(self, machine: str) -> list[Engine]:
        return [engine for engine in self.engines if engine.machine == machine]

    async def insist(self, attempt: Any, engines: list[Engine]) -> Any:
        """Tries the engines in turn until one answers, without waiting long for any."""
        tries: list[asyncio.Task[Any]] = []
        turns, give_up = itertools.cycle(engines), time.monotonic() + PATIENCE_S
        try:
            while time.monotonic() < give_up:
                if len(tries) < len(engines):
                    tries.append(asyncio.create_task(attempt(next(turns))))
                done, _ = await asyncio.wait(tries, timeout=1, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    tries.remove(task)
                    try:
                        return task.result()
                    except ServerError as error:
                        if error.code != "STORAGE":
                            raise
                    except ConnectionError:
                        pass
                    await asyncio.sleep(0.3)
            raise TimeoutError(f"no answer from {[engine.name for engine in engines]}")
        finally:
            for task in tries:  # Left to finish, since what they hear counts too.
                task.add_done_callback(lambda late: late.cancelled() or late.exception())

    async def create(self, session: str, machine: str) -> None:
        workspace = self.root / machine / session
        workspace.mkdir(parents=True)
        await self.insist(lambda engine: engine.request(
            "session/create", id=session, workspace=workspace, preset="workspace-write"),
            self.on(machine)[:1])

    async def send(self, engine: Engine, session: str, call: str, arguments: Any) -> Any:
        if engine.process:
            self.evidence.sends.setdefault(call, []).append((time.time(), engine.process.pid))
        self.trace("send", call, engine.name)
        result = await engine.request("tools/call", session=session, tool="bash", call_id=call,
                                      arguments=arguments, on_ask="defer")
        self.trace("hear", call, engine.name, result["status"], result["code"])
        if result["status"] != "pending":
            self.evidence.statuses.setdefault(call, []).append(result["status"])
        return result

    async def note(self, engine: Engine, session: str, name: str) -> None:
        """Appends an event of the host's. That is not safe to send twice, so it is sent once."""
        data = {"call_id": name, "is_note": True}
        reply = await engine.request("session/append", session=session,
                                     events=[{"type": "note", "data": data}])
        self.evidence.receipts.append(("note", {"call_id": name, "seq": reply["seq"]}))

    async def allow(self, engine: Engine, ask: str) -> None:
        try:
            await engine.request("approvals/decide", id=ask, outcome="allowed-once")
        except ServerError as error:
            if error.code != "ALREADY_DECIDED":
                raise
        self.evidence.receipts.append(("approval/decided", {"id": ask}))

    async def client(self, session: str, machine: str) -> None:
        chance = self.chance(session)
        kinds = deal(chance, ["short"] * 4 + ["long", "long", "job", "asking", "note", "note"])
        for number in itertools.count():
            await asyncio.sleep(chance.uniform(0, 0.6))
            if self.calm:
                return
            try:
                await self.work(next(kinds), session, f"{session}-{number}",
                                chance.sample(self.on(machine), len(self.on(machine))),
                                chance.sample(self.engines, len(self.engines)))
            except (ServerError, TimeoutError) as error:
                self.evidence.surprises.append(f"{session}-{number}: {error!r}")

    async def work(self, kind: str, session: str, call: str, local: list[Engine],
                   anywhere: list[Engine]) -> None:
        if kind == "note":
            with contextlib.suppress(ConnectionError, ServerError):
                await self.note(anywhere[0], session, call)
            return
        beats = 7 * LEASE_S if kind in ("long", "job") else 1
        arguments: dict[str, Any] = {"command": command(call, beats), "background": kind == "job"}
        if kind == "asking":  # An ask must follow a denial.
            arguments["command"] += f"; touch {self.root}/user/{call}"
            probe = {"command": f"touch {self.root}/user/{call}"}
            denied = await self.insist(lambda engine: engine.request(
                "tools/call", session=session, tool="bash", call_id=f"{call}-denied",
                arguments=probe), local)
            if denied["status"] != "failed":
                return
            arguments.update(write_paths=[self.root / "user"], justification="needed")

        def send(engine: Engine) -> Any:
            return self.send(engine, session, call, arguments)

        result = await self.insist(send, local)
        if result["status"] == "pending":
            await self.insist(lambda engine: self.allow(engine, result["approval"]["id"]), anywhere)
            result = await self.insist(send, local)
        if result["status"] not in ("ok", "interrupted"):
            self.evidence.surprises.append(f"{call}: {result['status']}: {result['text']}")

    async def collect(self, sessions: dict[str, str]) -> None:
        evidence = self.evidence
        await asyncio.sleep(1.5 * LEASE_S)  # Jobs end, and the last dead engine's lease runs out.
        for engine in self.engines:  # Each has recovered by itself, and closes what others left.
            for session in (f"{engine.name}-x", f"{engine.name}-y"):
                await self.work("short", session, f"{session}-last", [engine], [])
                if (heard := evidence.statuses[f"{session}-last"]) != ["ok"]:
                    evidence.surprises.append(f"{engine.name} has not recovered: {heard}")
            evidence.surprises += [f"{engine.name} ended with {end}" for end in engine.crashes]
        verdict = await self.insist(lambda engine: engine.request("audit/verify"), self.engines[:1])
        evidence.findings = verdict["findings"]
        evidence.events = json.loads(self.cluster.primary.sql(
            "SELECT json_agg(json_build_object('seq', seq, 'time', time, 'type', type,"
            " 'data', data::json, 'hash', hash)) FROM paddock.audit_events"))
        for suffix, times in (("runs", evidence.runs), ("beats", evidence.beats)):
            for file in self.root.glob(f"*/*/*.{suffix}"):
                if noted := list(map(float, file.read_text().split())):
                    times[file.stem] = noted
        evidence.end = time.time()
