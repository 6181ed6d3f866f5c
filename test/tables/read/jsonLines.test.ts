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

it('gives the same rows and shapes as the parser, whatever the lines hold', async () => {
  const unparsed = vi.spyOn(JsonScan.prototype, 'addLines');
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 150, maxLength: 150 }), async (lines) => {
      const content = padding() + lines.join('');
      const direct = await read({ 'a.jsonl': content, 'b.jsonl': padding() });
      // The members of an array are never left to DuckDB.
      const asArray = (all: string[]) => `[${all.join()}]`;
      const padded = padding().trim().split('\n');
      const parsed = await read({ 'a.json': asArray([...padded, ...lines]), 'b.json': asArray(padded) });
      expect([direct.names, direct.rows, direct.files, direct.counts]).toEqual([
        parsed.names,
        parsed.rows,
        parsed.files,
        parsed.counts,
      ]);
      expect(direct.shapes).toMatchObject(parsed.shapes);
      expect(direct.scans).toBe(1);
    }),
    { seed: 1, numRuns: 25 },
  );
  expect(unparsed.mock.calls.filter(([, rows]) => rows > 1).length).toBeGreaterThan(50);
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
