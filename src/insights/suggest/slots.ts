import { ascending, largest, largestUsual, smallest } from '../../core/util/statistics.js';
import { DAY_MS, MINUTE_MS } from '../../core/util/time.js';

/** A time in each hour or day at which a supplier usually delivers. Times are on the wall clock, counted from 1970. */
export interface Slot {
  /** Offsets from the start of the cycle. The latest may be in the next cycle. */
  earliestMs: number;
  latestMs: number;
  /** As in cron, with 0 for Sunday. */
  weekdays: number[];
  /** The number of cycles that had a delivery in this slot. */
  hits: number;
}

export const MIN_DELIVERIES = 4;
/** The share of cycles in which a slot must have had a delivery. */
export const MIN_HIT_RATE = 0.75;
export const WEEK = [0, 1, 2, 3, 4, 5, 6];

/** Day 0 was a Thursday. */
const weekdayOf = (ms: number): number => (Math.floor(ms / DAY_MS) + 4) % 7;
const isWorkday = (weekday: number): boolean => weekday >= 1 && weekday <= 5;

/** The start of the window of this width that has deliveries in the most cycles. */
function busiestStart(times: readonly number[], periodMs: number, widthMs: number): number {
  const once = times.map((ms) => ({ offsetMs: ms % periodMs, cycle: Math.floor(ms / periodMs) }));
  once.sort((a, b) => a.offsetMs - b.offsetMs);
  const wrapped = [
    ...once,
    ...once.map(({ offsetMs, cycle }) => ({ offsetMs: offsetMs + periodMs, cycle: cycle - 1 })),
  ];
  const inside = new Map<number, number>();
  let best = { startMs: 0, cycles: 0 };
  let end = 0;
  for (const first of once) {
    for (let next = wrapped[end]; next && next.offsetMs < first.offsetMs + widthMs; next = wrapped[++end])
      inside.set(next.cycle, (inside.get(next.cycle) ?? 0) + 1);
    if (inside.size > best.cycles) best = { startMs: first.offsetMs, cycles: inside.size };
    const left = (inside.get(first.cycle) ?? 1) - 1;
    if (left === 0) inside.delete(first.cycle);
    else inside.set(first.cycle, left);
  }
  return best.startMs;
}

/** The weekdays that usually have a delivery. A single miss does not exclude a workday if the others are regular. */
function usualWeekdays(cycles: readonly number[], hit: ReadonlyMap<number, unknown>): number[] {
  const cyclesByWeekday = WEEK.map((weekday) => cycles.filter((ms) => weekdayOf(ms) === weekday));
  const usual = WEEK.filter((weekday) => {
    const own = cyclesByWeekday[weekday] ?? [];
    return own.length > 0 && own.filter((ms) => hit.has(ms)).length >= own.length / 2;
  });
  const isUnproven = (weekday: number) => isWorkday(weekday) && (cyclesByWeekday[weekday]?.length ?? 0) < 2;
  return WEEK.filter((weekday) => usual.includes(weekday) || (usual.length >= 4 && isUnproven(weekday)));
}

/** The regular slots that fit in windows of this width, sorted by time. */
export function findSlots(times: readonly number[], periodMs: number, widthMs: number): Slot[] {
  const [firstMs, lastMs] = [smallest(times), largest(times)];
  const slots: Slot[] = [];
  let rest = ascending(times);
  while (rest.length >= MIN_DELIVERIES) {
    const startMs = busiestStart(rest, periodMs, widthMs);
    const cycleOf = (ms: number) => Math.floor((ms - startMs) / periodMs) * periodMs;
    const isInside = (ms: number) => ms - cycleOf(ms) - startMs < widthMs;
    // Only a cycle's first delivery counts. Later ones are re-sends.
    const offsets = new Map<number, number>();
    for (const ms of rest) if (isInside(ms) && !offsets.has(cycleOf(ms))) offsets.set(cycleOf(ms), ms - cycleOf(ms));
    if (offsets.size < MIN_DELIVERIES) break;
    rest = rest.filter((ms) => !isInside(ms));

    const cycles: number[] = [];
    for (let ms = cycleOf(firstMs); ms <= cycleOf(lastMs); ms += periodMs) cycles.push(ms);
    const weekdays = periodMs === DAY_MS ? usualWeekdays(cycles, offsets) : WEEK;
    const due = cycles.filter((ms) => weekdays.includes(weekdayOf(ms)));
    const met = due.flatMap((ms) => offsets.get(ms) ?? []);
    if (met.length < Math.max(MIN_DELIVERIES, MIN_HIT_RATE * due.length)) continue;
    const latestMs = largestUsual(met, Math.min(15 * MINUTE_MS, periodMs / 12));
    const earliestMs = -largestUsual(
      met.map((ms) => -ms),
      15 * MINUTE_MS,
    );
    slots.push({ earliestMs, latestMs, weekdays, hits: met.length });
  }
  return slots.sort((a, b) => a.earliestMs - b.earliestMs);
}
