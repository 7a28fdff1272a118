// The AI SDK's sandbox interface, for tools that are written against it.

import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import type { Experimental_SandboxSession as SandboxSession } from 'ai';
import { openChatSession, type ChatSessionOptions } from '../chat.ts';
import { abortable, PaddockError, unless } from '../errors.ts';
import type { Paddock } from '../paddock.ts';
import type { CallResult } from '../protocol.ts';
import type { FileData, Session } from '../session.ts';

const MAX_OUTPUT = 16 << 20; // Of each stream: the characters that `run` keeps, or unread bytes.

type RunOptions = Parameters<SandboxSession['run']>[0];
type SpawnOptions = Omit<RunOptions, 'maxOutputLength'> & { stdin?: boolean };
type PathOptions = Parameters<SandboxSession['stat']>[0];

/**
 * Makes or opens a session, as `Paddock.session` does. The interface has no call ids and no way to
 * ask, so a denial is final. Its methods for files reach only the workspace and the scratch.
 */
export async function openSandbox(
  paddock: Paddock,
  options: ChatSessionOptions,
): Promise<SandboxSession & { session: Session }> {
  const { session } = await openChatSession(paddock, options);

  const stat = ({ path, abortSignal: signal }: PathOptions) =>
    unless('NOT_FOUND', paddock.request('files/stat', { session: session.id, path }, { signal }));

  const read = async ({ path, abortSignal: signal }: PathOptions) =>
    (await unless('NOT_FOUND', session.readFile(path, { signal }))) ?? null;

  // Tools act for the model, which must not get round the mode by way of the host's rights.
  async function checkMayWrite(): Promise<void> {
    if ((await session.info()).policy.mode === 'read-only') {
      throw new PaddockError('FS_SANDBOX_DENIED', 'file access denied under read-only mode');
    }
  }

  async function write({ path, content, abortSignal }: PathOptions & { content: FileData }) {
    await checkMayWrite();
    await session.writeFile(path, content, { signal: abortSignal });
  }

  return {
    session,
    description: (await session.context({ force: true })) ?? '',
    run: (options) => run(session, options),
    // It rejects wherever the type promises a `stdin`.
    spawn: (options: SpawnOptions) => spawn(session, options) as Promise<never>,
    writeFile: write,
    writeBinaryFile: write,
    writeTextFile: async ({ content, encoding = 'utf-8', ...file }) =>
      write({ ...file, content: Buffer.from(content, encoding as BufferEncoding) }),
    readBinaryFile: read,
    async readFile(file) {
      if (!(await stat(file))) return null;
      return ReadableStream.from(session.readPieces(file.path, { signal: file.abortSignal }));
    },
    async readTextFile({ encoding, startLine = 1, endLine, ...file }) {
      const bytes = await read(file);
      const lines = bytes && new TextDecoder(encoding).decode(bytes).split('\n');
      return lines && lines.slice(Math.max(startLine, 1) - 1, endLine).join('\n');
    },
    async stat(file) {
      const entry = await stat(file);
      if (!entry) return null;
      return { type: entry.kind === 'link' ? 'other' : entry.kind, size: entry.size };
    },
    async listDirectory(directory) {
      if (!(await stat(directory))) return null;
      const entries = [];
      const signal = directory.abortSignal;
      for await (const { name, kind } of session.listFiles(directory.path, { signal })) {
        entries.push({ name, type: kind === 'link' ? ('symlink' as const) : kind });
      }
      return entries;
    },
    async deleteFile({ path, abortSignal: signal }) {
      await checkMayWrite();
      // `files/delete` would take an empty directory. Only its parent tells one from a link to one.
      const name = posix.basename(path);
      if ((await unless('NOT_READABLE', stat({ path })))?.kind === 'directory') {
        let isLink = false;
        for await (const entry of session.listFiles(posix.dirname(path), { signal })) {
          isLink ||= entry.name === name && entry.kind === 'link';
        }
        if (!isLink) throw new PaddockError('NOT_TEXT', `${path} is a directory`);
      }
      const deleted = paddock.request('files/delete', { session: session.id, path }, { signal });
      return (await unless('NOT_FOUND', deleted)) !== undefined;
    },
  };
}

function bashArguments({ command, workingDirectory, env = {} }: SpawnOptions) {
  const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  const exports = Object.entries(env).map(([name, value]) => {
    if (/^[A-Za-z_]\w*$/.test(name)) return `export ${name}=${quoted(value)}\n`;
    throw new PaddockError('INVALID_ARGUMENTS', `${JSON.stringify(name)} cannot name a variable`);
  });
  return { command: exports.join('') + command, workdir: workingDirectory };
}

