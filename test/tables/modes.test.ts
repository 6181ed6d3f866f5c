import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LoadError } from '../../src/core/model/loads.js';
import { rowMismatch } from '../../src/tables/findings.js';
import { makeLake, query, typed, withOverrides } from './lake.js';

describe('overwrite', () => {
  it('replaces every row, adds new columns and drops none', async () => {
    const lake = makeLake({ mode: 'overwrite' });
    expect(await lake.load('id,old\n1,a\n2,b\n')).toEqual({ table: 't', mode: 'overwrite', rows: 2, version: 0 });
    const before = Date.now();
    await lake.load({ "it's.csv": 'ID,new\n007,c\n' });
    expect(await lake.rows(`id, old, new, _source_file, epoch_ms(_loaded_at) >= ${before} AS fresh`)).toEqual([
      ['007', null, 'c', "it's.csv", true],
    ]);
  });

  it('empties the table for a delivery with only a header, or with no bytes', async () => {
    const lake = makeLake({ mode: 'overwrite', partitionBy: ['p'] });
    for (const empty of ['', 'id,p\n', '']) {
      expect(await lake.load(empty)).toMatchObject({ rows: 0 });
      expect(await lake.rows('_source_file')).toEqual([]);
      await lake.load('id,p\n1,a\n');
      expect(await lake.rows('id, p')).toEqual([['1', 'a']]);
    }
  });

  it('is the only mode that changes a type or the partitions', async () => {
    const lake = makeLake();
    await lake.load('id,p\n1,a\n');
    const changed = typed({ id: 'long', p: 'string' });
    await expect(lake.load('id,p\n2,b\n', changed)).rejects.toThrow(
      'id is string in Tables/t, and long in the new rows',
    );
    await expect(lake.load('id,p\n2,b\n', { partitionBy: ['P'] })).rejects.toThrow(
      'partitioned by nothing, and PartitionBy says p',
    );
    await lake.load('id,p\n2,b\n', { ...changed, mode: 'overwrite', partitionBy: ['P'] });
    await lake.load('id,p\n3,c\n', typed({ id: 'short', p: 'string' }));
    expect(await lake.rows('id + 1, typeof(id)')).toEqual([
      ['3', 'BIGINT'],
      ['4', 'BIGINT'],
    ]);
    expect(lake.actions(2, 'add')[0].partitionValues).toEqual({ p: 'c' });
  });
});

describe('append', () => {
  it('keeps the rows of an earlier file of the same name, unless each file is a separate delivery', async () => {
    const lake = makeLake();
    await lake.load('id,v\n1,a\n');
    await lake.load('id,v\n1,a\n');
    expect(await lake.rows('id')).toEqual([['1'], ['1']]);
  });

  it('lets a corrected file replace its own rows, and rewrites no other data file', async () => {
    const lake = makeLake({ separate: true });
    await lake.load({ 'a.csv': 'id,v\n1,a\n2,a\n', 'z.csv': 'id,v\n9,z\n' });
    await lake.load({ 'm.csv': 'id,v\n5,m\n' });
    expect(await lake.load({ 'a.csv': 'id,v\n1,fixed\n' })).toEqual({
      table: 't',
      mode: 'append',
      rows: 1,
      version: 2,
    });
    expect(lake.actions(2, 'remove').map(({ path }) => path)).not.toContain(lake.actions(1, 'add')[0].path);
    await lake.load({ 'z.csv': 'id,v\n' });
    expect(await lake.rows('id, v, _source_file')).toEqual([
      ['1', 'fixed', 'a.csv'],
      ['5', 'm', 'm.csv'],
    ]);
  });

  it('reads none of the table for a new name, even if it sorts between the names in a data file', async () => {
    const lake = makeLake({ separate: true });
    const name = (end: string) => `${'long'.repeat(20)}${end}.csv`;
    await lake.load({ [name('a')]: 'id,v\n1,a\n', [name('z')]: 'id,v\n2,z\n' });
    await lake.load({ [name('a')]: 'id,v\n1,b\n' });
    await lake.load({ [name('b')]: 'id,v\n3,b\n' });
    const read: string[] = [];
    const lakehouse = withOverrides(lake.store, { read: (path) => (read.push(path), lake.store.read(path)) });
    await lake.load({ [name('m')]: 'id,v\n4,m\n' }, { lakehouse });
    expect(read.filter((path) => path.endsWith('.parquet'))).toEqual([]);
    expect(await lake.rows('id')).toHaveLength(4);
  });
});

