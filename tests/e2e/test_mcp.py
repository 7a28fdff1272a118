"""`paddock mcp` on the wire, with the clients that the official SDK will not be."""

import json

from harness import PROGRAM, ProgramTest, Server, ServerError, wait_until

META = "io.modelcontextprotocol/"
ALLOW = {"action": "accept", "content": {"decision": "allowed-once"}}
NOT_AN_APPROVAL = [
    {"action": "accept"},
    {"action": "accept", "content": {"decision": True}},
    {"action": "accept", "content": {"decision": "yes"}},
    {"action": "accept", "content": {"decision": "allowed-session"}},  # Not offered for a mode.
    {"action": "cancel", "content": {"decision": "allowed-once"}},
    {"content": {"decision": "allowed-once"}},
    "accept",
]


def facts(result):
    return result["_meta"]["paddock/result"]


def said(result):
    return "\n".join(block["text"] for block in result["content"])


def is_elicitation(message):
    return message.get("method") == "elicitation/create"


class McpTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.runs = self.outside / "runs"
        self.command = f"echo ran >>{self.runs}"
        self.retry = {"command": self.command, "justification": "The report belongs there.",
                      "sandbox_permissions": "danger-full-access"}

    def assert_refused(self, number, request, *arguments, **params):
        with self.assertRaises(ServerError) as caught:
            request(*arguments, **params)
        self.assertEqual(caught.exception.number, number, caught.exception)


