import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { SharedStrings } from '../../../src/tables/read/excel/sharedStrings.js';
import { XmlPart } from '../../../src/tables/read/excel/xmlPart.js';
import { workbookOf, zipOf, type Cell } from '../../support/workbooks.js';
import { columns, duck, loadErrorMessage, read } from './support.js';

const ROWS: Cell[][] = [
  ['id', 'name'],
  [1, 'a'],
  [2, 'b'],
];
const TABLE = {
  names: ['id', 'name'],
  rows: [
    ['1', 'a'],
    ['2', 'b'],
  ],
};

const book = async (...args: Parameters<typeof workbookOf>) => ({ 'a.xlsx': await workbookOf(...args) });
const sheet = (rows: Cell[][], merged?: string[]) => book([{ rows, merged }]);
const as = (format: string | number, value: number | string) => ({ format, value });
const formula = (text: string, result?: number | string, t?: string) => ({
  xml: `<f>${text}</f><v>${result ?? ''}</v>`,
  t,
});

/** Loads the cells as the second column, and returns its values. */
async function valuesOf(cells: Cell[], type = 'string', settings = {}, options = {}) {
  const files = await book([{ rows: [['n', 'v'], ...cells.map((cell, n) => [n, cell])] }], options);
  const { rows } = await read(files, { columns: columns('n', `v:${type}`), ...settings });
  return rows.map(([, value]) => value);
}

async function expectValues(cases: [Cell, string | null][], ...how: [string?, object?, object?]) {
  expect(
    await valuesOf(
      cases.map(([cell]) => cell),
      ...how,
    ),
  ).toEqual(cases.map(([, value]) => value));
}

