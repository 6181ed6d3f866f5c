import type { Holidays } from '../../model/settings.js';
import { gapsIn, largest, median, medianDeviation, smallest, sum } from '../../util/statistics.js';
import { DAY_MS, dayOf, HOUR_MS, MINUTE_MS, roundUp, WEEK_MS, weekdayOf } from '../../util/time.js';
import { cronsOf, describeDeadlines } from './deadlineText.js';
import { jitterOf, type Expected, type Rhythm } from './rhythm.js';
import { hitsAt, hitsIn, slotsAt, WEEK, withoutWeakSlots, type Slot } from './slots.js';
import { dailyClusters, hourlyTimes } from './usualTimes.js';

// Rhythms that repeat every week, from several deliveries an hour to one a week.

/** Clusters that together cover no more of the day than this are unlikely to be chance. */
const TIGHT_MS = 1.5 * HOUR_MS;
const BLOCK = 9;

const hitsOf = (slots: readonly Slot[]) => sum(slots.map(hitsAt));
const delaysOf = ({ occurrences }: Slot) => occurrences.map(({ delayMs }) => delayMs).filter((ms) => ms !== undefined);

/** Leaves out the delays from before the supplier last moved to another time. */
function sinceLastChange(delays: readonly number[]): readonly number[] {
  const latest = delays.slice(-BLOCK);
  const usualMs = median(latest);
  const toleranceMs = Math.max(HOUR_MS + 15 * MINUTE_MS, 4 * medianDeviation(latest));
  const isOff = (ms: number) => Math.abs(ms - usualMs) > toleranceMs;
  for (let end = delays.length - BLOCK; end > BLOCK / 2; end -= BLOCK) {
    const start = Math.max(end - BLOCK, 0);
    if (isOff(median(delays.slice(start, end))))
      return delays.slice(delays.findIndex((ms, at) => at >= end && !isOff(ms)));
  }
  return delays;
}

/** The times at which a week's slots fall, and the first of the next week. */
function weekOf(slots: readonly (Pick<Slot, 'weekdays'> & Pick<Expected, 'usualMs'>)[]): number[] {
  const week = slots.flatMap(({ usualMs, weekdays }) => weekdays.map((weekday) => weekday * DAY_MS + usualMs));
  return [...week.sort((a, b) => a - b), (week[0] ?? 0) + WEEK_MS];
}

function patternOf(slots: readonly Slot[], stepMs: number | undefined): Rhythm['pattern'] {
  const weekdays = slots.flatMap((slot) => slot.weekdays);
  if (stepMs && weekdays.length >= (0.9 * WEEK_MS) / stepMs) return 'hourly';
  if (new Set(weekdays).size < weekdays.length) return 'several_a_day';
  return weekdays.length === WEEK.length ? 'daily' : weekdays.length >= 4 ? 'weekdays' : 'weekly';
}

function exceptionsIn(slots: readonly Slot[]): number {
  const sets = [...new Map(slots.map(({ weekdays }) => [weekdays.join(), weekdays])).values()];
  return sum(sets.map((days) => Math.max(days.filter((day) => !days.includes((day + 1) % 7)).length, 1))) - 1;
}

function holidayHabit(slots: readonly Slot[], pattern: Rhythm['pattern']): Rhythm['holidays'] {
  const seen = slots.flatMap(({ onHolidays }) => onHolidays);
  // Nobody stops a job that runs day and night for a holiday.
  if (seen.length === 0) return pattern === 'hourly' ? 'worked' : 'unknown';
  return hitsIn(seen) >= 0.9 * seen.length ? 'worked' : 'kept';
}

/** Deadlines fall on round times, and before the next delivery, which would otherwise count for them too. */
function withDeadlines(slots: readonly Slot[], periodMs: number, stepMs: number | undefined) {
  const shared = stepMs && jitterOf(slots.flatMap(delaysOf), periodMs);
  const roundMs = periodMs > HOUR_MS ? 15 * MINUTE_MS : periodMs === HOUR_MS ? 5 * MINUTE_MS : MINUTE_MS;
  return slots.map((slot) => {
    const { usualMs: delayMs, earlyMs, marginMs } = shared || jitterOf(sinceLastChange(delaysOf(slot)), periodMs);
    const usualMs = slot.centreMs + delayMs;
    const latestMs = usualMs + Math.max(periodMs - Math.max(earlyMs, periodMs / 6), periodMs / 2);
    const dueMs = Math.min(roundUp(usualMs + marginMs, roundMs), Math.floor(latestMs / roundMs) * roundMs);
    return { weekdays: slot.weekdays, holidayShift: slot.holidayShift, usualMs, earlyMs, marginMs: dueMs - usualMs };
  });
}

