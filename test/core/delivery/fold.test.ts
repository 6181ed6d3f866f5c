import { describe, expect, it } from 'vitest';
import { deadlineHistory } from '../../../src/core/freshness/deadlines.js';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import { HOUR_MS } from '../../../src/core/util/time.js';
import { scheduleWith } from '../schedules.js';
import { at, file, watch } from '../builders.js';

type Watched = ReturnType<typeof watch>;

const listed = ({ state }: Watched) =>
  [...state.deliveries.byId.values()].map(({ state, runs }) => `${state} ${runs.length}`);

/** Rules on a run as a command does, without a check. */
function rule({ state, entries }: Watched, clock: string, verdict: 'rejected' | 'approved', fromEnd = 1) {
  const { audit, run } = [...state.deliveries.runs.values()].at(-fromEnd)!;
  const names = entries
    .flatMap(({ facts }) =>
      facts.flatMap((fact) => (fact.type === 'commit' && fact.run.id === run.id ? fact.run.files : [])),
    )
    .map(({ name }) => name);
  const ruled = {
    ...audit,
    remaining: verdict === 'approved' ? names : [],
    verdicts: [{ verdict, names, evidence: [] }],
  };
  applyEntry(state, { atMs: at(clock), facts: [{ type: 'audit', audit: ruled }] });
}

describe('a delivery', () => {
  it('gains a run when it is pulled again', () => {
    const watched = watch();
    for (const clock of ['06:01', '06:02', '06:03']) watched.check(clock, [file('a.csv')], { manual: {} });
    expect([listed(watched), watched.state.deliveries.total]).toEqual([['landed 3'], 1]);
  });

  it('stays one while its held set is completed, and is superseded if its files are replaced', () => {
    const watched = watch({ maxAgeMs: 26 * HOUR_MS });
    const set = (a: string, b: string, size = 10) => [file('a.csv', a, { size }), file('b.csv', b)];
    watched.check('06:01', set('06:00', '06:00'));
    watched.check('06:01+1', set('06:00+1', '06:00'));
    expect(listed(watched)).toEqual(['landed 1', 'held 0']);
    watched.check('06:31+1', set('06:00+1', '06:30+1'));
    watched.check('06:30+2', set('06:00+2', '06:00+2', 0));
    watched.check('07:01+2', set('07:00+2', '07:00+2'));
    expect(listed(watched)).toEqual(['landed 1', 'landed 1', 'superseded 0', 'landed 1']);
  });

  it('is never held once it was pulled', () => {
    const { check } = watch();
    expect(check('06:01', [file('a.csv')], { manual: {} })).toBe('pull first_run a.csv');
    expect(check('11:00', [file('a.csv')], { manual: {} })).toBe('stale warning');
  });
});

it('keeps the state small, however many deliveries and runs there are', () => {
  const watched = watch({ maxAgeMs: Infinity });
  const sizes = [];
  for (let day = 0; day < 600; day++) {
    const files = [file('a.csv', `06:00+${day}`, { size: 100 + day })];
    for (const clock of ['06:01', '07:00']) watched.check(`${clock}+${day}`, files, { manual: {} });
    sizes.push(watched.state.deliveries.byId.size + watched.state.deliveries.runs.size);
  }
  expect([watched.state.deliveries.total, Math.max(...sizes) < 60]).toEqual([600, true]);
});

describe('a rejected delivery meets no deadline', () => {
  const day = (n: number, clock = '05:00') => [file('a.csv', `${clock}+${n}`, { size: 10 + n })];
  function begin() {
    const watched = watch({ schedule: scheduleWith('0 6 * * *'), maxAgeMs: 26 * HOUR_MS });
    watched.check('05:01', day(0));
    watched.check('06:00', day(0));
    const outcomes = () =>
      deadlineHistory(
        watched.entries.flatMap(({ facts }) =>
          facts.flatMap((fact) => (fact.type === 'deadlines' ? fact.outcomes : [])),
        ),
      ).flatMap(({ outcome, count }) => Array(count).fill(outcome));
    return { watched, check: watched.check, outcomes };
  }

  it.each(['05:30+1', '09:00+1'])('if it is rejected at %s, until it is approved again', (clock) => {
    const { watched, check, outcomes } = begin();
    check('05:01+1', day(1));
    if (clock > '06') expect(check('06:00+1', day(1))).toBe('');
    rule(watched, clock, 'rejected');
    expect(check('09:01+1', day(1))).toBe('overdue warning');
    expect([watched.state.reports.get('overdue')?.cause, outcomes()]).toEqual(['rejected', ['met', 'missed']]);
    rule(watched, '10:00+1', 'approved');
    expect([check('10:01+1', day(1)), outcomes()]).toEqual(['overdue resolved', ['met', 'met']]);
  });

  it('but its replacement does, or is late', () => {
    const { watched, check, outcomes } = begin();
    check('05:01+1', day(1));
    rule(watched, '05:10+1', 'rejected');
    check('05:11+1', day(1));
    check('05:41+1', day(1, '05:40'));
    expect(check('06:00+1', day(1, '05:40'))).toBe('');
    check('05:01+2', day(2));
    rule(watched, '05:10+2', 'rejected');
    expect(check('06:00+2', day(2))).toBe('overdue warning');
    expect(check('08:01+2', day(2, '08:00'))).toBe('pull redelivered a.csv; overdue resolved');
    expect(outcomes()).toEqual(['met', 'met', 'late']);
  });

  it('also if it came late', () => {
    const { watched, check, outcomes } = begin();
    check('06:00+1', day(0));
    expect(check('08:01+1', day(1, '08:00'))).toContain('overdue resolved');
    rule(watched, '09:00+1', 'rejected');
    expect([check('09:01+1', day(1, '08:00')), outcomes()]).toEqual(['overdue warning', ['met', 'missed']]);
  });

  it('which changes nothing once a later one has come', () => {
    const { watched, check } = begin();
    for (const n of [1, 2]) check(`05:01+${n}`, day(n));
    rule(watched, '09:00+2', 'rejected', 2);
    expect(check('09:01+2', day(2))).toBe('');
  });
});
