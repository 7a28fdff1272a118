"""Lets a model run commands and edit files, confined and logged.

    async with Paddock(home="/var/lib/bot") as paddock:
        session = await paddock.session(workspace="/srv/app", preset="read-only")
        result = await session.call("bash", {"command": "make"})

`paddock.blocking` has the same without asyncio, `paddock.openai_agents` an adapter, and
`paddock.protocol` the types of all that is sent and received.
"""

from ._client import PROGRAM, Paddock
from ._errors import PaddockError
from ._session import Session
from ._stream import Stream
from .protocol import VERSION, Ask, CallResult, Event, Outcome, ToolInvocation, ToolOutput

__version__ = VERSION
__all__ = [
    "PROGRAM", "Ask", "CallResult", "Event", "Outcome", "Paddock", "PaddockError", "Session",
    "Stream", "ToolInvocation", "ToolOutput",
]
