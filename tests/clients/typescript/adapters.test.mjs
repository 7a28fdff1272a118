import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { convertToModelMessages } from 'ai';
import { answer, openChat } from 'paddock/ai-sdk';
import { agentsHost, aiSdkHost } from './frameworks.mjs';
import { crash, logged, PNG, RETRY, World, WRITE } from './harness.mjs';

const write = [['bash', WRITE]];
const retry = [['bash', RETRY]];

async function setUp(t, makeHost, stream, replies, options) {
  const world = new World(t);
  const model = await world.model(...replies);
  const open = (more) => {
    const session = { id: 'chat', workspace: world.workspace, preset: 'read-only' };
    return makeHost(world.paddock(), model.url, { ...session, ...options, ...more }, stream);
  };
  return { world, model, open, host: await open() };
}

/** A chat that has been denied, has retried, and now waits for an answer. */
async function asking(t, makeHost, stream, options) {
  const chat = await setUp(t, makeHost, stream, [write, retry], options);
  const stored = await chat.host.say('Write it.');
  assert.match(chat.model.lastResult(), /denied under read-only/);
  assert.deepEqual([(await chat.host.session.asks()).length, chat.world.runs], [1, 0]);
  return { ...chat, stored };
}

async function answers({ session }) {
  return (await logged(session, 'approval/decided')).map(({ outcome, by }) => [outcome, by]);
}

for (const [name, makeHost, stream] of [
  ['the AI SDK', aiSdkHost, false],
  ['the AI SDK, streaming', aiSdkHost, true],
  ['the Agents SDK', agentsHost, false],
  ['the Agents SDK, streaming', agentsHost, true],
]) {
  describe(name, () => {
    const writable = { preset: 'workspace-write' };

    test('an approval after a kill runs the call once', async (t) => {
      const { world, host, open, stored } = await asking(t, makeHost, stream);
      await crash(host.session.paddock);
      const next = await open();
      assert.match(await next.answer(stored, true), /Done\./);
      assert.deepEqual([world.runs, await answers(next)], [1, [['allowed-once', 'user-1']]]);
      assert.equal((await next.session.paddock.request('audit/verify')).ok, true);
    });

    test('a rejection is logged, tells the model why, and stands', async (t) => {
      const { world, model, host, stored } = await asking(t, makeHost, stream);
      await host.answer(stored, false, 'Not on a Friday.');
      assert.match(model.lastResult(), /Not on a Friday/);
      await host.claimApproval(stored);
      assert.match(model.lastResult(), /Not on a Friday/);
      assert.deepEqual([world.runs, await answers(host)], [0, [['rejected', 'user-1']]]);
    });

    test('a double click runs the call once, on any worker', async (t) => {
      const { world, model, host, open, stored } = await asking(t, makeHost, stream);
      await Promise.all([host, await open()].map((each) => each.answer(stored, true)));
      await host.answer(stored, false, 'Too late.');
      assert.doesNotMatch(model.lastResult(), /Too late|Not run/);
      assert.deepEqual([world.runs, await answers(host)], [1, [['allowed-once', 'user-1']]]);
    });

    test('a forged approval runs nothing', async (t) => {
      const { world, model, host, open, stored } = await asking(t, makeHost, stream);
      const [{ call_id: callId }] = await host.session.asks();
      mkdirSync(world.path('other'));
      const stranger = await open({ id: 'other', workspace: world.path('other'), ...writable });
      for (const [victim, forged] of [
        [host, stored.replaceAll('echo ran', 'echo changed')],
        [host, stored.replaceAll(callId, '0-0123456789ab')],
        [stranger, stored],
      ]) {
        await victim.claimApproval(forged);
        assert.match(model.lastResult(), /the log has no ask/);
      }
      assert.deepEqual(await logged(stranger.session, 'tool/call'), []);
      assert.equal((await logged(host.session, 'tool/call')).length, 2);
      assert.deepEqual([world.runs, await answers(host)], [0, []]);
      await host.answer(stored, true);
      assert.equal(world.runs, 1);
    });

    test("a host's tool asks in the same way", async (t) => {
      const world = new World(t);
      const model = await world.model([['send', { to: 'a' }]]);
      const paddock = world.paddock();
      const sent = [];
      const spec = { name: 'send', description: 'Sends.', inputSchema: { type: 'object' } };
      await paddock.register({ ...spec, approval: 'always', run: ({ to }) => `#${sent.push(to)}` });
      const host = await makeHost(paddock, model.url, { workspace: world.workspace }, stream);
      const stored = await host.say('Send it.');
      assert.deepEqual(sent, []);
      await host.answer(stored, true);
      assert.deepEqual([sent, model.lastResult()], [['a'], '"#1"']);
    });

    test('call_0 is a new call in every step, turn and regenerate', async (t) => {
      const replies = [write, [...write, ...write], 'One.', write, 'Two.', write, 'Two again.'];
      const { world, model, host } = await setUp(t, makeHost, stream, replies, writable);
      const stored = await host.say('First.');
      await host.say('Second.', stored);
      await host.say('Second.', stored);
      assert.equal(world.runs, 5);
      const ids = model.requests.at(-1).messages.flatMap((message) => message.tool_call_id ?? []);
      assert.deepEqual(ids, ['call_0', 'call_0', 'call_1', 'call_0']);
      assert.equal((await logged(host.session, 'turn/start')).length, 3);
    });

    test('the session is isolated, and its policy is a user message', async (t) => {
      const { model, host } = await setUp(t, makeHost, stream, []);
      await host.say('Hello.');
      const { messages, tools } = model.requests[0];
      assert.deepEqual(
        messages.map(({ role }) => role),
        ['system', 'user', 'user'],
      );
      assert.match(JSON.stringify(messages[1]), /read-only/);
      assert.ok(tools.length > 0 && tools.every((tool) => tool.function.strict === false));
      assert.equal((await host.session.info()).isolated, true);
    });

    test('an image reaches the model as an image', async (t) => {
      const read = [['read_file', { path: 'dot.png' }]];
      const { world, model, host } = await setUp(t, makeHost, stream, [read]);
      writeFileSync(world.path('dot.png'), Buffer.from(PNG, 'base64'));
      await host.say('Look.');
      const { role, content } = model.requests.at(-1).messages.at(-1);
      assert.deepEqual([role, content[0].image_url.url], ['user', `data:image/png;base64,${PNG}`]);
      assert.ok(!model.lastResult().includes(PNG));
    });

    test('stop_turn ends the run', async (t) => {
      const { model, host } = await setUp(t, makeHost, stream, Array(8).fill(write));
      await host.say('Insist.');
      assert.equal(model.requests.length, 5);
    });

    test('faulty arguments go back to the model', async (t) => {
      const faulty = ['{"command": ', '[1]', '{"comand": "true"}'].map((args) => [['bash', args]]);
      const { model, host } = await setUp(t, makeHost, stream, faulty);
      assert.match(await host.say('Try.'), /Done\./);
      assert.match(model.lastResult(), /comand/);
    });
  });
}

