"""A small chat backend: a model behind an OpenAI-compatible endpoint, with Paddock as its tools.

It needs the `paddock` package and no framework. Each line of standard input is a user's message.
If the endpoint needs a key, set CHAT_API_KEY.
"""

import argparse
import asyncio
import http.client
import json
import os
import sys
import urllib.error
import urllib.request
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from paddock import Ask, CallResult, Outcome, Paddock, PaddockError, Session

Message = dict[str, Any]
Approver = Callable[[Ask], Awaitable[Outcome]]

SYSTEM_PROMPT = "You help with the project in your workspace. Use the tools to do the work."
MAX_STEPS = 50


class ModelError(Exception):
    pass


@dataclass(frozen=True)
class Model:
    endpoint: str
    name: str
    key: str | None

    def complete(self, messages: list[Message], tools: list[Any]) -> Message:
        """The model's next message, whole: providers want its reasoning and signatures back."""
        body = json.dumps({"model": self.name, "messages": messages, "tools": tools}).encode()
        url = self.endpoint.rstrip("/") + "/chat/completions"
        try:
            request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
            if self.key:
                request.add_unredirected_header("Authorization", f"Bearer {self.key}")
            with urllib.request.urlopen(request, timeout=600) as response:
                message = json.load(response)["choices"][0]["message"]
            for call in message.get("tool_calls") or ():
                _ = call["id"], call["function"]["name"], call["function"]["arguments"]
            given = {key: value for key, value in message.items() if value not in (None, [])}
            return {"role": "assistant", "content": "", **given}
        except urllib.error.HTTPError as error:
            detail = error.read(500).decode(errors="replace")
            raise ModelError(f"{url} answered {error.code}: {detail}") from error
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise ModelError(f"no answer from {url}: {error}") from error
        except (LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"the answer from {url} is no chat completion") from error


class Conversation:
    """One user's chat and its session. Many can share a Paddock."""

    def __init__(self, session: Session, model: Model, approver: Approver) -> None:
        self._session = session
        self._model = model
        self._approver = approver
        self._messages: list[Message] = [{"role": "system", "content": SYSTEM_PROMPT}]

    async def turn(self, text: str) -> str:
        """Runs the model and its tool calls until it has a reply to `text`."""
        await self._session.turn()
        await self._tell_policy()
        await self._record({"role": "user", "content": text})
        tools = await self._session.paddock.request("tools/list", format="openai")
        for _ in range(MAX_STEPS):
            reply = await asyncio.to_thread(self._model.complete, self._messages, tools)
            seq = await self._record(reply)
            if "tool_calls" not in reply:
                return str(reply["content"])
            if not await self._run_tools(reply["tool_calls"], seq):
                return "[stopped: the model kept repeating a refused call]"
            await self._tell_policy()
        return f"[stopped after {MAX_STEPS} steps]"

    async def _tell_policy(self) -> None:
        """Appended, so that a cached prefix stays valid. Not all providers take `system` here."""
        if policy := await self._session.context():
            self._messages.append({"role": "user", "content": policy})

    async def _record(self, message: Message) -> int:
        """Adds a message to the chat, and to the session's log for its auditor."""
        self._messages.append(message)
        return await self._session.append("chat/message", message)

    async def _run_tools(self, calls: list[Any], seq: int) -> bool:
        """Gives every call a result, as the API demands. Returns whether the turn may go on."""
        go_on = True
        images = []
        for index, call in enumerate(calls):
            text = "Not run: the turn was stopped."
            if go_on:
                # Some endpoints reuse their own ids, which Paddock would take for resends.
                result = await self._run_tool(call["function"], f"{seq}-{index}")
                text, go_on = result["text"], not result["stop_turn"]
                images += result["images"]
            self._messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        if images:  # A tool's message holds only text.
            urls = [f"data:{image['media_type']};base64,{image['data']}" for image in images]
            parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
            self._messages.append({"role": "user", "content": parts})
        return go_on

    async def _run_tool(self, function: dict[str, Any], call_id: str) -> CallResult:
        while True:
            result = await self._session.call(
                function["name"], function["arguments"], call_id=call_id, on_ask="defer")
            if result["status"] != "pending" or not (ask := result["approval"]):
                return result
            # The ask is in the log, so the answer and the resend could come from any worker.
            await self._session.paddock.decide(ask["id"], await self._approver(ask))


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal escaped, bar newlines."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def read_line(prompt: str) -> str | None:
    """Blocks the loop, which here has only this one user to serve."""
    try:
        return input(prompt)
    except EOFError:
        return None


async def ask_the_terminal(ask: Ask) -> Outcome:
    shown = {"Request": ask["summary"], "Tool": ask["tool"], "Directory": ask["workdir"],
             "Arguments": json.dumps(ask["arguments"], ensure_ascii=False),
             "Reason": ask["justification"], "Change": ask["diff"]}
    for label, text in shown.items():
        if text:
            print(f"{label + ':':11}" + printable(text).replace("\n", "\n         | "))
    answer = read_line("Allow once? [y/N] ") or ""
    return "allowed-once" if answer.strip().lower() in ("y", "yes") else "rejected"


async def chat(options: argparse.Namespace) -> None:
    # Taken out of the environment, which the server and its commands have no need of.
    model = Model(options.endpoint, options.model, os.environ.pop("CHAT_API_KEY", None))
    async with Paddock() as paddock:
        session = await paddock.session(workspace=options.workspace, preset=options.preset)
        print(f"Session {session.id}; see it with: paddock replay {session.id}")
        conversation = Conversation(session, model, ask_the_terminal)
        while (line := read_line("> ")) is not None:
            if line.strip():
                print(printable(await conversation.turn(line)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endpoint", required=True, help="the URL before /chat/completions")
    parser.add_argument("--model", required=True, help="the model's name at that endpoint")
    parser.add_argument("--workspace", default=".", help="default: the current directory")
    parser.add_argument("--preset", help="default: the configured one")
    try:
        asyncio.run(chat(parser.parse_args()))
    except (ModelError, PaddockError, OSError, ValueError) as error:
        sys.exit(f"chat: {printable(str(error))}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