describe('merge', () => {
  const byId = { mode: 'merge', upsertKeys: ['no such column', 'ID'] } as const;

  it('uses the keys that the data has, and rewrites only the data files with such rows', async () => {
    const lake = makeLake(byId);
    await lake.load('id,v\n1,a\n9,a\n');
    await lake.load('id,v\n4,a\n6,a\n');
    expect(await lake.load('id,v\n4,b\n5,b\n')).toEqual({
      table: 't',
      mode: 'merge',
      rows: 2,
      version: 2,
      columnsMissing: expect.stringContaining('"no such column"'),
    });
    expect(lake.actions(2, 'remove').map(({ path }) => path)).toEqual([lake.actions(1, 'add')[0].path]);
    expect((await lake.rows('id || v')).flat()).toEqual(['1a', '4b', '5b', '6a', '9a']);
  });

  it('downloads no data file whose statistics rule the keys out', async () => {
    const lake = makeLake({ mode: 'merge', ...typed({ id: 'long', v: 'string' }, 'id') });
    await lake.load('id,v\n2,a\n9,a\n');
    const read: string[] = [];
    const lakehouse = withOverrides(lake.store, { read: (path) => (read.push(path), lake.store.read(path)) });
    await lake.load('id,v\n10,a\n9007199254740993,a\n', { lakehouse });
    expect(read.filter((path) => path.endsWith('.parquet'))).toEqual([]);
    await lake.load('id,v\n9007199254740993,b\n');
    expect((await lake.rows('id || v')).flat()).toEqual(['10a', '2a', '9007199254740993b', '9a']);
  });

  it('refuses new rows that lack a key which the table has', async () => {
    const lake = makeLake({ mode: 'merge', upsertKeys: ['order', 'line'] });
    await lake.load('order,line\n1,1\n1,2\n');
    await expect(lake.load('order,line_no\n1,1\n')).rejects.toThrow(
      'names line, which the table has and the new rows lack',
    );
  });

  it.each(['merge', 'append', 'overwrite'] as const)('keeps the last row of a key on request, in %s', async (mode) => {
    const lake = makeLake({ mode, keepsOnePerKey: true, ...typed({ id: 'long', v: 'long' }, 'id') });
    const rows = Array.from({ length: 300_000 }, (_, n) => `${n % 2},${n}\n`).join('');
    const loaded = await lake.load(`id,v\n${rows}`);
    expect(loaded).toEqual({
      table: 't',
      mode,
      rows: 2,
      version: 0,
      rowsDropped: expect.stringContaining('299998 rows'),
    });
    expect((await lake.rows('v')).flat()).toEqual(['299998', '299999']);
  });

  it.each([
    ['cast(src.k AS int) = cast(tgt.k AS int)', '1.9'],
    ['cast(cast(src.k AS string) AS bigint) = cast(tgt.k AS bigint)', '1.5'],
    ['abs(cast(src.k AS int)) = cast(tgt.k AS int)', '-1.9'],
  ])('cuts a fraction off as Spark does, in %s', async (mergeCondition, k) => {
    const lake = makeLake({ mode: 'merge', mergeCondition });
    await lake.load('k,v\n1,old\n2,old\n');
    await lake.load(`k,v\n${k},new\n`);
    expect((await query(lake.store, 'Tables/t', 'k || v')).flat().sort()).toEqual([`${k}new`, '2old']);
  });

  it.each([
    { mode: 'merge', upsertKeys: ['day'] },
    { mode: 'merge', mergeCondition: 'src.day = tgt.day' },
    { mode: 'snapshot', snapshotKeys: ['day'] },
    { mode: 'append', partitionBy: ['day'] },
  ] as const)('refuses a date that does not fit in a key of %j', async (write) => {
    const { read } = typed({ day: 'date', v: 'string' });
    const lake = makeLake({ ...write, read: { ...read, onNullDate: 'silent' } });
    await expect(lake.load('day,v\n2026-03-02,a\n03.03.2026,b\n')).rejects.toThrow(
      'line 3: A value shaped "99.99.9999"',
    );
  });

  it('clears the rescued text of a row that is replaced', async () => {
    const lake = makeLake({ mode: 'merge', ...typed({ id: 'long', day: 'date' }, 'id') });
    await lake.load('id,day\n1,soon\n2,later\n');
    expect(await lake.load('id,day\n1,2026-03-02\n')).toEqual({ table: 't', mode: 'merge', rows: 1, version: 1 });
    expect((await lake.rows('_rescued')).flat()).toEqual(['{"day":"later"}', null]);
  });

  it('lets the later file win, with no mismatch', async () => {
    const lake = makeLake({ mode: 'merge', upsertKeys: ['ID'] });
    const loaded = await lake.load({ 'b.csv': 'id,v\n1,first\n2,first\n', 'a.csv': 'id,v\n1,second\n' });
    expect(loaded).toEqual({ table: 't', mode: 'merge', rows: 2, version: 0 });
    expect((await lake.rows('id || v')).flat()).toEqual(['1second', '2first']);
  });

  it('refuses a duplicate key in one file, and says where it is', async () => {
    const lake = makeLake({ mode: 'merge', upsertKeys: ['id', 'line'] });
    const loading = lake.load({ 'a.csv': 'id,line\n7,\n', 'b.csv': 'id,line\n7,1\n7,\n7,\n' });
    await expect(loading).rejects.toThrow(
      'b.csv has the key id = a value shaped "9", line = null 2 times, first in line 3 and line 4',
    );
    await expect(loading).rejects.toMatchObject({ name: 'LoadError', file: 'b.csv' });
    expect(lake.files()).toEqual([]);
  });

  it('refuses data with none of the keys', async () => {
    await expect(makeLake(byId).load('a,b\n1,2\n')).rejects.toThrow(
      'no such column or ID, and there is no such column',
    );
  });

  it('refuses the one file that lacks the key', async () => {
    const loading = makeLake(byId).load({ 'a.csv': 'id,v\n1,a\n', 'b.csv': 'nr,v\n1,b\n' });
    await expect(loading).rejects.toMatchObject({ message: 'b.csv lacks the key column id.', file: 'b.csv' });
  });

  it('matches null within a key, and adds a row that has no key at all', async () => {
    const lake = makeLake({ mode: 'merge', upsertKeys: ['a', 'b'] });
    await lake.load('a,b,v\n1,,old\n,,x\n,,y\n');
    await lake.load({ 'a.csv': 'a,b,v\n1,,new\n,,z\n', 'b.csv': 'a,b,v\n2,2,other\n,,w\n' });
    expect((await lake.rows('v')).flat()).toEqual(['new', 'other', 'w', 'x', 'y', 'z']);
  });

  it('keeps the old values in the columns that the new row does not have', async () => {
    const lake = makeLake(byId);
    await lake.load('id,kept,v\n1,k,a\n');
    await lake.load('id,v,added\n1,b,x\n2,b,y\n');
    expect(await lake.rows('id, kept, v, added')).toEqual([
      ['1', 'k', 'b', 'x'],
      ['2', null, 'b', 'y'],
    ]);
  });

  it('moves a row to its new partition', async () => {
    const lake = makeLake({ ...byId, partitionBy: ['p'] });
    await lake.load('id,p\n1,a\n2,a\n3,\n');
    await lake.load('id,p\n1,b\n3,c\n');
    expect((await lake.rows('id || p')).flat()).toEqual(['1b', '2a', '3c']);
  });

  it('applies a condition in Spark SQL', async () => {
    const mergeCondition = 'lower(src.`Order No`) <=> LOWER(tgt.order_no) and (tgt.state != "closed")';
    const lake = makeLake({ mode: 'merge', mergeCondition });
    await lake.load('Order No,state\nA,open\nB,closed\n,open\n');
    await lake.load('Order No,state\na,new\nb,new\n,new\n');
    expect((await lake.rows("concat(Order_No, ':', state)")).flat()).toEqual([':new', 'B:closed', 'a:new', 'b:new']);
  });

  it.each([
    ['src.nope = tgt.id', 'MergeCondition names nope'],
    ['src.id = tgt.id AND tgt.v > 5', 'MergeCondition cannot be applied'],
    ['src.id = tgt.id AND tgt.v tgt.v', 'MergeCondition cannot be applied'],
  ])('refuses the condition %s', async (mergeCondition, message) => {
    const loading = makeLake({ mode: 'merge', mergeCondition }).load('id,v\n1,a\n');
    await expect(loading).rejects.toThrow(message);
    await expect(loading).rejects.toBeInstanceOf(LoadError);
  });

  it('ends with the last value of each key, however the files are batched', async () => {
    const file = fc.uniqueArray(
      fc.constantFrom('1', '10', '2', 'é', '😀', '\uffee', 'x'.repeat(40), `${'x'.repeat(40)}y`),
    );
    const loads = fc.array(fc.array(file, { minLength: 1, maxLength: 3 }), { minLength: 2, maxLength: 4 });
    const property = fc.asyncProperty(loads, async (batches) => {
      const lake = makeLake(byId);
      const expected = new Map<string, string>();
      for (const [batch, files] of batches.entries()) {
        const texts = files.map((keys, n) => {
          for (const key of keys) expected.set(key, `${batch}.${n}`);
          return [`${n}.csv`, `id,v\n${keys.map((key) => `${key},${batch}.${n}\n`).join('')}`];
        });
        expect((await lake.load(Object.fromEntries(texts))).rowMismatch).toBeUndefined();
      }
      expect((await lake.rows('id, v')).sort()).toEqual([...expected].sort());
    });
    await fc.assert(property, { seed: 8, numRuns: 4 });
  });
});

