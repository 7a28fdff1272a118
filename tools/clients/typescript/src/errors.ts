import type { Code } from './protocol.ts';

/** One of the protocol's codes, or `SERVER_LOST`: the server ended and took the answer with it. */
export type ErrorCode = Code | 'SERVER_LOST';

/** A request failed. A call that was denied or refused is a result, and no error. */
export class PaddockError extends Error {
  override readonly name = 'PaddockError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** The promise's value, or undefined if it fails with `code`. */
export async function unless<T>(code: ErrorCode, promise: Promise<T>): Promise<T | undefined> {
  try {
    return await promise;
  } catch (error) {
    if (error instanceof PaddockError && error.code === code) return undefined;
    throw error;
  }
}

/** The promise, unless the signal is aborted first. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
