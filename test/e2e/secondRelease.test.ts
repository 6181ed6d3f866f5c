import { cpSync, existsSync, utimesSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { startingAt } from '../support/clock.js';
import { landfall, ofType } from '../support/landfall.js';
import { makeProject, type Project } from '../support/project.js';
import { idsIn, jsonOf, watching } from './delivering.js';

/**
 * A project after three days, from 2 March 2026, with the second release. It is never to be written again. Only its
 * own folder was edited afterwards, to `HOME`.
 *
 * - stock: pulled again three times, then a quarantine that was approved, one that was rejected, and a late delivery.
 * - sales: a run of three files of which one was rejected, and a loaded run that was rejected and approved again.
 * - prices: a hold that was released, and a skip.
 * - rates: loaded by `run`, and then held as stale by `pull`.
 * - orders: a merge, with an open quarantine.
 * - refunds: an open `load_failed`.
 * - The group of stock and sales was ready three times, and the sink has been told everything.
 */
const FIXTURE = fileURLToPath(new URL('../fixtures/format1-verdicts', import.meta.url));
const HOME = '/srv/project';
const NOW = '2026-03-04T07:00:00Z';
const OBJECTS = ['stock', 'sales', 'prices', 'rates', 'orders', 'refunds'];

/** Git keeps no times, and a copy has other ETags. The manifests supply the times, and the copy learns the ETags. */
async function copyOfFixture() {
  const project = makeProject('');
  cpSync(FIXTURE, project.cwd, { recursive: true });
  const manifests = project.list().filter((path) => path.includes('_tracking'));
  const pulled = manifests
    .map((path) => JSON.parse(project.read(path)))
    .flatMap(({ files, leftOut = [] }) => [...files, ...leftOut]);
  const changes = [[HOME, project.cwd]];
  for (const name of project.list('in')) {
    const file = pulled.findLast((each) => each.name === name);
    utimesSync(project.path('in', name), new Date(), new Date(file.lastModified));
    changes.push([file.etag, (await new FolderStore(project.path('in')).stat(name))!.etag]);
  }
  for (const path of [...manifests, ...project.list().filter((each) => each.startsWith('state/'))])
    project.write(
      path,
      changes.reduce((text, [from, to]) => text.replaceAll(from, to), project.read(path)),
    );
  return startingAt(NOW, { ...project, env: { LANDFALL_SECRET_OP: 'key' } });
}

const runWith = async (project: Project, object: string, name: string): Promise<string> =>
  (await jsonOf(project, 'deliveries', object)).find(({ files }) => files.includes(name)).run;

const told = (project: Project) => (existsSync(project.path('told.txt')) ? project.read('told.txt') : '');

it('shows its reports, deliveries, decisions and deadlines', async () => {
  const project = await copyOfFixture();
  const status = Object.fromEntries((await jsonOf(project, 'status')).map((each) => [each.object, each]));
  expect(status).toMatchObject({
    stock: { state: 'ok', lastDelivery: '2026-03-04T06:40:00.000Z', nextDeadline: '2026-03-05T06:00:00.000Z' },
    sales: { state: 'ok', lastDelivery: '2026-03-04T06:41:00.000Z' },
    prices: { state: 'ok' },
    orders: { state: 'warning', reports: [{ kind: 'quarantined' }] },
    refunds: { state: 'warning', reports: [{ kind: 'load_failed' }] },
    daily: { state: 'ok', lastReady: expect.stringMatching(/^2026-03-04T06:45/) },
  });

  expect((await jsonOf(project, 'deliveries', 'stock')).slice(-4)).toMatchObject([
    { state: 'loaded', rows: 40 },
    { state: 'loaded', rows: 10 },
    { state: 'rejected' },
    { state: 'loaded', rows: 12 },
  ]);
  const last = async (object: string) => (await jsonOf(project, 'deliveries', object)).at(-1);
  expect(await Promise.all(['orders', 'refunds', 'sales'].map(last))).toMatchObject([
    { state: 'quarantined', files: ['orders_3.csv'] },
    { state: 'failed', files: ['refunds_2.csv'] },
    { state: 'loaded', files: ['sales_6.csv'], rows: 1 },
  ]);

  const explain = async (name: string) => (await landfall(['explain', name, '--since', '2026-03-01'], project)).stdout;
  expect(await explain('stock')).toMatch(/Shrink[^]*One warehouse has closed[^]*rejected[^]*40 min/i);
  expect(await explain('prices')).toMatch(/stale[^]*the supplier says it is right[^]*unchanged/);
  expect(await explain('./in/sales_3.csv')).toMatch(/Columns[^]*rejected/i);

  const [{ objects }] = await jsonOf(project, 'scorecard', '--since', '2026-03-01', '--until', NOW);
  expect(objects.map(({ object }) => object).sort()).toEqual(OBJECTS.toSorted());
  expect(objects.find(({ object }) => object === 'stock')).toMatchObject({ onTime: 2, late: 1, missed: 0 });
});

it('serves the page of every object and delivery', async () => {
  const { url, words, deliveryPages } = await watching(await copyOfFixture());
  expect(await words('/')).toMatch(/(?=.*load_failed)(?=.*quarantined)(?=.*daily)/);
  expect(await words('/objects/group/daily')).toMatch(/ready/i);
  expect(await words('/objects/c/refunds')).toContain('Looking for the second file.');
  const pages: Record<string, string> = {};
  for (const name of OBJECTS) {
    const paths = await deliveryPages(`/objects/c/${name}`);
    expect(paths.length, name).toBeGreaterThan(0);
    for (const path of paths) {
      expect((await fetch(url + path)).status, path).toBe(200);
      pages[name] = (pages[name] ?? '') + (await words(path));
    }
  }
  expect(pages).toMatchObject({
    stock: expect.stringContaining('One warehouse has closed.'),
    sales: expect.stringContaining('A test file of the supplier.'),
    prices: expect.stringMatching(/skipped/i),
    orders: expect.stringMatching(/Columns.*ops was notified/),
    refunds: expect.stringContaining('A quote is never closed'),
  });
});

it('goes on without loading, reporting or starting the group a second time', async () => {
  const project = await copyOfFixture();
  const { run } = await watching(project, OBJECTS.length);
  project.write('in/sales_7.csv', 'id,v\n14,a\n', new Date(NOW));
  await run.until((all) => ofType(all, 'load')[0]);
  const { actions } = run;
  expect(actions.filter(({ type }) => type !== 'report')).toMatchObject([
    { type: 'pull', files: [{ name: 'sales_7.csv' }] },
    { type: 'load', object: 'sales', rows: 1, version: 7 },
  ]);

  project.write('in/stock.csv', `${project.read('in/stock.csv')}13,c\n`, new Date(NOW));
  const ready = await run.until((all) => ofType(all, 'group_ready')[0]);
  expect(await run.stop()).toBe(0);
  expect(ready.manifests.toSorted()).toEqual(ofType(run.actions, 'pull').map(({ manifest }) => manifest));
  expect(ofType(run.actions, 'report').filter(({ state }) => state === 'firing')).toEqual([]);
  expect(told(project).replace('rates held resolved\n', '')).toBe('');
  expect(await idsIn(project, 'sales')).toEqual([1, 2, 3, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14]);
});

it('decides what was open, and undoes an old run', async () => {
  const project = await copyOfFixture();
  await jsonOf(project, 'approve', 'orders');
  await jsonOf(project, 'reject', 'refunds');
  expect([await idsIn(project, 'orders'), await idsIn(project, 'refunds')]).toEqual([[1, 2, 3, 4, 5], [1]]);
  expect(told(project)).toMatch(/orders quarantined resolved[^]*refunds load_failed resolved/);

  await jsonOf(project, 'reject', 'sales', '--run', await runWith(project, 'sales', 'sales_5.csv'));
  expect(await idsIn(project, 'sales')).toEqual([1, 2, 3, 4, 5, 7, 8, 9, 10, 13]);
  await jsonOf(project, 'approve', 'sales', '--run', await runWith(project, 'sales', 'sales_3.csv'));
  expect(await idsIn(project, 'sales')).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 13]);
});

