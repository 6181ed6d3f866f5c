import { Info } from 'luxon';
import { ascending, largest } from '../../core/util/statistics.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, roundUp } from '../../core/util/time.js';
import { joinParts, type Delivery } from '../scorecard/deliveries.js';
import { byDay, hourly, monthly, type Rhythm } from './rhythm.js';
import { LEAST_DELIVERIES } from './slots.js';

interface Proposal {
  /** Missing for an irregular supplier. */
  rhythm?: Rhythm;
  maxAgeHours: number;
}

/** From a week's first delivery to its last. Less cannot show whether a supplier rests at the weekend. */
const LEAST_SPAN_MS = 5.5 * DAY_MS;
/** Under an hour, so that an hourly supplier's files stay apart. */
const PARTS_APART_MS = 40 * MINUTE_MS;
const RESEND_WITHIN_MS = 12 * HOUR_MS;

function withoutResends(deliveries: readonly Delivery[]): Delivery[] {
  let changedMs = -Infinity;
  return deliveries.filter(({ atMs, unchanged }) => {
    if (!unchanged) changedMs = atMs;
    return !unchanged || atMs - changedMs > RESEND_WITHIN_MS;
  });
}

/** Asking a zone is slow, so it is asked once a day, and for each moment only on a day when the clock changes. */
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

/** The longest wait but for about one a month, and a fifth more. */
function irregularLimitMs(deliveries: readonly Delivery[], spanMs: number): number {
  const gaps = ascending(deliveries.slice(1).map(({ atMs }, index) => atMs - (deliveries[index]?.firstMs ?? atMs)));
  const spared = Math.floor(Math.min(gaps.length / 20, spanMs / (30 * DAY_MS)));
  return 1.2 * (gaps.at(-1 - spared) ?? 0);
}

/** What to expect of a supplier who delivered like this. Nothing where there is too little history to tell. */
export function propose(deliveries: readonly Delivery[], timeZone: string): Proposal | undefined {
  const spanMs = (deliveries.at(-1)?.atMs ?? 0) - (deliveries[0]?.atMs ?? 0);
  const sets = joinParts(deliveries, (whole, part) => part.firstMs - whole.atMs <= PARTS_APART_MS);
  const onWall = wallTimeIn(timeZone);
  const timesOf = (some: readonly Delivery[]) => some.map((set) => onWall(set.atMs));
  const [all, firsts] = [timesOf(sets), timesOf(withoutResends(sets))];

  const isEnough = deliveries.length >= LEAST_DELIVERIES && spanMs >= LEAST_SPAN_MS;
  const rhythm = hourly(all) ?? (isEnough ? (byDay(firsts) ?? byDay(all) ?? monthly(firsts)) : undefined);
  if (!rhythm) return isEnough ? { maxAgeHours: roundedHours(irregularLimitMs(deliveries, spanMs)) } : undefined;
  // A set's oldest part is the first to turn stale, and a night can be an hour longer when the clock is set back.
  const partsMs = largest(sets.map(({ firstMs, atMs }) => Math.min(atMs - firstMs, rhythm.longestGapMs / 4)));
  const clockChangeMs = rhythm.name === 'hourly' ? 0 : HOUR_MS;
  return { rhythm, maxAgeHours: roundedHours(rhythm.longestGapMs + partsMs + clockChangeMs) };
}
