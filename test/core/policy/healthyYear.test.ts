import { expect, it } from 'vitest';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import { emptyState } from '../../../src/core/ledger/state.js';
import { QuarantineError } from '../../../src/core/model/loads.js';
import type { FileProfile } from '../../../src/core/model/profile.js';
import type { ObjectSettings } from '../../../src/core/model/settings.js';
import { DeliveryAuditor } from '../../../src/core/policy/auditor.js';
import { DAY_MS } from '../../../src/core/util/time.js';
import { Random } from '../../simulation/random.js';
import { file, objectWith } from '../builders.js';

/** Day 0 is a Monday. */
const isWeekend = (day: number) => day % 7 >= 5;

interface Supplier {
  mode: 'overwrite' | 'append';
  rowsOn(day: number, random: Random): number;
  /** The share of the JSON records that have each optional field. */
  optional?: number[];
}

const SUPPLIERS: Record<string, Supplier> = {
  growing: { mode: 'overwrite', rowsOn: (day, random) => 10 + day * day + random.between(0, 5) },
  'shrinking slowly': {
    mode: 'overwrite',
    rowsOn: (day, random) => Math.ceil(50_000 * 0.975 ** day) + random.between(0, 3),
  },
  'quieter at weekends': {
    mode: 'overwrite',
    rowsOn: (day, random) => (isWeekend(day) ? random.between(650, 800) : random.between(900, 1200)),
  },
  'nearly silent at weekends': {
    mode: 'append',
    rowsOn: (day, random) => (isWeekend(day) ? random.between(0, 2) : random.between(200, 900)),
  },
  'optional fields': {
    mode: 'append',
    rowsOn: (day, random) => (isWeekend(day) ? random.between(0, 3) : random.between(60, 200)),
    optional: [0.9, 0.5, 0.05, 0.002, 0.0005],
  },
};

function profileOn(day: number, { rowsOn, optional }: Supplier, random: Random): FileProfile {
  const rows = rowsOn(day, random);
  const base = {
    name: `${day}`,
    md5: rows > 0 ? `${day}` : 'empty',
    rows,
    replaces: 0,
    dates: [],
    endsWithLineBreak: true,
  };
  if (!optional) return { ...base, columns: ['id', 'v'] };
  if (rows === 0) return { ...base, columns: [] };
  const counts = optional.map((share) => Array.from({ length: rows }).filter(() => random.chance(share)).length);
  const having = (least: number) => ['id', 'v', ...counts.flatMap((records, n) => (records >= least ? `f${n}` : []))];
  return { ...base, columns: having(1), inEveryRecord: having(rows) };
}

/** Returns the days whose delivery was quarantined. */
function play(supplier: Supplier, seed: number, spoil = (_: number, profile: FileProfile) => profile): number[] {
  const [random, state, columns] = [new Random(seed), emptyState(), new Set<string>()];
  const object = objectWith({
    mode: supplier.mode === 'append' ? 'incremental' : 'snapshot',
    table: { ...supplier, read: {} } as unknown as ObjectSettings['table'],
  });
  return Array.from({ length: 365 }, (_, day) => day).filter((day) => {
    const profile = spoil(day, profileOn(day, supplier, random));
    const atMs = day * DAY_MS;
    const files = [{ ...file(profile.name), etag: `${day}`, modifiedMs: atMs, destination: '' }];
    const run = { id: `${day}`, files, mode: object.mode, steps: ['load'] } as never;
    applyEntry(state, { atMs, facts: [{ type: 'commit', run, strays: [] }] });
    const load = { object, state, run, files, audit: { verdicts: [] }, isLate: false };
    try {
      const table = { columns: [...columns], hasRows: day > 0 };
      const { record } = new DeliveryAuditor({ ...load, nowMs: day * DAY_MS }).audit({
        table,
        files: [profile],
        records: profile.rows,
      });
      const loaded = { table: 't', mode: supplier.mode, rows: profile.rows, version: day, ...record };
      applyEntry(state, {
        atMs,
        facts: [
          { type: 'load', ...loaded },
          { type: 'step_done', step: 'load', runId: record.runId },
        ],
      });
      for (const name of profile.columns) columns.add(name);
      return false;
    } catch (error) {
      if (!(error instanceof QuarantineError)) throw error;
      return true;
    }
  });
}

it.each(Object.keys(SUPPLIERS))('quarantines nothing in a year of a healthy supplier: %s', (name) => {
  for (let seed = 1; seed <= 10; seed++) expect(play(SUPPLIERS[name], seed), `seed ${seed}`).toEqual([]);
});

it.each(Object.keys(SUPPLIERS))('quarantines the one day on which a column is renamed: %s', (name) => {
  const spoil = (day: number, profile: FileProfile) =>
    day === 203 ? { ...profile, columns: ['id', 'value'] } : profile;
  expect(play(SUPPLIERS[name], 1, spoil)).toEqual([203]);
});

it('takes the same bytes for a duplicate for 30 days', () => {
  const spoil = (day: number, profile: FileProfile) => ([30, 31].includes(day) ? { ...profile, md5: '0' } : profile);
  expect(play(SUPPLIERS['nearly silent at weekends'], 1, spoil)).toEqual([30]);
});
