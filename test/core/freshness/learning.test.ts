import { describe, expect, it } from 'vitest';
import { ObjectCalendar } from '../../../src/config/holidays.js';
import { learn } from '../../../src/core/calendar/learning/learn.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/core/util/time.js';
import { day, isWorkday, range, seeded } from '../../insights/suppliers.js';
import { objectWith } from '../builders.js';

const AMSTERDAM = 'Europe/Amsterdam';

function learned(given, timeZone = 'UTC') {
  const deliveries = given
    .map((each) => (typeof each === 'number' ? { atMs: each } : each))
    .map((each) => ({ firstMs: each.atMs, ...each }))
    .sort((a, b) => a.atMs - b.atMs);
  return learn(deliveries, objectWith({ timeZone, holidays: new ObjectCalendar([], timeZone) }));
}

function rhythmOf(given, timeZone?) {
  const { rhythm } = learned(given, timeZone);
  return rhythm && `${rhythm.pattern}: ${rhythm.crons.join(' | ')}`;
}

/** From 0 to 15 minutes. */
const jitter = (index) => ((index * 7) % 16) * MINUTE_MS;
const daily = (days, clock, zone?) => days.map((n) => day(n, clock, zone) + jitter(n));
const months = (dates) => dates.split(' ').map((date) => Date.parse(`2026-${date}T09:00Z`));
const workdays = range(28).filter(isWorkday);
const late = (times) => times.map((ms, n) => (n % 12 === 4 ? ms + 3 * HOUR_MS : ms));

describe('a rhythm', () => {
  it.each([
    ['every day', daily(range(14), '05:30'), 'daily: 0 7 * * *'],
    ['with a few late days', late(daily(range(28), '05:30')), 'daily: 0 7 * * *'],
    ['with a day left out', daily(range(9), '05:30').toSpliced(3, 1), 'daily: 0 7 * * *'],
    ['with ten days left out', daily(range(60), '05:30').toSpliced(30, 10), 'daily: 0 7 * * *'],
    ['on weekdays', late(daily(workdays, '05:30')), 'weekdays: 0 7 * * 1-5'],
    ['around midnight', daily(workdays, '23:50'), 'weekdays: 15 1 * * 2-6'],
    ['on Wednesdays', daily([2, 9, 16, 23, 30], '14:00'), 'weekly: 15 16 * * 3'],
    ['twice a week', daily([0, 3, 7, 10, 14, 17, 21, 24], '05:30'), 'weekly: 0 7 * * 1,4'],
    ['twice a day', [...daily(range(14), '05:30'), ...daily(range(14), '17:30')], 'several_a_day: 0 7,19 * * *'],
    [
      'later on Saturdays',
      [...daily(workdays, '05:30'), ...daily([5, 12, 19, 26], '14:30')],
      'weekdays: 0 7 * * 1-5 | 0 16 * * 6',
    ],
    ['every hour', range(48).map((n) => day(0) + n * HOUR_MS + jitter(n)), 'hourly: 40 * * * *'],
    [
      'every office hour',
      range(10).flatMap((n) => daily(workdays, `${String(8 + n).padStart(2, '0')}:00`)),
      'several_a_day: 40 8-17 * * 1-5',
    ],
    ['every half hour', range(400).map((n) => day(0) + n * 30 * MINUTE_MS + jitter(n) / 5), 'hourly: 13,43 * * * *'],
    [
      'every three hours',
      range(160).map((n) => day(0) + n * 3 * HOUR_MS + jitter(n) / 5),
      'several_a_day: 15 1,4,7,10,13,16,19,22 * * *',
    ],
    ['on the 15th', months('01-15 02-15 03-15 04-15'), 'monthly: 15 10 15 * *'],
    ['on the first working day', months('01-01 02-02 03-02 04-01 05-01 06-01 07-01 08-03'), 'monthly: 15 10 3 * *'],
    ['on the first Monday', months('01-05 02-02 03-02 04-06 05-04'), 'monthly: 15 10 7 * *'],
    ['on the last day', months('01-31 02-28 03-31 04-30 05-31'), 'monthly: 15 10 L * *'],
    ['on the last working day', months('01-30 02-27 03-31 04-30 05-29'), 'monthly: 15 10 L * *'],
    [
      'five hours later since two weeks',
      [...daily(range(60), '05:30'), ...daily(range(74).slice(60), '10:30')],
      'daily: 0 12 * * *',
    ],
    [
      'five hours earlier since two weeks',
      [...daily(range(60), '10:30'), ...daily(range(74).slice(60), '05:30')],
      'daily: 0 7 * * *',
    ],
    [
      'no longer at weekends',
      daily(
        range(75).filter((n) => n < 60 || isWorkday(n)),
        '05:30',
      ),
      'weekdays: 0 7 * * 1-5',
    ],
  ])('fits a supplier who delivers %s', (_, times, expected) => {
    expect(rhythmOf(times)).toBe(expected);
  });

  it("keeps to the object's clock through daylight saving, and allows for a supplier who does not", () => {
    expect(rhythmOf(daily(range(56), '05:30', AMSTERDAM), AMSTERDAM)).toBe('daily: 0 7 * * *');
    expect(rhythmOf(daily(range(26), '04:30'), AMSTERDAM)).toBe('daily: 0 7 * * *');
  });

  it('has wider margins for more jitter', () => {
    const random = seeded(1);
    const times = range(60).map((n) => day(n, '05:00') + random() * 3 * HOUR_MS);
    expect(rhythmOf(times)).toMatch(/^daily: \d+ 1[1-4] /);
  });

  it('has no deadline for re-sends and corrections', () => {
    const again = daily(range(14), '14:00').map((atMs) => ({ atMs, same: 'bytes' }));
    expect(rhythmOf([...daily(range(14), '05:30'), ...again, ...daily([1, 5, 6, 10], '07:00')])).toBe(
      'daily: 0 7 * * *',
    );
  });

  it('knows whether the public holidays are kept', () => {
    const days = range(70).filter(isWorkday);
    const habitOf = (some) => learned(daily(some, '05:30', AMSTERDAM), AMSTERDAM).rhythm?.holidays;
    // Easter Monday is day 35, and King's Day is day 56.
    expect([days, days.filter((n) => n !== 35 && n !== 56), days.slice(0, 20)].map(habitOf)).toEqual([
      'worked',
      'kept',
      'unknown',
    ]);
  });

  it.each([0.2, 1, 3, 10, 24])('is not found in %d random deliveries a day', (rate) => {
    for (const seed of range(20)) {
      const random = seeded(seed);
      const times = range(Math.round(rate * 42)).map(() => day(0) + Math.round(random() * 42 * DAY_MS));
      expect(learned(times), `seed ${seed}`).toMatchObject({ rhythm: undefined, gapLimitMs: expect.any(Number) });
    }
  });

  it.each([
    [[], 10],
    [daily([0], '05:30'), 40],
    [daily([0, 1], '05:30'), 10],
    [daily(range(5), '05:30'), 4],
    [daily([0, 7, 14], '05:30'), 10],
    [months('01-15 02-15'), 40],
  ])('gives way to a generous limit while history is short', (times, days) => {
    expect(learned(times).generousLimitMs).toBe(days * DAY_MS);
  });
});
