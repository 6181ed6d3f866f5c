import { describe, expect, it } from 'vitest';
import { newField } from '../../../src/tables/delta/types.js';
import { JsonRecords } from '../../../src/tables/read/jsonRecords.js';
import { toJson } from '../../../src/tables/read/records.js';
import { compileDatePattern } from '../../../src/tables/spec/datePattern.js';
import { supplier } from '../pulls.js';
import { columns, loadErrorMessage, read } from './support.js';

const fileOf = (values: string[]) => `n,v\n${values.map((value, n) => `${n},"${value}"\n`).join('')}`;
const readAs = (type: string, values: string[], settings = {}) =>
  read({ 'a.csv': fileOf(values) }, { columns: columns(`v:${type}`), ...settings });
const valuesOf = async (...given: Parameters<typeof readAs>) => (await readAs(...given)).rows.map(([value]) => value);

describe('numbers', () => {
  it.each([
    [['$1,234.50', '($12.00)', '-$5', '$-5', '$ (5)', '0', '−7'], {}, [1234.5, -12, -5, -5, -5, 0, -7]],
    [['1.234,50 €', '−5\u00a0€', '€ 5-'], { decimal: ',' }, [1234.5, -5, -5]],
    [['R$ 1,50'], { decimal: ',' }, [1.5]],
  ])('may have one currency sign: %j', async (values, settings, numbers) => {
    for (const type of ['decimal(9,2)', 'double'])
      expect((await valuesOf(type, values, settings)).map(Number)).toEqual(numbers);
  });

  it.each([[['$5', '$6', '€7']], [['$5', 'US$6', '$7']], [['1$2']], [['$5$']], [['$']], [['$1.500']]])(
    'refuse %j',
    (values) => expect(valuesOf('decimal(9,2)', values)).rejects.toThrow(/does not fit/),
  );

  it('name the value that is wrong, and not an amount before it', () =>
    expect(valuesOf('int', ['$5', 'x1'])).rejects.toThrow(/line 3: A value shaped "a9"/));
});

it('takes TrueValues and FalseValues, before the usual words', async () => {
  expect(await valuesOf('boolean', ['X', ' x', '', 'no'], { trueValues: ['X'] })).toEqual([
    'true',
    'true',
    null,
    'false',
  ]);
  expect(await valuesOf('boolean', ['0', '', ' '], { trueValues: ['0'], falseValues: [''] })).toEqual([
    'true',
    'false',
    'false',
  ]);
});

describe('NaN in JSON', () => {
  const json = '[{"a":NaN,"b": NaN,"c":"a: NaN,","d":[-Infinity,\nInfinity,-1]}]';

  it('is a double, or else null', async () => {
    const { rows } = await read({ 'a.json': json }, { columns: columns('a:double', 'b:int', 'c', 'd') });
    expect(rows).toEqual([['nan', null, 'a: NaN,', '[-Infinity,Infinity,-1]']]);
  });

  it('is found wherever a chunk ends', () => {
    const line = json.replace('\n', '');
    for (let cut = 1; cut < line.length; cut++) {
      const found: string[] = [];
      const parser = new JsonRecords([], {
        record: (value) => found.push(toJson(value)),
        pathMissing: () => undefined,
      });
      for (const part of [line.slice(0, cut), line.slice(cut)]) parser.write(part);
      parser.end();
      expect(found).toEqual(['{"a":NaN,"b":NaN,"c":"a: NaN,","d":[-Infinity,Infinity,-1]}']);
    }
  });
});

