import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { diagnosticsOf, objectSetting } from '../config/loading.js';
import { makeLake, typed } from './lake.js';
import { supplier } from './pulls.js';

const FEED = {
  PullMode: 'incremental',
  Mode: 'merge',
  UpsertKeyColumns: 'id',
  SequenceBy: 'seq',
  DeleteWhen: "op = 'D'",
};
const WRITE = { mode: 'merge', upsertKeys: ['id'], sequenceBy: 'seq', deleteWhen: "op = 'D'" } as const;
const csv = (...rows: string[]) => ['id,seq,op,v', ...rows, ''].join('\n');

describe('SequenceBy', () => {
  it.each([
    ['9', '10'],
    ['009', '10'],
    ['1.25', '1.5'],
    ['20260301120000000000000000000000001', '20260301120000000000000000000000002'],
    ['2026-03-01T12:30:00+02:00', '2026-03-01 11:00:00'],
    ['2026-03-01', '2026-03-01T00:00:00.001Z'],
    ['2026-03-01T12:00:00.1234561Z', '2026-03-01T12:00:00.1234562Z'],
    ['0x9F', '0x01a0'],
    ['0000002a:000001F0:0003', '0000002A:000001f0:000a'],
  ])('sorts the text %s before %s', async (low, high) => {
    const lake = makeLake(WRITE);
    await lake.load(csv(`1,${high},U,new`, `1,${low},U,old`, `2,${high},U,new`, `3,${low},U,old`));
    await lake.load(csv(`2,${low},U,old`, `3,${high},U,new`));
    expect((await lake.rows('v')).flat()).toEqual(['new', 'new', 'new']);
  });

  it('sorts a typed column by its type', async () => {
    const lake = makeLake({ ...WRITE, ...typed({ id: 'integer', seq: 'long', op: 'string', v: 'string' }) });
    await lake.load(csv('1,-1,U,new', '1,-2,U,old'));
    expect(await lake.rows('v')).toEqual([['new']]);
  });

  it.each([
    [csv('1,03/04/2026,U,a'), 'no plain number and no ISO 8601 time'],
    [csv('1,,U,a'), '"seq" has no value there'],
    ['id,op,v\n1,U,a\n', 'SequenceBy names seq, and there is no such column'],
    ['id,seq,v\n1,1,a\n', 'DeleteWhen names op, and there is no such column'],
  ])('refuses %j', (text, message) => expect(makeLake(WRITE).load(text)).rejects.toThrow(message));

  it('replaces the rows that the table had without one', async () => {
    const lake = makeLake(WRITE);
    await lake.load('id,v\n1,a\n2,a\n3,a\n', { sequenceBy: undefined, deleteWhen: undefined });
    await lake.load(csv('1,0,U,b', '2,0,D,'));
    expect(await lake.rows('id, v')).toEqual([
      ['1', 'b'],
      ['3', 'a'],
    ]);
  });
});

