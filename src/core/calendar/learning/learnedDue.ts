import { endsInResend, upToLastGood, type Arrival } from '../../delivery/arrivals.js';
import type { ObjectState } from '../../ledger/state.js';
import type { ObjectSettings } from '../../model/settings.js';
import { median } from '../../util/statistics.js';
import { DAY_MS, dayOf, HOUR_MS, roundUp, WEEK_MS } from '../../util/time.js';
import { describeDuration } from '../../util/timeText.js';
import { localMs, zoneOffsetMs } from '../../util/wallClock.js';
import { learn, type Learned } from './learn.js';
import { expectedAfter, toleratedDelayMs } from './predictions.js';
import type { Rhythm } from './rhythm.js';

type History = Pick<ObjectState, 'arrivals' | 'watchedSinceMs'>;

const cache = new WeakMap<object, { object: ObjectSettings; from: number; ms: number; learned: Learned }>();

export function learnedOf(object: ObjectSettings, { arrivals: log }: History): Learned {
  const known = cache.get(log);
  if (known?.object === object && known.from === log.learnedFrom && known.ms === log.learnedMs) return known.learned;
  const learned = learn(log.recent.slice(0, log.learnedFrom), object);
  cache.set(log, { object, from: log.learnedFrom, ms: log.learnedMs, learned });
  return learned;
}

/** When the delivery after one at `ms` can come, is late, and is overdue. */
function timesAfter(
  rhythm: Rhythm,
  { delays = 0 }: Learned,
  { timeZone, holidays }: ObjectSettings,
  ms: number,
  isLastMissing: boolean,
) {
  const wallMs = localMs(ms, timeZone);
  const { usualMs, marginMs, opensMs, holidayMs } = expectedAfter(rhythm, holidays, wallMs, isLastMissing);
  function after(delayMs: number): number {
    const atMs = ms + usualMs + delayMs - wallMs;
    // If the clock is set back meanwhile, the wait is longer. If it is set forward, that hour is a gift.
    return atMs + Math.max(wallMs - ms - zoneOffsetMs(atMs, timeZone), 0);
  }
  const toleratedMs =
    roundUp(usualMs + toleratedDelayMs(rhythm, delays, usualMs), Math.min(rhythm.periodMs / 60, HOUR_MS / 4)) - usualMs;
  return {
    opensMs: ms + opensMs - wallMs,
    lateMs: after(marginMs),
    dueMs: after(Math.max(marginMs, toleratedMs) + holidayMs),
  };
}

/** The first moment after `ms` at which a delivery is clearly the next one, if the supplier has a rhythm. */
export function learnedPeriodAfter(object: ObjectSettings, history: History, ms: number): number | undefined {
  const { rhythm } = learnedOf(object, history);
  const wallMs = localMs(ms, object.timeZone);
  return rhythm && ms + expectedAfter(rhythm, object.holidays, wallMs, true).opensMs - wallMs;
}

const PEERS = 4;

const lagOf = ({ atMs, dateMs = NaN }: Arrival) => atMs - dateMs;

const hasNewDate = (recent: readonly Arrival[], index: number) =>
  (recent[index]?.dateMs ?? NaN) > (recent[index - 1]?.dateMs ?? NaN);

/** When a delivery with this date in its name usually comes, if that is clearly before it came. */
function timeByName(recent: readonly Arrival[], index: number, periodMs: number): number {
  const delivery = recent[index] as Arrival;
  // After a holiday, a punctual file can have an older date than usual.
  if (delivery.dateMs === undefined || (!delivery.wasOverdue && hasNewDate(recent, index))) return delivery.atMs;
  // Monday's file may always have Friday's date.
  const isPeer = (other: Arrival, at: number) =>
    !other.wasOverdue && hasNewDate(recent, at) && (delivery.atMs - other.atMs + periodMs / 2) % WEEK_MS < periodMs;
  const lags = recent.slice(0, index).filter(isPeer).slice(-PEERS).map(lagOf);
  const usualMs = median(lags);
  const isSteady = lags.filter((ms) => Math.abs(ms - usualMs) < periodMs / 4).length > Math.max(1, lags.length / 2);
  return isSteady && lagOf(delivery) - usualMs >= periodMs / 2 ? delivery.dateMs + usualMs : delivery.atMs;
}

