import { describe, expect, it } from 'vitest';
import { yamlOf } from '../../src/cli/suggest.js';
import { explainConfig, loadConfig } from '../../src/config/load.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/core/util/time.js';
import { propose } from '../../src/insights/suggest/proposal.js';
import { suggestFor } from '../../src/insights/suggest/suggest.js';
import { replay } from '../../src/replay/replay.js';
import { projectText } from '../replay/replaying.js';
import { makeProject } from '../support/project.js';
import { day, isWorkday, range, recordsFor, seeded, sent } from './suppliers.js';

const AMSTERDAM = 'Europe/Amsterdam';

const delivery = (atMs: number, name = 'a', unchanged = false) => ({
  firstMs: atMs,
  atMs,
  names: [name],
  unchanged,
  afterGap: false,
});

function proposed(given: (number | ReturnType<typeof delivery>)[], zone = 'UTC') {
  const deliveries = given.map((each) => (typeof each === 'number' ? delivery(each) : each));
  const proposal = propose(
    deliveries.sort((a, b) => a.atMs - b.atMs),
    zone,
  );
  return proposal && [proposal.cadence?.name, proposal.cadence?.crons.join(' | '), proposal.maxAgeHours];
}

/** From 0 to 15 minutes. */
const jitter = (index: number) => ((index * 7) % 16) * MINUTE_MS;
const daily = (days: number[], clock: string, zone?: string) => days.map((n) => day(n, clock, zone) + jitter(n));
const months = (dates: string[]) => dates.map((date) => Date.parse(`2026-${date}T09:00Z`));

describe('a proposal', () => {
  const late = (times: number[]) => times.map((ms, n) => (n % 9 === 4 ? ms + 3 * HOUR_MS : ms));
  const workdays = range(28).filter(isWorkday);

  it.each([
    ['every day', daily(range(14), '05:30'), ['daily', '0 6 * * *', 26]],
    ['with a few late days', late(daily(range(28), '05:30')), ['daily', '0 6 * * *', 26]],
    ['with a day left out', daily(range(9), '05:30').toSpliced(3, 1), ['daily', '0 6 * * *', 26]],
    ['on weekdays', late(daily(workdays, '05:30')), ['weekdays', '0 6 * * 1-5', 74]],
    ['around midnight', daily(workdays, '23:50'), ['weekdays', '15 0 * * 2-6', 74]],
    ['on Wednesdays', daily([2, 9, 16, 23, 30], '14:00'), ['weekly', '30 14 * * 3', 170]],
    ['twice a week', daily([0, 3, 7, 10, 14, 17, 21, 24], '05:30'), ['weekly', '0 6 * * 1,4', 98]],
    [
      'twice a day',
      [...daily(range(14), '05:30'), ...daily(range(14), '17:30')],
      ['several_a_day', '0 6,18 * * *', 14],
    ],
    [
      'later on Saturdays',
      [...daily(workdays, '05:30'), ...daily([5, 12, 19, 26], '14:30')],
      ['weekdays', '0 6 * * 1-5 | 0 15 * * 6', 41],
    ],
    ['every hour', range(48).map((n) => day(0) + n * HOUR_MS + jitter(n)), ['hourly', '20 * * * *', 1.5]],
    [
      'every office hour',
      range(10).flatMap((n) => daily(workdays, `${String(8 + n).padStart(2, '0')}:00`)),
      ['several_a_day', '30 8-17 * * 1-5', 65],
    ],
    [
      'every half hour',
      range(400).map((n) => day(0) + n * 30 * MINUTE_MS + jitter(n) / 5),
      ['hourly', '5,35 * * * *', 0.75],
    ],
    ['on the 15th', months(['01-15', '02-15', '03-15', '04-15']), ['monthly', '15 9 15 * *', 768]],
    [
      'on the first working day',
      months(['01-02', '02-02', '03-02', '04-01', '05-01', '06-01', '07-01', '08-03']),
      ['monthly', '15 9 3 * *', 816],
    ],
    ['on the last day', months(['01-31', '02-28', '03-31', '04-30', '05-31']), ['monthly', '15 9 L * *', 768]],
    ['around the turn of the month', months(['01-31', '03-02', '03-31', '05-01']), ['monthly', '15 9 2 * *', 816]],
    ['every ten minutes', range(1000).map((n) => day(0) + n * 10 * MINUTE_MS), [undefined, undefined, 0.25]],
  ])('fits a supplier who delivers %s', (_, times, expected) => {
    expect(proposed(times)).toEqual(expected);
  });

  it("keeps to the object's clock through daylight saving", () => {
    expect(proposed(daily(range(56), '05:30', AMSTERDAM), AMSTERDAM)).toEqual(['daily', '0 6 * * *', 26]);
    expect(proposed(daily(range(56), '04:30'), AMSTERDAM)).toEqual(['daily', '0 7 * * *', 27]);
  });

  it('waits for the last part of a set', () => {
    const parts = range(14).flatMap((n) =>
      range(4).map((p) => delivery(day(n, '05:00') + p * 20 * MINUTE_MS, `p${p}`)),
    );
    expect(proposed(parts)).toEqual(['daily', '15 6 * * *', 27]);
  });

  it('proposes no deadline for re-sends', () => {
    const again = daily(range(14), '14:00').map((ms) => delivery(ms, 'a', true));
    const corrections = daily([1, 5, 6, 10], '07:00');
    expect(proposed([...daily(range(14), '05:30'), ...again, ...corrections])).toEqual(['daily', '0 6 * * *', 26]);
  });

  it.each([0.2, 1, 3, 10, 24])('finds no cadence in %d random deliveries a day', (rate) => {
    for (const seed of range(10)) {
      const random = seeded(seed);
      const times = range(Math.round(rate * 42)).map(() => day(0) + Math.round(random() * 42 * DAY_MS));
      expect(proposed(times), `seed ${seed}`).toEqual([undefined, undefined, expect.any(Number)]);
    }
  });

  it.each([[[]], [daily([0], '05:30')], [daily(range(5), '05:30')], [daily([0, 7, 14], '05:30')]])(
    'is not made on too little history',
    (times) => expect(proposed(times)).toBeUndefined(),
  );
});

