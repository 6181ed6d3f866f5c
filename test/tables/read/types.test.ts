import { describe, expect, it } from 'vitest';
import { openDuck } from '../../../src/tables/duck.js';
import { convert } from '../../../src/tables/read/convert.js';
import { columns, duck, loadErrorMessage, read } from './support.js';

const fileOf = (values: string[]) => ({ 'a.csv': `n,v\n${values.map((value, n) => `${n},"${value}"\n`).join('')}` });

async function expectValues(type: string, pairs: Record<string, string | null>, settings = {}) {
  const { rows, scans } = await read(fileOf(Object.keys(pairs)), { columns: columns(`v:${type}`), ...settings });
  expect(Object.fromEntries(Object.keys(pairs).map((text, index) => [text, rows[index][0]]))).toEqual(pairs);
  // A date that does not fit stops the first scan.
  expect(scans).toBe(/date|time/.test(type) && Object.values(pairs).includes(null) ? 2 : 1);
}

describe('a typed column', () => {
  it('accepts whole numbers', () =>
    expectValues('bigint', {
      '007': '7',
      ' +5 ': '5',
      '3.00': '3',
      '1,234,567': '1234567',
      '1 234': '1234',
      '9223372036854775807': '9223372036854775807',
      NULL: null,
      ' ': null,
    }));

  it('accepts decimals with every digit', () =>
    expectValues('decimal(38,4)', {
      '12345678901234567890123456.7891': '12345678901234567890123456.7891',
      '-1,234.5': '-1234.5000',
      "1'234.50000": '1234.5000',
      '.5': '0.5000',
      '1.5e-3': '0.0015',
    }));

  it('follows Decimal', async () => {
    await expectValues('decimal(9,2)', { '1,5': '1.50', '1.234,56': '1234.56', '1.234': '1234.00' }, { decimal: ',' });
    await expectValues('double', { '1,5': '1.5', '1,5E3': '1500.0', NaN: 'nan' }, { decimal: ',' });
    await expectValues('int', { '1,234': '1234' }, { decimal: '.' });
  });

  it('accepts booleans', () => expectValues('bit', { TRUE: 'true', ' no': 'false', Y: 'true', 0: 'false' }));

  it.each([
    ['int', '1.5', {}, /^a.csv, line 3: "1.5" in the column "v" does not fit the type integer. .* nothing is rounded/],
    ['int', '3000000000', {}, /wider SourceDataType/],
    ['int', '0x1F', {}, /as a string/],
    ['int', '1_000', {}, /as a string/],
    ['bigint', '1.23457E+11', {}, /spreadsheet/],
    ['decimal(9,2)', '0.555', {}, /nothing is rounded/],
    ['decimal(9,2)', '1e-3', {}, /does not fit/],
    ['decimal(4,2)', '100', {}, /wider/],
    ['double', '1,5', {}, /set Decimal: ","/],
    ['double', '1.234,5', {}, /set Decimal: ","/],
    ['double', '1,234', {}, /decimals or thousands/],
    ['double', '0,123', { decimal: '.' }, /set Decimal: ","/],
    ['double', '1.5', { decimal: ',' }, /set Decimal: "."/],
    ['double', '1e999', {}, /does not fit/],
    ['double', '5 € 5', {}, /as a string/],
    ['boolean', 'maybe', {}, /true or false/],
    ['date', '02/03/2026', { onNullDate: 'stop' }, /line 3: "02\/03\/2026" in the column "v" .* yyyy-MM-dd/],
  ])('of %s refuses %s', async (type, value, settings, message) => {
    expect(await loadErrorMessage(fileOf(['', value, value]), { columns: columns(`v:${type}`), ...settings })).toMatch(
      message,
    );
  });
});