describe('the cells of a sheet', () => {
  it('are text as Excel holds it', () =>
    expectValues(
      [
        ['007', '007'],
        [' Zoë 😀 <&> ', ' Zoë 😀 <&> '],
        ['a_x000D_\nb_x005F_x000D_', 'a\r\nb_x000D_'],
        ['a\r\nb', 'a\nb'],
        [{ t: 's', xml: '<v>0</v>' }, '東京 x'],
        [
          {
            t: 'inlineStr',
            xml: '<is>\n <r><t>&#x1F600;</t></r> <r><t><![CDATA[<b>]]></t></r><rPh><t>no</t></rPh><rPh><r><t>no</t></r></rPh></is>',
          },
          '😀<b>',
        ],
        [true, 'TRUE'],
        [false, 'FALSE'],
        [formula('1/0', '#DIV/0!', 'e'), '#DIV/0!'],
        [formula('A1&amp;"x"', 'nx', 'str'), 'nx'],
        [formula('""', '', 'str'), null],
        [null, null],
      ],
      'string',
      {},
      { strings: ['<r><rPr><b/></rPr><t>東京</t></r><r><t> x</t></r><rPh sb="0" eb="2"><t>トウキョウ</t></rPh>'] },
    ));

  it('keep 15 digits and leading zeros, and lose only their looks', () =>
    expectValues([
      [123456789012345, '123456789012345'],
      [as(11, '1.23456789012345E+17'), '123456789012345000'],
      [as(0, '1234567890123456789'), '1234567890123456789'],
      [as(0, '12345678901234.56'), '12345678901234.56'],
      [as(0, '0.30000000000000004'), '0.3'],
      [as(0, '1.1000000000000001'), '1.1'],
      [as(0, '9.9999999999999995E-8'), '0.0000001'],
      [as('00000', 123), '00123'],
      [as('000\\-00\\-0000', 12345678), '012-34-5678'],
      [as('00000', 1.5), '1.5'],
      [as('#,##0.00 "days"', 1234.567), '1234.567'],
      [as('[Red][>=100]0;0', 5), '5'],
      [as('#,##0.00 USD', 5), '5'],
      [as(9, 0.25), '0.25'],
    ]));

  it('are dates, times and durations in ISO', () =>
    expectValues([
      [as(14, 46083), '2026-03-02'],
      [as(31, 46083), '2026-03-02'],
      [as('mmm\\-yy', 46083.25), '2026-03-02 06:00:00'],
      [as(22, 46083), '2026-03-02 00:00:00'],
      [as(22, '46083.999999999993'), '2026-03-03 00:00:00'],
      [as('[$-409]d/m/yy h:mm AM/PM;@', 46083 + 0.5 / 86_400), '2026-03-02 00:00:00.500'],
      [as(20, '0.27083333333333331'), '06:30:00'],
      [as(45, 90 / 86_400), '00:01:30'],
      [as(20, 46083.5), '2026-03-02 12:00:00'],
      [as(46, 100.5), '2412:00:00'],
      [as(14, 59), '1900-02-28'],
      [as(14, 60), '1900-02-29'],
      [as(14, 61), '1900-03-01'],
      [as(14, 0), '1900-01-00'],
      [as(14, 20260302), '20260302'],
      [{ t: 'd', xml: '<v>2026-03-02T00:00:00.000Z</v>' }, '2026-03-02'],
      [{ t: 'd', xml: '<v>2026-03-02T06:29:59.99999999</v>' }, '2026-03-02 06:30:00'],
      [{ t: 'd', xml: '<v>06:30:00.000</v>' }, '06:30:00'],
    ]));

  it('count days from 1904 where the workbook says so', async () =>
    expect(
      await valuesOf(
        [as(14, 44621), as(14, 0), as(14, 60)],
        'date',
        {},
        { properties: '<workbookPr date1904="true"/>' },
      ),
    ).toEqual(['2026-03-02', '1904-01-01', '1904-03-01']));

  it.each([
    ['MM/dd/yyyy', '03/04/2026'],
    ['yyyy-dd-MM', '2026-04-03'],
    ['dd-MM-yy', '04-03-26'],
  ])('stay the same dates under the Dateformat %s, which applies to text', async (dateFormat, text) => {
    const cells = [as(14, 46083), as(22, 46083.5), text];
    const settings = { dateFormat, timeZone: 'Europe/Oslo' };
    expect(await valuesOf(cells, 'date', settings)).toEqual(['2026-03-02', '2026-03-02', '2026-03-04']);
    expect((await valuesOf(cells, 'timestamp', settings)).slice(0, 2)).toEqual([
      '2026-03-01 23:00:00+00',
      '2026-03-02 11:00:00+00',
    ]);
  });

  it.each([undefined, ',', '.'])(
    'stay the same numbers under the Decimal %s, which applies to text',
    async (decimal) => {
      const cells = [1.234, 1500, as('00000', 7), as(0, '1E-3'), decimal === ',' ? '1.234,5' : '1,234.5'];
      const settings = { decimal, delimiter: ';', encoding: 'utf-16' };
      expect(await valuesOf(cells, 'decimal(9,3)', settings)).toEqual([
        '1.234',
        '1500.000',
        '7.000',
        '0.001',
        '1234.500',
      ]);
      expect(await valuesOf(cells, 'double', settings)).toEqual(['1.234', '1500.0', '7.0', '0.001', '1234.5']);
    },
  );

  it('fit a decimal despite the noise of a formula, and are otherwise not rounded', async () => {
    expect(await valuesOf([formula('100.1-100', '9.9999999999994316E-2')], 'decimal(9,2)')).toEqual(['0.10']);
    await expect(valuesOf([1, formula('1/8', 0.125)], 'decimal(9,2)')).rejects.toThrow(
      /^a.xlsx, sheet "Data", row 3: A value shaped "9.999.* more digits/,
    );
  });

  it('fail a typed column with an error, unless that is a null value', async () => {
    const cells = [1, { t: 'e', xml: '<v>#N/A</v>' }];
    await expect(valuesOf(cells, 'int')).rejects.toThrow(/row 3: A value shaped "#A\/A" .* NullValues/);
    expect(await valuesOf(cells, 'int', { nullValues: ['#N/A'] })).toEqual(['1', null]);
  });

  it('keep a day that never was as rescued text', async () => {
    const { rows } = await read(await sheet([['day'], [as(14, 60)], [as(14, 61)]]), { columns: columns('day:date') });
    expect(rows).toEqual([
      [null, '{"day":"1900-02-29"}'],
      ['1900-03-01', null],
    ]);
  });

  it('fail with a formula that was never calculated, if its column is loaded', async () => {
    const files = await sheet([
      ['id', 'twice'],
      [1, formula('A2*2')],
    ]);
    expect(await loadErrorMessage(files)).toMatch(/row 2: The formula in B2 has no result/);
    expect((await read(files, { columns: columns('id') })).rows).toEqual([['1']]);
    const options = { properties: '<calcPr fullCalcOnLoad="1"/>' };
    await expect(valuesOf([formula('A2', 0), formula('A3', 0)], 'int', {}, options)).rejects.toThrow(
      /B2 .* never calculated/,
    );
    expect(await valuesOf([formula('A2', 0), formula('A3', 1)], 'int', {}, options)).toEqual(['0', '1']);
    expect(await valuesOf([formula('A2', 0)], 'int')).toEqual(['0']);
  });
});

