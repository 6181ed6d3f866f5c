import { describe, expect, it } from 'vitest';
import { compareSets, equalContent } from '../../../src/core/policy/content.js';
import { decide } from '../../../src/core/policy/decide.js';
import { isComplete } from '../../../src/core/policy/decideSnapshot.js';
import { withRecordedEtags } from '../../../src/core/policy/inspection.js';
import { filesToHash } from '../../../src/core/policy/unchanged.js';
import { compilePattern } from '../../../src/core/util/pattern.js';
import { HOUR_MS } from '../../../src/core/util/time.js';
import { at, file, namesOf, play, watch, type Case } from '../builders.js';

const a = (clock = '06:00', rest = {}) => file('a.csv', clock, rest);
const b = (clock = '06:00', rest = {}) => file('b.csv', clock, rest);
const done = (clock: string) => file('_DONE', clock);
const marker = compilePattern('^_DONE$');
const byHand = { manual: {} };
const force = { manual: { force: true } };
const skipStaleCheck = { manual: { skipStaleCheck: true } };

describe('equal content', () => {
  it.each([
    [{ etag: 'x', md5: 'm' }, { etag: 'x', md5: 'm' }, 'etag'],
    [{ md5: 'm' }, { md5: 'm' }, 'md5'],
    [{ md5: 'm' }, {}, 'size'],
    [{}, { md5: 'm' }, 'size'],
    [{ md5: 'm' }, { md5: 'n' }, undefined],
    [{ md5: 'm' }, { md5: 'm', size: 11 }, undefined],
    [{ size: null }, { size: null }, undefined],
  ])('of %j and %j rests on %s', (before, after, basis) => {
    expect(equalContent(a('06:00', before), a('07:00', after))).toBe(basis);
  });

  it.each([
    [[a(), b()], { unchanged: true, basis: 'etag' }],
    [[a(), b('07:00', { md5: 'm' })], { unchanged: true, basis: 'md5' }],
    [[a('07:00'), b('07:00', { md5: 'm' })], { unchanged: true, basis: 'size', sizeOnly: ['a.csv'] }],
    [[a()], { unchanged: false, basis: null, removed: ['b.csv'] }],
    [[a(), b(), file('c.csv')], { unchanged: false, added: ['c.csv'] }],
    [[a(), b('07:00', { md5: 'n' })], { unchanged: false, changed: ['b.csv'] }],
  ])('of a set takes the weakest basis and minds the names (%#)', (files, summary) => {
    const pulled = new Map([a(), b('06:00', { md5: 'm' })].map((version) => [version.name, version]));
    expect(compareSets(pulled, files)).toMatchObject(summary);
  });

  it.each([
    ['md5', {}, ['a.csv']],
    ['md5', { md5: 'm' }, []],
    ['content', { md5: 'm' }, ['a.csv']],
    ['content', { size: 11 }, []],
    ['metadata', {}, []],
  ] as const)('with UnchangedCheck %s and %j needs a hash of %j', (unchangedCheck, rest, names) => {
    const { check, input } = watch({ skipUnchanged: true, unchangedCheck });
    check('06:01', [a('06:00', { md5: 'm' })]);
    expect(namesOf(filesToHash(input('07:01', [a('07:00', rest)]), isComplete))).toEqual(names);
  });

  it.each([
    { skipUnchanged: true, unchangedCheck: 'content' },
    { skipUnchanged: false, unchangedCheck: 'md5', mode: 'incremental' },
  ] as const)('with %j follows the bytes, and not the MD5 that is claimed', (settings) => {
    const { check, input } = watch(settings);
    check('06:01', [a('06:00', { md5: 'm' })]);
    const claimed = input('07:01', [a('07:00', { md5: 'm' })]);
    expect(decide(claimed).skip).toBeUndefined();
    const hashedAs = (md5: string) => decide({ ...claimed, hashes: new Map([['a.csv', md5]]) });
    expect(hashedAs('m').skip?.basis).toBe('md5');
    expect(hashedAs('n').pull?.reason).toBe('changed');
  });
});

