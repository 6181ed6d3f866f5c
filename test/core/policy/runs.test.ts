import { describe, expect, it } from 'vitest';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import { emptyState } from '../../../src/core/ledger/state.js';
import { manifestOf } from '../../../src/core/policy/manifest.js';
import { planRun, splitIntoRuns } from '../../../src/core/policy/runs.js';
import { at, file, namesOf, objectWith } from '../builders.js';

const plan = (settings = {}, files = [file('a.csv')], entry = 1) =>
  planRun(
    objectWith(settings),
    { reason: 'changed', files },
    { nowMs: at('06:00:05'), entry, randomHex: () => '5f3a9c1e' },
  );

describe('a run', () => {
  it.each([
    [{}, 'Files/Example/orders/20260302/0600_5f3a9c1e_a.csv'],
    [{ timeZone: 'America/Los_Angeles', bronzeFolder: 'raw' }, 'Files/raw/orders/20260301/2200_5f3a9c1e_a.csv'],
    [{ type: 'fabricfiles' }, 'Files/Example/a.csv'],
  ])('with %j lands at %s', (settings, destination) => {
    expect(plan(settings).files).toMatchObject([{ destination }]);
  });

  it('has a manifest that lists its files in order, and sorts after the one before', () => {
    const run = plan({}, [file('b.csv'), file('a.csv')], 10);
    expect(run.manifest).toMatch(/^Files\/Example\/orders\/_tracking\/landfall\/[^/]+\.json$/);
    expect(run.manifest > plan({}, [], 9).manifest).toBe(true);
    expect(namesOf(manifestOf(objectWith(), run, at('06:01')).files)).toEqual(['b.csv', 'a.csv']);
  });

  it.each([
    ['incremental', 1000, ['first_run 1000']],
    ['incremental', 2001, ['first_run 1000', 'changed 1000', 'changed 1']],
    ['snapshot', 2001, ['first_run 2001']],
  ] as const)('in %s mode takes %i files as %j', (mode, length, expected) => {
    const files = Array.from({ length }, (_, index) => file(`${index}.csv`));
    const runs = splitIntoRuns(objectWith({ mode }), { reason: 'first_run', files });
    expect(runs.map((run) => `${run.reason} ${run.files.length}`)).toEqual(expected);
    expect(runs.flatMap((run) => run.files)).toEqual(files);
  });
});

describe('the folded state', () => {
  const run = plan();
  const runId = run.id;
  const commit = (committed = run) => ({ type: 'commit', run: committed, strays: [] });
  const planned = { type: 'plan', run };
  const abandoned = { type: 'abandon', runId, cause: 'changed', strays: ['Files/x'] };
  const swept = (final: boolean) => ({ type: 'swept', runId, final });

  function fold(...facts) {
    const state = emptyState();
    // Through JSON, as the ledger stores them.
    facts.forEach((fact, atMs) => applyEntry(state, JSON.parse(JSON.stringify({ atMs, facts: [fact] }))));
    return state;
  }

  it.each([
    ['keeps the first watch', [{ type: 'watched' }, { type: 'watched' }], { watchedSinceMs: 0, entries: 2 }],
    ['settles nothing on a plan', [planned], { plan: { run: { id: runId } }, settled: new Map() }],
    [
      'has a manifest pending after a commit',
      [planned, commit()],
      { plan: undefined, lastPullMs: 1, unpublished: [{ committedMs: 1 }], sweeps: [] },
    ],
    [
      'outdates no check by publishing',
      [planned, commit(), { type: 'published', runId }],
      { unpublished: [], revision: 2 },
    ],
    [
      'sweeps an abandoned run',
      [planned, abandoned],
      { plan: undefined, pulled: new Map(), sweeps: [{ strays: ['Files/x'] }] },
    ],
    ['sweeps it again later', [planned, abandoned, swept(false)], { sweeps: [{ sweptOnce: true }] }],
    ['is done after the last sweep', [planned, abandoned, swept(true)], { sweeps: [] }],
    [
      'deletes nothing of a run that two copied',
      [planned, { type: 'adopt', runId }, commit()],
      { sweeps: [{ strays: [] }] },
    ],
  ])('%s', (_, facts, expected) => {
    expect(fold(...facts)).toMatchObject(expected);
  });

  it.each([
    ['snapshot', ['b.csv']],
    ['incremental', ['a.csv', 'b.csv']],
  ])('in %s mode compares with %j after two pulls', (mode, names) => {
    const { pulled } = fold(commit(plan({ mode })), commit(plan({ mode }, [file('b.csv')])));
    expect([...pulled.keys()]).toEqual(names);
  });

  it('refuses a fact from a later release', () => {
    expect(() => fold({ type: 'teleport' })).toThrow(/"teleport".*later release/);
  });
});
