// Reading a session's log, and waiting for more of it.

import { abortable, PaddockError } from './errors.ts';
import type { Paddock } from './paddock.ts';
import type { Event } from './protocol.ts';

const PAGE_EVENTS = 1000;
const RECHECK_MS = 2000; // No notification tells of a session's deletion.
const OUTAGE_RECHECKS = 30; // How long to wait for a log that is out of reach, as in a failover.

export interface EventsOptions {
  /** The first `seq`: 0 by default. */
  from?: number | undefined;
  /** Waits for more at the end of the log. */
  follow?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

// How many follow each session. They share its one subscription.
const followers = new WeakMap<Paddock, Map<string, number>>();

function count(paddock: Paddock, session: string, change: 1 | -1): number {
  const counts = followers.get(paddock) ?? new Map<string, number>();
  const now = (counts.get(session) ?? 0) + change;
  followers.set(paddock, counts.set(session, now));
  if (now === 0) counts.delete(session);
  return now;
}

/**
 * Notifications only wake it. It reads from its own place in the log, so it misses nothing in a
 * restart, and nothing piles up for a slow reader.
 */
export async function* eventsOf(
  paddock: Paddock,
  session: string,
  { from = 0, follow, signal }: EventsOptions,
): AsyncGenerator<Event, void> {
  let more = Promise.withResolvers<void>();
  let failures = 0;
  const off = paddock.on('session/event', (each) => each.session === session && more.resolve());
  try {
    if (follow) {
      count(paddock, session, 1);
      await paddock.request('session/subscribe', { session }, { signal });
    }
    for (;;) {
      more = Promise.withResolvers();
      const params = { session, from, limit: PAGE_EVENTS };
      let page: Event[] = [];
      try {
        page = await paddock.request('session/events', params, { signal });
        failures = 0;
      } catch (error) {
        const outage = error instanceof PaddockError && error.code === 'STORAGE';
        if (!follow || !outage || failures++ === OUTAGE_RECHECKS) throw error;
      }
      for (const event of page) {
        from = event.seq + 1;
        yield event;
      }
      if (page.length > 0) continue;
      if (!follow) return;
      const timer = setTimeout(more.resolve, RECHECK_MS);
      await abortable(more.promise, signal).finally(() => clearTimeout(timer));
    }
  } finally {
    off();
    if (follow && count(paddock, session, -1) === 0) {
      paddock.request('session/unsubscribe', { session }).catch(() => null);
    }
  }
}