describe('times', () => {
  const timeZone = 'America/New_York';

  it.each([
    ['dd-MMM-yy hh.mm.ss.SSSSSSSSS a', '02-MAR-26 05.42.40.123456789 PM', '22:42:40.123456'],
    ['yyyyMMddHHmmss.SSSSSSS', '20260302174240.8890000', '22:42:40.889'],
    ['yyyyMMddHHmmssSSSSSSSS', '2026030217424012345678', '22:42:40.123456'],
    ['epoch_seconds', '1772433000', '06:30:00'],
    ['epoch_seconds', '1772433000.25', '06:30:00.25'],
    ['epoch_millis', '1772433000001', '06:30:00.001'],
    ['dd-MM-yyyy', '/Date(1772433000000+0100)/', '06:30:00'],
    ['MMM d, yyyy h:mm a z', 'Mar 2, 2026 4:05 AM PST', '12:05:00'],
    ['MMM d, yyyy h:mm a z', 'Mar 2, 2026 4:05 AM GMT+02:00', '02:05:00'],
    ["MMM d, yyyy h:mm a 'PDT'", 'Mar 2, 2026 4:05 AM PDT', '11:05:00'],
    ['EEE MMM dd HH:mm:ss zzz yyyy', 'Mon Mar 02 07:30:00 CET 2026', '06:30:00'],
  ])('follow %s', async (dateFormat, text, time) =>
    expect(await valuesOf('timestamp', [text], { dateFormat, timeZone })).toEqual([`2026-03-02 ${time}+00`]),
  );

  it.each([
    ['epoch_seconds', '1772433000000'],
    ['epoch_millis', '1772433000'],
    ['yyyy-MM-dd HH:mm z', '2026-03-02 06:30 IST'],
    ['yyyy-MM-dd HH:mm z', '2026-03-02 06:30 CST'],
  ])('are not guessed under %s: %s', async (dateFormat, text) =>
    expect(await valuesOf('timestamp', [text], { dateFormat, timeZone })).toEqual([null]),
  );

  it('take a name of several zones from the zone that is set', async () => {
    const inZone = (zone: string) =>
      valuesOf('timestamp', ['2026-03-02 10:00 CST'], { dateFormat: 'yyyy-MM-dd HH:mm z', timeZone: zone });
    expect(await inZone('America/Chicago')).toEqual(['2026-03-02 16:00:00+00']);
    expect(await inZone('Asia/Shanghai')).toEqual(['2026-03-02 02:00:00+00']);
    expect(() => compileDatePattern('yyyy-MM-dd HH:mm PDT')).toThrow('write z');
  });

  it('are days if all in a file are at midnight UTC', async () => {
    const files = {
      'a.csv': fileOf(['2026-03-02T00:00:00.000Z', '2026-03-03 00:00+00:00', '/Date(1772582400000)/', '']),
      'b.csv': fileOf(['2026-03-02T00:00:00Z', '2026-03-02T01:00:00Z']),
      'c.parquet': { parquet: "SELECT TIMESTAMPTZ '2026-03-05 00:00Z' AS v" },
    };
    expect((await read(files, { columns: columns('v:date'), timeZone })).rows.flat()).toEqual(
      ['02', '03', '04', null, '01', '01', '05'].map((day) => day && `2026-03-${day}`),
    );
  });

  it.each([
    ['2026-10-25 02:00', 1],
    ['2026-10-25 02:59:59', 1],
    ['2026-03-29 02:00', 1],
    ['2026-10-25 01:59', undefined],
    ['2026-10-25 03:00', undefined],
    ['2026-03-29 03:00', undefined],
    ['2026-10-25 02:30+01:00', undefined],
  ])('are counted if they occur twice or never: %s', async (text, values) =>
    expect((await readAs('timestamp', [text], { timeZone: 'Europe/Amsterdam' })).counts.unclearTimes?.[0].values).toBe(
      values,
    ),
  );

  it('that occur twice are reported, and explain a repeated key', async () => {
    const settings = {
      TimeZone: 'Europe/Amsterdam',
      Columns: ['n', { SourceColumn: 'v', SourceDataType: 'timestamp' }],
    };
    const twice = fileOf(['2026-10-25 02:00', '2026-10-25 02:00']);
    expect((await supplier(settings).deliver(twice)).reports.date_conversion).toMatch(
      /twice or never: 2 values of "v"/,
    );
    const { reports } = await supplier({ ...settings, Mode: 'merge', UpsertKeyColumns: 'v' }).deliver(twice);
    expect(reports.load_failed).toMatch(/twice or never/);
    expect(reports.load_failed).not.toMatch(/keepone/);
  });
});

