// `paddock mcp` as the official TypeScript SDK's clients see it, in every revision.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client as ClientV2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as TransportV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const PADDOCK = process.env.PADDOCK;

const v1 = {
  Client: ClientV1,
  Transport: TransportV1,
  elicitation: ElicitRequestSchema,
  call: (client, params, options) => client.callTool(params, undefined, options),
};
const v2 = {
  Client: ClientV2,
  Transport: TransportV2,
  elicitation: "elicitation/create",
  call: (client, params, options) => client.callTool(params, options),
};
const CLIENTS = [
  { title: "SDK 1", sdk: v1, revision: "2025-11-25" },
  ...["2024-11-05", "2025-03-26", "2025-06-18"].map((revision) => ({
    title: "SDK 2",
    sdk: v2,
    revision,
    supportedProtocolVersions: [revision],
  })),
  { title: "SDK 2", sdk: v2, revision: "2025-11-25" },
  { title: "SDK 2", sdk: v2, revision: "2026-07-28", versionNegotiation: { mode: "auto" } },
];

const choose = (decision) => () => ({ action: "accept", content: { decision } });
const facts = (result) => result._meta["paddock/result"];
const said = (result) => result.content.map((block) => block.text).join("\n");

async function until(condition) {
  for (const giveUp = Date.now() + 60_000; !condition(); await sleep(10)) {
    assert.ok(Date.now() < giveUp, `waited in vain for ${condition}`);
  }
}

// Connects a client to a server of its own. Without `answer` it does not declare elicitation.
async function connect(test, { sdk, revision, title, ...options }, answer) {
  const root = fs.realpathSync(fs.mkdtempSync("/var/tmp/paddock-mcp-"));
  const [workspace, outside] = [`${root}/workspace`, `${root}/outside`];
  for (const directory of [workspace, outside]) fs.mkdirSync(directory);
  const env = { PATH: "/usr/bin:/bin", HOME: `${root}/user`, PADDOCK_HOME: `${root}/state` };

  const capabilities = answer ? { elicitation: {} } : {};
  const client = new sdk.Client({ name: "tester", version: "1" }, { capabilities, ...options });
  const forms = [];
  const errors = [];
  client.onerror = (error) => errors.push(error);
  if (answer) {
    client.setRequestHandler(sdk.elicitation, (request) => {
      forms.push(request.params);
      return answer();
    });
  }
  test.after(async () => {
    await client.close();
    fs.rmSync(root, { recursive: true });
  });
  await client.connect(new sdk.Transport({ command: PADDOCK, args: ["mcp", "-w", workspace], env }));
  if (sdk === v2) assert.equal(client.getNegotiatedProtocolVersion(), revision);

  const bash = (args, how) => sdk.call(client, { name: "bash", arguments: args }, how);
  const paddock = (...words) => JSON.parse(execFileSync(PADDOCK, [...words, "--json"], { env }));
  const command = `echo ran >>${outside}/runs`;
  const runs = () =>
    fs.existsSync(`${outside}/runs`) ? fs.readFileSync(`${outside}/runs`, "utf8") : "";
  const retry = { command, write_paths: [outside], justification: "The report belongs there." };
  const deny = async () => assert.ok(facts(await bash({ command })).sandbox.denied);
  return { client, workspace, forms, errors, bash, paddock, command, runs, retry, deny };
}

for (const kind of CLIENTS) {
  describe(`${kind.title}, revision ${kind.revision}`, () => {
    const withForms = kind.revision >= "2025-06-18" ? it : () => {};

    it("lists the tools, and runs a command that stops at the workspace's edge", async (test) => {
      const { client, workspace, errors, bash, command, runs } = await connect(test, kind);
      const { tools } = await client.listTools();
      assert.ok(["bash", "patch"].every((name) => tools.some((tool) => tool.name === name)));

      const inside = await bash({ command: "echo hello | tee note" });
      assert.equal(inside.isError, false);
      assert.match(inside.content[0].text, /hello/);
      assert.equal(fs.readFileSync(`${workspace}/note`, "utf8"), "hello\n");

      const denied = await bash({ command });
      assert.equal(denied.isError, true);
      assert.match(said(denied), /\[sandbox: file access denied under workspace-write mode\]/);
      assert.equal(runs(), "");
      assert.deepEqual(errors, []);
    });

    withForms("runs one wider retry when the user allows it", async (test) => {
      const world = await connect(test, kind, choose("allowed-once"));
      await world.deny();
      const result = await world.bash(world.retry);

      assert.equal(result.isError, false);
      assert.equal(world.forms.length, 1);
      for (const shown of [world.command, world.retry.justification]) {
        assert.ok(world.forms[0].message.includes(shown), world.forms[0].message);
      }
      assert.equal(world.paddock("approvals", "show", facts(result).approval.id).by, "mcp:tester");
      await world.deny();
      assert.equal(world.runs(), "ran\n");
      assert.equal(world.paddock("verify").ok, true);
      assert.deepEqual(world.errors, []);
    });

    withForms("keeps a path open when the user allows it for the session", async (test) => {
      const world = await connect(test, kind, choose("allowed-session"));
      await world.deny();
      await world.bash(world.retry);
      await world.bash({ command: world.command });

      assert.equal(world.runs(), "ran\nran\n");
      assert.equal(world.forms.length, 1);
    });

    for (const [what, answer, code] of [
      ["rejects", choose("rejected"), "APPROVAL_REJECTED"],
      ["declines", () => ({ action: "decline" }), "APPROVAL_REJECTED"],
      ["dismisses the form", () => ({ action: "cancel" }), "APPROVAL_CANCELLED"],
    ]) {
      withForms(`runs nothing when the user ${what}`, async (test) => {
        const world = await connect(test, kind, answer);
        await world.deny();
        const result = await world.bash(world.retry);

        assert.deepEqual([result.isError, facts(result).code], [true, code]);
        assert.equal(world.runs(), "");
      });
    }

    it("without elicitation, leaves the call pending until its repeat", async (test) => {
      const world = await connect(test, kind);
      await world.deny();
      const pending = await world.bash(world.retry);
      assert.equal(facts(pending).status, "pending");
      assert.equal(facts(await world.bash(world.retry)).approval.id, facts(pending).approval.id);
      assert.equal(world.runs(), "");

      const [allow] = said(pending).match(/^.*approvals.* allow .*$/m);
      execFileSync("/bin/sh", ["-c", allow], { env: { PATH: "/usr/bin:/bin" } });

      assert.equal((await world.bash(world.retry)).isError, false);
      assert.equal(facts(await world.bash(world.retry)).status, "pending");
      assert.equal(world.runs(), "ran\n");
    });

    it("reports progress, and ends a command whose request is cancelled", async (test) => {
      const { bash, paddock, errors } = await connect(test, kind);
      const abort = new AbortController();
      const begun = kind.revision === "2024-11-05" ? undefined : "begun"; // It has no messages.
      const onprogress = ({ message }) => message === begun && abort.abort();

      const command = "echo begun; sleep 600";
      await assert.rejects(bash({ command }, { onprogress, signal: abort.signal }));

      assert.ok(abort.signal.aborted);
      await until(() => paddock("audit")[0].status === "cancelled");
      assert.equal((await bash({ command: "true" })).isError, false);
      assert.deepEqual(errors, []);
    });
  });
}
