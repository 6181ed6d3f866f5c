import { rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { newContainer, useAzurite } from '../support/azure.js';
import { landfall, startRun } from '../support/landfall.js';
import { blobsIn, FOLDER, objectFor, projectWith, summary, withSecrets } from './projects.js';

const azurite = useAzurite();
const ARCHIVE = { MoveFilesToArchive: true };

it('moves a blob only once every object that matches it has it', async () => {
  const container = newContainer(azurite);
  await container.create();
  await container.put('daily/a b#1.csv', 'bytes');
  await container.put('daily/other.csv', 'kept');
  const project = projectWith({ ...blobsIn(container), SourceFolder: 'daily' }, [
    objectFor('a b#1.csv', { ...ARCHIVE, DataPlatformObjectName: 'one', ArchiveFolder: 'old' }),
    objectFor('all', { SourceFilter: 'csv$', PullMode: 'incremental' }),
  ]);
  const options = withSecrets(project, { storage: azurite });

  await landfall(['pull', 'one'], options);
  expect(await container.list()).toEqual(['daily/a b#1.csv', 'daily/other.csv']);
  await landfall(['pull', 'all'], options);
  const [left, archived, ...more] = await container.list();
  expect([left, more]).toEqual(['daily/other.csv', []]);
  expect(archived).toMatch(/^old\/a b#1_\d{14}\.csv$/);
  expect(await container.read(archived)).toBe('bytes');
  expect(await landfall(['pull', 'one', '--json'], options)).toMatchObject({ status: 0, actions: [] });
});

it('archives as it runs, overwrites nothing in the archive, and reports silence without a near miss', async () => {
  const settings = { ...ARCHIVE, ArchiveFilePattern: '{filename}{extension}', BronzeMaxFileAgeHours: 0.0006 };
  const project = projectWith(FOLDER, [objectFor('a.csv', { ...settings, BronzeLoadViolationAction: 'continue' })]);
  project.write('in/archive/a.csv', 'earlier');
  const run = startRun(project);
  await run.until(() => run.stderr.includes('Watching'));
  project.write('in/a.csv', 'later');
  await run.until(() => project.list('in').join() !== 'a.csv,archive/a.csv' && !project.list('in').includes('a.csv'));
  expect(project.list('in').map((path) => project.read('in', path))).toEqual(['earlier', 'later']);

  const isSilent = (actions) => actions.at(-1)?.kind === 'silent' && actions.at(-1).state === 'firing';
  await run.until((actions) => summary(actions, 'a').includes('pull first_run a.csv') && isSilent(actions));
  expect(run.actions.at(-1)).toMatchObject({ cause: 'nothing_delivered' });
  expect(summary(run.actions, 'a')).not.toContain('no_files');
});

it("leaves a file that is one object's data and another's completion marker", async () => {
  const project = projectWith({ ...FOLDER, ...ARCHIVE }, [
    objectFor('control.json'),
    objectFor('set', { SourceFilter: '^part', CompletionMarker: 'control.json' }),
  ]);
  project.write('in/part1', 'rows');
  project.write('in/control.json', '{}');
  await landfall(['pull', 'control'], project);
  const { actions } = await landfall(['pull', '--json'], project);
  expect([summary(actions, 'control'), summary(actions, 'set')]).toEqual([[], ['pull first_run part1']]);
  expect(project.list('in')).toEqual([expect.stringMatching(/^archive\/part1_/), 'control.json']);
});

it('keeps each of the files that several folders send to one name in an archive', async () => {
  const container = newContainer(azurite);
  await container.create();
  const folders = ['be', 'de', 'nl'];
  for (const folder of folders) await container.put(`${folder}/a.csv`, folder);
  const project = projectWith(
    { ...blobsIn(container), ...ARCHIVE, ArchiveFolder: 'old', ArchiveFilePattern: '{filename}{extension}' },
    folders.map((folder) => objectFor('a.csv', { SourceFolder: folder, DataPlatformObjectName: folder })),
  );
  await landfall(['pull'], withSecrets(project, { storage: azurite }));
  const archived = await Promise.all((await container.list('old/')).map(container.read));
  expect(archived.sort()).toEqual(folders);
});

it('reports a move that fails, keeps the file, and does not pull it again', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv', { ...ARCHIVE, ArchiveFolder: 'old/files' })]);
  project.write('in/a.csv', 'bytes');
  project.write('in/old', 'a file where the folder should be');
  const failed = await landfall(['pull', '--json'], project);
  expect([failed.status, summary(failed.actions, 'a')]).toEqual([
    1,
    ['pull first_run a.csv', 'archive_failed warning'],
  ]);

  rmSync(project.path('in/old'));
  const recovered = await landfall(['pull', '--json'], project);
  expect([recovered.status, summary(recovered.actions, 'a')]).toEqual([0, ['archive_failed resolved']]);
  expect(project.list('in')).toEqual([expect.stringMatching(/^old\/files\/a_\d{14}\.csv$/)]);
});
