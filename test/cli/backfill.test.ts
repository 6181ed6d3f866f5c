import { expect, it } from 'vitest';
import { backfillDates } from '../../src/cli/backfill.js';
import { objectWith } from '../core/builders.js';

const scripts = [objectWith({ type: 'script' })];

it.each([
  ['2026-03-02', ['2026-03-02']],
  ['20260302', ['2026-03-02']],
  ['2028-2-28 .. 2028/03/01', ['2028-02-28', '2028-02-29', '2028-03-01']],
  ['2026.03.28..2026.03.30', ['2026-03-28', '2026-03-29', '2026-03-30']],
])('reads %s', (range, dates) => expect(backfillDates(range, scripts)).toEqual(dates));

it.each([
  ['02/03/2026', scripts, 'with the year first'],
  ['2026-02-30', scripts, 'is not a date'],
  ['2026-03-02..', scripts, 'is not a date'],
  ['2026-03-02T06:00', scripts, 'is not a date'],
  ['2026-03-02..2026-03-01', scripts, 'is before'],
  ['1026-03-02..2026-03-02', scripts, 'the limit is 3660'],
  ['2026-03-02', [], 'needs the name'],
  ['2026-03-02', [objectWith()], 'is azblob'],
])('refuses %s (%#)', (range, objects, message) => expect(() => backfillDates(range, objects)).toThrow(message));
