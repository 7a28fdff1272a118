// What the adapters share: a chat's session and tools, its call ids, and the check of a history.
//
// Many providers send `call_0` in every message. Paddock would take the second for a resend, and
// the frameworks, which find approvals and outputs by that id, would mix them up. So each id gets a
// stamp as it leaves the model, and the stamp is Paddock's call id. It is stored with the message:
// the same after a restart, and new after a regenerate. The provider gets its own ids back.

import { randomBytes } from 'node:crypto';
import { check } from './checks.ts';
import { PaddockError, unless } from './errors.ts';
import type { Paddock, SessionOptions } from './paddock.ts';
import type { Ask } from './protocol.ts';
import type { Arguments, Session } from './session.ts';

/** A place in the log before the call's events, and a random part. */
const STAMP = /--((\d{1,15})-[0-9a-f]{12})$/;

export const NOT_ASKED = 'Not run: the log has no ask for this call.';

/** Isolated unless `isolated` is false. There is no default for the workspace, which must exist. */
export type ChatSessionOptions = SessionOptions & { workspace: string };

export interface ToolSchema {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export async function openChatSession(
  paddock: Paddock,
  options: ChatSessionOptions,
): Promise<{ session: Session; schemas: ToolSchema[] }> {
  // The server's default is the host's own directory.
  check(options.workspace, 'a chat needs a workspace');
  const session = await paddock.session({ ...options, isolated: options.isolated ?? true });
  const surface = (await session.info()).surface || undefined;
  const schemas: unknown = await paddock.request('tools/list', {
    format: 'openai-responses',
    surface,
  });
  return { session, schemas: schemas as ToolSchema[] };
}

/** What one request to the model needs: the policy in words, and a way to stamp its calls. */
export async function beginStep(
  session: Session,
  userHasSpoken: boolean,
): Promise<{ policy: string; stamp: (id: string) => string }> {
  if (userHasSpoken) await session.turn();
  const [policy, { events }] = await Promise.all([
    session.context({ force: true }),
    session.info(),
  ]);
  return {
    policy: policy ?? '',
    stamp: (id) => `${id}--${events}-${randomBytes(6).toString('hex')}`,
  };
}

export function isStamped(id: string): boolean {
  return STAMP.test(id);
}

export function unstamped(id: string): string {
  return id.replace(STAMP, '');
}

/** Paddock's `call_id`, as in an ask, for the id that a framework has for a tool call. */
export function callIdOf(toolCallId: string): string {
  const stamp = STAMP.exec(toolCallId)?.[1];
  if (stamp) return stamp;
  throw new PaddockError(
    'INVALID_ARGUMENTS',
    `the call ${JSON.stringify(toolCallId.slice(0, 80))} did not come from this chat's model; ` +
      'use the model that openChat gives',
  );
}

/**
 * The ask that the log has for a call in a history. There is none if the call was made up, never
 * asked, is another session's, or has been changed since.
 */
export async function loggedAsk(
  session: Session,
  toolCallId: string,
  tool: string,
  args: Arguments,
): Promise<Ask | undefined> {
  const [, callId, from] = STAMP.exec(toolCallId) ?? [];
  if (!callId) return undefined;
  let id: string | undefined;
  for await (const { type, data } of session.events({ from: Number(from) })) {
    if (type === 'approval/asked' && data.call_id === callId) id = data.id as string;
  }
  if (!id) return undefined;
  // A fork's log also holds its source's asks.
  const ask = await unless('NOT_FOUND', session.paddock.request('approvals/get', { id }));
  if (ask?.session !== session.id) return undefined;
  // Only now, since it would log a call that is new. The ask's own arguments are masked.
  const { result } = await session.prepare(tool, args, { callId });
  return result?.code === 'CALL_CONFLICT' ? undefined : ask;
}
