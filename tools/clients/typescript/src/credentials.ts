// The values of credentials, which the server asks for.

import type { CredentialQuery } from './protocol.ts';
import type { Server } from './server.ts';

/** Asked for each request that needs a value. Without a string within 10 s, that request fails. */
export type CredentialSource = (
  query: CredentialQuery,
) => string | null | undefined | PromiseLike<string | null | undefined>;

/** Answers the server, whatever `source` does. A fault is told to `warn` by its type alone. */
export async function giveValue(
  server: Server,
  id: string,
  query: CredentialQuery,
  source: CredentialSource | undefined,
  warn: (text: string) => void,
): Promise<void> {
  let fault: string | undefined;
  try {
    const value: unknown = await source?.(query);
    if (typeof value === 'string' && value.isWellFormed()) {
      server.send({ id, result: { value } });
      return;
    }
    if (value !== undefined && value !== null) fault = 'it gave no well-formed string';
  } catch (error) {
    fault = `it threw ${error instanceof Error ? error.name : typeof error}`;
  }
  server.send({ id, error: { code: -32000, message: 'this client has no such value' } });
  if (fault) warn(`paddock: no value for the credential ${query.name}: ${fault}\n`);
}
