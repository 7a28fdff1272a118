"""What the audit tests share: a session with a little of everything, and ways to forge logs."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sqlite3
from pathlib import Path
from typing import Any

from harness import ProgramTest

Event = dict[str, Any]


def rechained(events: list[Event]) -> list[Event]:
    """The events renumbered and hashed afresh, as a forger who knows the format would."""
    result: list[Event] = []
    for event in events:
        data = json.dumps(event["data"], ensure_ascii=False, separators=(",", ":"), sort_keys=True)
        before = result[-1]["hash"] if result else ""
        text = f"{before}\n{len(result)}\n{event['time']}\n{event['type']}\n{data}"
        result.append(dict(event, seq=len(result), hash=hashlib.sha256(text.encode()).hexdigest()))
    return result


def as_lines(rows: list[Any]) -> bytes:
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


class AuditTest(ProgramTest):
    def export(self, session: str) -> list[Event]:
        return [json.loads(line) for line in self.paddock("export", session).stdout.split("\n")[:-1]]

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
            triggers = log.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'")
            for (name,) in triggers.fetchall():
                log.execute(f"DROP TRIGGER {name}")
            for statement in statements:
                log.execute(statement)

    def findings(self, *words: Any) -> list[tuple[str, int | None, str]]:
        verdict = self.json("verify", *words)
        self.assertEqual(verdict["ok"], not verdict["findings"], verdict)
        return [(found["session"], found["seq"], found["kind"]) for found in verdict["findings"]]
