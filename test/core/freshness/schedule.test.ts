import fc from 'fast-check';
import { expect, it } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/core/util/time.js';
import { scheduleWith, upcoming } from '../schedules.js';

it.each([
  ['Europe/Amsterdam', '0 6 * * *', '2026-03-28T00:00', '03-28 05:00, 03-29 04:00, 03-30 04:00'],
  ['Europe/Amsterdam', '30 2 * * *', '2026-03-28T00:00', '03-28 01:30, 03-29 01:30, 03-30 00:30'],
  ['Europe/Amsterdam', '30 2 * * *', '2026-10-24T00:00', '10-24 00:30, 10-25 00:30, 10-26 01:30'],
  ['Europe/Amsterdam', '30 2 * * *', '2026-10-25T01:10', '10-26 01:30, 10-27 01:30, 10-28 01:30'],
  ['Europe/Amsterdam', '0 * * * *', '2026-03-28T23:30', '03-29 00:00, 03-29 01:00, 03-29 02:00'],
  ['Europe/Amsterdam', '0 * * * *', '2026-10-24T23:30', '10-25 00:00, 10-25 01:00, 10-25 02:00'],
  ['America/New_York', '30 2 * * *', '2026-03-07T00:00', '03-07 07:30, 03-08 07:30, 03-09 06:30'],
  ['America/New_York', '30 1 * * *', '2026-10-31T00:00', '10-31 05:30, 11-01 05:30, 11-02 06:30'],
  ['America/Santiago', '0 0 * * *', '2026-09-05T00:00', '09-05 04:00, 09-06 04:00, 09-07 03:00'],
  ['Australia/Lord_Howe', '15 2 * * *', '2026-10-02T00:00', '10-02 15:45, 10-03 15:45, 10-04 15:15'],
  ['Pacific/Kiritimati', '0 6 * * 1', '2026-03-01T00:00', '03-01 16:00, 03-08 16:00, 03-15 16:00'],
  ['UTC', ['0 6 * * 1-5', '0 6,18 * * 1'], '2026-02-28T00:00', '03-02 06:00, 03-02 18:00, 03-03 06:00'],
  ['UTC', '0 6 L * *', '2026-01-31T06:00', '02-28 06:00, 03-31 06:00, 04-30 06:00'],
  ['UTC', '0 6 * * MON#1', '2026-01-01T00:00', '01-05 06:00, 02-02 06:00, 03-02 06:00'],
  ['UTC', '0 6 1 * SUN', '2026-03-28T00:00', '03-29 06:00, 04-01 06:00, 04-05 06:00'],
  ['UTC', '0 6 29 2 *', '2026-01-01T00:00', '02-29 06:00, 02-29 06:00, 02-29 06:00'],
  ['UTC', '@daily', '2026-03-01T00:00', '03-02 00:00, 03-03 00:00, 03-04 00:00'],
])('in %s, %s from %s is %s', (timeZone, crons, from, expected) => {
  expect(upcoming(scheduleWith(crons, { timeZone }), from, 3)).toBe(expected);
});

const ZONES = [
  'Europe/Amsterdam',
  'Europe/Dublin',
  'America/New_York',
  'America/Havana',
  'America/Santiago',
  'Australia/Lord_Howe',
  'Pacific/Chatham',
  'Africa/Cairo',
];

it('gives each day of a year one deadline, at its time on the clock wherever the clock shows it', () => {
  const hours = fc.oneof(fc.constantFrom(0, 1, 2, 3, 23), fc.nat(23));
  const property = fc.property(
    fc.constantFrom(...ZONES),
    fc.integer({ min: 2024, max: 2030 }),
    hours,
    fc.nat(59),
    (timeZone, year, hour, minute) => {
      const schedule = scheduleWith(`${minute} ${hour} * * *`, { timeZone });
      const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
      const shown = (ms: number) => Date.parse(`${format.format(ms).replace(' ', 'T')}Z`);
      let ms = schedule.after(Date.UTC(year, 0, 1));
      let wanted = Math.floor(shown(ms) / DAY_MS) * DAY_MS + hour * HOUR_MS + minute * MINUTE_MS;
      for (let day = 0; day < 366; day++, wanted += DAY_MS, ms = schedule.after(ms)) {
        const jumpMs = shown(ms) - shown(ms - HOUR_MS) - HOUR_MS;
        expect([wanted, wanted + Math.max(jumpMs, 0)]).toContain(shown(ms));
        expect(schedule.atOrBefore(ms + HOUR_MS)).toBe(ms);
      }
    },
  );
  fc.assert(property, { seed: 4, numRuns: 24 });
});

it.each(ZONES)('keeps a deadline every half hour half an hour apart in %s', (timeZone) => {
  const schedule = scheduleWith('*/30 * * * *', { timeZone });
  const firstMs = schedule.after(Date.UTC(2026, 0, 1));
  expect(schedule.count(firstMs, firstMs + 365 * DAY_MS)).toBe(365 * 48 + 1);
});

it.each([
  ['skip', '0 6 * * 1-5', ['2026-04-03', '2026-04-06'], '04-02 06:00, 04-07 06:00, 04-08 06:00'],
  ['next', '0 6 * * 1-5', ['2026-04-03', '2026-04-06'], '04-02 06:00, 04-07 06:00, 04-08 06:00'],
  ['skip', '0 6 * * 5', ['2026-04-03'], '04-10 06:00, 04-17 06:00, 04-24 06:00'],
  ['next', '0 6 * * 5', ['2026-04-03'], '04-06 06:00, 04-10 06:00, 04-17 06:00'],
  ['next', '0 6 * * 5', ['2026-04-03', '2026-04-06'], '04-07 06:00, 04-10 06:00, 04-17 06:00'],
  ['next', '0 6 * * 6', ['2026-04-03'], '04-04 06:00, 04-11 06:00, 04-18 06:00'],
] as const)('with OnHoliday %s, %s around %s is %s', (onHoliday, cron, dates, expected) => {
  const isHoliday = (day: number) => dates.some((date) => Date.parse(date) === day * DAY_MS);
  expect(upcoming(scheduleWith(cron, { isHoliday, onHoliday }), '2026-04-02T00:00', 3)).toBe(expected);
});

it('has no deadline where every one falls on a holiday', () => {
  expect(scheduleWith('0 6 25 12 *', { isHoliday: () => true }).after(Date.UTC(2026, 0, 1))).toBe(Infinity);
});
