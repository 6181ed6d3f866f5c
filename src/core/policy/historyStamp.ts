import { isoTime, SECOND_MS } from '../util/time.js';

/** In a history table, the time of a row's step as `YYYYMMDDHHMMSS`. It is negative for a deletion. */
export const STAMP_COLUMN = 'SYSTEMSTATETIMESTAMP';

const stampOf = (ms: number) => Number(isoTime(ms).replace(/\D/g, '').slice(0, 14));

/** The present time in UTC or, if that is not after the `last` stamp, the second after that one. */
export function nextStamp(nowMs: number, last: number): number {
  if (stampOf(nowMs) > last) return stampOf(nowMs);
  const lastMs = Date.parse(String(last).replace(/^(\d{4})(..)(..)(..)(..)(..)$/, '$1-$2-$3T$4:$5:$6Z'));
  return Number.isNaN(lastMs) ? last + 1 : stampOf(lastMs + SECOND_MS);
}
