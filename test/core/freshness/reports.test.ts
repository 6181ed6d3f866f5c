import { describe, expect, it } from 'vitest';
import { nextDueMs } from '../../../src/core/freshness/checkScheduler.js';
import { conclude } from '../../../src/core/freshness/conclusion.js';
import { reportFacts } from '../../../src/core/policy/reports/reportFacts.js';
import { commitVerdicts, failureFacts } from '../../../src/core/policy/reports/reports.js';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import { planRun } from '../../../src/core/policy/runs.js';
import { HOUR_MS } from '../../../src/core/util/time.js';
import { at, file, objectWith, play, watch, type Case } from '../builders.js';

const a = (clock = '06:00', rest = {}) => file('a.csv', clock, rest);
const b = (clock = '06:00') => file('b.csv', clock);
const criticalAgeMs = 5 * HOUR_MS;

// prettier-ignore
const CASES: Case[] = [
  ['an only file in flight does not turn stale into silent', { mode: 'incremental' }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['09:00', [a()], 'stale warning'],
    ['09:02', [a('09:01', { size: 0 })], ''],
    ['09:04', [a('09:03', { size: 11 })], 'pull changed a.csv; stale resolved']]],
  ['silent does not fire while the only file is in flight', { mode: 'incremental' }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['08:02', [a('08:00', { size: 0 })], '']]],
  ['stale fires once, rises once and resolves once', { criticalAgeMs }, [
    ['06:00:05', [a()], 'pull first_run a.csv'],
    ['08:00', [a()], ''],
    ['08:01', [a()], 'stale warning'],
    ['11:00', [a()], ''],
    ['11:01', [a()], 'stale critical'],
    ['11:02', [a()], ''],
    ['12:00:05', [a('12:00', { size: 11 })], 'pull changed a.csv; stale resolved'],
    ['12:01', [a('12:00', { size: 11 })], '']]],
  ['stale does not fire again when its severity falls', { criticalAgeMs, onViolation: 'continue' }, [
    ['11:01', [a(), b('06:04')], 'pull first_run a.csv b.csv; stale critical'],
    ['11:02', [b('06:04')], '']]],
  ['stale outlasts an upload that has only begun', { severity: 'info' }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['09:00', [a()], 'stale info'],
    ['09:02', [a('09:01', { size: 0 })], '']]],
  ['none is quiet below the critical age, and stop still holds', { criticalAgeMs, severity: 'none' }, [
    ['09:00', [a()], 'hold stale a.csv; held warning'],
    ['11:01', [a()], 'stale critical'],
    ['12:01', [a('12:00')], 'pull first_run a.csv; stale resolved; held resolved']]],
  ['deleting the stale part releases the rest', {}, [
    ['06:01', [a(), b('01:00')], 'hold stale a.csv b.csv; stale warning'],
    ['06:02', [a()], 'pull first_run a.csv; stale resolved']]],
  ['deleting one of two stale files releases nothing', {}, [
    ['12:00', [a(), b('05:59')], 'hold stale a.csv b.csv; stale warning'],
    ['12:01', [a()], 'hold stale a.csv']]],
  ['stale no longer says that a load is held once it is released', {}, [
    ['12:00', [a()], 'hold stale a.csv; stale warning'],
    ['12:01', [a()], 'pull first_run a.csv', { manual: { skipStaleCheck: true } }],
    ['12:02', [a()], 'stale warning'],
    ['12:03', [a()], '']]],
  ['silent counts from when the object was first watched', { criticalAgeMs }, [
    ['02:00', [], 'no_files'],
    ['02:01', [], 'silent warning'],
    ['05:01', [], 'silent critical'],
    ['06:01', [a()], 'pull first_run a.csv; silent resolved']]],
  ['silent counts from the last delivery, even of the same bytes', { skipUnchanged: true }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['07:01', [a('07:00')], 'skip size a.csv'],
    ['09:00', [], 'no_files'],
    ['09:01', [], 'silent warning']]],
  ['an incomplete snapshot is silent, and stays so when it is stale too', { expectedFiles: 2 }, [
    ['02:00', [a('01:00')], ''],
    ['02:01', [a('01:00')], 'silent warning'],
    ['03:01', [a('01:00')], '']]],
  ['a look-up can end stale, but only a listing raises it', { mode: 'incremental' }, [
    ['06:01', [a()], 'pull first_run a.csv'],
    ['09:00', [a()], '', { listed: false }],
    ['09:01', [a()], 'stale warning'],
    ['09:11', [b('09:10')], 'pull changed b.csv; stale resolved', { listed: false }]]],
];

