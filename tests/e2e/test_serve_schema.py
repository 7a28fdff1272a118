"""`paddock schema`, against what a real server takes and sends."""

from harness import ProgramTest
from web_hosts import WebHost

TYPES = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict,
         "null": type(None)}
KEYWORDS = {"$ref", "anyOf", "type", "enum", "items", "properties", "required",
            "additionalProperties"}


class Schema(ProgramTest):
    def setUp(self):
        super().setUp()
        self.document = self.json("schema")
        self.named = self.document["components"]["schemas"]
        self.methods = {method["name"]: method for method in self.document["methods"]}

    def fits(self, value, schema):
        """Stricter than JSON Schema: a member that `properties` does not list is a misfit."""
        self.assertLessEqual(set(schema), KEYWORDS)
        if "$ref" in schema:
            return self.fits(value, self.named[schema["$ref"].split("/")[-1]])
        if "anyOf" in schema:
            return any(self.fits(value, choice) for choice in schema["anyOf"])
        if type(value) is not TYPES[schema["type"]] or value not in schema.get("enum", [value]):
            return False
        if "items" in schema:
            return all(self.fits(item, schema["items"]) for item in value)
        if "additionalProperties" in schema:
            return all(self.fits(item, schema["additionalProperties"]) for item in value.values())
        if "properties" not in schema:
            return True
        return (set(schema["required"]) <= set(value) <= set(schema["properties"])
                and all(self.fits(item, schema["properties"][key]) for key, item in value.items()))

    def assert_fits(self, value, schema):
        self.assertTrue(self.fits(value, schema), f"{value} is no {schema}")

    def begin(self, method, /, **params):
        listed = self.methods[method]["params"]
        self.assert_fits(params, {"type": "object",
                                  "properties": {one["name"]: one["schema"] for one in listed},
                                  "required": [one["name"] for one in listed if one["required"]]})
        self.untried.discard(method)
        return self.server.begin(method, **params)

    def request(self, method, /, **params):
        result = self.server.result(self.begin(method, **params))
        self.assert_fits(result, self.methods[method]["result"]["schema"])
        return result

    def test_it_needs_no_state_and_every_name_is_defined(self):
        def references(value):
            if isinstance(value, dict) and "$ref" in value:
                yield value["$ref"]
            elif isinstance(value, (dict, list)):
                for item in value.values() if isinstance(value, dict) else value:
                    yield from references(item)

        self.assertFalse(self.state.exists())
        self.assertEqual(set(references(self.document)) | {"#/components/schemas/ErrorData"},
                         {f"#/components/schemas/{name}" for name in self.named})
        self.assertEqual(self.document["info"]["version"], self.json("version")["version"])
        self.assertEqual([name for name, method in self.methods.items() if not method["summary"]],
                         [])

    def test_a_misfit_is_seen(self):
        grant = {"$ref": "#/components/schemas/Grant"}
        self.assert_fits({"id": "g", "host": "h"}, grant)
        for misfit in ({"host": "h"}, {"id": 1}, {"id": "g", "more": 1}, None):
            self.assertFalse(self.fits(misfit, grant))

    def test_every_message_of_a_real_server_fits(self):
        self.server, self.untried = self.serve(), set(self.methods)
        self.request("session/create", id="s", preset="read-only", labels={"a": "b"})
        self.request("session/subscribe", session="s")
        for exercise in (self.calls, self.host_tools, self.files, self.history, self.sessions,
                         self.operating, self.credentials, self.audit):
            exercise({"session": "s"})
        self.server.begin("session/get", session="s")
        error = self.server.next(lambda message: "error" in message)["error"]

        self.assertEqual(self.untried, set())
        self.assert_fits(error["data"], self.named["ErrorData"])
        errors = self.document["components"]["errors"].values()
        self.assertIn(error["code"], [known["code"] for known in errors])
        unasked = {kind["name"]: kind["x-params"] for kind in
                   self.document["x-notifications"] + self.document["x-client-methods"]}
        sent = [message for message in self.server.received if "method" in message]
        self.assertEqual({message["method"] for message in sent}, set(unasked))
        for message in sent:
            self.assert_fits(message["params"], unasked[message["method"]])

    def calls(self, s):
        (self.workspace / "plot").write_bytes(b"\xff\xd8\xff\xe0")
        self.request("tools/list", format="openai-responses")
        self.request("tools/call", **s, tool="read_file", arguments='{"path": "plot"}')
        self.request("tools/call", **s, tool="bash", arguments={"command": "mkdir made"})
        retry = {**s, "tool": "bash", "call_id": "retry", "arguments": {
            "command": "mkdir made", "sandbox_permissions": "workspace-write",
            "justification": "it writes"}}
        ask = self.request("tools/prepare", **retry)["result"]["approval"]
        waiting = self.begin("tools/call", **retry, on_ask="wait")
        self.request("approvals/list", **s)
        self.request("engine/ps")
        self.request("approvals/get", id=ask["id"])
        self.request("approvals/decide", id=ask["id"], outcome="allowed-once", reason="Fine.")
        self.assert_fits(self.server.result(waiting), self.named["CallResult"])
        self.request("tools/call", **s, tool="bash", stream=True,
                     arguments={"command": "echo job", "background": True})
        self.server.notice("job/ended")

    def host_tools(self, s):
        self.request("tools/register", name="mail", description="", input_schema={},
                     approval="gate")
        self.begin("tools/call", **s, tool="mail")
        self.server.notice("tool/invoke")
        self.request("tools/cancel", **s)
        self.server.notice("tool/cancelled")

    def files(self, s):
        self.request("files/write", **s, path="a", data="YQ==")
        for method in ("files/read", "files/stat", "files/delete"):
            self.request(method, **s, path="a")
        self.request("files/list", **s)

    def history(self, _):
        h = {"session": "h"}
        self.request("session/create", id="h", preset="workspace-write", history=True)
        self.request("tools/call", **h, tool="bash", arguments={"command": "mkdir n; mkfifo f"})
        for method in ("workspace/changes", "audit/replay", "workspace/restore"):
            self.request(method, **h)
        self.request("session/fork", **h, workspace=str(self.directory("fork")))

    def sessions(self, s):
        self.request("session/create", parent="s", env={"A": "b"}, limits={"running_calls": 2})
        self.request("session/append", **s, events=[{"type": "chat/message", "data": {"a": 1}}])
        self.request("preset/set", **s, preset="workspace-write")
        self.request("policy/set", **s, gate="auto")
        grant = self.request("grants/add", **s, path=str(self.outside))
        for method in ("session/fork", "session/get", "session/turn", "session/context",
                       "session/context", "session/events", "grants/list", "session/lock",
                       "session/unlock", "session/unsubscribe"):
            self.request(method, **s)
        self.request("grants/revoke", **s, id=grant["id"])
        self.request("session/move", session=self.request("session/create")["id"], machine="b")

    def operating(self, s):
        for method in ("engine/stats", "engine/metrics", "session/usage"):
            self.request(method)
        self.request("policy/why", **s, path="a")
        self.request("policy/why", **s, host="a.invalid")
        self.request("policy/explain", command="ls", preset="read-only")
        self.request("scratch/clear", **s)
        for method in ("policy/set", "session/lock", "session/unlock", "session/delete"):
            self.request(method, labels={"a": "b"}, dry_run=True)

    def credentials(self, _):
        host, c = WebHost(self), {"session": self.request("session/create")["id"]}
        self.request("policy/set", **c, network="allowlist")
        self.request("grants/add", **c, host=host.name)
        self.request("credentials/add", **c, name="KEY", hosts=[host.name])
        call = self.begin("tools/call", **c, tool="bash",
                          arguments={"command": f"curl -u :$KEY {host.url}"})
        asked = self.server.next(lambda message: message.get("method") == "credential/get")
        self.server.post({"id": asked["id"], "result": {"value": "secret"}})
        self.assert_fits(self.server.result(call), self.named["CallResult"])
        self.request("credentials/list", **c)
        self.request("credentials/revoke", **c, name="KEY")

    def audit(self, s):
        self.json("import", "-", "--id", "copy", feed=self.paddock("export", "s").stdout.encode())
        self.request("audit/replay", **s)
        self.request("audit/verify", head="0" * 64)
        for method in ("audit/calls", "audit/checkpoint", "audit/compact", "audit/reindex",
                       "session/list", "preset/list", "version", "audit/feed"):
            self.request(method)
        self.request("session/prune", older_than="30d")
        self.request("session/delete", **s)
