"""Stands between the OpenAI Agents SDK and a model, and changes what passes in both directions.

Many providers send `call_0` in every message. Paddock would take the second for a resend, and the
SDK, which finds approvals and outputs by that id, would lose it. So each call's id gets a random
stamp as it leaves the model, and the stamp is Paddock's call id. It is stored with the message:
the same after a restart, and new after a regenerate. The provider gets its own ids back.
"""

from __future__ import annotations

import collections
import dataclasses
import re
import secrets
import string
from collections.abc import AsyncIterator
from typing import Any

from agents import ItemHelpers, Model, ModelResponse, OpenAIResponsesModel, UserError

from ._session import Session

Item = dict[str, Any]

_STAMP = re.compile(r"--([A-Za-z0-9]{9})\Z")  # Short, for a history that reaches another model.


def stamp_of(call_id: str) -> str:
    if found := _STAMP.search(call_id):
        return found[1]
    raise UserError(f"the call {call_id[:80]!r} did not come from this chat's model. Give the "
                    "model to the agent that open_chat gets, and not to RunConfig")


def _new_stamp() -> str:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))


class _Stamper:
    """For one response. A stream tells of each call several times, and always in one order."""

    def __init__(self) -> None:
        self._stamps: dict[tuple[str, int], str] = collections.defaultdict(_new_stamp)
        self._seen: collections.Counter[tuple[str, str]] = collections.Counter()

    def stamped(self, item: Any, occasion: str = "") -> Any:
        if item.type != "function_call":
            return item
        self._seen[occasion, item.call_id] += 1
        stamp = self._stamps[item.call_id, self._seen[occasion, item.call_id]]
        return item.model_copy(update={"call_id": f"{item.call_id}--{stamp}"})


class SessionModel(Model):
    def __init__(self, model: Model, session: Session, tools: set[str]) -> None:
        self._model = model
        self._session = session
        self._tools = tools
        # Of the calls of those tools, as the model wrote them, until they are prepared.
        self.arguments: dict[str, str] = {}

    async def close(self) -> None:
        await self._model.close()

    async def get_response(self, system_instructions: str | None, input: str | list[Any],
                           *args: Any, **kwargs: Any) -> ModelResponse:
        response = await self._model.get_response(
            system_instructions, await self._for_model(input, kwargs), *args, **kwargs)
        return dataclasses.replace(response, output=self._for_sdk(response.output, _Stamper()))

    async def stream_response(self, system_instructions: str | None, input: str | list[Any],
                              *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        stamper = _Stamper()
        event: Any
        async for event in self._model.stream_response(
                system_instructions, await self._for_model(input, kwargs), *args, **kwargs):
            if item := getattr(event, "item", None):
                event = event.model_copy(update={"item": stamper.stamped(item, event.type)})
            elif (response := getattr(event, "response", None)) and response.output:
                output = self._for_sdk(response.output, stamper, event.type)
                event = event.model_copy(
                    update={"response": response.model_copy(update={"output": output})})
            yield event

    def _for_sdk(self, output: list[Any], stamper: _Stamper, occasion: str = "") -> list[Any]:
        output = [stamper.stamped(item, occasion) for item in output]
        self.arguments.update((item.call_id, item.arguments) for item in output
                              if item.type == "function_call" and item.name in self._tools)
        return output

    async def _for_model(self, input: str | list[Any], request: dict[str, Any]) -> list[Any]:
        items: list[Any] = ItemHelpers.input_to_new_input_list(input)
        if new_turn := _user_has_spoken(items):
            await self._session.turn()
        items = list(map(_unstamped, items))
        if not isinstance(self._model, OpenAIResponsesModel):
            items = _with_images_from_user(items)
        # The SDK stores nothing that is added here. So the policy leads every request, where it
        # keeps a cached prefix valid, unless the provider holds the history.
        if request.get("previous_response_id") or request.get("conversation_id"):
            policy = await self._session.context(force=new_turn)
            return [*items, {"role": "user", "content": policy}] if policy else items
        return [{"role": "user", "content": await self._session.context(force=True)}, *items]


def _user_has_spoken(items: list[Item]) -> bool:
    """Whether a user's message came after the last call that this model made."""
    for item in reversed(items):
        if item.get("role") == "user":
            return True
        if _STAMP.search(item.get("call_id") or ""):
            break
    return False


def _unstamped(item: Item) -> Item:
    return {**item, "call_id": _STAMP.sub("", item["call_id"])} if item.get("call_id") else item


def _with_images_from_user(items: list[Item]) -> list[Item]:
    """A chat completion's tool message holds only text, so images follow a step's last one."""
    moved: list[Item] = []
    images: list[Item] = []
    for item in [*items, {}]:
        if item.get("type") != "function_call_output":
            if images:
                moved.append({"role": "user", "content": images})
            images = []
        elif isinstance(parts := item["output"], list):
            images += [part for part in parts if part["type"] == "input_image"]
            item = {**item, "output": [part for part in parts if part["type"] != "input_image"]}
        moved.append(item)
    return moved[:-1]
