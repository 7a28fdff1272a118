// The SDK's approvals travel in the history, which may have been in a browser. The log decides.

import type { ModelMessage, ToolApprovalStatus, ToolModelMessage } from 'ai';
import { callIdOf, loggedAsk, NOT_ASKED } from '../chat.ts';
import { check } from '../checks.ts';
import type { Session } from '../session.ts';

const NOT_ANSWERED = 'Not run: the log has no answer to its ask.';
const MAX_REASON_CHARS = 1000; // Within the server's 4 KiB.

interface ToolCall {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

/** The message that answers all the requests for approval with which a history ends, if any. */
export function answer(
  messages: ModelMessage[],
  approved: boolean,
  reason?: string,
): ToolModelMessage | undefined {
  // A form's "false" would approve.
  check(typeof approved === 'boolean', 'approved must be true or false');
  const step = messages.slice(messages.findLastIndex(({ role }) => role !== 'tool'));
  const open = new Set<string>();
  for (const { content } of step) {
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-approval-request') open.add(part.approvalId);
      if (part.type === 'tool-approval-response') open.delete(part.approvalId);
    }
  }
  const type = 'tool-approval-response' as const;
  const content = [...open].map((approvalId) => ({ type, approvalId, approved, reason }));
  return content.length > 0 ? { role: 'tool', content } : undefined;
}

export class Approvals {
  readonly #session: Session;
  readonly #approver: string | undefined;

  constructor(session: Session, approver: string | undefined) {
    this.#session = session;
    this.#approver = approver;
  }

  /** The SDK asks this about each new call, and again when a history says that it was approved. */
  async status(call: ToolCall, messages: ModelMessage[]): Promise<ToolApprovalStatus> {
    const isInHistory = messages.some(
      ({ content }) =>
        Array.isArray(content) &&
        content.some((part) => part.type === 'tool-call' && part.toolCallId === call.toolCallId),
    );
    if (!isInHistory) {
      const { result } = await this.#prepare(call);
      if (result?.status !== 'pending') return 'not-applicable';
      return { type: 'user-approval', reason: result.approval?.summary };
    }
    const ask = await this.#answer(call, 'allowed-once');
    if (!ask) return { type: 'denied', reason: NOT_ASKED };
    if (!ask.outcome) return { type: 'denied', reason: NOT_ANSWERED };
    return 'approved'; // Whatever the log's answer was, the call follows it and tells the model.
  }

  /** For a call that the history rejects. Gives what the log says became of it, if it has ended. */
  async reject(call: ToolCall, reason: string | undefined): Promise<string | undefined> {
    const ask = await this.#answer(call, 'rejected', reason);
    if (!ask?.outcome) return undefined;
    // An earlier approval that is unspent must not outlive the word that the call did not run.
    if ((await this.#prepare(call)).ready) await this.#session.cancel(ask.call_id);
    return (await this.#prepare(call)).result?.text;
  }

  async #answer(call: ToolCall, outcome: 'allowed-once' | 'rejected', reason?: string) {
    const session = this.#session;
    const ask = await loggedAsk(session, call.toolCallId, call.toolName, textOf(call));
    if (!ask || ask.outcome || !this.#approver) return ask;
    reason = reason?.slice(0, MAX_REASON_CHARS).replaceAll('\0', '').toWellFormed();
    return session.paddock.decide(ask.id, outcome, { by: this.#approver, reason });
  }

  #prepare(call: ToolCall) {
    const callId = callIdOf(call.toolCallId);
    return this.#session.prepare(call.toolName, textOf(call), { callId });
  }
}

function textOf({ input }: ToolCall): string {
  return typeof input === 'string' ? input : JSON.stringify(input ?? {});
}
