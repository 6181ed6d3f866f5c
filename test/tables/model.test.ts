import { describe, expect, it, vi } from 'vitest';
import { Random } from '../simulation/random.js';
import { supplier } from './pulls.js';

/** While it is set, a load marks and records as little as the releases before `_run_id` did. */
const earlier = vi.hoisted(() => ({ isLoading: false }));

vi.mock('../../src/tables/writeRows.js', async (original) => {
  const { writeRows } = await original<typeof import('../../src/tables/writeRows.js')>();
  return {
    writeRows: (lakehouse, request) =>
      writeRows(lakehouse, earlier.isLoading ? { ...request, settings: undefined } : request),
  };
});
vi.mock('../../src/tables/rowSources.js', async (original) => {
  const real = await original<typeof import('../../src/tables/rowSources.js')>();
  const unmarked = (files) => files.map((file) => ({ ...file, runId: undefined }));
  return {
    ...real,
    rowSourceOfFiles: (from, files, ...rest) =>
      real.rowSourceOfFiles(from, earlier.isLoading ? unmarked(files) : files, ...rest),
  };
});

interface Delivered {
  name: string;
  rows: [id: number, v: string][];
  run?: string;
  isRejected?: boolean;
}

const KINDS = [
  { PullMode: 'incremental', Mode: 'append' },
  { PullMode: 'incremental', Mode: 'append', OnSameName: 'append' },
  { PullMode: 'incremental', Mode: 'merge', UpsertKeyColumns: 'id', SourceOrder: 'name' },
  { PullMode: 'incremental', Mode: 'merge', UpsertKeyColumns: 'id', Checks: { Order: 'off' } },
  { PullMode: 'incremental', Mode: 'overwrite' },
  { PullMode: 'snapshot', Mode: 'append' },
  { PullMode: 'snapshot', Mode: 'merge', UpsertKeyColumns: 'id' },
  { PullMode: 'snapshot', Mode: 'overwrite' },
] as Record<string, unknown>[];

/** What loading the accepted deliveries in order gives, with none of Landfall's code. */
function modelOf(kind: Record<string, unknown>, delivered: readonly Delivered[]): string[] {
  const accepted = delivered.filter(({ isRejected }) => !isRejected);
  if (kind.SourceOrder) accepted.sort((a, b) => a.name.localeCompare(b.name));
  let table: { id: number; v: string; name: string }[] = [];
  for (const { name, rows } of accepted) {
    const isCorrection = kind.PullMode === 'incremental' && kind.Mode === 'append' && !kind.OnSameName;
    table = table.filter((row) => {
      if (kind.Mode === 'merge') return !rows.some(([id]) => id === row.id);
      return kind.Mode === 'append' && !(isCorrection && row.name === name);
    });
    table.push(...rows.map(([id, v]) => ({ id, v, name })));
  }
  return table.map(({ id, v, name }) => `${id} ${v} ${name}`).sort();
}

async function play(kind: Record<string, unknown>, seed: number, earlierLoads = 0): Promise<void> {
  const random = new Random(seed);
  const each = supplier(kind);
  each.put({ _ignored: '' });
  const delivered: Delivered[] = [];
  const trace: string[] = [];
  let [table, restore] = ['orders', () => {}];

  async function deliver() {
    const names =
      kind.PullMode === 'snapshot' ? ['a.csv'] : ['a.csv', 'b.csv', 'c.csv', 'd.csv'].filter(() => random.chance(0.4));
    const files = names.map((name): Delivered => {
      const ids = [1, 2, 3, 4].filter((id) => id === 1 + (delivered.length % 4) || random.chance(0.4));
      return { name, rows: ids.map((id) => [id, `v${delivered.length}${name[0]}`]) };
    });
    const { actions } = await each.deliver(
      Object.fromEntries(files.map(({ name, rows }) => [name, `id,v\n${rows.join('\n')}\n`])),
    );
    const run = /([^/]+)\.json$/.exec(actions.find((action) => action.type === 'pull')?.manifest ?? '')?.[1];
    delivered.push(...files.map((file) => ({ ...file, run })));
  }
  async function rule() {
    if (delivered.length === 0) return;
    const { run, isRejected } = random.pick(delivered);
    await each.rule(isRejected ? 'approved' : 'rejected', run!);
    for (const file of delivered) if (file.run === run) file.isRejected = !isRejected;
  }
  const steps: Record<string, () => unknown> = {
    deliver,
    rule,
    refetch: () => each.pass(kind.PullMode === 'incremental' ? { flags: { refetch: [] } } : { flags: {} }),
    backUp: () => (restore = each.backUp()),
    restore: () => restore(),
    loseState: () => each.remove('.landfall'),
    deleteTable: () => each.remove(`lake/Tables/${table}`),
    change: () =>
      each.change({
        TableName: (table = random.pick(['orders', 'other'])),
        PartitionBy: kind.Mode === 'overwrite' ? 'id' : null,
      }),
  };

  const upkeep = { vacuum: each.other.vacuum, expireLog: each.other.expireLog };
  const choices = earlierLoads > 0 ? ['rule', 'rule', 'rule', ...Object.keys(upkeep)] : [...Object.keys(steps), 'rule'];
  Object.assign(steps, upkeep);

  const tableNow = async () =>
    each.table().some((path) => path.startsWith(`${table}/`))
      ? each.rows("concat_ws(' ', id, v, _source_file)", table)
      : [];
  for (let count = 0; count < STEPS; count++) {
    const step =
      count < Math.max(2, earlierLoads) || random.chance(earlierLoads > 0 ? 0.15 : 0.35)
        ? 'deliver'
        : random.pick(choices);
    earlier.isLoading = count < earlierLoads;
    trace.push(step);
    await steps[step]();
    const { reports } = await each.pass({});
    expect(reports, `seed ${seed}: ${trace.join(' ')}`).toEqual({});
    expect((await tableNow()).join(), `seed ${seed}: ${trace.join(' ')}`).toBe(modelOf(kind, delivered).join());
  }
  if (delivered.length > 0) await each.rebuild();
  expect(await each.deliveries(), `seed ${seed}: ${trace.join(' ')}`).toEqual(
    delivered.map(({ name, rows, isRejected }) =>
      expect.objectContaining({
        files: [name],
        state: isRejected ? 'rejected' : expect.stringMatching(/loaded|superseded/),
        rows: expect.toBeOneOf([
          rows.length,
          ...(kind.Mode === 'overwrite' ||
          (kind.Mode === 'append' && !kind.OnSameName && kind.PullMode === 'incremental') ||
          isRejected
            ? [null]
            : []),
        ]),
      }),
    ),
  );
  const standing = (await each.deliveries()).filter(({ state }) => state !== 'rejected');
  if (kind.PullMode === 'snapshot') expect(standing.at(-1)?.state ?? 'loaded', `seed ${seed}`).toBe('loaded');
  expect(await tableNow(), `seed ${seed}, rebuilt`).toEqual(modelOf(kind, delivered));
}

