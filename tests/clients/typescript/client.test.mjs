import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { z } from 'zod';
import { logged, PROGRAM, RETRY, until, World, WRITE } from './harness.mjs';

const tool = (name, run, more) => ({
  name,
  description: 'For a test.',
  inputSchema: { type: 'object' },
  run,
  ...more,
});

test('the store is named in no argument', async (t) => {
  const world = new World(t);
  const [program, told] = [`${world.root}/spy`, `${world.root}/told`];
  const script = `#!/bin/sh
    echo "$* / $PADDOCK_STORE $PADDOCK_MACHINE" >${told}
    PADDOCK_STORE= exec ${PROGRAM} "$@"`;
  writeFileSync(program, script, { mode: 0o700 });
  await world.paddock({ program, store: 'the-url', machine: 'web-1' }).start();
  assert.equal(readFileSync(told, 'utf8'), 'serve / the-url web-1\n');
  assert.throws(() => world.paddock({ store: '' }), /empty/);
});

test('a denial, an approval and one execution', async (t) => {
  const world = new World(t);
  const { paddock, session } = await world.session({ preset: 'read-only' });
  assert.equal((await session.call('bash', WRITE)).sandbox.denied, true);
  const { result } = await session.prepare('bash', RETRY, { callId: 'retry' });
  assert.deepEqual(await session.asks(), [result.approval]);
  assert.equal(world.runs, 0);

  await paddock.decide(result.approval.id, 'allowed-once', { by: 'user-1' });
  const late = await paddock.decide(result.approval.id, 'rejected', { by: 'user-2' });
  assert.deepEqual([late.outcome, late.by], ['allowed-once', 'user-1']);
  assert.equal((await session.call('bash', RETRY, { callId: 'retry' })).status, 'ok');
  assert.equal((await session.call('bash', RETRY, { callId: 'retry' })).replayed, true);
  assert.equal(world.runs, 1);
});

test('a turn is shown and undone', async (t) => {
  const world = new World(t);
  const { session } = await world.session({ preset: 'workspace-write', history: true });
  await session.turn();
  await session.call('bash', WRITE);

  const [{ path, kind }] = (await session.changes()).changes;
  assert.equal(kind, 'added');
  assert.deepEqual((await session.restore({ dryRun: true })).restored, [path]);
  assert.equal(existsSync(path), true);
  await session.restore();
  assert.equal(existsSync(path), false);
});

test('an id opens its session again, but not one that differs', async (t) => {
  const world = new World(t);
  const { workspace } = world;
  const { paddock } = await world.session({ id: 'a' });
  mkdirSync(world.path('other'));
  assert.equal((await paddock.session({ id: 'a', workspace })).id, 'a');
  for (const change of [{ isolated: true }, { workspace: world.path('other') }]) {
    await assert.rejects(paddock.session({ id: 'a', ...change }), { code: 'ALREADY_EXISTS' });
  }
  await assert.rejects(paddock.getSession('b'), { name: 'PaddockError', code: 'NOT_FOUND' });
});

test('what cannot be sent is refused, and the server lives on', async (t) => {
  const { paddock, session } = await new World(t).session();
  const { pid } = paddock;
  const circle = {};
  circle.circle = circle;
  const deep = JSON.parse('['.repeat(100) + ']'.repeat(100));
  for (const value of [circle, deep, 1n, 'half \ud800', 'x'.repeat(17 << 20)]) {
    await assert.rejects(session.append('chat/x', { value }), { code: 'INVALID_ARGUMENTS' });
  }
  await assert.rejects(paddock.request('no/such'), { code: 'NOT_FOUND' });
  for (const args of ['{"command": ', { command: 'echo \ud800' }, { command: deep }]) {
    assert.equal((await session.call('bash', args)).code, 'INVALID_ARGUMENTS');
  }
  assert.equal((await session.call('bash', { command: 'echo é\u2028😀' })).stdout, 'é\u2028😀\n');
  assert.equal(paddock.pid, pid);
});

test('output streams while the call runs, and leaving the loop cancels it', async (t) => {
  const world = new World(t);
  const { session } = await world.session();
  const command = 'echo one; until [ -e go ]; do sleep 0.01; done; echo two';
  const stream = session.stream('bash', { command });
  let text = '';
  for await (const output of stream) {
    text += output.text;
    writeFileSync(world.path('go'), '');
  }
  assert.deepEqual([text, (await stream.result).status], ['one\ntwo\n', 'ok']);

  const endless = { command: 'echo one; sleep 600' };
  for await (const output of session.stream('bash', endless, { callId: 'c' })) if (output) break;
  assert.equal((await session.call('bash', endless, { callId: 'c' })).status, 'cancelled');
});

test('a signal cancels a call, and an aborted one starts none', async (t) => {
  const world = new World(t);
  const { session } = await world.session();
  const controller = new AbortController();
  const { signal } = controller;
  const args = { command: 'echo ran >>runs; sleep 600' };
  const call = session.call('bash', args, { callId: 'c', signal });
  await until(() => world.runs);
  controller.abort(new Error('enough'));
  await assert.rejects(call, /enough/);
  assert.equal((await session.call('bash', args, { callId: 'c' })).status, 'cancelled');
  await assert.rejects(session.call('bash', WRITE, { signal }), /enough/);
  assert.equal((await logged(session, 'tool/call')).length, 1);
});