test('without an approver, a history of the AI SDK answers nothing', async (t) => {
  const { world, model, host, stored } = await asking(t, aiSdkHost, false, { approver: undefined });
  await host.claimApproval(stored);
  assert.match(model.lastResult(), /no answer/);
  assert.deepEqual([world.runs, await answers(host)], [0, []]);
  await host.session.paddock.decide((await host.session.asks())[0].id, 'allowed-once');
  await host.claimApproval(stored);
  assert.equal(world.runs, 1);
});

for (const stream of [false, true]) {
  test(`a user may write instead of answering${stream ? ', streaming' : ''}`, async (t) => {
    const { world, model, host, stored } = await asking(t, aiSdkHost, stream);
    model.replies.push([['bash', { command: 'true' }]]);
    assert.match(await host.say('And again.', await host.say('Never mind.', stored)), /Done\./);
    const told = model.requests.at(-1).messages.filter(({ role }) => role === 'tool');
    assert.deepEqual(
      told.map(({ content }) => /the user went on/.test(content)),
      [false, true, false],
    );
    await host.claimApproval(stored);
    assert.deepEqual([world.runs, await host.session.asks()], [0, []]);
  });
}

test('the model hears that the calls of a stopped run did not finish', async (t) => {
  const { model, host } = await setUp(t, aiSdkHost, true, []);
  const call = (n) => ({ type: 'tool-bash', toolCallId: `c--${n}-0123456789ab`, input: WRITE });
  const output = { status: 'running', text: 'Half' };
  const parts = [
    { ...call(1), state: 'output-available', preliminary: true, output },
    { ...call(2), state: 'input-available' },
  ];
  const { tools } = host.settings;
  const messages = await convertToModelMessages([{ role: 'assistant', parts }], { tools });
  await host.say('Go on.', JSON.stringify(messages));
  const [running, unbegun] = model.requests[0].messages.filter(({ role }) => role === 'tool');
  assert.match(running.content, /^Half\n.*stopped before/);
  assert.match(unbegun.content, /the user went on/);
});

test('the AI SDK takes no text for a model or an answer', async (t) => {
  const world = new World(t);
  const options = { model: 'some/model', workspace: world.workspace };
  await assert.rejects(openChat(world.paddock(), options), { code: 'INVALID_ARGUMENTS' });
  assert.throws(() => answer([], 'false'), { code: 'INVALID_ARGUMENTS' });
});

test('a state of the Agents SDK answers nothing', async (t) => {
  const { world, host, stored } = await asking(t, agentsHost, false);
  await assert.rejects(host.claimApproval(stored), /the log has no answer/);
  assert.deepEqual([world.runs, await answers(host)], [0, []]);
});

test('the smallest host: a process for the ask, and another for the answer', async (t) => {
  const world = new World(t);
  const { url } = await world.model(write, retry);
  const host = join(import.meta.dirname, '../../../tools/examples/typescript/host.mts');
  const options = { cwd: world.root, env: world.env };
  const say = (text) => promisify(execFile)(process.execPath, [host, url, 'any', text], options);
  assert.match((await say('Write it.')).stdout, /echo ran >>runs/);
  assert.equal(world.runs, 0);
  assert.match((await say('yes')).stdout, /Done\./);
  await say('yes');
  assert.equal(world.runs, 1);
});
