import { describe, expect, it } from 'vitest';
import { supplier } from './pulls.js';

const HEADER = 'id,day,amount,town';
type Cells = [id: string | number, day: string, amount: string | number, town: string];
type Spoil = (cells: Cells, at: number) => Cells;

const rowsOn = (day: number, spoil: Spoil = (cells) => cells) =>
  Array.from({ length: 60 }, (_, n) =>
    spoil([1000 * day + n, `2026-03-${day}`, `${10 + ((n * day) % 80)}.50`, ['Oslo', 'Rome'][n % 2]], n).join(),
  );
const file = (rows: string[], header = HEADER) => [header, ...rows, ''].join('\n');
const on = (day: number, spoil?: Spoil) => ({ [`o_${day}.csv`]: file(rowsOn(day, spoil)) });
const TYPED = [
  { SourceColumn: 'id', SourceDataType: 'bigint' },
  { SourceColumn: 'day', SourceDataType: 'date' },
  { SourceColumn: 'amount', SourceDataType: 'decimal(18,2)' },
  'town',
];

async function withHistory(settings: object = {}) {
  const each = supplier({ PullMode: 'incremental', ...settings });
  expect((await each.deliver(Object.assign({}, ...[11, 12, 13, 14, 15].map((day) => on(day))))).reports).toEqual({});
  return each;
}

const inCents: Spoil = ([id, day, amount, town]) => [id, day, Number(amount) * 100, town];
const zeros: Spoil = ([id, day, , town]) => [id, day, '0.00', town];

describe.each([
  ['text', {}],
  ['typed', { Columns: TYPED }],
])('Profile, for %s columns', (_, settings) => {
  it.each<[string, Spoil]>([
    ['In "town", empty cells: 100%, usually 0%', ([id, day, amount]) => [id, day, amount, '']],
    ['In "amount", a typical number: about 3,000, usually about 40', inCents],
  ])('quarantines: %s', async (words, spoil) => {
    const { deliver, rows } = await withHistory(settings);
    const { failedChecks, reports } = await deliver(on(16, spoil));
    expect([failedChecks, await rows('count(*)::INT')]).toEqual([['Profile'], [300]]);
    expect(reports.quarantined).toContain(words);
  });

  it('only reports a jump of a number that is the same in all rows', async () => {
    const { deliver } = supplier({ PullMode: 'incremental', ...settings });
    const batch = (day: number, number: number) => on(day, ([id, date, , town]) => [id, date, number, town]);
    await deliver(Object.assign({}, ...[11, 12, 13, 14, 15].map((day) => batch(day, day))));
    expect(Object.keys((await deliver(batch(16, 2016))).reports)).toEqual(['anomaly']);
  });

  it('quarantines every row twice', async () => {
    const { deliver } = await withHistory(settings);
    const { reports } = await deliver({ 'o_16.csv': file([...rowsOn(16), ...rowsOn(16)]) });
    expect(reports.quarantined).toContain('rows that repeat another: 50%, usually 0%');
  });

  it.each<[string, Spoil]>([
    ['In "amount", the largest number', ([id, day, amount, town], at) => [id, day, at === 7 ? 9e8 : amount, town]],
    ['In "amount", zeros: 100%, usually 0%', zeros],
    ['In "id", repeats in a column that looks like a key', ([id, ...rest], at) => [at === 7 ? 16_000 : id, ...rest]],
    ['In "day", the newest date', ([id, , amount, town]) => [id, '2025-03-16', amount, town]],
  ])('loads and reports: %s', async (words, spoil) => {
    const { deliver, rows, runs } = await withHistory(settings);
    const { reports } = await deliver(on(16, spoil));
    expect([reports, await rows('count(*)::INT')]).toEqual([{ anomaly: expect.stringContaining(words) }, [360]]);
    expect(reports.anomaly).toContain(`landfall reject c/orders --run ${(await runs())[1].id}`);
    expect((await deliver(on(17))).reports).toEqual({});
  });
});

describe('Profile', () => {
  it('quarantines another date format', async () => {
    const { deliver } = await withHistory();
    const { reports } = await deliver(on(16, ([id, , amount, town]) => [id, '16.03.2026', amount, town]));
    expect(reports.quarantined).toContain('In "day", dates in the usual format: 0%, usually 100%');
  });

  it('learns from an approval, and not from a rejection', async () => {
    const { deliver, rule } = await withHistory();
    await deliver(on(16, inCents));
    await rule('rejected');
    expect((await deliver(on(17, inCents))).failedChecks).toEqual(['Profile']);
    await rule('approved');
    expect((await deliver(on(18, inCents))).reports).toEqual({});
  });

  it('forgets a loaded delivery that is rejected, and learns an odd one that is approved', async () => {
    const { deliver, rule, ruleOn, runs } = await withHistory();
    await deliver(on(16, zeros));
    expect((await rule('rejected', (await runs())[1].id)).reports).toEqual({});
    expect(Object.keys((await deliver(on(17, zeros))).reports)).toEqual(['anomaly']);
    expect((await ruleOn('approved', { report: 'anomaly' })).reports).toEqual({});
    expect((await deliver(on(18, zeros))).reports).toEqual({});
  });

  it.each([
    ['quarantine', zeros, ['quarantined']],
    ['off', inCents, []],
  ])('follows Profile: %s', async (Profile, spoil, kinds) => {
    const { deliver } = await withHistory({ Checks: { Profile } });
    expect(Object.keys((await deliver(on(16, spoil))).reports)).toEqual(kinds);
  });

  it('allows for a small file', async () => {
    const { deliver } = await withHistory();
    expect((await deliver({ 'o_16.csv': file(['16000,2026-03-16,0.00,']) })).failedChecks).toEqual([]);
  });

  it('stores no cell', async () => {
    const { project } = await withHistory();
    const stored = project.list('.landfall').map((path) => project.read('.landfall', path));
    expect(stored.join()).toContain('"profiles"');
    expect(stored.join()).not.toMatch(/Oslo|Rome|2026-03-1|11059/);
  });
});