describe('reports', () => {
  it.each(CASES)('%s', (_, settings, steps) => {
    const { said, expected } = play(settings, steps);
    expect(said).toEqual(expected);
  });

  it('give the age of each stale file and the command that releases the hold', () => {
    const { check, actions } = watch();
    check('07:00', [a('01:30'), b()]);
    const stale = { name: 'a.csv', size: 10, etag: 'a.csv@01:30', lastModified: '2026-03-02T01:30:00.000Z' };
    const [hold, report] = actions;
    expect(hold).toMatchObject({ files: [{ ageHours: 5.5 }, expect.not.objectContaining({ ageHours: 1 })] });
    expect(report).toMatchObject({
      at: '2026-03-02T07:00:00.000Z',
      connection: 'Example',
      object: 'orders',
      files: [{ ...stale, ageHours: 5.5 }],
      message: expect.stringContaining('landfall approve Example/orders'),
    });
  });

  it('name the empty file and the command, and where no file was found', () => {
    const { check, actions } = watch({ severity: 'critical' });
    check('00:01', []);
    check('06:10', [a('06:00', { size: 0 })]);
    expect(actions).toMatchObject([
      { type: 'no_files', filter: '\\.csv$', container: 'inbox', folder: 'daily' },
      { type: 'hold' },
      { severity: 'critical', message: expect.stringMatching(/a\.csv.*landfall approve Example\/orders/) },
    ]);
  });

  it('fire again when a failure has another cause, but not for other words, and not endlessly', () => {
    const { object, state } = watch();
    const tell = (minute: number, cause: string, message = `status ${cause}`) => {
      const nowMs = at('06:00') + minute * 60_000;
      const facts = failureFacts({ object, state, nowMs }, 'source_unreachable', { message, cause }) ?? [];
      applyEntry(state, { atMs: nowMs, facts });
      return facts.map(({ type }) => type).join();
    };
    expect(tell(0, 'ECONNREFUSED', 'ECONNREFUSED 127.0.0.1:4000')).toBe('report');
    expect(tell(1, '403', '403 AuthorizationFailure (request 1f-a2)')).toBe('report');
    expect(tell(2, '403', 'Quite other words for it (request 77-b9)')).toBe('reworded');
    const flapping = [3, 4, 5, 6, 7, 8].map((minute) => tell(minute, minute % 2 ? '500' : '503'));
    expect(flapping).toEqual(['report', 'report', 'report', 'report', 'reworded', 'reworded']);
    expect(tell(9, '404')).toBe('reworded');
    expect(state.reports.get('source_unreachable')).toMatchObject({ message: 'status 404', sinceMs: at('06:00') });
    expect(tell(70, '404')).toBe('report');
    const retries = [71, 72, 73, 74, 75, 76, 77, 78].map((minute) => tell(minute, '404', `request ${minute}`));
    expect(retries.filter(Boolean)).toEqual(Array(6).fill('reworded'));
  });

  it('drop the advice on a hold as soon as it is released', () => {
    const { check, state } = watch();
    check('12:00', [a()]);
    expect(state.reports.get('stale')?.message).toContain('is held');
    check('12:01', [a()], { manual: { skipStaleCheck: true } });
    expect(state.reports.get('stale')?.message).not.toContain('is held');
  });

  it('keep pull_failed open until a pull works', () => {
    const { input, state } = watch({ severity: 'none' });
    const failure = { message: 'the disk is full', files: [] };
    const said = [failure, failure, undefined, null, null].map((outcome) => {
      const facts = reportFacts(
        state,
        conclude(input('06:01', [a()]), { pullFailure: outcome, readStartedMs: 0 }).verdicts,
        at('06:01'),
      );
      applyEntry(state, { atMs: at('06:01'), facts });
      return facts.map((fact) => `${fact.kind} ${fact.state}`).join();
    });
    expect(said).toEqual(['pull_failed firing', '', '', 'pull_failed resolved', '']);
  });

  it.each([
    ['changed', 'other', 'critical', { severity: 'critical', files: [{ name: 'a.csv' }] }],
    ['changed', 'other', 'none', undefined],
    ['changed', undefined, 'warning', null],
    ['unchanged_expired', undefined, 'warning', undefined],
  ] as const)('a %s pull claiming MD5 %s at %s finds the mismatch %j', (reason, claimedMd5, severity, verdict) => {
    const object = objectWith({ checksumSeverity: severity });
    const run = planRun(object, { reason, files: [a()] }, { nowMs: 0, entry: 1, randomHex: () => '0' });
    const verdicts = commitVerdicts(object, { ...run, files: run.files.map((landed) => ({ ...landed, claimedMd5 })) });
    expect({ verdict: verdicts.checksum_mismatch }).toMatchObject({ verdict });
  });
});

it.each([
  ['a file turns stale', {}, '06:01', [a(), b('05:00')], at('07:00:00.001')],
  ['the last modified turns stale', { mode: 'incremental' }, '06:01', [a(), b('05:00')], at('08:00:00.001')],
  ['it turns critical', { criticalAgeMs }, '09:00', [a()], at('11:00:00.001')],
  ['silence sets in', {}, '01:00', [], at('02:00:00.001')],
  ['an upload settles', {}, '06:01', [a('06:00:30', { size: 0 })], at('06:11')],
  ['a load is forced', { skipUnchanged: true, maxUnchangedMs: HOUR_MS }, '06:01', [a()], at('07:01:00.001')],
  ['never, with freshness off', { maxAgeMs: Infinity }, '06:01', [a()], Infinity],
])('the next check is due when %s', (_, settings, clock, found, dueMs) => {
  const { check, input } = watch(settings);
  check(clock, found);
  expect(nextDueMs(input(clock, found))).toBe(dueMs);
});
