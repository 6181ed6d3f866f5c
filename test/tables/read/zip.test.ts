import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { compilePattern } from '../../../src/core/util/pattern.js';
import { withZip } from '../../../src/tables/read/zipArchive.js';
import { tempFolder } from '../../support/project.js';
import { workbookOf, zipOf } from '../../support/workbooks.js';
import { columns, loadErrorMessage, read } from './support.js';

const csv = (id: number) => `id,v\n${id},a\n`;
const zip = async (...args: Parameters<typeof zipOf>) => ({ 'a.zip': await zipOf(...args) });
const filter = (source: string) => ({ memberFilter: compilePattern(source) });
const idsOf = async (...args: Parameters<typeof read>) =>
  (await read(...args)).rows.map(([id]) => Number(id)).sort((a, b) => a - b);

/** Replaces bytes wherever they occur, as a member's name does twice. */
const patched = (bytes: Buffer, from: string, to: string) =>
  Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');

/** Changes a field in the directory entry of a zip file's first member. */
async function withField(offset: number, value: number, bytes = 2) {
  const files = await zip({ 'a.csv': csv(1) });
  files['a.zip'].writeUIntLE(value, files['a.zip'].indexOf('PK\x01\x02') + offset, bytes);
  return files;
}

describe('a zip file', () => {
  it('can be left in the middle of one member while others are read', async () => {
    const [path, text] = [join(tempFolder(), 'a.zip'), randomBytes(1e6).toString('hex')];
    writeFileSync(path, await zipOf({ 'a.csv': text }));
    const file = { name: 'a.zip', path };
    const starts = await withZip(file, ([member]) =>
      Promise.all(
        Array.from({ length: 50 }, async () => {
          for await (const chunk of member.read(file)) return chunk.toString('latin1', 0, 10);
        }),
      ),
    );
    expect(new Set(starts)).toEqual(new Set([text.slice(0, 10)]));
  });

  it('may be in Deflate64', async () => {
    // Deflate without a match of 258 bytes is valid Deflate64.
    const bytes = await zipOf({ 'a.csv': 'id,v\n1,a\n2,b\n' });
    for (const at of [8, bytes.indexOf('PK\x01\x02') + 10]) bytes.writeUInt16LE(9, at);
    expect((await read({ 'a.zip': bytes })).rows.join()).toBe('1,a,2,b');
    bytes.writeUInt16LE(0xffff, 36);
    expect(await loadErrorMessage({ 'a.zip': bytes })).toMatch(/damaged/);
  });

  it('gives the rows of its data files, as one landed file', async () => {
    const members = {
      'x/': '',
      'x/o.csv': csv(1),
      'y/o.csv': 'id;v\n2;a\n',
      'read_meters.tsv.gz': gzipSync('id\tv\n3\ta\n'),
      'inner.zip': await zipOf({ 'o.csv': csv(4) }),
      'empty.csv': '',
      ...Object.fromEntries(
        ['__MACOSX/x/._o.csv', 'x/.DS_Store', '~$o.xlsx', 'ReadMe.txt', 'manifest.json', 'terms.pdf', '_SUCCESS'].map(
          (name) => [name, '\0'],
        ),
      ),
    };
    const loaded = await read({
      'first.csv': csv(0),
      ...(await zip(members, { forceZip64Format: true })),
      'last.csv': csv(5),
    });
    expect(loaded.rows.map(([id], n) => `${id} in ${loaded.files[n]}`).sort()).toEqual([
      '0 in 0',
      '1 in 1',
      '2 in 1',
      '3 in 1',
      '4 in 1',
      '5 in 2',
    ]);
    expect(loaded).toMatchObject({ counts: { read: 6 }, fileColumns: Array(3).fill(['id', 'v']) });
  });

  it('is filtered by base name, or by path if the pattern has a slash', async () => {
    const files = await zip({ 'new/o.csv': csv(1), 'old/o.csv': csv(2), 'new/c.csv': 'name\nx\n', 'old.xls': 'x' });
    expect(await idsOf(files, filter('^o\\.csv$'))).toEqual([1, 2]);
    expect(await idsOf(files, filter('^(?!old/).*o\\.csv'))).toEqual([1]);
    expect(await loadErrorMessage(files, filter('orders'))).toBe(
      'a.zip: No member matches the MemberFilter "orders". It has "new/o.csv", "old/o.csv", "new/c.csv", "old.xls".',
    );
  });

  it('has members of any type, which FileType selects or names', async () => {
    const workbook = await workbookOf([
      {
        name: 'S',
        rows: [
          ['id', 'v'],
          [1, 'a'],
        ],
      },
    ]);
    const files = await zip({ 'o.xlsx': workbook, 'o.json': '[{"id":2}]', 'o.xml': '<a><r id="3"/><r id="4"/></a>' });
    expect(await idsOf(files, { fileType: 'xlsx' })).toEqual([1]);
    expect(await idsOf(files, filter('^o'))).toEqual([1, 2, 3, 4]);
    expect(await idsOf(await zip({ 'PART.001': csv(1), README: 'x' }), { fileType: 'csv' })).toEqual([1]);
    expect(await idsOf({ download: await zipOf({ 'o.csv': csv(1) }) }, { fileType: 'zip' })).toEqual([1]);
    expect(await loadErrorMessage(files, { fileType: 'xlsx', columns: columns('v:int') })).toMatch(
      /^a.zip, member "o.xlsx", sheet "S", row 2: "a"/,
    );
  });

  it('leaves out the PGP signature of another member', async () => {
    const signature = '-----BEGIN PGP SIGNATURE-----\n';
    const members = { 'o.csv': csv(1), 'o.csv.asc': signature, 'manifest.json': '{}', 'manifest.json.ASC': signature };
    expect(await idsOf(await zip(members))).toEqual([1]);
  });

  it('never uses the name of a member as a path', async () => {
    const bytes = await zipOf({
      'AA/AA/o.csv': csv(1),
      'Bé\n.csv': csv(2),
      [`${'n'.repeat(1000)}.csv`]: csv(3),
      'C/o.csv': csv(4),
    });
    expect(await idsOf({ 'a.zip': patched(patched(bytes, 'AA/', '../'), 'C/o', 'C\\o') })).toEqual([1, 2, 3, 4]);
  });

  it('is read in name order where rows have keys', async () => {
    const files = await zip({ '10.csv': csv(10), '9.csv': 'v,id\na,9\n', '8.csv': csv(8) });
    expect((await read(files, { columns: columns('*id') })).rows.flat()).toEqual(['8', '9', '10']);
  });

  it('shows the checks what any one member lacks', async () => {
    const files = await zip({
      '1.csv': 'id,day,v\n1,2026-03-02,a\n',
      '2.csv': 'id,day\n2,soon',
      '3.csv': 'id,day\n3,later\n',
    });
    expect((await read(files)).shapes).toMatchObject([{ columns: ['id', 'day'], endsWithLineBreak: false }]);
    const { counts } = await read(files, { columns: columns('id', 'day:date') });
    expect([...counts.dates!]).toMatchObject([[0, [{ column: 'day', fits: 0, misfits: 2 }]]]);
  });

  it.each([
    [() => zip({}), /^a.zip: The zip file has no members/],
    [
      () => zip({ 'readme.txt': 'x', 'o.001': csv(1) }),
      /No member has the name of a data file. It has "readme.txt", "o.001"/,
    ],
    [
      () => zip({ 'o.csv': csv(1), 'c.csv': 'id,name\n1,x\n' }),
      /"c.csv" and "o.csv" have different columns.* MemberFilter/,
    ],
    [() => zip({ 'o.csv': 'id,a,b\n1,2,3\n', 'ids.csv': 'id\n1\n' }), /have 3 and 1 columns/],
    [() => zip({ 'o.csv': csv(1), 'o.json': '[{"id":1,"v":"a"}]' }), /different types/],
    [() => zip({ 'o.csv': csv(1), 'x/p.csv': `${csv(1)}2\n` }), /^a.zip, member "x\/p.csv", line 3: It has 1 cell/],
    [() => zip({ 'o.csv': csv(1), 'p.xls': 'x' }), /member "p.xls": .*Excel 97-2003/],
    [
      async () => ({ 'a.zip': patched(await zipOf({ 'o.csv': csv(1), 'p.csv': csv(2) }), 'p.csv', 'o.csv') }),
      /two members of this name/,
    ],
    [
      async () => ({ 'a.zip': patched(await zipOf({ 'o.csv': csv(1) }, { compress: false }), '1,a', '2,a') }),
      /member "o.csv": .* CRC/,
    ],
    [async () => ({ 'a.zip': (await zipOf({ 'o.csv': csv(1) })).subarray(0, 50) }), /cut off/],
    [async () => ({ 'a.zip': 'Not found' }), /not a zip file/],
    [() => withField(8, 1), /member "a.csv": It is encrypted/],
    [() => withField(10, 12), /compressed with bzip2/],
    [() => withField(24, 2e9, 4), /unpacks to more than 1.0 GB/],
    [() => withField(24, 2, 4), /damaged .* more bytes than it says/],
  ])('is refused with its cause: case %#', async (files, message) =>
    expect(await loadErrorMessage(await files())).toMatch(message),
  );

  it('is refused beyond the limits of depth and members', async () => {
    let bytes = await zipOf({ 'o.csv': csv(1) });
    const many = Buffer.from(bytes);
    many.writeUInt16LE(20_001, many.length - 12);
    expect(await loadErrorMessage({ 'a.zip': many })).toMatch(/more than 20000 members/);
    for (let depth = 1; depth < 4; depth++) bytes = await zipOf({ 'a.zip': bytes });
    expect(await idsOf({ 'a.zip': bytes })).toEqual([1]);
    expect(await loadErrorMessage(await zip({ 'a.zip': bytes }))).toMatch(/more than 4 levels deep/);
  });
});