describe('dates', () => {
  it('are ISO by default, and times are UTC microseconds', async () => {
    await expectValues('timestamp', {
      '2026-03-02': '2026-03-02 00:00:00+00',
      '2026-03-02 06:30': '2026-03-02 06:30:00+00',
      '2026-03-02T06:30:00Z': '2026-03-02 06:30:00+00',
      '2026-03-02T06:30:00.1234567+02:00': '2026-03-02 04:30:00.123456+00',
      '2026-03-02 06:30:00 -0030': '2026-03-02 07:00:00+00',
      '9999-12-31 23:59:59.9999999': '9999-12-31 23:59:59.999999+00',
    });
    await expectValues('date', {
      ' 2026-3-2': '2026-03-02',
      '2026-03-02T00:30:00+02:00': '2026-03-02',
      '26-03-02': null,
      '2026-02-30': null,
      epoch: null,
    });
  });

  it.each([
    ['dd-MM-yyyy', { '02-03-2026': '2026-03-02 00:00', '02-03-26': null, '2026-03-02': '2026-03-02 00:00' }],
    ['dd-MM-yy', { '02-03-26': '2026-03-02 00:00', '02-03-99': '1999-03-02 00:00', '02-03-2026': null }],
    ['yyyyMMdd', { '20260302': '2026-03-02 00:00', '2026112': null }],
    ['M/d/yyyy h:mm a', { '3/2/2026 1:05 PM': '2026-03-02 13:05', '13/2/2026 1:05 PM': null }],
    ["d MMM yyyy[ 'at' HH.mm]", { '2 MAR 2026': '2026-03-02 00:00', '2 Mar 2026 at 06.30': '2026-03-02 06:30' }],
    ["yyyyMMdd'T'HHmmssXXX", { '20260302T063000+01:00': '2026-03-02 05:30' }],
  ])('follow the pattern %s', (dateFormat, pairs) => {
    const times = Object.entries(pairs).map(([text, time]) => [text, time && `${time}:00+00`]);
    return expectValues('timestamp', Object.fromEntries(times), { dateFormat });
  });

  it('that turn into null are counted, with an example', async () => {
    const files = fileOf([...Array(3000).fill('02/03/2026'), '', '2026-03-02']);
    const listed = columns('n:int', 'v:date');
    expect((await read(files, { columns: listed })).counts.dates?.get(0)).toEqual([
      {
        column: 'v',
        pattern: 'yyyy-MM-dd',
        example: '02/03/2026',
        where: 'line 2',
        fits: 1,
        misfits: 3000,
        swappedFits: 0,
        swappedMisfits: 0,
        suggestions: [{ settings: { Dateformat: 'dd/MM/yyyy' } }, { settings: { Dateformat: 'MM/dd/yyyy' } }],
      },
    ]);
    expect(await loadErrorMessage(files, { columns: columns('*v:date'), onNullDate: 'silent' })).toMatch(
      /line 2: .* is not a date/,
    );
  });
});

describe('a row with no key', () => {
  const files = { 'a.csv': 'id,part,n\n1,a,1\n,a,total\n2, ,3\n,,\n' };

  it('is dropped and counted, whatever else it contains', async () => {
    expect(await read(files, { columns: columns('*id:int', '*part', 'n:int') })).toMatchObject({
      rows: [['1', 'a', '1']],
      counts: { read: 3, droppedForNullKey: 2 },
    });
  });

  it('is kept if IgnoreNullKey is off', async () => {
    const { rows } = await read(files, { columns: columns('*id:int'), ignoreNullKey: false });
    expect(rows).toEqual([['1'], [null], ['2']]);
  });
});

it('stops a running statement when its signal is aborted', async () => {
  const controller = new AbortController();
  const own = openDuck(duck.scratch, controller.signal);
  const endless = own.run('SELECT max(hash(range)) FROM range(1000000000000)');
  controller.abort(new Error('stopped'));
  await expect(endless).rejects.toThrow('stopped');
  own.close();
});

describe('a point before three digits', () => {
  it.each([
    ['int', '12.000', '12', '12000'],
    ['decimal(9,2)', '-1.500', '-1.50', '-1500.00'],
  ])('needs Decimal in a column of %s', async (type, text, byPoint, byComma) => {
    const listed = { columns: columns(`v:${type}`) };
    expect(await loadErrorMessage(fileOf([text]), listed)).toMatch(
      /line 2: .* Its point may mark decimals or thousands/,
    );
    await expectValues(type, { [text]: byPoint }, { decimal: '.' });
    await expectValues(type, { [text]: byComma }, { decimal: ',' });
    expect((await read({ 'a.json': `[{"v":${text}}]` }, listed)).rows).toEqual([[byPoint]]);
  });

  it('marks decimals if the column has three decimal places, or if it cannot be a thousands separator', async () => {
    await expectValues('decimal(9,3)', { '1.500': '1.500' });
    await expectValues('decimal(9,2)', { '0.500': '0.50', '1234.500': '1234.50' });
  });
});

// A leading space keeps a value off the fast path, which depends on what DuckDB's casts accept.
it.each([
  ['double', undefined],
  ['double', ','],
  ['long', undefined],
] as const)('reads every short text as %s with Decimal %s the same on the fast path', async (type, decimal) => {
  const valueOf = (sql: string) =>
    convert({ sql, type: 'VARCHAR' }, type, { decimal, dateFormat: '', nullValues: [], deliveredMs: 0 }).value;
  const [{ differing, taken }] = await duck.all<{ differing: string[] | null; taken: string }>(
    `WITH signs AS (SELECT unnest(['', '0', '1', '.', ',', '-', '+', 'e', '_', 'x', ' ']) AS s),
      texts AS (SELECT DISTINCT a.s || b.s || c.s || d.s || e.s AS t FROM signs a, signs b, signs c, signs d, signs e),
      both_ways AS (SELECT t, ${valueOf('t')} AS quick, ${valueOf("(' ' || t)")} AS slow FROM texts)
    SELECT list(t) FILTER (quick IS DISTINCT FROM slow) AS differing, count(quick) AS taken FROM both_ways`,
  );
  expect(differing).toBeNull();
  expect(Number(taken)).toBeGreaterThan(100);
});
