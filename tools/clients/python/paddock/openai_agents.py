"""Paddock's tools for an agent of the OpenAI Agents SDK (`pip install paddock[openai-agents]`).

    chat = await open_chat(paddock, Agent(name="helper"), id="chat-17", workspace="/srv/17")
    result = await Runner.run(chat.agent, "Build it.")

An ask interrupts the run. Store `result.to_state().to_string()`, answer with `Paddock.decide`, and
go on with `Runner.run(chat.agent, await chat.resume(stored))`, in this process or another.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from agents import (
    Agent, FunctionTool, FunctionToolResult, Model, ModelProvider, MultiProvider, RunContextWrapper,
    RunState, ToolOutputImage, ToolOutputText, ToolsToFinalOutputResult, UserError)
from agents.tool_context import ToolContext

from . import protocol
from ._client import Paddock
from ._errors import PaddockError
from ._openai_model import SessionModel, stamp_of
from ._session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Chat", "open_chat"]


async def open_chat(paddock: Paddock, agent: Agent[Any], *,
                    model_provider: ModelProvider | None = None,
                    **options: Unpack[protocol.SessionCreateParams]) -> Chat:
    """Makes or opens a session, as `Paddock.session` does, and gives `agent` its tools.

    The session needs a `workspace`, and is isolated unless `isolated=False`. `model_provider`
    resolves the agent's model, if that is a name.
    """
    if not isinstance(paddock, Paddock):
        raise TypeError("a chat needs paddock.Paddock, the client for asyncio")
    if not options.get("workspace"):  # The server's default is the host's own directory.
        raise PaddockError("INVALID_ARGUMENTS", "a chat needs a workspace")
    if options.get("isolated") is None:
        options["isolated"] = True
    session = await paddock.session(**options)
    surface = (await session.info())["surface"]
    schemas = await paddock.request("tools/list", format="openai-responses", surface=surface)
    model = agent.model
    if not isinstance(model, Model):
        model = (model_provider or MultiProvider()).get_model(model)
    return Chat(session, agent, model, schemas)


class _LastWords(str):
    """The output of a call that ends the turn."""


class Chat:
    """`agent` is a copy of the one given, for this `session` alone. Get one from `open_chat`."""

    def __init__(self, session: Session, agent: Agent[Any], model: Model,
                 schemas: list[dict[str, Any]]) -> None:
        self.session = session
        self._names = {schema["name"] for schema in schemas}
        self._model = SessionModel(model, session, self._names)
        self._behavior = agent.tool_use_behavior
        if taken := self._names & {tool.name for tool in agent.tools}:
            raise UserError(f"Paddock has tools of these names too: {', '.join(sorted(taken))}")
        self.agent = agent.clone(model=self._model, tool_use_behavior=self._after_tools,
                                 tools=[*agent.tools, *map(self._tool, schemas)])

    async def resume(self, stored: str | RunState[Any]) -> RunState[Any]:
        """The state to run on from. Calls whose asks have ended in the log proceed.

        An allowed one runs, once, and the model hears of any other end. The rest interrupt again.
        """
        state = stored if isinstance(stored, RunState) else (
            await RunState.from_string(self.agent, stored))
        for item in state.get_interruptions():
            if (tool := item.name or "") in self._names and item.agent.name == self.agent.name:
                if not await self._waits(tool, item.arguments or "{}", item.call_id or ""):
                    state.approve(item)
        return state

    async def _waits(self, tool: str, arguments: str, call_id: str) -> bool:
        prepared = await self.session.prepare(tool, arguments, call_id=stamp_of(call_id))
        return prepared["result"] is not None and prepared["result"]["status"] == "pending"

    def _tool(self, schema: Mapping[str, Any]) -> FunctionTool:
        name = schema["name"]

        async def needs_approval(_: RunContextWrapper[Any], parsed: Any, call_id: str) -> bool:
            # The SDK gives {} for text that is no JSON, and Paddock would hold the call to that.
            written = self._model.arguments.pop(call_id, None)
            return await self._waits(name, written or json.dumps(parsed), call_id)

        async def invoke(context: ToolContext[Any], arguments: str) -> object:
            result = await self.session.call(
                name, arguments or "{}", call_id=stamp_of(context.tool_call_id), on_ask="defer")
            if result["status"] == "pending":
                raise UserError(f"the run's state approves a call of {name}, but the log has no "
                                "answer to its ask. Answer with Paddock.decide, then Chat.resume")
            return _output_of(result)

        return FunctionTool(name, schema["description"], schema["parameters"], invoke,
                            strict_json_schema=False, needs_approval=needs_approval)

    async def _after_tools(self, context: RunContextWrapper[Any],
                           results: list[FunctionToolResult]) -> ToolsToFinalOutputResult:
        """Honours `stop_turn`, and otherwise the agent's own `tool_use_behavior`."""
        behavior = self._behavior
        last = [result for result in results if isinstance(result.output, _LastWords)]
        if not last and callable(behavior):
            verdict = behavior(context, results)
            return await verdict if inspect.isawaitable(verdict) else verdict
        if behavior == "stop_on_first_tool":
            last += results
        elif isinstance(behavior, dict):
            last += [each for each in results if each.tool.name in behavior["stop_at_tool_names"]]
        return ToolsToFinalOutputResult(bool(last), last[0].output if last else None)


def _output_of(result: protocol.CallResult) -> object:
    if result["stop_turn"]:
        return _LastWords(result["text"])
    images = [ToolOutputImage(image_url=f"data:{image['media_type']};base64,{image['data']}")
              for image in result["images"]]
    return [ToolOutputText(text=result["text"]), *images] if images else result["text"]
