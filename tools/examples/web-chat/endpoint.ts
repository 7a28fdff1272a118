// An OpenAI-compatible endpoint on loopback, with a function in place of a model.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

export interface Request {
  messages: { role: string; content: unknown }[];
  stream?: boolean;
}

/** Words for the user, or calls as [tool, arguments]. */
export type Reply = string | [string, object | string][];

export async function serveModel(model: (request: Request) => Reply, msPerWord = 0) {
  const server = createServer((incoming, response) => {
    (async () => {
      const request = (await json(incoming)) as Request;
      const reply = model(request);
      const content = typeof reply === 'string' ? reply : '';
      // Like many providers, it numbers the calls of each message from 0.
      const calls = (typeof reply === 'string' ? [] : reply).map(([name, args], index) => ({
        index,
        id: `call_${index}`,
        type: 'function',
        function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
      }));
      const message = { role: 'assistant', ...(content ? {} : { tool_calls: calls }) };
      const finish_reason = content ? 'stop' : 'tool_calls';
      const body = (choice: object) =>
        JSON.stringify({ id: 'x', choices: [{ index: 0, ...choice }] });
      response.setHeader('Content-Type', request.stream ? 'text/event-stream' : 'application/json');
      if (!request.stream) {
        return response.end(
          body({ message: { ...message, content: content || null }, finish_reason }),
        );
      }
      for (const word of content.match(/\s*\S+/g) ?? []) {
        response.write(`data: ${body({ delta: { content: word } })}\n\n`);
        await setTimeout(msPerWord);
      }
      return response.end(`data: ${body({ delta: message, finish_reason })}\n\ndata: [DONE]\n\n`);
    })().catch((error: unknown) => response.writeHead(400).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}
