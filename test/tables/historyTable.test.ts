import { readFileSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { nextStamp } from '../../src/core/policy/historyStamp.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { DeltaLog } from '../../src/tables/delta/log.js';
import { DataScan } from '../../src/tables/delta/scan.js';
import { HistoryTable } from '../../src/tables/history/historyTable.js';
import { withLakehouse } from '../../src/tables/lakehouse.js';
import { BASE, diagnosticsOf, objectSetting } from '../config/loading.js';
import { makeLake, query, typed, withOverrides } from './lake.js';
import { otherProgram } from './otherProgram.js';
import { supplier } from './pulls.js';

const KEYED = { KeepHistory: true, Columns: [{ SourceColumn: 'id', IsPrimaryKey: true }], OtherColumns: 'keep' };
const STAMP = 'SYSTEMSTATETIMESTAMP';
const csv = (...rows: string[]) => ['id,v', ...rows, ''].join('\n');
/** Each row with the number of its step, which is negative for a deletion. */
const steps = (...columns: string[]) =>
  `concat_ws(' ', dense_rank() OVER (ORDER BY abs(${STAMP})) * sign(${STAMP}), ${columns.map((name) => `coalesce(${name}::VARCHAR, 'null')`).join()})`;
const inLake = <T>(lake: string, work: Parameters<typeof withLakehouse<T>>[2]) =>
  withLakehouse(new FolderStore(lake), {}, work);
const columnsOf = (lake: string, table: string) =>
  inLake(lake, async (lakehouse) =>
    (await new DeltaLog(lakehouse, `Tables/${table}`).snapshot()).fields.map(({ name, type }) => `${name} ${type}`),
  );

it.each([
  [0, 20260331235959],
  [20260331235958, 20260331235959],
  [20260331235959, 20260401000000],
  [20261231235959, 20270101000000],
  [99999999999999, 100000000000000],
])('the stamp after %i is %i', (last, next) =>
  expect(nextStamp(Date.parse('2026-03-31T23:59:59.9Z'), last)).toBe(next),
);

describe('a history table', () => {
  it('tells null from empty, and gets nothing for the same rows', async () => {
    const each = supplier({ ...KEYED, IdentityColumn: 'n' });
    await each.deliver({ 'a.json': '[{"id":"1","v":null},{"id":"2","v":""},{"id":"3","v":"c"}]' });
    await each.deliver({ 'a.json': '[{"id":"3","v":"c"},{"id":"2","v":""},{"id":"1","v":null}]' });
    await each.deliver({ 'a.json': '[{"id":"1","v":""},{"id":"2","v":null}]' });
    expect(await each.rows(steps('id', 'v'), 'his_orders')).toEqual([
      '-2 3 c',
      '1 1 null',
      '1 2 ',
      '1 3 c',
      '2 1 ',
      '2 2 null',
    ]);
  });

  it('is in the schema his, and the query in the docs gives the table as of a date', async () => {
    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
    const deliveries = { '01': csv('1,Oslo', '2,Rome'), '03': csv('1,Bern', '3,Graz'), '04': csv('1,Riga', '2,Rome') };
    const lake = makeLake({ mode: 'overwrite', name: 'dbo/customers', historyKey: ['id'] });
    try {
      for (const [month, text] of Object.entries(deliveries)) {
        vi.setSystemTime(`2026-${month}-15T12:00:00Z`);
        await lake.load(text);
      }
    } finally {
      vi.useRealTimers();
    }
    const [, sql] = /```sql\n(.*?)```/s.exec(readFileSync('docs/history.md', 'utf8'))!;
    const rows = await inLake(lake.root, async (lakehouse) => {
      const history = await new DeltaLog(lakehouse, 'Tables/his/customers').snapshot();
      const scan = await DataScan.of(lakehouse, history.folder, history, history.files);
      await lakehouse.duck.run(`CREATE SCHEMA his; CREATE VIEW his.customers AS ${scan.sql(scan.files)}`);
      return lakehouse.duck.all(`SELECT id, v FROM (${sql}) ORDER BY id`);
    });
    expect(rows).toEqual([
      { id: '1', v: 'Bern' },
      { id: '3', v: 'Graz' },
    ]);
  });

  it('has no trace of a quarantined delivery', async () => {
    const each = supplier(KEYED);
    await each.deliver(csv('1,a'));
    expect((await each.deliver(csv('1,b', '1,c'))).failedChecks).toEqual(['PrimaryKey']);
    await each.deliver(csv('1,d'));
    expect(await each.rows(steps('v'), 'his_orders')).toEqual(['1 a', '2 d']);
  });

  it('has a step for each run that landed before LoadTable', async () => {
    const each = supplier({ LoadTable: false });
    for (const v of ['a', 'b', 'c']) await each.deliver(csv(`1,${v}`));
    each.change({ ...KEYED, LoadTable: true });
    await each.pass({});
    expect(await each.rows(steps('v'), 'his_orders')).toEqual(['1 a', '2 b', '3 c']);
  });

  it('follows a new column, and its undo', async () => {
    const each = supplier(KEYED);
    await each.deliver(csv('1,a', '2,b'));
    await each.deliver('id,v,w\n1,a,x\n2,b,\n');
    await each.rule('rejected', (await each.runs())[1].id);
    expect(await each.rows(steps('id', 'w'), 'his_orders')).toEqual(['1 1 null', '1 2 null', '2 1 x', '3 1 null']);
  });

  it('widens a type, and keeps its rows', async () => {
    const lake = makeLake({ mode: 'overwrite', historyKey: ['id'] });
    await lake.load(csv('1,5', '2,6'), typed({ id: 'integer', v: 'integer' }));
    await lake.load(csv('1,5', '2,9000000000'), typed({ id: 'integer', v: 'long' }));
    await lake.load(csv('1,5', '2,x'), typed({ id: 'integer', v: 'string' }));
    expect((await query(lake.store, 'Tables/his_t', steps('id', 'v'))).flat()).toEqual([
      '1 1 5',
      '1 2 6',
      '2 2 9000000000',
      '3 2 x',
    ]);
  });

  it('is not read by a load, and is compacted', async () => {
    const lake = makeLake({ mode: 'merge', upsertKeys: ['id'], historyKey: ['id'] });
    const read: string[] = [];
    const lakehouse = withOverrides(lake.store, {
      read: (path, options) => (read.push(path), lake.store.read(path, options)),
    });
    for (let n = 0; n < 52; n++) await lake.load(csv(`${n % 3},${n}`), n < 12 ? { lakehouse } : {});
    expect(read.filter((path) => path.startsWith('Tables/his_t/part-'))).toEqual([]);
    expect(
      await query(
        lake.store,
        'Tables/his_t',
        `count(*)::INT, count(DISTINCT ${STAMP})::INT, count(DISTINCT _landfall_data_file)::INT`,
      ),
    ).toEqual([[52, 52, 2]]);
  });

  it('takes in what another program has changed, in the table or in itself', async () => {
    const each = supplier({ ...KEYED, PullMode: 'incremental', Mode: 'merge' });
    await each.deliver({ 'a.csv': csv('1,a', '2,a', '3,a') });
    await each.other.delete("id = '2'");
    await each.deliver({ 'b.csv': csv('4,a') });
    await otherProgram(each.project.path('lake'), 'his_orders').delete("id = '3'");
    await each.deliver({ 'c.csv': csv('5,a') });
    expect(await each.rows(steps('id'), 'his_orders')).toEqual(['-2 2', '1 1', '1 2', '2 4', '3 3', '3 5']);
  });

  it('holds back the load action, which starts the hand-off, until it has its step', async () => {
    const each = supplier(KEYED);
    const follow = vi.spyOn(HistoryTable.prototype, 'follow').mockRejectedValue(new Error('no answer'));
    const failed = await each.deliver(csv('1,a'));
    follow.mockRestore();
    const loads = ({ actions }) => actions.filter(({ type }) => type === 'load').length;
    expect([loads(failed), Object.keys(failed.reports)]).toEqual([0, ['load_failed']]);
    expect(loads(await each.pass({}))).toBe(1);
    expect(await each.rows(steps('v'), 'his_orders')).toEqual(['1 a']);
  });

  it('refuses a table of its name that is something else, before the load', async () => {
    const lake = makeLake({ mode: 'overwrite', historyKey: ['id'] });
    await lake.load(csv('1,a'), { name: 'his_t', historyKey: undefined });
    await expect(lake.load(csv('1,a'))).rejects.toThrow(`no bigint column ${STAMP}`);
    expect(lake.dataFiles()).toEqual([]);
    await lake.load(csv('1,a'), { name: 'a/t' });
    await expect(lake.load(csv('2,b'), { name: 'b/t' })).rejects.toThrow('is the history of Tables/a/t');
  });
});

describe("EasyFabric's history table", () => {
  const FUTURE = 29990101000000;
  async function withHistory(settings: object, rows: string, types = {}) {
    const each = supplier(settings);
    const history = otherProgram(each.project.path('lake'), 'his_orders');
    await history.create(['ID', 'V', 'SystemLoadId', 'systemstatetimestamp'], rows, {
      systemstatetimestamp: 'long',
      ...types,
    });
    return { ...each, history };
  }

  it('is continued as it is', async () => {
    const Columns = [
      { SourceColumn: 'id', IsPrimaryKey: true, SourceDataType: 'int' },
      { SourceColumn: 'v', SourceDataType: 'decimal(9,2)' },
    ];
    const each = await withHistory(
      { ...KEYED, Columns },
      `('1', '7', 'x', 20250101000000), ('1', '1.5', 'x', ${FUTURE}), ('2', '2', 'x', 20250101000000), ('2', '2', 'x', -20250201000000)`,
    );
    await each.deliver(csv('1,1.5'));
    expect(await each.rows('count(*)::INT', 'his_orders')).toEqual([4]);
    await each.deliver(csv('1,1.5', '2,2'));
    expect(await each.rows(`max(concat_ws(' ', ${STAMP}, id, v, SystemLoadId))`, 'his_orders')).toEqual([
      `${FUTURE + 1} 2 2.00`,
    ]);
    expect(await each.rows('count(*)::INT', 'his_orders')).toEqual([5]);
    // Other readers match the names in a data file exactly.
    const files = each.project.path('lake/Tables/his_orders/*.snappy.parquet');
    const names = await inLake(each.project.path('lake'), ({ duck }) =>
      duck.all(`SELECT name FROM parquet_schema('${files}') WHERE type IS NOT NULL`),
    );
    expect(names.map(({ name }) => name)).toEqual(['ID', 'V', 'SystemLoadId', 'systemstatetimestamp']);
    expect(await columnsOf(each.project.path('lake'), 'his_orders')).toEqual([
      'ID string',
      'V string',
      'SystemLoadId string',
      'systemstatetimestamp long',
    ]);
  });

  it.each([
    ['int', '001'],
    ['date', '31.01.2025'],
  ])('does not start a key of the type %s again in another spelling, and the advice works', async (type, key) => {
    const Columns = [{ SourceColumn: 'id', IsPrimaryKey: true, SourceDataType: type }];
    const each = await withHistory(
      { ...KEYED, Columns, Dateformat: 'dd.MM.yyyy' },
      `('${key}', 'a', 'x', 20250101000000)`,
    );
    expect((await each.deliver(csv(`${key},a`))).reports.load_failed).toContain('Remove the SourceDataType');
    each.change(KEYED);
    expect((await each.pass({})).reports).toEqual({});
    expect([await each.rows('id'), await each.rows('id', 'his_orders')]).toEqual([[key], [key]]);
  });

  it('does not round a value to its type, and the advice works', async () => {
    const each = await withHistory(KEYED, "('1', 1, 'x', 20250101000000)", { V: 'integer' });
    expect((await each.deliver(csv('1,01'))).reports).toEqual({});
    expect((await each.deliver(csv('1,1.4'))).reports.load_failed).toContain('landfall.keepColumnTypes to false');
    expect(await each.rows('v')).toEqual(['01']);
    await each.history.setProperties({ 'landfall.keepColumnTypes': 'false' });
    expect((await each.pass({})).reports).toEqual({});
    expect(await each.rows(steps('v'), 'his_orders')).toEqual(['1 1', '2 1.4']);
  });

  it.each([KEYED, { KeepHistory: false }])('is reported until the settings have %j', async (settings) => {
    const each = await withHistory({}, "('1', 'a', 'x', 20250101000000)");
    expect((await each.deliver(csv('1,b'))).reports).toEqual({
      history_stopped: expect.stringContaining('Tables/his_orders is no longer fed'),
    });
    each.change(settings);
    expect((await each.pass({})).reports).toEqual({});
  });
});

it.each([
  ['warning', ['LoadTable: true', 'KeepHistory: true'], 'without a key'],
  ['warning', ['KeepHistory: true'], 'without LoadTable'],
  ['error', ['LoadTable: true', 'HistorySettings: { DeleteFilterQuery: "a = 1" }'], 'Mode: snapshot'],
] as const)('validate has the %s for %j', (level, lines, message) =>
  expect(diagnosticsOf(level, objectSetting(...lines))).toEqual([expect.stringContaining(message)]),
);

it('validate refuses two tables with one history', () => {
  const object = (schema: string) =>
    JSON.stringify({ Connection: 'c', SourceTable: schema, LoadTable: true, TableName: `${schema}/t`, ...KEYED });
  const files = { 'Objects/a.json': object('a'), 'Objects/b.json': object('b') };
  expect(diagnosticsOf('error', BASE, files)).toEqual([expect.stringContaining('needs Tables/his/t too')]);
});