// prettier-ignore
const EITHER_MODE: Case[] = [
  ['says no_files once, until files have come and gone', {}, [
    ['00:01', [], 'no_files'],
    ['00:02', [file('a.txt', '00:01')], ''],
    ['00:04', [a('00:03')], 'pull first_run a.csv'],
    ['00:05', [], 'no_files']]],
  ['ignores a duplicate, and tells a redelivery from a change', {}, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['06:02', [a()], ''],
    ['06:11', [a('06:10')], 'pull redelivered a.csv'],
    ['06:21', [a('06:20', { size: 11 })], 'pull changed a.csv']]],
  ['skips equal content once, and compares with what was last pulled', { skipUnchanged: true }, [
    ['06:01', [a('06:00', { md5: 'm' })], 'pull first_run a.csv'],
    ['06:11', [a('06:10', { md5: 'm' })], 'skip md5 a.csv'],
    ['06:12', [a('06:10', { md5: 'm' })], ''],
    ['06:21', [a('06:20')], 'skip size a.csv'],
    ['06:31', [a('06:30', { md5: 'n' })], 'pull changed a.csv']]],
  ['starts no pull for a deletion', {}, [
    ['06:01', [a(), b()], 'pull first_run a.csv b.csv'],
    ['06:02', [a()], '']]],
  ['pulls a file of exactly the maximum age', {}, [['08:00', [a()], 'pull first_run a.csv']]],
  ['judges the first check at the present, and holds once', {}, [
    ['08:00:00.001', [a()], 'hold stale a.csv; stale warning'],
    ['08:30', [a()], ''],
    ['09:01', [a('09:00')], 'pull first_run a.csv; stale resolved']]],
  ['withholds no punctual file after an outage', {}, [
    ['00:01', [], 'no_files'],
    ['12:00', [a()], 'pull first_run a.csv; stale warning']]],
  ['judges a pull by hand at the present, until the stale check is skipped', {}, [
    ['00:01', [], 'no_files'],
    ['12:00', [a()], 'hold stale a.csv; stale warning', byHand],
    ['12:01', [a()], '', byHand],
    ['12:02', [a()], 'pull first_run a.csv', skipStaleCheck]]],
  ['pulls a stale file with continue', { onViolation: 'continue' }, [
    ['12:00', [a()], 'pull first_run a.csv; stale warning']]],
  ['holds and reports nothing with freshness off', { maxAgeMs: Infinity }, [['23:00', [a()], 'pull first_run a.csv']]],
  ['waits for an empty file, holds it even with continue, and takes the next', { onViolation: 'continue' }, [
    ['01:09', [a('01:00', { size: 0 })], ''],
    ['01:10', [a('01:00', { size: 0 })], 'hold empty a.csv; held warning'],
    ['01:11', [a('01:00', { size: 0 })], ''],
    ['01:21', [a('01:20')], 'pull first_run a.csv; held resolved']]],
  ['waits for nothing by hand, and releases a hold by force', {}, [
    ['01:00', [a('01:00', { size: 0 })], 'hold empty a.csv; held warning', byHand],
    ['01:01', [a('01:00', { size: 0 })], 'pull forced a.csv; held resolved', force]]],
  ['takes an empty file with AllowEmpty once it has settled', { allowEmpty: true }, [
    ['01:09', [a('01:00', { size: 0 })], ''],
    ['01:10', [a('01:00', { size: 0 })], 'pull first_run a.csv']]],
  ['ends a hold whose file is deleted', {}, [
    ['01:10', [a('01:00', { size: 0 })], 'hold empty a.csv; held warning'],
    ['01:11', [], 'no_files; held resolved']]],
];

