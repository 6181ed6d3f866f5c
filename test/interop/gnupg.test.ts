import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { rowsIn } from '../support/cookbook.js';
import { landfall } from '../support/landfall.js';
import { makeProject, tempFolder } from '../support/project.js';

const CONFIG = `Bronze: lake
Connections:
  - { ConnectionName: c, ConnectionType: folder, SourceFolder: in, DecryptionKeySecret: [rsa, curve, elgamal], PassphraseSecret: pass }
`;
const KEYS = {
  rsa: 'Key-Type: RSA\nKey-Length: 2048',
  curve: 'Key-Type: EDDSA\nKey-Curve: ed25519\nSubkey-Type: ECDH\nSubkey-Curve: cv25519',
  elgamal: 'Key-Type: DSA\nKey-Length: 1024\nSubkey-Type: ELG-E\nSubkey-Length: 1024',
};
const OPTIONS = [
  '-r rsa',
  '-r curve --armor',
  '-r elgamal --cipher-algo CAST5',
  '-r curve -u rsa --sign',
  '-r curve --compress-algo bzip2',
  '-r curve --compress-algo none --textmode',
  '--hidden-recipient curve',
];

it('loads what GnuPG has encrypted, and refuses what has no integrity check', async () => {
  const [home, scratch] = [tempFolder(), tempFolder()];
  onTestFinished(() => void execFileSync('gpgconf', ['--homedir', home, '--kill', 'all']));
  const always = '--batch --pinentry-mode loopback --passphrase word --trust-model always --disable-dirmngr';
  const gpg = (args: string, input = '') =>
    execFileSync('gpg', ['--homedir', home, ...`${always} ${args}`.split(' ')], { input, stdio: 'pipe' });
  const env: Record<string, string> = { TMPDIR: scratch, LANDFALL_SECRET_PASS: 'word' };
  for (const [name, type] of Object.entries(KEYS)) {
    gpg('--generate-key', `${type}\nName-Real: ${name}\nPassphrase: word\n`);
    env[`LANDFALL_SECRET_${name.toUpperCase()}`] = gpg(`--armor --export-secret-keys ${name}`).toString();
  }
  const project = makeProject(CONFIG);
  const run = async (...args: string[]) => {
    const { status, stdout, stderr } = await landfall(args, { ...project, env: { ...project.env, ...env } });
    return { status, output: stdout + stderr };
  };
  const rowsOf = (file: number) => `id,v\n${Array.from({ length: 20_000 }, (_, n) => `${n},file ${file}\n`).join('')}`;
  for (const [n, options] of OPTIONS.entries())
    project.write(`in/orders_${n}.csv.gpg`, gpg(`${options} --encrypt`, rowsOf(n)));

  expect(await run('add', 'c', 'in/orders_0.csv.gpg', 'in/orders_1.csv.gpg')).toMatchObject({ status: 0 });
  project.write(
    'Objects/orders.yaml',
    project.read('Objects/orders.yaml').replace(/^PullMode: \w+/m, 'PullMode: incremental'),
  );
  expect(await run('doctor')).toEqual({ status: 0, output: expect.stringContaining('unlocked, with the ids') });
  expect(await run('pull')).toMatchObject({ status: 0 });
  project.write('in/orders_9.csv.gpg', gpg('-r rsa --rfc2440 --cipher-algo CAST5 --encrypt', rowsOf(9)));
  expect(await run('pull')).toEqual({ status: 1, output: expect.stringContaining('no integrity check') });
  expect(await rowsIn(project, 'orders', 'count(*), count(DISTINCT v)')).toEqual([
    `${20_000 * OPTIONS.length} ${OPTIONS.length}`,
  ]);
  expect(readdirSync(scratch)).toEqual([]);
});
