import { describe, expect, it } from 'vitest';
import { isoTime, MINUTE_MS } from '../../../src/core/util/time.js';
import { replay } from '../../../src/replay/replay.js';
import { day, isWorkday, range, seeded } from '../../insights/suppliers.js';
import { configWith } from '../../replay/replaying.js';
import { blobEvent } from '../../standins/events.js';

// What takes weeks of history to show. Day 0 is Monday 2 March.

let serial = 0;
function sent(time, name = 'a.csv', size = 50_000 + ((++serial * 7919) % 9000), content = `${++serial}`) {
  const event = blobEvent({ container: 'in', name, time, size });
  return { ...event, data: { ...event.data, contentMD5: content } };
}
const daily = (days, clock = '05:00', zone?) => days.map((n) => sent(day(n, clock, zone)));
const dated = (n, at) => sent(at, `a_${isoTime(day(n)).slice(0, 10)}.csv`);
const DATED = { SourceFilter: '^a_', PullMode: 'incremental' };

async function actionsOf(settings, events, untilMs) {
  const config = configWith([{ SourceTable: 'a.csv', ...settings }]);
  return (await replay(config, events, { sort: true, until: new Date(untilMs) })).actions;
}

/** Each incident as its kind, its day and its time. */
async function incidents(settings, events, untilMs) {
  const opened = (await actionsOf(settings, events, untilMs)).filter((each) => each.since === each.at);
  return opened.map(
    ({ kind, at }) => `${kind} ${Math.floor((Date.parse(at) - day(0)) / 86_400_000)} ${at.slice(11, 16)}`,
  );
}

describe('with ExpectedBy, a delivery counts for its own period', () => {
  const DUE = { ExpectedBy: '0 6 * * *' };
  it.each([
    ['a correction', DUE, [...daily([0]), sent(day(0, '07:00'))], ['overdue 1 06:00']],
    ['a correction in the evening', DUE, [...daily(range(2)), sent(day(1, '19:00'))], ['overdue 2 06:00']],
    ['a very late file', DUE, [...daily([0]), sent(day(1, '23:30'))], ['overdue 1 06:00', 'overdue 2 06:00']],
    [
      'late files in a row',
      DUE,
      [...daily([0]), ...daily([1, 2], '07:00')],
      [1, 2, 3].map((n) => `overdue ${n} 06:00`),
    ],
    ['always the morning before', DUE, daily(range(3), '07:00'), []],
    ['the morning before, with a day left out', DUE, daily([0, 2], '07:00'), ['overdue 2 06:00']],
    ['a few hours early for once', DUE, [...daily(range(3)), sent(day(3, '00:30'))], []],
    ['DeliveryWindowHours: 24', { ...DUE, DeliveryWindowHours: 24 }, [...daily([0]), ...daily([0, 1, 2], '07:00')], []],
    [
      'DeliveryWindowHours: 2',
      { ...DUE, DeliveryWindowHours: 2 },
      [...daily(range(3)), sent(day(3, '03:00'))],
      ['overdue 3 06:00'],
    ],
    [
      "yesterday's name at today's time",
      { ...DUE, ...DATED },
      [0, 1, 2, 2].map((n, at) => dated(n, day(at, '05:00'))),
      ['overdue 3 06:00'],
    ],
    [
      "tomorrow's name at noon",
      { ...DUE, ...DATED },
      [...range(3).map((n) => dated(n, day(n, '05:00'))), dated(3, day(2, '12:00'))],
      [],
    ],
    [
      'both names after a miss',
      { ...DUE, ...DATED },
      [0, 1, 2, 3].map((n) => dated(n, day(n === 1 ? 2 : n, '05:00'))),
      ['overdue 1 06:00'],
    ],
  ])('%s', async (_, settings, events, expected) => {
    expect(await incidents(settings, events, day(3, '12:00'))).toEqual(expected);
  });

  it.each([
    ['daily', '0 6 * * *', range(10), day(9, '23:30'), 'overdue 10 06:00'],
    ['on workdays', '0 6 * * 1-5', range(19).filter(isWorkday), day(20, '18:00'), 'overdue 21 06:00'],
    ['weekly', '0 6 * * 1', [0, 7, 14], day(20, '18:00'), 'overdue 21 06:00'],
  ])('but the same bytes, sent again early, do not: %s', async (_, ExpectedBy, days, againMs, expected) => {
    const events = (contentOf) => [
      ...days.map((n) => sent(day(n, '05:00'), 'a.csv', 1000, contentOf(n))),
      sent(againMs, 'a.csv', 1000, contentOf(days.at(-1))),
    ];
    const untilMs = againMs + 20 * 60 * MINUTE_MS;
    expect(await incidents({ ExpectedBy }, events(String), untilMs)).toEqual([expected]);
    expect(
      await incidents(
        { ExpectedBy },
        events(() => 'never changes'),
        untilMs,
      ),
    ).toEqual([]);
  });

  it('also when the one for the next morning comes just before this deadline', async () => {
    const events = [...daily(range(10), '07:00'), sent(day(10, '05:48')), ...daily([11, 13], '07:00')];
    expect(await incidents(DUE, events, day(14, '06:30'))).toEqual(['overdue 13 06:00']);
  });

  it('also when Friday morning is for Monday', async () => {
    const events = daily(range(19).filter(isWorkday), '07:00');
    expect(await incidents({ ExpectedBy: '0 6 * * 1-5' }, events, day(21, '06:30'))).toEqual([]);
  });

  it('and a supplier who moves to the evening before is followed', async () => {
    const events = [...daily(range(20)), ...daily(range(40).slice(19), '20:00')];
    expect((await incidents(DUE, events, day(40, '12:00'))).length).toBeLessThanOrEqual(4);
  });
});