describe('snapshot', () => {
  const byDay = { mode: 'snapshot', snapshotKeys: ['day'] } as const;

  it('replaces the rows that share a key, including null', async () => {
    const lake = makeLake(byDay);
    await lake.load('day,v\nmon,1\nmon,2\ntue,3\n,4\n');
    expect(await lake.load('day,v\nmon,5\n,6\n')).toMatchObject({ rows: 2, version: 1 });
    expect(await lake.load('day,v\n')).toMatchObject({ rows: 0, version: 2 });
    expect((await lake.rows('v')).flat()).toEqual(['3', '5', '6']);
  });

  it.each([
    ['keeps all parts of one delivery', false, ['1', '2', '3', '4']],
    ['lets the later of two deliveries win', true, ['2', '3', '4']],
  ])('%s', async (_, separate, expected) => {
    const lake = makeLake({ ...byDay, separate });
    const loaded = await lake.load({ 'a.csv': 'day,v\nmon,1\ntue,2\n', 'b.csv': 'day,v\nmon,3\nmon,4\n' });
    expect(loaded.rowMismatch).toBeUndefined();
    expect((await lake.rows('v')).flat()).toEqual(expected);
  });

  it('needs every key column', async () => {
    await expect(makeLake(byDay).load('date,v\nmon,1\n')).rejects.toThrow('SnapshotKeyColumns names day');
  });
});

