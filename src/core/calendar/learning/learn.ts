import { joined, TOGETHER_MS, type Arrival } from '../../delivery/arrivals.js';
import type { ObjectSettings } from '../../model/settings.js';
import { ascending, gapsIn, largest, median, quantile, sum } from '../../util/statistics.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, roundUp, WEEK_MS } from '../../util/time.js';
import { localMs } from '../../util/wallClock.js';
import { monthly } from './monthly.js';
import { delaysIn, predictionsOf, predictsWell, type Delays } from './predictions.js';
import type { Rhythm } from './rhythm.js';
import { MIN_DELIVERIES } from './usualTimes.js';
import { byDay, hourly } from './weekly.js';

/** What an object's deliveries show. `run` and `replay` report against it, and `suggest` prints it. */
export interface Learned {
  /** Undefined for a supplier who delivers at no regular time. */
  rhythm?: Rhythm;
  /** Those of the rhythm. */
  delays?: Delays;
  /** The longest usual time between deliveries. Undefined if there is a rhythm, or too little history to say anything. */
  gapLimitMs?: number;
  /** Set while the history is too short to report against. */
  generousLimitMs?: number;
}

/** From a week's first delivery to its last. A shorter span cannot show whether a supplier pauses at weekends. */
const MIN_SPAN_MS = 5.5 * DAY_MS;
/** Two working weeks. */
const TRUSTED_SPAN_MS = 10.5 * DAY_MS;
const TRUSTED_GAPS = 8;
/** Under an hour, so that an hourly supplier's files count as separate deliveries. */
const MAX_PART_GAP_MS = 40 * MINUTE_MS;
const RESEND_WITHIN_MS = 12 * HOUR_MS;

function withoutResends(deliveries: readonly Arrival[]): Arrival[] {
  let changedMs = -Infinity;
  return deliveries.filter(({ atMs, same }) => {
    if (!same) changedMs = atMs;
    return !same || atMs - changedMs > RESEND_WITHIN_MS;
  });
}

const spanOf = (deliveries: readonly Arrival[]) => (deliveries.at(-1)?.atMs ?? 0) - (deliveries[0]?.atMs ?? 0);

function rhythmIn(deliveries: readonly Arrival[], { timeZone, holidays }: ObjectSettings): Rhythm | undefined {
  const timesOf = (some: readonly Arrival[], gapMs: number) =>
    ascending(joined(some, gapMs).map(({ atMs }) => localMs(atMs, timeZone)));
  const frequent = hourly(timesOf(deliveries, TOGETHER_MS), holidays);
  if (frequent || spanOf(deliveries) < MIN_SPAN_MS) return frequent;
  const changes = withoutResends(deliveries);
  const firsts = timesOf(changes, MAX_PART_GAP_MS);
  return (
    byDay(firsts, holidays) ??
    (changes.length < deliveries.length ? byDay(timesOf(deliveries, MAX_PART_GAP_MS), holidays) : undefined) ??
    monthly(firsts, holidays)
  );
}

/** The rhythm of the longest stretch of history that still predicts well. After a lasting change, that is a short one. */
function believedRhythm(deliveries: readonly Arrival[], object: ObjectSettings): Pick<Learned, 'rhythm' | 'delays'> {
  const lastMs = deliveries.at(-1)?.atMs ?? 0;
  const times = deliveries.map(({ atMs }) => localMs(atMs, object.timeZone));
  let tried = Infinity;
  for (const weeks of [Infinity, 26, 14, 8, 3.5]) {
    const recent = deliveries.filter(({ atMs }) => lastMs - atMs < weeks * WEEK_MS);
    if (recent.length === tried || recent.length < MIN_DELIVERIES - 1) continue;
    tried = recent.length;
    const rhythm = rhythmIn(recent, object);
    if (!rhythm) continue;
    const predictions = predictionsOf(rhythm, object.holidays, times.slice(-tried));
    if (predictsWell(rhythm, predictions, weeks === Infinity)) return { rhythm, delays: delaysIn(rhythm, predictions) };
  }
  return {};
}

