import { statSync } from 'node:fs';
import { expect, it } from 'vitest';
import { startingAt } from '../support/clock.js';
import { landfall, ofType } from '../support/landfall.js';
import { hoursAgo } from '../support/project.js';
import { csv, deliver, FEED, jsonOf, LEARNING, tableProject, watching } from './delivering.js';
import { summary } from './projects.js';

const MODES = [
  ['a snapshot', {}],
  ['an incremental object', FEED],
] as const;

it.each(MODES)('finds nothing to do with the five-hour-old file of %s that run has loaded', async (_, settings) => {
  const project = tableProject(settings, LEARNING);
  project.write('in/a.csv', csv(1, 2), hoursAgo(5));
  const first = await watching(project);
  await first.run.until((all) => ofType(all, 'load')[0]);
  await first.run.stop();

  const { status, actions } = await deliver(project, {});
  expect.soft([status, ...summary(actions, 'a')]).toEqual([0]);
  const { run } = await watching(project);
  await run.stop();
  expect.soft(summary(run.actions, 'a')).toEqual([]);
  expect(await jsonOf(project, 'status')).toMatchObject([{ state: 'ok', reports: [] }]);
});

it('pulls a new five-hour-old file of an object that run has watched', async () => {
  const project = tableProject({ LoadTable: false }, LEARNING);
  project.write('in/a.csv', csv(1, 1), hoursAgo(29));
  await (await watching(startingAt(hoursAgo(28).toISOString(), project))).run.stop();
  const { status, actions } = await deliver(project, { 'a.csv': csv(1, 2) }, hoursAgo(5));
  expect([status, ...summary(actions, 'a')]).toEqual([0, 'pull changed a.csv']);
});

it('waits for the quiet period on an object that run has watched, and pulls nothing twice', async () => {
  const project = tableProject({ LoadTable: false, WindowQuietSeconds: 2 });
  project.write('in/a.csv', csv(1, 1), hoursAgo(1));
  await (await watching(project)).run.stop();
  const pulls = ofType((await deliver(project, { 'a.csv': csv(1, 2) })).actions, 'pull');
  expect(pulls).toHaveLength(1);
  expect.soft(Date.parse(pulls[0].at) - statSync(project.path('in/a.csv')).mtimeMs).toBeGreaterThan(1990);
  expect(await deliver(project, {})).toMatchObject({ status: 0, actions: [] });
});

it('pulls a snapshot again if only pull has seen it, and reports it as stale later without holding it', async () => {
  const project = tableProject({ LoadTable: false }, LEARNING);
  project.write('in/a.csv', csv(1, 1), hoursAgo(5));
  const pull = async (hours: number) => {
    const { status, actions } = await landfall(['pull', '--json'], startingAt(hoursAgo(hours).toISOString(), project));
    return [status, ...summary(actions, 'a')];
  };
  expect(await pull(4.5)).toEqual([0, 'pull first_run a.csv']);
  expect(await pull(4)).toEqual([0, 'pull redelivered a.csv']);
  expect(await pull(0)).toEqual([1, 'stale warning']);
  const [{ reports }] = await jsonOf(project, 'status');
  expect(reports).toMatchObject([{ kind: 'stale', message: expect.not.stringContaining('held') }]);
});
