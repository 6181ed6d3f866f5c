import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { quoteText } from '../../../src/tables/duck.js';
import { columns, duck, loadErrorMessage, read } from './support.js';

const TABLE = {
  names: ['id', 'name'],
  rows: [
    ['1', 'Zoë'],
    ['2', null],
  ],
  counts: { read: 2 },
};

describe('JSON', () => {
  const [one, two] = ['{"id":1,"name":"Zo\\u00eb"}', '{"ID":2}'];

  it.each([
    [`\ufeff[${one},\r\n${two}]`, undefined],
    [`${one}\r\n\r\n${two}`, undefined],
    [`${one}${two}`, '$'],
    [`{"meta":{"rows":[{"x":1}]},"Rows":[${one},${two}]}`, '$.rows'],
    [`{"a b":[{"r":[${one}]},{"r":${two}}]}`, "$['a b'][*].r[*]"],
    [`{"rows":[${one}]}\n{"rows":[${two}]}`, 'rows'],
    [`{"byId":{"1":${one},"2":${two}}}`, '$.byId.*'],
  ])('%s at %s', async (text, jsonPath) => expect(await read({ 'a.json': text }, { jsonPath })).toMatchObject(TABLE));

  it('keeps every digit, and nested values as JSON text', async () => {
    const nested = '{"b":[1.10,null,true],"2":"\\""}';
    const text = `{"n":12345678901234567890.123456789012,"__proto__":${nested},"e":""}`;
    expect((await read({ 'a.json': text })).rows).toEqual([['12345678901234567890.123456789012', nested, '']]);
  });

  it('reads nested fields by a dotted name, and reads numbers regardless of Decimal', async () => {
    const text = '[{"c":{"Name":"a"},"n":1.234},{"n":"1,5"}]';
    const settings = { columns: columns('c.name', 'n:decimal(9,3)', 'absent'), decimal: ',' as const };
    expect((await read({ 'a.json': text }, settings)).rows).toEqual([
      ['a', '1.234', null],
      [null, '1.500', null],
    ]);
  });

  it('may have no records', async () => {
    expect((await read({ 'a.json': '[]', 'b.json': '' })).rows).toEqual([]);
    expect((await read({ 'a.json': '{"a":[]}' }, { jsonPath: '$.a[*].b' })).rows).toEqual([]);
  });

  it('drops or keeps a corrupt line as configured', async () => {
    const files = { 'a.json': `{"id":\n${one}\n7\n${two}\n` };
    expect(await read(files, { onCorruptJson: 'DROPMALFORMED' })).toMatchObject({
      ...TABLE,
      counts: { read: 4, droppedAsCorrupt: 2 },
    });
    const kept = await read(files, { onCorruptJson: 'PERMISSIVE', columns: columns('id:int') });
    expect(kept.names).toEqual(['id', '_corrupt_record']);
    expect(kept.rows.flat()).toEqual([null, '{"id":', '1', null, null, '7', '2', null]);
  });

  it.each([
    [`[${one},\n${two},\n]`, {}, /^a.json, line 3: This is not valid JSON: "]"/],
    [`[${one}\n${two}]`, {}, /line 2: This is not valid JSON/],
    [`${one}\n{id:2}`, {}, /line 2: This is not valid JSON: "i"/],
    [`[${one},\n${two}`, { onCorruptJson: 'DROPMALFORMED' }, /cut off/],
    ['[{"id":"a', {}, /cut off/],
    ['{a}\n{b}\n', { onCorruptJson: 'DROPMALFORMED' }, /Every record is corrupt/],
    ['[[1,2]]', {}, /A record must be an object/],
    [`{"data":{"rows":[${one}]}}`, {}, /Set JsonPath to "\$.data.rows"/],
    [`{"id":5,"rows":[${one}]}`, { columns: columns('id', 'name') }, /Set JsonPath to "\$.rows"/],
    [`[${one}]`, { jsonPath: '$.rows' }, /no array or object at the JsonPath/],
    ['{"rows":null}', { jsonPath: '$.rows' }, /no array or object at the JsonPath/],
    ['[{"a":1,"A":2}]', {}, /"A" appears twice/],
    ['[{"name":"a"}]', { columns: columns('*id', 'name') }, /no key column "id"/],
    ['[{"a":1,"orderId":2}]', { columns: columns('a', 'order_id') }, /no column "order_id", .* "orderId"/],
    ['[{"id":1},\n{"id":1.5}]', { columns: columns('id:int') }, /line 2: "1.5"/],
    ['[{"a":"\\ud800"}]', {}, /surrogate/],
    ['['.repeat(200), {}, /nested more than 100 levels deep/],
    [`{${Array.from({ length: 2001 }, (_, n) => `"c${n}":1`)}}`, {}, /can have at most 2000 columns/],
  ])('is refused with its cause: case %#', async (text, settings, message) => {
    expect(await loadErrorMessage({ 'a.json': text }, settings)).toMatch(message);
  });
});

