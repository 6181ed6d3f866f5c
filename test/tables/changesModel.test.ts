import { expect, it, vi } from 'vitest';
import { HistoryTable } from '../../src/tables/history/historyTable.js';
import { Random } from '../simulation/random.js';
import { supplier } from './pulls.js';

// Shuffled change feeds and history tables, with rulings, rebuilds and kills. The model uses none of Landfall's code.

interface Row {
  id: number;
  seq: number;
  op: 'U' | 'D';
  v: string;
}

interface File {
  name: string;
  run: string;
  rows: Row[];
  isRejected?: boolean;
}

const FEED = { PullMode: 'incremental', Mode: 'merge', SequenceBy: 'seq', DeleteWhen: "op = 'D'" };
const KINDS = [
  { ...FEED },
  { ...FEED, KeepHistory: false, SourceOrder: 'name' },
  { ...FEED, KeepHistory: false, PartitionBy: 'v', IdentityColumn: 'n' },
  { ...FEED, MergeCondition: 'lower(src.id) = lower(tgt.id)' },
  { ...FEED, PullMode: 'snapshot' },
  { ...FEED, SequenceBy: undefined, SourceOrder: 'name' },
  { PullMode: 'snapshot', Mode: 'overwrite' },
  { PullMode: 'incremental', Mode: 'overwrite' },
  { PullMode: 'incremental', Mode: 'append' },
  { PullMode: 'incremental', Mode: 'snapshot', SnapshotKeyColumns: 'id', PartitionBy: 'v' },
] as Record<string, unknown>[];

const IDS = [1, 2, 3, 4];
const STEPS = 14;
const SEEDS = Number(process.env.MODEL_SEEDS ?? 1);

/** Each key's row. */
function stateOf(kind: Record<string, unknown>, files: readonly File[]): string[] {
  let accepted = files.filter(({ isRejected }) => !isRejected);
  if (kind.SourceOrder) accepted.sort((a, b) => a.name.localeCompare(b.name));
  if (kind.Mode === 'overwrite') accepted = accepted.slice(-1);
  const rows = accepted.flatMap((file) => file.rows);
  if (kind.SequenceBy) rows.sort((a, b) => a.seq - b.seq);
  const winners = [...new Map(rows.map((row) => [row.id, row])).values()];
  return winners
    .flatMap(({ id, seq, op, v }) => (kind.DeleteWhen && op === 'D' ? [] : `${id} ${seq} ${op} ${v}`))
    .sort();
}