describe('a Parquet number', () => {
  const file = (value: string) => ({ parquet: `SELECT ${value} AS v` });

  it.each([
    ['16.47::DECIMAL(5,2)', 'decimal(4,2)', 'DECIMAL(4,2)'],
    ['6.0::DOUBLE', 'long', 'BIGINT'],
    ['6::BIGINT', 'double', 'DOUBLE'],
    ['166.47::DECIMAL(5,2)', 'decimal(4,2)', 'DECIMAL(5,2)'],
    ['1.005::DECIMAL(4,3)', 'decimal(4,2)', 'DECIMAL(4,3)'],
    ['6.5::DOUBLE', 'long', 'DOUBLE'],
    ['9007199254740993::BIGINT', 'double', 'BIGINT'],
  ])("takes the table's type only if it fits: %s in %s", async (value, inTable, type) =>
    expect((await read({ 'a.parquet': file(value) }, {}, { fields: [newField('v', inTable)] })).types).toEqual([type]),
  );

  it('takes the type of an earlier file in the same way', async () => {
    expect((await read({ 'a.parquet': file('5::BIGINT'), 'b.parquet': file('6.0::DOUBLE') })).rows).toEqual([
      ['5'],
      ['6'],
    ]);
    expect(await loadErrorMessage({ 'a.parquet': file('5::BIGINT'), 'b.parquet': file('6.5::DOUBLE') })).toMatch(
      /SourceDataType 'double'/,
    );
  });
});

it('keeps the earlier rows when the advice for a wider type is followed', async () => {
  const typed = (SourceDataType: string) => ({ Columns: [{ SourceColumn: 'v', SourceDataType }] });
  const { deliver, change, rebuild, rows } = supplier({ PullMode: 'incremental', ...typed('int') });
  await deliver({ '1.csv': 'v\n5\n' });
  const { load_failed: message } = (await deliver({ '2.csv': 'v\n6.5\n' })).reports;
  change(typed(/SourceDataType '(.*?)'.* --rebuild/.exec(message)?.[1] ?? ''));
  expect((await rebuild()).reports.load_failed).toBeUndefined();
  expect(await rows('v::VARCHAR')).toEqual(['5.0', '6.5']);
});

describe('the latest dump', () => {
  const latest = (settings = {}) => supplier({ PullMode: 'latest', ...settings });
  const dumps = (...names: string[]) => Object.fromEntries(names.map((name) => [`${name}.csv`, `v\nx${name}\n`]));

  it.each([
    ['f_12-31-2026', 'f_01-01-2027'],
    ['f_31122026', 'f_01012027'],
    ['f_31.1.2027', 'f_1.2.2027'],
    ['f_Nov_2026', 'f_Dec_2026'],
    ['Report 30 September 2026', 'Report 1 October 2026'],
    ['f_12_2026', 'f_01_2027'],
    ['f_Q4_2026', 'f_Q1_2027'],
    ['f_31122026_2300', 'f_01012027_0100'],
    ['f_20261231', 'f_20270101'],
    ['f_9', 'f_10'],
  ])('is not %s but %s', async (older, newer) => {
    const together = latest();
    expect((await together.deliver(dumps(newer, older))).reports).toEqual({});
    const inTurn = latest();
    await inTurn.deliver(dumps(older));
    expect((await inTurn.deliver(dumps(newer))).reports).toEqual({});
    expect([await together.rows('v'), await inTurn.rows('v')]).toEqual([[`x${newer}`], [`x${newer}`]]);
  });

  it.each([
    [['f_01-02-2027', 'f_02-01-2027'], {}],
    [['f_12-31-2026', 'f_01-01-2027'], { SourceOrder: 'name' }],
  ])('is in doubt among %j with %j', async (names, settings) =>
    expect((await latest(settings).deliver(dumps(...names))).reports).toHaveProperty('out_of_order'),
  );
});

it('finds the latest dump beside a name that has no date', async () => {
  const { deliver, rows } = supplier({ PullMode: 'latest' });
  await deliver({ 'f_0.csv': 'v\nstray\n', 'f_12-31-2026.csv': 'v\nold\n', 'f_01-01-2027.csv': 'v\nnew\n' });
  expect(await rows('v')).toEqual(['new']);
});
