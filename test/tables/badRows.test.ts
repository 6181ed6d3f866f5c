import { describe, expect, it, vi } from 'vitest';
import { BadRowsTable } from '../../src/tables/badRowsTable.js';
import { Random } from '../simulation/random.js';
import { workbookOf, zipOf } from '../support/workbooks.js';
import { makeLake, query, typed } from './lake.js';
import { supplier } from './pulls.js';

const Columns = [
  { SourceColumn: 'id', SourceDataType: 'int', IsPrimaryKey: true },
  { SourceColumn: 'n', SourceDataType: 'int' },
];
const INCREMENTAL = { PullMode: 'incremental', Columns };
const csv = (...rows: string[]) => ['id,n', ...rows, ''].join('\n');
const good = (amount: number, from = 100) => Array.from({ length: amount }, (_, n) => `${from + n},1`);
const THREE = csv('1,1', '2,x', '3', '4,4,4', '5,5');

function setUp(settings: object = {}) {
  const each = supplier({ ...INCREMENTAL, ...settings });
  const bad = async (select = `concat_ws('|', _source_file, line, "column", reason, raw)`) =>
    each.table().some((path) => path.startsWith('orders_bad_rows/')) ? each.rows(select, 'orders_bad_rows') : [];
  return { ...each, bad };
}

describe('a delivery with bad rows', () => {
  it('is quarantined with all of them counted, and loads without them once it is approved', async () => {
    const { deliver, rule, rows, bad, table, runs } = setUp();
    const { reports, failedChecks } = await deliver({ 'a.csv': THREE });
    expect([failedChecks, table()]).toEqual([['BadRows'], []]);
    expect(reports.quarantined).toContain(
      '3 of 5 rows are bad: 1 row where "n" does not fit the type integer (first in a.csv, line 3, a value shaped "a"); ' +
        '1 row where there are too few cells (first in a.csv, line 4); 1 row where there are too many cells (first in a.csv, line 5).',
    );
    expect((await rule('approved')).reports).toEqual({ rows_dropped: expect.stringContaining('3 bad rows') });
    expect(await rows('id')).toEqual([1, 5]);
    expect(await bad()).toEqual([
      'a.csv|3|n|does not fit the type integer|2,x',
      'a.csv|4|there are too few cells|3',
      'a.csv|5|there are too many cells|4,4,4',
    ]);
    expect(await bad('DISTINCT _run_id')).toEqual([(await runs())[0].id]);
  });

  it('has a row with two faults counted under both, and stored once', async () => {
    const { deliver, rule, bad } = setUp();
    expect((await deliver(csv('1,1', 'x,y', '3,3'))).reports.quarantined).toMatch(
      /1 of 3 rows is bad: .*"id".*; .*"n"/,
    );
    await rule('approved');
    expect(await bad('"column"')).toEqual(['id']);
  });

  it.each([
    [2, true],
    [1, false],
    ['0.2%', true],
    ['0.1 %', false],
  ])('under MaxBadRows: %s is loaded: %s', async (MaxBadRows, isLoaded) => {
    const { reports } = await setUp({ MaxBadRows }).deliver(csv(...good(998), '1,x', '2,y'));
    expect(Object.keys(reports)).toEqual([isLoaded ? 'rows_dropped' : 'quarantined']);
  });

  it.each([csv('1,x', '2'), csv(',1', ',2')])('and no good row is never loaded: %j', async (text) => {
    const { deliver, rule, table, runs } = setUp({ MaxBadRows: '100%', AllowEmpty: true });
    expect((await deliver(text)).reports).toEqual({ load_failed: expect.stringContaining('no good row') });
    await rule('rejected');
    await expect(rule('approved', (await runs())[0].id)).rejects.toThrow('no good row');
    expect(table()).toEqual([]);
  });

  it('gives way to a corrected file, and to --skip-unreadable', async () => {
    const { deliver, pass, rows, bad } = setUp();
    await deliver({ 'a.csv': THREE });
    expect((await deliver({ 'a.csv': csv('1,1', '2,2') })).reports).toEqual({});
    await deliver({ 'b.csv': csv('3,3', '4,x'), 'c.csv': csv('5,5') });
    expect((await pass({ skipUnreadable: true })).reports).toEqual({});
    expect([await rows('id'), await bad()]).toEqual([[1, 2, 5], []]);
  });

  it('shows the evidence of the other checks too, since an approval skips them', async () => {
    const { deliver } = setUp({ PullMode: 'snapshot' });
    await deliver(csv(...good(50)));
    expect((await deliver(csv('1,1', '2'))).failedChecks).toEqual(['BadRows', 'Shrink']);
  });

  it('is not covered by an approval of fewer', async () => {
    const { deliver, change, rule, rows } = setUp();
    await deliver(csv('1,1', '2,x', '3,300'));
    change({ Columns: [Columns[0], { SourceColumn: 'n', SourceDataType: 'byte' }] });
    expect((await rule('approved')).reports.quarantined).toContain('2 of 3 rows are bad');
    await rule('approved');
    expect(await rows('id')).toEqual([1]);
  });

  it('stays approved when the same snapshot is pulled again', async () => {
    const { deliver, rule, pass, bad } = setUp({ PullMode: 'snapshot' });
    await deliver(THREE);
    await rule('approved');
    expect(Object.keys((await pass()).reports)).toEqual(['rows_dropped']);
    expect(await bad()).toHaveLength(3);
  });

  it('is judged by the rows around it, also if it is the first', async () => {
    const { deliver, rows, bad } = setUp({ MaxBadRows: 2 });
    await deliver({ 'a.csv': csv('1', '2,2', '3,3'), 'b.csv': csv('4,4,', '5,5', '6,6') });
    expect([await rows('id'), await bad('raw')]).toEqual([
      [2, 3, 5, 6],
      ['1', '4,4,'],
    ]);
  });
});