describe('with no settings', () => {
  const AMSTERDAM = { TimeZone: 'Europe/Amsterdam' };

  it('a missed day is overdue, and the report says what was learned', async () => {
    const actions = await actionsOf({}, daily(range(21).filter((n) => isWorkday(n) && n !== 16)), day(21));
    expect(actions.filter(({ type }) => type === 'report')).toMatchObject([
      { kind: 'overdue', at: isoTime(day(16, '09:00')), message: expect.stringContaining('Monday to Friday by 06:15') },
      { state: 'resolved', lateHours: 20 },
    ]);
  });

  it('public holidays are free for one who keeps them, and not for one who has worked on them', async () => {
    const without = (off) =>
      daily(
        range(75).filter((n) => isWorkday(n) && !off.includes(n)),
        '05:00',
        'Europe/Amsterdam',
      );
    expect(await incidents(AMSTERDAM, without([35, 56, 73]), day(75))).toEqual([]);
    expect(await incidents(AMSTERDAM, without([73]), day(75))).toEqual(['overdue 73 07:00']);
  });

  it.each([
    ["yesterday's name at today's time", [dated(29, day(30, '05:00'))], ['overdue 30 09:00']],
    ["yesterday's file a day late", [dated(30, day(31, '04:30'))], ['overdue 30 09:00', 'overdue 31 09:00']],
    ['both files after a miss', [dated(31, day(31, '05:00')), dated(30, day(31, '05:30'))], ['overdue 30 09:00']],
  ])('a dated name counts for its own day: %s', async (_, last, expected) => {
    const events = [...range(30).map((n) => dated(n, day(n, '05:00'))), ...last];
    expect(await incidents(DATED, events, day(31, '12:00'))).toEqual(expected);
  });

  it.each([
    ['the last working day', (n) => (n % 7 === 0 ? n - 3 : n % 7 === 6 ? n - 2 : n - 1)],
    ['the first of the month', (n) => n + 1 - Number(isoTime(day(n)).slice(8, 10))],
  ])('names with the date of %s raise nothing', async (_, dateOf) => {
    const events = range(70).map((n) => dated(dateOf(n), day(n, '05:00')));
    expect(await incidents(DATED, events, day(70))).toEqual([]);
  });

  it('a re-send late in the evening is not the next delivery', async () => {
    const events = [...range(20), 19].map((n, at) =>
      sent(at > n ? day(n, '23:30') : day(n, '05:00'), 'a.csv', 9, `${n}`),
    );
    expect(await incidents({}, events, day(21))).toEqual(['overdue 20 09:00']);
  });

  it('an empty file covers its own day, and not the outage after it', async () => {
    const events = [...daily(range(20)), sent(day(20, '05:00'), 'a.csv', 0)];
    expect(await incidents({}, events, day(30))).toEqual(['held 20 05:10', 'overdue 21 09:00']);
  });

  it('one missed Sunday does not end Sunday deliveries', async () => {
    const events = daily(range(30).filter((n) => n !== 13 && n !== 27));
    expect(await incidents({}, events, day(30))).toContain('overdue 27 09:00');
  });

  it('a supplier who stops at once, or never starts, is reported', async () => {
    expect(await incidents({}, daily(range(3)), day(40))).toEqual(['overdue 6 05:00']);
    expect(await incidents({}, [sent(day(0), 'other.csv')], day(40))).toEqual(['overdue 10 00:00']);
  });

  it('a lasting change raises a few reports, and then a miss is found at the new time', async () => {
    const found = await incidents({}, [...daily(range(40)), ...daily(range(70).slice(40), '11:00')], day(71));
    expect(found.length).toBeLessThanOrEqual(5);
    expect(found.at(-1)).toBe('overdue 70 15:00');
  });

  it('an irregular supplier is reported only after an unusually long silence', async () => {
    const random = seeded(5);
    const times = range(300).map(() => day(0) + Math.round(random() * (day(150) - day(0))));
    const found = await incidents(
      {},
      times.sort().map((ms) => sent(ms)),
      day(170),
    );
    expect(found.length).toBeLessThanOrEqual(2);
    expect(found.at(-1)).toMatch(/^overdue 15[1-6] /);
  });

  it('BronzeMaxFileAgeCriticalHours and OverdueCriticalHours still make a report critical', async () => {
    for (const settings of [{ BronzeMaxFileAgeCriticalHours: 30 }, { OverdueCriticalHours: 2 }]) {
      const last = (await actionsOf(settings, daily(range(20)), day(21))).at(-1);
      expect(last).toMatchObject({ kind: 'overdue', severity: 'critical', at: isoTime(day(20, '11:01')) });
    }
  });

  it.each([{}, { ExpectedFiles: 3 }])(
    'parts that take minutes are neither mixed nor reported: %j',
    async (settings) => {
      const events = range(40).flatMap((n) =>
        range(3).map((part) => sent(day(0) + (n * 60 + part * 2) * MINUTE_MS, `p${part}`)),
      );
      const actions = await actionsOf({ SourceFilter: '^p', ...settings }, events, day(1, '16:00'));
      const hours = actions
        .filter(({ type }) => type === 'pull')
        .map(({ files }) => new Set(files.map((file) => file.lastModified.slice(0, 13))).size);
      expect([new Set(hours), actions.filter(({ type }) => type === 'report')]).toEqual([new Set([1]), []]);
    },
  );
});

