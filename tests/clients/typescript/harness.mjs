// What the tests share. `tools/clients/typescript/run PROGRAM test [NAME...]` runs them.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Paddock } from 'paddock';
import { serveModel } from '../../../tools/examples/web-chat/endpoint.ts';

const PATIENCE_MS = 60_000; // Reached only by a test that fails.

export const PROGRAM = join(import.meta.dirname, '../../../tools/clients/typescript/bin/paddock');
export const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ' +
  'AAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** Each run of it leaves a line in the file `runs`. */
export const WRITE = { command: 'echo ran >>runs' };
export const RETRY = {
  ...WRITE,
  sandbox_permissions: 'workspace-write',
  justification: 'To save.',
};

export async function until(condition) {
  for (const giveUp = Date.now() + PATIENCE_MS; Date.now() < giveUp; await setTimeout(10)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error('waited in vain');
}

/** Directories of a test's own, outside /tmp, and whatever it starts in them. */
export class World {
  #cleanups = [];

  constructor(t, config = '') {
    this.root = mkdtempSync('/var/tmp/paddock-typescript.');
    this.workspace = join(this.root, 'work');
    for (const name of ['work', 'home', 'settings']) mkdirSync(join(this.root, name));
    this.env = {
      PATH: process.env.PATH,
      HOME: join(this.root, 'home'),
      PADDOCK_HOME: join(this.root, 'state'),
      PADDOCK_CONFIG: join(this.root, 'settings/config.toml'),
    };
    writeFileSync(this.env.PADDOCK_CONFIG, config);
    t.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
      rmSync(this.root, { recursive: true, force: true });
    });
  }

  after(cleanup) {
    this.#cleanups.push(cleanup);
  }

  paddock(options) {
    const paddock = new Paddock({ env: this.env, onStderr() {}, ...options });
    this.after(() => paddock.close());
    return paddock;
  }

  async session(options) {
    const paddock = this.paddock();
    return { paddock, session: await paddock.session({ workspace: this.workspace, ...options }) };
  }

  /** An endpoint that gives the `replies` in order, and keeps its `requests`. */
  async model(...replies) {
    const requests = [];
    const { server, url } = await serveModel((request) => {
      requests.push(request);
      return replies.shift() ?? 'Done.';
    });
    this.after(() => server.close().closeAllConnections());
    const told = () => requests.at(-1).messages.findLast(({ role }) => role === 'tool').content;
    return { url, requests, replies, lastResult: () => JSON.stringify(told()) };
  }

  path(name) {
    return join(this.workspace, name);
  }

  get runs() {
    const file = this.path('runs');
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').length - 1 : 0;
  }
}

/** Kills a client's server, and waits until the client knows. */
export function crash(paddock, signal = 'SIGKILL') {
  return new Promise((resolve) => {
    const off = paddock.on('exit', () => resolve(off()));
    process.kill(paddock.pid, signal);
  });
}

export async function logged(session, type) {
  const events = await Array.fromAsync(session.events());
  return events.filter((event) => event.type === type).map(({ data }) => data);
}
