// Holds a call through the client to LIMIT times a call written by hand to `paddock serve`.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { Paddock, type CallResult } from 'paddock';

const LIMIT = 1.2;
const WARM_UP = 30;
const CALLS = 300;

const root = mkdtempSync('/var/tmp/paddock-bench.');
const workspace = join(root, 'work');
mkdirSync(workspace);
const env = { PATH: process.env.PATH, HOME: root };

const program = join(import.meta.dirname, 'bin/paddock');
const server = spawn(program, ['serve', '--home', join(root, 'raw')], { env });
const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
async function raw(method: string, params: object): Promise<CallResult> {
  server.stdin.write(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }) + '\n');
  return (JSON.parse((await replies.next()).value as string) as { result: CallResult }).result;
}

const paddock = new Paddock({ home: join(root, 'client'), env });
const session = await paddock.session({ workspace });
await raw('session/create', { id: 's', workspace });

const args = { command: 'true' };
const ways = [
  () => raw('tools/call', { session: 's', tool: 'bash', arguments: args }),
  () => session.call('bash', args),
].map((call) => ({ call, times: [] as number[] }));
for (let i = 0; i < WARM_UP + CALLS; i++) {
  for (const { call, times } of i % 2 ? ways : ways.toReversed()) {
    await setTimeout(20); // Or each would pay for the launcher that the other starts ahead.
    const start = performance.now();
    const { status, text } = await call();
    if (i >= WARM_UP) times.push(performance.now() - start);
    if (status !== 'ok') throw new Error(text);
  }
}
server.stdin.end();
await Promise.all([once(server, 'close'), paddock.close()]);
rmSync(root, { recursive: true });

const [bare = NaN, client = NaN] = ways.map(({ times }) => times.sort((a, b) => a - b)[CALLS / 2]);
console.log(`typescript-client
  A raw call to serve        ${bare.toFixed(2)} ms
  A call through the client  ${client.toFixed(2)} ms
  Ratio                      ${(client / bare).toFixed(2)} (limit ${LIMIT})`);
process.exitCode = client / bare <= LIMIT ? 0 : 1;
