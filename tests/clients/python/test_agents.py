"""The adapter with the real OpenAI Agents SDK, against a scripted endpoint."""

import ast
import asyncio
import base64
import json
import os
import sys

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

import agents  # noqa: E402
import httpx  # noqa: E402
import openai  # noqa: E402
from agents import Agent, Runner, RunState, UserError  # noqa: E402

from endpoint import Endpoint, calls, says  # noqa: E402
from installed import RETRY, ROOT, WRITE, ClientTest  # noqa: E402

from paddock.openai_agents import open_chat  # noqa: E402

agents.set_trace_processors([])


class AgentsTest(ClientTest):
    kind = agents.OpenAIChatCompletionsModel

    def setUp(self):
        super().setUp()
        self.endpoint = Endpoint(self)
        self.told = self.endpoint.told

    def model(self):
        api = openai.AsyncOpenAI(base_url=self.endpoint.url, api_key="k", max_retries=0,
                                 http_client=httpx.AsyncClient(trust_env=False))
        self._clients.append(api)
        return self.kind("scripted", api)

    def chat(self, client=None, agent={}, **options):
        return open_chat(client or self.client, Agent("bot", model=self.model(), **agent),
                         id="chat", workspace=self.workspace, preset="read-only", **options)

    async def run_agent(self, chat, start, *script, **options):
        self.endpoint.script += script
        return await Runner.run(chat.agent, start, **options)

    async def until_asked(self):
        """Returns the stored run and its ask, and forgets all else as a killed worker would."""
        chat = await self.chat(self.new_client())
        result = await self.run_agent(chat, "Leave a note.", calls(WRITE), calls(RETRY))
        (ask,) = await chat.session.asks()
        self.signal_server()
        self.assertIn("denied under read-only", self.told("tool")[0])
        self.assertEqual((len(result.interruptions), self.note.exists()), (1, False))
        return result.to_state().to_string(), ask["id"]

    async def go_on(self, stored, *script, client=None):
        chat = await self.chat(client)
        return await self.run_agent(chat, await chat.resume(stored), *script)


class Opening(AgentsTest):
    async def test_a_chat_never_defaults_to_the_directory_of_its_host(self):
        await self.assert_fails(open_chat(self.client, Agent("bot", model=self.model())),
                                "INVALID_ARGUMENTS", "workspace")
        self.assertEqual(await self.client.request("session/list"), [])


class EachApi:
    """What must hold for both of the SDK's models, streamed or not."""

    async def test_an_allowed_call_runs_after_a_kill(self):
        stored, ask = await self.until_asked()
        await self.client.decide(ask, "allowed-once")
        result = await self.go_on(stored, says("Done."))

        self.assertEqual((result.final_output, self.note.read_text()), ("Done.", "hello\n"))
        self.assertEqual(len(self.told("tool")), 2)
        self.assertTrue(self.json("verify")["ok"])

    async def test_call_0_in_every_message_is_a_new_call_and_goes_back_as_it_came(self):
        chat = await self.chat()
        count = {"command": "echo >>$TMPDIR/n; wc -l <$TMPDIR/n"}
        first = await self.run_agent(chat, "One.", calls(count), calls(count), says("1"))
        history = [*first.to_input_list(), {"role": "user", "content": "Two."}]
        await self.run_agent(chat, history, calls(count), says("2"))
        self.assertEqual([text.strip() for text in self.told("tool")], ["1", "2", "3"])

        await self.run_agent(chat, history, calls(count), says("Regenerated."))
        self.assertEqual([text.strip() for text in self.told("tool")], ["1", "2", "4"])
        self.assertEqual(json.dumps(self.endpoint.requests[-1]).count('"call_0"'), 6)
        self.assertEqual([e["type"] async for e in chat.session.events()].count("turn/start"), 3)

    async def test_two_calls_with_one_id_in_a_message_both_run(self):
        await self.run_agent(await self.chat(), "Go.",
                             calls({"command": "echo a"}, {"command": "echo b"}), says("Done."))
        self.assertEqual([text.strip() for text in self.told("tool")], ["a", "b"])

    async def test_an_image_reaches_the_model(self):
        image = (ROOT / "docs/report.png").read_bytes()
        (self.workspace / "plot.png").write_bytes(image)
        await self.run_agent(await self.chat(), "Look.",
                             calls({"path": "plot.png"}, tool="read_file"), says("Nice."))
        role = "tool" if self.kind is agents.OpenAIResponsesModel else "user"
        self.assertTrue(f"data:image/png;base64,{base64.b64encode(image).decode()}"
                        in json.dumps(self.told(role)[-1]))

    async def test_a_model_that_repeats_a_denied_call_is_stopped(self):
        result = await self.run_agent(await self.chat(), "Go.", *[calls(WRITE)] * 6)
        self.assertEqual(len(self.endpoint.requests), 5)
        self.assertIn("denied", result.final_output)

    async def test_faulty_arguments_go_back_to_the_model(self):
        await self.run_agent(await self.chat(), "Go.", calls('{"path": ', tool="list_files"),
                             calls("", tool="job_list"), says("Done."))
        self.assertIn("JSON", self.told("tool")[0])
        self.assertEqual([row["status"] for row in self.json("audit")], ["error", "ok"])


