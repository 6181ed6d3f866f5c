import { joined, TOGETHER_MS, type Arrival } from '../../delivery/arrivals.js';
import type { ObjectSettings } from '../../model/settings.js';
import { ascending, gapsIn, median, quantile } from '../../util/statistics.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, roundUp, WEEK_MS } from '../../util/time.js';
import { localMs } from '../../util/wallClock.js';
import { monthly } from './monthly.js';
import type { Rhythm } from './rhythm.js';
import { MIN_DELIVERIES } from './usualTimes.js';
import { byDay, hourly } from './weekly.js';

/** What an object's deliveries show. `run` and `replay` report against it, and `suggest` prints it. */
export interface Learned {
  /** Undefined for a supplier who delivers at no regular time. */
  rhythm?: Rhythm;
  /** The longest usual time between deliveries. Undefined if there is too little history to say anything. */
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

/** After a lasting change, only the recent deliveries have a rhythm. */
function latestRhythm(deliveries: readonly Arrival[], object: ObjectSettings): Rhythm | undefined {
  const lastMs = deliveries.at(-1)?.atMs ?? 0;
  let tried = Infinity;
  for (const weeks of [Infinity, 8, 3]) {
    const recent = deliveries.filter(({ atMs }) => lastMs - atMs < weeks * WEEK_MS);
    // Few deliveries can fit a rhythm by chance.
    if (recent.length === tried || recent.length < (weeks === Infinity ? MIN_DELIVERIES - 1 : 2 * MIN_DELIVERIES))
      continue;
    const rhythm = rhythmIn(recent, object);
    if (rhythm && (weeks === Infinity || rhythm.outageShare <= 0.02)) return rhythm;
    tried = recent.length;
  }
  return undefined;
}

/** A gap that chance gives about once in three years, or a quarter more than the longest that is no outlier. */
function gapLimitOf(gaps: readonly number[], spanMs: number): number {
  const [usualMs, longMs] = [quantile(gaps, 0.5), quantile(gaps, 0.9)];
  const inThreeYears = (gaps.length * 3 * 365 * DAY_MS) / spanMs;
  // If deliveries come at random, a gap that is longer by `fiveTimesRarerMs` is five times rarer.
  const fiveTimesRarerMs = longMs - usualMs;
  const byChanceMs = longMs + (fiveTimesRarerMs * Math.log(inThreeYears / 10)) / Math.log(5);
  const outliers = Math.floor(Math.min(gaps.length / 20, spanMs / (30 * DAY_MS)));
  return roundedLimit(Math.max(byChanceMs, 1.25 * (gaps.at(-1 - outliers) ?? 0)));
}

/** Up to a whole quarter of an hour, hour or day. */
export const roundedLimit = (ms: number): number =>
  roundUp(Math.max(ms, 1), ms < 3 * HOUR_MS ? HOUR_MS / 4 : ms < 10 * DAY_MS ? HOUR_MS : DAY_MS);

/** Covers a long weekend or, until a few days of deliveries show that they come more often, a week and a holiday. */
function generousLimitOf(gaps: readonly number[], spanMs: number): number {
  const leastDays = gaps.length >= 2 && spanMs >= 1.5 * DAY_MS ? 4 : 10;
  return roundUp(Math.max(leastDays * DAY_MS, 1.25 * (gaps.at(-1) ?? 0) + DAY_MS), DAY_MS);
}

export function learn(deliveries: readonly Arrival[], object: ObjectSettings): Learned {
  const spanMs = spanOf(deliveries);
  const gaps = ascending(
    deliveries.slice(1).map(({ firstMs }, index) => firstMs - (deliveries[index]?.atMs ?? firstMs)),
  );
  const rhythm = latestRhythm(deliveries, object);
  const isEnough = deliveries.length >= MIN_DELIVERIES && spanMs >= MIN_SPAN_MS;
  const isTrusted = isEnough && spanMs >= TRUSTED_SPAN_MS && (rhythm !== undefined || gaps.length >= TRUSTED_GAPS);
  return {
    rhythm: isEnough || rhythm?.pattern === 'hourly' ? rhythm : undefined,
    gapLimitMs: isEnough ? gapLimitOf(gaps, spanMs) : undefined,
    generousLimitMs: isTrusted ? undefined : generousLimitOf(gaps, spanMs),
  };
}

const STEADY_GAPS = 3;

/** The time between the last few deliveries, if it is steady. This is known long before a rhythm is. */
export function steadyGapMs(deliveries: readonly Arrival[]): number | undefined {
  const gaps = gapsIn(joined(deliveries.slice(-32), TOGETHER_MS).map(({ firstMs }) => firstMs)).slice(-STEADY_GAPS - 2);
  const gapMs = median(gaps);
  return gaps.filter((each) => Math.abs(each - gapMs) < gapMs / 4).length >= STEADY_GAPS ? gapMs : undefined;
}