describe('DeleteWhen', () => {
  it.each([
    ['`is gone`', 'true', 'false'],
    ["upper(src.`is gone`) IN ('D', 'DELETE')", 'delete', 'update'],
    ['`is gone` IS NOT NULL', '2026-03-01', ''],
    ['`is gone` = 1', '1', '0'],
  ])('takes %s', async (deleteWhen, yes, no) => {
    const lake = makeLake({ ...WRITE, sequenceBy: undefined, deleteWhen });
    await lake.load(`id,is gone\n1,${no}\n2,${no}\n`);
    await lake.load(`id,is gone\n1,${yes}\n3,${yes}\n`);
    expect(await lake.rows('id')).toEqual([['2']]);
  });

  it('needs nothing but the key in a deletion', async () => {
    const each = supplier({
      ...FEED,
      Columns: [{ SourceColumn: 'id' }, { SourceColumn: 'v', IsNullable: false }],
      OtherColumns: 'keep',
    });
    await each.deliver({ 'a.csv': csv('1,1,I,a', '2,1,I,a', '3,1,I,a') });
    expect((await each.deliver({ 'b.csv': csv('1,2,D,') })).reports).toEqual({});
    expect((await each.deliver({ 'c.json': '[{"id":2,"seq":2,"op":"D"}]' })).reports).toEqual({});
    expect(await each.rows('id')).toEqual(['3']);
    expect((await each.deliver({ 'd.csv': csv('3,2,U,', '4,2,U,a') })).reports.quarantined).toContain('IsNullable');
  });

  it('names itself, and no cell, if it cannot be applied', async () => {
    const error = await makeLake({ ...WRITE, deleteWhen: 'v = 1' })
      .load(csv('1,1,U,secret'))
      .catch((error) => error);
    expect(error.message).toMatch(/^DeleteWhen cannot be applied/);
    expect(error.message).not.toContain('secret');
  });

  it('remembers a deletion without the ledger, the landed files, the log or the same condition', async () => {
    const each = supplier(FEED);
    await each.deliver({ 'a.csv': csv('1,1,I,a', '2,2,I,a') });
    await each.deliver({ 'c.csv': csv('1,9,D,a', '3,9,D,a') });
    await each.other.optimize().then(each.other.vacuum).then(each.other.expireLog);
    const landed = (await each.runs()).flatMap(({ files }) => files.map(({ destination }) => `lake/${destination}`));
    each.remove('.landfall', 'lake/Tables/orders/_landfall_replaced', ...landed);
    each.change({ DeleteWhen: "op = 'delete'" });
    expect((await each.deliver({ 'b.csv': csv('1,5,U,b', '3,10,I,b') })).reports).toEqual({});
    expect(await each.rows('id || v')).toEqual(['2a', '3b']);
  });

  it('keeps few files of deleted keys, and none of their other values', async () => {
    const lake = makeLake(WRITE);
    for (let id = 0; id < 25; id++) await lake.load(csv(`${id},9,D,secret`));
    await lake.load(csv(...Array.from({ length: 26 }, (_, id) => `${id},1,I,a`)));
    expect(await lake.rows('id')).toEqual([['25']]);
    const kept = lake.files().filter((path) => path.startsWith('_landfall_deleted/'));
    expect(kept.length).toBeLessThanOrEqual(11);
    expect(kept.filter((path) => readFileSync(join(lake.folder, path), 'latin1').includes('secret'))).toEqual([]);
  });

  it('names a lost list of deleted keys, and the advice works', async () => {
    const each = supplier(FEED);
    await each.deliver({ 'a.csv': csv('1,9,D,a', '2,2,I,a') });
    each.remove('lake/Tables/orders/_landfall_deleted');
    expect((await each.deliver({ 'b.csv': csv('1,5,U,b') })).reports.load_failed).toContain('--rebuild');
    expect((await each.rebuild()).reports).toEqual({});
    expect(await each.rows('id')).toEqual(['2']);
  });
});

it('raises no alarm for repeated keys, a file of deletions, or a file that comes again', async () => {
  const each = supplier({ ...FEED, Columns: [{ SourceColumn: 'id', IsPrimaryKey: true }], OtherColumns: 'keep' });
  let seq = 0;
  const changes = (op: string, idOf: (n: number) => number) =>
    csv(...Array.from({ length: 200 }, (_, n) => `${idOf(n)},${++seq},${op},${op === 'D' ? '' : `town ${n % 7}`}`));
  const files = [0, 1, 2, 3, 4].map((day) => changes('I', (n) => 200 * day + n));
  files.push(
    changes('U', (n) => n >> 2),
    changes('D', (n) => n),
    files[0],
  );
  for (const [day, text] of files.entries())
    expect((await each.deliver({ [`${9 - day}.csv`]: text })).reports).toEqual({});
  expect(await each.rows('count(*)::INT')).toEqual([800]);
});

it.each([
  ['warning', ['MergeCondition: src.id = tgt.id AND src.seq > tgt.seq'], 'set SequenceBy: seq'],
  ['warning', ['MergeCondition: src.id = tgt.id AND tgt.at <= src.at'], 'set SequenceBy: at'],
  ['error', ['MergeCondition: src.id = tgt.id AND src.at > tgt.at', 'SequenceBy: at'], 'remove the comparison'],
  ['error', ['UpsertKeyColumns: id', 'DeleteWhen: tgt.op = 1'], 'columns of a new row'],
  ['error', ['UpsertKeyColumns: id', "DeleteWhen: read_text('a') = op"], 'is not one of the functions'],
  ['error', ['UpsertKeyColumns: id', 'DeleteWhen: op = 1; DROP'], 'is not understood'],
  [
    'error',
    ['UpsertKeyColumns: id', 'SequenceBy: seq', 'Columns: [{ SourceColumn: id }]'],
    'does not load a column named "seq"',
  ],
] as const)('validate has the %s for %j', (level, lines, message) =>
  expect(diagnosticsOf(level, objectSetting('LoadTable: true', 'Mode: merge', ...lines))).toEqual([
    expect.stringContaining(message),
  ]),
);