/** The time of the latest period that has its delivery. A dated file that is late or sent again is for its own date. */
function deliveredUpToMs(recent: readonly Arrival[], periodMs: number): number {
  if (periodMs < 20 * HOUR_MS) return recent.at(-1)?.atMs ?? -Infinity;
  let latestMs = -Infinity;
  for (let index = recent.length - 1; (recent[index]?.atMs ?? -Infinity) > latestMs; index--)
    latestMs = Math.max(latestMs, timeByName(recent, index, periodMs));
  return latestMs;
}

/** Holidays do not count towards a limit of a day or more. */
function afterLimit({ holidays, timeZone }: ObjectSettings, fromMs: number, limitMs: number): number {
  let dueMs = fromMs + limitMs;
  if (limitMs < DAY_MS) return dueMs;
  for (let day = dayOf(localMs(fromMs, timeZone)) + 1; day <= dayOf(localMs(dueMs, timeZone)); day++)
    if (holidays.isListed(day) || holidays.isPublic(day)) dueMs += DAY_MS;
  return dueMs;
}

/** When the delivery after the one at `arrivedMs`, or else the last good one, is overdue, and from when it can come. */
export function learnedDue(
  object: ObjectSettings,
  history: History,
  arrivedMs?: number,
): { lastMs: number; opensMs: number; lateMs?: number; dueMs: number } {
  const good = upToLastGood(history.arrivals);
  const last = good.at(-1);
  const lastMs = arrivedMs ?? last?.atMs ?? history.watchedSinceMs ?? Infinity;
  const learned = learnedOf(object, history);
  const { rhythm, gapLimitMs = Infinity, generousLimitMs } = learned;
  if (generousLimitMs !== undefined) return { lastMs, opensMs: lastMs, dueMs: lastMs + generousLimitMs };
  if (!rhythm) return { lastMs, opensMs: lastMs, dueMs: afterLimit(object, lastMs, gapLimitMs) };
  const fromMs = arrivedMs ?? deliveredUpToMs(good, rhythm.periodMs);
  const isDoubtful = last?.wasOverdue === true || (arrivedMs === undefined && endsInResend(good));
  const { opensMs, lateMs, dueMs } = timesAfter(rhythm, learned, object, fromMs, isDoubtful);
  // A supplier who is catching up gets time to finish.
  return { lastMs, opensMs, lateMs, dueMs: Math.max(dueMs, lastMs + Math.min(rhythm.periodMs / 6, 4 * HOUR_MS)) };
}

/** What was learned, as a sentence. */
export function describeLearned(object: ObjectSettings, history: ObjectState): string {
  const deliveries = history.deliveries.total - history.arrivals.forgotten;
  const { rhythm, gapLimitMs = 0, generousLimitMs } = learnedOf(object, history);
  const seen = `${deliveries} ${deliveries === 1 ? 'delivery' : 'deliveries'}`;
  if (generousLimitMs !== undefined)
    return `Still learning when it delivers (${seen} so far). Until then, one is expected every ${describeDuration(generousLimitMs)}.`;
  if (!rhythm)
    return `Learned from ${seen}: it delivers at no regular time, but at least every ${describeDuration(gapLimitMs)}.`;
  const country = object.holidays.country();
  const habits = { kept: 'but not on', worked: 'also on', unknown: 'perhaps not on' };
  const holidays =
    country && rhythm.pattern !== 'monthly' ? `, ${habits[rhythm.holidays]} the public holidays of ${country}` : '';
  return `Learned from ${seen}: it delivers ${rhythm.description} (${object.timeZone})${holidays}.`;
}