describe('IsPrimaryKey', () => {
  const Columns = [{ SourceColumn: 'id', IsPrimaryKey: true }, 'v'];
  const REPEATED = file(['1,a', '2,b', '1,c'], 'id,v');

  it.each([
    [{ Mode: 'overwrite' }, ['a', 'b', 'c']],
    [{ Mode: 'append' }, ['a', 'b', 'c']],
    [{ Mode: 'snapshot', SnapshotKeyColumns: ['v'] }, ['a', 'b', 'c']],
    [{ Mode: 'merge' }, ['b', 'c']],
  ])('is unique within a delivery, in %j', async (mode, approved) => {
    const { deliver, rule, rows, table } = supplier({ Columns, ...mode });
    expect([(await deliver(REPEATED)).failedChecks, table()]).toEqual([['PrimaryKey'], []]);
    await rule('approved');
    expect(await rows('v')).toEqual(approved);
  });

  it('keeps one row with keepone', async () => {
    const { deliver, rows } = supplier({ Columns, BronzeKeyViolationAction: 'keepone' });
    expect([(await deliver(REPEATED)).failedChecks, await rows('v')]).toEqual([[], ['b', 'c']]);
  });

  it('may come again in another delivery of the same pull', async () => {
    const { deliver } = supplier({ Columns, PullMode: 'incremental' });
    expect((await deliver({ 'a.csv': 'id,v\n1,a\n', 'b.csv': 'id,v\n1,b\n' })).reports).toEqual({});
  });
});

it.each([
  [
    'csv',
    'n,d,s\n5,2026-01-05,a\n,2026-01-05,a\n0,2026-01-05,a\n11,2026-01-05,a\n5,2025-12-31,a\n5,2026-01-05,c\n10,,\n',
  ],
  [
    'json',
    JSON.stringify(
      [[5], [null], [0], [11], [5, '2025-12-31'], [5, '2026-01-05', 'c'], [10, null, null]].map(
        ([n, d = '2026-01-05', s = 'a']) => ({ n, d, s }),
      ),
    ),
  ],
])('takes a row of %s that breaks a rule for a bad row', async (type, content) => {
  const { deliver, rule, rows } = supplier({
    Columns: [
      { SourceColumn: 'n', SourceDataType: 'int', IsNullable: false, Min: 1, Max: 10 },
      { SourceColumn: 'd', SourceDataType: 'date', Min: '2026-01-01' },
      { SourceColumn: 's', AllowedValues: ['a', 'b'] },
    ],
  });
  expect((await deliver({ [`a.${type}`]: content })).reports.quarantined).toContain('5 of 7 rows are bad');
  await rule('approved');
  expect([await rows('n'), await rows('"column"', 'orders_bad_rows')]).toEqual([
    [5, 10],
    ['d', 'n', 'n', 'n', 's'],
  ]);
});

describe('the other checks', () => {
  it.each([
    ['a whole file', (text: string) => text.trimEnd(), []],
    ['fewer rows', (text: string) => text.split('\n').slice(0, 50).join('\n'), ['Truncated']],
    ['an empty last cell', (text: string) => text.slice(0, -'Rome\n'.length), ['Truncated']],
  ])('Truncated, without a last line break, for %s', async (_, cut, checks) => {
    const { deliver } = await withHistory();
    expect((await deliver({ 'o_16.csv': cut(file(rowsOn(16))) })).failedChecks).toEqual(checks);
  });

  it.each([
    ['o_2026-03-16.csv', []],
    ['o_mon.csv', ['Correction']],
  ])('Correction, if every row of %s changes', async (name, checks) => {
    const { deliver } = supplier({ PullMode: 'incremental' });
    await deliver({ [name]: file(rowsOn(15)) });
    expect((await deliver({ [name]: file(rowsOn(16)) })).failedChecks).toEqual(checks);
  });

  it('Duplicate finds the same rows in another order', async () => {
    const { deliver } = await withHistory();
    expect((await deliver({ 'o_16.csv': file(rowsOn(15).reverse()) })).failedChecks).toEqual(['Duplicate']);
  });

  it.each([
    [20, ['Duplicate']],
    [19, []],
  ])('Duplicate, in a merge, for an old file of %i rows under a new name', async (count, checks) => {
    const { deliver } = supplier({ PullMode: 'incremental', Mode: 'merge', UpsertKeyColumns: ['id'] });
    const all = (v: string) =>
      file(
        Array.from({ length: count }, (_, id) => `${id},${v}`),
        'id,v',
      );
    await deliver({ 'a.csv': all('old'), 'b.csv': all('new') });
    expect((await deliver({ 'c.csv': all('old') })).failedChecks).toEqual(checks);
  });

  it.each([
    ['json', '[{"id":1},{"id":2}]'],
    ['xml', '<r><o><id>1</id></o><o><id>2</id></o></r>'],
  ])('AllowEmpty does not let a blank %s file empty the table', async (type, content) => {
    const { deliver, rows } = supplier({ AllowEmpty: true });
    await deliver({ [`a.${type}`]: content });
    expect((await deliver({ [`a.${type}`]: '' })).reports.quarantined).toContain('is blank, which is not valid');
    expect(await rows('id')).toEqual(['1', '2']);
  });
});
