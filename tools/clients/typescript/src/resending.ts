// What may be sent again when a server has died before its reply.
//
// The first may have been carried out, so a second must do no harm and give a true answer. That
// rules out what would happen twice (an append, a fork), what would then fail (a creation, a
// deletion), and what could undo another process's later word (a switch, a grant, an unlock). A
// method that is not named here is never sent again.

import type { CallResult, Methods } from './protocol.ts';
import type { Params, Reply } from './server.ts';

type Method = keyof Methods;

/** They run at most once for their call id. */
export const CALLS: readonly Method[] = ['tools/call', 'tools/prepare'];

const SAFE = new Set<Method>([
  ...CALLS,
  // They only read.
  'approvals/get',
  'approvals/list',
  'audit/calls',
  'audit/feed',
  'audit/replay',
  'audit/verify',
  'credentials/list',
  'engine/metrics',
  'engine/ps',
  'engine/stats',
  'files/list',
  'files/read',
  'files/stat',
  'grants/list',
  'policy/explain',
  'policy/why',
  'preset/list',
  'session/events',
  'session/get',
  'session/list',
  'session/usage',
  'tools/list',
  'version',
  'workspace/changes',
  // Their effect ended with the server.
  'session/subscribe',
  'session/unsubscribe',
  'tools/register',
  // Twice is as good as once.
  'audit/checkpoint',
  'audit/compact',
  'session/lock',
  'session/turn',
  'tools/cancel',
]);

export function paramsToResend(method: Method, params: Params): Params | undefined {
  // The lost reply may have had the only copy of the text.
  if (method === 'session/context') return { ...params, force: true };
  if (method === 'workspace/restore' && params.dry_run) return params;
  return SAFE.has(method) || (method === 'files/write' && !params.append) ? params : undefined;
}

/** Whether a server that is stopping has left the request to the next one. */
export function wasHandedBack(method: Method, params: Params, reply: Reply): boolean {
  if (reply.error) return reply.error.data?.code === 'ENGINE_CLOSED';
  if (method !== 'tools/call') return false;
  const { status, code } = reply.result as CallResult;
  return code === 'ENGINE_CLOSED' || (status === 'pending' && params.on_ask !== 'defer');
}
