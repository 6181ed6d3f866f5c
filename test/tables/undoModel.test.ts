import { expect, it } from 'vitest';
import { Random } from '../simulation/random.js';
import { supplier } from './pulls.js';

// Rulings among other programs' work, retention and changed settings. The model uses none of Landfall's code.

interface Row {
  id: number;
  v: string;
  /** Unset if the file lacks the column. */
  w?: string;
  day: string;
}

interface File {
  name: string;
  run: string;
  sent: Row[];
  /** What is left of them, after the other program's updates and deletions. */
  rows: Row[];
  isRejected?: boolean;
  isExpired?: boolean;
}

const KINDS = [
  { PullMode: 'incremental', Mode: 'append' },
  { PullMode: 'incremental', Mode: 'append', OnSameName: 'append', IdentityColumn: 'n' },
  { PullMode: 'incremental', Mode: 'merge', UpsertKeyColumns: 'id', SourceOrder: 'name' },
  { PullMode: 'incremental', Mode: 'merge', UpsertKeyColumns: 'id', IdentityColumn: 'n' },
  { PullMode: 'incremental', Mode: 'merge', MergeCondition: 'src.id = tgt.id', hasOptionalColumn: true },
  { PullMode: 'incremental', Mode: 'snapshot', SnapshotKeyColumns: 'id' },
  { PullMode: 'snapshot', Mode: 'append' },
  { PullMode: 'snapshot', Mode: 'merge', UpsertKeyColumns: 'id', hasOptionalColumn: true },
] as Record<string, unknown>[];

const IDS = [1, 2, 3, 4];
const FORMATS = { 'dd/MM/yyyy': '2026-04-03', 'MM/dd/yyyy': '2026-03-04' };

