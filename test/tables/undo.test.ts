import { readdirSync, rmSync, utimesSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { DeltaLog } from '../../src/tables/delta/log.js';
import { supplier } from './pulls.js';

const APPEND = { PullMode: 'incremental' };
const MERGE = { ...APPEND, Mode: 'merge', UpsertKeyColumns: 'id' };
const ROW = 'concat(id, v)';

async function loaded(settings: object, ...deliveries: Record<string, string>[]) {
  const each = supplier(settings);
  for (const files of deliveries) await each.deliver(files);
  const runs = await each.runs();
  return { ...each, ids: runs.map(({ id }) => id), landed: runs.map(({ files }) => `lake/${files[0].destination}`) };
}
const many = (rows: number, v = 'a') => `id,v\n${Array.from({ length: rows }, (_, n) => `${n},${v}\n`).join('')}`;

it('gives each row its run, also after a rebuild', async () => {
  const { rows, ids, rebuild, pass } = await loaded(APPEND, { 'a.csv': 'id,v\n1,a\n' }, { 'b.csv': 'id,v\n2,b\n' });
  expect([await rows('_run_id'), (await pass()).reports]).toEqual([ids, {}]);
  await rebuild();
  expect(await rows('_run_id')).toEqual(ids);
});

describe('a table that a notebook has filled', () => {
  async function switchedOn(columns: string[], row: string) {
    const each = supplier({ ...APPEND, LoadTable: false });
    await each.deliver({ 'a.csv': 'id,v\n1,a\n' });
    await each.other.create(columns, row);
    each.change({ LoadTable: true });
    await each.deliver({ 'b.csv': 'id,v\n2,b\n' });
    await each.deliver({ 'c.csv': 'id,v\n3,c\n' });
    return { ...each, ids: (await each.runs()).map(({ id }) => id) };
  }

  it('gets no earlier run again, and keeps its rows through every ruling', async () => {
    const { rows, rule, ids, pass } = await switchedOn(['id', 'v', '_source_file', '_run'], "('1', 'a', 'a.csv', 'r')");
    expect([(await pass()).reports, await rows(ROW)]).toEqual([{}, ['1a', '2b', '3c']]);
    await rule('rejected', ids[1]);
    await rule('rejected', ids[0]);
    expect(await rows(ROW)).toEqual(['1a', '3c']);
    await rule('approved', ids[0]);
    expect(await rows(ROW)).toEqual(['1a', '3c']);
  });

  it('is rebuilt only by force', async () => {
    const { rows, rebuild } = await switchedOn(['id', 'v', '_source_file'], "('1', 'a', 'a.csv'), ('9', 'z', 'z.csv')");
    await expect(rebuild()).rejects.toThrow(
      /has 4 rows, and a rebuild gives it 3\. It removes 2 rows that another program wrote\..* --rebuild --force$/,
    );
    expect(await rows(ROW)).toEqual(['1a', '2b', '3c', '9z']);
    await rebuild({ force: true });
    expect(await rows(ROW)).toEqual(['1a', '2b', '3c']);
  });
});

describe('a rejection', () => {
  it("restores another program's row that a merge updated, also after VACUUM", async () => {
    const { other, deliver, rule, runs, rows } = supplier(MERGE);
    await other.create(['id', 'v', 'note'], "('1', 'theirs', 'x'), ('2', 'theirs', 'y')");
    await deliver({ 'a.csv': 'id,v\n1,ours\n3,ours\n' });
    await other.update('note', "'later'", "id = '1'");
    await other.vacuum();
    await rule('rejected', (await runs())[0].id);
    expect(await rows('concat(id, v, note, _run_id)')).toEqual(['1theirslater', '2theirsy']);
  });

  it('keeps a row that another program appends meanwhile', async () => {
    const { other, rule, rows, ids } = await loaded(APPEND, { 'a.csv': 'id,v\n1,a\n' }, { 'b.csv': 'id,v\n2,b\n' });
    const create = vi.spyOn(DeltaLog.prototype, 'create').mockImplementationOnce(async function (...args) {
      create.mockRestore();
      await other.append("'9' AS id, 'z' AS v");
      return this.create(...args);
    });
    await rule('rejected', ids[1]);
    expect(await rows(ROW)).toEqual(['1a', '9z']);
  });

  it('reads nothing under newer settings, and nor does the approval after it', async () => {
    const Columns = [{ SourceColumn: 'day', SourceDataType: 'date' }];
    const { change, rule, rows, ids, rebuild } = await loaded(
      { ...APPEND, Columns, Dateformat: 'dd/MM/yyyy' },
      { 'a.csv': 'day\n03/04/2026\n' },
      { 'b.csv': 'day\n05/06/2026\n' },
    );
    change({ Dateformat: 'MM/dd/yyyy' });
    await rule('rejected', ids[1]);
    expect(await rows('day::VARCHAR')).toEqual(['2026-04-03']);
    await rule('approved', ids[1]);
    expect(await rows('day::VARCHAR')).toEqual(['2026-04-03', '2026-06-05']);
    await rebuild();
    expect(await rows('day::VARCHAR')).toEqual(['2026-03-04', '2026-05-06']);
  });

  it.each([APPEND, MERGE, { Mode: 'overwrite', PullMode: 'incremental' }])(
    'needs no landed file with %j',
    async (mode) => {
      const { rule, rows, ids, landed, remove } = await loaded(
        mode,
        { 'a.csv': 'id,v\n1,a\n' },
        { 'a.csv': 'id,v\n1,b\n' },
      );
      remove(...landed);
      await rule('rejected', ids[1]);
      expect(await rows(ROW)).toEqual(['1a']);
    },
  );

  it('is refused once the rows that it would put back are gone', async () => {
    const { rule, rows, ids, remove, runs } = await loaded(
      MERGE,
      { 'a.csv': 'id,v\n1,a\n' },
      { 'b.csv': 'id,v\n1,b\n' },
    );
    remove('lake/Tables/orders/_landfall_replaced');
    await expect(rule('rejected', ids[1])).rejects.toThrow(
      /not rejected, and the table stays as it is\. The rows that it replaced would be lost/,
    );
    expect([await rows(ROW), (await runs())[1].state]).toEqual([['1b'], 'loaded']);
  });

  it('of several runs undoes each in the mode of its load', async () => {
    const { change, deliver, rule, rows, runs } = await loaded(
      APPEND,
      { 'a.csv': 'id,v\n1,a\n' },
      { 'b.csv': 'id,v\n2,b\n' },
    );
    change(MERGE);
    await deliver({ 'c.csv': 'id,v\n1,c\n2,c\n' });
    await rule('rejected', ...(await runs()).slice(1).map(({ id }) => id));
    expect(await rows(ROW)).toEqual(['1a']);
  });

  it('takes away the columns that only its files had', async () => {
    const { rule, rows, ids, deliver } = await loaded(
      APPEND,
      { 'a.csv': 'id,v\n1,a\n' },
      { 'b.csv': 'id,v,oops\n2,b,x\n' },
    );
    await rule('rejected', ids[1]);
    expect((await deliver({ 'c.csv': 'id,v\n3,c\n' })).reports).toEqual({});
    await expect(rows('oops')).rejects.toThrow('oops');
  });

  it('is completed from the table if the ledger never got it', async () => {
    const { rule, rows, ids, backUp, pass, runs, project } = await loaded(
      MERGE,
      { 'a.csv': 'id,v\n1,a\n' },
      { 'b.csv': 'id,v\n1,b\n' },
    );
    const restore = backUp();
    const manifests = project
      .list('lake/Files')
      .filter((path) => path.includes('_tracking'))
      .map((path) => [`lake/Files/${path}`, project.read('lake/Files', path)]);
    await rule('rejected', ids[1]);
    restore();
    for (const [path, text] of manifests) project.write(path, text);
    expect([(await pass()).reports, await rows(ROW), (await runs())[1].state]).toEqual([{}, ['1a'], 'rejected']);
  });

  describe('of an overwrite', () => {
    it('gives back the table that another program had made', async () => {
      const { other, deliver, rule, runs, rows } = supplier();
      await other.create(['id', 'v'], "('1', 'theirs')");
      await deliver('id,v\n2,ours\n');
      await rule('rejected', (await runs())[0].id);
      expect(await rows(ROW)).toEqual(['1theirs']);
    });

    it.each([false, true])(
      'keeps rows that were added since, and skips a rejected delivery (VACUUM: %s)',
      async (isVacuumed) => {
        const { other, rule, rows, ids } = await loaded(
          {},
          ...['a', 'b', 'c', 'd'].map((v) => ({ 'orders.csv': `id,v\n1,${v}\n` })),
        );
        await other.append("'9' AS id, 'z' AS v");
        if (isVacuumed) await other.vacuum();
        await rule('rejected', ids[3]);
        expect(await rows(ROW)).toEqual(['1c', '9z']);
        await rule('rejected', ids[1]);
        await rule('rejected', ids[2]);
        expect(await rows(ROW)).toEqual(['1a', '9z']);
      },
    );
  });
});

describe('an approval', () => {
  it.each([APPEND, MERGE, {}])('leaves out a row that was deleted before the rejection, with %j', async (mode) => {
    const { other, rule, rows, ids, remove, landed } = await loaded(mode, { 'a.csv': 'id,v\n1,a\n2,a\n' });
    await other.delete("id = '1'");
    await rule('rejected', ids[0]);
    remove(...landed);
    await rule('approved', ids[0]);
    expect(await rows(ROW)).toEqual(['2a']);
  });

  it('applies a MergeCondition in the order of the deliveries', async () => {
    const mode = { ...APPEND, Mode: 'merge', MergeCondition: 'src.id = tgt.id AND src.v >= tgt.v' };
    const { rule, rows, ids } = await loaded(mode, { 'a.csv': 'id,v\n1,b\n2,b\n' }, { 'b.csv': 'id,v\n1,c\n2,a\n' });
    await rule('rejected', ids[0]);
    await rule('approved', ids[0]);
    expect(await rows(ROW)).toEqual(['1c', '2a', '2b']);
  });
});

describe('a rebuild', () => {
  it("keeps another program's row that a merge has replaced, for a later rejection", async () => {
    const { other, deliver, rebuild, rule, runs, rows } = await loaded(MERGE, { 'a.csv': 'id,v\n1,a\n' });
    await other.append("'9' AS id, 'x' AS v");
    await deliver({ 'b.csv': 'id,v\n9,b\n' });
    await rebuild();
    await rule('rejected', (await runs())[1].id);
    expect(await rows(ROW)).toEqual(['1a', '9x']);
  });

  it('brings back a deleted row only by force, and never unasked', async () => {
    const { other, rebuild, rows, pass, remove, rule, ids } = await loaded(
      APPEND,
      { 'a.csv': 'id,v\n1,a\n2,a\n' },
      { 'b.csv': 'id,v\n3,b\n' },
    );
    await other.delete("id = '1'");
    await rule('rejected', ids[1]);
    expect(await rows(ROW)).toEqual(['2a']);
    await expect(rebuild()).rejects.toThrow('It undoes that for the rows of a.csv, and brings back 1 row.');
    remove('lake/Tables/orders');
    expect((await pass()).reports.load_failed).toMatch(/is not rebuilt unasked.*--rebuild --force/);
    expect([(await rebuild({ force: true })).reports, await rows(ROW)]).toEqual([{}, ['1a', '2a']]);
    expect((await rebuild()).ok).toBe(true);
  });

  it('needs no force once a later delivery has replaced what was changed', async () => {
    const { other, rebuild, rows, deliver } = await loaded(MERGE, { 'a.csv': 'id,v\n1,a\n' });
    await other.update('v', "'x'", 'true');
    await deliver({ 'b.csv': 'id,v\n1,b\n' });
    expect([(await rebuild()).reports, await rows(ROW)]).toEqual([{}, ['1b']]);
  });

  it('that nobody asked for reads each delivery as it was read before', async () => {
    const { change, remove, pass, rows } = await loaded({ ...APPEND, SkipRows: '^9' }, { 'a.csv': 'id,v\n1,a\n9,a\n' });
    change({ SkipRows: '^1' });
    remove('lake/Tables/orders');
    await pass();
    expect(await rows(ROW)).toEqual(['1a']);
  });

  it('lists the loaded deliveries that it would drop', async () => {
    const columns = (...names: string[]) => ({ Columns: names.map((SourceColumn) => ({ SourceColumn })) });
    const { change, rebuild, rows, deliver, ids } = await loaded(
      { ...APPEND, ...columns('id', 'v') },
      { 'a.csv': 'id,v\n1,a\n2,a\n' },
    );
    change({ Columns: ['id', 'v', { SourceColumn: 'w', IsPrimaryKey: true }] });
    await deliver({ 'b.csv': 'id,v,w\n3,b,c\n' });
    await expect(rebuild({ skipUnreadable: true })).rejects.toThrow(
      `cannot be read:\n  a.csv of the run ${ids[0]} (2 rows): `,
    );
    expect(await rows(ROW)).toEqual(['1a', '2a', '3b']);
    await rebuild({ skipUnreadable: true, force: true });
    expect(await rows(ROW)).toEqual(['3b']);
  });
});

describe('table_changed', () => {
  it('is not raised by appends, OPTIMIZE, VACUUM or properties', async () => {
    const { other, pass } = await loaded(APPEND, { 'a.csv': 'id,v\n1,a\n' }, { 'b.csv': 'id,v\n2,b\n' });
    await other.append("'9' AS id");
    await other.optimize();
    await other.vacuum();
    await other.setProperties({ owner: 'sales' });
    expect((await pass()).reports).toEqual({});
  });

  it('outlasts loads, ends with an approval, and comes again for the next change', async () => {
    const { other, pass, deliver, ruleOn } = await loaded(APPEND, { 'a.csv': 'id,v\n1,a\n2,a\n' });
    await other.delete("id = '1'");
    expect((await deliver({ 'b.csv': 'id,v\n3,b\n' })).reports.table_changed).toContain('DELETE in version 1');
    await ruleOn('approved', { report: 'table_changed' });
    expect((await pass()).reports).toEqual({});
    await other.update('v', "'x'", "id = '2'");
    expect((await pass()).reports.table_changed).toContain('UPDATE in version 3');
  });

  it('names a data file that is gone, and a rebuild repairs that', async () => {
    const { project, pass, rebuild, rows } = await loaded(
      { ...APPEND, IdentityColumn: 'n' },
      { 'a.csv': 'id,v\n1,a\n' },
      { 'b.csv': 'id,v\n2,b\n' },
    );
    const name = readdirSync(project.path('lake/Tables/orders')).find((each) => each.endsWith('.parquet'))!;
    rmSync(project.path('lake/Tables/orders', name));
    expect((await pass()).reports.table_changed).toContain(`lacks 1 data file: ${name}`);
    expect([(await rebuild()).reports, await rows(ROW)]).toEqual([{}, ['1a', '2b']]);
  });
});

describe('a correction', () => {
  it('that has lost most rows is quarantined', async () => {
    const { deliver, rows } = await loaded(APPEND, { 'a.csv': many(1000) });
    expect((await deliver({ 'a.csv': many(3) })).reports.quarantined).toContain(
      'a.csv has 3 rows, and the file that it corrects had 1000.',
    );
    expect(await rows('count(*)')).toEqual(['1000']);
  });

  it.each([MERGE, { ...MERGE, PullMode: 'snapshot' }, { ...APPEND, Mode: 'merge', MergeCondition: 'src.id = tgt.id' }])(
    'replaces the rows without a key, with %j',
    async (mode) => {
      const { rows, rebuild, rule, ids } = await loaded(
        mode,
        { 'a.csv': 'id,v\n1,a\n,x\n,y\n' },
        { 'a.csv': 'id,v\n1,b\n,x\n,z\n' },
      );
      expect(await rows(ROW)).toEqual(['1b', 'x', 'z']);
      await rebuild();
      expect(await rows(ROW)).toEqual(['1b', 'x', 'z']);
      await rule('rejected', ids[1]);
      expect(await rows(ROW)).toEqual(['1a', 'x', 'y']);
    },
  );
});

it.each(['overwrite', 'append', 'merge'])(
  'keeps the types of a table that it did not create, in Mode %s',
  async (Mode) => {
    const Columns = [
      { SourceColumn: 'id', SourceDataType: 'int', IsPrimaryKey: true },
      { SourceColumn: 'v', SourceDataType: 'decimal(5,2)' },
      { SourceColumn: 'n', SourceDataType: 'int' },
    ];
    const { other, deliver, rows, rebuild } = supplier({ Mode, Columns });
    await other.create(['id', 'v'], "('007', '1.5')");
    await deliver('id,v,n\n007,2.5,1\n');
    await deliver('id,v,n\n007,3.5,2\n');
    const found = () => rows('max(concat_ws(chr(32), typeof(id), id, typeof(v), v, typeof(n)))');
    expect(await found()).toEqual(['VARCHAR 007 VARCHAR 3.5 INTEGER']);
    await rebuild({ force: true });
    expect(await found()).toEqual(['VARCHAR 007 VARCHAR 3.5 INTEGER']);
  },
);

it('deletes replaced rows after KeepLandedDays', async () => {
  const { project, pass, change, table } = await loaded(
    MERGE,
    ...['a', 'b', 'c'].map((v) => ({ [`${v}.csv`]: `id,v\n1,${v}\n` })),
  );
  const replaced = () => table().filter((path) => path.includes('_landfall_replaced'));
  const [old, recent] = replaced();
  utimesSync(project.path('lake/Tables', old), 0, 0);
  change({ KeepLandedDays: 30 });
  await pass();
  expect(replaced()).toEqual([recent]);
});