// prettier-ignore
const SNAPSHOT: Case[] = [
  ['a forced load does not need the marker any more', { marker, skipUnchanged: true, maxUnchangedMs: HOUR_MS }, [
    ['06:01', [a(), done('06:00')], 'pull first_run a.csv'],
    ['07:01', [a()], ''],
    ['07:02', [a()], 'pull unchanged_expired a.csv; unchanged_expired warning']]],
  ['pulls the whole set, and takes a name added or gone as a change', { skipUnchanged: true }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['06:11', [a(), b('06:10')], 'pull changed a.csv b.csv'],
    ['06:21', [a('06:20')], 'pull changed a.csv']]],
  ['holds a set with a part left over, once per set of versions', {}, [
    ['01:01', [a('01:00'), b('01:00')], 'pull first_run a.csv b.csv'],
    ['06:01', [a(), b('01:00')], 'hold stale a.csv b.csv; stale warning'],
    ['06:02', [a(), b('01:00')], ''],
    ['06:11', [a('06:10'), b('01:00')], 'hold stale a.csv b.csv'],
    ['06:21', [a('06:10'), b('06:20')], 'pull redelivered a.csv b.csv; stale resolved']]],
  ['skips before it holds', { skipUnchanged: true }, [
    ['01:01', [a('01:00'), b('01:00')], 'pull first_run a.csv b.csv'],
    ['06:01', [a(), b('01:00')], 'skip size a.csv b.csv; stale warning']]],
  ['waits with a file in flight', {}, [
    ['06:01', [a(), file('b.csv.part')], ''],
    ['06:03', [a(), b('06:02')], 'pull first_run a.csv b.csv']]],
  ['counts only new versions towards ExpectedFiles', { expectedFiles: 2 }, [
    ['01:01', [a('01:00')], ''],
    ['01:02', [a('01:00'), b('01:01')], 'pull first_run a.csv b.csv'],
    ['01:11', [a('01:10'), b('01:01')], ''],
    ['01:12', [a('01:10'), b('01:11')], 'pull redelivered a.csv b.csv']]],
  ['waits for a marker as new as every file, and leaves it behind', { marker }, [
    ['01:01', [a('01:00')], ''],
    ['01:02', [a('01:00'), b('01:01'), done('01:00:59')], ''],
    ['01:03', [a('01:00'), b('01:01'), done('01:01')], 'pull first_run a.csv b.csv']]],
  ['is complete by either the count or the marker', { marker, expectedFiles: 2 }, [
    ['01:01', [a('01:00'), done('01:00')], 'pull first_run a.csv'],
    ['01:11', [a('01:10'), b('01:10'), done('01:00')], 'pull changed a.csv b.csv']]],
  ['loads anyway after BronzeMaxUnchangedHours, and restarts that clock',
    { skipUnchanged: true, maxUnchangedMs: HOUR_MS, maxAgeMs: Infinity, expectedFiles: 1 }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['07:01', [a('07:00')], 'skip size a.csv'],
    ['07:02', [a('07:00')], 'pull unchanged_expired a.csv; unchanged_expired warning'],
    ['08:02', [a('07:00')], ''],
    ['08:03', [a('07:00')], 'pull unchanged_expired a.csv'],
    ['08:11', [a('08:10', { size: 11 })], 'pull changed a.csv; unchanged_expired resolved']]],
  ['forces no load with skipping off', { maxUnchangedMs: HOUR_MS }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['07:30', [a()], '']]],
  ['forces no load while held', { skipUnchanged: true, maxUnchangedMs: HOUR_MS }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['06:30', [a('06:10', { size: 0 })], 'hold empty a.csv; held warning'],
    ['07:30', [a('06:10', { size: 0 })], '']]],
  ['is freshly delivered to a pull by hand', {}, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['06:02', [a()], 'pull redelivered a.csv', byHand]]],
  ['is skipped by hand with skipping on, unless forced', { skipUnchanged: true }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['06:02', [a()], 'skip etag a.csv', byHand],
    ['06:03', [a()], 'pull forced a.csv', force]]],
];

