import { expect, it } from 'vitest';
import { sum } from '../../src/core/util/statistics.js';
import { landfall, ofType } from '../support/landfall.js';
import { hoursAgo } from '../support/project.js';
import {
  csv,
  deliver,
  deliveriesOf,
  FEED,
  idsIn,
  jsonOf,
  LEARNING,
  OBJECT,
  projectOf,
  tableProject,
  watching,
} from './delivering.js';
import { FOLDER, objectFor, summary } from './projects.js';

it('adds a run, and no delivery, when the same versions are pulled again', async () => {
  const project = tableProject();
  const modified = hoursAgo(1);
  const pulls = [await deliver(project, { 'a.csv': csv(1, 3) }, modified), await deliver(project, {})];
  const all = await deliveriesOf(project);
  expect(all).toMatchObject([
    {
      connection: 'c',
      object: 'a',
      id: expect.stringMatching(/^\d+$/),
      at: ofType(pulls[0].actions, 'pull')[0].at,
      files: ['a.csv'],
      rows: 3,
      fileRows: { 'a.csv': 3 },
      state: 'loaded',
      reason: expect.any(String),
      runs: pulls.map(({ actions }) => ofType(actions, 'load')[0].run),
    },
  ]);
  const [{ id, arrivedAt, run, runs }] = all;
  expect(Date.parse(arrivedAt)).toBeCloseTo(modified.getTime(), -1);
  expect(runs).toContain(run);

  const commits = project
    .list('.landfall/ledger/c/a')
    .filter((name) => /^\d/.test(name) && project.read('.landfall/ledger/c/a', name).includes('"type":"commit"'))
    .map((name) => String(parseInt(name, 10)));
  expect(commits).toEqual([id, expect.any(String)]);
  const { words } = await watching(project);
  for (const entry of commits)
    expect(await words(`${OBJECT}/deliveries/${entry}`)).toMatch(new RegExp(`(?=.*${runs[0]})(?=.*${runs[1]})`));
});

it('compares a delivery with earlier deliveries, however often they were pulled', { timeout: 180_000 }, async () => {
  const project = tableProject();
  await deliver(project, { 'a.csv': csv(1, 100) });
  await deliver(project, { 'a.csv': csv(1, 30) });
  await jsonOf(project, 'approve', 'a');
  await deliver(project, { 'a.csv': csv(1, 100, 'b') });
  for (let again = 0; again < 30; again++) await deliver(project, {});
  const { actions } = await deliver(project, { 'a.csv': csv(1, 30, 'b') });
  expect(summary(actions, 'a')).toEqual(['pull changed a.csv', 'load overwrite 30']);
});

it('counts three incremental files as three deliveries, everywhere', async () => {
  const project = tableProject(FEED, LEARNING);
  for (const n of [1, 2, 3]) project.write(`in/${n}.csv`, csv(1, n, `v${n}`), hoursAgo((12 - 3 * n) / 60));
  const { run, text, words } = await watching(project);
  await run.until((all) => ofType(all, 'load')[0]);
  const [status] = await jsonOf(project, 'status');
  expect.soft(status.learned.description).not.toMatch(/\b[12] deliver/);
  expect.soft(await jsonOf(project, 'scorecard')).toMatchObject([{ deliveries: 3 }]);

  const all = await deliveriesOf(project);
  const [{ id }] = all;
  expect(all).toMatchObject([
    { id, files: ['1.csv'], rows: 1 },
    { id: `${id}_2`, files: ['2.csv'], rows: 2 },
    { id: `${id}_3`, files: ['3.csv'], rows: 3 },
  ]);
  expect(await words(`${OBJECT}/deliveries/${id}_2`)).toMatch(/(?=.*2\.csv)(?=.*Rows loaded 2 )/);
  expect(await text(`${OBJECT}/deliveries/${id}_2`)).toContain(`<a href="#history">${all[1].run}</a>`);
});

it('gives the rows of each file of a run, after one was rejected and approved', async () => {
  const project = tableProject(FEED);
  await deliver(project, { '1.csv': csv(1, 20), '2.csv': csv(21, 40, 'a', 'w'), '3.csv': csv(41, 43) });
  await jsonOf(project, 'reject', 'a');
  const rejected = await deliveriesOf(project);
  expect.soft(rejected.map(({ state }) => state)).toEqual(['loaded', 'rejected', 'loaded']);
  await jsonOf(project, 'approve', 'a', '--run', rejected[0].run);
  expect(await idsIn(project)).toHaveLength(43);
  expect(await deliveriesOf(project)).toMatchObject([
    { state: 'loaded', rows: 20, fileRows: { '1.csv': 20 } },
    { state: 'loaded', rows: 20, fileRows: { '2.csv': 20 } },
    { state: 'loaded', rows: 3, fileRows: { '3.csv': 3 } },
  ]);
});

