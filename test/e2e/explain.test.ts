import { expect, it } from 'vitest';
import { day, range, sent } from '../insights/suppliers.js';
import { projectText } from '../replay/replaying.js';
import { httpReceiver } from '../standins/receivers.js';
import { eventually, landfall, ofType, startRun } from '../support/landfall.js';
import { makeProject } from '../support/project.js';
import { FOLDER, objectFor, projectWith } from './projects.js';

const jsonLines = (text: string) => text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));

it('explains and scores what a processor did, as a replay of its log does, and writes nothing', async () => {
  const receiver = await httpReceiver();
  const limit = { BronzeMaxFileAgeHours: 3 / 3600 };
  const project = projectWith(FOLDER, [objectFor('orders.csv', limit)], {
    Alerts: [{ Name: 'ops', Type: 'webhook', Url: receiver.url }],
  });
  project.write('in/other.txt', '');
  const run = startRun(project);
  await run.until((all) => ofType(all, 'no_files')[0]);
  project.write('in/Orders.csv', 'a');
  project.write('in/orders.csv', 'a');
  await eventually(() => receiver.requests.find(({ json }) => json.kind === 'stale'));
  project.write('in/orders.csv', 'a');
  await eventually(() => receiver.requests.find(({ json }) => json.kind === 'stale' && json.state === 'resolved'));
  expect(await run.stop()).toBe(0);
  const before = project.list();

  const explained = await landfall(['explain', 'in/orders.csv', '--json'], project);
  const types = jsonLines(explained.stdout).map(({ type }) => type);
  expect(types.join(' ')).toMatch(/^about (event )+window check decision pull manifest report told (event )+window/);
  expect(explained.stdout).toContain(ofType(run.actions, 'pull')[1]?.files[0]?.destination);
  expect((await landfall(['explain', 'orders'], project)).stdout).toContain('Orders.csv has the wrong letter case');

  const until = ['--json', '--until', ofType(run.actions, 'pull')[1]?.at ?? ''];
  const fromLedger = jsonLines((await landfall(['scorecard', ...until], project)).stdout);
  expect(fromLedger).toMatchObject([{ connection: 'c', deliveries: 2, unchanged: 1, missed: 0 }]);
  expect(jsonLines((await landfall(['scorecard', '.landfall/events', ...until], project)).stdout)).toEqual(fromLedger);
  expect(project.list()).toEqual(before);
});

it('suggests from standard input, and prints a scorecard that a spreadsheet treats as text', async () => {
  const project = makeProject(projectText([{ SourceTable: 'orders.csv', DataPlatformObjectName: '=1+1' }]));
  const events = range(14).map((n) => sent(day(n, n === 9 ? '08:45' : '05:30')));
  const given = { ...project, input: events.map((event) => JSON.stringify(event)).join('\n') };
  const suggested = await landfall(['suggest', '-'], given);
  expect(suggested.stdout).toContain("ExpectedBy: ['45 6 * * *'] # 1 report;");
  project.write('more.yaml', suggested.stdout);
  const { stdout, status } = await landfall(
    ['scorecard', '-', '--csv', '-c', 'landfall.yaml', '-c', 'more.yaml'],
    given,
  );
  expect([status, ...stdout.split('\n').slice(1)]).toEqual([
    0,
    'c,,,14,0,13,1,0,0,0.9285,2,2,,0,0',
    "c,'=1+1,deadlines,14,0,13,1,0,0,0.9285,2,2,,0,0",
    '',
  ]);
});
