import fc from 'fast-check';
import { expect, it } from 'vitest';
import { nextDueMs } from '../../../src/core/freshness/checkScheduler.js';
import { deadlineHistory, evaluateDeadlines } from '../../../src/core/freshness/deadlines.js';
import { expectationOf } from '../../../src/core/freshness/expectation/choose.js';
import type { Entry } from '../../../src/core/ledger/facts.js';
import { compilePattern } from '../../../src/core/util/pattern.js';
import { HOUR_MS, MINUTE_MS } from '../../../src/core/util/time.js';
import { at, file, play, watch, type Case, type Step } from '../builders.js';
import { scheduleWith } from '../schedules.js';

const daily = { schedule: scheduleWith('0 6 * * *') };
const incremental = { ...daily, mode: 'incremental' } as const;
const a = (clock: string, rest = {}) => file('a.csv', clock, rest);
const b = (clock: string) => file('b.csv', clock);
const begin: Step = ['00:00', [], 'no_files'];
const miss: Step = ['06:00', [], 'overdue warning'];
const FIRST = 'pull first_run a.csv';

const CASES: Case[] = [
  [
    'a punctual supplier is never stale',
    daily,
    [
      begin,
      ['05:01', [a('05:00')], FIRST],
      ['05:59+1', [a('05:00')], ''],
      ['06:00+1', [a('05:00')], 'overdue warning'],
    ],
  ],
  [
    'a delivery at the deadline itself meets it',
    daily,
    [begin, ['06:01', [a('06:00')], FIRST], ['06:00+1', [a('06:00')], 'overdue warning']],
  ],
  [
    'further misses join the report, which rises once',
    { ...daily, overdueCriticalMs: 4 * HOUR_MS },
    [begin, miss, ['10:00', [], ''], ['10:01', [], 'overdue critical'], ['06:00+1', [], '']],
  ],
  [
    'severity none reports only the critical',
    { ...daily, severity: 'none', overdueCriticalMs: HOUR_MS },
    [begin, ['06:00', [], ''], ['07:01', [], 'overdue critical']],
  ],
  [
    'a delivery after a missed deadline is the late one',
    daily,
    [begin, miss, ['18:00', [a('17:59')], `${FIRST}; overdue resolved`], ['06:00+1', [a('17:59')], 'overdue warning']],
  ],
  [
    'so is one in the evening',
    daily,
    [begin, miss, ['19:01', [a('19:00')], `${FIRST}; overdue resolved`], ['06:00+1', [a('19:00')], 'overdue warning']],
  ],
  [
    'one shortly before the next deadline is for that one',
    daily,
    [begin, miss, ['05:01+1', [a('05:00+1')], `${FIRST}; overdue resolved`], ['06:00+1', [a('05:00+1')], '']],
  ],
  [
    'a second delivery after the late one is a correction',
    daily,
    [
      begin,
      miss,
      ['07:01', [a('07:00')], `${FIRST}; overdue resolved`],
      ['09:01', [a('09:00')], 'pull redelivered a.csv'],
      ['06:00+1', [a('09:00')], 'overdue warning'],
    ],
  ],
  [
    'the files of a late batch are one delivery',
    incremental,
    [
      begin,
      miss,
      ['07:03', [a('07:00'), b('07:02')], `${FIRST} b.csv; overdue resolved`],
      ['06:00+1', [a('07:00'), b('07:02')], 'overdue warning'],
    ],
  ],
  [
    'two deliveries before one deadline do not meet two',
    incremental,
    [
      begin,
      ['05:01', [a('01:00'), b('05:00')], `${FIRST} b.csv`],
      ['06:00+1', [a('01:00'), b('05:00')], 'overdue warning'],
    ],
  ],
  [
    'the same bytes again are a delivery',
    { ...daily, skipUnchanged: true },
    [
      begin,
      ['05:01', [a('05:00')], FIRST],
      ['05:01+1', [a('05:00+1')], 'skip size a.csv'],
      ['06:00+1', [a('05:00+1')], ''],
    ],
  ],
  [
    'an incomplete set is none',
    { ...daily, expectedFiles: 2 },
    [
      begin,
      ['06:00', [a('05:50')], 'overdue warning'],
      ['06:31', [a('05:50'), b('06:30')], `${FIRST} b.csv; overdue resolved`],
    ],
  ],
  [
    'a set is complete when its marker comes',
    { ...daily, marker: compilePattern('^done$') },
    [
      begin,
      ['07:00', [a('05:50'), file('done', '06:30')], FIRST],
      ['06:00+1', [a('05:50'), file('done', '05:00+1')], 'overdue warning'],
    ],
  ],
  [
    'a set that is held for a left-over part is none',
    daily,
    [begin, ['06:00', [a('01:00'), b('05:00')], 'hold stale a.csv b.csv; overdue warning']],
  ],
  ['an empty file is none', daily, [begin, ['06:00', [a('05:00', { size: 0 })], 'hold empty a.csv; overdue warning']]],
  [
    'a hold at the first check is no fault of the supplier',
    daily,
    [
      ['05:59', [a('01:00')], 'hold stale a.csv; held warning'],
      ['06:00', [a('01:00')], ''],
    ],
  ],
  [
    'a file that is renamed late keeps its time, and is late',
    daily,
    [begin, miss, ['07:00', [a('05:50')], `${FIRST}; overdue resolved`], ['06:00+1', [a('05:50')], 'overdue warning']],
  ],
  [
    'a time far ahead hides no later delivery',
    incremental,
    [
      begin,
      ['01:00', [b('00:00+99')], 'pull first_run b.csv'],
      ['06:00', [a('05:00'), b('00:00+99')], 'pull changed a.csv'],
    ],
  ],
  ['a deadline just after the first look is judged', daily, [['05:59', [], 'no_files'], miss]],
  [
    'one just before it is not',
    daily,
    [
      ['06:01', [], 'no_files'],
      ['05:59+1', [], ''],
      ['06:00+1', [], 'overdue warning'],
    ],
  ],
  ['after an outage a punctual file raises nothing', daily, [begin, ['12:00', [a('05:00')], FIRST]]],
  ['after an outage a miss is raised once', daily, [begin, ['12:00+3', [], 'overdue warning'], ['12:01+3', [], '']]],
  [
    'an outage can hide both the late delivery and the next miss',
    daily,
    [begin, miss, ['12:00+1', [a('07:00')], `${FIRST}; overdue resolved; overdue warning`]],
  ],
  [
    'only a listing judges a deadline',
    incremental,
    [
      begin,
      ['06:01', [b('06:00:30')], 'pull first_run b.csv', { listed: false }],
      ['06:02', [a('05:00'), b('06:00:30')], 'pull changed a.csv'],
      ['05:59+1', [a('05:00'), b('06:00:30')], ''],
    ],
  ],
  [
    '--skip-stale-check raises nothing',
    daily,
    [begin, ['07:00', [], '', { manual: { skipStaleCheck: true } }], ['07:01', [], 'overdue warning']],
  ],
];