describe('the table in a sheet', () => {
  const inline = (text: string) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
  const strict = (xml: string) =>
    xml
      .replaceAll('schemas.openxmlformats.org/officeDocument/2006', 'purl.oclc.org/ooxml/officeDocument')
      .replace(/<(\/?)(?=\w)/g, '<$1x:')
      .replace('xmlns=', 'xmlns:x=')
      .replace(/\br([:=]id|="http)/g, 'rel$1');

  it.each([
    ['empty rows', () => sheet([[], ROWS[0], ROWS[1], [' ', ''], ROWS[2], [{ xml: '' }]])],
    ['a margin and a title', () => sheet([['Report'], [], ...ROWS.map((row) => [null, null, ...row])])],
    ['a merged title', () => sheet([['Report'], ['March'], ...ROWS], ['A1:B1', 'A2:B2'])],
    ['a title in each merged cell', () => sheet([['Report', 'Report'], ...ROWS], ['A1:B1'])],
    ['the header again', () => sheet([ROWS[0], ROWS[1], ROWS[0], ROWS[2]])],
    ['prefixes and strict names', () => book([{ rows: ROWS }], { rewrite: strict })],
    [
      'no references',
      () =>
        book([
          {
            sheetData: ['id,name', '1,a', '2,b']
              .map((row) => `<row>${row.split(',').map(inline).join('')}</row>`)
              .join(''),
          },
        ]),
    ],
    [
      'a chart and a hidden sheet before it',
      () => book([{ isChart: true }, { state: 'veryHidden', rows: [['x']] }, { rows: ROWS }, { rows: [['y']] }]),
    ],
    ['another name', async () => ({ 'a.csv': await workbookOf([{ rows: ROWS }]) })],
    ['gzip around it', async () => ({ 'a.xlsm': gzipSync(await workbookOf([{ rows: ROWS }])) })],
  ])('is found with %s', async (_, files) => expect(await read(await files())).toMatchObject(TABLE));

  it('has all its rows, also beyond the first ones, with nulls where cells are missing', async () => {
    const rows = Array.from({ length: 3000 }, (_, n) => [n, n % 2 ? null : `t${n}`, n % 3 ? n : null]);
    const loaded = await read(await sheet([['a', 'b', 'c'], ...rows]));
    expect(loaded.rows).toEqual(rows.map((row) => row.map((cell) => cell?.toString() ?? null)));
    expect(loaded.counts.read).toBe(3000);
  });

  it('has a header of words under a title only if the title is merged, and SkipFirstRows counts that title', async () => {
    const rows = [['Staff'], ['first', 'last'], ['Ann', 'Lee']];
    expect(await loadErrorMessage(await sheet(rows))).toMatch(/row 2: It has 2 cells where row 1 has 1/);
    for (const skipFirstRows of [undefined, 1])
      expect((await read(await sheet(rows, ['A1:B1']), { skipFirstRows })).rows).toEqual([['Ann', 'Lee']]);
  });

  it('can be without a header', async () =>
    expect(await read(await sheet(ROWS.slice(1)), { header: false, columns: columns('id', 'name') })).toMatchObject(
      TABLE,
    ));

  it.each([
    [[['Total', 3]], /row 4: "Total,3" looks like a total/],
    [[[formula('SUM(A2:A3)', 3), 'Yhteensä']], /row 4: .* looks like a total.* SkipLastRows: 1/],
    [[[formula('SUBTOTAL(101,T[id])', 1.5), 'Mean']], /row 4: .* looks like a total/],
    [[[], ['Source: the shop']], /row 5: .* looks like a note/],
    [[[3, 'c', null, 'check']], /row 4: The cell D4 has "check", but its column has no name/],
  ])('is refused with a last row that is not data, until a setting skips it: case %#', async (last, message) => {
    const files = await sheet([...ROWS, ...last]);
    expect(await loadErrorMessage(files, { columns: last[0].length > 2 ? [] : columns('id', 'name') })).toMatch(
      message,
    );
    expect(await read(files, { skipLastRows: 1, columns: columns('id', 'name') })).toMatchObject(TABLE);
  });

  it('can have a running total, notes beside the listed columns, and rows that SkipRows leaves out', async () => {
    const files = await sheet([
      ['id', 'sum'],
      [1, formula('SUM(A$2:A2)', 1), null, 'note'],
      ['--', 0],
      [2, formula('SUM(A$2:A4)', 3)],
    ]);
    expect((await read(files, { columns: columns('id', 'sum'), skipRows: /^--,0/ })).rows).toEqual([
      ['1', '1'],
      ['2', '3'],
    ]);
  });

  it('is on the sheet that Sheet names', async () => {
    const files = await book([
      { name: 'Notes' },
      { name: 'R&D ', state: 'hidden', rows: ROWS },
      { name: 'Plot', isChart: true },
      { rows: ROWS },
    ]);
    expect(await read(files, { sheet: 'r&d' })).toMatchObject(TABLE);
    expect((await read(files, { sheet: 'Notes' })).rows).toEqual([]);
    expect(await loadErrorMessage(files, { sheet: 'Plot' })).toBe(
      'a.xlsx: It has no worksheet "Plot". It has "Notes", "R&D " (hidden), "Plot" (a chart), "Data". Set Sheet to one of them.',
    );
    expect(await loadErrorMessage(files)).toMatch(/sheet "Notes": It is empty, but the sheet "Data" is not/);
    expect((await read({ ...(await book([{}, {}])), 'b.xlsx': '' })).rows).toEqual([]);
  });
});

it.each([
  ['a.xls', () => Buffer.from('d0cf11e0a1b11ae1', 'hex'), /Excel 97-2003/],
  ['a.xlsx', () => Buffer.from('d0cf11e0a1b11ae1', 'hex'), /encrypted workbook/],
  ['a.xlsx', () => '<html>Bad gateway</html>', /not an Excel workbook/],
  ['a.csv', () => '-----BEGIN PGP MESSAGE-----\n', /It is encrypted/],
  ['a.xlsx', () => zipOf({ 'xl/workbook.bin': '' }), /\.xlsb/],
  ['a.xlsx', async () => (await workbookOf([{ rows: ROWS }])).subarray(0, -30), /cut off/],
  [
    'a.xlsx',
    () => workbookOf([{ rows: ROWS }], { rewrite: (xml) => xml.replace(/<\/sheetData>.*/, '') }),
    /sheet "Data": .* not valid XML/,
  ],
  ['a.xlsx', () => workbookOf([{ rows: [['a'], [{ t: 's', xml: '<v>9</v>' }]] }]), /row 2: .* text that is missing/],
  ['a.xlsx', () => workbookOf([{ sheetData: '<row r="2"/><row r="1"/>' }]), /out of order/],
  ['a.xlsx', () => workbookOf([{ sheetData: '<row><c r="ZZZZZZ1"/></row>' }]), /outside the sheet/],
  ['a.xlsx', () => workbookOf([{ rows: [['x'.repeat(1_000_001)]] }]), /million characters/],
])('refuses a workbook that it cannot read: case %#', async (name, content, message) =>
  expect(await loadErrorMessage({ [name]: await content() })).toMatch(message),
);

it('finds the shared strings that do not fit in memory', async () => {
  const texts = Array.from({ length: 3000 }, (_, n) => 'é😀'.repeat(n % 70) + (n % 7 ? n : ''));
  const xml = Buffer.from(`<sst>${texts.map((text) => `<si><t>${text}</t></si>`).join('')}</sst>`);
  const file = { name: 'a.xlsx', path: '' };
  const member = {
    name: 'strings.xml',
    size: xml.length,
    read: async function* () {
      yield xml;
    },
  };
  const strings = new SharedStrings(file, join(duck.scratch, 'strings'), 1000);
  await strings.read(new XmlPart(member, file, undefined));
  expect(texts.map((_, index) => strings.at(index))).toEqual(texts);
  strings.close();
});
