import { expect, it } from 'vitest';
import { emptyHistory } from '../../src/core/delivery/history.js';
import { applyEntry } from '../../src/core/ledger/fold.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/core/util/time.js';
import { at } from '../core/builders.js';
import { scheduleWith } from '../core/schedules.js';
import { Cluster } from './cluster.js';
import { historyOf } from './history.js';
import { NAMES, objectNamed } from './objects.js';
import { Random } from './random.js';
import { Supplier } from './supplier.js';
import { SimulatedEnvironment } from './world.js';

const DAYS = 16;
const table = (mode: string) => ({ mode, read: {} }) as ObjectSettings['table'];

const KINDS: Partial<ObjectSettings>[] = [
  { hasDefaultAge: true, table: table('overwrite') },
  { hasDefaultAge: true, mode: 'incremental', table: table('merge'), onViolation: 'continue' },
  { hasDefaultAge: true, expectedFiles: NAMES.length, skipUnchanged: true, unchangedCheck: 'md5' },
  { hasDefaultAge: true, schedule: scheduleWith('0 9 * * *'), table: table('overwrite') },
  { maxAgeMs: 26 * HOUR_MS, table: table('overwrite') },
];

/** A daily supplier who sometimes repeats a file, sends a bad or an empty one, and misses one of the last days. */
async function verdictsOf(kind: Partial<ObjectSettings>, seed: number, hasExtras: boolean) {
  const object = objectNamed('orders', { ...kind, tickMs: 5 * MINUTE_MS, reconcileMs: 6 * HOUR_MS });
  const world = new SimulatedEnvironment(new Random(seed), [object]);
  const cluster = new Cluster(world, 1);
  const supplier = new Supplier(world, cluster, object);
  // Neither may draw from the world's numbers, or the extras would change what the supplier sends.
  const [script, extras] = [new Random(seed + 1000), new Random(seed + 2000)];
  const missedDay = DAYS - script.between(2, 3);
  let size = 20;
  for (let day = 0; day < DAYS; day++) {
    const inMs = day * DAY_MS + HOUR_MS + script.between(0, 20) * MINUTE_MS;
    size += script.chance(0.15) ? 0 : 1;
    const content = day > 0 && script.chance(0.07) ? '' : 'x'.repeat(size);
    const names = kind.expectedFiles ? NAMES : [kind.mode === 'incremental' ? `${day}.csv` : 'a.csv'];
    if (day !== missedDay)
      world.after(inMs, () => Promise.all(names.map((name) => supplier.put(name, content, 'PutBlob', 0, true))));
    for (const afterMs of hasExtras
      ? [extras.between(1, 8000), extras.between(0, 22 * HOUR_MS), extras.between(0, 22 * HOUR_MS)]
      : [])
      world.after(inMs + afterMs, () => (extras.chance(0.7) ? cluster.pull(object) : cluster.reload()));
  }
  await world.pass(DAYS * DAY_MS);

  const { entries, ofType } = await historyOf(world, object);
  const state = emptyHistory();
  for (const entry of entries) applyEntry(state, entry);
  const dayOfMs = (ms: number) => Math.floor((ms - at('06:00')) / DAY_MS);
  return {
    violations: world.violations,
    deliveries: [...state.deliveries.byId.values()].map((each) =>
      [dayOfMs(each.arrivedMs), each.state, each.runs.length, each.rows].join(),
    ),
    reports: ofType('report')
      .map(({ atMs, kind, state, cause }) => [dayOfMs(atMs), kind, state, cause].join())
      .sort(),
  };
}

const SEEDS = Number(process.env.EXTRA_SEEDS ?? 1);

it.each(
  KINDS.flatMap((kind, index) =>
    Array.from({ length: SEEDS }, (_, n) => ({ kind, seed: 1 + index + n * KINDS.length })),
  ),
)('an extra pull or reload changes no verdict, with the seed $seed', async ({ kind, seed }) => {
  const plain = await verdictsOf(kind, seed, false);
  expect(plain.violations).toEqual([]);
  expect(plain.reports.join()).toMatch(/(overdue|stale|held),firing/);
  expect(await verdictsOf(kind, seed, true)).toEqual(plain);
});
