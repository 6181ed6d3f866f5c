import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterEach, expect, it, vi } from 'vitest';
import { pgpKey } from '../support/pgp.js';
import { tempFolder } from '../support/project.js';
import { zipOf } from '../support/workbooks.js';
import { supplier } from './pulls.js';

const [current, old, other] = await Promise.all([pgpKey('open up'), pgpKey(), pgpKey()]);
const CSV = 'id,v\n1,a\n';

function setUp(settings: object = {}, secrets: Record<string, string> = {}) {
  const all = { CURRENT: current.secret, OLD: old.secret.replaceAll('\n', '\\n'), PASS: 'open up', ...secrets };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(`LANDFALL_SECRET_${name}`, value);
  return supplier({
    PullMode: 'incremental',
    DecryptionKeySecret: ['current', 'old'],
    PassphraseSecret: 'pass',
    ...settings,
  });
}

afterEach(() => vi.unstubAllEnvs());

it.each([
  ['a.csv.pgp', () => current.encrypt(CSV)],
  ['a.csv.asc', () => old.encrypt(CSV, 'armored')],
  ['a.csv', () => old.encrypt(CSV)],
  ['a.tsv.gz.gpg', () => old.encrypt(gzipSync(CSV.replaceAll(',', '\t')))],
  ['a.csv.gpg.gz', async () => gzipSync(await old.encrypt(CSV))],
  ['a.zip.pgp', async () => old.encrypt(await zipOf({ 'a.csv': CSV }))],
  ['a.zip', async () => zipOf({ 'a.csv.pgp': await old.encrypt(CSV) })],
  ['plain.csv.asc', async () => Buffer.from(CSV)],
])('loads %s, and lands it as it is', async (name, make) => {
  const [each, bytes] = [setUp(), await make()];
  expect((await each.deliver({ [name]: bytes })).reports).toEqual({});
  expect(await each.rows('id, v')).toEqual(['1', 'a']);
  const [{ files }] = await each.runs();
  expect(readFileSync(each.project.path('lake', files[0].destination)).equals(bytes)).toBe(true);
});

it.each([
  ['its last byte changed', (bytes: Buffer) => Buffer.concat([bytes.subarray(0, -1), Buffer.of(bytes.at(-1)! ^ 1)])],
  ['a row changed', (bytes: Buffer) => bytes.fill(bytes[5000] ^ 1, 5000, 5001)],
  ['its end cut off', (bytes: Buffer) => bytes.subarray(0, -22)],
])('commits no row of a file with %s, and leaves no plain text', async (_, damage) => {
  const each = setUp();
  const scratch = tempFolder();
  vi.stubEnv('TMPDIR', scratch);
  const { reports } = await each.deliver({ 'a.csv.pgp': damage(await old.encrypt(CSV + '2,b\n'.repeat(200_000))) });
  expect(reports.load_failed).toContain('may be damaged or cut off');
  expect([each.table(), readdirSync(scratch)]).toEqual([[], []]);
});

it('finds the same content in a second encryption, and rebuilds with the keys of today', async () => {
  const each = setUp({ DecryptionKeySecret: 'old' });
  await each.deliver({ 'a.csv.pgp': await old.encrypt(CSV) });
  expect((await each.deliver({ 'b.csv.pgp': await old.encrypt(CSV) })).failedChecks).toEqual(['Duplicate']);
  await each.rule('rejected');
  vi.stubEnv('LANDFALL_SECRET_RENAMED', old.secret);
  vi.stubEnv('LANDFALL_SECRET_OLD', '');
  each.change({ DecryptionKeySecret: 'renamed' });
  each.remove('lake/Tables');
  expect((await each.pass({})).reports).toEqual({});
  expect(await each.rows('id')).toEqual(['1']);
});

it.each([
  [{}, { CURRENT: other.secret }, /is encrypted for the key [\dA-F]{16}, and DecryptionKeySecret has only/],
  [{}, { PASS: 'not the word' }, /"current" is encrypted, and the passphrase in PassphraseSecret is missing or wrong/],
  [{ PassphraseSecret: undefined }, {}, /passphrase in PassphraseSecret is missing or wrong/],
  [{}, { CURRENT: current.publicKey }, /"current" holds a public key/],
  [{}, { CURRENT: 'not the word' }, /"current" holds no private PGP key/],
  [{ DecryptionKeySecret: undefined }, {}, /private key in DecryptionKeySecret/],
])('names what is wrong with the keys, and no secret (%#)', async (settings, secrets, message) => {
  const each = setUp(settings, secrets);
  const { reports } = await each.deliver({ 'a.csv.pgp': await current.encrypt(CSV) });
  expect(reports.load_failed).toMatch(message);
  expect(reports.load_failed).not.toMatch(/not the word|open up|BEGIN/);
  setUp();
  each.change({ DecryptionKeySecret: 'current', PassphraseSecret: 'pass' });
  expect((await each.pass({})).reports).toEqual({});
  expect(await each.rows('id')).toEqual(['1']);
});

it('refuses plain text under the name of an encrypted file', async () =>
  expect((await setUp().deliver({ 'a.csv.pgp': CSV })).reports.load_failed).toContain('not an encrypted PGP message'));

it('refuses two armored messages in one file', async () => {
  const both = Buffer.concat([await old.encrypt(CSV, 'armored'), await old.encrypt('2,b\n', 'armored')]);
  expect((await setUp().deliver({ 'a.csv.asc': both })).reports.load_failed).toContain('It has 2 PGP messages');
});
