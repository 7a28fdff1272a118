// A user may write again instead of answering an ask, or after stopping a run. The call then has no
// result, and the SDK would refuse that history for good.

import type { ModelMessage, ToolCallPart, ToolModelMessage } from 'ai';
import { callIdOf, isStamped } from '../chat.ts';
import { unless } from '../errors.ts';
import type { Session } from '../session.ts';

const ABANDONED =
  'No result: the user went on, so the call was cancelled. ' +
  'If it was still waiting for approval, it did not run.';

/** Cancels each call of `tools` that the user has left behind, and gives it a result. */
export async function withAbandonedCallsEnded(
  session: Session,
  tools: Set<string>,
  messages: ModelMessage[],
): Promise<ModelMessage[]> {
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const open = new Map<string, ToolCallPart>();
  const ended: ModelMessage[] = [];
  for (const [i, message] of messages.entries()) {
    if (message.role === 'user' && open.size > 0) {
      // The earlier ones were cancelled before the model replied to them.
      const ids = i > lastReply ? [...open.keys()].filter(isStamped) : [];
      for (const id of ids) await unless('NOT_FOUND', session.cancel(callIdOf(id)));
      ended.push(resultsOf([...open.values()]));
      open.clear();
    }
    for (const part of typeof message.content === 'string' ? [] : message.content) {
      if (part.type === 'tool-call' && tools.has(part.toolName)) open.set(part.toolCallId, part);
      if (part.type === 'tool-result') open.delete(part.toolCallId);
    }
    ended.push(message);
  }
  return ended;
}

function resultsOf(calls: ToolCallPart[]): ToolModelMessage {
  const output = { type: 'text', value: ABANDONED } as const;
  const type = 'tool-result';
  return {
    role: 'tool',
    content: calls.map(({ toolCallId, toolName }) => ({ type, toolCallId, toolName, output })),
  };
}
