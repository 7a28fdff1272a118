// The engine as a whole.

import { randomUUID } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { check, checked, checkIsOneOf } from './checks.ts';
import { Connection } from './connection.ts';
import { giveValue, type CredentialSource } from './credentials.ts';
import { abortable, PaddockError, unless } from './errors.ts';
import { checkHostTool, HostTools, type HostTool } from './host-tools.ts';
import type * as protocol from './protocol.ts';
import { NOTIFICATIONS } from './protocol.ts';
import { CALLS } from './resending.ts';
import { toJson, type Incoming, type Params, type Server } from './server.ts';
import { Session } from './session.ts';

const FLAGS = ['home', 'config', 'by', 'drain'] as const;
const OTHER_OPTIONS = ['program', 'env', 'startTimeoutMs', 'onStderr', 'credentials'] as const;
// Other users can see a program's arguments, but not its environment.
const VARIABLES = [
  ['store', 'PADDOCK_STORE'],
  ['machine', 'PADDOCK_MACHINE'],
] as const;

export interface PaddockOptions {
  /** The state directory. */
  home?: string | undefined;
  /** The URL of a PostgreSQL database that holds the log. */
  store?: string | undefined;
  /** With `store`, this machine's name. By default it is the host's. */
  machine?: string | undefined;
  /** The file of settings. */
  config?: string | undefined;
  /** Who is logged as making a change, unless a request names someone. */
  by?: string | undefined;
  /** For how many seconds `close` lets running calls finish. */
  drain?: number | undefined;
  /** Another program than the one in this package, of the same version. */
  program?: string | undefined;
  /** The server's whole environment. By default it is this process's. */
  env?: NodeJS.ProcessEnv | undefined;
  /** How long a new server may take to answer: a minute by default. */
  startTimeoutMs?: number | undefined;
  /** Takes the server's diagnostics, which otherwise go to stderr. */
  onStderr?: ((text: string) => void) | undefined;
  /** Gives the values of the credentials that the configuration does not. */
  credentials?: CredentialSource | undefined;
}

export interface RequestOptions {
  /** Rejects the request with the signal's reason. A call is also cancelled. */
  signal?: AbortSignal | undefined;
}

export type Method = keyof protocol.Methods;
export type ParamsOf<M extends Method> = protocol.Methods[M]['params'];
export type ResultOf<M extends Method> = protocol.Methods[M]['result'];
export type SessionOptions = protocol.SessionCreateParams;

/** The server's notifications, and `exit`: a server has ended, and its jobs with it. */
export type Events = protocol.Notifications & { exit: { how: string } };

type RequestArgs<M extends Method> =
  Partial<ParamsOf<M>> extends ParamsOf<M>
    ? [params?: ParamsOf<M>, options?: RequestOptions]
    : [params: ParamsOf<M>, options?: RequestOptions];

/** A `paddock serve` that is started when it is first needed, and again if it dies. */
export class Paddock implements AsyncDisposable {
  readonly #connection: Connection;
  readonly #credentials: CredentialSource | undefined;
  readonly #onStderr: (text: string) => void;
  readonly #hostTools = new HostTools();
  readonly #listeners = new Map<string, Set<(params: never) => void>>();

