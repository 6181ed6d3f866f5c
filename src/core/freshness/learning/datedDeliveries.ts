import type { Arrival } from '../../delivery/arrivals.js';
import { median } from '../../util/statistics.js';
import { HOUR_MS, WEEK_MS } from '../../util/time.js';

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
export function deliveredUpToMs(recent: readonly Arrival[], periodMs: number): number {
  if (periodMs < 20 * HOUR_MS) return recent.at(-1)?.atMs ?? -Infinity;
  let latestMs = -Infinity;
  for (let index = recent.length - 1; (recent[index]?.atMs ?? -Infinity) > latestMs; index--)
    latestMs = Math.max(latestMs, timeByName(recent, index, periodMs));
  return latestMs;
}
