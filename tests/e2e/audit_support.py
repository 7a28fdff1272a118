"""What the audit tests share: a session with a little of everything, and ways to forge logs."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sqlite3
import subprocess
from pathlib import Path
from typing import Any

from harness import ProgramTest

Event = dict[str, Any]


def canonical(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def hash_of(before: str, event: Event) -> str:
    parts = (before, event["seq"], event["time"], event["type"], canonical(event["data"]))
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()


def rechained(events: list[Event]) -> list[Event]:
    """The events renumbered and hashed afresh, as a forger who knows the format would."""
    result: list[Event] = []
    for seq, event in enumerate(events):
        numbered = dict(event, seq=seq)
        result.append(dict(numbered, hash=hash_of(result[-1]["hash"] if result else "", numbered)))
    return result


def zstd(content):
    return subprocess.run(["zstd", "-q"], input=content, capture_output=True, check=True).stdout


def as_lines(rows: list[Any]) -> bytes:
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


class AuditTest(ProgramTest):
    def export(self, session: str) -> list[Event]:
        lines = self.paddock("export", session).stdout.split("\n")
        return [json.loads(line) for line in lines[:-1]]

    def file(self, content: bytes) -> Path:
        (self.root / "input").write_bytes(content)
        return self.root / "input"

    def load(self, content: bytes, *flags: Any) -> Any:
        return self.json("import", self.file(content), *flags)

    def approved(self, session: str, command: str, *request: Any, by: str = "reviewer",
                 answer: tuple[str, ...] = ("allow",)) -> dict[str, Any]:
        """Has `command` denied, asks for `request`, answers, and returns the retry's result."""
        self.assertTrue(self.bash(session, command)["sandbox"]["denied"])
        retry = (*request, "--justification", "it is needed", "--on-ask", "defer")
        waiting = self.bash(session, command, *retry)
        self.assert_ended(waiting, "pending")
        self.json("approvals", *answer, waiting["approval"]["id"], "--by", by)
        return self.bash(session, command, *retry, "--call-id", waiting["call_id"])

    def tamper(self, *statements: str) -> None:
        """Changes the log as someone with write access to the file could."""
        with contextlib.closing(sqlite3.connect(self.state / "log.db")) as log, log:
            triggers = log.execute(
                "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'").fetchall()
            for name, _ in triggers:
                log.execute(f"DROP TRIGGER {name}")
            for statement in (*statements, *(sql for _, sql in triggers)):
                log.execute(statement)

    def forge(self, chain: str, kind: str, data: dict[str, Any], time: int = 0) -> None:
        """Appends a well-chained event behind the engine's back."""
        with contextlib.closing(sqlite3.connect(self.state / "log.db")) as log, log:
            seq, before = log.execute(
                "SELECT max(seq) + 1, hash FROM audit_events WHERE session = ?", [chain]).fetchone()
            event = {"seq": seq, "time": time, "type": kind, "data": data}
            log.execute("INSERT INTO events (session, seq, time, type, data, hash) "
                        "SELECT id, ?, ?, ?, ?, ? FROM sessions WHERE name = ?",
                        [seq, time, kind, canonical(data), hash_of(before, event), chain])

    def findings(self, *words: Any) -> list[tuple[str, int | None, str]]:
        verdict = self.json("verify", *words)
        self.assertEqual(verdict["ok"], not verdict["findings"], verdict)
        return [(found["session"], found["seq"], found["kind"]) for found in verdict["findings"]]