/** As a shell would give it. A command that did not run to an end is an error. */
function exitCodeOf({ exit_code, signal, status, code, text }: CallResult): number {
  if (status === 'timeout') return 124;
  if (signal) return 128 + signal;
  if (exit_code !== null) return exit_code;
  if (status === 'cancelled') return 128 + 15;
  throw new PaddockError(code ?? (status === 'interrupted' ? 'SERVER_LOST' : 'IO_ERROR'), text);
}

async function run(session: Session, options: RunOptions) {
  const limit = options.maxOutputLength ?? MAX_OUTPUT;
  const kept = { stdout: '', stderr: '' };
  const lengths = { stdout: 0, stderr: 0 };
  const add = ({ stream, text }: { stream: 'stdout' | 'stderr'; text: string }) => {
    kept[stream] += text.slice(0, limit - kept[stream].length);
    lengths[stream] += text.length;
  };
  const signal = options.abortSignal;
  const result = await session.call('bash', bashArguments(options), {
    onAsk: 'fail',
    onOutput: add,
    signal,
  });
  const exitCode = exitCodeOf(result);
  if (result.replayed) {
    // The server died after the command's end, and perhaps before the end of its output.
    for (const stream of ['stdout', 'stderr'] as const) {
      [kept[stream], lengths[stream]] = ['', 0];
      add({ stream, text: result[stream] });
    }
  }
  return { exitCode, ...kept, stdoutLength: lengths.stdout, stderrLength: lengths.stderr };
}

/** A stream of bytes that fails, and holds no more, once its reader is MAX_OUTPUT behind. */
function pipe() {
  let open: ReadableStreamDefaultController<Uint8Array> | undefined;
  const readable = new ReadableStream<Uint8Array>(
    { start: (controller) => void (open = controller), cancel: () => (open = undefined) },
    new ByteLengthQueuingStrategy({ highWaterMark: MAX_OUTPUT }),
  );
  const end = (error?: Error) => {
    if (error) open?.error(error);
    else open?.close();
    open = undefined;
  };
  const write = (text: string) => {
    if ((open?.desiredSize ?? 0) >= 0) open?.enqueue(Buffer.from(text));
    else end(new PaddockError('LIMIT_REACHED', 'over 16 MiB of output lay unread'));
  };
  return { readable, write, end };
}

async function spawn(session: Session, options: SpawnOptions) {
  if (options.stdin) throw new PaddockError('INVALID_ARGUMENTS', 'a job has no pipe for its input');
  const { paddock, id } = session;
  const signal = options.abortSignal;
  const args = { ...bashArguments(options), background: true };
  const call = { session: id, call_id: randomUUID() };
  const isOurs = (other: { session: string; call_id: string }) =>
    other.session === id && other.call_id === call.call_id;
  const pipes = { stdout: pipe(), stderr: pipe() };
  const ended = Promise.withResolvers<CallResult>();
  const lost = new AbortController(); // Keeps the next server from starting it unwatched.
  const kill = async () => {
    if (listening.length > 0) await session.cancel(call.call_id);
  };
  const abort = () => void kill().catch(() => null);
  const listening = [
    paddock.on('tool/output', (each) => isOurs(each) && pipes[each.stream].write(each.text)),
    paddock.on('job/ended', (result) => isOurs(result) && ended.resolve(result)),
    paddock.on('exit', ({ how }) => {
      lost.abort(new PaddockError('SERVER_LOST', `the job ended with its server, which ${how}`));
      ended.reject(lost.signal.reason);
    }),
    () => signal?.removeEventListener('abort', abort),
  ];
  const finish = (error?: Error) => {
    for (const off of listening.splice(0)) off();
    for (const each of Object.values(pipes)) each.end(error);
  };
  signal?.addEventListener('abort', abort);
  ended.promise.then(() => finish(), finish);
  try {
    const params = {
      ...call,
      tool: 'bash',
      arguments: args,
      on_ask: 'fail',
      stream: true,
    } as const;
    const stop = AbortSignal.any(signal ? [signal, lost.signal] : [lost.signal]);
    const started = await paddock.request('tools/call', params, { signal: stop });
    if (!started.job_id) throw new PaddockError(started.code ?? 'SPAWN_FAILED', started.text);
  } catch (error) {
    finish();
    throw error;
  }
  return {
    stdout: pipes.stdout.readable,
    stderr: pipes.stderr.readable,
    wait: async () => ({ exitCode: exitCodeOf(await abortable(ended.promise, signal)) }),
    kill,
  };
}
