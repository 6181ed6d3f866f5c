import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ContainerSASPermissions } from '@azure/storage-blob';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startAzurite } from '../standins/azurite.js';
import { makeCertificate, type Certificate } from '../standins/certificate.js';
import { startHub } from '../standins/hub.js';
import { startIdentity } from '../standins/identity.js';
import { listening, LOOPBACK } from '../standins/loopback.js';
import { startVault } from '../standins/vault.js';
import { forThisTest, newContainer, type Azurite } from '../support/azure.js';
import { landfall } from '../support/landfall.js';
import type { Project } from '../support/project.js';
import { blobsIn, FOLDER, HUB, objectFor, projectWith } from './projects.js';

let folder: string;
let tls: Certificate;
let azurite: Azurite;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'landfall-'));
  tls = await makeCertificate(folder);
  azurite = await startAzurite({ tls });
});

afterAll(async () => {
  await azurite.stop();
  rmSync(folder, { recursive: true });
});

/** Each finding as one line: `ok subject`, or `subject: detail => mend`. */
async function doctor({ cwd }: Project, env = {}) {
  const identity = await forThisTest(startIdentity());
  const options = { cwd, env: { ...identity.env, NODE_EXTRA_CA_CERTS: tls.certPath, ...env } };
  const { status, stdout, stderr } = await landfall(['doctor', '--json'], options);
  expect(stdout + stderr).not.toMatch(/vdM02|eyJ|=loopback|s3cret/);
  const { findings } = JSON.parse(stdout);
  const lines = findings.map(({ ok, subject, detail, mend }) =>
    ok ? `ok ${subject}` : `${subject}: ${detail} => ${mend}`,
  );
  return { status, findings, lines };
}

async function everyBlob() {
  const names = [];
  for await (const { name } of azurite.service.listContainers()) {
    names.push(name);
    for await (const blob of azurite.service.getContainerClient(name).listBlobsFlat()) names.push(blob.name);
  }
  return names;
}

/** An account in which the identity has no role. */
async function startRefusingAccount() {
  const server = createServer(tls, (_, response) =>
    response.writeHead(403, { 'x-ms-error-code': 'AuthorizationPermissionMismatch' }).end(),
  );
  const { port, stop } = await listening(server.listen(LOOPBACK));
  return { url: `https://127.0.0.1:${port}/account`, stop };
}

const matching = (...patterns: (RegExp | string)[]) => patterns.map((pattern) => expect.stringMatching(pattern));

it('finds all well, leaves nothing behind, and claims no partition', async () => {
  const [inbox, lake, state] = [newContainer(azurite), newContainer(azurite), newContainer(azurite)];
  await Promise.all([inbox.put('daily/a.csv', 'one'), lake.create()]);
  const hub = await forThisTest(startHub());
  const secrets = { storage: azurite.connectionString, hub: hub.connectionString, key: 's3cret' };
  const vault = await forThisTest(startVault(tls, secrets));
  const objects = [objectFor('a.csv', { SourceFolder: 'daily' }), objectFor('b.csv')];
  const project = projectWith(blobsIn(inbox), objects, {
    Keyvault: vault.url,
    Bronze: `${azurite.url}/${lake.name}`,
    State: { Secret: 'storage', Container: state.name },
    Events: { ...HUB, Webhook: { Secret: 'key' } },
    Http: {},
  });
  const before = await everyBlob();

  const { status, lines, findings } = await doctor(project);
  expect(lines.join()).toBe('ok secret,ok secret,ok secret,ok source,ok bronze,ok state,ok hub');
  expect(findings[3].detail).toBe('listed 2 folders, read from 1 file');
  expect([status, hub.epochs, await everyBlob(), project.list()]).toEqual([0, [undefined], before, ['landfall.yaml']]);
});

it('names the role for each refusal of an identity', async () => {
  const { url } = await forThisTest(startRefusingAccount());
  const vault = await forThisTest(startVault(tls, {}));
  vault.refuse(true);
  const source = { ConnectionType: 'azblob', StorageAccount: url, Container: 'inbox' };
  const main = { Keyvault: vault.url, Bronze: `${url}/lake`, State: `${url}/state`, Http: { Secret: 'key' } };
  const { status, lines } = await doctor(projectWith(source, [objectFor('a.csv')], main));
  expect(status).toBe(1);
  expect(lines).toEqual(
    matching(
      /^secret: .*403.* => .*"Key Vault Secrets User"/,
      /^source: for c\/a: .*AuthorizationPermissionMismatch.* => .*"Storage Blob Data Reader"/,
      /^bronze: .* => .*"Storage Blob Data Contributor"/,
      /^state: .* => .*"Storage Blob Data Contributor"/,
    ),
  );
});