describe('partitions', () => {
  it('escapes a value once in its folder and twice in the log', async () => {
    const lake = makeLake({ partitionBy: ['p'] });
    await lake.load('id,p\n1,a/b 5%\n2,\n3,""\n4,..\n');
    const adds = new Map(lake.actions(0, 'add').map((add) => [add.partitionValues.p, add.path.split('/')[0]]));
    expect(adds).toEqual(
      new Map([
        ['a/b 5%', 'p=a%252Fb%25205%2525'],
        [null, 'p=__HIVE_DEFAULT_PARTITION__'],
        ['..', 'p=.%252E'],
      ]),
    );
    expect((await lake.rows('id, p')).map(([, p]) => p)).toEqual(['a/b 5%', null, null, '..']);
  });

  it.each([
    ['an unknown column', 'id,q\n1,a\n', 'PartitionBy names p'],
    ['too long a value', `id,p\n1,${'é'.repeat(40)}\n`, '240 bytes'],
    ['too many values', `id,p\n${Array.from({ length: 10_001 }, (_, n) => `1,${n}\n`).join('')}`, '10001 partitions'],
  ])('refuses %s', async (_, csv, message) => {
    await expect(makeLake({ partitionBy: ['p'] }).load(csv)).rejects.toThrow(message);
  });
});

it('refuses a file with a column that Landfall adds itself', async () => {
  await expect(makeLake().load('id,_Source_File\n1,a\n')).rejects.toThrow('adds the column _Source_File itself');
});

it('reports rows that were neither written nor dropped', () => {
  const counts = {
    read: 10,
    badRows: { files: [{ counted: 1, dropped: 2 }] },
    droppedForRepeatedKey: 1,
    superseded: 2,
  };
  expect(rowMismatch({ ...counts, written: 4 })).toBeUndefined();
  expect(rowMismatch({ ...counts, written: 3 })).toBe('Of 10 rows read, 3 went into the table and 6 were dropped.');
});
