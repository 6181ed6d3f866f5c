import { cpSync, readFileSync, rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { BlobStore } from '../../src/storage/blobStore.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { newContainer, useAzurite } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { makeProject, type Project } from '../support/project.js';
import { makeLake, query } from '../tables/lake.js';
import { blobsIn, FOLDER, landed, objectFor, projectWith, QUICK, withSecrets } from './projects.js';

const azurite = useAzurite();

const orders = (settings: object = {}) => [objectFor('orders', { SourceFilter: 'csv$', LoadTable: true, ...settings })];
const rowsOf = async (project: Project, select: string, table = 'orders') =>
  (await query(new FolderStore(project.path('lake')), `Tables/${table}`, select)).flat();

it('loads each delivery as it arrives, and a corrected file replaces its rows', async () => {
  const project = projectWith({ ...FOLDER, ConnectionPrefix: 'Exa' }, orders({ PullMode: 'incremental' }));
  project.write('in/1.csv', 'id,v\n01,a\n02,a\n');
  const run = startRun(project);
  await run.until((all) => ofType(all, 'load')[0]);
  project.write('in/2.csv', 'id,v\n03,a\n');
  await run.until((all) => ofType(all, 'load')[1]);
  project.write('in/1.csv', 'id,v\n01,b\n');
  await run.until((all) => ofType(all, 'load')[2]);
  expect(await run.stop()).toBe(0);
  expect(ofType(run.actions, 'load')).toMatchObject(
    [2, 1, 1].map((rows, version) => ({ table: 'exa_orders', mode: 'append', rows, version })),
  );
  expect(await rowsOf(project, 'id || v || _source_file', 'exa_orders')).toEqual(['01b1.csv', '03a2.csv']);
});

it('merges into a partitioned table in a blob container', async () => {
  const lake = newContainer(azurite);
  const merging = orders({ Mode: 'upsert', UpsertKeyColumns: 'id', PartitionBy: 'p' });
  const project = projectWith(FOLDER, merging, { Bronze: { Secret: 'storage', Container: lake.name } });
  for (const csv of ['id,p,v\n1,a/b 5%,a\n2,a/b 5%,a\n', 'id,p,v\n2,,b\n']) {
    project.write('in/a.csv', csv);
    const { status, stderr } = await landfall(['pull'], withSecrets(project, { storage: azurite }));
    expect(status, stderr).toBe(0);
  }
  const container = {
    name: lake.name,
    client: async () => lake.client,
    forgetCredentials() {},
    createIfMissing: false,
  };
  expect(await query(new BlobStore(container), 'Tables/orders', 'id, p, v')).toEqual([
    ['1', 'a/b 5%', 'a'],
    ['2', null, 'b'],
  ]);
  expect(await lake.list('Files/_landfall_')).toEqual([]);
});

it('lands and loads a blob with Content-Encoding: gzip', async () => {
  const inbox = newContainer(azurite);
  await inbox.create();
  const bytes = gzipSync('id,v\n1,a\n');
  const blobHTTPHeaders = { blobContentEncoding: 'gzip', blobContentType: 'text/csv' };
  await inbox.client.getBlockBlobClient('o.csv').uploadData(bytes, { blobHTTPHeaders });
  const project = projectWith(blobsIn(inbox), orders());
  const { status, stderr } = await landfall(['pull'], withSecrets(project, { storage: azurite }));
  expect(status, stderr).toBe(0);
  const copies = landed(project).filter((path) => path.endsWith('.csv'));
  expect(copies.map((path) => readFileSync(project.path('lake', path)))).toEqual([bytes]);
  expect(await rowsOf(project, 'id || v || _source_file')).toEqual(['1ao.csv']);
});

it('loads a pull once when the process ends between the commit and the ledger', async () => {
  const project = projectWith(FOLDER, orders({ Mode: 'append' }));
  project.write('in/a.csv', 'id,v\n1,a\n2,a\n');
  const first = await landfall(['pull', '--json'], project);
  // Recreate the state after such a crash: the table has the load, and the ledger ends just before it.
  const entries = project.list('.landfall/ledger').filter((path) => /\d{10}\.json$/.test(path));
  const recorded = entries.findIndex((path) => project.read('.landfall/ledger', path).includes('"type":"load"'));
  expect(recorded).toBeGreaterThan(0);
  for (const path of [...entries.slice(recorded), 'c/orders/snapshot.json'])
    rmSync(project.path('.landfall/ledger', path), { force: true });
  const table = project.list('lake/Tables');

  const again = await landfall(['load', 'orders', '--json'], project);
  expect(again.status, again.stderr).toBe(0);
  expect(ofType(again.actions, 'load')).toEqual([{ ...ofType(first.actions, 'load')[0], at: expect.any(String) }]);
  expect(project.list('lake/Tables')).toEqual(table);
});

it('raises load_failed, keeps the table and the raw file, and loads it once the setting is fixed', async () => {
  const project = projectWith(FOLDER, orders(), { Defaults: { ...QUICK, Delimiter: ',' } });
  project.write('in/a.csv', 'id,v\n1,a\n');
  await landfall(['pull'], project);
  project.write('in/a.csv', 'id;v\n2;b\n');
  const failed = await landfall(['pull', '--json'], project);
  expect(failed.status).toBe(1);
  expect(ofType(failed.actions, 'report')).toMatchObject([
    { kind: 'load_failed', state: 'firing', message: expect.stringMatching(/a\.csv.*Delimiter.*landfall load/) },
  ]);
  expect(project.read('lake', ofType(failed.actions, 'pull')[0].files[0].destination)).toBe('id;v\n2;b\n');
  expect(await rowsOf(project, 'id')).toEqual(['1']);

  project.write('fix.yaml', 'Defaults: { Delimiter: ";" }');
  const fixed = await landfall(['load', 'orders', '--json', '-c', 'landfall.yaml', '-c', 'fix.yaml'], project);
  expect(fixed.status, fixed.stderr).toBe(0);
  expect(ofType(fixed.actions, 'report')).toMatchObject([{ kind: 'load_failed', state: 'resolved' }]);
  expect(await rowsOf(project, 'id')).toEqual(['2']);
});

describe('landfall jobs', () => {
  async function projectOf(jobs: string) {
    const lake = makeLake({ name: 'dbo/projets table' });
    await lake.load('id,v\n1,a\n2,a\n');
    const project = makeProject('Bronze: lake', { 'jobs.yaml': jobs, 'lake/Files/new.csv': 'id,v\n2,b\n3,b\n' });
    cpSync(lake.root, project.path('lake'), { recursive: true });
    return project;
  }

  it('runs a list within bronze, and continues after a job that fails', async () => {
    const project = await projectOf(`
      - source_table: dbo/projets table
      - { source_table: missing }
      - { source_path: dbo/ProjetsTable, target_path: Tables/dbo/ProjetsTable, mode: append }
      - { bronze_path: Files/new.csv, silver_table: all, mode: append }
      - { source_table: all, target_table: dbo/ProjetsTable, mode: merge, merge_condition: src.id = tgt.id }`);
    const { status, actions } = await landfall(['jobs', 'jobs.yaml', '--json'], project);
    expect(status).toBe(1);
    expect(actions).toMatchObject([
      {
        job: 1,
        source: 'Tables/dbo/projets table',
        target: 'Tables/dbo/ProjetsTable',
        status: 'done',
        rows: 2,
        version: 0,
      },
      { status: 'failed', error: expect.stringContaining('no Delta table at Tables/dbo/missing') },
      { status: 'failed', error: expect.stringContaining('the source table itself') },
      { status: 'done', rows: 2 },
      { status: 'done', mode: 'merge', rows: 2, version: 1 },
    ]);
    expect(await rowsOf(project, 'id || v', 'dbo/ProjetsTable')).toEqual(['1a', '2b', '3b']);
  });

  it('discovers the tables of the source', async () => {
    const project = await projectOf('IdentityColumn: n');
    const discover = (...args: string[]) =>
      landfall(['jobs', '--discover', '--target', 'silver', '--json', ...args], project);
    expect((await discover('--schema', 'dbo')).actions).toMatchObject([
      { target: 'Tables/dbo/ProjetsTable', status: 'done', rows: 2 },
    ]);
    expect((await discover('jobs.yaml', '--exclude', 'projets table')).stderr).toContain('there is no job');
    expect(await discover('--exclude', 'projet table')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no table "projet table"'),
    });
  });

  it('writes to another lakehouse, with no landfall.yaml, and nothing in a dry run', async () => {
    const project = await projectOf(
      '{ Source: lake, CleanedTablePrefix: true, Jobs: [source_table: dbo/projets table] }',
    );
    rmSync(project.path('landfall.yaml'));
    const command = ['jobs', 'jobs.yaml', '--target', 'silver'];
    expect((await landfall([...command, '--dry-run'], project)).stdout).toContain('Tables/dbo/Cleaned_ProjetsTable');
    expect(project.list('silver')).toEqual([]);
    expect((await landfall(command, project)).stdout).toContain('2 rows, version 0');
    expect(project.list('silver/Tables/dbo/Cleaned_ProjetsTable')).toHaveLength(2);
  });
});
