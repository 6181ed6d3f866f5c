import type { Holidays } from '../../model/settings.js';
import { ascending, gapsIn, largest, median, smallest } from '../../util/statistics.js';
import { DAY_MS, dayOf, isWeekend, MINUTE_MS, roundUp, weekdayOf } from '../../util/time.js';
import { DAY_NAMES } from './deadlineText.js';
import { clockOf, hourOf, jitterOf, minuteOf, type Rhythm } from './rhythm.js';
import { MIN_DELIVERIES } from './usualTimes.js';

const PERIOD_MS = 28 * DAY_MS;
/** A weekend and a few holidays move a monthly delivery by this much. */
const SLACK_DAYS = 5;

/** Months are counted from 1970. */
const firstDayOf = (month: number) => dayOf(Date.UTC(1970, month));

function monthOf(day: number): number {
  const date = new Date(day * DAY_MS);
  return (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
}

/** One way to say when in the month a delivery comes. 0 is the first of the month, and -1 the last of the one before. */
interface Measure {
  positionOf: (day: number, month: number) => number;
  dayAt: (position: number, month: number) => number;
  describe: (position: number) => string;
}

const describePosition = (unit: string) => (position: number) =>
  position >= 0
    ? `${unit} ${position + 1} of every month`
    : `${position < -1 ? `${-1 - position} ${unit}${position < -2 ? 's' : ''} before ` : ''}the last ${unit} of every month`;

const CALENDAR_DAYS: Measure = {
  positionOf: (day, month) => day - firstDayOf(month),
  dayAt: (position, month) => firstDayOf(month) + position,
  describe: describePosition('day'),
};

function workingDayMeasures(isWorking: (day: number) => boolean): Measure[] {
  const step = (day: number, by: number): number => (isWorking(day) ? day : step(day + by, by));
  const counted: Measure = {
    positionOf(day, month) {
      const first = firstDayOf(month);
      const days = Array.from({ length: Math.abs(day - first) }, (_, index) => Math.min(day, first) + index);
      return Math.sign(day - first) * days.filter(isWorking).length;
    },
    dayAt(position, month) {
      let day = step(firstDayOf(month), 1);
      const by = Math.sign(position);
      for (let left = Math.abs(position); left > 0; left--) day = step(day + by, by);
      return day;
    },
    describe: describePosition('working day'),
  };
  const rolled: Measure = {
    positionOf: (day, month) => step(day - 1, -1) + 1 - firstDayOf(month),
    dayAt: (position, month) => step(firstDayOf(month) + position, 1),
    describe: (position) => `${CALENDAR_DAYS.describe(position)} or the next working day`,
  };
  return [counted, rolled];
}

/** Such as the first Monday. */
function weekdayMeasure(weekday: number): Measure {
  const firstOf = (month: number) => firstDayOf(month) + ((weekday - weekdayOf(firstDayOf(month)) + 7) % 7);
  return {
    positionOf: (day, month) => Math.ceil((day - firstOf(month)) / 7),
    dayAt: (position, month) => firstOf(month) + 7 * position,
    describe: describePosition(DAY_NAMES[weekday] ?? ''),
  };
}

/** Each month's first delivery. With `shiftDays`, the last days of a month belong to the next. */
function monthlyDeliveries(times: readonly number[], shiftDays: number): { ms: number; month: number }[] | undefined {
  const all = times.map((ms) => ({ ms, month: monthOf(dayOf(ms) + shiftDays) }));
  const positionOf = ({ ms, month }: (typeof all)[number]) => dayOf(ms) - firstDayOf(month);
  const isFirst = ({ month }: (typeof all)[number], index: number, list: typeof all) =>
    month !== list[index - 1]?.month;
  const usual = median(all.filter(isFirst).map(positionOf));
  const near = all.filter((each) => Math.abs(positionOf(each) - usual) <= SLACK_DAYS);
  const firsts = near.filter(isFirst);
  const months = (all.at(-1)?.month ?? 0) - (all[0]?.month ?? 0) + 1;
  const isRegular = firsts.length >= Math.max(MIN_DELIVERIES - 1, 0.7 * months) && near.length >= 0.7 * all.length;
  // The month's boundary must not be where the deliveries are.
  return isRegular && usual + shiftDays >= 2 && usual + shiftDays <= 25 ? firsts : undefined;
}

/** A day of the month, counted from its start or its end, in days or in working days. */
export function monthly(times: readonly number[], holidays: Holidays): Rhythm | undefined {
  const firsts = monthlyDeliveries(times, 9) ?? monthlyDeliveries(times, 0);
  if (!firsts || median(gapsIn(firsts.map(({ ms }) => ms))) < PERIOD_MS - SLACK_DAYS * DAY_MS) return undefined;
  const isWorking = (day: number) => !isWeekend(day) && !holidays.isPublic(day) && !holidays.isListed(day);
  const offDays = firsts.filter(({ ms }) => !isWorking(dayOf(ms))).length;
  const measures = offDays > firsts.length / 8 ? [CALENDAR_DAYS] : workingDayMeasures(isWorking);
  const weekdays = firsts.map(({ ms }) => weekdayOf(dayOf(ms)));
  const weekday = weekdays.find((each) => weekdays.filter((other) => other === each).length >= 0.7 * weekdays.length);
  if (weekday !== undefined) measures.push(weekdayMeasure(weekday));
  const fits = measures.map((measure) => {
    const positions = ascending(firsts.map(({ ms, month }) => measure.positionOf(dayOf(ms), month)));
    // One month in six may have been late.
    const latest = positions.at(-1 - Math.floor(positions.length / 6)) ?? 0;
    const exact = firsts.filter(({ ms, month }) => measure.dayAt(latest, month) === dayOf(ms)).length;
    const spread = exact >= 0.75 * firsts.length ? 0 : latest - (positions[0] ?? 0);
    return { measure, spread, latest: latest + Math.ceil((2 * spread) / positions.length) };
  });
  // Where the history fits more than one measure, the later day counts.
  const best = fits.filter(({ spread }) => spread === smallest(fits.map((fit) => fit.spread)));
  const dueDayOf = (month: number) => largest(best.map(({ measure, latest }) => measure.dayAt(latest, month)));
  const jitter = jitterOf(
    firsts.map(({ ms }) => ms % DAY_MS),
    DAY_MS,
  );
  const clockMs = Math.min(roundUp(jitter.usualMs + jitter.marginMs, 15 * MINUTE_MS), DAY_MS - MINUTE_MS);
  const positions = firsts.map(({ ms, month }) => dayOf(ms) - firstDayOf(month));
  const usualOf = (month: number) => Math.min(firstDayOf(month) + Math.floor(median(positions)), dueDayOf(month));
  const lastMonth = firsts.at(-1)?.month ?? 0;
  // Cron knows no working days, so it gets the latest day that any month can give.
  const latest = largest(
    Array.from({ length: 28 }, (_, ahead) => CALENDAR_DAYS.positionOf(dueDayOf(lastMonth + ahead), lastMonth + ahead)),
  );
  return {
    pattern: 'monthly',
    periodMs: PERIOD_MS,
    exceptions: 0,
    longestGapMs: (31 + latest - smallest(positions)) * DAY_MS + clockMs - jitter.usualMs + jitter.earlyMs,
    crons: [`${minuteOf(clockMs)} ${hourOf(clockMs)} ${latest >= 0 && latest < 28 ? latest + 1 : 'L'} * *`],
    description: `by ${clockOf(clockMs)} on ${best.map(({ measure, latest: at }) => measure.describe(at)).join(', or on ')}`,
    holidays: 'worked',
    after(ms) {
      for (let month = monthOf(dayOf(ms)); ; month++) {
        const usualMs = usualOf(month) * DAY_MS + jitter.usualMs;
        const marginMs = dueDayOf(month) * DAY_MS + clockMs - usualMs;
        if (usualMs > ms) return { usualMs, earlyMs: SLACK_DAYS * DAY_MS, marginMs };
      }
    },
  };
}
