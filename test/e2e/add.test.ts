import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { Random } from '../simulation/random.js';
import { COOKBOOK, OWN_RECIPES, rowsIn } from '../support/cookbook.js';
import { landfall } from '../support/landfall.js';
import { makeProject } from '../support/project.js';
import { workbookOf, zipOf } from '../support/workbooks.js';

type Files = Record<string, string | Uint8Array>;

const MAIN = 'Bronze: lake\nConnections: [{ ConnectionName: acme, ConnectionType: folder, SourceFolder: inbox }]\n';
const csv = (...rows: string[]) => ['id,v', ...rows, ''].join('\n');

/** Adds an object from the files, and pulls them. */
async function added(files: Files, ...flags: string[]) {
  const inInbox = Object.fromEntries(Object.entries(files).map(([name, content]) => [`inbox/${name}`, content]));
  const project = makeProject(MAIN, inInbox);
  for (const args of [['add', 'acme', ...Object.keys(inInbox), ...flags], ['validate', '--strict'], ['pull']]) {
    const { status, stdout, stderr } = await landfall(args, project);
    expect(status, stdout + stderr).toBe(0);
  }
  const [file] = project.list('Objects');
  const yaml = project.read('Objects', file);
  const settings = parse(yaml);
  return {
    project,
    settings,
    comments: yaml.match(/(?<=# ).*/g)!.join(' '),
    types: settings.Columns.map((column) => column.SourceDataType),
    rows: (select: string, table = file.replace('.yaml', '')) => rowsIn(project, table, select),
  };
}

const from = { value: 46385, format: 14 };
const SHAPES: Record<string, [Files | Promise<Files>, object, string[]]> = {
  'One file that is replaced': [{ 'products.csv': csv('1,a') }, { SourceTable: 'products.csv' }, ['1 a']],
  'A new file for each batch': [
    { 'orders_0417.csv': csv('1,a', '2,a'), 'orders_0418.csv': csv('3,a') },
    { SourceFilter: '^orders_\\d+\\.csv$', PullMode: 'incremental', SourceOrder: 'name' },
    ['1 a', '2 a', '3 a'],
  ],
  'Changed rows only': [
    { 'changes_1.csv': csv('1,a', '2,a', '3,a'), 'changes_2.csv': csv('2,b', '4,b') },
    { PullMode: 'incremental' },
    ['1 a', '2 a', '2 b', '3 a', '4 b'],
  ],
  'A change feed with its history': [
    { 'cdc_1.csv': 'id,seq,op,v\n1,8,I,a\n', 'cdc_2.csv': 'id,seq,op,v\n2,9,I,b\n' },
    { PullMode: 'incremental' },
    ['1 a', '2 b'],
  ],
  'A set in parts': [
    { 'stock_1.csv': csv('1,a'), 'stock_2.csv': csv('2,a'), 'stock_3.csv': csv('3,a') },
    { SourceTable: 'stock' },
    ['1 a', '2 a', '3 a'],
  ],
  'A set with a marker': [
    { 'part-00000.csv': '', 'part-00001.csv': csv('1,a'), 'part-00002.csv': csv('2,a'), _SUCCESS: '' },
    { SourceFilter: '^part-\\d+\\.csv$', CompletionMarker: '^_SUCCESS$' },
    ['1 a', '2 a'],
  ],
  'A folder for each day': [
    { '2026/12/28/c1.csv': csv('1,a'), '2026/12/29/c1.csv': csv('2,a') },
    { Subfolders: '20*/*/*', PullMode: 'incremental' },
    ['1 a', '2 a'],
  ],
  'A full dump with a dated name': [
    { 'cust_01012027.csv': csv('1,b', '2,b', '3,b'), 'cust_31122026.csv': csv('1,a', '2,a') },
    { SourceFilter: '^cust_\\d{8}\\.csv$', PullMode: 'latest' },
    ['1 b', '2 b', '3 b'],
  ],
  'A full dump in a dated folder': [
    {
      '2026-12-28/a.csv': csv('1,a'),
      '2026-12-28/b.csv': csv('2,a'),
      '2026-12-28/_SUCCESS': '',
      '2026-12-29/a.csv': csv('1,b'),
      '2026-12-29/b.csv': csv('2,b'),
      '2026-12-29/_SUCCESS': '',
    },
    { Subfolders: '20*', PullMode: 'latest', CompletionMarker: '^_SUCCESS$' },
    ['1 b', '2 b'],
  ],
  'CSV from a European spreadsheet': [
    { 'invoices.csv': Buffer.from('Invoices of December;;\r\nid;Date;v\r\nMüller;29-12-2026;1.250,50\r\n', 'latin1') },
    { Encoding: 'windows-1252', Delimiter: ';', Decimal: ',', Dateformat: 'dd-MM-yyyy' },
    ['Müller 1250.50'],
  ],
  'An Excel workbook': [
    workbookOf([
      { name: 'Notes', rows: [['Read this first']] },
      {
        name: 'Prices',
        merged: ['A1:C1'],
        rows: [
          ['Price list'],
          ['id', 'From', 'v'],
          [{ value: 123, format: '00000' }, from, 9.95],
          ['A-7', from, { t: 'e', xml: '<v>#N/A</v>' }],
          ['Total', null, { xml: '<f>SUM(C3:C4)</f><v>9.95</v>' }],
        ],
      },
    ]).then((workbook) => ({ 'prices.xlsx': workbook })),
    {
      Sheet: 'Prices',
      SkipLastRows: 1,
      Columns: [{ SourceDataType: 'string' }, { SourceDataType: 'date' }, { NullValues: ['#N/A'] }],
    },
    ['00123 9.95', 'A-7'],
  ],
  'A zip file with several tables': [
    zipOf({
      'orders_1.csv': 'no,sum\n1,2\n',
      'orders_2.csv': 'no,sum\n2,2\n',
      'customers.csv': csv('1,a'),
      'readme.txt': 'Hello.',
    }).then((zip) => ({ 'export.zip': zip })),
    { DataPlatformObjectName: 'customers' },
    ['1 a'],
  ],
  'Gzipped JSON in a folder that must stay empty': [
    { 'r1.json.gz': gzipSync('{"rows":[{"id":1,"v":"a"}]}'), 'r2.json.gz': gzipSync('{"rows":[{"id":2,"v":"a"}]}') },
    { JsonPath: '$.rows', PullMode: 'incremental' },
    ['1 a', '2 a'],
  ],
};

describe('what add writes loads the samples', () => {
  it('of every shape in the cookbook that has files', () =>
    expect([...Object.keys(SHAPES), ...OWN_RECIPES]).toEqual(Object.keys(COOKBOOK)));

  it.each(Object.keys(SHAPES))('%s', async (heading) => {
    const [files, settings, rows] = SHAPES[heading];
    const object = await added(await files);
    expect([object.settings, await object.rows('id, v')]).toMatchObject([settings, rows]);
  });

  it('of a price with a decimal comma that could be a month and a year', async () =>
    expect(await (await added({ 'prices.csv': 'sku;price\n007;9,95\n' })).rows('sku, price')).toEqual(['007 9.95']));

  it.each([1, 2, 3, 4, 5, 6])('of a generated file, with the seed %i', async (seed) => {
    const random = new Random(seed);
    const [delimiter, decimal] = random.pick([
      [',', '.'],
      [';', ','],
      ['\t', '.'],
      ['|', ','],
    ]);
    const dayOf = random.pick([
      (day: number) => `2026-03-${day}`,
      (day: number) => `${day}.03.2026`,
      (day: number) => `3/${day}/2026`,
      (day: number) => `${day} Mar 2026`,
    ]);
    const rows = Array.from({ length: 40 }, (_, n) => {
      const [day, cents] = [random.pick([10, 11, 12, 13, 28]), random.pick([5, 199, -25050, 123456789])];
      return {
        no: 7 * n + 3,
        code: String(13 * n).padStart(5, '0'),
        amount: (cents / 100).toFixed(2),
        day,
        flag: random.chance(0.5),
      };
    });
    const lines = [
      ...(random.chance(0.5) ? ['Export of March', ''] : []),
      ['No', 'Article', 'Net amount', 'Booked', 'Paid', 'Town'].join(delimiter),
      ...rows.map(({ no, code, amount, day, flag }) =>
        [no, code, amount.replace('.', decimal), dayOf(day), flag, 'Köln für uns'].join(delimiter),
      ),
    ];
    const bytes = iconv.encode(
      lines.join(random.pick(['\n', '\r\n'])),
      random.pick(['utf-8', 'windows-1252', 'utf-16']),
    );
    const object = await added({ 'export.txt': bytes });
    expect(object.types).toEqual(['bigint', 'string', 'decimal(18,2)', 'date', 'boolean', 'string']);
    expect(await object.rows('"No", Article, Net_amount, Booked, Paid, Town')).toEqual(
      rows
        .map(({ no, code, amount, day, flag }) => `${no} ${code} ${amount} 2026-03-${day} ${flag} Köln für uns`)
        .sort(),
    );
  });

  it('if a later one has another column', async () => {
    const object = await added({ 'o_11.csv': csv('1,a'), 'o_12.csv': 'id,v,w\n2,b,7\n' });
    expect(await object.rows('id, v, w')).toEqual(['1 a', '2 b 7']);
  });

  it('if a column was renamed between them', async () => {
    const object = await added({ 'o_11.csv': 'id,customer,v\n1,Ann,a\n', 'o_12.csv': 'id,client,v\n2,Bob,b\n' });
    expect([object.settings.Columns[1].Aliases, await object.rows('id, client')]).toEqual([
      ['customer'],
      ['1 Ann', '2 Bob'],
    ]);
  });

  it('from the list of a JSON file that is no list of errors, and names the other', async () => {
    const object = await added({ 'o.json': '{"warnings":[{"n":1},{"n":2}],"orders":[{"id":1}]}' });
    expect([await object.rows('id'), object.comments]).toEqual([['1'], expect.stringContaining('$.warnings')]);
  });

  it('and offers a merge, which could lose rows, only in a comment', async () => {
    const object = await added({ 'o_11.csv': csv('11,a', '12,a', '13,a'), 'o_12.csv': csv('12,b', '14,b') });
    expect(object.comments).toContain('Mode: merge and UpsertKeyColumns: [id]');
  });

  it('and doubts a mark that only another column explains', async () => {
    const { comments } = await added({ 'o.csv': 'id;lat;price\n1;52.370;1,50\n2;51.924;2,25\n' });
    expect(comments).toContain('1.234 as 1234');
  });

  it('with no cell of a file that has no header', async () => {
    const { comments } = await added({
      'o.csv': 'Jan Jansen,Utrecht,NL91ABNA0417164300\nPiet,Breda,NL91ABNA0417164301\n',
    });
    expect(comments).not.toMatch(/Jansen|ABNA/);
  });

  it('and appends files whose row numbers start again', async () => {
    const numbered = (v: string) => csv(...[1, 2, 3, 4, 5].map((id) => `${id},${v}`));
    expect(await (await added({ 'o_11.csv': numbered('a'), 'o_12.csv': numbered('b') })).rows('id')).toHaveLength(10);
  });
});

it('gives the object the name of its file in Objects', async () => {
  const { settings, rows } = await added({ 'prices.csv.asc': csv('1,a') });
  expect(settings).toMatchObject({ SourceTable: 'prices.csv.asc', DataPlatformObjectName: 'prices' });
  expect(await rows('id, v')).toEqual(['1 a']);
});

it('comments on each guess, and keeps as text what a type could damage', async () => {
  const rows = Array.from({ length: 60 }, (_, n) =>
    [
      n + 1,
      n === 55 ? '0123' : 1000 + n,
      '03/04/2026',
      75001,
      n === 9 ? 'soon' : n,
      '1.500',
      '4111111111111111',
      '',
    ].join(),
  );
  const lines = ['order_id,part,due,zip,qty,weight,card,note', ...rows.toSpliced(20, 0, '99,1')];
  const { types, comments, settings } = await added({ 'a.csv': `${lines.join('\n')}\n` });
  expect([types, settings.MaxBadRows]).toEqual([
    ['bigint', 'string', 'date', 'string', 'string', 'decimal(18,3)', 'string', 'string'],
    1,
  ]);
  for (const words of [
    'likely key',
    'starts with a zero',
    'also fit MM/dd/yyyy',
    'looks like a code',
    '1 value of 60',
    'Check Decimal',
    'no value for it',
    '1 bad row',
  ])
    expect(comments).toContain(words);
});

it('overwrites nothing, and writes nothing for samples that it cannot load', async () => {
  const project = makeProject(MAIN, {
    'a.csv': csv('1,a'),
    'b.csv': 'id,v\n1,"a\n',
    'Objects/a.yaml': '# mine\n',
    'c.csv': 'id,v\n',
    'd.json': '[{',
  });
  const add = (...args: string[]) => landfall(['add', ...args], project);
  expect(await add('acme', 'a.csv')).toMatchObject({ status: 2, stderr: expect.stringContaining('--name') });
  expect(await add('acne', 'a.csv')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('The nearest is acme'),
  });
  expect(await add('acme', 'a.csv', 'd.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no pattern in common'),
  });
  expect(await add('acme', 'c.csv')).toMatchObject({ status: 1, stderr: expect.stringContaining('no rows') });
  expect(await add('acme', 'd.json')).toMatchObject({ status: 1, stderr: expect.stringContaining('cut off') });
  expect(await add('acme', 'a.csv', '--name', 'other')).toMatchObject({ status: 0 });
  expect([project.list('Objects'), project.read('Objects/a.yaml')]).toEqual([['a.yaml', 'other.yaml'], '# mine\n']);
});
