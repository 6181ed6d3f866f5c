import type { Holidays } from '../../model/settings.js';
import { ascending, largest, sum } from '../../util/statistics.js';
import { DAY_MS, dayOf, HOUR_MS, isWeekend } from '../../util/time.js';
import type { Expected, Rhythm } from './rhythm.js';

// A rhythm is tried on the recent arrivals. How it fares says whether to believe it, and which delay is rare.

/** What a rhythm expected after one arrival, and how much later the next came. Negative: it expected none on that day. */
export interface Prediction {
  usualMs: number;
  delayMs: number;
}

/**
 * How long before its usual time a delivery can be the next one. Anything earlier is a correction, or the last one
 * come late. While the last one is still missing, that is the likelier explanation for longer.
 */
export const earlinessMs = (periodMs: number, isLastMissing: boolean): number => periodMs / (isLastMissing ? 12 : 4);

const daysOffUpTo = (holidays: Holidays, lastDay: number): number =>
  [0, 1, 2, 3, 4]
    .map((back) => lastDay - back)
    .filter((day) => !isWeekend(day) && (holidays.isListed(day) || holidays.isOftenOff(day))).length;

/** The first delivery that one at `ms` cannot be. A week's delivery may come a day later for each holiday before it. */
export function expectedAfter(rhythm: Rhythm, holidays: Holidays, ms: number, isLastMissing: boolean) {
  const { periodMs, pattern } = rhythm;
  const opensOf = ({ usualMs, earlyMs }: Expected) =>
    usualMs - Math.min(Math.max(earlinessMs(periodMs, isLastMissing), 1.5 * earlyMs), periodMs / 2);
  let expected = rhythm.after(ms);
  while (opensOf(expected) <= ms) expected = rhythm.after(expected.usualMs);
  const { usualMs, marginMs } = expected;
  const holidayMs = pattern === 'weekly' ? daysOffUpTo(holidays, dayOf(usualMs)) * DAY_MS : 0;
  return { usualMs, marginMs, opensMs: opensOf(expected), holidayMs };
}

export function predictionsOf(rhythm: Rhythm, holidays: Holidays, times: readonly number[]): Prediction[] {
  const predictions: Prediction[] = [];
  let [lastMs = 0, delayMs] = [times[0], 0];
  for (const ms of times.slice(1)) {
    const { usualMs, opensMs, holidayMs } = expectedAfter(rhythm, holidays, lastMs, delayMs > rhythm.periodMs / 3);
    if (ms >= opensMs) predictions.push({ usualMs, delayMs: (delayMs = Math.max(ms - usualMs - holidayMs, 0)) });
    // One that follows closely is a correction, and says nothing.
    else if (ms - lastMs > 0.8 * Math.min(rhythm.periodMs, 2 * DAY_MS)) predictions.push({ usualMs, delayMs: -1 });
    lastMs = ms;
  }
  return predictions;
}

/** What happens no more often than once in this many deliveries is rare. */
const RARE = 15;
const COMPARED = 100;
const SAME_TIME_MS = 1.5 * HOUR_MS;

/**
 * Rare failures are faults. More, or half of the last six, mean that the rhythm is chance or has ended. A part of the
 * history, and a rhythm with exceptions, fit by chance more easily, so they are allowed fewer.
 */
export function predictsWell(
  { periodMs, exceptions }: Rhythm,
  all: readonly Prediction[],
  isWholeHistory: boolean,
): boolean {
  // A delivery that is extra says less against it than one that is missing.
  const failures = all.slice(-COMPARED).map(({ delayMs }) => (delayMs < 0 ? 1 / 3 : Number(delayMs > 0.9 * periodMs)));
  const { length } = failures;
  if (sum(failures) === 0) return isWholeHistory || exceptions === 0 || length > RARE;
  const allowed = length / RARE + (isWholeHistory ? Math.min(length / 12, 2) : 0) - 4 * exceptions;
  return sum(failures) <= allowed && sum(failures.slice(-6)) < 3;
}

/** The longest delay that is not rare, in the short, the medium or the long run. Once is always rare. */
function commonDelayMs(predictions: readonly Prediction[]): number {
  const delays = predictions.map(({ delayMs }) => delayMs);
  return largest([
    0,
    ...[8, 29, COMPARED].map((amount) => ascending(delays.slice(-amount)).at(-2 - Math.floor(amount / RARE)) ?? 0),
  ]);
}

/** The longest delay that is not rare or, where that depends on the time of day, what it is found from. */
export type Delays = number | readonly Prediction[];

export const delaysIn = ({ periodMs }: Rhythm, predictions: readonly Prediction[]): Delays =>
  periodMs < DAY_MS ? predictions : commonDelayMs(predictions);

/** How long after its usual time a delivery is overdue. */
export function toleratedDelayMs({ periodMs, after }: Rhythm, delays: Delays, usualMs: number): number {
  // A job may slip at one time of day only.
  const isSameTime = (other: Prediction) => (usualMs - other.usualMs + SAME_TIME_MS) % DAY_MS <= 2 * SAME_TIME_MS;
  const commonMs = typeof delays === 'number' ? delays : commonDelayMs(delays.filter(isSameTime));
  const wantedMs = Math.max(2 * commonMs, Math.min(Math.max(periodMs / 14, 4 * HOUR_MS), DAY_MS / 2));
  // If it can, it ends before the next delivery, which would hide that one is missing.
  const next = after(usualMs);
  const roomMs = 0.8 * Math.max(next.usualMs - next.earlyMs - usualMs, periodMs / 2);
  return 1.25 * commonMs < roomMs ? Math.min(wantedMs, roomMs) : 2.25 * commonMs;
}