it('names the setting behind each other failure', async () => {
  const inbox = newContainer(azurite);
  await inbox.create();
  const hub = await forThisTest(startHub({ consumerGroups: ['landfall'] }));
  const allowing = async (rights: string) => {
    const permissions = ContainerSASPermissions.parse(rights);
    const signed = await inbox.client.generateSasUrl({ permissions, expiresOn: new Date(Date.now() + 3_600_000) });
    return `BlobEndpoint=${azurite.url};SharedAccessSignature=${signed.split('?')[1]}`;
  };
  const env = {
    LANDFALL_SECRET_STORAGE: azurite.connectionString,
    LANDFALL_SECRET_GARBLED: 's3cret',
    LANDFALL_SECRET_LISTS: await allowing('l'),
    LANDFALL_SECRET_READS: await allowing('rl'),
    LANDFALL_SECRET_HUB: hub.connectionString,
  };
  const objects = [
    objectFor('a', blobsIn({ name: 'absent' })),
    objectFor('b', blobsIn(inbox, 'garbled')),
    objectFor('c', blobsIn(inbox, 'unset')),
    objectFor('d', blobsIn(inbox, 'lists')),
    objectFor('e', FOLDER),
  ];
  const main = {
    Bronze: { Secret: 'reads', Container: inbox.name },
    State: 'landfall.yaml/state',
    Events: HUB,
    Alerts: [{ Type: 'webhook', Secret: 'garbled', KeySecret: 'signing' }],
    Heartbeat: { Secret: 'beat' },
  };
  const { lines } = await doctor(projectWith({}, objects, main), env);
  expect(lines.filter((line) => line !== 'ok secret')).toEqual(
    matching(
      /^secret: the address in the secret "garbled" is not an http.* => Put the whole address/,
      /^secret: .*set LANDFALL_SECRET_UNSET.* => Set that variable/,
      /^secret: .*set LANDFALL_SECRET_BEAT/,
      /^secret: .*set LANDFALL_SECRET_SIGNING/,
      /^source: for c\/a: .*"absent" does not exist.* => Correct Container/,
      /^source: for c\/b: .*"garbled" does not hold.* => Put the whole connection string/,
      /^source: for c\/c: .* => Set that variable/,
      /^source: for c\/d: .*403.* => .*read and list/,
      /^source: for c\/e: .* => .*correct SourceFolder/,
      /^bronze: cannot write: .*403.* => .*write and delete/,
      /^state: cannot write: .* => Check State/,
      /^hub: .*could not be found.* => .*ConsumerGroup/,
    ),
  );
});

it('reports a hub that refuses, and creates no local folder', async () => {
  const hub = await forThisTest(startHub());
  hub.refuse(true);
  const project = projectWith(FOLDER, [objectFor('a.csv')], { Events: HUB });
  project.write('in/a.csv', 'one');
  const env = { LANDFALL_SECRET_HUB: hub.connectionString };
  const { status, stdout } = await landfall(['doctor'], { cwd: project.cwd, env });
  expect(stdout).toMatch(/^ok +bronze .*will be created when needed/m);
  expect(stdout).toMatch(
    /^FAILED +hub .*signature.*\n +Put .* the Listen right in the secret\.\n1 of 5 probes failed/m,
  );
  expect([status, readdirSync(project.cwd).sort()]).toEqual([1, ['in', 'landfall.yaml']]);
});

it('names the columns that the SQL endpoint or Direct Lake cannot show, and still passes', async () => {
  const project = projectWith(FOLDER, [objectFor('orders', { LoadTable: true })]);
  project.write('in/other.txt', '');
  const struct = { type: 'struct', fields: [{ name: 'city', type: 'string', nullable: true, metadata: {} }] };
  const array = { type: 'array', elementType: 'string', containsNull: true };
  const types = { id: 'long', at: 'timestamp', address: struct, tags: array, local: 'timestamp_ntz', photo: 'binary' };
  const fields = Object.entries(types).map(([name, type]) => ({ name, type, nullable: true, metadata: {} }));
  const features = { readerFeatures: ['timestampNtz'], writerFeatures: ['timestampNtz'] };
  const schemaString = JSON.stringify({ type: 'struct', fields });
  const actions = [
    { protocol: { minReaderVersion: 3, minWriterVersion: 7, ...features } },
    { metaData: { id: 't', format: { provider: 'parquet' }, schemaString, partitionColumns: [], configuration: {} } },
  ];
  const commit = actions.map((action) => JSON.stringify(action)).join('\n');
  project.write('lake/Tables/orders/_delta_log/00000000000000000000.json', commit);

  const { status, findings } = await doctor(project);
  expect([status, findings.flatMap(({ notes = [] }) => notes)]).toEqual([
    0,
    [
      'Direct Lake cannot show the column photo (binary) of Tables/orders.',
      'The SQL endpoint and Direct Lake cannot show the column address (struct) of Tables/orders.',
      'The SQL endpoint and Direct Lake cannot show the column local (timestamp_ntz) of Tables/orders.',
      'The SQL endpoint and Direct Lake cannot show the column tags (array) of Tables/orders.',
    ],
  ]);
  expect((await landfall(['doctor'], project)).stdout).toMatch(
    /^note +tables +Direct Lake cannot show the column photo/m,
  );
});
