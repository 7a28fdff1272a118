// One session.

import { randomUUID } from 'node:crypto';
import { CallStream } from './call-stream.ts';
import { PaddockError } from './errors.ts';
import { eventsOf, type EventsOptions } from './follow.ts';
import type { Paddock, RequestOptions } from './paddock.ts';
import type * as protocol from './protocol.ts';

const PIECE_BYTES = 1 << 20;
const MAX_WHOLE_BYTES = 256 << 20;
const PAGE_ENTRIES = 1000;

/** An object or, better, the text that the model wrote. */
export type Arguments = Record<string, unknown> | string;
export type FileData = string | Uint8Array | AsyncIterable<Uint8Array>;
export type FileEntry = protocol.Methods['files/stat']['result'];

export interface ActorOptions extends RequestOptions {
  /** Who is logged as doing it. */
  by?: string | undefined;
}

export interface CallOptions extends ActorOptions {
  /** A call runs at most once for its id. Never use a provider's, which may come again. */
  callId?: string | undefined;
  /** `wait` for an answer, which is the default, `defer` it, or `fail`. */
  onAsk?: protocol.ToolsCallParams['on_ask'];
  onOutput?: ((output: protocol.ToolOutput) => void) | undefined;
}

/** A handle, which holds no state. Get one from `Paddock.session`. */
export class Session {
  readonly paddock: Paddock;
  readonly id: string;

  constructor(paddock: Paddock, id: string) {
    this.paddock = paddock;
    this.id = id;
  }

  /** Runs a tool. A denial, a refusal and faulty arguments are results, for the model to read. */
  async call(
    tool: string,
    args: Arguments = {},
    { callId = randomUUID(), onAsk, onOutput, by, signal }: CallOptions = {},
  ): Promise<protocol.CallResult> {
    const call = { session: this.id, tool, arguments: args, call_id: callId, on_ask: onAsk, by };
    const off =
      onOutput &&
      this.paddock.on('tool/output', (output) => {
        if (output.session === this.id && output.call_id === callId) onOutput(output);
      });
    try {
      return await this.paddock.request('tools/call', { ...call, stream: !!onOutput }, { signal });
    } finally {
      off?.();
    }
  }

  /** A call whose output can be read with `for await`. */
  stream(tool: string, args?: Arguments, options: Omit<CallOptions, 'onOutput'> = {}): CallStream {
    return new CallStream((onOutput, stop) => {
      const signal = options.signal ? AbortSignal.any([options.signal, stop]) : stop;
      return this.call(tool, args, { ...options, onOutput, signal });
    });
  }

  /** Takes a call as far as its ask, and starts nothing. */
  prepare(
    tool: string,
    args: Arguments,
    { callId, by, signal }: ActorOptions & { callId: string },
  ): Promise<protocol.Preparation> {
    const call = { session: this.id, tool, arguments: args, call_id: callId, by };
    return this.paddock.request('tools/prepare', call, { signal });
  }

  /** Ends one call or all of them, in whichever process. */
  async cancel(callId?: string, { by, signal }: ActorOptions = {}): Promise<void> {
    await this.paddock.request(
      'tools/cancel',
      { session: this.id, call_id: callId, by },
      { signal },
    );
  }

  /** The asks that wait for an answer, with those of its descendants, oldest first. */
  asks(): Promise<protocol.Ask[]> {
    return this.paddock.request('approvals/list', { session: this.id });
  }

  info(): Promise<protocol.Session> {
    return this.paddock.request('session/get', { session: this.id });
  }

  /** Marks that the user has spoken. */
  async turn({ by, signal }: ActorOptions = {}): Promise<void> {
    await this.paddock.request('session/turn', { session: this.id, by }, { signal });
  }

  /** The policy in words, for a `user` message. Null if it is as last given, unless `force`. */
  async context({ force }: { force?: boolean } = {}): Promise<string | null> {
    return (await this.paddock.request('session/context', { session: this.id, force })).text;
  }

  /** Logs an event of the host's, with secrets masked unless `verbatim`. Gives its `seq`. */
  async append(
    type: string,
    data: object,
    { verbatim, by, signal }: ActorOptions & { verbatim?: boolean } = {},
  ): Promise<number> {
    const params = { session: this.id, events: [{ type, data: { ...data } }], verbatim, by };
    return (await this.paddock.request('session/append', params, { signal })).seq;
  }

  /** The log in order, each event once. */
  events(options: EventsOptions = {}): AsyncGenerator<protocol.Event, void> {
    return eventsOf(this.paddock, this.id, options);
  }

  /** Writes a file in pieces, and makes its directory. A failure leaves what was written. */
  async writeFile(path: string, data: FileData, { by, signal }: ActorOptions = {}): Promise<void> {
    let append = false;
    for await (const piece of piecesOf(data)) {
      const params = { session: this.id, path, data: piece.toString('base64'), append, by };
      await this.paddock.request('files/write', params, { signal });
      append = true;
    }
  }

  /** A file's bytes, up to the size that it had at first. */
  async *readPieces(path: string, { by, signal }: ActorOptions = {}): AsyncGenerator<Buffer, void> {
    for (let offset = 0, size = Infinity; offset < size;) {
      const length = Math.min(PIECE_BYTES, size - offset);
      const params = { session: this.id, path, offset, length, by };
      const read = await this.paddock.request('files/read', params, { signal });
      if (offset === 0) size = read.size;
      const piece = Buffer.from(read.data, 'base64');
      offset += piece.length;
      if (piece.length > 0) yield piece;
      else if (offset < size) throw new PaddockError('IO_ERROR', `${path} shrank as it was read`);
    }
  }

  /** A whole file. A model chose its size, so more than `limit` bytes (256 MiB) is an error. */
  async readFile(path: string, options: ActorOptions & { limit?: number } = {}): Promise<Buffer> {
    const { limit = MAX_WHOLE_BYTES } = options;
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const piece of this.readPieces(path, options)) {
      if ((size += piece.length) > limit) {
        throw new PaddockError('LIMIT_REACHED', `${path} has over ${limit} bytes; use readPieces`);
      }
      pieces.push(piece);
    }
    return Buffer.concat(pieces);
  }

  /** The entries of a directory, by name. */
  async *listFiles(
    path?: string,
    { by, signal }: ActorOptions = {},
  ): AsyncGenerator<FileEntry, void> {
    for (let after: string | undefined; ;) {
      const params = { session: this.id, path, after, limit: PAGE_ENTRIES, by };
      const page = await this.paddock.request('files/list', params, { signal });
      yield* page;
      if (page.length < PAGE_ENTRIES) return;
      after = page.at(-1)?.name;
    }
  }
}

/** All are full but the last, since each is a write to the log. There is at least one. */
async function* piecesOf(data: FileData): AsyncGenerator<Buffer, void> {
  if (typeof data === 'string') data = Buffer.from(data);
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  let held = 0;
  for await (let chunk of data instanceof Uint8Array ? [data] : data) {
    if (!(chunk instanceof Uint8Array)) {
      throw new PaddockError('INVALID_ARGUMENTS', 'a stream for a file must give bytes');
    }
    while (held + chunk.length > PIECE_BYTES) {
      piece.set(chunk.subarray(0, PIECE_BYTES - held), held);
      chunk = chunk.subarray(PIECE_BYTES - held);
      held = 0;
      yield piece;
    }
    piece.set(chunk, held);
    held += chunk.length;
  }
  yield piece.subarray(0, held);
}
