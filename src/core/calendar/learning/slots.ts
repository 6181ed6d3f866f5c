import type { Holidays } from '../../model/settings.js';
import { countBefore } from '../../util/collections.js';
import { DAY_MS, weekdayOf } from '../../util/time.js';
import { MIN_DELIVERIES } from './usualTimes.js';

/** One day's chance to deliver at a slot's time. */
interface Occurrence {
  day: number;
  /** How long after the slot's time the first delivery came, if one did. */
  delayMs?: number;
}

/** A time of day at which a supplier delivers on certain weekdays. */
export interface Slot {
  centreMs: number;
  /** As in cron, with 0 for Sunday. */
  weekdays: number[];
  /** On those weekdays, without holidays. Oldest first. */
  occurrences: Occurrence[];
  /** On those weekdays, the public holidays. */
  onHolidays: Occurrence[];
  /** The holiday that stops a delivery is this many days after it. */
  holidayShift: number;
}

export const WEEK = [0, 1, 2, 3, 4, 5, 6];
const WEEKS_COMPARED = 8;

const isHit = ({ delayMs }: Occurrence): boolean => delayMs !== undefined;
export const hitsIn = (occurrences: readonly Occurrence[]): number =>
  occurrences.reduce((hits, each) => hits + Number(isHit(each)), 0);
export const hitsAt = ({ occurrences, onHolidays }: Slot): number => hitsIn(occurrences) + hitsIn(onHolidays);

/** Each delivery belongs to the slot before it, unless it is in the last third of the way to the next. */
function occurrencesOf(times: readonly number[], centreMs: number, beforeMs: number, afterMs: number): Occurrence[] {
  const [firstMs = 0, lastMs = 0] = [times[0], times.at(-1)];
  const occurrences: Occurrence[] = [];
  for (let day = Math.floor((firstMs - centreMs - (2 * afterMs) / 3) / DAY_MS) + 1; ; day++) {
    const usualMs = day * DAY_MS + centreMs;
    const opensMs = usualMs - beforeMs / 3;
    if (opensMs > lastMs) return occurrences;
    const delayMs = (times[countBefore(times, (ms) => ms < opensMs)] ?? Infinity) - usualMs;
    occurrences.push({ day, delayMs: delayMs < (2 * afterMs) / 3 ? delayMs : undefined });
  }
}

/** Whether the last few were all missed while other deliveries went on, which is a change and not an outage. */
function hasStopped(occurrences: readonly Occurrence[], amount: number, times: readonly number[]): boolean {
  const last = occurrences.slice(-amount);
  if (last.length < amount || last.some(isHit)) return false;
  const [fromMs, toMs] = [((last[0]?.day ?? 0) + 1) * DAY_MS, (last.at(-1)?.day ?? 0) * DAY_MS];
  return (times[countBefore(times, (ms) => ms < fromMs)] ?? Infinity) < toMs;
}

function usualWeekdays(occurrences: readonly Occurrence[], times: readonly number[]): number[] {
  const byWeekday = WEEK.map((): Occurrence[] => []);
  for (const each of occurrences) byWeekday[weekdayOf(each.day)]?.push(each);
  const counts = byWeekday.map((all) => {
    const own = all.slice(-WEEKS_COMPARED);
    const hits = hasStopped(own, 2, times) ? -1 : hitsIn(own);
    // A weekday that has been left out often counts only after an unbroken run.
    return {
      all: own.length,
      hits,
      isRegular: hits >= Math.max(1, (hitsIn(all) >= 0.75 * all.length ? 0.7 : 1) * own.length),
    };
  });
  const isRegular = counts.map((each) => each.isRegular);
  // A day that has had bad luck still counts, if the other four workdays do, or the other six days.
  const hasWorkweek = isRegular.slice(1, 6).filter(Boolean).length >= 4;
  const hasWeek = isRegular.filter(Boolean).length >= 6;
  return counts.flatMap(({ all, hits }, weekday) => {
    const isUnlucky =
      weekday % 6 > 0
        ? hasWorkweek && hits >= 0 && all - hits <= Math.max(1, all / 2)
        : hasWeek && hits > 1 && all - hits === 1;
    return isRegular[weekday] || isUnlucky ? weekday : [];
  });
}

/** A working day's file can come the evening before or the morning after. */
const HOLIDAY_SHIFTS: Partial<Record<string, number>> = { '0,1,2,3,4': 1, '2,3,4,5,6': -1, '0,3,4,5,6': -2 };

/** An outage counts once, however long it lasts. */
const outagesIn = (occurrences: readonly Occurrence[]): number =>
  occurrences.filter((each, index) => !isHit(each) && isHit(occurrences[index - 1] ?? { day: 0, delayMs: 0 })).length;

function slotOf(centreMs: number, all: Occurrence[], times: readonly number[], holidays: Holidays): Slot | undefined {
  const unlisted = all.filter(({ day }) => !holidays.isListed(day));
  const weekdays = usualWeekdays(
    unlisted.filter((each) => isHit(each) || !holidays.isPublic(each.day)),
    times,
  );
  const holidayShift = HOLIDAY_SHIFTS[weekdays.join()] ?? 0;
  const [occurrences, onHolidays]: [Occurrence[], Occurrence[]] = [[], []];
  for (const each of unlisted) {
    if (weekdays.includes(weekdayOf(each.day)))
      (holidays.isPublic(each.day + holidayShift) ? onHolidays : occurrences).push(each);
  }
  const isRegular = weekdays.length > 0 && outagesIn(occurrences) <= 1.5 + occurrences.length / 10;
  return isRegular && !hasStopped(occurrences, 3, times)
    ? { centreMs, weekdays, occurrences, onHolidays, holidayShift }
    : undefined;
}

/** The times of day, of these sorted ones, at which deliveries come regularly. */
export function slotsAt(centres: readonly number[], times: readonly number[], holidays: Holidays): Slot[] {
  const centreAt = (index: number) =>
    (centres.at(index % centres.length) ?? 0) + Math.floor(index / centres.length) * DAY_MS;
  return centres.flatMap((centreMs, index) => {
    const all = occurrencesOf(times, centreMs, centreMs - centreAt(index - 1), centreAt(index + 1) - centreMs);
    return slotOf(centreMs, all, times, holidays) ?? [];
  });
}

/** Drops weak slots beside a strong one, because corrections at similar times can look like a slot. */
export function withoutWeakSlots(slots: readonly Slot[]): Slot[] {
  const isOutweighed = (slot: Slot) =>
    slots.some(
      (other) => hitsAt(other) > 2 * hitsAt(slot) && other.weekdays.some((weekday) => slot.weekdays.includes(weekday)),
    );
  return slots.filter((slot) => hitsAt(slot) >= MIN_DELIVERIES && !isOutweighed(slot));
}
