import { expect, it } from 'vitest';
import { ObjectCalendar } from '../../src/config/holidays.js';
import { upcoming } from '../core/schedules.js';
import { load, objectSetting, diagnosticsOf } from './loading.js';

it.each([
  ['[nl]', '2026-04-25', '04-25 06:00, 04-26 06:00, 04-28 06:00'],
  ['[NO]', '2026-05-16', '05-16 06:00, 05-18 06:00, 05-19 06:00'],
  ['DE', '2026-01-05', '01-05 06:00, 01-06 06:00, 01-07 06:00'],
  ['de-by', '2026-01-05', '01-05 06:00, 01-07 06:00, 01-08 06:00'],
  ['[2026-03-03, 2026/3/5]', '2026-03-02', '03-02 06:00, 03-04 06:00, 03-06 06:00'],
  // Lunar, and three days long.
  ['KR', '2026-09-23', '09-23 06:00, 09-27 06:00, 09-28 06:00'],
  // Begins on the evening before.
  ['IL', '2026-09-20', '09-20 06:00, 09-22 06:00, 09-23 06:00'],
  // The 24th is half a day off.
  ['IS', '2026-12-23', '12-23 06:00, 12-24 06:00, 12-27 06:00'],
  // Valentine's Day is no public holiday.
  ['US', '2026-02-14', '02-14 06:00, 02-15 06:00, 02-17 06:00'],
])('with Holidays: %s, the deadlines from %s are %s', (holidays, from, expected) => {
  const [object] = load(objectSetting('ExpectedBy: 0 6 * * *', `Holidays: ${holidays}`)).objects;
  expect(upcoming(object!.schedule!, `${from}T00:00`, 3)).toBe(expected);
});

it.each([
  ['ExpectedBy: 06:00', "write '0 6 * * 1-5'"],
  ['ExpectedBy: 0 24 * * *', 'hour: 24'],
  ['ExpectedBy: 0 6 30 2 *', 'no date matches it'],
  ['ExpectedBy: [0 6,18 * * *]', 'in quotes'],
  ['ExpectedBy: 0 0 6 ? * 2-6', 'name the days'],
  ['ExpectedBy: 0 0 6 ? * MON,6#3', 'name the days'],
  ['Holidays: [UK]', 'such as NL or GB'],
  ['Holidays: [DE-XX]', 'DE-BY'],
  ['Holidays: [03/04/2026]', 'the year first'],
])('refuses %s', (line, hint) => {
  expect(diagnosticsOf('error', objectSetting(line))).toEqual([expect.stringContaining(hint)]);
});

it.each([
  ['0 0 6 ? * MON#2', '03-09 06:00'],
  ['0 0 6 15 * ?', '03-15 06:00'],
])("accepts Quartz's %s, which is unambiguous", (expression, expected) => {
  const [object] = load(objectSetting(`ExpectedBy: ${expression}`)).objects;
  expect(upcoming(object!.schedule!, '2026-03-01T00:00', 1)).toBe(expected);
});

it.each([
  ['0 10 1-7 * 1', "'0 10 * * MON#1'"],
  ['0 10 8-14 * fri', "'0 10 * * FRI#2'"],
  ['0 0 10 1,15 * 1-5', 'MON#1'],
])('warns that %s means "or"', (cron, advice) => {
  const [warning, another] = diagnosticsOf('warning', objectSetting(`ExpectedBy: '${cron}'`));
  expect([warning, another]).toEqual([expect.stringMatching(/ or the weekday /), undefined]);
  expect(warning).toContain(advice);
});

it.each(['0 10 * * MON#1', '0 10 1-7 * *', '@weekly'])('does not warn of %s', (cron) => {
  expect(diagnosticsOf('warning', objectSetting(`ExpectedBy: '${cron}'`))).toEqual([]);
});

it.each([
  ['Europe/Amsterdam', 'NL', '2026-04-27'],
  ['europe/london', 'GB-ENG', '2026-08-31'],
  ['Asia/Calcutta', 'IN', '2026-01-26'],
  ['Etc/GMT+5', undefined, undefined],
])('knows the public holidays of %s', (zone, country, date) => {
  const [{ holidays }] = load(objectSetting(`TimeZone: ${zone}`)).objects;
  expect(holidays.country()).toBe(country);
  expect(holidays.isPublic(Date.parse(date ?? '2026-12-25') / 86_400_000)).toBe(date !== undefined);
});

it('warns of holidays with an age limit and no deadlines', () => {
  expect(diagnosticsOf('warning', objectSetting('Holidays: 2026-12-24'))).toEqual([]);
  expect(diagnosticsOf('warning', objectSetting('Holidays: 2026-12-24', 'BronzeMaxFileAgeHours: 26'))).toEqual([
    'landfall.yaml:8 Holidays: It has no effect without ExpectedBy.',
  ]);
});

it('takes Good Friday for a day off in Tokyo, and not a Monday in May that two other countries happen to share', () => {
  const calendar = new ObjectCalendar([], 'Asia/Tokyo');
  expect(['2026-04-03', '2026-05-25'].map((date) => calendar.isOftenOff(Date.parse(date) / 86_400_000))).toEqual([
    true,
    false,
  ]);
});
