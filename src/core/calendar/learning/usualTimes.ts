import { ascending, gapsIn, median } from '../../util/statistics.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../util/time.js';

// Finds the times of day around which deliveries cluster. Whether they are regular is for `slots.ts` to say.

export const MIN_DELIVERIES = 4;

/** Deliveries that come at about the same time in each hour or day. */
export interface Cluster {
  /** From the start of the hour or day. */
  centreMs: number;
  size: number;
  /** The time within which most of them came. */
  widthMs: number;
}

/** The most offsets that fit in a window of this width, which may wrap around, and the others. */
function densest(sorted: readonly number[], cycleMs: number, widthMs: number): { cluster: Cluster; rest: number[] } {
  const { length } = sorted;
  const at = (index: number) => (sorted[index % length] ?? 0) + (index >= length ? cycleMs : 0);
  let [first, size] = [0, 0];
  for (let start = 0, end = 0; start < length; start++) {
    while (end < start + length && at(end) < at(start) + widthMs) end++;
    if (end - start > size) [first, size] = [start, end - start];
  }
  const share = (part: number) => at(first + Math.round((size - 1) * part));
  return {
    cluster: { centreMs: share(0.5) % cycleMs, size, widthMs: share(0.9) - share(0.1) },
    rest: sorted.filter((_, index) => (index - first + length) % length >= size),
  };
}

const offsetsIn = (times: readonly number[], cycleMs: number) => ascending(times.map((ms) => ms % cycleMs));

const STEPS_MS = [60, 30, 20, 15].map((minutes) => minutes * MINUTE_MS);

/** For a supplier who delivers once or several times an hour: that step, and each time of day at which it falls. */
export function hourlyTimes(times: readonly number[]): { stepMs: number; centres: number[] } | undefined {
  const gapMs = median(gapsIn(times));
  const stepMs = STEPS_MS.find((each) => Math.abs(gapMs - each) < each / 7);
  if (stepMs === undefined) return undefined;
  const { cluster } = densest(offsetsIn(times, stepMs), stepMs, stepMs / 2);
  if (cluster.size < 0.7 * times.length) return undefined;
  return { stepMs, centres: Array.from({ length: DAY_MS / stepMs }, (_, index) => cluster.centreMs + index * stepMs) };
}

const MAX_CLUSTERS = 16;

/** The clusters in the day, for ever wider windows. Each list is sorted by time. */
export function* dailyClusters(times: readonly number[]): Generator<Cluster[]> {
  const offsets = offsetsIn(times, DAY_MS);
  for (const hours of [1, 2, 4, 8, 12]) {
    const clusters: Cluster[] = [];
    for (let left = offsets; left.length >= MIN_DELIVERIES && clusters.length < MAX_CLUSTERS;) {
      const { cluster, rest } = densest(left, DAY_MS, hours * HOUR_MS);
      // One weekday's own time has a seventh of the deliveries.
      if (cluster.size < Math.max(MIN_DELIVERIES, (clusters[0]?.size ?? 0) / 8)) break;
      clusters.push(cluster);
      left = rest;
    }
    yield clusters.sort((a, b) => a.centreMs - b.centreMs);
  }
}
