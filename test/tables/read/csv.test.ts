import fc from 'fast-check';
import iconv from 'iconv-lite';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { CsvSplitter } from '../../../src/tables/read/csvRecords.js';
import { columns, loadErrorMessage, read } from './support.js';

const CLEAN = 'id,name\n007,Zoë\n2,€ 5\n';
const TABLE = {
  names: ['id', 'name'],
  rows: [
    ['007', 'Zoë'],
    ['2', '€ 5'],
  ],
  counts: { read: 2, droppedForNullKey: 0, droppedAsCorrupt: 0 },
};

describe('a CSV file as people save it', () => {
  it('is scanned once when it is clean, and stays text', async () => {
    expect(await read({ 'a.csv': CLEAN })).toMatchObject({ ...TABLE, types: ['VARCHAR', 'VARCHAR'], scans: 1 });
  });

  it.each([
    ['a byte order mark', `\ufeff${CLEAN}`],
    ['a byte order mark before a quote', `\ufeff"id","name"\n007,Zoë\n2,€ 5`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['CR CR LF', CLEAN.replaceAll('\n', '\r\r\n')],
    ['mixed line endings', CLEAN.replace('\n', '\r\n')],
    ['a sep= line', `sep=;\n${CLEAN.replaceAll(',', ';')}`],
    ['a title', `Orders\n${CLEAN}`],
    ['a padded title and a remark', `"Orders\nof March",\n# by hand\n,\n${CLEAN}`],
    ['labels that are as wide as the table', `Supplier:,Acme\nDate:,2026-01-01\n\n${CLEAN}`],
    ['empty rows', '\n\nid,name\n,\n007,Zoë\n  \n , \n2,€ 5\n\n\x1a'],
    ['Ctrl-Z after the last value', `${CLEAN.trimEnd()}\x1a\x1a`],
    ['a title with more commas than the header', `Export of Monday, 2 March, by admin\n${CLEAN}`],
    ['trailing separators', CLEAN.replaceAll('\n', ',,\n')],
    ['a trailing separator in the header alone', CLEAN.replace('\n', ',\n')],
    ['a space after each separator', CLEAN.replaceAll(',', ', ')],
    ['spaces around the names', CLEAN.replace('id,name', ' id , name\u00a0')],
  ])('with %s', async (_, text) => {
    expect(await read({ 'a.csv': text })).toMatchObject(TABLE);
    expect(await read({ 'a.csv': text }, { columns: columns('id', 'name') })).toMatchObject(TABLE);
  });

  it.each(['windows-1252', 'utf-16', 'utf-16be'])('in %s', async (encoding) => {
    expect(await read({ 'a.csv': iconv.encode(CLEAN, encoding) }, { encoding })).toMatchObject(TABLE);
  });

  it.each([
    ['a.csv.gz', gzipSync(CLEAN)],
    ['a.csv', gzipSync(CLEAN)],
    ['a.csv.gz', gzipSync(gzipSync(CLEAN))],
    ['a.csv.gz', CLEAN],
  ])('gzipped or not, whatever its name says: case %#', async (name, content) =>
    expect(await read({ [name]: content })).toMatchObject(TABLE),
  );

  it('under a name with glob characters and quotes', async () => {
    const names = ['a*.csv', 'a[1].csv', 'a1.csv', 'a?.csv', `it's "{a,b}".csv`, 'a\\[1].csv'];
    const { rows } = await read(Object.fromEntries(names.map((name, index) => [name, `id\n${index}\n`])));
    expect(rows.flat()).toEqual(['0', '1', '2', '3', '4', '5']);
  });

  it('with no header, by position or by Columns', async () => {
    const files = { 'a.csv': '\ufeff007,Zoë\n2,€ 5\n' };
    expect(await read(files, { header: false })).toMatchObject({ ...TABLE, names: ['_c0', '_c1'] });
    expect(await read(files, { header: false, columns: columns('id', 'name') })).toMatchObject(TABLE);
    expect((await read(files, { header: false, columns: columns('_c1') })).rows).toEqual([['Zoë'], ['€ 5']]);
  });

  it('with backslashes, which escape only before a quote', async () => {
    const { rows } = await read({ 'a.csv': 'a,b\n"C:\\temp","5\\" \\\\"\n' }, { escape: '\\' });
    expect(rows).toEqual([['C:\\temp', '5" \\']]);
  });

  it('with no rows, or nothing at all', async () => {
    expect(await read({ 'a.csv': 'id,name' })).toMatchObject({ names: ['id', 'name'], rows: [] });
    expect(await read({ 'a.csv': '', 'b.csv': '\r\n' })).toMatchObject({ names: [], rows: [], fileColumns: [[], []] });
    expect(await read({ 'a.csv': '' }, { columns: columns('*id:int') })).toMatchObject({ types: ['INTEGER'] });
  });
});

describe('columns', () => {
  it('get names that Spark accepts, and that are never run as SQL', async () => {
    const { names } = await read({ 'a.csv': `,Unit Price (EUR),"a""'; DROP","two\nlines"\nx,1,2,3\n` });
    expect(names).toEqual(['_c0', 'Unit_Price_EUR', `a"'_DROP`, 'two_lines']);
  });

  it('are selected in any case, and unlisted duplicates are ignored', async () => {
    const table = await read({ 'a.csv': 'x,X,ORDER id,b\n1,2,3,4\n' }, { columns: columns('b', 'Order Id') });
    expect(table).toMatchObject({ names: ['b', 'Order_Id'], rows: [['4', '3']] });
  });

  it('get a number if their name is repeated', async () => {
    expect((await read({ 'a.csv': 'id,Name,name ,name_1,name\n1,a,b,c,d\n' })).names).toEqual([
      'id',
      'Name',
      'name_2',
      'name_1',
      'name_3',
    ]);
    expect((await read({ 'a.csv': 'id,x,x\n1,a,b\n' }, { columns: columns('x_1', 'x') })).rows).toEqual([['b', 'a']]);
  });

  it('are joined by name over many files with different layouts', async () => {
    const text = (n: number) => (n % 2 ? `id,c${n % 20}\n${n},x\n` : `C${n % 20},ID\nx,${n}\n`);
    const numbers = Array.from({ length: 60 }, (_, n) => n);
    const { names, rows, files, counts, fileColumns } = await read(
      Object.fromEntries(numbers.map((n) => [`${n}.csv`, text(n)])),
    );
    expect([names.length, counts.read, files, fileColumns[21]]).toEqual([21, 60, numbers, ['ID', 'c1']]);
    expect(rows.map((row) => row[1])).toEqual(numbers.map(String));
    expect(rows.map((row) => names[row.indexOf('x')].slice(1))).toEqual(numbers.map((n) => String(n % 20)));
  });
});

describe('a CSV file that cannot be read', () => {
  const latin = iconv.encode(CLEAN, 'windows-1252');

  it.each([
    ['id;name\n1;a\n', { delimiter: ',' }, /^a.csv, line 1: The Delimiter is ",", but .* Set Delimiter: ";"/],
    ['"id";"name"\n"1";"a"\n', { delimiter: ',' }, /Set Delimiter: ";"/],
    ['id;price\n1;2,5\n2;3,5\n', { delimiter: ',' }, /Set Delimiter: ";"/],
    ['id;price, net\n1;2,5\n2;3,5\n', {}, /Set Delimiter: ";"/],
    ['id;v\nA;x, y, z\nB;1, 2, 3\n', { delimiter: ',' }, /line 1: .* Set Delimiter: ";"/],
    ['Orders\nid\tname\n1\ta\n', { delimiter: ',' }, /Set Delimiter: tab/],
    ['id~name\n1~a\n', {}, /Set Delimiter: "~"/],
    ['1|a\n2|b\n', { header: false }, /Set Delimiter: "\|"/],
    ['id,name\n1,a\n', { delimiter: ';', columns: columns('*id') }, /Set Delimiter: ","/],
    ['"id,name"\n"1,a"\n', {}, /quoted as a whole/],
    ['id,name\n1,"a\nb"\n2,c,d\n', {}, /^a.csv, line 4: It has 3 cells, and line 1 has 2 columns/],
    ['id,name\n1,a\n2', {}, /line 3: It has 1 cell, .* cut off/],
    ['id,name,\n1,a,b\n', {}, /line 2: It has 3 cells/],
    ['id,name\n1,"a\n2,b\n', {}, /line 2: A quote is never closed/],
    ['id,name\n1,"5\\" pipe"\n', {}, /line 2: Text follows the quote .* Escape/],
    [`id,name\n${'1,a\n'.repeat(50)}1,"a\nb"\n`, { multiline: false }, /line 52: .* Multiline: true/],
    ['name\nSmith, John\nDoe, Jane\n', {}, /either that line is a title, or this one has too many/],
    ['amount\n1,5\n2,5\n', {}, /line 2: It has 2 cells/],
    ['1,a\n2,b\n', {}, /Header: false/],
    [
      'no,name\n1,a\n',
      { columns: columns('*id', 'name') },
      /It has no key column "id", .* It has "no"\. If that is the same column/,
    ],
    ['id,_landfall_file\n1,2\n', {}, /is reserved for Landfall/],
    ['[{"id":1,"name":"a"}]', {}, /It is JSON, not CSV/],
    [latin, {}, /line 2: The text is not utf-8. Set Encoding/],
    [Buffer.concat([Buffer.from(`a,b\n${'1,xxxxxxx\n'.repeat(120_000)}`), latin]), {}, /line 120003: .* Encoding/],
    [iconv.encode('id,name\n', 'utf-16be'), {}, /Set Encoding .* utf-16/],
    [iconv.encode(CLEAN, 'utf-16le'), { encoding: 'windows-1252' }, /Set Encoding .* utf-16/],
    [CLEAN, { encoding: 'windows-1252' }, /Set Encoding to utf-8, which is its actual encoding/],
    [CLEAN, { encoding: 'utf-16' }, /Set Encoding to utf-8/],
    ['PK\x03\x04', {}, /damaged or cut off/],
  ])('explains the cause: case %#', async (content, settings, message) => {
    expect(await loadErrorMessage({ 'a.csv': content }, settings)).toMatch(message);
  });

  it('is named in the error, also in a load of several files', async () => {
    expect(await loadErrorMessage({ 'a.csv': CLEAN, 'b.csv': `${CLEAN}3\n`, 'c.csv': CLEAN })).toMatch(
      /^b.csv, line 4/,
    );
    expect(await loadErrorMessage({ 'a.csv.gz': gzipSync(CLEAN).subarray(0, -5) })).toMatch(/cannot be decompressed/);
    expect(await loadErrorMessage({ 'a.bin': CLEAN })).toMatch(/Set FileType/);
  });
});

describe('the two parsers', () => {
  const dialect = { delimiter: ',', quote: '"', escape: '"', multiline: true };
  const cell = fc.string({
    unit: fc.constantFrom('a', 'é', ' ', ',', '"', '\n', '\r\n', '\\', '#', '\t'),
    maxLength: 4,
  });
  const spelled = (text: string, style: number) =>
    style > 0 || /^ *"|[,\n]/.test(text) ? `${style > 1 ? ' ' : ''}"${text.replaceAll('"', '""')}"` : text;
  const table = fc.array(fc.tuple(cell, cell, fc.nat(2)), { maxLength: 8 });
  const textOf = (rows: [string, string, number][], ending: string) =>
    ['a,b', ...rows.map(([a, b, style]) => `${spelled(a, style)},${spelled(b, style)}`)].join(ending);

  it('return the cells that were written', () =>
    fc.assert(
      fc.asyncProperty(table, fc.constantFrom('\n', '\r\n'), async (rows, ending) => {
        const kept = rows.filter(([a, b]) => (a + b).trim() !== '').map(([a, b]) => [a || null, b || null]);
        const settings = { columns: columns('a', 'b'), multiline: true };
        expect((await read({ 'a.csv': textOf(rows, ending) }, settings)).rows).toEqual(kept);
        // DuckDB refuses a row of one space, which forces the other parser.
        expect(await read({ 'a.csv': textOf(rows, ending) + `${ending} ${ending}` }, settings)).toMatchObject({
          rows: kept,
          scans: 2,
        });
      }),
      { seed: 8, numRuns: 40 },
    ));

  it('find the same records wherever a chunk of the file ends', () =>
    fc.assert(
      fc.property(table, fc.nat(80), (rows, cut) => {
        const text = textOf(rows, '\r\n');
        const [whole, pieces] = [0, 1].map(() => new CsvSplitter({ name: 'a.csv', path: '' }, dialect));
        expect([...pieces.split(text.slice(0, cut), false), ...pieces.split(text.slice(cut), true)]).toEqual([
          ...whole.split(text, true),
        ]);
      }),
      { seed: 8, numRuns: 500 },
    ));
});

describe('a CSV file that could be misread', () => {
  it.each([
    ['Report,March\nid,v\n1,5\n2,6\n', {}, /line 2: This looks like the header, and line 1 like a title/],
    ['Report,March\n\nid,v\n1,5\n', {}, /line 3: This looks like the header/],
    [',Q1,,Q2\nid,a,b,c\n1,5,6,7\n', {}, /line 2: This looks like the header/],
    ['Bob,2026-01-02\nAl,2026-01-03\n', {}, /The header has "2026-01-02".*Header: false/],
    ['id,v\n1,5\n', { header: false, columns: columns('ID', 'v') }, /line 1: .* Set Header: true/],
    ['id name\n1 a\n2 b\n', {}, /Set Delimiter: " "/],
    ['id:name\n1:a\n', {}, /Set Delimiter: ":"/],
    ['id,name,note\n1,a,\n2,Smith, J,\n', {}, /line 3: It has 4 cells/],
    ['id,price,note\n1,5,50,\n2,5,\n', {}, /line 2: It has 4 cells/],
  ])('is refused: %j', async (text, settings, message) => {
    expect(await loadErrorMessage({ 'a.csv': text }, settings)).toMatch(message);
  });

  it.each([
    ['name,2025,2026\nBob,1,2\n', ['name', '2025', '2026']],
    ['name,2026-01-02\nBob,1\n', ['name', '2026-01-02']],

    ['Full Name\nAl Smith\nBo Jones\n', ['Full_Name']],
    ['Start time\n12:30\n', ['Start_time']],
  ])('is accepted if it is unambiguous: %j', async (text, names) =>
    expect((await read({ 'a.csv': text })).names).toEqual(names),
  );

  it('is scanned once if its last column may be empty', async () => {
    const text = 'id,v,note\n1,,\n\n,,\n2,"","\n"\n';
    expect(await read({ 'a.csv': text }, { columns: columns('*id:int', 'v', 'note') })).toMatchObject({
      rows: [
        ['1', null, null],
        ['2', null, '\n'],
      ],
      scans: 1,
    });
  });

  it.each(['"', '\\'])('has a repeated header skipped, with the Escape %s', async (escape) => {
    const text = 'id,name\n007,Zoë\nid,name\n\ufeffid,name\n2,€ 5\n';
    expect(await read({ 'a.csv': text }, { escape })).toMatchObject({ ...TABLE, scans: 1 });
    expect((await read({ 'a.csv': 'id,name\nid,x\nid,\n' }, { escape })).rows).toEqual([
      ['id', 'x'],
      ['id', null],
    ]);
  });
});