describe('the printed YAML', () => {
  const objects = [
    { SourceTable: 'orders.csv', TimeZone: AMSTERDAM, BronzeMaxFileAgeCriticalHours: 5, Holidays: ['2026-03-10'] },
    { SourceTable: 'parts', SourceFilter: '^part', ExpectedFiles: 2 },
    { SourceTable: 'stock.csv', DataPlatformObjectName: 'null', ExpectedBy: '0 3 * * *' },
    { SourceTable: 'new.csv' },
  ];
  const random = seeded(3);
  const events = [
    ...daily(
      range(42).filter((n) => isWorkday(n) && n !== 8 && n !== 16),
      '05:30',
      AMSTERDAM,
    ).map((ms, n) => sent(n === 20 ? ms + 4 * HOUR_MS : ms)),
    ...range(42).flatMap((n) => [sent(day(n, '01:00'), 'part1'), sent(day(n, '04:00'), 'part2')]),
    ...range(30).map(() => sent(day(0) + Math.round(random() * 42 * DAY_MS), 'stock.csv')),
    sent(day(40), 'new.csv'),
  ];

  it('gives a replay the counts that it states', async () => {
    const project = makeProject(projectText(objects));
    const explained = explainConfig(project.path('landfall.yaml'), { bronzeOptional: true });
    const suggestions = await suggestFor(explained, recordsFor(events), () => recordsFor(events));
    expect(suggestions.map(({ pattern, settings }) => [pattern, settings?.ExpectedBy])).toEqual([
      ['weekdays', ['0 6 * * 1-5']],
      ['daily', ['15 4 * * *']],
      ['irregular', undefined],
      ['too_little_history', undefined],
    ]);
    expect(suggestions[0]?.settings?.BronzeMaxFileAgeCriticalHours).toBe(77);
    expect(suggestions[0]?.reports.suggested).toBe(2);

    async function reportsWith(overlay: string) {
      project.write('more.yaml', overlay);
      const config = loadConfig([project.path('landfall.yaml'), project.path('more.yaml')], { bronzeOptional: true });
      const { actions } = await replay(config, events, { sort: true });
      const raised = actions.filter(
        (each) => each.type === 'report' && each.state === 'firing' && each.since === each.at,
      );
      return suggestions.map(({ object }) => raised.filter((report) => report.object === object).length);
    }
    const yaml = yamlOf(suggestions);
    const printed = (pattern: RegExp) => [...yaml.matchAll(pattern)].map(([, reports]) => Number(reports));
    const [stock] = printed(/DataPlatformObjectName: "null"\n.*# (\d+) report/g);
    expect(await reportsWith('')).toEqual(printed(/raise (\d+) report/g));
    expect((await reportsWith(yaml)).slice(0, 3)).toEqual([...printed(/ExpectedBy: .*# (\d+) report/g), stock]);
    expect((await reportsWith(yaml.replace(/^ +ExpectedBy:.*\n/gm, ''))).slice(0, 3)).toEqual(
      printed(/AgeHours: .*# (\d+) report/g),
    );
  });
});
