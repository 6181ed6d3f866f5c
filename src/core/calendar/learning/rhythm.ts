import { ascending, quantile } from '../../util/statistics.js';
import { HOUR_MS, MINUTE_MS } from '../../util/time.js';

// Times in this folder are on the object's wall clock, counted from 1970, so that daylight saving shifts no delivery.

/** When one delivery is expected. */
export interface Expected {
  usualMs: number;
  /** How much earlier it often comes. */
  earlyMs: number;
  /** How much later it may come before it is late. */
  marginMs: number;
}

/** A supplier's regular pattern. */
export interface Rhythm {
  pattern: 'hourly' | 'several_a_day' | 'daily' | 'weekdays' | 'weekly' | 'monthly';
  /** The shortest usual time between two deliveries. */
  periodMs: number;
  /** The longest time from an early delivery to the next deadline, holidays aside. */
  longestGapMs: number;
  /** How many sets of weekdays, and breaks in them, it has beyond one. Each makes it likelier to be chance. */
  exceptions: number;
  /** The deadlines. */
  crons: string[];
  /** The deadlines in words, such as "Monday to Friday by 06:45". */
  description: string;
  /** `unknown` until a public holiday has shown it. No delivery is expected on one meanwhile. */
  holidays: 'kept' | 'worked' | 'unknown';
  /** The first delivery whose usual time is after `ms`. */
  after: (ms: number) => Expected;
}

/** Covers a supplier whose clock does not follow the daylight saving of `TimeZone`. */
const LEAST_MARGIN_MS = HOUR_MS + 10 * MINUTE_MS;

/**
 * The usual delay among these, and how far a delivery may be from it. Arrival times have a long tail that a short
 * history has not shown yet, so the margin is a multiple of the spread that it has shown.
 */
export function jitterOf(delays: readonly number[], periodMs: number): Expected {
  const sorted = ascending(delays);
  const { length } = sorted;
  const usualMs = quantile(sorted, 0.5);
  const spreadMs = quantile(sorted, 0.85) - usualMs;
  // The very latest may be faults.
  const faults = Math.max(Math.min(Math.floor(length / 6), 3), Math.floor(length / 100));
  const tailMs = (sorted[length - 1 - faults] ?? usualMs) - usualMs;
  const leastMs = Math.min(LEAST_MARGIN_MS, periodMs / 3);
  return {
    usualMs,
    earlyMs: usualMs - quantile(sorted, 0.05),
    marginMs: Math.max(leastMs + spreadMs, (5 + 30 / length) * spreadMs, 1.75 * tailMs),
  };
}

const twoDigits = (value: number) => String(value).padStart(2, '0');

export const minuteOf = (ms: number): number => Math.floor(ms / MINUTE_MS) % 60;
export const hourOf = (ms: number): number => Math.floor(ms / HOUR_MS) % 24;
export const clockOf = (ms: number): string => `${twoDigits(hourOf(ms))}:${twoDigits(minuteOf(ms))}`;