it('keeps the bad rows of every format, with their place and text', async () => {
  const { deliver, bad, rows } = setUp({ MaxBadRows: 1, JsonCorruptRecordsMode: 'DROPMALFORMED' });
  await deliver({
    'a.jsonl': '{"id":1,"n":1}\n{"id":2,"n":"x"}\n{oops\n{"n":3}\n',
    'b.xml': '<r>\n<o><id>3</id><n>3</n></o>\n<o><id>4</id><n>x</n></o>\n</r>',
    'c.xlsx': await workbookOf([
      {
        name: 'S',
        rows: [
          ['id', 'n'],
          [5, 5],
          [6, 'x'],
        ],
      },
    ]),
    'd.zip': await zipOf({ '1.csv': csv('7,7'), '2.csv': csv('8,8', '9,x') }),
  });
  expect(await rows('id')).toEqual([1, 3, 5, 7, 8]);
  expect(await bad("concat_ws('|', _source_file, line, raw)")).toEqual([
    'a.jsonl|2|{"id":2,"n":"x"}',
    'a.jsonl|3|{oops',
    'a.jsonl|4|{"n":3}',
    'b.xml|3|{"id":"4","n":"x"}',
    'c.xlsx|3|6,x',
    'd.zip|3|9,x',
  ]);
  expect((await bad("_source_file || ' ' || reason")).at(-1)).toBe(
    'd.zip does not fit the type integer (member "2.csv", line 3)',
  );
});

describe('a rebuild', () => {
  it('takes as many bad rows as a delivery was accepted with, and no more', async () => {
    const { deliver, change, rebuild, bad, rows } = setUp({ MaxBadRows: 1 });
    await deliver(csv('1,1', '2,x', '3,300'));
    change({ MaxBadRows: null });
    await rebuild();
    expect(await bad('raw')).toEqual(['2,x']);
    change({ MaxBadRows: null, Columns: [Columns[0], { SourceColumn: 'n', SourceDataType: 'byte' }] });
    await expect(rebuild()).rejects.toThrow(/2 of 3 rows are bad.*raise MaxBadRows/);
    change({ Columns: [Columns[0], { SourceColumn: 'n', SourceDataType: 'string' }] });
    await rebuild();
    expect([await rows('id'), await bad()]).toEqual([[1, 2, 3], []]);
  });
});