// prettier-ignore
const INCREMENTAL: Case[] = [
  ['an older file does not release a stale hold', {}, [
    ['12:00', [a()], 'hold stale a.csv; stale warning'],
    ['12:05', [a(), b('05:00')], 'hold stale b.csv'],
    ['12:10', [a(), b('05:00'), file('c.csv', '12:09')], 'pull first_run a.csv b.csv c.csv; stale resolved']]],
  ['pulls each version once, and judges only the last modified', {}, [
    ['06:01', [a('01:00'), b()], 'pull first_run a.csv b.csv'],
    ['06:11', [a('01:00'), b(), file('c.csv', '06:10')], 'pull changed c.csv'],
    ['06:12', [a('01:00'), b(), file('c.csv', '06:10')], '', byHand]]],
  ['decides file by file, and always skips a known MD5', {}, [
    ['06:01', [a('06:00', { md5: 'm' })], 'pull first_run a.csv'],
    ['06:30', [a('06:10', { md5: 'm' }), b('06:10', { size: 0 }), file('c.csv', '06:10')],
      'skip md5 a.csv; hold empty b.csv; pull changed c.csv; held warning']]],
  ['goes on past a file in flight', {}, [['06:01', [a('06:00', { size: 0 }), b()], 'pull first_run b.csv']]],
  ['keeps all pending files until a good delivery', {}, [
    ['12:00', [a('01:00'), b()], 'hold stale a.csv b.csv; stale warning'],
    ['12:11', [a('01:00'), b(), file('c.csv', '12:10')], 'pull first_run a.csv b.csv c.csv; stale resolved']]],
  ['an empty file does not let an older one release a stale hold', {}, [
    ['12:00', [a()], 'hold stale a.csv; stale warning'],
    ['12:20', [a(), file('e.csv', '12:01', { size: 0 })], 'hold empty e.csv; stale resolved; held warning'],
    ['12:25', [a(), file('e.csv', '12:01', { size: 0 }), b('05:00')], 'hold stale b.csv']]],
  ['is not kept fresh by a file from the future', {}, [
    ['06:01', [a(), b('06:00+400')], 'pull first_run a.csv b.csv'],
    ['08:02', [a(), b('06:00+400')], 'stale warning']]],
  ['remembers for 30 days what it pulled under a name that has gone', { maxAgeMs: Infinity }, [
    ['06:01', [a(), b()], 'pull first_run a.csv b.csv'],
    ['06:02', [], '', { listed: false }],
    ['06:03', [a(), b()], ''],
    ['06:04', [b()], ''],
    ['06:05', [a(), b()], 'skip etag a.csv'],
    ['06:06', [b()], ''],
    ['06:07+30', [], 'no_files'],
    ['06:08+30', [a(), b()], 'skip etag b.csv; pull changed a.csv']]],
];

describe.each([
  ['snapshot', SNAPSHOT],
  ['incremental', INCREMENTAL],
] as const)('in %s mode, an object', (mode, cases) => {
  it.each([...EITHER_MODE, ...cases])('%s', (_, settings, steps) => {
    const { said, expected } = play({ ...settings, mode }, steps);
    expect(said).toEqual(expected);
  });

  it.each([{ onViolation: 'continue' }, { maxAgeMs: 26 * HOUR_MS }])('is released by the new setting %j', (fix) => {
    const { check, object } = watch({ mode });
    check('12:00', [a()]);
    Object.assign(object, fix);
    expect(check('12:01', [a()])).toContain('pull first_run a.csv');
  });
});

it('knows a file on a disk by its ETag of the first release, unless it has changed since', () => {
  const { check, state } = watch({ mode: 'incremental' });
  check('06:01', [a('06:00', { etag: 'a-18ed-23' })]);
  const changedAt = (clock: string) =>
    a('06:00', { etag: `a-18ed-23-${(BigInt(at(clock)) * 1_000_000n).toString(16)}` });
  expect(withRecordedEtags(state, [changedAt('06:00')])).toEqual([a('06:00', { etag: 'a-18ed-23' })]);
  expect(withRecordedEtags(state, [changedAt('06:02')])).toEqual([changedAt('06:02')]);
});
