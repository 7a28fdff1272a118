"""What a fault run leaves behind, and the promises that it is held to. Times are in seconds."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterator
from typing import Any

Event = dict[str, Any]


@dataclasses.dataclass
class Outage:
    """A span in which a process could not renew its lease."""

    pid: int
    start: float
    end: float


@dataclasses.dataclass
class Evidence:
    lease_s: float
    start: float = 0
    end: float = 0
    faults: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    outages: list[Outage] = dataclasses.field(default_factory=list)
    # From the clients. For each call, when it was sent to which process, and the statuses heard.
    sends: dict[str, list[tuple[float, int]]] = dataclasses.field(default_factory=dict)
    statuses: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    # The type of each other event that was acknowledged, and some of what it must hold.
    receipts: list[tuple[str, dict[str, Any]]] = dataclasses.field(default_factory=list)
    surprises: list[str] = dataclasses.field(default_factory=list)
    # From the disk. For each call, when its command began, and when it showed that it was alive.
    runs: dict[str, list[float]] = dataclasses.field(default_factory=dict)
    beats: dict[str, list[float]] = dataclasses.field(default_factory=dict)
    # From the log.
    events: list[Event] = dataclasses.field(default_factory=list)
    findings: list[Any] = dataclasses.field(default_factory=list)

    def by_call(self, kind: str) -> dict[str, list[Event]]:
        found = collections.defaultdict(list)
        for event in self.events:
            if event["type"] == kind:
                found[event["data"]["call_id"]].append(event)
        return found

    def lapses(self) -> Iterator[tuple[str, float]]:
        """The commands whose engine's lease ran out after they began, and by when at the latest."""
        for call, (began, *_) in self.runs.items():
            owners = {pid for sent, pid in self.sends[call] if sent < began}
            for outage in self.outages:
                deadline = outage.start + self.lease_s
                if owners == {outage.pid} and began < deadline < outage.end:
                    yield call, deadline


def repeated(evidence: Evidence) -> Iterator[str]:
    for call, runs in evidence.runs.items():
        if len(runs) > 1:
            yield f"{call} ran {len(runs)} times"
    for kind in ("tool/start", "tool/result", "job/start", "job/end", "approval/decided", "note"):
        for call, events in evidence.by_call(kind).items():
            if len(events) > 1:
                yield f"{call} has {len(events)} events of the type {kind}"


def unlogged(evidence: Evidence) -> Iterator[str]:
    starts = evidence.by_call("tool/start")
    for call, runs in evidence.runs.items():
        if not any(start["time"] / 1000 <= runs[0] for start in starts[call]):
            yield f"{call} ran before any start was logged"
    for start, end in (("tool/start", "tool/result"), ("job/start", "job/end")):
        for call in evidence.by_call(start).keys() - evidence.by_call(end).keys():
            yield f"{call} has no {end}"


def outlived(evidence: Evidence) -> Iterator[str]:
    ends = {**evidence.by_call("tool/result"), **evidence.by_call("job/end")}
    limits = [(call, "its lease", deadline) for call, deadline in evidence.lapses()]
    limits += [(call, "its logged end", (end[0]["time"] + 1) / 1000) for call, end in ends.items()]
    for call, what, limit in limits:
        if (late := max(evidence.beats.get(call, []), default=0) - limit) > 0:
            yield f"{call} was alive {late:.3f} s after {what}"


def lost(evidence: Evidence) -> Iterator[str]:
    results, jobs = evidence.by_call("tool/result"), evidence.by_call("job/start")
    for call, heard in evidence.statuses.items():
        logged = {result["data"]["status"] for result in results[call]}
        if set(heard) != logged:
            yield f"{call} was answered with {heard}, and the log has {logged or 'nothing'}"
        elif logged == {"ok"} and call not in evidence.runs and call not in jobs:
            yield f"{call} is ok and never ran"
    for kind, fields in evidence.receipts:
        if not any(fields.items() <= {**event, **event["data"]}.items()
                   for event in evidence.events if event["type"] == kind):
            yield f"the log has no {kind} with {fields}"


def misdated(evidence: Evidence) -> Iterator[str]:
    for event in evidence.events:
        if not evidence.start <= event["time"] / 1000 <= evidence.end:
            yield f"{event['type']} {event['hash']} does not have the server's time"


def violations(evidence: Evidence) -> dict[str, list[str]]:
    """The broken promises, by the name of the check."""
    found = {check.__name__: list(check(evidence))
             for check in (repeated, unlogged, outlived, lost, misdated)}
    found.update(verify=evidence.findings, surprises=evidence.surprises)
    return {name: problems for name, problems in found.items() if problems}
