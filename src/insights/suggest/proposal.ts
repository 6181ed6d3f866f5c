import { Info } from 'luxon';
import { ascending, largest } from '../../core/util/statistics.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, roundUp } from '../../core/util/time.js';
import { joinParts, type Delivery } from '../scorecard/deliveries.js';
import { byDay, hourly, monthly, type Cadence } from './cadence.js';
import { MIN_DELIVERIES } from './slots.js';

interface Proposal {
  /** Undefined for an irregular supplier. */
  cadence?: Cadence;
  maxAgeHours: number;
}

/** From a week's first delivery to its last. A shorter span cannot show whether a supplier pauses at weekends. */
const MIN_SPAN_MS = 5.5 * DAY_MS;
/** Under an hour, so that an hourly supplier's files count as separate deliveries. */
const MAX_PART_GAP_MS = 40 * MINUTE_MS;
const RESEND_WITHIN_MS = 12 * HOUR_MS;

function withoutResends(deliveries: readonly Delivery[]): Delivery[] {
  let changedMs = -Infinity;
  return deliveries.filter(({ atMs, unchanged }) => {
    if (!unchanged) changedMs = atMs;
    return !unchanged || atMs - changedMs > RESEND_WITHIN_MS;
  });
}

/** Offset look-ups are slow, so there is one per day, and one per timestamp only on days when the clocks change. */
function wallTimeIn(timeZone: string): (ms: number) => number {
  const zone = Info.normalizeZone(timeZone);
  const offsets = new Map<number, number>();
  const atStartOf = (day: number) => {
    const offset = offsets.get(day) ?? zone.offset(day * DAY_MS);
    offsets.set(day, offset);
    return offset;
  };
  return (ms) => {
    const day = Math.floor(ms / DAY_MS);
    return ms + (atStartOf(day) === atStartOf(day + 1) ? atStartOf(day) : zone.offset(ms)) * MINUTE_MS;
  };
}

function roundedHours(ms: number): number {
  const stepMs = ms < 3 * HOUR_MS ? HOUR_MS / 4 : ms < 10 * DAY_MS ? HOUR_MS : DAY_MS;
  return roundUp(Math.max(ms, 1), stepMs) / HOUR_MS;
}

/** The longest gap between deliveries, ignoring about one outlier per month, plus 20%. */
function irregularLimitMs(deliveries: readonly Delivery[], spanMs: number): number {
  const gaps = ascending(deliveries.slice(1).map(({ atMs }, index) => atMs - (deliveries[index]?.firstMs ?? atMs)));
  const outliers = Math.floor(Math.min(gaps.length / 20, spanMs / (30 * DAY_MS)));
  return 1.2 * (gaps.at(-1 - outliers) ?? 0);
}

/** Proposes settings for a supplier with these deliveries. Returns undefined if there is too little history. */
export function propose(deliveries: readonly Delivery[], timeZone: string): Proposal | undefined {
  const spanMs = (deliveries.at(-1)?.atMs ?? 0) - (deliveries[0]?.atMs ?? 0);
  const sets = joinParts(deliveries, (whole, part) => part.firstMs - whole.atMs <= MAX_PART_GAP_MS);
  const toWallTime = wallTimeIn(timeZone);
  const timesOf = (some: readonly Delivery[]) => some.map((set) => toWallTime(set.atMs));
  const [all, firsts] = [timesOf(sets), timesOf(withoutResends(sets))];

  const isEnough = deliveries.length >= MIN_DELIVERIES && spanMs >= MIN_SPAN_MS;
  const cadence = hourly(all) ?? (isEnough ? (byDay(firsts) ?? byDay(all) ?? monthly(firsts)) : undefined);
  if (!cadence) return isEnough ? { maxAgeHours: roundedHours(irregularLimitMs(deliveries, spanMs)) } : undefined;
  // A set's oldest part becomes stale first, and a night is an hour longer when the clocks go back.
  const partsMs = largest(sets.map(({ firstMs, atMs }) => Math.min(atMs - firstMs, cadence.longestGapMs / 4)));
  const clockChangeMs = cadence.name === 'hourly' ? 0 : HOUR_MS;
  return { cadence, maxAgeHours: roundedHours(cadence.longestGapMs + partsMs + clockChangeMs) };
}
