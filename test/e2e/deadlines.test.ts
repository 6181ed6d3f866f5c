import { expect, it } from 'vitest';
import { startHub } from '../standins/hub.js';
import { forThisTest, newContainer, useAzurite } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { blobsIn, FOLDER, HUB, objectFor, projectWith, pulledFiles, summary, withSecrets } from './projects.js';

const azurite = useAzurite();

it('diagnoses a missed deadline, and follows a snooze while it runs', async () => {
  const project = projectWith(FOLDER, [
    objectFor('orders.csv', { ExpectedBy: '* * * * * *', ReconcileMinutes: 'off' }),
    objectFor('orders.json', { DataPlatformObjectName: 'other' }),
  ]);
  const ahead = new Date(Date.now() + 3_600_000);
  // Dated ahead, so that they are recent however long the start takes.
  for (const name of ['in/2026/Orders.csv', 'in/orders.json']) project.write(name, 'x', ahead);
  const run = startRun(project);
  const reports = (count: number) => run.until((all) => ofType(all, 'report', 'orders')[count - 1]);
  const first = await reports(1);
  expect(first.message).toContain('Cause: near_miss (2026/Orders.csv has the wrong case and sub-folder).');

  const snoozed = await landfall(['snooze', 'orders', '--until', '1s', '--reason', 'a move', '--json'], project);
  const again = await reports(2);
  expect(again.since).toBe(first.since);
  expect(again.at >= JSON.parse(snoozed.stdout).until).toBe(true);
  expect(await run.stop()).toBe(0);
  expect(summary(run.actions, 'orders')).toEqual(['no_files', 'overdue warning', 'overdue warning']);
});

it('brings a report back on --clear, when nothing else requests a check', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv', { BronzeMaxFileAgeHours: 0.0001, ReconcileMinutes: 'off' })]);
  project.write('in/unrelated', '');
  const run = startRun(project);
  await run.until((all) => ofType(all, 'report')[0]);
  expect((await landfall(['snooze', 'a', '--until', '2999-01-01 08:00'], project)).stdout).toBe(
    'c/a is snoozed until 2999-01-01 08:00 UTC.\n',
  );
  expect((await landfall(['snooze', 'a', '--clear'], project)).stdout).toBe('c/a is no longer snoozed.\n');
  await run.until((all) => ofType(all, 'report')[1]);
  expect(summary(run.actions, 'a')).toEqual(['no_files', 'silent warning', 'silent warning']);
});

it.each([
  [[], 'either --until or --clear'],
  [['--until', '2020-01-01'], 'in the past'],
  [['--until', '02/03/2999'], 'year first'],
])('refuses snooze %j', async (args, message) => {
  const project = projectWith(FOLDER, [objectFor('a.csv')]);
  expect(await landfall(['snooze', 'a', ...args], project)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(project.list('.landfall')).toEqual([]);
});

it('reports that events are missing until one comes', async () => {
  const hub = await forThisTest(startHub({ partitions: 1 }));
  const inbox = newContainer(azurite);
  await inbox.create();
  const project = projectWith(blobsIn(inbox), [objectFor('a.csv', { ReconcileMinutes: 0.005 })], { Events: HUB });
  const run = startRun(withSecrets(project, { storage: azurite, hub }));
  // Some of these may be found by the listings at start-up, which do not count.
  for (let round = 0; ofType(run.actions, 'report').length === 0; round++) {
    await inbox.put('a.csv', `round ${round}`);
    await run.until((all) => pulledFiles(all).length > round);
  }
  hub.send([await inbox.put('a.csv', 'announced')]);
  await run.until((all) => ofType(all, 'report')[1]);
  expect(summary(ofType(run.actions, 'report'), 'a')).toEqual(['events_missing warning', 'events_missing resolved']);
});
