import { expect, it } from 'vitest';
import { nextDueMs } from '../../../src/core/freshness/checkScheduler.js';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import type { Report } from '../../../src/core/model/actions.js';
import { HOUR_MS } from '../../../src/core/util/time.js';
import { parseDuration } from '../../../src/core/util/timeText.js';
import { at, file, watch } from '../builders.js';

function snoozed(checksBefore: string[], settings = {}) {
  const watched = watch(settings);
  for (const clock of checksBefore) watched.check(clock, []);
  applyEntry(watched.state, { atMs: at('03:00'), facts: [{ type: 'snooze', untilMs: at('08:00') }] });
  return watched;
}

it('holds a report back until its time', () => {
  const { check, input } = snoozed(['00:00']);
  expect(check('07:59', [])).toBe('');
  expect(nextDueMs(input('07:59', []))).toBe(at('08:00'));
  expect(check('08:00', [])).toBe('silent warning');
});

it('fires an open report again, once, as the same report', () => {
  const { check, actions } = snoozed(['02:01']);
  expect(['04:00', '08:00', '08:01'].map((clock) => check(clock, []))).toEqual(['', 'silent warning', '']);
  expect((actions.at(-1) as Report).since).toBe('2026-03-02T02:01:00.000Z');
});

it('lets no report rise', () => {
  const { check } = snoozed(['02:01'], { criticalAgeMs: 4 * HOUR_MS });
  expect(['05:00', '08:00'].map((clock) => check(clock, []))).toEqual(['', 'silent critical']);
});

it('still pulls and resolves', () => {
  const { check } = snoozed(['02:01']);
  expect(['07:01', '08:00'].map((clock) => check(clock, [file('a.csv', '07:00')]))).toEqual([
    'pull first_run a.csv; silent resolved',
    '',
  ]);
});

it.each([
  ['4h', 4],
  ['1h30m', 1.5],
  [' 2 Days ', 48],
  ['0.5 hr', 0.5],
  ['90 min', 1.5],
  ['1w', 168],
  ['4', NaN],
  ['2 months', NaN],
  ['-4h', NaN],
  ['4h ago', NaN],
  ['', NaN],
])('reads "%s" as %d hours', (text, hours) => expect((parseDuration(text) ?? NaN) / HOUR_MS).toBe(hours));
