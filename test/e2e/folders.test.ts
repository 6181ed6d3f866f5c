import { rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { hoursAgo } from '../support/project.js';
import { FOLDER, landed, objectFor, projectWith, pulledFiles, QUICK, summary } from './projects.js';

it('makes one pull of a 12-part export that took 40 minutes', async () => {
  const parts = { SourceFilter: String.raw`^part\d+\.csv$` };
  const project = projectWith(FOLDER, [
    objectFor('counted', { ...parts, ExpectedFiles: 12 }),
    objectFor('marked', { ...parts, CompletionMarker: '^_SUCCESS$' }),
    // Shows that a window has closed on each part.
    objectFor('witness', { ...parts, PullMode: 'incremental' }),
  ]);
  project.write('in/_SUCCESS', '', hoursAgo(24));
  const run = startRun(project);
  await run.until((all) => ofType(all, 'no_files').length === 3);
  const names = Array.from({ length: 12 }, (_, index) => `part${index + 1}.csv`);
  for (const [index, name] of names.entries()) {
    project.write(`in/${name}`, name, hoursAgo((((11 - index) / 11) * 40) / 60));
    if (index % 3 !== 0) await run.until((all) => pulledFiles(all, 'witness').length > index);
  }
  await run.until((all) => ofType(all, 'pull', 'counted')[0]);
  expect(summary(run.actions, 'marked')).toEqual(['no_files']);
  project.write('in/_SUCCESS', '');
  const pull = await run.until((all) => ofType(all, 'pull', 'marked')[0]);
  expect(await run.stop()).toBe(0);

  for (const object of ['counted', 'marked']) {
    expect(summary(run.actions, object)).toEqual(['no_files', `pull first_run ${names.join(' ')}`]);
  }
  expect(JSON.parse(project.read('lake', pull.manifest)).files).toEqual(pull.files);
});

it('pulls a punctual file after a five-hour outage, and repeats no report after a restart', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv', { BronzeMaxFileAgeHours: 2 }), objectFor('b.csv')]);
  project.write('in/b.csv', 'b');
  const runUntil = async (object: string) => {
    const run = startRun(project);
    await run.until((all) => ofType(all, 'pull', object)[0]);
    expect(await run.stop()).toBe(0);
    return summary(run.actions, 'a');
  };
  expect(await runUntil('b')).toEqual(['no_files']);
  project.write('in/a.csv', 'a', hoursAgo(4.9));
  expect(await runUntil('a')).toEqual(['pull first_run a.csv', 'stale warning']);
  project.write('in/b.csv', 'bb');
  expect(await runUntil('b')).toEqual([]);
});

it('reports a supplier who stops delivering on the tick, escalates later, and resolves on a delivery', async () => {
  const ages = { BronzeMaxFileAgeHours: 0.0004, BronzeMaxFileAgeCriticalHours: 0.0008 };
  const project = projectWith(FOLDER, [objectFor('a.csv', ages), objectFor('never.csv', ages)]);
  project.write('in/other.txt', '');
  const run = startRun(project);
  await run.until((all) => ofType(all, 'no_files').length === 2);
  project.write('in/a.csv', 'one');
  await run.until((all) => summary(all, 'a').includes('stale critical'));
  project.write('in/a.csv', 'one more');
  await run.until((all) => summary(all, 'a').includes('stale resolved'));
  expect(summary(run.actions, 'a').slice(0, 6)).toEqual([
    'no_files',
    'pull first_run a.csv',
    'stale warning',
    'stale critical',
    'pull changed a.csv',
    'stale resolved',
  ]);
  expect(summary(run.actions, 'never')).toEqual(['no_files', 'silent warning', 'silent critical']);
});

it('reports a bronze that cannot be written, and pulls once it can', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv')]);
  project.write('in/a.csv', 'one');
  project.write('lake', 'a file in the place of the folder');
  const run = startRun(project);
  await run.until((all) => ofType(all, 'report')[0]);
  rmSync(project.path('lake'));
  await run.until((all) => ofType(all, 'report')[1]);
  expect(summary(run.actions, 'a')).toEqual(['pull_failed warning', 'pull first_run a.csv', 'pull_failed resolved']);
  expect(landed(project)).toHaveLength(1);
});

it('treats fabricfiles, skipbronze and customperfile each in its own way', async () => {
  const Connections = ['fabricfiles', 'skipbronze', 'customperfile'].map((type) => ({
    ConnectionName: type,
    ConnectionType: type,
  }));
  const objects = [
    { Connection: 'fabricfiles', SourceTable: 'there', SourceFilter: '^a', BronzeFolder: 'Drop' },
    { Connection: 'fabricfiles', SourceTable: 'missing', BronzeFolder: 'Nowhere' },
    { Connection: 'skipbronze', SourceTable: 'skipped' },
    { Connection: 'customperfile', SourceTable: 'own.csv', ...FOLDER },
  ];
  const project = projectWith({}, objects, { Connections, Defaults: QUICK });
  const dropped = ['Files/Drop/a.csv', 'Files/Drop/a_fileinfo.json', 'Files/Drop/archive/a.csv'];
  for (const path of dropped) project.write(`lake/${path}`, 'x');
  project.write('in/own.csv', 'x');
  const { status, actions } = await landfall(['pull', '--json'], project);

  expect(status).toBe(0);
  expect(pulledFiles(actions, 'there')).toMatchObject([{ destination: 'Files/Drop/a.csv' }]);
  expect([summary(actions, 'missing'), summary(actions, 'skipped')]).toEqual([['no_files'], []]);
  expect(landed(project)).toEqual([...dropped, expect.stringMatching(/^Files\/customperfile\/own\/.*_own\.csv$/)]);
});
