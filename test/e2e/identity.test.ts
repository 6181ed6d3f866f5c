import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startAzurite } from '../standins/azurite.js';
import { makeCertificate, type Certificate } from '../standins/certificate.js';
import { startIdentity } from '../standins/identity.js';
import { startVault } from '../standins/vault.js';
import { forThisTest, newContainer, type Azurite } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import type { Project } from '../support/project.js';
import { blobsIn, objectFor, projectWith, summary } from './projects.js';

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

async function signedIn({ cwd }: Project) {
  const { env, resources } = await forThisTest(startIdentity());
  return { cwd, env: { ...env, NODE_EXTRA_CA_CERTS: tls.certPath }, resources };
}

it.each(['an Entra identity', 'a secret from Key Vault'])('reaches source, bronze and State with %s', async (how) => {
  const [inbox, lake, state] = [newContainer(azurite), newContainer(azurite), newContainer(azurite)];
  await inbox.put('daily/a #1.csv', 'one');
  await inbox.put('daily/older/a #1.csv', 'in a sub-folder');
  const vault = await forThisTest(startVault(tls, { storage: azurite.connectionString }));
  const byIdentity = how === 'an Entra identity';
  const place = ({ name }: { name: string }) =>
    byIdentity ? `${azurite.url}/${name}/below` : { Secret: 'storage', Container: name, Folder: 'below' };
  const source = byIdentity
    ? { ConnectionType: 'azblob', StorageAccount: azurite.url, Container: inbox.name }
    : blobsIn(inbox);
  const object = objectFor('a', { SourceFolder: '/daily/', SourceFilter: 'csv$', BronzeSkipIfSourceUnchanged: true });
  const project = projectWith(source, [object], { Keyvault: vault.url, Bronze: place(lake), State: place(state) });
  const options = await signedIn(project);

  const first = await landfall(['pull', '--json'], options);
  expect(first.status, first.stderr).toBe(0);
  const [{ files, manifest }] = ofType(first.actions, 'pull');
  expect(await lake.list()).toEqual(
    ['Files/_landfall/bronze.json', files[0].destination, manifest].map((path) => `below/${path}`),
  );
  expect(await lake.read(`below/${files[0].destination}`)).toBe('one');
  expect(vault.reads).toEqual(byIdentity ? [] : ['storage']);
  expect(options.resources[0]).toContain(byIdentity ? 'storage.azure.com' : 'vault.azure.net');

  await inbox.put('daily/a #1.csv', 'one');
  expect(summary((await landfall(['pull', '--json'], options)).actions, 'a')).toEqual(['skip md5 a #1.csv']);
  expect(project.list()).toEqual(['landfall.yaml']);
  expect((await Promise.all((await state.list('below/ledger/')).map(state.read))).join()).not.toMatch(/Eby8|eyJ/);
});

it('reads a secret again once it is there, and after its key was refused', async () => {
  const inbox = newContainer(azurite);
  await inbox.put('a.csv', 'one');
  await inbox.put('b.csv', 'one');
  const secrets: Record<string, string> = { rotated: azurite.connectionString.replace('Eby8', 'Xxx8') };
  const vault = await forThisTest(startVault(tls, secrets));
  const objects = [objectFor('a.csv', blobsIn(inbox, 'late')), objectFor('b.csv', blobsIn(inbox, 'rotated'))];
  const run = startRun(await signedIn(projectWith({}, objects, { Keyvault: vault.url })));

  await run.until((all) => ofType(all, 'report').length === 2);
  expect(ofType(run.actions, 'report', 'a')[0].message).toContain('the secret "late" is missing from the vault');
  secrets.late = secrets.rotated = azurite.connectionString;
  await run.until((all) => ofType(all, 'report').length === 4);
  for (const name of ['a', 'b']) {
    const recovered = ['source_unreachable warning', `pull first_run ${name}.csv`, 'source_unreachable resolved'];
    expect(summary(run.actions, name)).toEqual(recovered);
  }
  expect(run.stdout + run.stderr).not.toMatch(/vdM02|eyJ/);
});

it('reports the error when the vault denies access', async () => {
  const vault = await forThisTest(startVault(tls, {}));
  vault.refuse(true);
  const project = projectWith(blobsIn({ name: 'inbox' }), [objectFor('a.csv')], { Keyvault: vault.url });
  const { status, stdout } = await landfall(['pull'], await signedIn(project));
  expect(status).toBe(1);
  expect(stdout).toMatch(/failed .*did not give the secret "storage".*not authorized.*403/);
});
