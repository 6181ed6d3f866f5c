import { expect, it } from 'vitest';
import { TASK_FAILURES } from '../../src/core/model/tasks.js';
import { FAULTS } from './faults.js';
import { historyOf } from './history.js';
import * as sabotage from './sabotage.js';
import { simulate } from './simulate.js';

const SEEDS = Array.from({ length: 40 }, (_, index) => index + 1);

it('keeps the promise through every kind of fault', async () => {
  const seen = new Set<string>();
  for (const seed of SEEDS) {
    const { world, failure } = await simulate(seed);
    expect(failure, `For its trace: npm run simulate -- --seed ${seed}`).toBeUndefined();
    for (const fault of world.struck) seen.add(fault);
    for (const object of world.objects)
      for (const { audit } of (await historyOf(world, object)).ofType('audit'))
        audit.verdicts.forEach(({ verdict }) => seen.add(verdict));
    for (const { action } of world.printed) seen.add(action.type === 'report' ? action.kind : action.type);
  }
  const outcomes = [
    'pull',
    'skip',
    'hold',
    'stale',
    'silent',
    'held',
    'pull_failed',
    'source_unreachable',
    'load',
    'group_ready',
    'quarantined',
    'approved',
    'rejected',
    'superseded',
    ...TASK_FAILURES.filter((kind) => kind !== 'maintenance_failed'),
  ];
  expect([...FAULTS, ...outcomes].filter((name) => !seen.has(name))).toEqual([]);
});

it('does the same for the same seed', async () => {
  const trace = async (seed: number) => (await simulate(seed)).world.trace.join('\n');
  const first = await trace(7);
  expect(await trace(8)).not.toBe(first);
  expect(await trace(7)).toBe(first);
});

it.each([
  ['commitBeforeCopy', 'committed before it landed'],
  ['manifestBeforeCommit', 'manifest before commit'],
  ['noSweep', '(stray|partial):'],
  ['unconditionalDelete', 'deleted (before it was pulled|with no copy)'],
  ['noFence', ''],
] as const)('fails, and names the seed, with %s', async (name, cause) => {
  let failure;
  for (let seed = 1; seed <= 5 * SEEDS.length; seed++) failure ??= (await simulate(seed, sabotage[name])).failure;
  expect(failure).toMatch(new RegExp(`^Seed \\d+ fails: ${cause}`));
});