function rhythmOf(found: readonly Slot[], holidays: Holidays, stepMs?: number): Rhythm {
  const periodMs = stepMs ?? smallest(gapsIn(weekOf(found.map((slot) => ({ ...slot, usualMs: slot.centreMs })))));
  const slots = withDeadlines(found, periodMs, stepMs).sort((a, b) => a.usualMs - b.usualMs);
  const pattern = patternOf(found, stepMs);
  const habit = holidayHabit(found, pattern);
  const byWeekday = WEEK.map((weekday) => slots.filter(({ weekdays }) => weekdays.includes(weekday)));
  const deadlines = slots.map(({ usualMs, marginMs, weekdays }) => ({ dueMs: usualMs + marginMs, weekdays }));
  function isOff(day: number): boolean {
    if (holidays.isPublic(day)) return habit !== 'worked';
    // Work on minor public holidays says nothing about Good Friday, for one who rests at weekends.
    return (pattern === 'weekdays' || (pattern !== 'weekly' && habit !== 'worked')) && holidays.isOftenOff(day);
  }
  return {
    pattern,
    periodMs,
    longestGapMs: largest(gapsIn(weekOf(slots))) + largest(slots.map((slot) => slot.earlyMs + slot.marginMs)),
    exceptions: exceptionsIn(found),
    get crons() {
      return cronsOf(deadlines);
    },
    get description() {
      return describeDeadlines(deadlines, stepMs);
    },
    holidays: habit,
    after(ms) {
      for (let day = dayOf(ms) - 1; ; day++) {
        for (const slot of byWeekday[weekdayOf(day)] ?? []) {
          const usualMs = day * DAY_MS + slot.usualMs;
          if (usualMs <= ms || holidays.isListed(day)) continue;
          if (!isOff(day + slot.holidayShift)) return { usualMs, earlyMs: slot.earlyMs, marginMs: slot.marginMs };
        }
      }
    },
  };
}

/** Once or several times an hour, all day or for part of it. */
export function hourly(times: readonly number[], holidays: Holidays): Rhythm | undefined {
  const found = hourlyTimes(times);
  if (!found || (times.at(-1) ?? 0) - (times[0] ?? 0) < 23 * HOUR_MS) return undefined;
  const slots = slotsAt(found.centres, times, holidays);
  if (hitsOf(slots) < 0.6 * times.length) return undefined;
  // A supplier who delivers nearly round the clock has had a few faults, or has not been watched for a week yet.
  const isEveryHour =
    slots.length >= 0.9 * found.centres.length &&
    hitsOf(slots) >= (0.85 * ((times.at(-1) ?? 0) - (times[0] ?? 0))) / found.stepMs &&
    slots.some(({ weekdays }) => weekdays.length >= Math.min(7, Math.floor((times.length * found.stepMs) / DAY_MS)));
  const all = () =>
    found.centres.map((centreMs): Slot => {
      const own = slots.find((slot) => slot.centreMs === centreMs);
      return { occurrences: [], onHolidays: [], ...own, centreMs, weekdays: WEEK, holidayShift: 0 };
    });
  return rhythmOf(isEveryHour ? all() : slots, holidays, found.stepMs);
}

/** One or more times of day, each on its own days of the week. */
export function byDay(times: readonly number[], holidays: Holidays): Rhythm | undefined {
  const days = new Set(times.map(dayOf)).size;
  let best: Slot[] = [];
  for (const clusters of dailyClusters(times)) {
    const centres = clusters.map(({ centreMs }) => centreMs);
    const strongSlotsAt = (some: readonly number[]) => withoutWeakSlots(slotsAt(some, times, holidays));
    const regular = strongSlotsAt(centres);
    // Without the others, a late delivery is seen as late, and not as one of theirs.
    const slots = regular.length === centres.length ? regular : strongSlotsAt(regular.map(({ centreMs }) => centreMs));
    const own = clusters.filter(({ centreMs }) => slots.some((slot) => slot.centreMs === centreMs));
    const [widthMs, inside] = [sum(own.map((each) => each.widthMs)), sum(own.map((each) => each.size))];
    // More or wider slots are likelier to be chance, so they must explain more.
    const isExplained =
      slots.length === 1
        ? inside >= (widthMs <= TIGHT_MS ? 0.4 : widthMs <= 4 * HOUR_MS ? 0.6 : 0.8) * times.length
        : widthMs <= DAY_MS / 3 && Math.min(inside, hitsOf(slots)) >= (widthMs <= TIGHT_MS ? 0.5 : 0.75) * times.length;
    if (isExplained && hitsOf(slots) >= 0.65 * Math.min(days, inside) && hitsOf(slots) > hitsOf(best)) best = slots;
    if (hitsOf(best) >= 0.85 * times.length) break;
  }
  return best.length > 0 ? rhythmOf(best, holidays) : undefined;
}
