// The AI SDK's sandbox interface.

import assert from 'node:assert/strict';
import { existsSync, symlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText, jsonSchema } from 'ai';
import { openSandbox } from 'paddock/ai-sdk';
import { crash, World, WRITE } from './harness.mjs';

async function setUp(t, options) {
  const world = new World(t);
  const paddock = world.paddock();
  const sandbox = await openSandbox(paddock, { workspace: world.workspace, ...options });
  return { world, paddock, sandbox };
}

test("the SDK's tools run commands in it", async (t) => {
  const { world, sandbox } = await setUp(t);
  const { url } = await world.model([['shell', WRITE]]);
  const execute = (input, options) => options.experimental_sandbox.run(input);
  const { toolResults } = await generateText({
    model: createOpenAICompatible({ name: 'scripted', baseURL: url })('scripted'),
    tools: { shell: { inputSchema: jsonSchema({ type: 'object' }), execute } },
    experimental_sandbox: sandbox,
    telemetry: { isEnabled: false },
    prompt: 'Write it.',
  });
  assert.deepEqual([toolResults[0].output.exitCode, world.runs], [0, 1]);
});

test('run gives the code and both streams, and keeps variables as text', async (t) => {
  const { sandbox } = await setUp(t);
  const env = { V: "'$(echo no)'" };
  const ran = await sandbox.run({ command: 'echo "$V"; echo oops >&2; exit 3', env });
  assert.deepEqual([ran.exitCode, ran.stdout, ran.stderr], [3, `${env.V}\n`, 'oops\n']);
  const command = 'yes | head -c 200000';
  assert.equal((await sandbox.run({ command })).stdout.length, 200_000);
  const cut = await sandbox.run({ command, maxOutputLength: 3 });
  assert.deepEqual([cut.stdout, cut.stdoutLength], ['y\ny', 200_000]);
  await assert.rejects(sandbox.run({ command, env: { 'a b': '' } }), { code: 'INVALID_ARGUMENTS' });
  await assert.rejects(sandbox.run({ command, workingDirectory: 'absent' }), /absent/);
});

test('spawn streams, ends, can be killed, and fails with its server', async (t) => {
  const { paddock, sandbox } = await setUp(t);
  const short = await sandbox.spawn({ command: 'echo out; exit 4' });
  assert.deepEqual([await text(short.stdout), await short.wait()], ['out\n', { exitCode: 4 }]);
  const [killed, lost] = await Promise.all(
    [1, 2].map(() => sandbox.spawn({ command: 'sleep 600' })),
  );
  await killed.kill();
  assert.ok((await killed.wait()).exitCode > 128);
  await killed.kill();
  await crash(paddock);
  await assert.rejects(lost.wait(), { code: 'SERVER_LOST' });
  await assert.rejects(sandbox.spawn({ command: 'cat', stdin: true }), /no pipe/);
});

test('files follow the interface', async (t) => {
  const { world, sandbox } = await setUp(t);
  const path = 'a/b.txt';
  await sandbox.writeTextFile({ path, content: 'one\ntwo\nthree' });
  assert.equal(await sandbox.readTextFile({ path, startLine: 2, endLine: 9 }), 'two\nthree');
  await sandbox.writeFile({ path: 'copy', content: await sandbox.readFile({ path }) });
  assert.deepEqual(await sandbox.stat({ path: 'copy' }), { type: 'file', size: 13 });
  symlinkSync('.', world.path('a/link'));
  assert.deepEqual(await sandbox.listDirectory({ path: 'a' }), [
    { name: 'b.txt', type: 'file' },
    { name: 'link', type: 'symlink' },
  ]);
  for (const each of [path, 'a/link']) assert.equal(await sandbox.deleteFile({ path: each }), true);
  assert.equal(await sandbox.deleteFile({ path }), false);
  await assert.rejects(sandbox.deleteFile({ path: 'a' }), /is a directory/);
  for (const method of ['readFile', 'readBinaryFile', 'readTextFile', 'stat', 'listDirectory']) {
    assert.equal(await sandbox[method]({ path }), null);
  }
});

test('read-only binds commands and files alike', async (t) => {
  const { world, sandbox } = await setUp(t, { preset: 'read-only' });
  await sandbox.session.writeFile('given', 'text');
  assert.equal((await sandbox.run({ command: 'cat given' })).stdout, 'text');
  assert.notEqual((await sandbox.run(WRITE)).exitCode, 0);
  const denied = { code: 'FS_SANDBOX_DENIED' };
  await assert.rejects(sandbox.writeTextFile({ path: 'runs', content: 'ran\n' }), denied);
  await assert.rejects(sandbox.deleteFile({ path: 'given' }), denied);
  assert.deepEqual([world.runs, existsSync(world.path('given'))], [0, true]);
});
