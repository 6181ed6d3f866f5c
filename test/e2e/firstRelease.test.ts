import { cpSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { landfall, ofType } from '../support/landfall.js';
import { makeProject, type Project } from '../support/project.js';
import { query } from '../tables/lake.js';

/** A project after two runs of `landfall pull` of the first release. It is never to be written again. */
const FIXTURE = fileURLToPath(new URL('../fixtures/format1/tables', import.meta.url));

/** Git keeps no times, so the manifests supply them. */
function copyOfFixture() {
  const project = makeProject('');
  cpSync(FIXTURE, project.cwd, { recursive: true });
  for (const path of project.list('lake').filter((each) => each.includes('_tracking'))) {
    for (const { name, lastModified } of JSON.parse(readFileSync(project.path('lake', path), 'utf8')).files)
      utimesSync(project.path('in', name), new Date(), new Date(lastModified));
  }
  return project;
}

const idsIn = (project: Project) =>
  Promise.all(
    ['sales', 'stock'].map(async (name) =>
      (await query(new FolderStore(project.path('lake')), `Tables/${name}`, 'id')).join(),
    ),
  );

it('goes on from its State, manifests and tables, and loads nothing twice', async () => {
  const project = copyOfFixture();
  const first = await landfall(['pull', '--json'], project);
  expect([first.status, ofType(first.actions, 'pull', 'sales'), ofType(first.actions, 'load')]).toEqual([0, [], []]);
  for (const name of ['sales_3.csv', 'stock.csv']) project.write(`in/${name}`, 'id,v\n3,a\n');
  expect(ofType((await landfall(['pull', '--json'], project)).actions, 'load')).toMatchObject([
    { version: 2 },
    { version: 2 },
  ]);
  expect(await idsIn(project)).toEqual(['1,2,3', '1,2,3']);

  const [oldest] = (await landfall(['deliveries', 'sales', '--json'], project)).actions;
  expect(oldest).toMatchObject({ state: 'loaded', rows: 1 });
  expect((await landfall(['reject', 'sales', '--run', oldest.run], project)).status).toBe(0);
  expect(await idsIn(project)).toEqual(['2,3', '1,2,3']);
});

it('refuses to add to its tables when State is lost, until they are rebuilt', async () => {
  const project = copyOfFixture();
  rmSync(project.path('state'), { recursive: true });
  project.write('in/sales_3.csv', 'id,v\n3,a\n');
  expect(await landfall(['pull'], project)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/earlier ledger.*--rebuild/),
  });
  expect((await landfall(['load', 'sales', 'stock', '--rebuild'], project)).status).toBe(0);
  expect(await idsIn(project)).toEqual(['1,2,3', '1,2']);
  expect((await landfall(['status', '--check'], project)).status).toBe(0);
});

it('knows its bronze from another, although it kept no id', async () => {
  const project = copyOfFixture();
  project.write('dev.yaml', 'Bronze: dev');
  expect((await landfall(['pull', '-c', 'landfall.yaml', '-c', 'dev.yaml'], project)).status).toBe(2);
});
