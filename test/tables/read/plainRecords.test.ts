import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { JsonScan } from '../../../src/tables/read/jsonScan.js';
import { columns, loadErrorMessage, read } from './support.js';

/** Long enough for DuckDB to parse the plain lines. */
const padding = (more = '') => `{"id":0,"pad":"${'x'.repeat(1000)}"${more}}\n`.repeat(70);

const digits = (most: number) => fc.stringMatching(new RegExp(`^\\d{1,${most}}$`));
const number = fc.oneof(
  fc
    .tuple(fc.constantFrom('', '-'), digits(22), fc.option(digits(17), { freq: 3 }))
    .map(([sign, whole, places]) => `${sign}${BigInt(whole)}${places === null ? '' : `.${places}`}`),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.constantFrom('0.0001', '0.00001', '20.50', '1E3', '-0', '-0.0', '0.0', '99999999999999.9', '18446744073709551616'),
);
const text = fc
  .array(
    fc.constantFrom(
      'a',
      ' ',
      'é',
      '😀',
      '\x7f',
      '\u2028',
      '}',
      ',',
      ...String.raw`\" \\ \/ \n \b \u001f \u0000 \u007F \u00E9 \ud83d\ude00`.split(' '),
    ),
    { maxLength: 4 },
  )
  .map((parts) => `"${parts.join('')}"`);
const { value } = fc.letrec<{ value: string }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 6, depthSize: 'small' },
    number,
    text,
    fc.constantFrom('true', 'false', 'null'),
    fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items.join(', ')}]`),
    fc
      .array(fc.tuple(text, tie('value')), { maxLength: 2 })
      .map((pairs) => `{${pairs.map((pair) => pair.join(':')).join()}}`),
  ),
}));
const NAMES = ['id', 'a.b', "it's", 'file_index', 'Größe', 'q\\"', ''];
const line = fc
  .tuple(
    fc.subarray(NAMES),
    fc.array(value, { minLength: 7, maxLength: 7 }),
    fc.constantFrom(':', ': '),
    fc.constantFrom('\n', '\r\n', '\n\n', ' '),
  )
  .map(([names, values, colon, end]) => `{${names.map((name, at) => `"${name}"${colon}${values[at]}`).join()}}${end}`);

const inList = (records: string[], between = ',') => `[${records.join(between)}]`;
const spread = (record: string) => record.replace(/^\{/, '{\r\n\t').replace(/\}\s*$/, '\n}');
const LAYOUTS: [string, (records: string[]) => string, string?][] = [
  ['lines', (records) => records.join('')],
  ['a list', inList],
  ['a list with indents', (records) => inList(records.map(spread), ' ,\n ')],
  [
    'pages',
    (records) => `{"n":[{"id":1},{"id":2}],"rows":${inList(records.map((each) => each.trim()))}}\n`.repeat(2),
    '$.rows',
  ],
];

it.each(LAYOUTS)('gives the same rows and shapes as the parser, whatever %s may hold', async (_, layOut, jsonPath) => {
  const unparsed = vi.spyOn(JsonScan.prototype, 'addLines').mockClear();
  const padded = padding().split(/(?<=\n)/);
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 150, maxLength: 150 }), async (lines) => {
      const files = { 'a.json': layOut([...padded, ...lines]), 'b.json': layOut(padded) };
      const direct = await read(files, { jsonPath });
      // Only the parser knows the place of a row.
      const parsed = await read(files, { jsonPath }, { needsPlaces: true });
      expect(direct).toEqual(parsed);
      expect(direct.scans).toBe(1);
    }),
    { seed: 1, numRuns: 12 },
  );
  expect(unparsed.mock.calls.filter(([, rows]) => rows > 1).length).toBeGreaterThan(24);
});

it.each([
  ['{"id":1,"pad":"a",}', 'line 281'],
  ['{"id":1,"pad":"a"},', 'line 281'],
  ['{"id":1,"pad":"a"}{"id":1,"pad":"a"}', 'line 281'],
  ['{"id":"x","pad":"a"}', 'line 281'],
])('refuses %s among the plain items of a list, with its line', async (bad, message) => {
  const items = padding().split(/(?<=\n)/);
  const content = `[${[...items, ...items, `${bad}${bad.endsWith(',') ? ']' : ''}`, ...items].join(',\n')}]`;
  expect(await loadErrorMessage({ 'a.json': content }, { columns: columns('id:int', 'pad') })).toContain(message);
});

it('reads 20.50 into a numeric column, and keeps its zero in a column of text', async () => {
  const content = `${padding(',"n":1,"t":1')}{"id":1,"pad":"","n":20.50,"t":20.50}\n{"id":1,"pad":"","n":1.1250,"t":1}\n{"id":1,"pad":"","n":20.50,"t":1}\n`;
  const { rows } = await read({ 'a.jsonl': content }, { columns: columns('n:decimal(9,3)', 't') });
  expect(rows.slice(-3)).toEqual([
    ['20.500', '20.50'],
    ['1.125', '1'],
    ['20.500', '1'],
  ]);
});

it.each([undefined, ',', '.'] as const)(
  'reads a number into a numeric column, with the Decimal %s',
  async (decimal) => {
    const content = `${padding(',"n":1')}{"id":1,"pad":"","n":1.125}\n{"id":2,"pad":"","n":1.5}\n`;
    const { rows } = await read({ 'a.jsonl': content }, { decimal, columns: columns('n:double') });
    expect(rows.slice(-2)).toEqual([['1.125'], ['1.5']]);
  },
);

it.each([
  ['{"id":1,"pad":"a","ID":2}', 'line 141: The column "ID" appears twice'],
  ['{"id":1,"pad":"a",}', 'line 141'],
  ['{"id":nan,"pad":"a"}', 'line 141'],
  ['{"id":01,"pad":"a"}', 'line 141'],
  ['{"id":1,"pad":"\\ud83d"}', 'line 141: A string contains half'],
  ['{"id":"x","pad":"a"}', 'line 141'],
])('refuses %s among plain lines, with its line', async (bad, message) => {
  const content = `${padding()}${padding()}${bad}\n${padding()}`;
  expect(await loadErrorMessage({ 'a.jsonl': content }, { columns: columns('id:int', 'pad') })).toContain(message);
});

it('counts a corrupt line among plain ones, and knows a field that one record lacks', async () => {
  const content = `${padding()}{"id":1}\nnot json\n${padding()}`;
  const { counts, shapes } = await read({ 'a.jsonl': content }, { onCorruptJson: 'DROPMALFORMED' });
  expect([counts.read, counts.droppedAsCorrupt, shapes[0].inEveryRecord]).toEqual([142, 1, ['id']]);
});