async function play(kind: Record<string, unknown>, seed: number): Promise<void> {
  const random = new Random(seed);
  const Columns = [{ SourceColumn: 'id', IsPrimaryKey: true }];
  const each = supplier({ KeepHistory: true, Columns, OtherColumns: 'keep', Checks: { Profile: 'off' }, ...kind });
  const follow = vi.spyOn(HistoryTable.prototype, 'follow');
  const files: File[] = [];
  const trace: string[] = [];
  /** The states that the table has had. */
  const states: string[][] = [];
  function note() {
    const state = stateOf(kind, files);
    if (state.join() !== (states.at(-1) ?? []).join()) states.push(state);
  }
  /** The process dies before or after the history's commit, and the next one goes on. */
  async function mayCrash(step: () => Promise<unknown>) {
    const when = random.pick(['before', 'after', 'never', 'never']);
    trace.push(`killed ${when}`);
    if (when !== 'never')
      follow.mockImplementationOnce(async function (this: HistoryTable) {
        if (when === 'after') await this.follow();
        throw new Error('killed');
      });
    await step().catch((error) => expect(error.message).toContain('killed'));
    follow.mockReset();
    await each.pass({});
  }

  function rowsOf(): Row[] {
    const some = () => IDS.filter(() => random.chance(0.4));
    const ids = [random.pick(IDS), ...some(), ...some()];
    return (kind.SequenceBy ? ids : [...new Set(ids)]).map((id) => ({
      id,
      seq: kind.DeleteWhen ? random.pick([1, 2, 3, 8, 9, 10, 11, 20, 100]) : 1,
      op: kind.DeleteWhen && random.chance(0.3) ? 'D' : 'U',
      v: random.pick(['a', 'b', 'c']),
    }));
  }
  const textOf = (rows: Row[]) => `id,seq,op,v\n${rows.map((row) => `${Object.values(row).join()}\n`).join('')}`;
  const sent = new Set<string>();
  const steps = {
    async deliver() {
      const isBacklog = kind.PullMode === 'incremental' && random.chance(0.4);
      const letter = kind.SourceOrder ? random.pick(['a', 'b', 'c']) : 'a';
      const added = Array.from({ length: isBacklog ? 3 : 1 }, (_, n): File => {
        let rows = rowsOf();
        // The same rows again are a duplicate.
        while (
          sent.has(
            rows
              .map((row) => textOf([row]))
              .sort()
              .join(),
          )
        )
          rows = rowsOf();
        sent.add(
          rows
            .map((row) => textOf([row]))
            .sort()
            .join(),
        );
        const name = kind.PullMode === 'snapshot' ? 'a.csv' : `${letter}${100 + files.length + n}.csv`;
        return { name, run: '', rows };
      });
      trace.push(JSON.stringify(added.map(({ name, rows }) => `${name} ${textOf(rows).slice(12)}`)));
      await mayCrash(() => each.deliver(Object.fromEntries(added.map(({ name, rows }) => [name, textOf(rows)]))));
      const run = (await each.runs()).at(-1)!.id;
      for (const file of added) {
        files.push({ ...file, run });
        note();
      }
    },
    async rule() {
      const file = random.pick(files);
      trace.push(`${file.name} ${files.indexOf(file)} ${file.isRejected ? 'in' : 'out'}`);
      const names = kind.PullMode === 'incremental' ? [file.name] : undefined;
      await mayCrash(() => each.ruleOn(file.isRejected ? 'approved' : 'rejected', { runIds: [file.run], names }));
      file.isRejected = !file.isRejected;
      note();
    },
    rebuild: () => mayCrash(() => each.rebuild()),
    async upkeep() {
      if (!kind.PartitionBy) await each.other.optimize();
      await each.other.vacuum();
      await each.other.expireLog();
    },
  };

  for (let count = 0; count < STEPS; count++) {
    const step =
      count < 2 ? 'deliver' : random.pick(['deliver', 'deliver', 'rule', 'rule', 'rule', 'rebuild', 'upkeep'] as const);
    trace.push(step);
    await steps[step]();
    const where = `seed ${seed}: ${trace.join(' | ')}`;
    expect((await each.pass({})).reports, where).toEqual({});
    const row = "concat_ws(' ', id, seq, op, v)";
    if (kind.Mode !== 'append') expect(await each.rows(row), where).toEqual(stateOf(kind, files));
    if (kind.KeepHistory === false) continue;

    const history = await each.rows(
      `[abs(SYSTEMSTATETIMESTAMP)::VARCHAR, id, if(SYSTEMSTATETIMESTAMP > 0, ${row}, NULL)]`,
      'his_orders',
    );
    const live = new Map<string, string | null>();
    const found = new Map<string, string[]>();
    for (const [stamp, id, text] of history as [string, string, string | null][]) {
      expect(live.get(id) ?? null, where).not.toBe(text);
      live.set(id, text);
      found.set(stamp, [...live.values()].filter((each) => each !== null).sort());
    }
    expect([...found.values()], where).toEqual(states);
  }
}

it.each(
  KINDS.flatMap((kind, index) =>
    Array.from({ length: SEEDS }, (_, n) => ({ kind, seed: 1 + index + n * KINDS.length })),
  ),
)('the table and its history follow the model in $kind, with the seed $seed', ({ kind, seed }) => play(kind, seed));
