import { describe, expect, it } from 'vitest';
import type { Fact } from '../../src/core/ledger/facts.js';
import { applyEntry } from '../../src/core/ledger/fold.js';
import { emptyState } from '../../src/core/ledger/state.js';
import { HOUR_MS } from '../../src/core/util/time.js';
import { statusesOf, statusOf, type LedgerReadResult } from '../../src/insights/status/status.js';
import { remarksOn, statusJson, timelineOf } from '../../src/insights/status/statusViews.js';
import { at, file, objectWith, watch } from '../core/builders.js';
import { scheduleWith } from '../core/schedules.js';

const DAILY = { schedule: scheduleWith('0 6 * * *') };

function delivered(settings = {}, files = [file('a.csv', '05:00')]) {
  const watched = watch(settings);
  watched.check('05:01', files);
  const record = (clock: string, ...facts: Fact[]) => applyEntry(watched.state, { atMs: at(clock), facts });
  return { ...watched, record };
}

function statusText(result: LedgerReadResult, clock: string): string {
  const status = statusOf(result, at(clock));
  return [status.health, ...remarksOn(status, at(clock))].join(' | ');
}

const report = (kind: string, severity: string, clock: string) =>
  ({ type: 'report', state: 'firing', kind, severity, sinceMs: at(clock), message: 'Why.', files: [] }) as Fact;

describe('a ledger that is out of date', () => {
  it('is not fine when the object was never checked', () => {
    expect(statusText({ object: objectWith(), state: emptyState() }, '06:00')).toBe(
      'unknown | It has never been checked.',
    );
    expect(statusText(watch(), '00:01')).toBe('unknown | It has never been checked.');
  });

  it('is not fine once the age limit has expired', () => {
    const orders = delivered();
    expect(['07:00', '07:00:01', '08:00'].map((clock) => statusText(orders, clock))).toEqual([
      'ok',
      'unknown | The age limit of 2 h expired at 2026-03-02 07:00 UTC, and no check has run since.',
      'unknown | The age limit of 2 h expired at 2026-03-02 07:00 UTC, and no check has reported it. Is Landfall running?',
    ]);
    orders.check('08:00', [file('a.csv', '05:00')]);
    expect(statusText(orders, '09:00')).toMatch(/^warning \| stale for 1 h: a.csv is 3 h old/);
  });

  it.each([
    ['snapshot', 'unknown'],
    ['incremental', 'ok'],
  ])('uses the same files as a check of a %s object', (mode, expected) => {
    const orders = delivered({ mode }, [file('a.csv', '04:00'), file('b.csv', '05:00')]);
    expect(statusOf(orders, at('06:30')).health).toBe(expected);
  });

  it('is not hidden by a file that is dated far ahead', () => {
    const orders = delivered({ mode: 'incremental' });
    orders.record('05:02', { type: 'skip', basis: 'md5', mode: 'incremental', files: [file('b.csv', '05:00+99')] });
    expect(['06:00', '08:00'].map((clock) => statusOf(orders, at(clock)).health)).toEqual(['ok', 'unknown']);
  });

  it('uses only the latest output of a script', () => {
    const orders = { ...delivered(), object: objectWith({ type: 'script' }) };
    const files = [{ ...file('b.csv', '06:30'), destination: 'Files/b.csv' }];
    const run = { id: 'r', startedMs: 0, reason: 'changed', mode: 'snapshot', manifest: '', files } as const;
    orders.record('06:30', { type: 'commit', run, strays: [] });
    expect(['08:00', '09:00'].map((clock) => statusOf(orders, at(clock)).health)).toEqual(['ok', 'unknown']);
  });

  it('counts from when watching began while nothing has come', () => {
    const orders = watch();
    orders.check('00:01', []);
    expect(['01:59', '02:01'].map((clock) => statusOf(orders, at(clock)).health)).toEqual(['waiting', 'unknown']);
  });

  it('is not fine once a deadline has passed with no delivery', () => {
    const orders = delivered(DAILY);
    expect(statusOf(orders, at('05:30')).next).toEqual({ atMs: at('06:00'), met: true });
    expect(statusOf(orders, at('05:59+1'))).toMatchObject({
      health: 'ok',
      next: { atMs: at('06:00+1'), met: false },
    });
    expect(statusText(orders, '09:00+1')).toMatch(/^unknown \| A deadline passed at 2026-03-03 06:00 UTC.*running\?$/);
  });

  it('is not fine when deadlines were set after the last check', () => {
    expect(statusText({ ...delivered(), object: objectWith(DAILY) }, '05:30')).toMatch(/^unknown .*since ExpectedBy/);
  });

  it('is not hidden by an info report of another kind', () => {
    const orders = delivered();
    orders.record('05:02', report('checksum_mismatch', 'info', '05:02'));
    expect(['06:00', '08:00'].map((clock) => statusOf(orders, at(clock)).health)).toEqual(['info', 'unknown']);
  });

  it('is not fine when it cannot be read, even in a snooze', () => {
    const orders = delivered();
    orders.record('05:02', { type: 'snooze', untilMs: at('09:00') });
    expect(statusOf({ ...orders, problem: 'Down.' }, at('06:00'))).toMatchObject({
      health: 'unknown',
      note: 'Down.',
    });
  });
});

