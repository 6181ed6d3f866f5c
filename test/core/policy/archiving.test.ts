import { expect, it } from 'vitest';
import { Router } from '../../../src/core/events/router.js';
import { archivePaths } from '../../../src/core/policy/archiving.js';
import { file, objectWith, play, type Case } from '../builders.js';

const archive = { folder: 'daily/archive', pattern: '{filename}_{timestamp}{extension}' };
const a = (clock = '06:00', rest = {}) => file('a.csv', clock, rest);
const b = (clock = '06:00') => file('b.csv', clock);

it.each([
  ['orders.csv', archive.pattern, 'orders_20260302070000.csv'],
  ['orders.csv.gz', 'done_{FileName}{Extension}', 'done_orders.csv.gz'],
  ['.hidden', archive.pattern, '.hidden_20260302070000'],
  ['$& {timestamp}.csv', '{filename}{extension}', '$& {timestamp}.csv'],
])('archives %s by %s as %s', (name, pattern, expected) => {
  expect(archivePaths({ ...archive, pattern }, file(name), 'Europe/Amsterdam')[0]).toBe(`daily/archive/${expected}`);
});

it('has a second name for each version', () => {
  const [one, other] = ['x', 'y'].map((etag) => archivePaths(archive, a('06:00', { etag }), 'UTC'));
  expect(new Set([...one, ...other]).size).toBe(3);
});

it('takes an archived file for no near miss', () => {
  expect(new Router([objectWith({ archive })]).takes('inbox', 'daily/archive/a.csv')).toBe(true);
  expect(new Router([objectWith()]).takes('inbox', 'daily/archive/a.csv')).toBe(false);
});

// prettier-ignore
const CASES: Case[] = [
  ['says no no_files, and counts its silence from the last delivery', {}, [
    ['01:00', [], ''],
    ['06:01', [a()], 'pull first_run a.csv'],
    ['08:00', [], ''],
    ['08:01', [], 'silent warning'],
    ['09:01', [a('09:00', { size: 11 })], 'pull changed a.csv; silent resolved']]],
  ['does not call a file stale that only waits to be moved', {}, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['08:01', [a()], 'silent warning']]],
  ['takes the rest of a half-moved set for no delivery, even by hand', {}, [
    ['06:01', [a(), b()], 'pull first_run a.csv b.csv'],
    ['06:02', [b()], '', { manual: {} }],
    ['06:11', [a('06:10'), b()], 'pull changed a.csv']]],
  ['skips a re-send of what it has archived', { skipUnchanged: true }, [
    ['06:01', [a('06:00', { md5: 'm' })], 'pull first_run a.csv'],
    ['06:02', [], ''],
    ['07:01', [a('07:00', { md5: 'm' })], 'skip md5 a.csv']]],
  ['does so file by file too', { mode: 'incremental' }, [
    ['06:01', [a('06:00', { md5: 'm' })], 'pull first_run a.csv'],
    ['06:02', [], ''],
    ['07:01', [a('07:00', { md5: 'm' })], 'skip md5 a.csv']]],
];

it.each(CASES)('an archived object %s', (_, settings, steps) => {
  const { said, expected } = play({ ...settings, archive }, steps);
  expect(said).toEqual(expected);
});
