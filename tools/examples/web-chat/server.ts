// A web chat in which each browser is a user, with an isolated session of its own.
//
//   node server.ts [--endpoint URL --model NAME] [--port 8080] [--data DIRECTORY]
//
// If the endpoint needs a key, set CHAT_API_KEY. Without an endpoint, a script plays the model.

import { createHash, randomBytes } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, extname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { Paddock, PaddockError } from 'paddock';
import { openChat, type Chat } from 'paddock/ai-sdk';
import { decide, history, say, undoTurn, type Show } from './conversation.ts';
import { serveModel } from './endpoint.ts';
import { scriptedModel } from './scripted-model.ts';

const MAX_FILE_BYTES = 32 << 20;
const MAX_JSON_BYTES = 64 << 10;
const PAGES = new Set(['/index.html', '/chat.js', '/style.css']);
const TYPES: Partial<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.css': 'text/css',
};
const IMAGES: Partial<Record<string, string>> = { '.png': 'image/png', '.svg': 'image/svg+xml' };

const { values: flags } = parseArgs({
  options: {
    endpoint: { type: 'string' },
    model: { type: 'string', default: 'scripted' },
    port: { type: 'string', default: '8080' },
    data: { type: 'string', default: 'web-chat-data' },
  },
});
const { CHAT_API_KEY: apiKey, ...env } = process.env;
const baseURL = flags.endpoint ?? (await serveModel(scriptedModel, 40)).url;
const model = createOpenAICompatible({ name: 'chat', baseURL, apiKey })(flags.model);
const paddock = new Paddock({ home: join(flags.data, 'state'), env });
await paddock.start();
const busy = new Set<string>();

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A real host has accounts. Here the cookie is the account, and its hash the user's name. */
function userOf(request: IncomingMessage): string {
  const token = /\bchat_user=([0-9a-f]{32})\b/.exec(request.headers.cookie ?? '')?.[1];
  if (!token) throw new Refusal(401, 'Load the page again.');
  return `user-${createHash('sha256').update(token).digest('hex').slice(0, 20)}`;
}

async function chatOf(user: string): Promise<Chat> {
  const workspace = join(flags.data, 'users', user);
  await mkdir(workspace, { recursive: true });
  const session = { id: user, workspace, preset: 'read-only', history: true };
  return openChat(paddock, { ...session, model, approver: user });
}

function bodyOf(request: IncomingMessage, limit: number): IncomingMessage {
  if (Number(request.headers['content-length']) <= limit) return request;
  throw new Refusal(413, `That is over the limit of ${limit >> 10} KiB.`);
}

/** Does one thing at a time for each user. */
async function alone<T>(user: string, work: (chat: Chat) => Promise<T>): Promise<T> {
  if (busy.has(user)) throw new Refusal(409, 'The last reply is not finished.');
  busy.add(user);
  try {
    return await work(await chatOf(user));
  } finally {
    busy.delete(user);
  }
}

/** Answers with a line of JSON for each change to a message. */
async function converse(user: string, request: IncomingMessage, response: ServerResponse) {
  const body = await text(bodyOf(request, MAX_JSON_BYTES));
  const { said, id, approved, reason } = Object.fromEntries(new URLSearchParams(body));
  if (!said && !id) throw new Refusal(400, 'There is neither a message nor an answer.');
  await alone(user, async (chat) => {
    const show: Show = (message) => response.write(JSON.stringify({ message }) + '\n');
    if (said) await say(chat, said, show);
    else if (id) await decide(chat, { id, approved: approved === 'true', reason }, show);
  });
}

async function route(request: IncomingMessage, response: ServerResponse): Promise<string | Buffer> {
  const { host = '', origin } = request.headers;
  const isLocal = /^(localhost|127\.0\.0\.1):\d+$/.test(host);
  if (!isLocal || (request.method !== 'GET' && origin !== `http://${host}`)) {
    throw new Refusal(403, 'Only this page may ask.');
  }
  const url = new URL(request.url ?? '/', `http://${host}`);
  const page = url.pathname === '/' ? '/index.html' : url.pathname;
  if (PAGES.has(page)) {
    if (page === '/index.html' && !/\bchat_user=/.test(request.headers.cookie ?? '')) {
      const token = randomBytes(16).toString('hex');
      response.setHeader(
        'Set-Cookie',
        `chat_user=${token}; HttpOnly; SameSite=Lax; Max-Age=2592000`,
      );
    }
    response.setHeader('Content-Type', TYPES[extname(page)] ?? '');
    response.setHeader('Content-Security-Policy', "default-src 'self'; frame-ancestors 'none'");
    return readFile(join(import.meta.dirname, 'public', page));
  }
  const user = userOf(request);
  const path = url.searchParams.get('path') ?? '';
  switch (`${request.method} ${page}`) {
    case 'GET /messages':
      return JSON.stringify({ user, messages: await history(await chatOf(user)) });
    case 'POST /messages':
      await converse(user, request, response);
      return '';
    case 'POST /undo':
      return JSON.stringify(await alone(user, undoTurn));
    case 'PUT /file':
      await (await chatOf(user)).session.writeFile(basename(path), bodyOf(request, MAX_FILE_BYTES));
      return '';
    case 'GET /file': {
      // The model made this file, so Paddock opens it, and the browser runs nothing in it.
      const file = await (await chatOf(user)).session.readFile(path, { limit: MAX_FILE_BYTES });
      response.setHeader('Content-Type', IMAGES[extname(path)] ?? 'application/octet-stream');
      return file;
    }
    default:
      throw new Refusal(404, 'There is no such page.');
  }
}

const server = createServer((request, response) => {
  response.setHeader('Content-Type', 'application/json');
  response.setHeader('Content-Security-Policy', "sandbox; default-src 'none'");
  response.setHeader('X-Content-Type-Options', 'nosniff');
  response.setHeader('Cache-Control', 'no-store');
  route(request, response).then(
    (body) => response.end(body),
    (error: unknown) => {
      const isKnown = error instanceof Refusal || error instanceof PaddockError;
      if (!isKnown) console.error(error);
      response.statusCode = error instanceof Refusal ? error.status : isKnown ? 400 : 500;
      const message = isKnown ? error.message : "That failed. The server's output says why.";
      response.end(JSON.stringify({ error: message }) + '\n');
    },
  );
});
server.listen(Number(flags.port), '127.0.0.1', () => {
  console.log(`Open http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
