import fc from 'fast-check';
import { expect, it } from 'vitest';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import { emptyMarks, HISTORY_DAYS, markHours, MARKS, periodsIn } from '../../../src/core/ledger/history.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/core/util/time.js';
import { at, file, watch } from '../builders.js';

it('marks pulls, skips, holds and the spells of reports', () => {
  const { check, state } = watch({ skipUnchanged: true });
  check('06:01', [file('a.csv', '06:00')]);
  check('08:01', [file('a.csv', '06:00')]);
  check('11:01', [file('a.csv', '11:00')]);
  check('12:30', [file('a.csv', '12:00', { size: 0 })]);
  check('13:10', [file('a.csv', '13:05', { size: 5 })]);
  expect(periodsIn(state.history, at('14:00'))).toEqual(
    [
      ['pull', '06:00', '07:00'],
      ['pull', '13:00', '14:00'],
      ['skip', '11:00', '12:00'],
      ['hold', '12:00', '13:00'],
      ['late', '08:00', '12:00'],
      ['problem', '12:00', '14:00'],
    ].map(([mark, from, to]) => ({ mark, fromMs: at(from), toMs: at(to) })),
  );
});

it.each([
  ['other bytes', 'changed', { size: 11 }, '07:00'],
  ['the same bytes again', 'redelivered', {}, '06:00'],
  ['bytes that only the copy could tell apart', 'redelivered', { md5: 'other' }, '07:00'],
  ['the same bytes by force', 'forced', {}, '06:00'],
  ['other bytes by force', 'forced', { size: 11 }, '07:00'],
  ['a backfill', 'backfill', { size: 11 }, '06:00'],
] as const)('dates the last new content after %s', (_, reason, rest, expected) => {
  const { check, state } = watch();
  check('06:01', [file('a.csv', '06:00', { md5: 'first' })]);
  const files = [{ ...file('a.csv', '07:00', { md5: 'first', ...rest }), destination: 'Files/a.csv' }];
  const run = { id: 'r', startedMs: 0, reason, mode: 'snapshot' as const, manifest: '', files };
  applyEntry(state, { atMs: at('07:01'), facts: [{ type: 'commit', run, strays: [] }] });
  expect(state.history.newContentMs).toBe(at(expected));
});

it('stays small, and covers its days, when something comes every minute', () => {
  const history = emptyMarks();
  const endMs = at('11:59+40');
  for (let ms = at('00:00'); ms <= endMs; ms += MINUTE_MS) for (const mark of MARKS) markHours(history, mark, ms);
  expect(JSON.stringify(history).length).toBeLessThan(850);
  expect(periodsIn(history, endMs)).toEqual(
    MARKS.map((mark) => ({ mark, fromMs: at('11:00+26'), toMs: at('12:00+40') })),
  );
});

it('drops the marks of earlier days', () => {
  const history = emptyMarks();
  for (let hour = 0; hour < 100 * 24; hour += 2) markHours(history, 'pull', hour * HOUR_MS);
  expect(history.hours.pull).toHaveLength((HISTORY_DAYS + 1) * 12 + 1);
});

it('has exactly the marked hours of its days, in whatever order they were marked', () => {
  const nowMs = at('17:30+40');
  const hourOf = (ms: number) => Math.floor(ms / HOUR_MS);
  const span = fc.record({ mark: fc.constantFrom(...MARKS), ago: fc.nat(30 * 1440), minutes: fc.nat(20 * 1440) });
  fc.assert(
    fc.property(fc.array(span, { maxLength: 12 }), (spans) => {
      const history = emptyMarks();
      const expected = new Set<string>();
      for (const { mark, ago, minutes } of spans) {
        const toMs = nowMs - ago * MINUTE_MS;
        const fromMs = toMs - minutes * MINUTE_MS;
        markHours(history, mark, fromMs, toMs);
        const firstHour = hourOf(Math.max(fromMs, nowMs - HISTORY_DAYS * DAY_MS));
        for (let hour = firstHour; hour <= hourOf(toMs); hour++) expected.add(`${mark} ${hour}`);
      }
      const found = periodsIn(history, nowMs).flatMap(({ mark, fromMs, toMs }) =>
        Array.from({ length: hourOf(toMs - fromMs) }, (_, hour) => `${mark} ${hourOf(fromMs) + hour}`),
      );
      expect(found.sort()).toEqual([...expected].sort());
    }),
    { seed: 1, numRuns: 100 },
  );
});
