import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { maxExpandedBytes } from '../../../src/tables/read/expansion.js';
import { workbookOf } from '../../support/workbooks.js';
import { duck, loadErrorMessage, read } from './support.js';

const ROWS = '1,some text\n'.repeat(100_000);
const scratchBytes = () =>
  readdirSync(duck.scratch).reduce((sum, name) => sum + statSync(join(duck.scratch, name)).size, 0);

describe('a row of millions of cells', () => {
  const separators = ','.repeat(10_000_000);

  it.each([
    ['a.csv.gz', () => gzipSync(`${separators}\n1,2\n`), /line 1: .* more than 20000 cells/],
    ['a.csv', () => `a,b\n${ROWS}1${separators}\n${ROWS}`, /line 100002: .* more than 20000 cells/],
    ['a.json', () => `[{"a":[${'0,'.repeat(1_000_000)}0]}]`, /more than 1 million values/],
    ['a.xml', () => `<r><o>${'<a/>'.repeat(1_000_001)}</o></r>`, /more than 1 million values/],
  ])('is refused in %s', async (name, content, message) =>
    expect(await loadErrorMessage({ [name]: content() }, { rowTag: 'o' })).toMatch(message),
  );
});

it('keeps the rows after megabytes of empty lines', async () =>
  expect((await read({ 'a.csv': `a,b\n1,2\n${'\n'.repeat(10_000_000)}3,4\n` })).rows).toEqual([
    ['1', '2'],
    ['3', '4'],
  ]));

describe('the limit on expansion', () => {
  it.each([
    [10e3, 1e9],
    [25e6, 12.5e9],
    [500e6, 20e9],
    [5e9, 100e9],
  ])('lets %d bytes grow to %d', (stored, most) => expect(maxExpandedBytes(stored)).toBe(most));

  const sharing = (text: string, rows: number) =>
    workbookOf([{ rows: [['id', 'note'], ...Array.from({ length: rows }, (_, n) => [n, text])] }]);
  const repeating = (length: number, rows: number) => ({
    parquet: `SELECT repeat('z', ${length}) AS v FROM range(${rows})`,
  });

  it.each([
    ['a.csv.gz', () => Buffer.concat(Array(2500).fill(gzipSync('1,2\n'.repeat(2_500_000))))],
    ['a.xlsx', () => sharing('z'.repeat(900_000), 5000)],
    ['a.parquet', () => repeating(20_000, 60_000)],
  ])('refuses %s before it fills the scratch folder', async (name, content) => {
    const before = scratchBytes();
    expect(await loadErrorMessage({ [name]: await content() })).toMatch(/It unpacks to more than 1.0 GB/);
    expect(scratchBytes() - before).toBeLessThan(1e6);
  });

  it.each([
    ['a.csv.gz', () => gzipSync(`a,b\n${`0,${'x'.repeat(5000)}\n`.repeat(2000)}`)],
    ['a.xlsx', () => sharing('z'.repeat(5000), 2000)],
    ['a.parquet', () => repeating(5000, 2000)],
  ])('lets %s through, however well it compresses', async (name, content) =>
    expect((await read({ [name]: await content() })).counts.read).toBe(2000),
  );
});
