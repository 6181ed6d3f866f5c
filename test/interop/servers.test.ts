import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { landed, objectFor } from '../e2e/projects.js';
import { expectRefusal, projectAt, serverJourney } from '../e2e/serverJourney.js';
import { storeContract } from '../storage/contract.js';
import { forThisTest } from '../support/azure.js';
import { landfall } from '../support/landfall.js';
import { tempFolder } from '../support/project.js';
import { namesOn, storeOf, supplierOnDisk } from '../support/servers.js';
import { startOpenSsh, startSeaweed } from './servers.js';

const openSsh = () => forThisTest(startOpenSsh(tempFolder()));

describe('OpenSSH', () => {
  storeContract(async () => storeOf(await openSsh()));
  serverJourney(() => openSsh().then((server) => supplierOnDisk(server, server.root)));

  it.each([
    ['-t', 'ed25519'],
    ['-t', 'ecdsa'],
    ['-t', 'rsa', '-m', 'PEM'],
  ])('takes an encrypted key (%s %s), its RSA host key and an absolute folder', async (...type) => {
    const server = await openSsh();
    supplierOnDisk(server, server.root).put('out/a.csv', 'a');
    const secret = server.authorize('other', ...type, '-N', 'open sesame').text;
    const [HostKey, SourceFolder] = [server.hostKeys[1]!.fingerprint, join(server.root, 'out')];
    const settings = { PassphraseSecret: 'phrase', HostKey, SourceFolder };
    const project = projectAt({ ...server, secret }, [objectFor('a.csv')], settings);
    const pull = (phrase: string) =>
      landfall(['pull'], { ...project, env: { ...project.env, LANDFALL_SECRET_PHRASE: phrase } });
    expect((await pull('shut')).stdout).toContain('the passphrase is missing or wrong');
    expect((await pull('open sesame')).status).toBe(0);
    expect(landed(project)).toHaveLength(1);
  });

  it('names what is wrong', async () => {
    const server = await openSsh();
    await expectRefusal(
      { ...server, secret: server.newKey('other').text },
      {},
      /refused the login of \S+ with the key/,
    );
    await expectRefusal({ ...server, secret: 'hunter2' }, {}, /refused the login of \S+ with the password/);
    await expectRefusal(server, { HostKey: server.key.fingerprint }, server.connection.HostKey);
  });
});

describe('SeaweedFS', () => {
  let folder: string;
  let seaweed: Awaited<ReturnType<typeof startSeaweed>>;
  beforeAll(async () => void (seaweed = await startSeaweed((folder = mkdtempSync(join(tmpdir(), 'landfall-'))))));
  afterAll(async () => {
    await seaweed?.stop();
    rmSync(folder, { recursive: true });
  });

  storeContract(async () => storeOf(await seaweed.newBucket()));
  serverJourney(() => seaweed.newBucket().then((bucket) => ({ ...bucket, names: namesOn(bucket) })));

  it('lists more than a page', async () => {
    const bucket = await seaweed.newBucket();
    for (let index = 0; index < 1100; index++) await bucket.put(`out/${index % 2}/a +${index}.csv`, 'x');
    const files = await storeOf(bucket).listTree!('out', '');
    expect([files.length, new Set(files.map(({ name }) => name)).size]).toEqual([1100, 1100]);
  });

  it('names what is wrong', async () => {
    const bucket = await seaweed.newBucket();
    await expectRefusal({ ...bucket, secret: 'AKIDOTHER:hunter2' }, {}, /InvalidAccessKeyId/);
    await expectRefusal({ ...bucket, secret: `${seaweed.key.accessKeyId}:hunter2` }, {}, /SignatureDoesNotMatch/);
    await expectRefusal(bucket, { Bucket: 'other' }, /NoSuchBucket[^]*Correct Bucket/);
  });
});
