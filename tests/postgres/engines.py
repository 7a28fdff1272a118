"""Engines that share a database and nothing else."""

from __future__ import annotations

import fcntl
from pathlib import Path
from typing import Any

from harness import ProgramTest, Server
from relay import Relay
from servers import Postgres

# It holds a lock on the file `held` for as long as any of it lives, and ignores all but SIGKILL.
HOLD = "trap '' TERM; echo >>runs; exec 9>>held; flock 9; touch up; sleep 600"


def is_held(workspace: Path) -> bool:
    with open(workspace / "held") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class FleetTest(ProgramTest):
    server: Postgres

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = Postgres()
        cls.addClassCleanup(cls.server.close)

    def setUp(self) -> None:
        super().setUp()
        self.database = self.server.new_database()
        self.relay = Relay(self.server.port)
        self.addCleanup(self.relay.close)
        self.become("a")

    def become(self, machine: str, port: int | None = None) -> None:
        """Later programs run as on that machine."""
        self.env |= {"PADDOCK_STORE": self.server.url(self.database, port=port),
                     "PADDOCK_MACHINE": machine, "PADDOCK_HOME": str(self.root / machine)}

    def engine(self, machine: str = "a", *, relayed: bool = False) -> Server:
        self.become(machine, self.relay.port if relayed else None)
        engine = self.serve()
        self.become("a")
        self.addCleanup(self.relay.heal)
        engine.request("version")
        return engine

    @staticmethod
    def create(engine: Server, **options: Any) -> str:
        return str(engine.request("session/create", **options)["id"])

    @staticmethod
    def call(session: str, command: str, call_id: str | None = None,
             **arguments: Any) -> dict[str, Any]:
        """The parameters of `tools/call`."""
        named = {"call_id": call_id} if call_id else {}
        return {"session": session, "tool": "bash", **named,
                "arguments": {"command": command, **arguments}}

    def assert_verified(self) -> None:
        verdict = self.json("verify")
        self.assertTrue(verdict.get("ok"), verdict)
