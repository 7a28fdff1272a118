// A connection that outlives its servers: it starts one, and another when that one dies.

import { messageOf, PaddockError } from './errors.ts';
import { VERSION, type Code, type Methods, type Notifications } from './protocol.ts';
import { CALLS, paramsToResend, wasHandedBack } from './resending.ts';
import { Server, type Incoming, type Launch, type Params, type Reply } from './server.ts';

const SENDS = 3; // Of one request, which may be what kills the servers.
const LOOP_DEATHS = 5; // So many deaths within LOOP_MS are a crash loop.
const LOOP_MS = 10_000;
const STOP_MS = 10_000; // A server that is told to stop is gone by then.

export interface ConnectionOptions extends Launch {
  startTimeoutMs: number;
  drainMs: number;
  onMessage: (server: Server, message: Incoming) => void;
  onExit: (how: string) => void;
}

export interface SendOptions {
  /** Once it is aborted, the request is not sent, nor sent again. */
  signal?: AbortSignal | undefined;
  /** For a caller that copes with a request that was carried out already. */
  repeatable?: boolean;
}

function resultOf({ result, error }: Reply): unknown {
  if (error) throw new PaddockError(error.data?.code ?? 'IO_ERROR', error.message);
  return result;
}

const closed = () => new PaddockError('ENGINE_CLOSED', 'this Paddock has been closed');

export class Connection {
  readonly #options: ConnectionOptions;
  #server: Server | undefined;
  #ready: Promise<Server> | undefined;
  #closed = false;
  #deaths: { time: number; how: string }[] = [];
  #revival: NodeJS.Timeout | undefined;
  // What each new server is told first.
  readonly #tools: Params[] = [];
  readonly #subscriptions = new Map<unknown, Params>();
  // The changes that a server took with it, and that cannot be sent again.
  readonly #inDoubt = new WeakMap<Server, Params[]>();

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  get pid(): number | undefined {
    return this.#server?.alive ? this.#server.pid : undefined;
  }

  /** Requests reach the server in the order of these calls, also when they are sent again. */
  async request(method: keyof Methods, params: Params, options: SendOptions): Promise<unknown> {
    if (method === 'session/subscribe') params = this.#withPosition(params);
    let how = '';
    for (let sends = 0; sends < SENDS; sends++) {
      const server = await this.running();
      options.signal?.throwIfAborted();
      const reply = await server.request(method, params, () => this.#remember(method, params));
      if (reply && (this.#closed || !wasHandedBack(method, params, reply))) return resultOf(reply);
      how = await server.ended;
      if (!reply && !options.repeatable) params = this.#afterLoss(server, how, method, params);
    }
    throw new PaddockError(
      'SERVER_LOST',
      `${SENDS} servers ended before they answered ${method}; the last ${how}`,
    );
  }

  running(): Promise<Server> {
    if (this.#closed) return Promise.reject(closed());
    return (this.#ready ??= this.#start().catch((error: unknown) => {
      this.#ready = undefined;
      throw this.#closed ? closed() : error;
    }));
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#revival);
    await Promise.resolve(); // Requests that were made just now are written first.
    await this.#server?.stop(this.#options.drainMs + STOP_MS);
  }

  #afterLoss(server: Server, how: string, method: keyof Methods, params: Params): Params {
    const inDoubt = this.#inDoubt.get(server) ?? [];
    // A call must not overtake the switch that was to govern it.
    const overtakes = inDoubt.some((lost) => lost.descendants || lost.session === params.session);
    const again = paramsToResend(method, params);
    if (again && !(overtakes && CALLS.includes(method))) return again;
    this.#inDoubt.set(server, [...inDoubt, params]);
    throw new PaddockError(
      'SERVER_LOST',
      `${method} may or may not have been carried out, and was not sent again: the server ${how}`,
    );
  }

  /** Finds where "only new events" begins, in case the server dies before the first of them. */
  #withPosition(params: Params): Params {
    const subscription = { ...params };
    if (params.from == null) {
      this.request('session/get', { session: params.session }, {}).then(
        (found) => (subscription.from ??= (found as Methods['session/get']['result']).events),
        () => undefined, // The subscription fails for the same reason.
      );
    }
    return subscription;
  }

  #remember(method: keyof Methods, params: Params): void {
    if (method === 'tools/register') this.#tools.push(params);
    if (method === 'session/subscribe') this.#subscriptions.set(params.session, params);
    if (method === 'session/unsubscribe') this.#subscriptions.delete(params.session);
  }

  #receive(server: Server, message: Incoming): void {
    const subscription = this.#subscriptions.get(message.params.session);
    if (subscription && message.method === 'session/event') {
      subscription.from = (message.params as Notifications['session/event']).event.seq + 1;
    }
    this.#options.onMessage(server, message);
  }

  async #start(): Promise<Server> {
    const { program, startTimeoutMs } = this.#options;
    this.#deaths = this.#deaths.filter(({ time }) => performance.now() - time < LOOP_MS);
    const last = this.#deaths[LOOP_DEATHS - 1];
    if (last) {
      throw new PaddockError(
        'SERVER_LOST',
        `the server has died ${LOOP_DEATHS} times within ${LOOP_MS / 1000} s; the last ${last.how}`,
      );
    }
    let server: Server;
    try {
      server = this.#server = new Server(this.#options, (...args) => this.#receive(...args));
    } catch (cause) {
      const message = `${program} could not be started: ${messageOf(cause)}`;
      throw new PaddockError('SPAWN_FAILED', message, { cause });
    }
    const late = () => server.kill(`did not answer within ${startTimeoutMs} ms`);
    const timer = setTimeout(late, startTimeoutMs);
    try {
      await this.#greet(server);
    } catch (error) {
      server.kill('was not wanted');
      throw error;
    } finally {
      clearTimeout(timer);
    }
    void server.ended.then((how) => this.#onEnd(how));
    return server;
  }

  async #greet(server: Server): Promise<void> {
    const { program } = this.#options;
    const ask = async (method: keyof Methods, params: Params): Promise<Reply> => {
      const reply = await server.request(method, params);
      if (reply) return reply;
      // The program ends its last words with their code.
      const [, how, code] = /^(.*?)(?: \[([A-Z_]+)\])?$/s.exec(await server.ended) ?? [];
      throw new PaddockError((code as Code | undefined) ?? 'SPAWN_FAILED', `${program} ${how}`);
    };
    const found = (await ask('version', {})).result as { version?: string } | null | undefined;
    if (found?.version !== VERSION) {
      throw new PaddockError(
        'UNSUPPORTED_VERSION',
        `${program} is of version ${found?.version ?? 'unknown'}, and this package needs ` +
          `${VERSION}; use the program that it carries`,
      );
    }
    for (const tool of this.#tools) resultOf(await ask('tools/register', tool));
    for (const [session, params] of this.#subscriptions) {
      const reply = await ask('session/subscribe', params);
      if (reply.error?.data?.code === 'NOT_FOUND') this.#subscriptions.delete(session);
      else resultOf(reply);
    }
  }

  #onEnd(how: string): void {
    this.#ready = undefined;
    this.#deaths.push({ time: performance.now(), how });
    this.#options.onExit(how);
    this.#revive();
  }

  /** Subscribers need a server now. For the rest, the next request is soon enough. */
  #revive(): void {
    clearTimeout(this.#revival);
    if (this.#closed || this.#subscriptions.size === 0) return;
    this.running().catch(() => {
      if (!this.#closed) this.#revival = setTimeout(() => this.#revive(), LOOP_MS);
    });
  }
}
