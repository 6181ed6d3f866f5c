import { expect, it, vi } from 'vitest';
import type { Fact } from '../../src/core/ledger/facts.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/core/util/time.js';
import { scorecardOf } from '../../src/insights/scorecard/scorecard.js';
import { scoreLedgers } from '../../src/insights/scorecard/scoreLedgers.js';
import { scoreLog } from '../../src/insights/scorecard/scoreLog.js';
import { Scorer } from '../../src/insights/scorecard/scorer.js';
import { at, file, watch } from '../core/builders.js';
import { configWith } from '../replay/replaying.js';
import { stateAfter } from './storedState.js';
import { day, range, recordsFor, seeded, sent } from './suppliers.js';

const BY_SIX = { SourceTable: 'orders.csv', ExpectedBy: '0 6 * * *' };
const BY_AGE = { SourceTable: 'orders.csv', BronzeMaxFileAgeHours: 25 };

async function scored(objects: object[], events: object[], period = {}) {
  const { scores } = await scoreLog(configWith(objects), recordsFor(events), period);
  return scorecardOf(scores)[0];
}

const sentAt = (clocks: string[]) => clocks.flatMap((clock, n) => (clock ? sent(day(n, clock)) : []));
const WEEK = ['05:00', '05:00', '07:00', '05:00', '12:00', '05:00', '08:00', '', '05:00'];

it('scores by deadlines if there are any', async () => {
  expect(await scored([BY_SIX], sentAt(WEEK))).toMatchObject({
    ...{ deliveries: 8, onTime: 5, late: 3, missed: 1, unknown: 0, onTimeShare: 0.5555 },
    ...{ medianLateHours: 2, worstLateHours: 6, missingSince: null, objects: [{ judgedBy: 'deadlines' }] },
  });
});

it('scores by the age limit otherwise, whether or not anything is reported', async () => {
  const expected = { onTime: 4, late: 4, missed: 0, onTimeShare: 0.5, medianLateHours: 4, worstLateHours: 20 };
  expect(await scored([BY_AGE], sentAt(WEEK))).toMatchObject(expected);
  expect(await scored([{ ...BY_AGE, BronzeLoadSeverity: 'none' }], sentAt(WEEK))).toMatchObject(expected);
  expect(await scored([{ ...BY_AGE, BronzeMaxFileAgeHours: 'off' }], sentAt(WEEK))).toMatchObject({
    ...{ deliveries: 8, onTimeShare: null, objects: [{ judgedBy: 'none' }] },
  });
});

it('counts a delivery that is still missing, and one that never came', async () => {
  const objects = [BY_SIX, { ...BY_AGE, DataPlatformObjectName: 'aged' }, { ...BY_AGE, SourceTable: 'never.csv' }];
  const supplier = await scored(objects, sentAt(['05:00']), { untilMs: day(3, '12:00') });
  expect(supplier).toMatchObject({ onTime: 2, missed: 5, missingSince: '2026-03-03T06:00:00.000Z' });
  expect(supplier?.objects.map(({ object, onTimeShare }) => [object, onTimeShare])).toEqual([
    ['never', 0],
    ['orders', 0.25],
    ['aged', 0.5],
  ]);
});

it.each([
  { BronzeSkipIfSourceUnchanged: true },
  { BronzeSkipIfSourceUnchanged: true, BronzeMaxUnchangedHours: 10 },
  { BronzeSkipIfSourceUnchanged: false },
  { PullMode: 'incremental' },
])('counts unchanged re-sends with %o', async (settings) => {
  const events = [7, 7, 8, 8, 8].map((size, n) => sent(day(n, '05:00'), 'orders.csv', { size }));
  expect(await scored([{ ...BY_AGE, ...settings }], events)).toMatchObject({ deliveries: 5, unchanged: 3, onTime: 5 });
});

