import { MINUTE_MS, SECOND_MS } from './time.js';

/** The wait that a Retry-After header asks for, in seconds or as a date. A date that has passed gives less than 0. */
export function parseRetryAfter(header: string | null, nowMs: number): number | undefined {
  if (header === null) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * SECOND_MS : Date.parse(header) - nowMs;
  return Number.isNaN(ms) ? undefined : ms;
}

/** The wait after a number of failures in a row. It doubles with each one. */
export const backoffMs = (failures: number, { firstMs = 2 * SECOND_MS, longestMs = 5 * MINUTE_MS } = {}): number =>
  Math.min(firstMs * 2 ** (failures - 1), longestMs);
