import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { supplier } from './pulls.js';

const ID = { SourceColumn: 'id', SourceDataType: 'int' };
const setUp = (settings: object = {}) => supplier({ PullMode: 'incremental', Columns: [ID, 'v'], ...settings });
const COLUMNS = 'DISTINCT unnest(json_keys(to_json(t)))';
const own = (names: unknown[]) => names.filter((name) => !String(name).startsWith('_'));

describe('a column that Columns does not list', () => {
  it.each([
    ['csv', 'id,v,old\n1,a,o\n', 'id,v,old,new\n2,a,o,n\n', 'id,v,old,new\n3,a,o,n\n'],
    [
      'json',
      '[{"id":1,"v":"a","old":1}]',
      '[{"id":2,"v":"a","old":1,"new":{"x":1}}]',
      '[{"id":3,"v":"a","new":{"y":1}}]',
    ],
  ])('is reported once in %s, when the supplier adds it', async (type, ...texts) => {
    const { deliver } = setUp();
    const reports = [];
    for (const [n, text] of texts.entries()) reports.push((await deliver({ [`${n}.${type}`]: text })).reports);
    expect(reports).toEqual([
      {},
      { schema_changed: expect.stringMatching(/has added "new", which Columns does not list/) },
      {},
    ]);
  });

  it('is not reported if it is inactive, or was listed before', async () => {
    const { deliver, change } = setUp();
    await deliver({ '1.csv': 'id,v\n1,a\n' });
    change({ Columns: [ID, { SourceColumn: 'w', IsActive: false }] });
    expect((await deliver({ '2.csv': 'id,v,w\n2,a,b\n' })).reports).toEqual({});
  });

  it('is loaded as text with OtherColumns: keep, unless it is inactive', async () => {
    const { deliver, rows } = setUp({
      Columns: [ID, { SourceColumn: 'secret', IsActive: false }],
      OtherColumns: 'keep',
    });
    await deliver({ '1.csv': 'code,id,secret\n007,1,s\n', '2.json': '[{"id":2,"code":"008","more":{"a":1}}]' });
    expect(own(await rows(COLUMNS))).toEqual(['code', 'id', 'more']);
    expect(await rows("concat_ws(' ', id + 1, code, more)")).toEqual(['2 007', '3 008 {"a":1}']);
    expect((await deliver({ '3.csv': 'id\n3\n' })).failedChecks).toEqual(['Columns']);
  });
});

describe('Aliases and TargetColumn', () => {
  const Columns = [
    { SourceColumn: 'Order No', Aliases: ['order_id', 'Nr'], TargetColumn: 'id', SourceDataType: 'int' },
    { SourceColumn: 'v', Aliases: 'value' },
  ];

  it('give a column one name in the table, whatever the files call it', async () => {
    const { deliver, rows, rebuild } = setUp({ Columns, Mode: 'merge', UpsertKeyColumns: 'Order No' });
    await deliver({ '1.csv': 'Order No,v\n1,a\n2,a\n' });
    expect(
      (
        await deliver({
          '2.csv': 'Title\n\nORDER_ID,value\n1,b\n',
          '3.xml': '<r><o><Nr>3</Nr><value>c</value></o></r>',
        })
      ).reports,
    ).toEqual({});
    await rebuild();
    expect([own(await rows(COLUMNS)), await rows('id || v')]).toEqual([
      ['id', 'v'],
      ['1b', '2a', '3c'],
    ]);
  });

  it.each([
    ['Nr,order_id,v\n1,2,a\n', /"order_id" appears twice/],
    ['Nr,id,v\n1,2,a\n', /"id", which is the TargetColumn of another/],
  ])('refuse a file in which two columns would be one: %j', async (text, message) => {
    expect((await setUp({ Columns, OtherColumns: 'keep' }).deliver(text)).reports.load_failed).toMatch(message);
  });

  it.each([
    [[{ SourceColumn: 'a', Aliases: 'b' }, 'B'], 'listed twice'],
    [[{ SourceColumn: 'a', TargetColumn: 'b' }, 'b'], 'Two columns would be named "b"'],
    [[{ SourceColumn: 'a', TargetColumn: '_run_id' }], 'Landfall needs the name'],
  ])('are validated: %j', (listed, message) => {
    expect(() => loadConfig(setUp({ Columns: listed }).project.path('landfall.yaml'))).toThrow(message);
  });

  it('end the quarantine of a renamed column, as its message says', async () => {
    const { deliver, change, pass, rows } = setUp();
    await deliver({ '1.csv': 'id,v\n1,a\n' });
    expect((await deliver({ '2.csv': 'id,value\n2,b\n' })).reports.quarantined).toMatch(
      /lacks "v".* has "value".* Aliases/,
    );
    change({ Columns: [ID, { SourceColumn: 'v', Aliases: 'value' }] });
    expect([(await pass()).reports, await rows('id || v')]).toEqual([{}, ['1a', '2b']]);
  });
});

