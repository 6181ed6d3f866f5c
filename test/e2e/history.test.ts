import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { landfall, ofType } from '../support/landfall.js';
import { tempFolder, type Project } from '../support/project.js';
import { query } from '../tables/lake.js';
import { FOLDER, landed, objectFor, projectWith, summary } from './projects.js';

const idsIn = async (project: Project) =>
  (await query(new FolderStore(project.path('lake')), 'Tables/orders', 'id')).flat();

async function withTwoRuns(settings: object = {}) {
  const project = projectWith(FOLDER, [
    objectFor('orders', { SourceFilter: 'csv$', PullMode: 'incremental', LoadTable: true, ...settings }),
  ]);
  for (const id of [1, 2]) {
    project.write(`in/${id}.csv`, `id\n${id}\n`);
    expect((await landfall(['pull'], project)).status).toBe(0);
  }
  const deliveries = async (...flags: string[]) =>
    (await landfall(['deliveries', 'orders', '--json', ...flags], project)).actions;
  return { project, deliveries };
}

it('lists the deliveries, takes one out of the table, and puts it back', async () => {
  const { project, deliveries } = await withTwoRuns();
  const [first, second] = await deliveries();
  expect(first).toMatchObject({
    run: expect.any(String),
    at: expect.any(String),
    files: ['1.csv'],
    rows: 1,
    state: 'loaded',
  });
  expect(await deliveries('--since', second.at)).toEqual([second]);
  const rejected = await landfall(['reject', 'orders', '--run', first.run, '--json'], project);
  expect(rejected.actions).toMatchObject([{ type: 'load', rows: 1, replaced: 1, rebuilt: true, undo: true }]);
  expect([await idsIn(project), (await deliveries())[0].state]).toEqual([['2'], 'rejected']);
  expect((await landfall(['reject', 'orders', '--run', first.run], project)).status).toBe(2);
  expect((await landfall(['approve', 'orders', '--run', first.run], project)).status).toBe(0);
  expect([await idsIn(project), (await deliveries())[0].state]).toEqual([['1', '2'], 'loaded']);
});

it("rebuilds under today's settings as one commit, without State, and writes nothing in a dry run", async () => {
  const { project } = await withTwoRuns();
  rmSync(project.path('.landfall'), { recursive: true });
  project.write('typed.yaml', 'Defaults: { Columns: [{ SourceColumn: id, SourceDataType: int }] }');
  const command = ['load', 'orders', '--rebuild', '-c', 'landfall.yaml', '-c', 'typed.yaml'];
  const before = project.list('.');
  expect((await landfall([...command, '--dry-run'], project)).stdout).toMatch(
    /would rebuild .* 2 rows.* from string to integer/,
  );
  expect(project.list('.')).toEqual(before);
  const rebuilt = await landfall([...command, '--json'], project);
  expect(rebuilt.stderr).toContain('2 of 2 deliveries');
  expect(ofType(rebuilt.actions, 'load')).toMatchObject([{ rows: 2, version: 2 }]);
  expect(await idsIn(project)).toEqual([1, 2]);
  expect(ofType((await landfall(['pull', '--json'], project)).actions, 'pull')).toEqual([]);
});

it('deletes landed files on request, refuses to rebuild without them, and fetches them again', async () => {
  const { project } = await withTwoRuns();
  project.write('short.yaml', 'Defaults: { KeepLandedDays: 0, VacuumDays: 0 }');
  const maintain = (...flags: string[]) =>
    landfall(['maintain', '-c', 'landfall.yaml', '-c', 'short.yaml', ...flags], project);
  const before = project.list('.');
  expect((await maintain('--dry-run')).stdout).toBe(
    'c/orders  would compact 2 small files, would delete 2 landed files\n',
  );
  expect(project.list('.')).toEqual(before);
  expect((await maintain('--json')).actions).toMatchObject([
    { compactedFiles: 2, vacuumedFiles: 2, deletedLandedFiles: 2 },
  ]);
  expect(landed(project).filter((path) => path.startsWith('Files/'))).toEqual([]);

  expect(await landfall(['load', 'orders', '--rebuild'], project)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('1.csv'),
  });
  expect((await landfall(['pull', 'orders', '--refetch', 'nope.csv'], project)).status).toBe(1);
  expect(
    summary((await landfall(['pull', 'orders', '--json', '--refetch', '1.csv'], project)).actions, 'orders')[0],
  ).toBe('pull refetched 1.csv');
  expect(await idsIn(project)).toEqual(['1', '2']);
  const skipping = ['load', 'orders', '--rebuild', '--skip-unreadable'];
  expect(await landfall(skipping, project)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('2.csv of the run'),
  });
  expect(await idsIn(project)).toEqual(['1', '2']);
  expect(await landfall([...skipping, '--force'], project)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('It drops 1 delivery'),
  });
  expect(await idsIn(project)).toEqual(['1']);
});

it('refuses a bronze once a run has landed in a copy of it, until it is told to go on', async () => {
  const { project } = await withTwoRuns();
  project.write('dev.yaml', 'Bronze: dev');
  cpSync(project.path('lake'), project.path('dev'), { recursive: true });
  project.write('in/3.csv', 'id\n3\n');
  await landfall(['pull', '-c', 'landfall.yaml', '-c', 'dev.yaml'], project);
  expect(await landfall(['pull'], project)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/another Bronze/),
  });
  expect((await landfall(['pull', 'orders', '--new-bronze', '--refetch', '3.csv'], project)).status).toBe(0);
  expect(await idsIn(project)).toEqual(['1', '2', '3']);
});

it('refuses another bronze for the same State, and follows its own when that moves', async () => {
  const { project } = await withTwoRuns({ LoadTable: false });
  project.write('dev.yaml', 'Bronze: dev');
  project.write('in/3.csv', 'id\n3\n');
  const dev = ['-c', 'landfall.yaml', '-c', 'dev.yaml'];
  for (const command of ['pull', 'run'])
    expect(await landfall([command, ...dev], project)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/another Bronze.*--new-bronze/),
    });
  expect(existsSync(project.path('dev'))).toBe(false);

  const moved = { cwd: `${tempFolder()}/moved` };
  renameSync(project.cwd, moved.cwd);
  expect(summary((await landfall(['pull', '--json'], moved)).actions, 'orders')).toEqual(['pull changed 3.csv']);
  cpSync(moved.cwd, project.cwd, { recursive: true });
  expect((await landfall(['pull', '--new-bronze', ...dev], moved)).status).toBe(0);
  expect((await landfall(['pull', ...dev], moved)).status).toBe(0);
  expect((await landfall(['pull'], moved)).status).toBe(2);
});
