// The values of credentials, which the server asks for.

import type { CredentialQuery } from './protocol.ts';
import type { Server } from './server.ts';

/** Asked for each request that needs a value. Without a string within 10 s, that request fails. */
export type CredentialSource = (
  query: CredentialQuery,
) => string | null | undefined | PromiseLike<string | null | undefined>;

/** Answers the server, whatever `source` does. What it throws is not passed on. */
export async function giveValue(
  server: Server,
  id: string,
  query: CredentialQuery,
  source: CredentialSource | undefined,
): Promise<void> {
  const value: unknown = await (async () => source?.(query))().catch(() => undefined);
  if (typeof value === 'string' && value.isWellFormed()) server.send({ id, result: { value } });
  else server.send({ id, error: { code: -32000, message: 'this client has no such value' } });
}