async function play({ hasOptionalColumn, ...kind }: Record<string, unknown>, seed: number): Promise<void> {
  const random = new Random(seed);
  const settingsFor = (Dateformat: string, hasW: boolean) => ({
    Dateformat,
    Columns: [
      ...['id', 'v', ...(hasW ? ['w'] : [])].map((SourceColumn) => ({ SourceColumn })),
      { SourceColumn: 'day', SourceDataType: 'date' },
    ],
  });
  const each = supplier({ ...kind, Checks: { Order: 'off', Columns: 'off', Profile: 'off' } });
  const isKeyed = kind.Mode !== 'append';
  const isCorrecting = kind.PullMode === 'incremental' && !isKeyed && !kind.OnSameName;
  const foreign: File = { name: '', run: '', sent: [], rows: [] };
  const files: File[] = [];
  const trace: string[] = [];
  let format: keyof typeof FORMATS = 'dd/MM/yyyy';

  function standing(): File[] {
    const accepted = files.filter(({ isRejected }) => !isRejected);
    if (kind.SourceOrder) accepted.sort((a, b) => a.name.localeCompare(b.name));
    const isLast = (file: File) => accepted.findLast(({ name }) => name === file.name) === file;
    return [foreign, ...(isCorrecting ? accepted.filter(isLast) : accepted)];
  }
  function table() {
    let rows: { row: Row; w?: string; file: File }[] = [];
    for (const file of standing()) {
      const before = rows;
      if (isKeyed) rows = rows.filter(({ row }) => !file.rows.some(({ id }) => id === row.id));
      const kept = ({ id }: Row) => before.find(({ row }) => row.id === id)?.w;
      rows = [...rows, ...file.rows.map((row) => ({ row, file, w: row.w ?? (isKeyed ? kept(row) : undefined) }))];
    }
    return rows;
  }

  async function deliver() {
    const chosen = ['a.csv', 'b.csv', 'c.csv'].filter(() => random.chance(0.5));
    const names = kind.PullMode === 'snapshot' || chosen.length === 0 ? ['a.csv'] : chosen;
    const hasW = !hasOptionalColumn || files.length === 0 || random.chance(0.5);
    const sent = names.map((name) => {
      const ids = IDS.filter((id) => id === 1 + (files.length % 4) || random.chance(0.4));
      const tag = `${files.length}${name[0]}`;
      return {
        name,
        sent: ids.map((id) => ({ id, v: `v${tag}`, w: hasW ? `w${tag}` : undefined, day: FORMATS[format] })),
      };
    });
    each.change(settingsFor(format, hasW));
    const text = (rows: Row[]) => `id,v,w,day\n${rows.map(({ id, v, w }) => `${id},${v},${w},03/04/2026\n`).join('')}`;
    const { actions } = await each.deliver(Object.fromEntries(sent.map((file) => [file.name, text(file.sent)])));
    const run = /([^/]+)\.json$/.exec(actions.find((action) => action.type === 'pull')!.manifest)![1];
    files.push(...sent.map((file) => ({ ...file, run, rows: structuredClone(file.sent) })));
    trace.push(
      `(${sent.map((file) => `${file.name[0]}:${file.sent.map(({ id }) => id).join('')}`).join()}${hasW ? '' : ' no w'})`,
    );
  }
  async function rule() {
    const file = random.pick(files);
    // Only a delivery that has no rows left is read again.
    if (file.isRejected && file.rows.length === 0 && (file.isExpired || isCorrecting)) return;
    trace.push(`(${files.indexOf(file)} ${file.isRejected ? 'in' : 'out'})`);
    const names = kind.PullMode === 'incremental' ? [file.name] : undefined;
    await each.ruleOn(file.isRejected ? 'approved' : 'rejected', { runIds: [file.run], names });
    if (file.isRejected && file.rows.length === 0) file.rows = structuredClone(file.sent);
    file.isRejected = !file.isRejected;
  }
  async function changing(change: () => Promise<void>) {
    await change();
    expect(Object.keys((await each.pass({})).reports)).toContain('table_changed');
    await each.ruleOn('approved', { report: 'table_changed' });
  }
  const steps: Record<string, () => unknown> = {
    deliver,
    rule,
    async append() {
      const id = random.pick(IDS);
      if (isKeyed && table().some(({ row }) => row.id === id)) return;
      await each.other.append(`'${id}' AS id, 'other' AS v, 'other' AS w, DATE '2020-01-01' AS day`);
      foreign.rows.push({ id, v: 'other', w: 'other', day: '2020-01-01' });
    },
    async update() {
      const id = random.pick(IDS);
      for (const { row } of table()) if (row.id === id) row.v += '!';
      if (table().length > 0) await changing(() => each.other.update('v', "v || '!'", `id = '${id}'`));
    },
    async delete() {
      const id = random.pick(IDS);
      if (table().length === 0) return;
      // A deleted key takes its earlier versions with it.
      for (const file of standing()) file.rows = file.rows.filter((row) => row.id !== id);
      await changing(() => each.other.delete(`id = '${id}'`));
    },
    upkeep: () => each.other.optimize().then(each.other.vacuum),
    async expire() {
      const file = random.pick(files);
      const { files: landed } = (await each.runs()).find(({ id }) => id === file.run)!;
      each.remove(`lake/${landed.find(({ name }) => name === file.name)!.destination}`);
      file.isExpired = true;
    },
    settings() {
      format = random.pick(Object.keys(FORMATS)) as typeof format;
      each.change(settingsFor(format, true));
    },
    async loseState() {
      each.remove('.landfall');
      // The approval of a change is lost with it.
      if ((await each.pass({})).reports.table_changed) await each.ruleOn('approved', { report: 'table_changed' });
    },
  };

  for (let count = 0; count < STEPS; count++) {
    const step =
      count < 2 || random.chance(0.25) ? 'deliver' : random.chance(0.45) ? 'rule' : random.pick(Object.keys(steps));
    trace.push(step);
    await steps[step]();
    const where = `seed ${seed}: ${trace.join(' ')}`;
    // The optional column goes with the last file that has it, and is then added again.
    const { reports } = await each.pass({});
    expect({ ...reports, ...(hasOptionalColumn ? { schema_changed: undefined } : {}) }, where).toEqual({});
    const expected = table().map(
      ({ row, w, file }) => `${row.id}|${row.v}|${w ?? ''}|${row.day}|${file.name}|${file.run}`,
    );
    const found = await each.rows(
      "concat(id, '|', v, '|', to_json(t)->>'w', '|', day, '|', _source_file, '|', _run_id)",
    );
    expect(found.sort(), where).toEqual(expected.sort());
    if (!kind.IdentityColumn) continue;
    const numbers = (await each.rows('n')).filter((n) => n !== null);
    expect(new Set(numbers).size, where).toBe(numbers.length);
  }
}

const STEPS = 18;
const SEEDS = Number(process.env.MODEL_SEEDS ?? 1);

it.each(
  KINDS.flatMap((kind, index) =>
    Array.from({ length: SEEDS }, (_, n) => ({ kind, seed: 1 + index + n * KINDS.length })),
  ),
)('a ruling changes only its own rows in $kind, with the seed $seed', ({ kind, seed }) => play(kind, seed));
