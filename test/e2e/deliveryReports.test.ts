import { expect, it } from 'vitest';
import { startingAt } from '../support/clock.js';
import { landfall, ofType } from '../support/landfall.js';
import { hoursAgo, tempFolder, type Project } from '../support/project.js';
import { csv, deliver, deliveriesOf, FEED, jsonOf, LEARNING, tableProject, watching } from './delivering.js';
import { summary } from './projects.js';

const BAD = csv(1, 1, 'a', 'w');

/** `day` is a day of March 2026 with a time, as in `02T05:00`. */
const timeOf = (day: string) => `2026-03-${day}:00Z`;
const on = (day: string, project: Project) => startingAt(timeOf(day), project);

/** Runs `landfall run` from that time until it has checked the object, and has printed `awaited` if that is given. */
async function watchOn(day: string, project: Project, awaited?: string) {
  const { run } = await watching(on(day, project));
  await run.until((all) => !awaited || summary(all, 'a').some((line) => line.startsWith(awaited)));
  await run.stop();
  return run.actions;
}

/** A good delivery for each of the days before the 20th, and a quarantined one on that day, all at 05:00. */
async function withQuarantine(settings: object, main: object = {}, days = 1) {
  const project = tableProject(settings, main);
  const write = (day: number, content: string) => {
    const dd = String(day).padStart(2, '0');
    const name = 'PullMode' in settings ? `a_202603${dd}.csv` : 'a.csv';
    project.write(`in/${name}`, content, new Date(timeOf(`${dd}T05:00`)));
  };
  for (let day = 20 - days; day < 20; day++) write(day, csv(day, day));
  await watchOn('19T05:05', project, 'load');
  write(20, BAD);
  await watchOn('20T05:05', project, 'quarantined');
  return project;
}

const forRejection = (kind: string) => ({ kind, cause: 'rejected', message: expect.stringMatching(/rejected/i) });
const DAILY = { ExpectedBy: '0 6 * * *' };

it.each([
  ['overdue', 'a deadline', DAILY, {}, 1],
  ['overdue', 'a learned deadline', FEED, LEARNING, 19],
  ['silent', 'an age limit', {}, {}, 1],
  ['silent', 'an age limit and incremental files', FEED, {}, 1],
])('reports %s when the only delivery was rejected, with %s', async (kind, _, settings, main, days) => {
  const project = await withQuarantine(settings, main, days);
  await jsonOf(on('20T05:30', project), 'reject', 'a');
  const actions = await watchOn('20T09:00', project);
  expect.soft(ofType(actions, 'report')).toMatchObject([{ ...forRejection(kind), state: 'firing' }]);
  expect(await jsonOf(on('20T09:01', project), 'status')).toMatchObject([
    { state: 'warning', reports: [forRejection(kind)] },
  ]);
});

it('reports overdue when the delivery is rejected after its deadline, until a good one comes', async () => {
  const project = await withQuarantine(DAILY);
  expect(summary(await watchOn('20T06:30', project), 'a')).toEqual([]);
  await landfall(['reject', 'a'], on('20T07:00', project));
  await watchOn('20T07:05', project);
  expect(await jsonOf(on('20T07:10', project), 'status')).toMatchObject([{ reports: [forRejection('overdue')] }]);
  project.write('in/a.csv', csv(2, 2), new Date(timeOf('20T08:00')));
  expect(summary(await watchOn('20T08:05', project, 'load'), 'a')).toContain('overdue resolved');
});

it('gives no full marks to a supplier whose delivery was rejected', async () => {
  const project = await withQuarantine(DAILY);
  await jsonOf(on('20T05:30', project), 'reject', 'a');
  await watchOn('20T09:00', project);
  const [connection] = await jsonOf(on('20T09:01', project), 'scorecard');
  expect.soft(connection.onTimeShare).toBeLessThan(1);
  expect(connection).toMatchObject({ failed: 0, rejected: 1, objects: [{ failed: 0, rejected: 1 }] });
});

it.each([
  ['a deadline', DAILY],
  ['an age limit', { BronzeMaxFileAgeHours: 3 }],
])('does not count a quarantined delivery as on time under %s', async (_, settings) => {
  const project = await withQuarantine(settings);
  await watchOn('20T09:00', project);
  const [score] = await jsonOf(
    on('20T09:01', project),
    'scorecard',
    '--since',
    new Date(timeOf('20T00:00')).toISOString(),
  );
  expect(score).toMatchObject({ deliveries: 1, failed: 1, onTime: 0, missed: 1, onTimeShare: 0 });
});

it('counts a delivery that cannot be loaded in the scorecard', async () => {
  const project = tableProject(FEED);
  await deliver(project, { '1.csv': csv(1, 1) }, hoursAgo(2));
  await deliver(project, { '2.csv': 'id,v\n2,"b\n' }, hoursAgo(1));
  const [connection] = await jsonOf(project, 'scorecard');
  expect.soft(connection.onTimeShare).toBeLessThan(1);
  expect(connection).toMatchObject({ deliveries: 2, failed: 1, rejected: 0 });
});

it('gives the run and the cause of a report as data, and as help a command that works anywhere', async () => {
  const project = tableProject();
  await deliver(project, { 'a.csv': csv(1, 1) });
  const reports = ofType((await deliver(project, { 'a.csv': BAD })).actions, 'report');
  const [, { run }] = await deliveriesOf(project);
  expect(reports).toMatchObject([{ kind: 'quarantined', run, cause: 'Columns', help: 'landfall runbook quarantined' }]);

  const elsewhere = { cwd: tempFolder() };
  expect((await landfall(['runbook', 'stale'], elsewhere)).stdout).toContain('With `near_miss`');
  const { status, stdout } = await landfall(['runbook', 'quarantined'], elsewhere);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/failed a check[^]*landfall reject/)]);
  expect(stdout).not.toContain('unusual size');
  const asJson = await landfall(['runbook', 'quarantined', '--json'], elsewhere);
  expect(JSON.parse(asJson.stdout)).toEqual({ markdown: stdout.trimEnd() });
  expect((await landfall(['runbook', 'nonsense'], elsewhere)).status).toBe(2);
});

it('prints the open report when pull fails because of it', async () => {
  const project = tableProject(FEED);
  const first = await deliver(project, { '1.csv': 'id,v\n2,"b\n' });
  const [{ since }] = ofType(first.actions, 'report');
  const [{ run }] = await deliveriesOf(project);
  expect(await deliver(project, {})).toMatchObject({
    status: 1,
    actions: [{ type: 'report', kind: 'load_failed', state: 'firing', since, run }],
  });
});