class Starting(McpTest):
    def test_bad_flags_stop_the_server_before_it_serves(self):
        for flags in (["--preset", "lax"], ["-w", self.root / "missing"], ["--surface", "nobody"]):
            done = self.paddock("mcp", *flags)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(str(flags[1]), done.stderr)

    def test_a_request_needs_a_handshake_or_its_own_revision(self):
        server = self.serve("mcp")
        self.assertEqual(server.request("ping"), {})
        self.assert_refused(-32602, server.request, "tools/list")
        self.assert_refused(-32602, server.request, "tools/list",
                            _meta={META + "protocolVersion": "2026-07-28"})

        server.begin("tools/list", _meta={META + "protocolVersion": "2099-01-01"})
        error = server.next()["error"]
        self.assertEqual(error["code"], -32022)
        self.assertEqual(error["data"], {"requested": "2099-01-01", "supported": [
            "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]})

    def test_initialize_agrees_on_a_revision_once_and_makes_no_session(self):
        for wanted, agreed in (("2025-06-18", "2025-06-18"), ("2024-10-07", "2025-11-25")):
            server = self.serve("mcp")
            result = server.request("initialize", protocolVersion=wanted, capabilities={})
            self.assertEqual(result["protocolVersion"], agreed)
            self.assert_refused(-32600, server.request, "initialize", protocolVersion=wanted)
            self.assertEqual(server.finish(), 0)
        self.assertEqual(self.json("session", "list"), [])


class Handshake(McpTest):
    def connect(self, *flags, elicitation=None):
        self.server = self.serve("mcp", *flags)
        self.server.request("initialize", protocolVersion="2025-11-25", clientInfo={"name": "raw"},
                            capabilities={"elicitation": elicitation})
        self.server.post({"method": "notifications/initialized"})

    def call(self, name="bash", **arguments):
        return self.server.request("tools/call", name=name, arguments=arguments)

    def cancel(self, request):
        self.server.post({"method": "notifications/cancelled", "params": {"requestId": request}})

    def ask(self, name="bash", arguments=None):
        """Is denied, sends the retry, and returns its id with the server's elicitation."""
        self.call(command=self.command)
        request = self.server.begin("tools/call", name=name, arguments=arguments or self.retry)
        return request, self.server.next(is_elicitation)

    def test_faulty_requests_get_errors_and_the_server_carries_on(self):
        self.connect()
        self.assert_refused(-32601, self.server.request, "resources/list")
        self.assert_refused(-32602, self.server.request, "tools/call", name=7)
        self.assert_refused(-32602, self.server.request, "tools/call", name="bash", arguments=[])
        self.assert_refused(-32602, self.call, "teleport")
        for line in (b"{", b"\xff", b'{"jsonrpc": "2.0", "id": null, "method": "ping"}'):
            self.server.write(line + b"\n")
            self.assertIn("error", self.server.next())
        self.server.post({"id": "unasked", "result": ALLOW})
        self.cancel("unknown")

        self.assert_ended(facts(self.call(command=7)), "error", "INVALID_ARGUMENTS")
        self.assertFalse(self.call(command="true")["isError"])

    def test_the_policy_context_comes_with_the_first_result_and_after_a_switch(self):
        self.connect()
        first = self.call(command="true")
        self.assertIn("workspace-write", first["content"][-1]["text"])
        self.assertEqual(len(self.call(command="true")["content"]), 1)
        self.json("preset", "set", facts(first)["session"], "read-only")
        self.assertIn("read-only", self.call(command="true")["content"][-1]["text"])

    def test_an_image_comes_as_image_content_and_only_there(self):
        (self.workspace / "plot").write_bytes(b"\xff\xd8\xff\xe0")
        self.connect()
        result = self.call("read_file", path="plot")
        self.assertEqual(result["content"][1],
                         {"type": "image", "mimeType": "image/jpeg", "data": "/9j/4A=="})
        self.assertNotIn("images", facts(result))

    def test_a_surface_limits_what_is_listed_and_called(self):
        self.configure('[surfaces]\nreviewer = ["read_file"]')
        self.connect("--surface", "reviewer")
        tools = self.server.request("tools/list")["tools"]
        self.assertEqual([tool["name"] for tool in tools], ["read_file"])
        self.assert_ended(facts(self.call(command="true")), "refused", "TOOL_NOT_EXPOSED")

    def test_only_accept_with_an_offered_value_allows(self):
        self.connect(elicitation={})
        error = {"error": {"code": -32603, "message": "no window"}}
        for response in [error, *({"result": result} for result in NOT_AN_APPROVAL)]:
            self.command += " "
            request, form = self.ask()
            self.server.post({"id": form["id"], **response})
            self.assert_ended(facts(self.server.result(request)), "refused", "APPROVAL_CANCELLED")
        self.assertFalse(self.runs.exists())

        request, form = self.ask()
        self.server.post({"id": form["id"], "result": ALLOW})
        self.assert_ended(facts(self.server.result(request)), "ok")
        self.assertEqual(self.runs.read_text(), "ran\n")

    def test_a_client_with_only_url_elicitation_gets_no_form(self):
        self.connect(elicitation={"url": {}})
        self.call(command=self.command)
        self.assert_ended(facts(self.call(**self.retry)), "pending")

    def test_a_pending_calls_commands_work_from_another_directory(self):
        (self.workspace / "local").symlink_to(PROGRAM)
        self.server = Server(self.start("mcp", program="./local", stderr=None))
        self.server.request("initialize", protocolVersion="2025-11-25", capabilities={})
        self.call(command=self.command)
        pending = said(self.call(**self.retry))
        (allow,) = [line for line in pending.splitlines() if " allow " in line]
        self.paddock("-c", allow, program="sh", cwd=self.outside, env={})
        self.assert_ended(facts(self.call(**self.retry)), "ok")

    def test_the_form_escapes_what_could_mislead_its_reader(self):
        self.connect(elicitation={"form": {}})
        _, form = self.ask(arguments={**self.retry, "command": "true #\x1b[2K",
                                      "justification": "safe\u202eefasnu"})
        message = form["params"]["message"]
        self.assertIn(r"true #\x1b[2K", message)
        self.assertIn(r"safe\u202eefasnu", message)

    def test_an_answer_from_elsewhere_withdraws_the_form(self):
        self.connect(elicitation={})
        request, form = self.ask()
        self.json("approvals", "reject", self.json("approvals", "list")[0]["id"])

        self.assertEqual(self.server.notice("notifications/cancelled")["requestId"], form["id"])
        self.server.post({"id": form["id"], "result": ALLOW})
        self.assert_ended(facts(self.server.result(request)), "refused", "APPROVAL_REJECTED")
        self.assertFalse(self.runs.exists())

    def test_a_cancelled_request_voids_its_ask_and_gets_no_response(self):
        self.connect(elicitation={})
        request, form = self.ask()
        self.assertEqual(self.server.request("ping"), {})
        self.cancel(request)
        self.server.post({"id": form["id"], "result": ALLOW})

        self.server.request("ping")
        self.assertEqual(self.json("approvals", "list"), [])
        self.server.finish()
        self.assertNotIn(request, [message.get("id") for message in self.server.received])
        self.assertFalse(self.runs.exists())

    def test_a_cancellation_right_behind_its_request_ends_the_call(self):
        self.connect()
        call = {"jsonrpc": "2.0", "method": "tools/call", "id": "slow",
                "params": {"name": "bash", "arguments": {"command": "sleep 600"}}}
        cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled",
                  "params": {"requestId": "slow"}}
        self.server.write(f"{json.dumps(call)}\n{json.dumps(cancel)}\n".encode())
        wait_until(lambda: [row["status"] for row in self.json("audit")] == ["cancelled"])

    def test_progress_needs_a_token_rises_while_all_is_quiet_and_ends_with_the_response(self):
        self.connect()
        self.call(command="echo unreported")
        request = self.server.begin(
            "tools/call", name="bash", _meta={"progressToken": 7},
            arguments={"command": "until [ -e go ]; do sleep 0.05; done"})
        reports = [self.server.notice("notifications/progress") for _ in range(2)]
        (self.workspace / "go").touch()
        self.server.result(request)
        self.server.finish()

        self.assertEqual([(r["progressToken"], r["progress"]) for r in reports], [(7, 1), (7, 2)])
        self.assertEqual(self.server.received[-1]["id"], request)

    def test_a_diff_reaches_the_approver_and_never_the_model(self):
        self.runs.write_text("unreadable words\n")
        change = {"path": str(self.runs), "content": "new\n", "justification": "To replace it.",
                  "write_paths": [str(self.runs)]}
        self.connect(elicitation={})
        request, form = self.ask("write_file", change)
        self.assertIn("unreadable words", form["params"]["message"])
        self.server.post({"id": form["id"], "result": {"action": "decline"}})
        self.assertNotIn("unreadable words", json.dumps(self.server.result(request)))

        self.connect()
        self.call(command=self.command)
        pending = self.call("write_file", **change)
        self.assert_ended(facts(pending), "pending")
        self.assertNotIn("unreadable words", json.dumps(pending))


def rpc(method, **members):
    return {"jsonrpc": "2.0", "method": method, **members}


def bash_request(request, command):
    return rpc("tools/call", id=request, params={"name": "bash", "arguments": {"command": command}})


class OlderRevisions(McpTest):
    def connect(self, revision):
        self.server = self.serve("mcp")
        result = self.server.request("initialize", protocolVersion=revision,
                                     capabilities={"elicitation": {}})
        self.assertEqual(result["protocolVersion"], revision)
        return result

    def call(self, arguments, **more):
        return self.server.request("tools/call", name="bash", arguments=arguments, **more)

    def batch(self, *messages):
        self.server.write(json.dumps(messages).encode() + b"\n")

    def test_an_ask_is_pending_whatever_the_client_declares(self):
        for revision in ("2024-11-05", "2025-03-26"):
            self.connect(revision)
            self.call({"command": self.command})
            pending = facts(self.call(self.retry))
            self.assert_ended(pending, "pending")
            self.assertFalse(self.runs.exists())
            self.json("approvals", "allow", pending["approval"]["id"])
            self.assertFalse(self.call(self.retry)["isError"])
            self.runs.unlink()

    def test_each_gets_only_the_members_that_it_knows(self):
        for revision, knows in (("2024-11-05", [False, False, False]),
                                ("2025-03-26", [False, True, True]),
                                ("2025-06-18", [True, True, True])):
            info = self.connect(revision)["serverInfo"]
            tool = self.server.request("tools/list")["tools"][0]
            result = self.call({"command": "echo begun"}, _meta={"progressToken": 1})
            progress = self.server.notice("notifications/progress")
            self.assertEqual(["title" in info, "annotations" in tool, "message" in progress], knows)
            self.assertEqual(set(result), {"content", "isError", "_meta"})

    def test_a_batch_is_answered_with_one_array(self):
        self.connect("2025-03-26")
        self.batch(bash_request(1, "echo one"), rpc("notifications/initialized"), 7, [],
                   rpc("ping", id="p"), rpc("initialize", id=2, params={"protocolVersion": "x"}),
                   {"jsonrpc": "2.0", "id": "unasked", "result": {}})
        responses = self.server.next()
        self.assertCountEqual([(one["id"], one.get("error", {}).get("code")) for one in responses],
                              [(1, None), (None, -32600), (None, -32600), ("p", None), (2, -32600)])

    def test_a_batch_does_not_wait_for_what_gets_no_response(self):
        self.connect("2025-03-26")
        self.batch(rpc("notifications/initialized"))
        self.batch(bash_request("alone", "sleep 600"))
        self.batch(bash_request("slow", "sleep 600"), rpc("ping", id="p"))
        self.batch(*(rpc("notifications/cancelled", params={"requestId": request})
                     for request in ("alone", "slow")))
        self.assertEqual(self.server.finish(), 0)
        self.assertEqual(self.server.received[1:], [[{"jsonrpc": "2.0", "id": "p", "result": {}}]])

    def test_any_other_batch_is_refused_whole(self):
        for revision, size in (("2025-03-26", 0), ("2025-03-26", 101), ("2024-11-05", 1),
                               ("2025-06-18", 1)):
            self.connect(revision)
            self.batch(*(bash_request(request, "touch made") for request in range(size)))
            self.assertEqual(self.server.next()["error"]["code"], -32600)
            self.assertEqual(self.server.finish(), 0)
        self.assertEqual(self.json("session", "list"), [])


class Stateless(McpTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve("mcp")
        self.capabilities = {"elicitation": {}}

    def request(self, method, **params):
        meta = {META + "protocolVersion": "2026-07-28",
                META + "clientCapabilities": self.capabilities}
        return self.server.request(method, _meta=meta, **params)

    def call(self, arguments, **params):
        return self.request("tools/call", name="bash", arguments=arguments, **params)

    def own_session(self):
        result = self.call({"command": "true", "session": "new"})
        self.assertIn(facts(result)["session"], said(result))
        return facts(result)["session"]

    def ask(self):
        """Is denied, sends the retry, and returns the state that it is given."""
        self.call({"command": self.command})
        result = self.call(self.retry)
        self.assertEqual(result["resultType"], "input_required")
        return result["requestState"]

    def answer(self, state, response=ALLOW, **changes):
        return self.call({**self.retry, **changes}, requestState=state,
                         inputResponses={"approval": response})

    def restart(self, *flags):
        self.server.finish()
        self.server = self.serve("mcp", *flags)

    def test_results_have_a_type_and_the_list_ignores_the_policy(self):
        discovered, listed = self.request("server/discover"), self.request("tools/list")
        self.assertIn("2026-07-28", discovered["supportedVersions"])
        for result in (discovered, listed):
            self.assertEqual((result["resultType"], result["cacheScope"]), ("complete", "private"))
            self.assertEqual(result["_meta"][META + "serverInfo"]["name"], "paddock")
        for tool in listed["tools"]:
            self.assertIn("session", tool["inputSchema"]["properties"])
        self.restart("--preset", "read-only")
        self.assertEqual(self.request("tools/list"), listed)

    def test_a_state_survives_the_process_and_is_spent_once(self):
        state = self.ask()
        self.restart()
        self.assert_ended(facts(self.answer(state)), "ok")
        self.assert_refused(-32602, self.answer, state)
        self.assertEqual(self.runs.read_text(), "ran\n")

    def test_a_state_allows_only_the_call_that_the_user_saw(self):
        state = self.ask()
        for forged in (state[:-1], state.split("/")[0], "", 7):
            self.assert_refused(-32602, self.answer, forged)
        self.assert_refused(-32602, self.answer, state, command=self.command + "; touch more")
        self.assert_refused(-32602, self.answer, state, session=self.own_session())
        unasked = self.call(self.retry, inputResponses={"approval": ALLOW})
        self.assertEqual(unasked["requestState"], state)
        self.assertEqual(self.call(self.retry, requestState=state)["requestState"], state)
        self.restart("--preset", "read-only")
        self.assert_refused(-32602, self.answer, state)

        self.assertEqual([ask["outcome"] for ask in self.json("approvals", "list")], [None])
        self.assertFalse(self.runs.exists())

    def test_only_accept_with_an_offered_value_allows(self):
        for response in NOT_AN_APPROVAL:
            self.command += " "
            result = self.answer(self.ask(), response)
            self.assert_ended(facts(result), "refused", "APPROVAL_CANCELLED")
        self.assertFalse(self.runs.exists())

    def test_sessions_of_their_own_share_no_grant(self):
        one, other = self.own_session(), self.own_session()
        self.json("grants", "add", one, "--path", self.outside)
        for session, status in ((other, "failed"), (None, "failed"), (one, "ok")):
            result = self.call({"command": self.command, "session": session})
            self.assert_ended(facts(result), status)
        self.assertEqual(self.runs.read_text(), "ran\n")

    def test_a_handle_opens_only_a_session_that_the_same_flags_made(self):
        handle = self.own_session()
        foreign = self.new_session("danger-full-access")
        lookalike = self.new_session("danger-full-access", "--id", "mcp-" + "0" * 26)
        refusals = {said(self.call({"command": self.command, "session": session}))
                    for session in (foreign, lookalike, "mcp-missing", 7)}
        self.assertEqual(len(refusals), 1)
        self.assertFalse(self.runs.exists())

        for flags, code in ((["--preset", "read-only"], "NOT_FOUND"),
                            (["-w", self.outside], "NOT_FOUND"),
                            (["--label", "tenant=other"], "NOT_FOUND"), ([], None)):
            self.restart(*flags)
            self.assertEqual(facts(self.call({"command": "true", "session": handle}))["code"], code)

    def test_a_new_session_escapes_neither_a_switch_nor_a_lock(self):
        shared = facts(self.call({"command": "true"}))["session"]
        self.json("preset", "set", shared, "read-only")
        result = self.call({"command": "touch note", "session": "new"})
        self.assertTrue(facts(result)["sandbox"]["denied"])
        self.json("lock", shared)
        result = self.call({"command": "true", "session": "new"})
        self.assertEqual(facts(result)["code"], "SESSION_LOCKED")

    def shared_session(self):
        return facts(self.call({"command": "true"}))["session"]

    def writes(self, session, path):
        """Whether a call in the session can make the file."""
        self.call({"command": f"touch {path}", "session": session})
        made = path.exists()
        path.unlink(missing_ok=True)
        return made

    def test_narrowing_the_shared_session_governs_those_made_before(self):
        shared, own, note = self.shared_session(), self.own_session(), self.workspace / "note"
        grandchild = self.json("session", "new", "--parent", own, "--id", "mcp-grandchild")["id"]
        self.assertTrue(self.writes(own, note) and self.writes(grandchild, note))
        self.json("preset", "set", shared, "read-only")
        self.assertFalse(self.writes(grandchild, note))
        self.assertFalse(self.writes(own, note))
        self.json("preset", "set", shared, "danger-full-access")
        self.assertFalse(self.writes(own, note))
        self.assertTrue(self.json("verify")["ok"])

    def test_each_knob_is_carried_over(self):
        shared, operator = self.shared_session(), self.serve()
        wide = {"mode": "workspace-write", "network": "host", "approval": "ask", "gate": "none"}
        narrow = {"mode": "read-only", "network": "off", "approval": "never", "gate": "safe"}
        for knob, value in narrow.items():
            operator.request("policy/set", session=shared, **wide)
            own = self.own_session()
            operator.request("policy/set", session=shared, **{knob: value})
            self.call({"command": "true", "session": own})
            self.assertEqual(self.json("session", "show", own)["policy"], {**wide, knob: value})

    def test_a_revoked_grant_goes_from_every_session_and_others_stay(self):
        shared, other = self.shared_session(), self.directory("other")
        grant = self.json("grants", "add", shared, "--path", self.outside)
        own = self.own_session()
        self.json("grants", "add", own, "--path", other)
        self.assertTrue(self.writes(own, self.runs))
        self.json("grants", "revoke", shared, grant["id"])
        self.assertFalse(self.writes(own, self.runs))
        self.assertTrue(self.writes(own, other / "note"))
        self.json("grants", "add", own, "--path", self.outside)
        self.assertTrue(self.writes(own, self.runs))

    def test_after_a_restart_both_the_old_and_the_new_shared_session_govern(self):
        old, note = self.shared_session(), self.workspace / "note"
        grant = self.json("grants", "add", old, "--path", self.outside)
        own = self.own_session()
        self.restart()
        new = self.shared_session()
        self.assertTrue(self.writes(own, self.runs))
        self.json("grants", "revoke", old, grant["id"])
        self.assertFalse(self.writes(own, self.runs))
        self.json("lock", new)
        result = self.call({"command": "touch note", "session": own})
        self.assertEqual((facts(result)["code"], note.exists()), ("SESSION_LOCKED", False))
        self.json("unlock", new)
        self.assertTrue(self.writes(own, note))
        self.json("preset", "set", new, "read-only")
        self.assertFalse(self.writes(own, note))
        self.assertFalse(self.writes(old, note))

    def test_an_approval_does_not_outlast_a_narrowing_of_the_shared_session(self):
        shared = self.shared_session()
        self.retry["session"] = self.own_session()
        self.call({"command": self.command, "session": self.retry["session"]})
        state = self.call(self.retry)["requestState"]
        self.json("preset", "set", shared, "read-only")
        self.assertEqual(facts(self.answer(state))["status"], "refused")
        self.assertFalse(self.runs.exists())

    def test_a_repeat_finds_its_approval_after_a_restart(self):
        self.capabilities = {}
        retry = {**self.retry, "session": self.own_session()}
        self.call({"command": self.command, "session": retry["session"]})
        ask = facts(self.call(retry))["approval"]["id"]
        self.restart()
        self.json("approvals", "allow", ask)

        self.assert_ended(facts(self.call(dict(reversed(retry.items())))), "ok")
        self.restart()
        self.assert_ended(facts(self.call(retry)), "pending")
        self.assertEqual(self.runs.read_text(), "ran\n")
