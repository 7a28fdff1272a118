"""Usage: host.py say TEXT | host.py allow ASK | host.py reject ASK. It works in ./work."""

import asyncio
import sys
from pathlib import Path

from agents import Agent, Runner
from paddock import Paddock
from paddock.openai_agents import open_chat


async def main(verb: str, text: str, stored: Path = Path("run.json")) -> None:
    async with Paddock() as paddock:
        chat = await open_chat(paddock, Agent("bot"), id="c1", workspace="work", preset="read-only")
        if verb == "say":
            await chat.session.append("chat/message", {"role": "user", "text": text})  # For replay.
        else:
            await paddock.decide(text, "allowed-once" if verb == "allow" else "rejected")
        start = text if verb == "say" else await chat.resume(stored.read_text())
        result = await Runner.run(chat.agent, start)
        if result.interruptions:
            stored.write_text(result.to_state().to_string())
        print(ascii(await chat.session.asks() or result.final_output))


asyncio.run(main(sys.argv[1], sys.argv[2]))
