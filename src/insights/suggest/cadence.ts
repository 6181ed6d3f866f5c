import { ascending, largest, largestUsual, median, smallest, sum } from '../../core/util/statistics.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, roundUp } from '../../core/util/time.js';
import { findSlots, MIN_DELIVERIES, MIN_HIT_RATE, WEEK, type Slot } from './slots.js';

/** A delivery pattern. It is found in wall-clock times, so that daylight saving does not shift deliveries. */
export interface Cadence {
  name: 'hourly' | 'several_a_day' | 'daily' | 'weekdays' | 'weekly' | 'monthly';
  crons: string[];
  /** The longest time from an early delivery to the next deadline. */
  longestGapMs: number;
}

/** Slots that together cover no more of the day than this are unlikely to be chance. */
const TIGHT_MS = 1.5 * HOUR_MS;
/** If more cron expressions are needed, the pattern is noise. */
const MAX_CRONS = 7;
const WIDTHS_MS = [0.25, 0.5, 1, 2, 4, 8].map((hours) => hours * HOUR_MS);
const QUARTER_MS = 15 * MINUTE_MS;
const WEEK_MS = 7 * DAY_MS;

const hitsOf = (slots: readonly Slot[]) => sum(slots.map((slot) => slot.hits));
const minuteOf = (ms: number) => (ms % HOUR_MS) / MINUTE_MS;
const hourOf = (ms: number) => Math.floor((ms % DAY_MS) / HOUR_MS);
const withMargin = (latestMs: number) => roundUp(latestMs + 10 * MINUTE_MS, QUARTER_MS);

/** `1-5`, `6,18` */
function cronList(values: readonly number[], all: number): string {
  const sorted = ascending([...new Set(values)]);
  if (sorted.length === all) return '*';
  const starts = sorted.filter((value) => !sorted.includes(value - 1));
  const ends = sorted.filter((value) => !sorted.includes(value + 1));
  return starts.map((start, index) => [...new Set([start, ends[index]])].join('-')).join(',');
}

function withinTheHour(times: readonly number[], periodMs: number): Cadence | undefined {
  const cycles = (largest(times) - smallest(times)) / periodMs;
  const [slot] = cycles * periodMs < 23 * HOUR_MS ? [] : findSlots(times, periodMs, periodMs / 2);
  // Stricter than for days, or a supplier who pauses at night would count as hourly.
  if (!slot || slot.hits < 0.9 * cycles || slot.hits < MIN_HIT_RATE * times.length) return undefined;
  const dueMs = roundUp(slot.latestMs + periodMs / 20, periodMs === QUARTER_MS ? MINUTE_MS : 5 * MINUTE_MS);
  const minutes = Array.from({ length: HOUR_MS / periodMs }, (_, index) => minuteOf(dueMs + index * periodMs));
  const longestGapMs = periodMs + dueMs - slot.earliestMs;
  return { name: 'hourly', crons: [`${cronList(minutes, 60)} * * * *`], longestGapMs };
}

/** Once, twice or four times in every hour. */
export const hourly = (times: readonly number[]): Cadence | undefined =>
  withinTheHour(times, HOUR_MS) ?? withinTheHour(times, HOUR_MS / 2) ?? withinTheHour(times, QUARTER_MS);

/** Moves deadlines to the same minute of the hour if the shift is small, so that one cron expression covers them. */
function aligned(duesMs: readonly number[]): number[] {
  const options = duesMs.map((to) => duesMs.map((ms) => ms + ((((to - ms) % HOUR_MS) + HOUR_MS) % HOUR_MS)));
  const isNear = (moved: number[]) => moved.every((ms, index) => ms - (duesMs[index] ?? 0) <= QUARTER_MS);
  return (duesMs.length > 2 ? options.find(isNear) : undefined) ?? [...duesMs];
}

function deadlinesOf(slots: readonly Slot[]) {
  const duesMs = aligned(slots.map((slot) => withMargin(slot.latestMs)));
  return slots.map(({ earliestMs, latestMs, weekdays }, index) => {
    // A deadline after the next slot's delivery would claim that delivery too.
    const nextMs = slots.find((slot) => slot.earliestMs > latestMs && slot.weekdays.some((d) => weekdays.includes(d)));
    const roomMs = roundUp(nextMs?.earliestMs ?? Infinity, 5 * MINUTE_MS) - 5 * MINUTE_MS;
    const dueMs = Math.min(duesMs[index] ?? 0, Math.max(roomMs, roundUp(latestMs, MINUTE_MS)));
    const days = weekdays.map((weekday) => (weekday + Math.floor(dueMs / DAY_MS)) % 7);
    return { dueMs: dueMs % DAY_MS, leadMs: dueMs - earliestMs, weekdays: days };
  });
}

function nameOf(weekdays: readonly number[]): Cadence['name'] {
  if (new Set(weekdays).size < weekdays.length) return 'several_a_day';
  return weekdays.length === WEEK.length ? 'daily' : weekdays.length >= 4 ? 'weekdays' : 'weekly';
}

const spreadOf = (slots: readonly Slot[]) => sum(slots.map((slot) => slot.latestMs - slot.earliestMs));

