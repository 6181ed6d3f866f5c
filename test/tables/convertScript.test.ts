import { gzipSync } from 'node:zlib';
import { expect, it, vi } from 'vitest';
import { landfall } from '../support/landfall.js';
import { pgpKey } from '../support/pgp.js';
import { zipOf } from '../support/workbooks.js';
import { supplier } from './pulls.js';

/** The first character of each line is the id. */
const CONVERT = `
  const lines = fs.readFileSync(task.inputPath, 'utf8').split('\\n').filter(Boolean);
  if (lines.includes('boom')) throw new Error('no such record type');
  fs.writeFileSync(task.inputPath, '');
  fs.writeFileSync(task.outputDir + '/rows.csv', ['id,v', ...lines.map((line) => line[0] + ',' + line.slice(1)), ''].join('\\n'));`;

function setUp(body = CONVERT, settings: object = {}) {
  const each = supplier({ PullMode: 'incremental', ConvertScript: 'convert.cjs', ...settings });
  const write = (text: string) =>
    each.project.write(
      'ingestion_scripts/convert.cjs',
      `const fs = require('fs');
       exports.run = (task) => { fs.appendFileSync('calls', task.fileName + ' ' + task.inputPath.split('/').pop() + '\\n'); ${text} };`,
    );
  write(body);
  return { ...each, write, calls: () => each.project.read('ingestion_scripts/calls').trim().split('\n') };
}

it("has rows that count as the file's own in a correction, an undo and a rebuild", async () => {
  const each = setUp();
  const rows = () => each.rows("concat_ws(' ', id, v, _source_file)");
  await each.deliver({ 'a.xls': '1a\n2a\n', 'b.xls': '3a\n' });
  await each.deliver({ 'a.xls': '1b\n' });
  expect(await rows()).toEqual(['1 b a.xls', '3 a b.xls']);
  await each.rule('rejected', (await each.runs())[1].id);
  expect(await rows()).toEqual(['1 a a.xls', '2 a a.xls', '3 a b.xls']);
  each.write(CONVERT.replace('line.slice(1)', 'line.slice(1).toUpperCase()'));
  await each.rebuild();
  expect(await rows()).toEqual(['1 A a.xls', '2 A a.xls', '3 A b.xls']);
});

it('runs once for a file that is read again, whose rows are checked and previewed', async () => {
  const each = setUp(CONVERT, { Columns: [{ SourceColumn: 'id', IsPrimaryKey: true }] });
  expect((await each.deliver({ 'a.edi': '1a\n1b\n' })).failedChecks).toEqual(['PrimaryKey']);
  expect(each.calls()).toEqual(['a.edi a.edi']);
  const { stdout } = await landfall(['preview', 'orders'], each.project);
  expect(stdout).toContain('first in member "rows.csv", line 2');
});

it('gets a file without gzip and PGP, a zip file whole, and the members that are selected', async () => {
  const { secret, encrypt } = await pgpKey();
  vi.stubEnv('LANDFALL_SECRET_KEY', secret);
  const size =
    "fs.writeFileSync(task.outputDir + '/a.json', JSON.stringify({ size: fs.statSync(task.inputPath).size }));";
  const each = setUp(size, { DecryptionKeySecret: 'key' });
  const zip = await zipOf({ 'm.dat': '1234', 'n.dat': '12345' });
  await each.deliver({ 'a.dat.gz': gzipSync('12'), 'b.dat.gz.pgp': await encrypt(gzipSync('123')), 'c.ods': zip });
  each.change({ MemberFilter: '^m' });
  await each.deliver({ 'd.zip': zip });
  vi.unstubAllEnvs();
  expect(each.calls()).toEqual(['a.dat.gz a.dat', 'b.dat.gz.pgp b.dat', 'c.ods c.ods', 'd.zip m.dat']);
  expect(await each.rows('size::INT')).toEqual([2, 3, 4, zip.length]);
});

it('fails only the file at fault, which a correction replaces', async () => {
  const each = setUp();
  const { reports } = await each.deliver({ 'a.dat': '1a\n', 'b.dat': 'boom\n' });
  expect(reports.load_failed).toMatch(
    /b.dat: It cannot be converted: the script convert.cjs failed at line 4: no such record type/,
  );
  expect((await each.deliver({ 'b.dat': '2a\n' })).reports).toEqual({});
  expect(await each.rows('id')).toEqual(['1', '2']);
});

it.each([
  ['', {}, 'wrote no file'],
  ["fs.writeFileSync(task.outputDir + '/rows.out', 'id');", {}, 'type cannot be detected'],
  ["throw new Error('not a number: ' + JSON.stringify('Secret 17'));", {}, /not a number: (?!.*Secret)/],
  [
    "for (const name of ['a.csv', 'b.jsonl']) fs.writeFileSync(task.outputDir + '/' + name, name === 'a.csv' ? 'id' : JSON.stringify({ id: 1 }));",
    {},
    'in one format',
  ],
  ['for (;;);', { ScriptTimeout: 0.5 }, 'timed out'],
  ['', { ConvertScript: 'gone.js' }, 'does not exist'],
])('loads nothing for %j with %j', async (body, settings, message) => {
  const each = setUp(body, settings);
  expect((await each.deliver({ 'a.dat': '1a\n' })).reports.load_failed).toMatch(message);
  expect(each.table()).toEqual([]);
});

it('is not run on the deliveries from before it, when a lost table is built again', async () => {
  const each = setUp(CONVERT, { ConvertScript: 'off' });
  await each.deliver({ 'a.csv': 'id,v\n1,a\n' });
  each.change({ ConvertScript: 'convert.cjs' });
  await each.deliver({ 'b.dat': '2b\n' });
  each.remove('lake/Tables');
  await each.pass({});
  expect(await each.rows('id || v')).toEqual(['1a', '2b']);
});

it('is checked by validate', async () => {
  const { status, stdout, stderr } = await landfall(['validate'], setUp('((').project);
  expect([status, stdout + stderr]).toEqual([2, expect.stringMatching(/ConvertScript.*convert.cjs/)]);
});