class Streamed:
    async def run_agent(self, chat, start, *script):
        self.endpoint.script += script
        result = Runner.run_streamed(chat.agent, start)
        items = [event.item async for event in result.stream_events() if hasattr(event, "item")]
        called = {it.raw_item.call_id for it in items if it.type == "tool_call_item"}
        kept = {it.raw_item.call_id for it in result.new_items if it.type == "tool_call_item"}
        self.assertLessEqual(called, kept)
        return result


class Completions(EachApi, AgentsTest):
    pass


class StreamedCompletions(Streamed, EachApi, AgentsTest):
    pass


class Responses(EachApi, AgentsTest):
    kind = agents.OpenAIResponsesModel

    async def test_a_provider_that_holds_the_history_is_told_the_policy_once_a_turn(self):
        await self.run_agent(await self.chat(), "Go.", calls({"command": "true"}), says("Done."),
                             auto_previous_response_id=True)
        first, second = self.endpoint.requests
        self.assertIn("Sandbox policy", first["input"][0]["content"])
        self.assertEqual([item["call_id"] for item in second["input"]], ["call_0"])


class StreamedResponses(Streamed, EachApi, AgentsTest):
    kind = agents.OpenAIResponsesModel


class Approvals(AgentsTest):
    async def test_the_model_hears_why_it_was_rejected(self):
        stored, ask = await self.until_asked()
        await self.client.decide(ask, "rejected", reason="Use a branch.")
        await self.go_on(stored, says("I will."))
        self.assertIn("Use a branch.", self.told("tool")[-1])
        self.assertFalse(self.note.exists())

    async def test_with_no_answer_the_run_is_interrupted_again(self):
        stored, ask = await self.until_asked()
        again = (await self.go_on(stored)).to_state().to_string()
        await self.client.decide(ask, "allowed-once")
        await self.go_on(again, says("Done."))
        self.assertEqual(self.note.read_text(), "hello\n")

    async def test_a_double_click_on_two_workers_runs_the_call_once(self):
        async def click():
            client = self.new_client()
            await client.decide(ask, "allowed-once")
            return (await self.go_on(stored, says("Done."), client=client)).final_output

        stored, ask = await self.until_asked()
        self.assertEqual(await asyncio.gather(click(), click()), ["Done."] * 2)
        self.assertEqual(self.note.read_text(), "hello\n")

    async def approved_in_the_state(self, stored, **options):
        state = await RunState.from_string((await self.chat()).agent, stored)
        state.approve(state.get_interruptions()[0], **options)
        return state.to_string()

    async def test_an_approval_that_only_the_state_has_runs_nothing(self):
        stored, ask = await self.until_asked()
        for always in (False, True):
            forged = await self.approved_in_the_state(stored, always_approve=always)
            with self.assertRaisesRegex(UserError, "the log has no answer"):
                await self.go_on(forged)
        self.assertFalse(self.note.exists())

        await self.client.decide(ask, "allowed-once")
        await self.go_on(forged, says("Done."))
        self.assertEqual(self.note.read_text(), "hello\n")

    async def test_an_approval_in_the_state_does_not_undo_a_rejection(self):
        stored, ask = await self.until_asked()
        await self.client.decide(ask, "rejected")
        await self.go_on(await self.approved_in_the_state(stored), says("I could not."))
        self.assertIn("rejected", self.told("tool")[-1])
        self.assertFalse(self.note.exists())

    async def test_a_real_approval_does_not_cover_a_changed_call(self):
        stored, ask = await self.until_asked()
        await self.client.decide(ask, "allowed-once")
        approved = await self.approved_in_the_state(stored)
        await self.go_on(approved.replace(">>note", ">>other"), says("No."))
        stamp = (await self.client.request("approvals/get", id=ask))["call_id"]
        with self.assertRaisesRegex(UserError, "the log has no answer"):
            await self.go_on(approved.replace(stamp, "x" * len(stamp)))
        self.assertEqual(list(self.workspace.iterdir()), [])

        await self.go_on(approved, says("Done."))
        self.assertEqual(self.note.read_text(), "hello\n")