describe('a listed column that a delivery lacks', () => {
  const WITH_W = { Columns: [ID, 'v', { SourceColumn: 'w', SourceDataType: 'int' }] };
  const ROW = "concat_ws(' ', id, v, w)";

  it.each(['append', 'merge', 'overwrite'])(
    'is null for older deliveries, in a rebuild and an undo of %s',
    async (Mode) => {
      const { deliver, change, rebuild, rule, runs, rows } = setUp({ Mode, UpsertKeyColumns: 'id' });
      await deliver({ '1.csv': 'id,v\n1,a\n' });
      await deliver({ '2.csv': 'id,v,w\n2,b,7\n' });
      change(WITH_W);
      await rebuild();
      expect(await rows(ROW)).toEqual(Mode === 'overwrite' ? ['2 b 7'] : ['1 a', '2 b 7']);
      const [first, second] = await runs();
      await rule('rejected', first.id);
      await rule('rejected', second.id);
      await rule('approved', first.id);
      await rebuild();
      expect(await rows(ROW)).toEqual(['1 a']);
    },
  );

  it('is null for the older files of a first pull', async () => {
    const { deliver, rows } = setUp(WITH_W);
    expect((await deliver({ '1.csv': 'id,v\n1,a\n', '2.csv': 'id,v,w\n2,b,7\n' })).reports).toEqual({});
    expect(await rows(ROW)).toEqual(['1 a', '2 b 7']);
  });

  it.each([WITH_W, {}])('quarantines a new delivery once, which can be approved (at first %j)', async (settings) => {
    const { deliver, change, rule, rows } = setUp(settings);
    await deliver({ '1.csv': 'id,v,w\n1,a,7\n' });
    change(WITH_W);
    expect((await deliver({ '2.csv': 'id,v\n2,b\n' })).reports.quarantined).toContain('2.csv lacks "w"');
    await rule('approved');
    expect((await deliver({ '3.csv': 'id,v\n3,c\n' })).reports).toEqual({});
    expect((await rows(ROW)).slice(1)).toEqual(['2 b', '3 c']);
  });

  it("is an error if no delivery has had it, which names the file's own name for it", async () => {
    const { deliver, change, rebuild, pass } = setUp({ Columns: [ID, 'a', 'b', 'customer'] });
    const { reports } = await deliver('id,a,b,c,d,e,f,g,Customer No\n1,1,1,1,1,1,1,1,1\n');
    expect(reports.load_failed).toMatch(/no column "customer", which Columns lists\. It has "Customer No"\. If/);
    change({ Columns: [ID, { SourceColumn: 'customer', Aliases: 'Customer No' }] });
    expect((await pass()).reports).toEqual({});
    change({ Columns: [ID, 'custommer_no'] });
    await expect(rebuild()).rejects.toThrow(
      '"custommer_no", which no delivery has had. The last one has "Customer_No".',
    );
  });
});

it.each(['id', 'v'])('asks for a rebuild if %s gets a TargetColumn in a table with rows', async (renamed) => {
  const columnsWith = (name?: string) =>
    ['id', 'v'].map((each) => ({
      SourceColumn: each,
      IsPrimaryKey: each === 'id',
      ...(each === name && { TargetColumn: 'x' }),
    }));
  const { deliver, change, rebuild, pass, rows } = supplier({
    PullMode: 'incremental',
    Mode: 'merge',
    Columns: columnsWith(),
  });
  await deliver({ 'a.csv': 'id,v\n1,1\n2,2\n' });
  change({ Columns: columnsWith(renamed) });
  expect((await deliver({ 'b.csv': 'id,v\n2,2\n3,3\n' })).reports.load_failed).toContain('--rebuild');
  await rebuild();
  expect([(await pass()).reports.load_failed, await rows('x')]).toEqual([undefined, ['1', '2', '3']]);
});

it('keeps the values of a listed column that an approved merge lacks', async () => {
  const each = supplier({ PullMode: 'incremental', Mode: 'merge', UpsertKeyColumns: 'id', Columns: ['id', 'v', 'w'] });
  await each.deliver({ 'a.csv': 'id,v,w\n1,a,x\n' });
  expect((await each.deliver({ 'b.csv': 'id,v\n1,b\n2,b\n' })).failedChecks).toEqual(['Columns']);
  await each.rule('approved');
  expect(await each.rows('id, v, w')).toEqual(['1', 'b', 'x', '2', 'b', null]);
  await each.rebuild();
  expect(await each.rows('id, v, w')).toEqual(['1', 'b', 'x', '2', 'b', null]);
});

it('refuses a slip in the name of a key, by which different rows would be merged', async () => {
  const each = supplier({ Mode: 'merge', UpsertKeyColumns: ['order_id', 'line_nr'] });
  const { reports } = await each.deliver('order_id,line_no\n1,1\n');
  expect(reports.load_failed).toContain('UpsertKeyColumns names line_nr, and the rows have line_no');
});