it('reads its runs as deliveries', async () => {
  const project = await copyOfFixture();
  const all = await jsonOf(project, 'deliveries');
  const of = (name: string) => all.filter(({ object }) => object === name);
  expect(of('stock').map(({ runs }) => runs.length)).toEqual([4, 1, 1, 1]);
  expect(of('sales').map(({ files, state }) => `${files} ${state}`)).toEqual(
    [1, 2, 3, 4, 5, 6].map((n) => `sales_${n}.csv ${n === 3 ? 'rejected' : 'loaded'}`),
  );
  expect(of('sales').flatMap(({ state, rows }) => (state === 'loaded' ? rows : []))).toEqual([2, 3, 4, 2, 1]);
  expect(of('prices').map(({ state }) => state)).toEqual(['loaded', 'skipped', 'loaded']);
  expect(of('rates')).toMatchObject([{ state: 'loaded', rows: 2 }]);
});

it('knows that run has watched its objects, and ends the hold of a file that was pulled', async () => {
  const project = await copyOfFixture();
  const { status, actions } = await landfall(['pull', 'stock', 'rates', '--json'], project);
  expect([status, ofType(actions, 'pull'), ofType(actions, 'hold')]).toEqual([0, [], []]);
  expect(await jsonOf(project, 'status', 'rates')).toMatchObject([{ state: 'ok', reports: [] }]);
});