it.each(CASES)('%s', (_, settings, steps) => {
  const { said, expected } = play(settings, steps);
  expect(said).toEqual(expected);
});

it('says how late the delivery was, and keeps the outcome of each deadline', () => {
  const { check, actions, entries } = watch(daily);
  for (const clock of ['00:00', '06:00', '06:00+1']) check(clock, []);
  check('07:31+1', [a('07:30+1')]);
  expect(actions.at(-1)).toMatchObject({
    state: 'resolved',
    cause: 'nothing_delivered',
    due: '2026-03-02T06:00:00.000Z',
    lateHours: 25.5,
    message:
      'The delivery came late: 25 h 30 min after the deadline of 2026-03-02 06:00 UTC, and 1 h 30 min after the last of 2 that were missed.',
  });
  check('05:01+2', [a('05:00+2')]);
  check('05:01+4', [a('05:00+4')]);
  expect(outcomesIn(entries).map(({ firstMs, outcome, lateMs }) => [firstMs, outcome, lateMs])).toEqual([
    [at('06:00'), 'missed', undefined],
    [at('06:00+1'), 'late', 90 * MINUTE_MS],
    [at('06:00+2'), 'met', undefined],
    [at('06:00+3'), 'unknown', undefined],
    [at('06:00+4'), 'met', undefined],
  ]);
});