it('counts each file of an incremental object, and a set once however its parts came', async () => {
  const events = range(3).flatMap((n) => range(4).map((part) => sent(day(n) + part * MINUTE_MS, `part${part}`)));
  const parts = { ...BY_AGE, SourceFilter: '^part' };
  expect(await scored([{ ...parts, PullMode: 'incremental' }], events)).toMatchObject({ deliveries: 12, onTime: 12 });
  expect(await scored([{ ...parts, ExpectedFiles: 4 }], events)).toMatchObject({ deliveries: 3, onTime: 3 });
  // The first day's parts are pulled as they come. On later days they are held until the set is whole.
  expect(await scored([parts], events)).toMatchObject({ deliveries: 4 + 2 });
});

function scoreOf({ object, entries }: ReturnType<typeof watch>, clock: string, cause?: 'start') {
  const scorer = new Scorer(object);
  for (const entry of entries) scorer.add({ ...entry, cause });
  return scorer.score({ sinceMs: 0, untilMs: at(clock), openEnded: true });
}

it('does not blame a supplier for a period in which Landfall was not watching', () => {
  const watched = watch();
  watched.check('06:00', [file('a.csv', '06:00')]);
  expect(scoreOf(watched, '12:00')).toMatchObject({ onTime: 1, missed: 0, unknown: 1 });
  watched.check('12:00', [file('a.csv', '11:30')]);
  expect(scoreOf(watched, '12:00', 'start')).toMatchObject({ onTime: 1, latenessMs: [], unknown: 1 });
  watched.check('14:00', [file('a.csv', '11:30')]);
  watched.check('15:00', [file('a.csv', '14:30')]);
  expect(scoreOf(watched, '15:00', 'start')).toMatchObject({ latenessMs: [HOUR_MS], unknown: 1 });
});

it('does not count a pull with different bytes as unchanged, or a backfill as a delivery', () => {
  const watched = watch();
  const commit = (clock: string, md5: string, reason: 'first_run' | 'redelivered' | 'backfill') => {
    const files = [{ ...file('a.csv', clock, { md5 }), destination: '' }];
    const run = { id: clock, startedMs: 0, reason, mode: 'snapshot' as const, manifest: '', files };
    watched.entries.push({ atMs: at(clock), facts: [{ type: 'commit', run, strays: [] } satisfies Fact] });
  };
  commit('06:00', 'x', 'first_run');
  commit('07:00', 'y', 'redelivered');
  commit('08:00', 'y', 'redelivered');
  commit('09:00', 'z', 'backfill');
  expect(scoreOf(watched, '09:00')).toMatchObject({ deliveries: 3, unchanged: 1 });
});

it.each(range(4))('gives the same figures from the ledger and from the log, for any period (seed %d)', async (seed) => {
  const random = seeded(seed);
  const config = configWith([
    BY_SIX,
    { ...BY_AGE, DataPlatformObjectName: 'aged', BronzeSkipIfSourceUnchanged: true },
    { ...BY_SIX, DataPlatformObjectName: 'growing', SourceFilter: '^o', PullMode: 'incremental' },
  ]);
  const events = range(25).map(() =>
    sent(day(0) + Math.round(random() * 20 * DAY_MS), 'orders.csv', { size: random() < 0.5 ? 1 : 2 }),
  );
  const { ledgerOf } = await stateAfter(config, events, day(23));
  for (const sinceMs of range(4).map(() => day(3) + Math.round(random() * 14 * DAY_MS))) {
    const untilMs = sinceMs + Math.round(random() * 6 * DAY_MS);
    const { scores } = await scoreLog(config, recordsFor(events), { sinceMs, untilMs });
    const fromLedger = await scoreLedgers(config.objects, ledgerOf, { sinceMs, untilMs, openEnded: false });
    expect(scorecardOf(fromLedger)).toEqual(scorecardOf(scores));
  }
});

it('reads only the end of a long ledger', async () => {
  const config = configWith([BY_SIX]);
  const { state, ledgerOf } = await stateAfter(config, sentAt(range(200).map(() => '05:00')));
  const reads = vi.spyOn(state, 'read');
  const period = { sinceMs: day(193), untilMs: day(199, '12:00'), openEnded: true };
  expect(await scoreLedgers(config.objects, ledgerOf, period)).toMatchObject([{ onTime: 7, deliveries: 7 }]);
  expect(reads.mock.calls.length).toBeLessThan(80);
});
