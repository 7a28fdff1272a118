"""What the tests of replay and of its page share."""

from __future__ import annotations

from typing import Any

from audit_support import AuditTest, as_lines, rechained
from harness import wait_until

TRACEPARENT = f"00-{'a' * 32}-{'b' * 16}-01"
CONNECTIONS = [
    {"host": "api.test:443", "count": 2, "bytes_out": 30, "bytes_in": 400, "credential": "TOKEN"}]
REACHED = "api.test:443: 2 connections, 30 bytes out, 400 in, with the credential TOKEN"


class ReplayTest(AuditTest):
    def text(self, session: str, *flags: Any) -> str:
        return self.paddock("replay", session, *flags).stdout

    def calls(self, session: str, *flags: Any) -> list[dict[str, Any]]:
        return self.json("replay", session, *flags)["calls"]

    def outcomes(self, session: str, *flags: Any) -> list[str]:
        return [call["outcome"] for call in self.calls(session, *flags)]

    def append(self, session: str, *events: tuple[str, dict[str, Any]]) -> None:
        server = self.serve()
        server.request("session/append", session=session,
                       events=[{"type": kind, "data": data} for kind, data in events])
        server.finish()

    def say(self, session: str, text: str, **more: str) -> None:
        """Begins a turn with a user's message."""
        self.json("session", "turn", session)
        self.append(session, ("chat/message", {"role": "user", "text": text, **more}))

    def ask(self, session: str, command: str, justification: str = "it is needed") -> str:
        """Has `command` denied in a read-only session, and returns the id of its retry's ask."""
        self.bash(session, command)
        return self.bash(session, command, "--escalate", "workspace-write", "--on-ask", "defer",
                         "--justification", justification)["approval"]["id"]

    def job(self, session: str, command: str) -> None:
        """Runs a background job to its end."""
        server = self.serve()
        server.request("tools/call", session=session, tool="bash",
                       arguments={"command": command, "background": True})
        wait_until(lambda: self.calls(session)[-1]["job_status"] != "running")
        server.finish()

    def with_connections(self) -> str:
        """Imports a session whose one call used a credential, which was then revoked."""
        session = self.new_session()
        self.bash(session, "true", "--traceparent", TRACEPARENT)
        *start, call, started, result = self.export(session)
        result["data"]["connections"] = CONNECTIONS
        actor = {"name": "TOKEN", "by": "ops", "uid": 0}
        bound = dict(call, type="sandbox/credential", data={**actor, "hosts": ["api.test"]})
        revoked = dict(result, type="sandbox/credential-revoke", data=actor)
        events = [*start, bound, call, started, result, revoked]
        return self.load(as_lines(rechained(events)), "--id", "connected")["id"]

    def forge_last_result(self, session: str) -> tuple[int, int]:
        """Edits the log's last tool/result. Returns the seq of its call, and its own."""
        call, result = self.calls(session)[-1]["seq"], self.export(session)[-1]["seq"]
        self.tamper("UPDATE events SET data = replace(data, 'forged', 'honest') "
                    f"WHERE seq = {result} AND type = 'tool/result'")
        return call, result
