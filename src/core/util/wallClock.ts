import { IANAZone } from 'luxon';
import { memoize } from './collections.js';
import { DAY_MS, dayOf, MINUTE_MS } from './time.js';

/** The first moment in `(fromMs, toMs]` that has the offset of `toMs`. */
function changeBetween(offsetMs: (ms: number) => number, fromMs: number, toMs: number): number {
  const finalOffsetMs = offsetMs(toMs);
  while (toMs - fromMs > 1) {
    const middleMs = Math.floor((fromMs + toMs) / 2);
    if (offsetMs(middleMs) === finalOffsetMs) toMs = middleMs;
    else fromMs = middleMs;
  }
  return toMs;
}

const offsetAt = (ms: number, zoneName: string) => IANAZone.create(zoneName).offset(ms) * MINUTE_MS;

/** By zone, the offset at the start of each day of UTC. */
const dailyOffsets = memoize((zoneName: string) => memoize((day: number) => offsetAt(day * DAY_MS, zoneName)));

/** How far the zone's clock is ahead of UTC. Asking the zone is slow, so that is done once a day. */
export function zoneOffsetMs(ms: number, zoneName: string): number {
  if (zoneName === 'UTC') return 0;
  const atStartOf = dailyOffsets(zoneName);
  const offsetMs = atStartOf(dayOf(ms));
  return offsetMs === atStartOf(dayOf(ms) + 1) ? offsetMs : offsetAt(ms, zoneName);
}

/** The time on the zone's clock, as if it were one of UTC. */
export const localMs = (ms: number, zoneName: string): number => ms + zoneOffsetMs(ms, zoneName);

/**
 * For one local day, counted from 1970, gives the moments at which the zone's clock shows a time of day. There are two
 * where the clock is set back. A time that the clock skips is read as if it had not been set forward yet.
 */
export function wallClock(zoneName: string, day: number): (timeOfDayMs: number) => number[] {
  const offsetMs = (ms: number) => offsetAt(ms, zoneName);
  const [fromMs, toMs] = [(day - 1) * DAY_MS, (day + 2) * DAY_MS];
  const [oldOffsetMs, newOffsetMs] = [offsetMs(fromMs), offsetMs(toMs)];
  const changeMs = oldOffsetMs === newOffsetMs ? Infinity : changeBetween(offsetMs, fromMs, toMs);
  return (timeOfDayMs) => {
    const oldMs = day * DAY_MS + timeOfDayMs - oldOffsetMs;
    const newMs = day * DAY_MS + timeOfDayMs - newOffsetMs;
    if (newMs < changeMs) return [oldMs];
    return oldMs < changeMs ? [oldMs, newMs] : [newMs];
  };
}
