import { describe, expect, it } from 'vitest';
import { nextDueMs } from '../../../src/core/freshness/checkScheduler.js';
import { nearMisses } from '../../../src/core/freshness/nearMiss.js';
import type { Report } from '../../../src/core/model/actions.js';
import { compilePattern, defaultFilter } from '../../../src/core/util/pattern.js';
import { HOUR_MS } from '../../../src/core/util/time.js';
import { at, file, objectWith, play, watch, type Case, type Step } from '../builders.js';
import { scheduleWith } from '../schedules.js';

const orders = { filter: defaultFilter('orders.csv') };
const daily = { schedule: scheduleWith('0 9 * * *') };
const old = file('orders.csv', '01:00');
const [a, b] = [file('a.csv', '01:00'), file('b.csv', '01:00')];

it.each([
  ['^orders.csv$', 'Orders.CSV', 'case'],
  ['^orders.csv$', 'orders.xlsx', 'extension'],
  ['^orders.csv$', 'orders', 'extension'],
  ['^orders.csv$', 'orders.csv.gz', 'extension'],
  ['^orders.csv$', '2026/03/orders.csv', 'sub-folder'],
  ['^orders.csv$', 'new/ORDERS.txt', 'case extension sub-folder'],
  [String.raw`^orders_\d{8}\.(csv|tsv)\Z`, 'orders_20260302.txt', 'extension'],
  [String.raw`^orders\.csv\.gz$`, 'orders.zip', 'extension'],
  [String.raw`^orders\.csv\.gz$`, 'orders.csv', 'extension'],
  ['^orders.csv$', 'orders.csv', undefined],
  ['^orders.csv$', 'prices.csv', undefined],
  ['^orders.csv$', 'orders.csv.tmp', undefined],
])('to %s, %s has the wrong %s', (pattern, name, wrong) => {
  const [miss] = nearMisses(objectWith({ filter: compilePattern(pattern) }), [file(name)]);
  expect(miss?.wrong.join(' ')).toBe(wrong);
});

it.each([
  ['stale', orders, [old], [old], 'nothing_delivered (nothing new has come to inbox/daily)'],
  ['stale', orders, [old], [old, file('Orders.csv', '08:00')], 'near_miss (Orders.csv has the wrong case)'],
  ['stale', orders, [old], [old, file('orders.xlsx', '01:00:01')], 'nothing_delivered'],
  [
    'stale',
    orders,
    [old],
    [old, file('orders.csv.part', '08:00')],
    'upload_unfinished (orders.csv.part has not been renamed)',
  ],
  ['stale', orders, [old], [old, file('orders.csv.part', '00:30')], 'nothing_delivered'],
  ['stale', orders, [old], [file('orders.csv', '05:00', { size: 0 })], 'upload_unfinished (orders.csv is empty)'],
  ['stale', {}, [a, b], [a, file('b.csv', '08:00')], 'partial_delivery (a.csv is behind)'],
  ['stale', {}, [a, file('b.csv', '01:00:30')], [a, file('b.csv', '01:00:30')], 'nothing_delivered'],
  ['silent', orders, [], [file('orders.txt', '00:00')], 'near_miss (orders.txt has the wrong extension)'],
  ['silent', { expectedFiles: 2 }, [], [file('a.csv', '08:00')], 'partial_delivery (1 of 2 files have arrived)'],
  [
    'overdue',
    { ...daily, ...orders },
    [],
    [file('x/orders.csv', '08:00')],
    'near_miss (x/orders.csv has the wrong sub-folder)',
  ],
  ['overdue', daily, [], [file('a.csv', '08:59', { size: 0 })], 'upload_unfinished (a.csv is empty)'],
  ['overdue', daily, [], [a, file('b.csv', '08:00')], 'partial_delivery (a.csv is behind)'],
])('%s %#: says the cause', (kind, settings, before, after, said) => {
  const { check, actions } = watch(settings);
  check('01:01', before);
  check('09:00', after);
  const report = actions.find((action) => action.type === 'report' && action.kind === kind) as Report;
  expect(report.cause).toBe(said.split(' ')[0]);
  expect(report.message).toContain(`Cause: ${said}`);
});

it('names the part that an incomplete set lacks, and the file that was meant to be it', () => {
  const { check, actions } = watch({ ...daily, expectedFiles: 2 });
  check('01:01', [a, b]);
  check('09:00+1', [file('a.csv', '08:00+1'), b, file('b.CSV', '08:00+1')]);
  expect((actions.at(-1) as Report).message).toContain(
    'partial_delivery (1 of 2 files have arrived; b.csv is behind; b.CSV has the wrong case)',
  );
});

it.each([
  ['stale', [old], 2],
  ['silent', [], 3],
])('says how late the delivery was that ends %s', (kind, before, lateHours) => {
  const { check, actions } = watch({ ...orders, criticalAgeMs: 3.25 * HOUR_MS });
  for (const clock of ['01:01', '03:01', '04:30']) check(clock, before);
  check('05:01', [file('orders.csv', '05:00')]);
  expect(actions.at(-1)).toMatchObject({
    kind,
    state: 'resolved',
    lateHours,
    message: expect.stringContaining(`came ${lateHours} h late`),
  });
});

describe('events_missing', () => {
  const listing = { cause: 'reconcile' } as const;
  const found = (clock: string, options: Step[3] = listing, more = ''): Step => [
    clock,
    [file('a.csv', clock)],
    `pull redelivered a.csv${more}`,
    options,
  ];
  const idle = (clock: string, last: string, said = '', options: Step[3] = listing): Step => [
    clock,
    [file('a.csv', last)],
    said,
    options,
  ];
  const first: Step = ['01:00', [a], 'pull first_run a.csv', { cause: 'start' }];
  const CASES: Case[] = [
    [
      'fires after two finds and resolves with an event',
      {},
      [
        first,
        found('02:00'),
        found('03:00'),
        idle('03:14', '03:00'),
        idle('03:15', '03:00', 'events_missing warning'),
        found('04:00'),
        found('05:00', {}, '; events_missing resolved'),
      ],
    ],
    ['takes one lost event in its stride', {}, [first, found('02:00'), idle('03:00', '02:00'), idle('03:30', '02:00')]],
    [
      'waits for a late event',
      {},
      [first, found('02:00'), found('03:00'), idle('03:10', '03:00', '', {}), idle('03:15', '03:00')],
    ],
    [
      'does not count start-up',
      {},
      [
        first,
        found('02:00', { cause: 'start' }),
        found('03:00', { cause: 'partition' }),
        found('04:00'),
        idle('05:00', '04:00'),
      ],
    ],
    ['does not concern folders', { type: 'folder' }, [first, found('02:00'), found('03:00'), idle('04:00', '03:00')]],
  ];

  it.each(CASES)('%s', (_, settings, steps) => {
    const { said, expected } = play(settings, steps);
    expect(said).toEqual(expected);
  });

  it('asks for the check that raises it', () => {
    const { check, input } = watch();
    for (const clock of ['01:00', '02:00']) check(clock, [file('a.csv', clock)], listing);
    expect(nextDueMs(input('02:00', [file('a.csv', '02:00')]))).toBe(at('02:15'));
  });
});