  constructor(options: PaddockOptions = {}) {
    checked(options, ...FLAGS, ...OTHER_OPTIONS, 'store', 'machine');
    const { credentials } = options;
    check(!credentials || typeof credentials === 'function', 'credentials must be a function');
    this.#credentials = credentials;
    this.#onStderr = options.onStderr ?? ((text) => process.stderr.write(text));
    const flags = FLAGS.filter((name) => options[name] !== undefined);
    const env = { ...(options.env ?? process.env) };
    for (const [name, variable] of VARIABLES) {
      const value = options[name];
      // The program would take that for unset, and use another log.
      if (value === '') throw new PaddockError('INVALID_ARGUMENTS', `\`${name}\` is empty`);
      if (value !== undefined) env[variable] = value;
    }
    this.#connection = new Connection({
      program: options.program ?? fileURLToPath(new URL('../bin/paddock', import.meta.url)),
      args: ['serve', ...flags.map((name) => `--${name}=${options[name]}`)],
      // Fixed now, so that every server finds the same log.
      cwd: process.cwd(),
      env,
      startTimeoutMs: options.startTimeoutMs ?? 60_000,
      drainMs: (options.drain ?? 0) * 1000,
      onStderr: this.#onStderr,
      onMessage: (server, message) => this.#receive(server, message),
      onExit: (how) => {
        this.#hostTools.abortAll();
        this.#emit('exit', { how });
      },
    });
  }

  /** Of the server, while there is one. */
  get pid(): number | undefined {
    return this.#connection.pid;
  }

  /** Starts the server now, to learn early if it cannot. */
  async start(): Promise<void> {
    await this.#connection.running();
  }

  /** Running calls end as `cancelled` and waiting ones as `pending`. Asks stay open. */
  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Any method of `serve`. */
  request<M extends Method>(method: M, ...args: RequestArgs<M>): Promise<ResultOf<M>>;
  async request(method: Method, params: Params = {}, options: RequestOptions = {}) {
    const { signal } = checked(options, 'signal');
    signal?.throwIfAborted();
    if (!CALLS.includes(method)) {
      return abortable(this.#connection.request(method, params, { signal }), signal);
    }
    const { session, by, call_id, arguments: args } = params;
    const call = { session, by, call_id: call_id ?? randomUUID() };
    // As text, whatever is wrong with a model's arguments comes back as a result for it.
    const text = typeof args === 'string' ? args.toWellFormed() : toJson(args ?? {});
    const sent = { ...params, ...call, arguments: text };
    const cancel = () => void this.#connection.request('tools/cancel', call, {}).catch(() => null);
    signal?.addEventListener('abort', cancel);
    try {
      return await abortable(this.#connection.request(method, sent, { signal }), signal);
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** Calls `listener` with each such notification, until the function that it returns is called. */
  on<E extends keyof Events>(event: E, listener: (params: Events[E]) => void): () => void {
    checkIsOneOf('event', event, [...NOTIFICATIONS, 'exit']);
    const listeners = this.#listeners.get(event) ?? new Set();
    this.#listeners.set(event, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /** Makes a session, or opens the one with that `id`, which keeps its present policy. */
  async session(options: SessionOptions = {}): Promise<Session> {
    check(typeof options === 'object', 'session takes options, such as { id, workspace }');
    const id = options.id ?? randomUUID();
    const workspace = options.workspace && resolve(options.workspace);
    const params = { ...options, id, workspace };
    const made = this.#connection.request('session/create', params, { repeatable: true });
    if (!(await unless('ALREADY_EXISTS', made))) {
      await checkIsSame(await this.request('session/get', { session: id }), params);
    }
    return new Session(this, id);
  }

  /** A session that exists already. */
  async getSession(id: string): Promise<Session> {
    return new Session(this, (await this.request('session/get', { session: id })).id);
  }

  /** Answers the ask with that id. The first answer stands, and the result says which it was. */
  async decide(
    id: string,
    outcome: ParamsOf<'approvals/decide'>['outcome'],
    options: Pick<ParamsOf<'approvals/decide'>, 'reason' | 'by'> = {},
  ): Promise<protocol.Ask> {
    const { reason, by } = checked(options, 'reason', 'by');
    const params = { id, outcome, reason: reason || undefined, by };
    const decided = this.#connection.request('approvals/decide', params, { repeatable: true });
    const ask = (await unless('ALREADY_DECIDED', decided)) as protocol.Ask | undefined;
    return ask ?? this.request('approvals/get', { id });
  }

  /** Adds a tool of the host's own, for every session. */
  async register(tool: HostTool): Promise<void> {
    checkHostTool(tool);
    const { name, description, inputSchema, mutates, approval } = tool;
    const { tools } = this.#hostTools;
    if (tools.has(name)) throw new PaddockError('ALREADY_EXISTS', `${name} is registered already`);
    tools.set(name, tool);
    try {
      const params = { name, description, input_schema: inputSchema, mutates, approval };
      await this.request('tools/register', params);
    } catch (error) {
      tools.delete(name);
      throw error;
    }
  }

  #receive(server: Server, { id, method, params }: Incoming): void {
    if (id === undefined) {
      if (method === 'tool/cancelled') this.#hostTools.abort(params as Events[typeof method]);
      this.#emit(method, params);
    } else if (method === 'tool/invoke') {
      void this.#hostTools.invoke(server, id, params as protocol.ToolInvocation);
    } else if (method === 'credential/get') {
      const query = params as protocol.CredentialQuery;
      void giveValue(server, id, query, this.#credentials, this.#onStderr);
    } else {
      server.send({ id, error: { code: -32601, message: `this client has no ${method}` } });
    }
  }

  #emit(event: string, params: object): void {
    for (const listener of [...(this.#listeners.get(event) ?? [])]) {
      try {
        listener(params as never);
      } catch (error) {
        // Uncaught, as with any emitter, but only once the rest of the server's output is read.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}

/** A session that differs in these is somebody else's, or less confined than was asked for. */
async function checkIsSame(found: protocol.Session, wanted: SessionOptions): Promise<void> {
  const { parent, isolated, workspace } = wanted;
  const expected = {
    parent,
    isolated: isolated || undefined,
    workspace: workspace && (await realpath(workspace).catch(() => workspace)),
  };
  for (const name of ['parent', 'isolated', 'workspace'] as const) {
    if (expected[name] != null && expected[name] !== found[name]) {
      throw new PaddockError(
        'ALREADY_EXISTS',
        `the session ${found.id} exists, and its ${name} is not ${expected[name]}; use another id`,
      );
    }
  }
}