describe('XML', () => {
  const rows = '<o><id>1</id><name>Zo&#235;</name></o>\r\n<o><ID>2</ID><name/></o>';

  it.each([
    [`\ufeff<?xml version="1.0"?><!DOCTYPE all SYSTEM "all.dtd"><all>${rows}</all>`, {}],
    [`<all><made>today</made>${rows}</all>`, {}],
    [`<doc><all>${rows}</all></doc>`, {}],
    ['<all><o id="1" name="Zoë"/><o id="2"/></all>', {}],
    [
      '<x:all xmlns:x="u"><x:o xmlns="v" x:id="1"><name>\n <![CDATA[Zoë]]>\n</name></x:o><x:o id="2"><name xsi:nil="true"/></x:o></x:all>',
      {},
    ],
    [`<doc><head><by>me</by></head><all>${rows}</all></doc>`, { rowTag: 'O' }],
    [`<doc><head><id>9</id></head><all>${rows}</all></doc>`, { columns: columns('id', 'name') }],
  ])('%s', async (text, settings) => expect(await read({ 'a.xml': text }, settings)).toMatchObject(TABLE));

  it('gives attributes columns of their own, and keeps nested values as JSON text', async () => {
    const row = '<o n="a"><n>b</n><price cur="EUR">1.5</price><l><q>1</q></l><l><q>&lt;2</q></l></o>';
    expect(await read({ 'a.xml': `<all>${row}</all>` }, { rowTag: 'o' })).toMatchObject({
      names: ['_n', 'n', 'price', 'price_cur', 'l'],
      rows: [['a', 'b', '1.5', 'EUR', '[{"q":"1"},{"q":"<2"}]']],
    });
  });

  it('may have one row, or none', async () => {
    expect((await read({ 'a.xml': '<all><o><id>1</id></o></all>' })).rows).toEqual([['1']]);
    expect((await read({ 'a.xml': '<all n="0"/>', 'b.xml': '' })).rows).toEqual([]);
    expect((await read({ 'a.xml': '<all><n>0</n></all>' }, { rowTag: 'o' })).rows).toEqual([]);
  });

  it.each([
    [`<doc><head><by>me</by></head><all>${rows}</all></doc>`, {}, /Set RowTag to its name: one of "o"/],
    [`<all>${rows}</all>`, { rowTag: 'order' }, /no element "order"/],
    [`<all>${rows}`, {}, /^a.xml, line 2: .* cut off/],
    [`<all>${rows}</all><all/>`, {}, /second root/],
    ['<all><o><a>1</b></o></all>', {}, /not valid XML/],
    ['<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]>\n<a><o><v>&e;</v></o></a>', {}, /line 2: .* DOCTYPE are not read/],
    [`<all>${rows}</all>`, { columns: columns('id:int', 'name:int') }, /line 1: "Zoë"/],
    ['<a>'.repeat(200), {}, /nested more than 100 levels deep/],
    ['id,name\n1,a\n', {}, /not valid XML/],
  ])('is refused with its cause: case %#', async (text, settings, message) => {
    expect(await loadErrorMessage({ 'a.xml': text }, settings)).toMatch(message);
  });
});