it('asks for no check at a deadline that is met already', () => {
  const { check, input, object, state } = watch(daily);
  check('00:00', []);
  expect(nextDueMs(input('00:00', []))).toBe(at('06:00'));
  expect(expectationOf(object).next(object, state, at('00:00'))).toEqual({ atMs: at('06:00'), met: false });
  check('01:01', [a('01:00')]);
  expect(nextDueMs(input('01:01', [a('01:00')]))).toBe(at('06:00+1'));
  expect(expectationOf(object).next(object, state, at('02:00'))).toEqual({ atMs: at('06:00'), met: true });
  expect(expectationOf(object).next(object, state, at('06:00'))).toEqual({ atMs: at('06:00+1'), met: false });
});

it('leaves a deadline that passed during the listing to the next one', () => {
  const { check, input } = watch(daily);
  check('00:00', []);
  expect(
    evaluateDeadlines(input('06:00:01', []), input('06:00:01', []).object.schedule!, at('05:59:59')).facts,
  ).toEqual([]);
  expect(nextDueMs(input('06:00:01', []))).toBe(at('06:00'));
});

it('records a month of missed minutes in two outcomes', () => {
  const { check, entries } = watch({ schedule: scheduleWith('* * * * *') });
  check('00:00', []);
  expect(check('00:00+30', [])).toBe('overdue warning');
  expect(outcomesIn(entries).map(({ count }) => count)).toEqual([30 * 1440 - 1, 1]);
});

it('hands over between stale and overdue when the settings change', () => {
  const { check, object, actions } = watch();
  check('01:01', [a('01:00')]);
  expect(check('04:00', [a('01:00')])).toBe('stale warning');
  object.schedule = daily.schedule;
  expect(check('04:01', [a('01:00')])).toBe('stale resolved');
  expect(check('06:00+1', [a('01:00')])).toBe('overdue warning');
  object.schedule = undefined;
  expect(check('07:00+1', [a('01:00')])).toBe('overdue resolved; stale warning');
  object.maxAgeMs = Infinity;
  expect(check('08:00+1', [a('01:00')])).toBe('stale resolved');
  const resolved = actions.filter((action) => action.type === 'report').filter(({ state }) => state === 'resolved');
  expect(resolved.map(({ message }) => message.split(';')[0])).toEqual([
    'The object is now judged by its deadlines',
    'The object has no deadlines any more',
    'The age of files is no longer judged',
  ]);
});

it('comes to the same outcomes however seldom it looks', () => {
  const schedule = scheduleWith('0 2,6,18 * * *');
  const clockOf = (minute: number) =>
    `${new Date(minute * MINUTE_MS).toISOString().slice(11, 16)}+${Math.floor(minute / 1440)}`;
  const minutes = fc.uniqueArray(
    fc.integer({ min: 1, max: 4 * 48 }).map((half) => half * 30),
    { maxLength: 20 },
  );
  function outcomes(arrivals: number[], looks: number[]) {
    const { check, entries } = watch({ schedule, mode: 'incremental' });
    for (const look of [0, ...looks, 4 * 1440].sort((x, y) => x - y)) {
      check(
        clockOf(look),
        arrivals.filter((minute) => minute <= look).map((minute) => file(`${minute}.csv`, clockOf(minute))),
      );
    }
    return outcomesIn(entries).flatMap(({ outcome, count, lateMs = '' }) => Array(count).fill(`${outcome}${lateMs}`));
  }
  const property = fc.property(minutes, minutes, (arrivals, looks) => {
    const once = outcomes(arrivals, []);
    expect([12, 13]).toContain(once.length);
    expect(outcomes(arrivals, looks)).toEqual(once);
    expect(outcomes(arrivals, arrivals)).toEqual(once);
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});

function outcomesIn(entries: Entry[]) {
  return deadlineHistory(
    entries.flatMap(({ facts }) => facts.flatMap((fact) => (fact.type === 'deadlines' ? fact.outcomes : []))),
  );
}