const RECENT_GAPS = 40;

/** How long a gap must be for chance to give it about once in three years. */
function rareByChanceMs(gaps: readonly number[]): number {
  const sorted = ascending(gaps);
  const [usualMs, longMs] = [quantile(sorted, 0.5), quantile(sorted, 0.9)];
  const inThreeYears = (gaps.length * 3 * 365 * DAY_MS) / Math.max(sum(gaps), 1);
  // If deliveries come at random, a gap that is longer by `longMs - usualMs` is five times rarer.
  return longMs + ((longMs - usualMs) * Math.log(inThreeYears / 10)) / Math.log(5);
}

/** As for a rhythm, it allows twice a delay that has happened twice lately. */
function gapLimitOf(all: readonly { gapMs: number; atMs: number }[]): number {
  const sinceMs = (all.at(-1)?.atMs ?? 0) - 5 * WEEK_MS;
  const recent = all.flatMap(({ gapMs, atMs }, at) => (atMs > sinceMs || at >= all.length - RECENT_GAPS ? gapMs : []));
  const twiceMs = 2 * (ascending(recent).at(-2) ?? 0) - median(recent);
  return roundedLimit(Math.max(rareByChanceMs(all.map(({ gapMs }) => gapMs)), rareByChanceMs(recent), twiceMs));
}

/** Up to a whole quarter of an hour, hour or day. */
export const roundedLimit = (ms: number): number =>
  roundUp(Math.max(ms, 1), ms < 3 * HOUR_MS ? HOUR_MS / 4 : ms < 10 * DAY_MS ? HOUR_MS : DAY_MS);

/** Covers a month, until a second delivery shows that they come more often. Then a week, and then a long weekend. */
function generousLimitOf({ length }: readonly Arrival[], longestGapMs: number, spanMs: number): number {
  const leastDays = length > 0 && spanMs < DAY_MS / 2 ? 40 : length > 2 && spanMs >= 1.5 * DAY_MS ? 4 : 10;
  return roundUp(Math.max(leastDays * DAY_MS, 1.25 * longestGapMs + DAY_MS), DAY_MS);
}

export function learn(deliveries: readonly Arrival[], object: ObjectSettings): Learned {
  const spanMs = spanOf(deliveries);
  const gaps = deliveries
    .slice(1)
    .map(({ firstMs: atMs }, index) => ({ atMs, gapMs: atMs - (deliveries[index]?.atMs ?? atMs) }));
  const { rhythm, delays } = believedRhythm(deliveries, object);
  const isEnough = deliveries.length >= MIN_DELIVERIES && spanMs >= MIN_SPAN_MS;
  const isTrusted = isEnough && spanMs >= TRUSTED_SPAN_MS && (rhythm !== undefined || gaps.length >= TRUSTED_GAPS);
  return {
    rhythm: isEnough || rhythm?.pattern === 'hourly' ? rhythm : undefined,
    delays,
    gapLimitMs: isEnough && !rhythm ? gapLimitOf(gaps) : undefined,
    generousLimitMs: isTrusted
      ? undefined
      : generousLimitOf(deliveries, largest([0, ...gaps.map(({ gapMs }) => gapMs)]), spanMs),
  };
}

const STEADY_GAPS = 3;

/** The time between the last few deliveries, if it is steady. This is known long before a rhythm is. */
export function steadyGapMs(deliveries: readonly Arrival[]): number | undefined {
  const gaps = gapsIn(joined(deliveries.slice(-32), TOGETHER_MS).map(({ firstMs }) => firstMs)).slice(-STEADY_GAPS - 2);
  const gapMs = median(gaps);
  return gaps.filter((each) => Math.abs(each - gapMs) < gapMs / 4).length >= STEADY_GAPS ? gapMs : undefined;
}
