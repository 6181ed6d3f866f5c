import { expect, it } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { newContainer, useAzurite } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import type { Project } from '../support/project.js';
import { query } from '../tables/lake.js';
import { blobsIn, FOLDER, objectFor, projectWith, summary, withSecrets } from './projects.js';

const azurite = useAzurite();

const POST_SCRIPT = `import { appendFileSync } from 'node:fs';
export const run = ({ files }) => appendFileSync('../handed', files.map(({ name }) => name).join() + ';');`;

const idsIn = async (project: Project) =>
  (await query(new FolderStore(project.path('lake')), 'Tables/orders', 'id')).flat();

it('quarantines an error page, says how to go on, and takes the next good delivery', async () => {
  const project = projectWith(FOLDER, [objectFor('orders.csv', { LoadTable: true })]);
  project.write('in/orders.csv', 'id,v\n1,a\n');
  await landfall(['pull'], project);
  project.write('in/orders.csv', 'Internal Server Error');
  const bad = await landfall(['pull', '--json'], project);
  expect([bad.status, ...summary(bad.actions, 'orders')]).toEqual([
    1,
    'pull changed orders.csv',
    'quarantined warning',
  ]);
  const { run } = JSON.parse(project.read('lake', ofType(bad.actions, 'pull')[0].manifest));
  expect(ofType(bad.actions, 'report')[0].message).toMatch(
    new RegExp(
      `Columns: .*"Aaaaaaaa_Aaaaaa_Aaaaa".*landfall preview c/orders --run ${run}.*landfall approve c/orders --run ${run}.*landfall reject c/orders --run ${run}`,
    ),
  );
  expect((await landfall(['pull'], project)).status).toBe(1);
  expect((await landfall(['status', '--check'], project)).status).toBe(1);
  expect((await landfall(['explain', 'orders'], project)).stdout).toMatch(
    /Quarantined: orders.csv[^]*Empty: It has no rows/,
  );
  expect(await idsIn(project)).toEqual(['1']);

  project.write('in/orders.csv', 'id,v\n2,b\n');
  expect((await landfall(['pull'], project)).status).toBe(0);
  expect((await landfall(['status', '--check'], project)).status).toBe(0);
  expect(await idsIn(project)).toEqual(['2']);
  expect(await landfall(['approve', 'orders', '--run', run], project)).toMatchObject({ status: 2 });
});

it('goes on in a running processor after an approval from the command line', async () => {
  const project = projectWith(FOLDER, [
    objectFor('orders', { SourceFilter: 'csv$', PullMode: 'incremental', LoadTable: true }),
  ]);
  project.write('in/1.csv', 'id,amount\n1,10\n');
  const run = startRun(project);
  await run.until((all) => ofType(all, 'load')[0]);
  project.write('in/2.csv', 'id,amt\n2,10\n');
  await run.until((all) => ofType(all, 'report').find(({ kind }) => kind === 'quarantined'));
  const approved = await landfall(['approve', 'orders'], project);
  expect(approved, approved.stderr).toMatchObject({ status: 0, stdout: expect.stringContaining('approved') });
  project.write('in/3.csv', 'id,amt\n3,10\n');
  await run.until((all) => ofType(all, 'load').find(({ version }) => version === 2));
  expect(await run.stop()).toBe(0);
  expect(await idsIn(project)).toEqual(['1', '2', '3']);
});

it.each([
  ['approve', 'a.csv,b.csv,c.csv;'],
  ['reject', 'a.csv,c.csv;'],
])(
  'hands off no bytes that disagree with their Content-MD5, with no table, until someone runs %s',
  async (command, handed) => {
    const inbox = newContainer(azurite);
    for (const name of ['a.csv', 'b.csv', 'c.csv']) await inbox.put(name, name);
    await inbox.client.getBlobClient('b.csv').setHTTPHeaders({ blobContentMD5: Buffer.alloc(16) });
    const settings = { SourceFilter: 'csv$', PullMode: 'incremental', PostBronzeScript: 'post.mjs' };
    const project = projectWith(blobsIn(inbox), [objectFor('orders', settings)]);
    project.write('ingestion_scripts/post.mjs', POST_SCRIPT);
    const where = withSecrets(project, { storage: azurite });
    expect((await landfall(['pull'], where)).status).toBe(1);
    expect(project.list('.')).not.toContain('handed');
    const ruled = await landfall([command, 'orders'], where);
    expect(ruled.status, ruled.stdout + ruled.stderr).toBe(0);
    expect(project.read('handed')).toBe(handed);
    expect((await landfall(['status', '--check'], where)).status).toBe(0);
  },
);
