import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { copyTable } from '../../src/tables/copyTable.js';
import { makeLake, query, typed } from '../tables/lake.js';
import { python } from './python.js';

type Lake = ReturnType<typeof makeLake>;

const deleteCommits = (lake: Lake, below: number) =>
  lake
    .files()
    .filter((path) => Number(/(\d{20})\.json$/.exec(path)?.[1]) < below)
    .forEach((path) => rmSync(join(lake.folder, path)));

describe('deltalake reads', () => {
  it('an identity column that was added later, and its own appends are numbered too', async () => {
    const lake = makeLake({ identityColumn: 'n' });
    await lake.load('id\na\n', { identityColumn: undefined });
    await lake.load('id\nb\n');
    python(lake.folder, `write_deltalake(path, pa.table({'id': ['c']}), mode='append', schema_mode='merge')`);
    await lake.load('id\nd\n');
    expect(python(lake.folder, `result = [f'{n}{id}' for n, id in rows('n', 'id')]`)).toEqual(['1a', '2b', '3c', '4d']);
  });

  it('every type, and skips no file that it needs', async () => {
    const types = { id: 'integer', s: 'string', l: 'long', m: 'decimal(38,2)', f: 'float', d: 'double' } as const;
    const lake = makeLake(typed({ ...types, b: 'boolean', day: 'date', moment: 'timestamp', y: 'byte' }));
    const header = 'id,s,l,m,f,d,b,day,moment,y\n';
    const [long, emoji, wide] = [`${'z'.repeat(50)}1`, '😀'.repeat(40), 'é'.repeat(400)];
    const money = '123456789012345678901234567890.12';
    await lake.load(
      `${header}1,${long},9007199254740993,${money},1.1,0.1,true,2026-03-02,2026-03-02T06:00:00.123456+01:00,-1\n`,
    );
    await lake.load(`${header}2,${emoji},,-0.25,,NaN,false,0001-01-01,,\n3,a,,,,5,,,,\n`);
    await lake.load(`${header}4,${wide},,,,,,,,\n`);
    const found = python(
      lake.folder,
      `
      first = [str(value) for value in rows('id', 'l', 'm', 'd', 'b', 'day', 'moment', 'y', '_source_file')[0]]
      moment = dt.datetime(2026, 3, 2, 5, 0, 0, 123456, utc)
      filters = [('s', '=', '${long}'), ('l', '=', 9007199254740993), ('m', '=', Decimal('${money}')), ('moment', '>=', moment),
                 ('b', '=', True), ('f', '>', 1), ('s', '=', '${emoji}'), ('m', '<', Decimal('0')), ('d', '=', 5), ('s', '=', '${wide}')]
      queries = ["s = '${long}'", "l = 9007199254740993", "m > 1", "moment >= '2026-03-02T05:00:00.123456Z'", "b", "f > 1",
                 "s = '${emoji}'", "m < 0", "d = 5", "s = '${wide}'"]
      protocol = DeltaTable(path).protocol()
      result = [first, [ids(query) for query in queries], [[row[0] for row in rows('id', filters=[each])] for each in filters],
                [protocol.min_reader_version, protocol.min_writer_version]]`,
    );
    const ids = [[1], [1], [1], [1], [1], [1], [2], [2], [3], [4]];
    expect(found).toEqual([
      ['1', '9007199254740993', money, '0.1', 'True', '2026-03-02', '2026-03-02 05:00:00.123456+00:00', '-1', 'a.csv'],
      ids,
      ids,
      [1, 2],
    ]);
  });

  it('a column after those that have statistics, and the largest timestamp', async () => {
    const names = Array.from({ length: 40 }, (_, n) => `c${n}`);
    const lake = makeLake(typed({ id: 'timestamp', ...Object.fromEntries(names.map((name) => [name, 'string'])) }));
    await lake.load(`id,${names}\n9999-12-31T23:59:59.999999Z,${names}\n`);
    const filters = `[('c39', '=', 'c39'), ('id', '>', dt.datetime(9999, 1, 1, tzinfo=utc))]`;
    expect(python(lake.folder, `result = rows('c0', filters=${filters})`)).toEqual([['c0']]);
  });

  it('partition values of every kind', async () => {
    const columns = typed({
      id: 'integer',
      p: 'string',
      day: 'date',
      moment: 'timestamp',
      b: 'boolean',
      m: 'decimal(5,2)',
    });
    const lake = makeLake({ ...columns, partitionBy: ['p', 'day', 'moment', 'b', 'm'] });
    const texts = ['a/b', 'a b', '50%', '%2F', 'é=#?+*', '..', "it's"];
    const lines = texts.map((text, id) => `${id},${text},2026-03-02,2026-03-02T06:00:00.5Z,true,1.50\n`);
    await lake.load(`id,p,day,moment,b,m\n${lines.join('')}8,"",,,,\n`);
    expect(python(lake.folder, `result = [rows('id', 'p', 'day', 'moment', 'b', 'm'), ids("p = '50%'")]`)).toEqual([
      [
        ...texts.map((text, id) => [id, text, '2026-03-02', '2026-03-02 06:00:00.500000+00:00', true, '1.50']),
        [8, null, null, null, null, null],
      ],
      [2],
    ]);
  });

  it('each mode, new columns and an empty table, and then the checkpoint alone', async () => {
    const lake = makeLake({ partitionBy: ['p'] });
    await lake.load('id,p,v\n', { mode: 'overwrite' });
    await lake.load('id,p,v\n0,x,gone\n', { mode: 'overwrite' });
    await lake.load('id,p,v\n1,x,a\n2,,a\n', { mode: 'overwrite', once: { appId: 'app', after: 0, version: 4 } });
    await lake.load({ 'b.csv': 'id,p,v\n3,y,b\n', 'c.csv': 'id,p,v\n4,y,c\n' }, { separate: true });
    await lake.load({ 'b.csv': 'id,p,v\n3,y,fixed\n' }, { separate: true });
    await lake.load('id,p,v,New Column\n1,z,merged,n\n', { mode: 'merge', upsertKeys: ['id'] });
    await lake.load('id,p,v\n5,,snap\n', { mode: 'snapshot', snapshotKeys: ['p'] });
    const expected = [
      ['1', 'z', 'merged', 'n'],
      ['3', 'y', 'fixed', null],
      ['4', 'y', 'c', null],
      ['5', null, 'snap', null],
    ];
    const all = `rows('id', 'p', 'v', 'New_Column')`;
    const history = `[DeltaTable(path, version=n).to_pyarrow_table().num_rows for n in range(7)]`;
    expect(python(lake.folder, `result = [${all}, ${history}, len(DeltaTable(path).history())]`)).toEqual([
      expected,
      [0, 1, 2, 4, 4, 4, 4],
      7,
    ]);

    for (let version = 7; version <= 10; version++) await lake.load('id,p\n');
    deleteCommits(lake, 10);
    const [rows, txn, tombstones] = python(
      lake.folder,
      `
      table = DeltaTable(path)
      result = [${all}, table.transaction_version('app'), len(table.vacuum(0, enforce_retention_duration=False, dry_run=False))]`,
    );
    expect([rows, txn, tombstones]).toEqual([expected, 4, 4]);
    expect(await lake.rows('id, p, v, New_Column')).toEqual(expected);
  });

  it('nested columns, from a Parquet file and through a merge', async () => {
    const lake = makeLake({ mode: 'merge', upsertKeys: ['id'] });
    const file = join(lake.root, 'nested.parquet');
    python(
      file,
      `
      pq.write_table(pa.table({'id': [1, 2], 's': [{'a': 1, 'b': ['x']}, None], 'raw': [b'\\x00', None],
        'm': pa.array([[('k', 1)], None], pa.map_(pa.string(), pa.int32()))}), path)`,
    );
    await lake.load({ 'a.parquet': readFileSync(file) });
    await lake.load('id,v\n1,new\n', typed({ id: 'long', v: 'string' }));
    expect(python(lake.folder, `result = rows('id', 's', 'raw', 'm', 'v')`)).toEqual([
      [1, { a: 1, b: ['x'] }, "b'\\x00'", [['k', 1]], 'new'],
      [2, null, null, null, null],
    ]);
  });
});

