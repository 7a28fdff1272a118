import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { World } from './harness.mjs';

test('the callback gives a value for each request, or none', async (t) => {
  const [seen, asked, warned] = [[], [], []];
  const server = createServer((request, response) => {
    seen.push(request.headers['x-key']);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const world = new World(t, `[network]\nallow = ["${host}"]`);
  world.after(() => server.close().closeAllConnections());
  const answers = [
    () => 'first-value',
    async () => 'second-value',
    () => undefined,
    () => assert.fail('third-value'),
  ];
  const paddock = world.paddock({
    credentials: (query) => answers[asked.push(query) - 1](),
    onStderr: (text) => warned.push(text),
  });
  const { id } = await paddock.session({ workspace: world.workspace });
  await paddock.request('policy/set', { session: id, network: 'allowlist' });
  await paddock.request('credentials/add', { session: id, name: 'KEY', hosts: [host] });

  const command = `for i in 1 2 3 4; do curl -s -H "X-Key: $KEY" http://${host}/; done`;
  const call = { session: id, tool: 'bash', arguments: { command } };
  const { text } = await paddock.request('tools/call', call);

  assert.deepEqual(seen, ['first-value', 'second-value']);
  assert.deepEqual(asked, Array(4).fill({ session: id, name: 'KEY' }));
  assert.match(text, /the host gave no value/);
  assert.doesNotMatch(text, /-value/);
  assert.deepEqual(warned, ['paddock: no value for the credential KEY: it threw AssertionError\n']);
  assert.throws(() => world.paddock({ credentials: { KEY: 'value' } }), /function/);
});
