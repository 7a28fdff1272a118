// The host's own tools, which the server invokes.

import { check, checked } from './checks.ts';
import { messageOf } from './errors.ts';
import type { ToolInvocation, ToolsRegisterParams } from './protocol.ts';
import type { Server } from './server.ts';

export interface HostCall {
  session: string;
  callId: string;
  /** Aborted on a cancel, a lock, a timeout or the server's end. A later answer is dropped. */
  signal: AbortSignal;
}

export interface HostTool {
  name: string;
  description: string;
  /** A JSON Schema for the model. `run` must check its arguments itself. */
  inputSchema: Record<string, unknown>;
  /** Whether the command gate treats it as a writer. */
  mutates?: boolean;
  /** `always` asks for each call. */
  approval?: ToolsRegisterParams['approval'];
  /** Not confined. The model reads the text that it returns, or the message that it throws. */
  run(args: Record<string, unknown>, call: HostCall): string | PromiseLike<string>;
}

export function checkHostTool(tool: HostTool): void {
  checked(tool, 'name', 'description', 'inputSchema', 'mutates', 'approval', 'run');
  check(typeof tool.run === 'function', 'a host tool needs the function run');
  // A validator is an instance of some class, and would reach the model as a dump of its members.
  const prototype = Object.getPrototypeOf(tool.inputSchema ?? {}) as object | null;
  check(
    !prototype || !Object.getPrototypeOf(prototype),
    'inputSchema must be a plain JSON Schema, such as z.toJSONSchema gives',
  );
}

type CallKey = Pick<ToolInvocation, 'session' | 'call_id'>;

const keyOf = (call: CallKey) => JSON.stringify([call.session, call.call_id]);

export class HostTools {
  readonly tools = new Map<string, HostTool>();
  readonly #running = new Map<string, AbortController>();

  /** Answers the server, whatever the tool does. */
  async invoke(server: Server, id: string, call: ToolInvocation): Promise<void> {
    const controller = new AbortController();
    this.#running.set(keyOf(call), controller);
    try {
      const { session, call_id: callId } = call;
      const context = { session, callId, signal: controller.signal };
      const text: unknown = await this.tools.get(call.tool)?.run(call.arguments, context);
      if (typeof text !== 'string') throw new TypeError(`run gave ${typeof text}, not a string`);
      server.send({ id, result: { text: text.toWellFormed() } });
    } catch (error) {
      const said = error instanceof Error || typeof error === 'string' ? messageOf(error) : '';
      const message = (said || `${call.tool} failed`).slice(0, 1 << 16).toWellFormed();
      server.send({ id, error: { code: -32000, message } });
    } finally {
      this.#running.delete(keyOf(call));
    }
  }

  abort(call: CallKey): void {
    this.#running.get(keyOf(call))?.abort();
    this.#running.delete(keyOf(call));
  }

  abortAll(): void {
    for (const controller of this.#running.values()) controller.abort();
    this.#running.clear();
  }
}
