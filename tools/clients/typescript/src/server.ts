// One `paddock serve` process, and JSON-RPC over its pipes.

import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { messageOf, PaddockError } from './errors.ts';
import type { Code } from './protocol.ts';

const MAX_REQUEST_BYTES = 16 << 20; // The server's limit.
const MAX_REPLY_CHARS = 500 << 20; // Just under the longest string.
const STDERR_TAIL_CHARS = 2000;
const LAST_WORDS_MS = 1000; // From the first sign of its end until its pipes are given up on.

export type Params = Record<string, unknown>;

export interface Reply {
  result?: unknown;
  error?: { code: number; message: string; data?: { code?: Code } };
}

/** A notification or, with an id, a request of the server's. */
export interface Incoming {
  id?: string;
  method: string;
  params: Params;
}

export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  onStderr: (text: string) => void;
}

export function toJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (cause) {
    throw new PaddockError('INVALID_ARGUMENTS', `cannot be sent as JSON: ${messageOf(cause)}`, {
      cause,
    });
  }
}

export class Server {
  /** How it ended, in words. It never rejects. */
  readonly ended: Promise<string>;
  readonly #end: (how: string) => void;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #receive: (server: Server, message: Incoming) => void;
  readonly #open = new Map<unknown, (reply?: Reply) => void>();
  #nextId = 0;
  #unfinished = '';
  #stderr = '';
  #fault: string | undefined;
  #lastWords: NodeJS.Timeout | undefined;
  #alive = true;

  constructor(launch: Launch, receive: (server: Server, message: Incoming) => void) {
    ({ promise: this.ended, resolve: this.#end } = Promise.withResolvers<string>());
    this.#receive = receive;
    // In a session of its own, so that a Ctrl-C reaches only the host, which decides.
    const { program, args, cwd, env } = launch;
    const child = (this.#child = spawn(program, args, { cwd, env, detached: true }));
    const ending = () => {
      if (this.#alive) this.#lastWords ??= setTimeout(() => this.#finish(), LAST_WORDS_MS);
    };
    child.on('error', (error) => this.kill(`could not be started: ${error.message}`));
    child.on('exit', ending).on('close', () => this.#finish());
    if (child.pid === undefined) return; // It may have no pipes.
    child.stdin.on('error', ending);
    child.stdout.setEncoding('utf8').on('end', ending);
    child.stdout.on('data', (chunk: string) => this.#read(chunk));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL_CHARS);
      launch.onStderr(text);
    });
  }

  get alive(): boolean {
    return this.#alive;
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /**
   * Gives the reply, or undefined once the process has ended without one. `onResult` hears of a
   * success before any later message is handled.
   */
  request(method: string, params: Params, onResult?: () => void): Promise<Reply | undefined> {
    if (!this.#alive) return Promise.resolve(undefined);
    const id = this.#nextId++;
    this.send({ id, method, params }); // With the id first, even a refused line is answered.
    return new Promise((resolve) => {
      this.#open.set(id, (reply) => {
        if (reply && !reply.error) onResult?.();
        resolve(reply);
      });
    });
  }

  send(message: object): void {
    const line = Buffer.from(toJson({ jsonrpc: '2.0', ...message }) + '\n');
    if (line.length > MAX_REQUEST_BYTES) {
      throw new PaddockError(
        'INVALID_ARGUMENTS',
        `a message of ${line.length} bytes is over the limit of ${MAX_REQUEST_BYTES >> 20} MiB`,
      );
    }
    if (this.pid !== undefined && this.#child.stdin.writable) this.#child.stdin.write(line);
  }

  /** Ends its input, and kills it if it is still there after `patienceMs`. */
  async stop(patienceMs: number): Promise<void> {
    if (this.pid !== undefined) this.#child.stdin.end();
    const timer = setTimeout(() => this.kill('did not stop'), patienceMs);
    await this.ended;
    clearTimeout(timer);
  }

  kill(fault: string): void {
    this.#fault ??= fault;
    this.#finish();
  }

  #read(chunk: string): void {
    const lines = chunk.split('\n');
    const rest = lines.pop() ?? '';
    for (const end of lines) {
      const line = this.#unfinished + end;
      this.#unfinished = '';
      if (this.#alive) this.#take(line);
    }
    this.#unfinished += rest;
    if (this.#unfinished.length > MAX_REPLY_CHARS) this.kill('wrote a line with no end');
  }

  #take(line: string): void {
    let message: Partial<Incoming> | null = null;
    try {
      message = JSON.parse(line) as Partial<Incoming> | null;
    } catch {
      // Reported below, like any other line that answers nothing.
    }
    const answer = this.#open.get(message?.id);
    if (message?.method && message.params) {
      this.#receive(this, message as Incoming);
    } else if (answer) {
      this.#open.delete(message?.id);
      answer(message as Reply);
    } else {
      this.kill(`wrote a line that is not of the protocol: ${toJson(line.slice(0, 200))}`);
    }
  }

  #finish(): void {
    if (!this.#alive) return;
    this.#alive = false;
    clearTimeout(this.#lastWords);
    const { exitCode, signalCode } = this.#child;
    let how = 'closed its pipes';
    if (signalCode) how = `was ended by ${signalCode}`;
    if (exitCode !== null) how = `exited with ${exitCode}`;
    if (this.pid !== undefined) {
      this.#child.kill('SIGKILL');
      for (const pipe of this.#child.stdio) pipe?.destroy();
    }
    const said = this.#stderr.trim();
    this.#end((this.#fault ?? how) + (said && `: ${said}`));
    for (const answer of this.#open.values()) answer();
    this.#open.clear();
  }
}