describe('a table that deltalake wrote', () => {
  const WRITE = `
      def write(id, p, **options):
          data = pa.table({'id': [id], 'p': pa.array([p], pa.string()), 'moment': [dt.datetime(2026, 3, 2, 6, 0, id, 5, utc)], 'v': ['theirs']})
          write_deltalake(path, data, mode='append', partition_by=['p', 'moment'], **options)`;

  it.each(['one part', 'two parts'])(
    'is continued from a checkpoint of %s, and then by deltalake again',
    async (parts) => {
      const lake = makeLake(typed({ id: 'long', p: 'string', v: 'string' }, 'id'));
      python(
        lake.folder,
        `${WRITE}
      write(1, 'a b/5%', name='named', configuration={'delta.checkpointInterval': '2'})
      write(2, None, commit_properties=CommitProperties(app_transactions=[Transaction('theirs', 9)]))
      write(3, 'c')
      write(4, 'c')
      DeltaTable(path).delete('id = 3')
      DeltaTable(path).create_checkpoint()
      if '${parts}' == 'two parts':
          start = path + '/_delta_log/%020d.checkpoint' % 4
          whole = pq.read_table(start + '.parquet')
          for n, part in enumerate([whole[:3], whole[3:]]): pq.write_table(part, start + '.%010d.%010d.parquet' % (n + 1, 2))
          os.remove(start + '.parquet')
          open(path + '/_delta_log/_last_checkpoint', 'w').write(json.dumps({'version': 4, 'size': len(whole), 'parts': 2}))`,
      );
      deleteCommits(lake, 4);
      expect(await lake.load('id,p,v\n1,a b/5%,ours\n2,,ours\n', { mode: 'merge' })).toMatchObject({
        rows: 2,
        version: 5,
      });
      await lake.load('id,p,v\n5,d,ours\n');
      deleteCommits(lake, 6);
      const found = python(
        lake.folder,
        `
      DeltaTable(path).update(new_values={'v': 'again'}, predicate='id = 5')
      DeltaTable(path).optimize.compact()
      result = [rows('id', 'p', 'moment', 'v'), DeltaTable(path).transaction_version('theirs'), DeltaTable(path).metadata().name]`,
      );
      const at = (second: number) => `2026-03-02 06:00:0${second}.000005+00:00`;
      const rows = [
        [1, 'a b/5%', at(1), 'ours'],
        [2, null, at(2), 'ours'],
        [4, 'c', at(4), 'theirs'],
        [5, 'd', null, 'again'],
      ];
      expect(found).toEqual([rows, 9, 'named']);
      expect((await lake.rows('id || v')).flat()).toEqual(['1ours', '2ours', '4theirs', '5again']);
    },
  );

  it('accepts a corrected file after it was compacted', async () => {
    const lake = makeLake({ separate: true });
    const name = (id: number) => `${'long'.repeat(30)}${id}.csv`;
    for (const id of [1, 2, 3]) await lake.load({ [name(id)]: `id,v\n${id},a\n` });
    python(lake.folder, 'DeltaTable(path).optimize.compact()');
    await lake.load({ [name(3)]: 'id,v\n3,b\n' });
    expect(python(lake.folder, `result = [id + v for id, v in rows('id', 'v')]`)).toEqual(['1a', '2a', '3b']);
  });

  it('is the source of a job', async () => {
    const { store, folder, root } = makeLake();
    python(folder, `${WRITE}\n      write(1, 'a b')\n      write(2, None)`);
    const ends = { source: { store, path: 'Tables/t' }, target: { store, path: 'Tables/u' } };
    expect(await copyTable({ ...ends, write: { mode: 'overwrite' } })).toMatchObject({
      mode: 'overwrite',
      rows: 2,
      version: 0,
    });
    const read = `result = rows('id', 'p', 'moment', 'v')`;
    expect(python(join(root, 'Tables/u'), read)).toEqual(python(folder, read));
    expect(await query(store, 'Tables/u', 'count(*)')).toEqual([['2']]);
  });

  it('is refused once it has a constraint', async () => {
    const lake = makeLake();
    python(
      lake.folder,
      `write_deltalake(path, pa.table({'id': [1]})); DeltaTable(path).alter.add_constraint({'positive': 'id > 0'})`,
    );
    await expect(lake.load('id,v\n1,a\n')).rejects.toThrow('checkConstraints');
  });
});