test('closing ends calls and the server, and refuses more', async (t) => {
  const world = new World(t);
  const { paddock, session } = await world.session();
  const { pid } = paddock;
  const call = session.call('bash', { command: 'echo ran >>runs; sleep 600' });
  await until(() => world.runs);
  await paddock[Symbol.asyncDispose]();
  assert.equal((await call).status, 'cancelled');
  assert.equal(existsSync(`/proc/${pid}`), false);
  await assert.rejects(session.info(), { code: 'ENGINE_CLOSED' });
});

test('a host tool answers, asks, throws or never answers', async (t) => {
  const { paddock, session } = await new World(t, '[limits]\ntimeout_s = 2').session();
  const sent = [];
  let signal;
  await paddock.register(tool('send', ({ to }) => `#${sent.push(to)}`, { approval: 'always' }));
  await paddock.register(tool('throws', () => Promise.reject(new Error('no such mailbox'))));
  await paddock.register(tool('nothing', () => undefined));
  await paddock.register(tool('huge', () => 'x'.repeat(17 << 20)));
  await paddock.register(tool('silent', (_, call) => new Promise(() => ({ signal } = call))));
  for (const name of ['send', 'bash']) {
    await assert.rejects(paddock.register(tool(name, () => '')), { code: 'ALREADY_EXISTS' });
  }

  const call = session.call('send', { to: 'a' });
  const [ask] = await until(() => session.asks().then((asks) => asks.length && asks));
  assert.deepEqual(sent, []);
  await paddock.decide(ask.id, 'allowed-once');
  assert.deepEqual([(await call).text, sent], ['#1', ['a']]);

  const failures = { throws: /no such mailbox/, nothing: /not a string/, huge: /16 MiB/ };
  for (const [name, text] of Object.entries(failures)) {
    const result = await session.call(name);
    assert.equal(result.status, 'failed');
    assert.match(result.text, text);
  }
  assert.equal((await session.call('silent')).status, 'timeout');
  await until(() => signal.aborted);
});

test('files of any size go in pieces', async (t) => {
  const world = new World(t);
  const { session } = await world.session({ preset: 'read-only' });
  const large = randomBytes((9 << 20) + 5);
  await session.writeFile('in/large', Readable.from([large.subarray(0, 7), large.subarray(7)]));
  assert.ok(readFileSync(world.path('in/large')).equals(large));
  assert.ok((await session.readFile('in/large')).equals(large));
  await assert.rejects(session.readFile('in/large', { limit: 9 }), { code: 'LIMIT_REACHED' });
  for (const small of [large.subarray(0, 1 << 20), Buffer.alloc(0)]) {
    await session.writeFile('in/large', small);
    assert.ok((await session.readFile('in/large')).equals(small));
  }

  symlinkSync(world.env.PADDOCK_CONFIG, world.path('link'));
  await assert.rejects(session.readFile('link'), { code: 'NOT_READABLE' });
  for (let i = 0; i < 1000; i++) writeFileSync(world.path(`in/${i}`), '');
  assert.equal((await Array.fromAsync(session.listFiles('in'))).length, 1001);
});

test('an option or an event that does not exist is refused, and nothing happens', async (t) => {
  const world = new World(t);
  const { paddock, session } = await world.session();
  const run = () => 'Sent.';
  for (const [use, message] of [
    [() => world.paddock({ hom: 'state' }), /"hom"; choose from: home/],
    [() => paddock.on('approval/ask', run), /approval\/asked/],
    [() => paddock.register(tool('send', run, { needsApproval: true })), /"needsApproval"/],
    [() => paddock.register(tool('send', run, { inputSchema: z.object({}) })), /JSON Schema/],
    [() => paddock.register(tool('send')), /run/],
    [() => session.call('bash', WRITE, { call_id: 'once' }), /"call_id"; choose from: callId/],
    [() => session.call('bash', WRITE, AbortSignal.abort()), /must be an object/],
    [() => session.stream('bash', WRITE, { on_ask: 'fail' }), /"on_ask"/],
    [() => session.readFile('runs', 'utf8'), /must be an object/],
    [() => session.writeFile('runs', 'ran\n', { append: true }), /"append"/],
    [() => session.writeFile('runs', undefined), /a Blob or a stream/],
  ]) {
    await assert.rejects(async () => use(), { code: 'INVALID_ARGUMENTS', message });
  }
  assert.equal(world.runs, 0);
  await paddock.register(tool('send', run, { inputSchema: z.toJSONSchema(z.object({})) }));
  await session.call('bash', WRITE, { callId: 'once' });
  assert.equal(world.runs, 1);
});

test("a form's file is written as it comes", async (t) => {
  const world = new World(t);
  const { session } = await world.session();
  const file = new File(['one'], 'upload');
  for (const [name, data] of Object.entries({ file, buffer: await file.arrayBuffer() })) {
    await session.writeFile(name, data);
    assert.equal(readFileSync(world.path(name), 'utf8'), 'one');
  }
});
