import { DateTime } from 'luxon';
import { recordsOf } from '../../src/replay/logs/recordsOf.js';
import { blobEvent, type BlobEventOptions } from '../standins/events.js';

/** Monday 2 March 2026. Europe's clocks go forward on day 27. */
export const day = (days: number, clock = '00:00', zone = 'UTC') =>
  DateTime.fromISO(`2026-03-02T${clock}`, { zone }).plus({ days }).toMillis();

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export const isWorkday = (days: number) => days % 7 < 5;

let sizes = 1000;

/** Each has a size of its own, so it counts as changed. */
export const sent = (time: number, name = 'orders.csv', options: Partial<BlobEventOptions> = {}) =>
  blobEvent({ container: 'in', name, time, size: sizes++, ...options });

const fail = (message: string) => {
  throw new Error(message);
};

export const recordsFor = (events: object[]) => [
  recordsOf(events, { onProblem: fail, onIgnored: fail }).sort((a, b) => a.atMs - b.atMs),
];

/** Numbers from 0 to 1, the same for each seed. */
export function seeded(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}