describe('Parquet', () => {
  const file = (select: string) => ({ parquet: `SELECT ${select}` });

  it.each([
    ['255::UTINYINT', 'SMALLINT', '255'],
    ['18446744073709551615::UBIGINT', 'DECIMAL(20,0)', '18446744073709551615'],
    ['1.50::DECIMAL(5,2)', 'DECIMAL(5,2)', '1.50'],
    ["TIMESTAMP_NS '2026-03-02 06:00:00.123456'", 'TIMESTAMP WITH TIME ZONE', '2026-03-02 06:00:00.123456+00'],
    ["TIME '06:30'", 'VARCHAR', '06:30:00'],
    [`'{"a":1}'::JSON`, 'VARCHAR', '{"a":1}'],
    [
      `{ "time": [1::UINTEGER], b: TIME '06:30' }`,
      'STRUCT("time" BIGINT[], b VARCHAR)',
      `{'time': [1], 'b': '06:30:00'}`,
    ],
    ['MAP { 1::USMALLINT: 2 }', 'MAP(INTEGER, INTEGER)', '{1=2}'],
    ['{ "a b": 1 }', 'VARCHAR', '{"a b":1}'],
  ])('gives %s a type that Delta has', async (value, type, text) => {
    const table = await read({ 'a.parquet': file(`${value} AS "my value"`) });
    expect(table).toMatchObject({ names: ['my_value'], types: [type], rows: [[text]], counts: { read: 1 } });
  });

  it('matches columns by name, and widens them', async () => {
    const files = { 'a.parquet': file("1 AS id, 'x' AS a"), 'b.parquet': file('9 AS file_index, 2::BIGINT AS ID') };
    expect(await read({ ...files, 'c.parquet': files['a.parquet'] })).toMatchObject({
      types: ['BIGINT', 'VARCHAR', 'INTEGER'],
      files: [0, 1, 2],
    });
  });

  it('converts to listed types without rounding', async () => {
    const files = { 'a.parquet': file("2.0::DOUBLE AS n, 20260302 AS d, DATE '2026-03-02' AS t, 1.5 AS half") };
    const settings = { columns: columns('n:int', 'd:date', 't:timestamp'), dateFormat: 'yyyyMMdd' };
    expect((await read(files, settings)).rows).toEqual([['2', '2026-03-02', '2026-03-02 00:00:00+00']]);
    expect(await loadErrorMessage(files, { columns: columns('half:int') })).toMatch(/^a.parquet, row 1: "1.5"/);
  });

  it('is refused if types conflict, or if the file is not Parquet', async () => {
    expect(await loadErrorMessage({ 'a.parquet': file('1 AS id'), 'b.parquet': file('1.5::DOUBLE AS id') })).toMatch(
      /"id" is INTEGER in "a.parquet" and DOUBLE in "b.parquet"/,
    );
    expect(await loadErrorMessage({ 'a.parquet': 'id,name\n1,a\n' })).toMatch(
      /^a.parquet: It cannot be read as Parquet/,
    );
  });

  it('is named in the error if its footer is valid but its data is damaged', async () => {
    const path = join(duck.scratch, 'valid.parquet');
    await duck.run(`COPY (SELECT range AS id FROM range(1000)) TO ${quoteText(path)}`);
    const files = { 'a.parquet': readFileSync(path), 'b.parquet': readFileSync(path).fill(255, 4, 100) };
    expect(await loadErrorMessage(files)).toMatch(/^b.parquet: It cannot be read as Parquet/);
  });
});

describe('records that could be misread', () => {
  it.each([
    ['a.json', '[{"id":1,"name":"a"}]'],
    ['a.xml', '<r><o><id>1</id><name>a</name></o></r>'],
  ])('give null for a listed field that no record in %s has', async (name, text) => {
    expect(await read({ [name]: text }, { columns: columns('id', 'nmae') })).toMatchObject({
      rows: [['1', null]],
      fileColumns: [['id']],
    });
  });

  it('say what a file without a row element has instead', async () => {
    const files = {
      'a.xml': '<Error><Code>Denied</Code></Error>',
      'b.xml': '<orders n="0"/>',
      'c.xml': '<e code="500"/>',
    };
    expect((await read(files, { rowTag: 'order' })).shapes).toMatchObject(
      [['code=Denied'], ['orders/@n'], ['e/@code=500']].map((envelope) => ({ lacksRowElement: true, envelope })),
    );
  });

  it.each([
    ['a.json', '{"a":{"id":1},"b":{"id":2}}', {}, /Set JsonPath to "\$\.\*"/],
    ['a.json', '{"r":{"a":{"id":1},"b":{"id":2}}}', { jsonPath: '$.r[*]' }, /end the JsonPath with \.\*/],
    ['a.json', '{"id":[1,2],"v":[3,4]}', {}, /Columns as lists/],
    ['a.json', '[{"id":1,"c":[{"n":1}]}]', { columns: columns('id', 'C.n') }, /"c" is a list, so "C.n"/],
    ['a.xml', '<r><o><l><q>1</q></l><l><q>2</q></l></o></r>', { rowTag: 'o', columns: columns('l.q') }, /is a list/],
    ['a.xml', '<r><a><o id="1" v="2"/></a><b><o id="2"/></b></r>', { columns: columns('id', 'v') }, /Set RowTag/],
    ['a.xml', '<r><new id="1" v="2"/><gone id="2"/></r>', { columns: columns('id', 'v') }, /Set RowTag/],
    ['a.xml', '<r><o id="1"/><o id="2"/></r>', { rowTag: 'r' }, /Set RowTag to "o"/],
  ])('are refused: %s %s', async (name, text, settings, message) => {
    expect(await loadErrorMessage({ [name]: text }, settings)).toMatch(message);
  });

  it('are found under their keys', async () => {
    const files = { 'a.json': '{"a":{"id":1,"name":"Zoë"},"b":{"id":2}}' };
    expect(await read(files, { jsonPath: '$.*' })).toMatchObject(TABLE);
  });

  it('have no column for a schema hint, whatever its prefix', async () => {
    const rows = '<o><id>1</id><name>Zoë</name></o><o><id>2</id><name i:nil="true"/></o>';
    const text = `<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance">${rows}</r>`;
    expect(await read({ 'a.xml': text })).toMatchObject(TABLE);
  });
});
