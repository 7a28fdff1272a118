"""mypy --strict on the installed package, on what uses it, and on mistakes that it must catch."""

import subprocess
import sys

from installed import ROOT, SITE, ClientTest

# An ignore that is not needed is an error under --strict.
USES = """
from pathlib import Path
from typing_extensions import assert_type
import paddock
from paddock import blocking, protocol

def show(ask: paddock.Ask) -> None: ...

async def with_asyncio(client: paddock.Paddock) -> None:
    session = await client.session(workspace=Path("w"), read=["/opt"], limits={"tasks": 9})
    assert_type((await session.call("bash", {}))["exit_code"], int | None)
    assert_type(await client.request("session/events", session="s", from_=1), list[paddock.Event])
    client.on("approval/asked", show)
    client.on("job/ended", show)  # type: ignore[call-overload]
    await client.request("session/get")  # type: ignore[call-overload]
    await client.request("session/got", session="s")  # type: ignore[call-overload]
    await client.session(isolate=True)  # type: ignore[call-arg]
    await client.decide("a", "yes")  # type: ignore[arg-type]

def without() -> None:
    with blocking.Paddock(home="h") as client:
        session = client.session(preset="read-only")
        assert_type(session, blocking.Session)
        assert_type(session.call("bash", "{}", call_id="c"), paddock.CallResult)
        assert_type(next(session.events(follow=True)), paddock.Event)
        assert_type(client.request("session/get", session="s"), protocol.Session)
        session.call("bash", on_ask="never")  # type: ignore[arg-type]
        client.session(isolate=True)  # type: ignore[call-arg]
    blocking.Paddock(house="h")  # type: ignore[call-arg]
"""


class Types(ClientTest):
    def test_they_hold(self):
        (self.root / "uses.py").write_text(USES)
        users = "examples/chat/chat.py", "examples/agents-python/host.py", "clients/python/bench.py"
        done = subprocess.run(
            [sys.executable, "-m", "mypy", "--strict", "--python-version=3.10",
             "--cache-dir=/dev/null", SITE / "paddock", "uses.py",
             *(ROOT / "tools" / path for path in users)],
            cwd=self.root, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