/**
 * The share of deliveries that the slots must explain. More or wider slots are likelier to be chance, so they need
 * more.
 */
const minExplainedShare = (slots: readonly Slot[]) =>
  spreadOf(slots) <= TIGHT_MS ? 0.4 : slots.length === 1 ? 0.6 : 0.85;

/** Drops weak slots beside a strong one, because re-sends at similar times can look like a slot. */
const withoutWeakSlots = (slots: readonly Slot[]): Slot[] =>
  slots.filter(
    ({ hits, weekdays }) =>
      hits >= 2 * MIN_DELIVERIES ||
      !slots.some((other) => other.hits > 2 * hits && other.weekdays.some((weekday) => weekdays.includes(weekday))),
  );

/** One or more times of day, each on its own days of the week. */
export function byDay(times: readonly number[]): Cadence | undefined {
  // Deliveries this close together are a continuous stream, in which any time of day would look like a slot.
  if (median(times.slice(1).map((ms, index) => ms - (times[index] ?? ms))) < 25 * MINUTE_MS) return undefined;
  const slots = WIDTHS_MS.map((widthMs) => withoutWeakSlots(findSlots(times, DAY_MS, widthMs)))
    .filter((found) => spreadOf(found) <= DAY_MS / 2)
    .filter((found) => hitsOf(found) >= minExplainedShare(found) * times.length)
    .reduce((best, found) => (hitsOf(found) > hitsOf(best) ? found : best), []);
  if (slots.length === 0) return undefined;

  const deadlines = deadlinesOf(slots);
  const hoursOf = new Map<string, number[]>();
  for (const { dueMs, weekdays } of deadlines) {
    const form = `${minuteOf(dueMs)} HOURS * * ${cronList(weekdays, 7)}`;
    hoursOf.set(form, [...(hoursOf.get(form) ?? []), hourOf(dueMs)]);
  }
  if (hoursOf.size > MAX_CRONS) return undefined;
  const week = deadlines
    .flatMap(({ dueMs, leadMs, weekdays }) => weekdays.map((weekday) => ({ atMs: weekday * DAY_MS + dueMs, leadMs })))
    .sort((a, b) => a.atMs - b.atMs);
  const nextWeekMs = (week[0]?.atMs ?? 0) + WEEK_MS;
  return {
    name: nameOf(deadlines.flatMap((deadline) => deadline.weekdays)),
    crons: [...hoursOf].map(([form, hours]) => form.replace('HOURS', cronList(hours, 24))),
    longestGapMs: largest(week.map(({ atMs, leadMs }, index) => (week[index + 1]?.atMs ?? nextWeekMs) - atMs + leadMs)),
  };
}

/** A weekend and a holiday move a monthly delivery by this much. */
const MONTH_SLACK_DAYS = 3;

/** `shiftDays` moves the month boundary, for a supplier who delivers around it. Day 0 is then the month's last day. */
function monthlyWith(times: readonly number[], shiftDays: number): Cadence | undefined {
  const shiftedDate = (ms: number) => new Date(ms + shiftDays * DAY_MS);
  const firsts = new Map<number, { day: number; timeMs: number }>();
  for (const ms of ascending(times)) {
    const shifted = shiftedDate(ms);
    const month = shifted.getUTCFullYear() * 12 + shifted.getUTCMonth();
    if (!firsts.has(month)) firsts.set(month, { day: shifted.getUTCDate() - shiftDays, timeMs: ms % DAY_MS });
  }
  const months = largest([...firsts.keys()]) - smallest([...firsts.keys()]) + 1;
  const usualDay = median([...firsts.values()].map(({ day }) => day));
  const usual = [...firsts.values()].filter(({ day }) => Math.abs(day - usualDay) <= MONTH_SLACK_DAYS);
  const isUsual = (ms: number) => Math.abs(shiftedDate(ms).getUTCDate() - shiftDays - usualDay) <= MONTH_SLACK_DAYS;
  if (usual.length < Math.max(MIN_DELIVERIES, MIN_HIT_RATE * months)) return undefined;
  if (times.filter(isUsual).length < MIN_HIT_RATE * times.length) return undefined;

  const days = usual.map(({ day }) => day);
  const lastDay = largest(days);
  if (lastDay > 28) return undefined;
  const clocksMs = usual.map(({ timeMs }) => timeMs);
  const dueMs = Math.min(withMargin(largestUsual(clocksMs, HOUR_MS)), DAY_MS - MINUTE_MS);
  return {
    name: 'monthly',
    crons: [`${minuteOf(dueMs)} ${hourOf(dueMs)} ${lastDay > 0 ? lastDay : 'L'} * *`],
    longestGapMs: (31 + lastDay - smallest(days)) * DAY_MS + dueMs - smallest(clocksMs),
  };
}

export function monthly(times: readonly number[]): Cadence | undefined {
  const nearBoundary = times.some((ms) => new Date(ms).getUTCDate() > 28);
  const [first, second] = nearBoundary ? [10, 0] : [0, 10];
  return monthlyWith(times, first) ?? monthlyWith(times, second);
}
