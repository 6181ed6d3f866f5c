import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { newField } from '../../../src/tables/delta/types.js';
import { columns, loadErrorMessage, read } from './support.js';

/** `/` is a line break. */
const csv = (text: string, name = 'a.csv') => ({ [name]: `${text.replaceAll('/', '\n')}\n` });
const rowsOf = async (...given: Parameters<typeof read>) => (await read(...given)).rows.map((row) => row.join('|'));
/** More rows than the sample that the layout is read from. */
const MANY = Array.from({ length: 50 }, (_, n) => `${n + 1},10`).join('/');

describe('rows that are not data', () => {
  it.each([
    ['id,amount/1,10/2,20/Total,30', /line 4: "Total,30" looks like a total.*SkipLastRows: 1, or SkipRows/],
    ['region,amount/North,10.5/South,20/TOTAL,30.50', /line 4: .*SkipLastRows/],
    ['region;amount/North;1.000,5/South;20/"Totaal";1.020,50', /line 4: .*SkipLastRows/],
    ['region,amount/North,10/Grand total:,11', /line 3: .*SkipLastRows/],
    ['region,city,amount/N,Oslo,10/S,Rome,20/,,30', /line 4: .*SkipLastRows/],
    ['id,amount/1,10/2,20/Yhteensä,30', /line 4: .*SkipLastRows/],
    ['id,name/1,Ann/2,Bob/TRAILER,2', /line 4: .*trailer.*SkipLastRows: 1/],
    ['code,name/A,Ann/B,Bob/T,2', /line 4: .*SkipLastRows/],
    ['id,name/1,Ann/2,Bob/EOF,', /line 4: .*SkipLastRows/],
    ['id,name/1,Ann/2,Bob//(2 rows affected)', /line 5: .*SkipLastRows/],
    ['name/Ann/Bob/(2 rows)', /line 4: .*SkipLastRows/],
    ['id,name,city/1,Ann,Oslo/Printed by the system', /line 3: It has 1 cell.*SkipLastRows/],
    [`id,amount/${MANY}/Total,500`, /line 52: .*SkipLastRows/],
    [`id,amount/${MANY}/Subtotal,500/${MANY}`, /line 52: .*SkipRows/],
    ['name,amount/Ann,10/Bob,20/Total,30/Exported by SAP,', /line 4: .*SkipRows/],
    ['name,amount/Ann,10/Bob,20/Total (EUR),30', /line 4: .*SkipRows/],
    ['name,amount/Ann,10.33/Bob,20.33/Cy,7.33/Total,38.00', /line 5: .*SkipRows/],
    ['id,amount/,EUR/1,10/2,20', /line 2: ",EUR" looks like units.*SkipFirstRows: 1, or SkipRows/],
    ['name,weight/,[kg]/Ann,5', /line 2: .*SkipFirstRows: 1/],
    ['id,amount/int,decimal/1,10/2,20', /line 2: .*SkipFirstRows: 1/],
    ['id,name/--,----/1,Ann', /line 2: .*underline.*SkipFirstRows: 1/],
    ['Orders//id,name/==,====/1,Ann', /line 4: .*SkipFirstRows: 2/],
  ])('are refused: %j', async (text, message) => expect(await loadErrorMessage(csv(text))).toMatch(message));

  it('are named as such, and not as a value of the wrong type', async () => {
    const settings = { columns: columns('*id:int', 'amount:int') };
    expect(await loadErrorMessage(csv('id,amount/1,10/2,20/Total,30'), settings)).toMatch(/SkipLastRows/);
  });

  it.each([
    ['id,amount/1,10/2,20/Total,30', { skipLastRows: 1 }],
    ['id,amount/1,10/2,20//Total,30/(3 rows affected)//', { skipLastRows: 2 }],
    ['id,amount/,EUR/1,10/2,20', { skipFirstRows: 1 }],
    ['id,amount/,EUR/--,--/1,10/2,20', { skipFirstRows: 2 }],
    ['id,amount/int,decimal/1,10/2,20', { skipFirstRows: 1 }],
    ['Orders/id,amount/1,10/2,20', { skipFirstRows: 1 }],
    ['Report,March/id,amount/1,10/2,20', { skipFirstRows: 1 }],
    ['Orders//id,amount/,EUR/1,10/2,20', { skipFirstRows: 2 }],
    ['"odd/id,amount/--,--/1,10/Subtotal,10/2,20/Total,30', { skipRows: /^("odd|--|(Subt|T)otal,)/ }],
    ['HEADER/1,10/2,20/END', { header: false, columns: columns('id', 'amount'), skipFirstRows: 1, skipLastRows: 1 }],
  ])('are skipped on request: %j', async (text, settings) => {
    expect(await read(csv(text), settings)).toMatchObject({ names: ['id', 'amount'], counts: { read: 2 } });
    expect(await rowsOf(csv(text), settings)).toEqual(['1|10', '2|20']);
  });

  it.each([
    ['company,revenue/Shell,10/BP,25/Total,30', {}],
    ['company,revenue/Total,5/Total Gas,6/Eni,11', {}],
    ['company,city,revenue/Shell,London,10/BP,London,20/Total,Paris,30', {}],
    ['name,amount/Ann,unknown/Bob,5/Cy,6', {}],
    ['id,amount/1,10/2,20/3,30', {}],
    ['id,type,qty/1,trailer,4/2,van,7/3,trailer,9', {}],
    ['grade,n/R,1/S,5/T,2', {}],
    ['a,b/-,-/1,2/3,4', {}],
    ['id,amount/1,10/2,20/Total,30', { skipLastRows: 0 }],
    ['id,amount/,EUR/1,10/2,20', { skipFirstRows: 0 }],
  ])('are not seen in %j', async (text, settings) => expect(await rowsOf(csv(text), settings)).toHaveLength(3));
});

describe('a count of rows to skip', () => {
  it('finds the header below a title that has a value, and refuses to guess otherwise', async () => {
    const settings = { skipFirstRows: 1 };
    expect((await read(csv('Report,2026-03-01/name,city/Ann,Oslo'), settings)).names).toEqual(['name', 'city']);
    expect((await read(csv('Report,Customers/name,city/Ann,Oslo'), settings)).names).toEqual(['name', 'city']);
    const ambiguous = csv('Report,Customers/who,where/Ann,Oslo');
    expect(await loadErrorMessage(ambiguous, settings)).toMatch(/could be this line or line 1/);
    const fields = [newField('who', 'string'), newField('where', 'string')];
    expect(await rowsOf(ambiguous, settings, { fields })).toEqual(['Ann|Oslo']);
  });

  it.each([{ skipFirstRows: 1 }, { skipLastRows: 1 }])(
    'says when %j takes a row that looks like data',
    async (settings) => {
      expect((await read(csv('id,amount/1,10/2,20/3,30'), settings)).counts).toMatchObject({
        read: 2,
        skippedDataRows: 1,
      });
    },
  );
});

describe('a title', () => {
  it("is not seen in a header that has the table's columns", async () => {
    const fields = [newField('product', 'string'), newField('size', 'string')];
    expect(await rowsOf(csv('product,size/Shirt,XL/Shoe,42/Boot,44'), {}, { fields })).toHaveLength(3);
  });
  it.each([
    'email,/a@x.example,/b@x.example,/c@x.example,bounced/d@x.example,',
    'email,/a@x.example,bounced/b@x.example,5',
    'name,/Ann,/Bob,left/Cy,',
    'name,/Ann,/Bob,left/Cy,5',
    'name,,/Ann,,/Bob,left,early/Cy,,',
    'name,/Ann,left/Bob,stayed',
  ])('is not assumed in %j', async (text) => expect(await loadErrorMessage(csv(text))).toMatch(/List the Columns/));

  it.each(['Orders,,/name,city,note/Ann,Oslo,x', 'Orders,/name,n/Ann,5', 'Orders//name,city/Ann,Oslo'])(
    'is certain in %j',
    async (text) => expect((await read(csv(text))).names[0]).toBe('name'),
  );

  it('is not assumed for the rows above a repeated header', async () => {
    const settings = { columns: columns('id', 'name') };
    expect(await loadErrorMessage(csv('1,Ann/id,name/2,Bob'), settings)).toMatch(/line 1: This looks like data/);
  });
});

describe('an unquoted delimiter', () => {
  const good = Array.from({ length: 3000 }, (_, n) => `${n},Ann,Rome,x`).join('/');
  it.each([
    ['1,Smith, John,Oslo,/2,Ann,Rome,x', 2],
    ['1,Smith, John,Oslo,', 2],
    ['1,Smith,John,Oslo,/2,Ann,Rome,x', 2],
    [`${good}/1,Smith,John,Oslo,/${good}`, 3002],
    [`${good}/1,Smith,John,,`, 3002],
  ])('is refused wherever it is: case %#', async (rows, line) => {
    expect(await loadErrorMessage(csv(`id,name,city,note/${rows}`))).toMatch(`line ${line}: It has 5 cells`);
  });

  it('is not seen where every row ends in one', async () => {
    expect(await read(csv('id,note/1,a,/2,,'))).toMatchObject({ names: ['id', 'note'], counts: { read: 2 }, scans: 1 });
  });
});

describe('a quoted cell that swallows rows', () => {
  const INCHES = 'id,item/1,"Monitor/2,Cable/3,Screen 24"';

  it.each([INCHES, `id,item/${MANY}/1,"Monitor/2,Screen 24"/3,x`, 'who,item,n/Ann,"Monitor,1/Bob,Screen 24",2'])(
    'is refused: case %#',
    async (text) => expect(await loadErrorMessage(csv(text))).toMatch(/look like rows.*Quote: none.*Multiline: true/),
  );

  it('is read either way on request', async () => {
    expect(await rowsOf(csv(INCHES), { quote: '' })).toEqual(['1|"Monitor', '2|Cable', '3|Screen 24"']);
    expect(await rowsOf(csv(INCHES), { multiline: true })).toEqual(['1|Monitor\n2,Cable\n3,Screen 24']);
    expect(await rowsOf(csv("id,item/1,'it''s, ok'"), { quote: "'" })).toEqual(["1|it's, ok"]);
  });

  it.each(['id,note/1,"two/lines"', 'id,address/1,"Main St 5/Oslo,Norway"', 'who,address/Ann,"Main St/Oslo, Norway"'])(
    'is not seen in %j',
    async (text) => expect(await rowsOf(csv(text))).toHaveLength(1),
  );
});

describe('numbers', () => {
  it.each(['money', 'double', 'real'])('refuse 1.500 as %s where the comma is no separator', async (type) => {
    const settings = { columns: columns('id', `v:${type}`) };
    const numbers = async (text: string, more = {}) =>
      (await read(csv(text), { ...settings, ...more })).rows.map(([, v]) => Number(v));
    expect(await loadErrorMessage(csv('id;v/1;1.500/2;20'), settings)).toMatch(/"1.500" .* ambiguous.*Set Decimal/);
    expect(await loadErrorMessage({ ...csv('id;v/1;2.5'), ...csv('id;v/1;12.345-', 'b.csv') }, settings)).toMatch(
      /^b.csv/,
    );
    expect(await loadErrorMessage(csv('id;v/1;1.500/2;2,25'), settings)).toMatch(/Decimal/);
    expect(await numbers('id;v/1;1.500/2;2.25')).toEqual([1.5, 2.25]);
    expect(await numbers('id;v/1;1.500/2;0.250')).toEqual([1.5, 0.25]);
    expect(await numbers('id,v/1,1.500')).toEqual([1.5]);
    expect(await numbers('id;v/1;1.500', { decimal: ',' })).toEqual([1500]);
  });

  it.each(['decimal(9,2)', 'double'])('read a trailing minus and brackets as %s', async (type) => {
    const { rows } = await read(csv('id,v/1,20.25-/2,(20.25)/3,"(1,020.25)"'), { columns: columns('id', `v:${type}`) });
    expect(rows.map(([, v]) => Number(v))).toEqual([-20.25, -20.25, -1020.25]);
    for (const bad of ['-20.25-', '(-20.25)', '(20.25'])
      expect(await loadErrorMessage(csv(`id,v/1,${bad}`), { columns: columns(`v:${type}`) })).toMatch(/does not fit/);
  });

  it('take NullValues, for the file or for a column', async () => {
    const listed = columns('n:int', 'text', 'country');
    const settings = { nullValues: ['NA', '#N/A'], columns: listed.with(2, { ...listed[2], nullValues: [] }) };
    const { rows } = await read({ 'a.csv': 'n,text,country\n1,na,NA\n#n/a,NA,NO\n' }, settings);
    expect(rows).toEqual([
      ['1', 'na', 'NA'],
      [null, null, 'NO'],
    ]);
  });
});

describe('times', () => {
  const valuesOf = async (type: string, values: string[], settings: object) =>
    (await read({ 'a.csv': `v\n${values.join('\n')}\n` }, { columns: columns(`v:${type}`), ...settings })).rows.map(
      ([v]) => v,
    );
  const timeZone = 'Europe/Amsterdam';

  it('are in the zone unless they name their own', async () => {
    const values = [
      '2026-07-01 06:30',
      '2026-01-01T06:30:00',
      '2026-07-01T06:30:00Z',
      '2026-07-01 06:30+01:00',
      '2026-07-01',
    ];
    expect(await valuesOf('timestamp', [...values, '2026-10-25 02:30', '2026-03-29 02:30'], { timeZone })).toEqual(
      ['07-01 04:30', '01-01 05:30', '07-01 06:30', '07-01 05:30', '06-30 22:00', '10-25 00:30', '03-29 01:30'].map(
        (time) => `2026-${time}:00+00`,
      ),
    );
  });

  it('stay in the years 1 and 9999', async () => {
    expect(await valuesOf('timestamp', ['0001-01-01 00:00:00'], { timeZone })).toEqual(['0001-01-01 00:00:00+00']);
  });

  it('give the day in the zone, or as written if there is none', async () => {
    const values = ['2026-07-01T23:30:00Z', '2026-07-01 23:30', '2026-07-01T00:30+05:00'];
    expect(await valuesOf('date', values, { timeZone })).toEqual(['2026-07-02', '2026-07-01', '2026-06-30']);
    expect(await valuesOf('date', values, {})).toEqual(['2026-07-01', '2026-07-01', '2026-07-01']);
  });

  it('follow the same rules in Parquet', async () => {
    const parquet = `SELECT TIMESTAMP '2026-07-01 06:30' AS a, TIMESTAMPTZ '2026-07-01 23:30Z' AS b, b AS c`;
    expect(await rowsOf({ 'a.parquet': { parquet } }, { timeZone, columns: columns('a', 'b', 'c:date') })).toEqual([
      '2026-07-01 04:30:00+00|2026-07-01 23:30:00+00|2026-07-02',
    ]);
  });

  it('put a two-digit year at most 20 years after the delivery', async () => {
    expect(
      await valuesOf('date', ['03-04-85', '02-03-46', '03-03-46', '01-01-00', '2085-01-01'], {
        dateFormat: 'dd-MM-yy',
      }),
    ).toEqual(['1985-04-03', '2046-03-02', '1946-03-03', '2000-01-01', '2085-01-01']);
  });

  it('may be ISO beside any pattern, and have a pattern for each column', async () => {
    const [a, b, c] = columns('a:date', 'b:date', 'c:timestamp');
    const settings = { dateFormat: 'dd.MM.yyyy HH:mm', columns: [a, { ...b, dateFormat: 'MM-dd-yyyy' }, c] };
    expect(await rowsOf(csv('a,b,c/03.02.2026 00:00,03-02-2026,2026-03-02T06:30:00.5+01:00'), settings)).toEqual([
      '2026-02-03|2026-03-02|2026-03-02 05:30:00.5+00',
    ]);
  });

  it('keep a stray date in _rescued, unless it is a key', async () => {
    const [files, settings] = [csv('id,day/1,2026-03-02/2,"31 ""Feb"""/3,'), { columns: columns('id', 'day:date') }];
    expect(await rowsOf(files, settings)).toEqual(['1|2026-03-02|', String.raw`2||{"day":"31 \"Feb\""}`, '3||']);
    expect(await loadErrorMessage(files, settings, { keys: ['DAY'] })).toMatch(/line 3: .* is not a date/);
  });
});

describe('JSON pages', () => {
  it.each([
    ['a.json', '{"page":1,"items":[{"id":1}]}\n{"page":2,"items":[{"id":2}]}', '$.items'],
    ['a.jsonl', '{"data":[{"id":1}],"took":3}\n{"data":[{"id":2}],"took":4}', '$.data'],
    ['a.jsonl', '{"orders":[{"id":1},{"id":2}],"nextPageToken":null}', '$.orders'],
    ['a.json', '{"id":"a","page":1,"data":[{"id":1}]}{"id":"b","page":2,"data":[{"id":2}]}', '$.data'],
    ['a.json', '{"requestId":"a","orders":[{"id":1}]}{"requestId":"b","orders":[{"id":2}]}', '$.orders'],
    ['a.json', '{"orders":[]}{"orders":[{"id":1},{"id":2}]}', '$.orders'],
    ['a.json', '[{"total":2,"orders":[{"id":1}]},{"total":2,"orders":[{"id":2}]}]', '$[*].orders'],
  ])('need a JsonPath: %s %s', async (name, text, jsonPath) => {
    expect(await loadErrorMessage({ [name]: text })).toContain(`Set JsonPath to "${jsonPath}"`);
    expect(await rowsOf({ [name]: text }, { jsonPath })).toEqual(['1', '2']);
  });

  it.each([
    '{"id":1,"items":[{"n":1}]}',
    '{"orderId":1,"page":"home","data":[{"n":1}]}',
    '{"name":"Ann","pets":[]}',
    '{"user":"a","page":"home","events":[{"n":1}]}',
  ])('are not seen in records such as %s', async (record) =>
    expect(await rowsOf({ 'a.json': `${record}\n${record}\n` })).toHaveLength(2),
  );

  it.each(['{"error":"timeout"}', '{"rows":null}', '"timeout"', '{}'])('must all have the path: %s', async (page) => {
    const files = { 'a.json': `{"pages":[{"rows":[{"id":1}]},${page},{"rows":[]}]}` };
    expect(await loadErrorMessage(files, { jsonPath: '$.pages[*].rows' })).toMatch(/One of the items .* JsonPath/);
  });
});

describe('ordinary files', () => {
  it.each([
    ['a.tsv', 'id\tname, full/1\tAnn, B'],
    ['a.psv', 'id|name, full/1|Ann, B'],
    ['a.csv', 'id;name/1;Ann, B'],
    ['a.csv', '"id";"name, full"/"1";"Ann, B"'],
    ['a.txt', 'Orders//id\tname/1\tAnn, B'],
    ['a.dat', 'id|name/1|Ann, B'],
    ['a.tsv', 'id,name/1,"Ann, B"'],
  ])('need no Delimiter: %s %j', async (name, text) => {
    expect((await read(csv(text, name))).rows).toEqual([['1', 'Ann, B']]);
    expect((await read(csv(text, name), { columns: columns('*id:int') })).rows).toEqual([['1']]);
  });

  it.each([
    ['a.csv', iconv.encode('v\nZoë\n', 'utf-16le', { addBOM: true }), {}],
    ['a.csv', iconv.encode('v\nZoë\n', 'utf-16be', { addBOM: true }), { encoding: 'windows-1252' }],
    ['a.csv', Buffer.from('\ufeffv\nZoë\n'), { encoding: 'windows-1252' }],
    ['a.csv', iconv.encode('v\nZoë\n', 'utf-32'), { encoding: 'utf-32' }],
    ['a.json', iconv.encode('[{"v":"Zoë"}]', 'utf-16'), {}],
    ['a.xml', iconv.encode('<?xml version="1.0" encoding="ISO-8859-1"?><a><r v="Zoë"/></a>', 'latin1'), {}],
    ['a.xml', Buffer.from('<?xml version="1.0" encoding="utf-16"?><a><r v="Zoë"/></a>'), {}],
    [
      'a.xml',
      iconv.encode('<?xml version="1.0" encoding="UTF-8"?><a><r v="Zoë"/></a>', 'latin1'),
      { encoding: 'windows-1252' },
    ],
  ])('say their own encoding: case %#', async (name, bytes, settings) => {
    expect(await rowsOf({ [name]: bytes }, settings)).toEqual(['Zoë']);
  });

  it("convert text, and a Parquet column that is all null, to the table's type", async () => {
    const target = { fields: [newField('N', 'long'), newField('day', 'date')] };
    const types = ['BIGINT', 'DATE'];
    expect(await read(csv('n,day/007,2026-03-02'), {}, target)).toMatchObject({ types, rows: [['7', '2026-03-02']] });
    expect(await read({ 'a.json': '[{"n":7,"day":null}]' }, {}, target)).toMatchObject({ types });
    expect(await read({ 'a.parquet': { parquet: 'SELECT NULL::DOUBLE AS n, NULL AS day' } }, {}, target)).toMatchObject(
      { types },
    );
    expect(await loadErrorMessage(csv('n/x'), {}, target)).toMatch(
      /line 2: .* long, which the column has in the table/,
    );
  });

  it('leave out an inactive column, which keeps its position', async () => {
    const listed = columns('id', 'ssn', 'name').map((column) => ({ ...column, isInactive: column.source === 'ssn' }));
    const table = { names: ['id', 'name'], rows: [['1', 'Ann']] };
    expect(await read(csv('id,ssn,name/1,9,Ann'), { columns: listed })).toMatchObject(table);
    expect(await read(csv('id,name/1,Ann'), { columns: listed })).toMatchObject(table);
    expect(await read(csv('1,9,Ann'), { columns: listed, header: false })).toMatchObject(table);
  });
});
