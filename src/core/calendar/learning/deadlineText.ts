import { groupBy } from '../../util/collections.js';
import { ascending } from '../../util/statistics.js';
import { listSome } from '../../util/text.js';
import { DAY_MS, dayOf, HOUR_MS, MINUTE_MS } from '../../util/time.js';
import { clockOf, hourOf, minuteOf } from './rhythm.js';

/** `dueMs` counts from the start of those weekdays, and can be on the day before or after. */
interface Deadline {
  dueMs: number;
  weekdays: readonly number[];
}

export const DAY_NAMES = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** The first and last of each run of consecutive numbers. */
function rangesIn(values: readonly number[]): [number, number][] {
  const sorted = ascending([...new Set(values)]);
  const ends = sorted.filter((value) => !sorted.includes(value + 1));
  return sorted.filter((value) => !sorted.includes(value - 1)).map((start, index) => [start, ends[index] ?? start]);
}

const cronList = (values: readonly number[], all: number): string =>
  new Set(values).size === all
    ? '*'
    : rangesIn(values)
        .map((range) => [...new Set(range)].join('-'))
        .join(',');

/** The times of day, for each set of weekdays that has the same ones. */
function byWeekdays(deadlines: readonly Deadline[]): { weekdays: number[]; times: number[] }[] {
  const all = deadlines.flatMap(({ dueMs, weekdays }) =>
    weekdays.map((weekday) => ({ weekday: (weekday + dayOf(dueMs) + 7) % 7, ms: dueMs - dayOf(dueMs) * DAY_MS })),
  );
  const days = [...groupBy(all, ({ weekday }) => weekday)].map(([weekday, own]) => ({
    weekday,
    times: ascending(own.map(({ ms }) => ms)),
  }));
  return [...groupBy(days, ({ times }) => times.join()).values()].map((same) => ({
    weekdays: same.map(({ weekday }) => weekday),
    times: same[0]?.times ?? [],
  }));
}

export const cronsOf = (deadlines: readonly Deadline[]): string[] =>
  byWeekdays(deadlines).flatMap(({ weekdays, times }) => {
    const minutes = [...groupBy(times, minuteOf)].map(([minute, own]) => ({
      minute,
      hours: cronList(own.map(hourOf), 24),
    }));
    return [...groupBy(minutes, ({ hours }) => hours)].map(
      ([hours, own]) =>
        `${cronList(
          own.map(({ minute }) => minute),
          60,
        )} ${hours} * * ${cronList(weekdays, 7)}`,
    );
  });

function describeDays(weekdays: readonly number[]): string {
  if (weekdays.length === DAY_NAMES.length) return 'every day';
  const named = rangesIn(weekdays).map((range) =>
    [...new Set(range)].map((weekday) => DAY_NAMES[weekday]).join(' to '),
  );
  return `on ${named.join(' and ')}`;
}

function describeTimes(times: readonly number[], stepMs: number | undefined): string {
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  if (!stepMs || times.length <= 3) return `by ${listSome(times, clockOf)}`;
  const every = stepMs === HOUR_MS ? 'every hour' : `every ${stepMs / MINUTE_MS} minutes`;
  return `${every}, with deadlines from ${clockOf(first)} to ${clockOf(last)}`;
}

export const describeDeadlines = (deadlines: readonly Deadline[], stepMs?: number): string =>
  byWeekdays(deadlines)
    .map(({ weekdays, times }) => `${describeDays(weekdays)} ${describeTimes(times, stepMs)}`)
    .join(', and ');