const STEPS = 14;
const SEEDS = Number(process.env.MODEL_SEEDS ?? 1);

const CASES = KINDS.flatMap((kind, index) =>
  Array.from({ length: SEEDS }, (_, n) => ({ kind, seed: 1 + index + n * KINDS.length })),
);

it.each(CASES)('a table with $kind equals its accepted deliveries, with the seed $seed', ({ kind, seed }) =>
  play(kind, seed),
);

it.each(CASES)('rows without _run_id can be undone in $kind, with the seed $seed', ({ kind, seed }) =>
  play(kind, seed, 4),
);

describe('rows without _run_id, once the settings have changed', () => {
  const MERGE = { Mode: 'merge', UpsertKeyColumns: 'id' };
  async function loadedEarlier(settings: object, ...deliveries: Record<string, string>[]) {
    const each = supplier({ PullMode: 'incremental', ...settings });
    earlier.isLoading = true;
    for (const files of deliveries) await each.deliver(files);
    earlier.isLoading = false;
    const last = (await each.runs()).at(-1)!.id;
    return { ...each, reject: () => each.rule('rejected', last), last };
  }
  const THREE = [{ 'a.csv': 'id,v\n1,a\n2,a\n' }, { 'b.csv': 'id,v\n1,b\n' }, { 'c.csv': 'id,v\n1,c\n' }];

  it.each([MERGE, { Mode: 'overwrite' }])('are undone in the mode of their load, and not with %j', async (mode) => {
    const { change, reject, rows } = await loadedEarlier({}, ...THREE);
    change(mode);
    await reject();
    expect(await rows('id || v')).toEqual(['1a', '1b', '2a']);
  });

  it('are not taken for a correction if they were none', async () => {
    const sameName = THREE.map((files) => ({ 'a.csv': Object.values(files)[0] }));
    const { change, reject, rows } = await loadedEarlier({ OnSameName: 'append' }, ...sameName);
    change({ OnSameName: 'replace' });
    await reject();
    expect(await rows('id || v')).toEqual(['1a', '1b', '2a']);
  });

  it.each([{ Mode: 'append', UpsertKeyColumns: null }, { UpsertKeyColumns: 'v' }])(
    'stay if their key is not known, with %j',
    async (mode) => {
      const { change, reject, rows } = await loadedEarlier(MERGE, ...THREE);
      change(mode);
      await expect(reject()).rejects.toThrow('An earlier release loaded these rows, and recorded no settings.');
      expect(await rows('id || v')).toEqual(['1c', '2a']);
    },
  );

  it('are not read again under another Dateformat', async () => {
    const Columns = [{ SourceColumn: 'day', SourceDataType: 'date' }];
    const days = ['03/04/2026', '05/06/2026'].map((day) => ({ 'a.csv': `day\n${day}\n` }));
    const { change, reject, rows } = await loadedEarlier({ Columns, Dateformat: 'dd/MM/yyyy' }, ...days);
    change({ Dateformat: 'MM/dd/yyyy' });
    await expect(reject()).rejects.toThrow('a.csv now gives other rows than it has in the table.');
    change({});
    await reject();
    expect(await rows('day::VARCHAR')).toEqual(['2026-04-03']);
  });
});
