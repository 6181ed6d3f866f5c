import { IANAZone } from 'luxon';
import { DAY_MS, MINUTE_MS } from './time.js';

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

const latestOffsets = new Map<string, { day: number; offsetMs: number | undefined }>();

/** The time on the zone's clock, as if it were one of UTC. Asking the zone is slow, so that is done once a day. */
export function localMs(ms: number, zoneName: string): number {
  const day = Math.floor(ms / DAY_MS);
  const offsetAt = (atMs: number) => IANAZone.create(zoneName).offset(atMs) * MINUTE_MS;
  let latest = latestOffsets.get(zoneName);
  if (latest?.day !== day) {
    const offsetMs = offsetAt(day * DAY_MS);
    latest = { day, offsetMs: offsetMs === offsetAt((day + 1) * DAY_MS) ? offsetMs : undefined };
    latestOffsets.set(zoneName, latest);
  }
  return ms + (latest.offsetMs ?? offsetAt(ms));
}

/**
 * For one local day, counted from 1970, gives the moments at which the zone's clock shows a time of day. There are two
 * where the clock is set back. A time that the clock skips is read as if it had not been set forward yet.
 */
export function wallClock(zoneName: string, day: number): (timeOfDayMs: number) => number[] {
  const zone = IANAZone.create(zoneName);
  const offsetMs = (ms: number) => zone.offset(ms) * MINUTE_MS;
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