it('gives the rows of a set that a rebuild has loaded', async () => {
  const project = tableProject({ SourceFilter: 'csv$' });
  await deliver(project, { '1.csv': csv(1, 60), '2.csv': csv(61, 100) });
  await deliver(project, { '1.csv': csv(1, 20), '2.csv': csv(21, 30) });
  await jsonOf(project, 'reject', 'a');
  await jsonOf(project, 'approve', 'a', '--run', (await deliveriesOf(project))[1].run);
  expect(await deliveriesOf(project)).toMatchObject([
    { rows: 100, fileRows: { '1.csv': 60, '2.csv': 40 } },
    { state: 'loaded', rows: 30, fileRows: { '1.csv': 20, '2.csv': 10 } },
  ]);
});

it('accounts for every row of a merge, also where one file of a run replaces rows of another', async () => {
  const project = tableProject({ ...FEED, Mode: 'merge', UpsertKeyColumns: 'id' });
  await deliver(project, { '1.csv': csv(1, 10) });
  await deliver(project, { '2.csv': csv(6, 15, 'b'), '3.csv': csv(11, 20, 'c') });
  const all = await deliveriesOf(project);
  expect(all.map(({ rows }) => rows)).toEqual([10, 10, 10]);
  expect(await idsIn(project)).toHaveLength(20);
  expect(sum(all.map(({ rows, replaced }) => rows - replaced))).toBe(20);
});

it('shows the checks that ran, and not those that are on today', async () => {
  const project = tableProject({ Checks: { Shrink: 'off' } });
  await deliver(project, { 'a.csv': csv(1, 3) });
  project.write('landfall.yaml', project.read('landfall.yaml').replace('"off"', '"on"'));
  await deliver(project, { 'a.csv': csv(1, 4) });
  const { words, deliveryPages } = await watching(project);
  const [before, after] = await Promise.all((await deliveryPages()).map(words));
  expect.soft(before).toContain('Columns');
  expect.soft(before).not.toContain('Shrink');
  expect.soft(after).toContain('Shrink');
  expect((await deliveriesOf(project)).map(({ checks }) => checks?.includes('Shrink'))).toEqual([false, true]);
});

function twoConnections() {
  const objects = [
    objectFor('stock_a.csv', { LoadTable: true }),
    objectFor('stock_b.csv', { BronzeSkipIfSourceUnchanged: true }),
    objectFor('orders.csv', { Connection: 'd' }),
  ];
  const project = projectOf(objects, { Connections: ['c', 'd'].map((name) => ({ ConnectionName: name, ...FOLDER })) });
  for (const name of ['stock_a', 'stock_b', 'orders']) project.write(`in/${name}.csv`, csv(1, 2));
  return project;
}

it('pulls the objects of a connection, or of a glob', async () => {
  const project = twoConnections();
  const pulled = async (...names: string[]) =>
    ofType(await jsonOf(project, 'pull', '--dry-run', ...names), 'pull')
      .map(({ object }) => object)
      .sort();
  expect(await pulled('c')).toEqual(['stock_a', 'stock_b']);
  expect(await pulled('*_b', 'd/*', 'orders')).toEqual(['orders', 'stock_b']);
  expect(await landfall(['pull', 'x*'], project)).toMatchObject({ status: 2, stderr: expect.stringContaining('x*') });
});

it('lists the deliveries of all objects, of a connection or of a glob, with the reason for each state', async () => {
  const project = twoConnections();
  await deliver(project, { 'orders.csv': csv(1, 2) }, hoursAgo(30));
  await deliver(project, { 'stock_a.csv': csv(1, 2, 'a', 'w'), 'stock_b.csv': csv(1, 2) });
  const all = await jsonOf(project, 'deliveries');
  const of = (name: string) => all.filter(({ object }) => object === name);
  expect(all.map(({ at }) => at)).toEqual(all.map(({ at }) => at).sort());
  expect([of('orders'), of('stock_a'), of('stock_b')]).toMatchObject([
    [{ connection: 'd', state: 'held', run: null, runs: [], reason: expect.stringMatching(/stale|old/) }],
    [{ state: 'loaded' }, { state: 'quarantined', reason: expect.stringMatching(/Columns.*"v"/) }],
    [
      { state: 'landed', rows: null },
      { state: 'skipped', run: null, reason: expect.stringMatching(/unchanged|same/) },
    ],
  ]);

  const listed = async (...args: string[]) => (await jsonOf(project, 'deliveries', ...args)).length;
  expect([
    await listed('c'),
    await listed('*_b', 'd'),
    await listed('stock_a', '--since', of('stock_a')[1].at),
  ]).toEqual([4, 3, 1]);
  expect((await landfall(['deliveries'], project)).stdout).toMatch(/c\/stock_a.*quarantined.*Columns/);

  const [header, ...lines] = (await landfall(['deliveries', '--csv'], project)).stdout.trim().split(/\r?\n/);
  expect(header.split(',')).toEqual(expect.arrayContaining(['connection', 'object', 'id', 'state', 'rows', 'reason']));
  expect(lines).toHaveLength(5);
  expect(lines.find((line) => line.includes('quarantined'))).toContain('""v""');
});
