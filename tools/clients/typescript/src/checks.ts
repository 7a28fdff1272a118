// What the types promise, checked for callers that have none, or whose values come from a request.

import { PaddockError } from './errors.ts';

export function check(holds: unknown, message: string): asserts holds {
  if (!holds) throw new PaddockError('INVALID_ARGUMENTS', message);
}

export function checkIsOneOf(what: string, name: string, known: readonly string[]): void {
  if (known.includes(name)) return;
  check(false, `unknown ${what} ${JSON.stringify(name)}; choose from: ${known.join(', ')}`);
}

/** An option that was silently dropped, such as `call_id`, would take its guarantee with it. */
export function checked<T extends object>(options: T, ...known: (keyof T & string)[]): T {
  const isObject = typeof options === 'object' && options && !(options instanceof AbortSignal);
  check(isObject, `the options must be an object, such as { ${known.join(', ')} }`);
  for (const name of Object.keys(options)) checkIsOneOf('option', name, known);
  return options;
}