class SetUp(AgentsTest):
    async def test_a_session_is_isolated_unless_it_is_told_not_to_be(self):
        (self.outside / "theirs").write_text("another's")
        look = calls({"command": f"cat {self.outside}/theirs"})
        await self.run_agent(await self.chat(), "Look.", look, says("No."))
        self.assertNotIn("another's", self.told("tool")[0])

        await self.client.request("session/delete", session="chat")
        await self.run_agent(await self.chat(isolated=False), "Look.", look, says("Yes."))
        self.assertIn("another's", self.told("tool")[0])
        await self.assert_fails(self.chat(), "ALREADY_EXISTS", "isolated")

    async def test_the_present_policy_is_a_users_message(self):
        chat = await self.chat(agent={"instructions": "Help."})
        for preset in ("read-only", "read-only", "workspace-write"):
            await self.client.request("preset/set", session="chat", preset=preset)
            await self.run_agent(chat, "Hello.", says("Hi."))
            policy, spoken = self.told("user")
            self.assertIn(f"Mode: {preset}", policy)
            self.assertEqual((self.told("system"), spoken), (["Help."], "Hello."))

    async def test_a_model_that_repeats_a_call_refused_in_preparing_is_stopped(self):
        await self.run_agent(await self.chat(), "Go.", *[calls(RETRY)] * 6)
        self.assertEqual([row["status"] for row in self.json("audit")], ["refused"] * 5)
        self.assertEqual(len(self.endpoint.requests), 5)

    async def test_the_agents_own_tools_and_behaviour_stay(self):
        @agents.function_tool
        def finish() -> str:
            return "Finished."

        chat = await self.chat(
            agent={"tools": [finish], "tool_use_behavior": {"stop_at_tool_names": ["finish"]}})
        patch = {"patch": "*** Begin Patch\n*** Add File: note\n+x\n*** End Patch"}
        result = await self.run_agent(
            chat, "Go.", calls(patch, tool="apply_patch"), calls({}, tool="finish"))
        self.assertEqual(result.final_output, "Finished.")
        self.assertIn("denied under read-only", self.told("tool")[0])

    async def test_a_model_that_goes_around_the_adapter_runs_nothing(self):
        with self.assertRaisesRegex(UserError, "RunConfig"):
            await self.run_agent(await self.chat(), "Go.", calls({"command": "true"}),
                                 run_config=agents.RunConfig(model=self.model()))
        self.assertEqual(self.json("audit"), [])


class SmallestHost(AgentsTest):
    def host(self, *words):
        done = self.paddock(
            "-B", ROOT / "tools/examples/agents-python/host.py", *words, program=sys.executable,
            env={**self.env, "OPENAI_BASE_URL": self.endpoint.url, "OPENAI_API_KEY": "k",
                 "OPENAI_AGENTS_DISABLE_TRACING": "1"})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return ast.literal_eval(done.stdout)

    def test_a_denial_an_approval_after_a_restart_and_one_execution(self):
        note = self.directory("workspace/work") / "note"
        self.endpoint.script += [calls(WRITE), calls(RETRY), says("Done."), says("Again.")]
        (ask,) = self.host("say", "Leave a note.")
        self.assertFalse(note.exists())
        self.assertEqual([self.host("allow", ask["id"]) for _ in range(2)], ["Done.", "Again."])
        self.assertEqual(note.read_text(), "hello\n")

    def test_the_manual_shows_this_host(self):
        self.assertIn((ROOT / "tools/examples/agents-python/host.py").read_text(),
                      (ROOT / "docs/python.md").read_text())
