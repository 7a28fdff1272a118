import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { PaddockError, VERSION } from 'paddock';
import { crash, logged, RETRY, until, World, WRITE } from './harness.mjs';

/** A client of a shell script in place of the program. */
function impostor(world, script, options) {
  const program = join(world.root, 'impostor');
  writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return world.paddock({ program, ...options });
}

const greeting = (version) => `read -r _; echo '{"id": 0, "result": {"version": "${version}"}}'`;

async function freeze({ pid }) {
  process.kill(pid, 'SIGSTOP');
  const isStopped = (id) => readFileSync(`/proc/${pid}/task/${id}/stat`, 'utf8').includes(') T ');
  await until(() => readdirSync(`/proc/${pid}/task`).every(isStopped));
}

/** Makes requests that the server dies without having read. */
async function lose(paddock, makeRequests) {
  await freeze(paddock);
  const settled = Promise.allSettled(makeRequests());
  await setImmediate();
  await crash(paddock);
  return (await settled).map(({ value, reason }) => reason?.code ?? value);
}

test('a program that cannot serve gives an error that says why', async (t) => {
  const world = new World(t, 'not toml');
  await assert.rejects(world.paddock({ program: join(world.root, 'absent') }).start(), {
    code: 'SPAWN_FAILED',
    message: /absent could not be started.*ENOENT/,
  });
  await assert.rejects(world.paddock().start(), { code: 'INVALID_CONFIG', message: /config.toml/ });
  for (const [script, code, message, startTimeoutMs] of [
    ['echo no luck >&2; exit 3', 'SPAWN_FAILED', /exited with 3: no luck/],
    ['echo Usage; exec sleep 600', 'SPAWN_FAILED', /not of the protocol: "Usage"/],
    ['exec sleep 600 >&-', 'SPAWN_FAILED', /closed its pipes/],
    ['exec sleep 600', 'SPAWN_FAILED', /did not answer within 200 ms/, 200],
    [`${greeting('0.1')}; exec sleep 600`, 'UNSUPPORTED_VERSION', /is of version 0.1/],
  ]) {
    const paddock = impostor(world, script, { startTimeoutMs });
    await assert.rejects(paddock.request('preset/list'), { code, message });
    assert.equal(paddock.pid, undefined);
  }
});

test('a crash loop ends in errors', async (t) => {
  const paddock = impostor(new World(t), `${greeting(VERSION)}; read -r _; exit 9`);
  let deaths = 0;
  paddock.on('exit', () => deaths++);
  const code = 'SERVER_LOST';
  await assert.rejects(paddock.request('preset/list'), { code, message: /3 servers ended/ });
  await assert.rejects(paddock.request('preset/list'), { code, message: /died 5 times/ });
  assert.equal(deaths, 5);
});

for (const signal of ['SIGKILL', 'SIGTERM']) {
  test(`a call that waits for its answer outlives a ${signal}`, async (t) => {
    const world = new World(t);
    const { paddock, session } = await world.session({ preset: 'read-only' });
    await session.call('bash', WRITE);
    const asked = new Promise((resolve) => paddock.on('approval/asked', resolve));
    const call = session.call('bash', RETRY);
    const { id } = await asked;
    await crash(paddock, signal);
    await paddock.decide(id, 'allowed-once');
    assert.deepEqual([(await call).status, world.runs], ['ok', 1]);
  });
}

test('a call that was running does not run again', async (t) => {
  const world = new World(t);
  const { paddock, session } = await world.session();
  const call = session.call('bash', { command: 'echo ran >>runs; sleep 600' });
  await until(() => world.runs);
  await crash(paddock);
  assert.deepEqual([(await call).status, world.runs], ['interrupted', 1]);
});

test('only what is safe is sent again, and no call overtakes a lost switch', async (t) => {
  const world = new World(t);
  const { paddock, session } = await world.session();
  const other = await paddock.session({ workspace: world.workspace });
  await other.context();
  const [ran, context, made, ...lost] = await lose(paddock, () => [
    other.call('bash', WRITE),
    other.context(),
    paddock.session({ id: 'new', workspace: world.workspace }),
    other.append('chat/x', {}),
    paddock.request('preset/set', { session: session.id, preset: 'read-only' }),
    session.call('bash', WRITE),
  ]);
  assert.deepEqual([ran.status, typeof context, made.id], ['ok', 'string', 'new']);
  assert.deepEqual(lost, ['SERVER_LOST', 'SERVER_LOST', 'SERVER_LOST']);
  assert.deepEqual([world.runs, await logged(other, 'chat/x')], [1, []]);
});

test('a host tool is aborted with its server, and registered with the next', async (t) => {
  const { paddock, session } = await new World(t).session();
  const calls = [];
  const run = (_, call) => (calls.push(call) === 1 ? new Promise(() => {}) : 'second');
  await paddock.register({ name: 'mine', description: 'x', inputSchema: { type: 'object' }, run });
  const first = session.call('mine');
  await until(() => calls.length);
  await crash(paddock);
  assert.deepEqual([(await first).status, calls[0].signal.aborted], ['interrupted', true]);
  assert.equal((await session.call('mine')).text, 'second');
});

test('a subscription goes on with no gap and no repeat', async (t) => {
  const world = new World(t);
  const { paddock, session } = await world.session();
  const elsewhere = await world.paddock().getSession(session.id);
  const seen = [];
  paddock.on('session/event', ({ event }) => seen.push(event.data.n));
  await paddock.request('session/subscribe', { session: session.id });
  for (const n of [1, 2]) {
    await freeze(paddock);
    await elsewhere.append('chat/x', { n });
    await crash(paddock);
    await until(() => seen.includes(n));
  }
  assert.deepEqual(seen, [1, 2]);
});

test('following the log outlasts a short outage, and no other error', async (t) => {
  const { paddock, session } = await new World(t).session();
  const request = paddock.request.bind(paddock);
  const outage = [];
  t.mock.method(paddock, 'request', (method, ...rest) => {
    if (method !== 'session/events' || outage.length === 0) return request(method, ...rest);
    return Promise.reject(new PaddockError(outage.pop(), 'no log'));
  });
  const first = async (code, follow) => {
    outage.push(code);
    for await (const event of session.events({ follow })) return event;
  };
  assert.equal((await first('STORAGE', true)).seq, 0);
  await assert.rejects(first('STORAGE', false), { code: 'STORAGE' });
  await assert.rejects(first('CORRUPT_LOG', true), { code: 'CORRUPT_LOG' });
});

test('following the log outlives a crash, and ends on a signal', async (t) => {
  const { paddock, session } = await new World(t).session();
  const controller = new AbortController();
  const from = await session.append('chat/x', { n: 1 });
  const events = session.events({ from, follow: true, signal: controller.signal });
  assert.equal((await events.next()).value.data.n, 1);
  const next = events.next();
  await crash(paddock);
  await session.append('chat/x', { n: 2 });
  assert.equal((await next).value.data.n, 2);
  const last = events.next();
  controller.abort();
  await assert.rejects(last, { name: 'AbortError' });
});