describe('anomaly', () => {
  const sized = (days, sizeOf) =>
    range(days).map((n) => sent(day(n, '05:00'), 'a.csv', Math.round(sizeOf(n) * (1 + ((n * 7) % 11) / 50))));
  const withContent = (days, contentOf) =>
    range(days).map((n) => sent(day(n, '05:00'), 'a.csv', 1000, `${contentOf(n)}`));
  const isMonthEnd = (n) => isoTime(day(n + 1)).slice(8, 10) === '01';
  const week = (n) => (isWorkday(n) ? 1e6 : 3e4);

  it.each([
    ['a tenth', sized(20, (n) => (n === 15 ? 9e4 : 1e6)), [15]],
    ['ten times', sized(20, (n) => (n === 15 ? 1.2e7 : 1e6)), [15]],
    ['four times', sized(20, (n) => (n === 15 ? 4e6 : 1e6)), []],
    ['small for weeks, which is one incident', sized(60, (n) => (n >= 15 ? 1e4 : 1e6)), [15]],
    ['small weekends', sized(40, week), []],
    ['a weekend size on a Tuesday', sized(40, (n) => (n === 36 ? 3e4 : week(n))), [36]],
    ['a weekday size on a Saturday', sized(40, (n) => (n === 33 ? 1e6 : week(n))), [33]],
    ['fast growth', sized(100, (n) => 1e4 * 1.07 ** n), []],
    ['month-end peaks', sized(130, (n) => (isMonthEnd(n) ? 1.4e7 : 1e6)), []],
    ['a peak in the middle of a month', sized(130, (n) => (isMonthEnd(n) || n === 105 ? 1.4e7 : 1e6)), [105]],
    ['the same bytes', withContent(20, (n) => (n === 15 ? 14 : n)), [15]],
    ['the same bytes for days', withContent(20, (n) => Math.min(n, 14)), [15]],
    ['the same bytes at weekends', withContent(40, (n) => (isWorkday(n) ? n : n - (n % 7) + 4)), []],
    ['a file that rarely changes', withContent(60, (n) => Math.floor(n / 17)), []],
    ['a re-send', [...withContent(20, (n) => n), sent(day(15, '14:00'), 'a.csv', 1000, '15')], []],
  ])('%s', async (_, events, days) => {
    const found = await incidents({ BronzeMaxFileAgeHours: 'off' }, events, day(140));
    expect(found).toEqual(days.map((n) => `anomaly ${n} 05:00`));
  });

  it('blocks nothing, ends with a normal delivery, and can be switched off', async () => {
    const events = sized(17, (n) => (n === 15 ? 10 : 1e6));
    const last = async (settings) =>
      (await actionsOf(settings, events, day(17))).slice(-4).map(({ type, state }) => state ?? type);
    expect(await last({})).toEqual(['pull', 'firing', 'pull', 'resolved']);
    expect(await last({ Checks: { Anomaly: 'off' } })).toEqual(['pull', 'pull', 'pull', 'pull']);
  });
});