describe('without a ledger', () => {
  it('refuses bad rows beyond the limit, and keeps the others', async () => {
    const { read } = typed({ id: 'integer', n: 'integer' });
    const lake = makeLake({ read });
    await expect(lake.load(THREE)).rejects.toThrow('3 of 5 rows are bad');
    await lake.load(THREE, { read: { ...read, maxBadRows: { rows: 3 } } });
    expect((await query(lake.store, 'Tables/t_bad_rows', 'raw')).flat()).toEqual(['2,x', '3', '4,4,4']);
    expect(lake.dataFiles()).toHaveLength(1);
  });

  it('leaves another table of that name alone', async () => {
    const lake = makeLake(typed({ id: 'integer', n: 'integer' }, 'id'));
    await lake.load(csv('1,1'), { name: 't_bad_rows' });
    await lake.load(csv('2,2'), { mode: 'overwrite' });
    await expect(lake.load(csv('3,3', ',4'))).rejects.toThrow('that is another table');
    expect([await lake.rows('id'), await query(lake.store, 'Tables/t_bad_rows', 'id')]).toEqual([[[2]], [[1]]]);
  });
});

const KINDS = [
  { Mode: 'append' },
  { Mode: 'append', OnSameName: 'append' },
  { Mode: 'merge', Checks: { Order: 'off' } },
  { PullMode: 'snapshot', Mode: 'overwrite', BronzeSkipIfSourceUnchanged: true },
  { PullMode: 'snapshot', Mode: 'append', BronzeSkipIfSourceUnchanged: true },
] as Record<string, unknown>[];
const SEEDS = Number(process.env.MODEL_SEEDS ?? 1);

it.each(
  KINDS.flatMap((kind, index) =>
    Array.from({ length: SEEDS }, (_, n) => ({ kind, seed: 1 + index + n * KINDS.length })),
  ),
)('loaded and bad rows add up to the files in $kind, with the seed $seed', async ({ kind, seed }) => {
  const random = new Random(seed);
  const each = setUp({ MaxBadRows: 1, ...kind });
  const delivered: { name: string; run: string; good: string[]; bad: string[]; isRejected?: boolean }[] = [];
  const follow = vi.spyOn(BadRowsTable.prototype, 'follow');
  /** The process dies between the two commits, and the next one goes on. */
  async function mayCrash(step: () => Promise<unknown>) {
    if (random.chance(0.4)) follow.mockRejectedValueOnce(new Error('killed'));
    await step().catch((error) => expect(error.message).toContain('killed'));
    follow.mockReset();
    return each.pass({});
  }
  const steps = {
    async deliver() {
      const [name, id] = [kind.PullMode ? 'a.csv' : random.pick(['a.csv', 'b.csv']), 10 * delivered.length];
      const rows = { good: good(2, id), bad: [`${id + 5},x`, `${id + 6}`, `,${id}`].filter(() => random.chance(0.5)) };
      const { reports } = await mayCrash(() => each.deliver({ [name]: csv(rows.good[0], ...rows.bad, rows.good[1]) }));
      if (reports.quarantined) await mayCrash(() => each.rule('approved'));
      delivered.push({ name, run: (await each.runs()).at(-1)!.id, ...rows });
    },
    async rule() {
      const file = random.pick(delivered);
      await mayCrash(() => each.rule(file.isRejected ? 'approved' : 'rejected', file.run));
      file.isRejected = !file.isRejected;
    },
    rebuild: () => mayCrash(() => each.rebuild()),
  };
  const trace: string[] = [];
  for (let count = 0; count < 12; count++) {
    const step =
      count < 2 ? 'deliver' : random.pick(['deliver', 'deliver', 'rule', 'rule', 'rule', 'rebuild'] as const);
    trace.push(step);
    await steps[step]();
    const accepted = delivered.filter(({ isRejected }) => !isRejected);
    const isAppended = kind.OnSameName ?? (kind.PullMode && kind.Mode === 'append');
    const standing = accepted.filter(
      (file) => isAppended || accepted.findLast(({ name }) => name === file.name) === file,
    );
    const tagged = (files: typeof delivered, key: 'good' | 'bad') =>
      files.flatMap((file) => file[key].map((row) => `${file.run} ${row}`)).sort();
    expect(
      [await each.rows("_run_id || ' ' || id || ',' || n"), await each.bad("_run_id || ' ' || raw")],
      trace.join(' '),
    ).toEqual([tagged(kind.Mode === 'merge' ? accepted : standing, 'good'), tagged(standing, 'bad')]);
  }
  follow.mockRestore();
});
