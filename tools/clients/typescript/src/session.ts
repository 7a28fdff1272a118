// One session.

import { randomUUID } from 'node:crypto';
import { CallStream } from './call-stream.ts';
import { check, checked } from './checks.ts';
import { PaddockError } from './errors.ts';
import { eventsOf, type EventsOptions } from './follow.ts';
import type { Paddock, RequestOptions } from './paddock.ts';
import type * as protocol from './protocol.ts';

const PIECE_BYTES = 1 << 20;
const MAX_WHOLE_BYTES = 256 << 20;
const PAGE_ENTRIES = 1000;

/** An object or, better, the text that the model wrote. */
export type Arguments = object | string;
export type FileData = string | Uint8Array | ArrayBuffer | Blob | AsyncIterable<Uint8Array>;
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

export interface ChangesOptions extends RequestOptions {
  /** The changes after this `seq`. By default all of the session's. */
  from?: number | undefined;
  to?: number | undefined;
  path?: string | undefined;
}

export interface RestoreOptions extends ActorOptions {
  /** The `seq` to go back to. By default the last turn's start. */
  to?: number | undefined;
  dryRun?: boolean | undefined;
  /** Without it, one conflict keeps every file as it is. */
  skipConflicts?: boolean | undefined;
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
    options: CallOptions = {},
  ): Promise<protocol.CallResult> {
    checked(options, 'callId', 'onAsk', 'onOutput', 'by', 'signal');
    const { callId = randomUUID(), onAsk, onOutput, by, signal } = options;
    const call = { ...this.#callOf(tool, args, callId), on_ask: onAsk, by };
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
    checked(options, 'callId', 'onAsk', 'by', 'signal');
    return new CallStream((onOutput, stop) => {
      const signal = options.signal ? AbortSignal.any([options.signal, stop]) : stop;
      return this.call(tool, args, { ...options, onOutput, signal });
    });
  }

  /** Takes a call as far as its ask, and starts nothing. */
  async prepare(
    tool: string,
    args: Arguments,
    options: ActorOptions & { callId: string },
  ): Promise<protocol.Preparation> {
    const { callId, by, signal } = checked(options, 'callId', 'by', 'signal');
    const call = { ...this.#callOf(tool, args, callId), by };
    return this.paddock.request('tools/prepare', call, { signal });
  }

  /** Ends one call or all of them, in whichever process. */
  async cancel(callId?: string, options: ActorOptions = {}): Promise<void> {
    const { by, signal } = checked(options, 'by', 'signal');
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
  async turn(options: ActorOptions = {}): Promise<void> {
    const { by, signal } = checked(options, 'by', 'signal');
    await this.paddock.request('session/turn', { session: this.id, by }, { signal });
  }

  /** The policy in words, for a `user` message. Null if it is as last given, unless `force`. */
  async context(options: { force?: boolean } = {}): Promise<string | null> {
    const { force } = checked(options, 'force');
    return (await this.paddock.request('session/context', { session: this.id, force })).text;
  }

  /** Logs an event of the host's, with secrets masked unless `verbatim`. Gives its `seq`. */
  async append(
    type: string,
    data: object,
    options: ActorOptions & { verbatim?: boolean } = {},
  ): Promise<number> {
    const { verbatim, by, signal } = checked(options, 'verbatim', 'by', 'signal');
    const params = { session: this.id, events: [{ type, data: { ...data } }], verbatim, by };
    return (await this.paddock.request('session/append', params, { signal })).seq;
  }

  /** The log in order, each event once. */
  events(options: EventsOptions = {}): AsyncGenerator<protocol.Event, void> {
    return eventsOf(this.paddock, this.id, checked(options, 'from', 'follow', 'signal'));
  }

  /** The net change to the workspace, with diffs. The session needs `history`. */
  async changes(options: ChangesOptions = {}): Promise<protocol.WorkspaceChanges> {
    const { signal, ...range } = checked(options, 'from', 'to', 'path', 'signal');
    return this.paddock.request('workspace/changes', { session: this.id, ...range }, { signal });
  }

  /** Reverses the session's changes to its workspace. Conflicts are in the result, and no error. */
  async restore(options: RestoreOptions = {}): Promise<protocol.Restoration> {
    checked(options, 'to', 'dryRun', 'skipConflicts', 'by', 'signal');
    const { to, dryRun, skipConflicts, by, signal } = options;
    const params = { session: this.id, to, dry_run: dryRun, skip_conflicts: skipConflicts, by };
    return this.paddock.request('workspace/restore', params, { signal });
  }

  /** Writes a file in pieces, and makes its directory. A failure leaves what was written. */
  async writeFile(path: string, data: FileData, options: ActorOptions = {}): Promise<void> {
    const { by, signal } = checked(options, 'by', 'signal');
    let append = false;
    for await (const piece of piecesOf(data)) {
      const params = { session: this.id, path, data: piece.toString('base64'), append, by };
      await this.paddock.request('files/write', params, { signal });
      append = true;
    }
  }

  /** A file's bytes, up to the size that it had at first. */
  async *readPieces(path: string, options: ActorOptions = {}): AsyncGenerator<Buffer, void> {
    const { by, signal } = checked(options, 'by', 'signal');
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
    const { limit = MAX_WHOLE_BYTES, ...rest } = checked(options, 'limit', 'by', 'signal');
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const piece of this.readPieces(path, rest)) {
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
    options: ActorOptions = {},
  ): AsyncGenerator<FileEntry, void> {
    const { by, signal } = checked(options, 'by', 'signal');
    for (let after: string | undefined; ;) {
      const params = { session: this.id, path, after, limit: PAGE_ENTRIES, by };
      const page = await this.paddock.request('files/list', params, { signal });
      yield* page;
      if (page.length < PAGE_ENTRIES) return;
      after = page.at(-1)?.name;
    }
  }

  #callOf(tool: string, args: Arguments, callId: string): protocol.ToolsPrepareParams {
    const sent = args as protocol.ToolsCallParams['arguments'];
    return { session: this.id, tool, arguments: sent, call_id: callId };
  }
}

function chunksOf(data: FileData): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
  if (typeof data === 'string') return [Buffer.from(data)];
  if (data instanceof Uint8Array) return [data];
  if (data instanceof ArrayBuffer) return [new Uint8Array(data)];
  if (data instanceof Blob) return data.stream();
  check(Symbol.asyncIterator in Object(data), 'a file is a string, bytes, a Blob or a stream');
  return data;
}

/** All are full but the last, since each is a write to the log. There is at least one. */
async function* piecesOf(data: FileData): AsyncGenerator<Buffer, void> {
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  let held = 0;
  for await (let chunk of chunksOf(data)) {
    check(chunk instanceof Uint8Array, 'a stream for a file must give bytes');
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