it('calls an object late where no report is wanted, until one would be', () => {
  const aged = delivered({ severity: 'none', criticalAgeMs: 5 * HOUR_MS });
  expect(statusText(aged, '08:00')).toMatch(/^late /);
  expect(statusText(aged, '11:00')).toMatch(/^unknown \| The age limit of 5 h expired at 2026-03-02 10:00/);
  const due = delivered({ ...DAILY, severity: 'none', overdueCriticalMs: 4 * HOUR_MS });
  due.check('06:01+1', [file('a.csv', '05:00')]);
  expect(['09:00+1', '11:00+1'].map((clock) => statusOf(due, at(clock)).health)).toEqual(['late', 'unknown']);
});

it('calls a delivery late before its delay is rare enough to report', () => {
  const watched = watch({ hasDefaultAge: true });
  for (let day = 0; day < 20; day++)
    watched.check(`05:01+${day}`, [file('a.csv', `05:00+${day}`, { size: 100 + day })]);
  expect(['06:00+20', '06:30+20', '09:30+20'].map((clock) => statusOf(watched, at(clock)).health)).toEqual([
    'ok',
    'late',
    'unknown',
  ]);
  expect(statusText(watched, '06:30+20')).toContain('It is reported if it has not come by 2026-03-22 09:00');
});

it.each([Infinity, 1e300])('has no next deadline with an age limit of %d', (maxAgeMs) => {
  const status = statusOf(delivered({ maxAgeMs }), at('06:00+900'));
  expect(statusJson(status)).toMatchObject({ state: 'ok', nextDeadline: null });
});

it('has no age limit ahead when the first file was already stale', () => {
  const status = statusOf(delivered({ maxAgeMs: 6 * HOUR_MS }, [file('a.csv', '00:30+-1')]), at('05:30'));
  expect(statusJson(status)).toMatchObject({ state: 'warning', lastDelivery: null, nextDeadline: null });
});

it('shows a snooze with the reports that it mutes, for as long as it lasts', () => {
  const orders = delivered();
  orders.record('07:01', report('stale', 'critical', '07:01'), {
    type: 'snooze',
    untilMs: at('09:00'),
    reason: 'Move',
  });
  expect(statusText(orders, '08:01')).toBe(
    'snoozed | Snoozed until 2026-03-02 09:00 UTC: Move | stale for 1 h (muted): Why.',
  );
  expect(statusOf(orders, at('09:00')).health).toBe('critical');
});

it('says that a run is still to be loaded, unless loading has been switched off', () => {
  const orders = delivered({ table: {} });
  orders.record('05:02', { type: 'owed', owed: [{ entry: 3, runId: 'r', steps: ['load'] }] });
  expect(statusText(orders, '06:00')).toBe('ok | The load or hand-off of 1 run has not finished yet.');
  expect(statusText({ ...orders, object: objectWith() }, '06:00')).toBe('ok');
});

it('puts the worst first, and then what has been open longest', () => {
  const having = (name: string, ...facts: Fact[]) => {
    const result = delivered({ name });
    result.record('05:30', ...facts);
    return result;
  };
  const results = [
    delivered({ name: 'a-off', active: false }),
    having('b-fine'),
    watch({ name: 'c-unchecked' }),
    having('d-recent', report('load_failed', 'warning', '05:20')),
    having('e-older', report('held', 'warning', '05:10')),
    having('f-two', report('held', 'warning', '05:10'), report('pull_failed', 'critical', '05:25')),
  ];
  const names = statusesOf(results, at('06:00')).map(({ object }) => object.name);
  expect(names).toEqual(['f-two', 'e-older', 'd-recent', 'c-unchecked', 'b-fine', 'a-off']);
});

it('draws an open report up to the present, and leaves the state as it is', () => {
  const orders = delivered();
  orders.check('07:01', [file('a.csv', '05:00')]);
  const before = structuredClone(orders.state.history);
  const periods = timelineOf(statusOf(orders, at('10:30')), at('10:30'));
  expect(periods.at(-1)).toEqual({ mark: 'late', fromMs: at('07:00'), toMs: at('11:00') });
  expect(orders.state.history).toEqual(before);
});

it('notes a ruling from the page that has not finished', () => {
  const orders = delivered();
  orders.record('05:02', { type: 'operation', id: 'form', operation: 'reject', runId: 'run', entry: 1 });
  expect(statusOf(orders, at('05:03')).note).toBe("An operator's request to reject a delivery has not finished.");
});
