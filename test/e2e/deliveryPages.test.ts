import { expect, it } from 'vitest';
import { ofType } from '../support/landfall.js';
import { hoursAgo } from '../support/project.js';
import { csv, deliver, jsonOf, OBJECT, projectOf, tableProject, watching } from './delivering.js';
import { objectFor } from './projects.js';

it('tells apart the buttons of two quarantined deliveries with one name', async () => {
  const project = tableProject();
  await deliver(project, { 'a.csv': csv(1, 1) }, hoursAgo(3));
  await deliver(project, { 'a.csv': csv(1, 1, 'a', 'w') }, hoursAgo(2));
  await deliver(project, { 'a.csv': csv(1, 1, 'a', 'x') }, hoursAgo(1));
  const { text } = await watching(project);
  const rejections = ((await text(OBJECT)).match(/<li\b[^]*?<\/li>/g) ?? [])
    .map((item) => item.replace(/(<[^>]+>|\s)+/g, ' ').trim())
    .filter((words) => words.startsWith('Reject'));
  expect(rejections).toHaveLength(2);
  expect(rejections[0]).not.toBe(rejections[1]);
});

it('records the outcome of "Check now"', async () => {
  const project = tableProject({ LoadTable: false });
  project.write('in/a.csv', csv(1, 1), hoursAgo(1));
  const { run, words, form } = await watching(project);
  await (await form('Check now')).submit();
  await expect
    .poll(async () => (await words(OBJECT)).split(' History ')[1], { timeout: 5000 })
    .toMatch(/nothing new|no new|already pulled/i);
  expect(ofType(run.actions, 'pull')).toHaveLength(1);
});

it.each([
  ['a part', { SourceFilter: 'csv$', ExpectedFiles: 2 }, { '1.csv': 'one', '2.csv': 'two' }, '1.csv', /part|of 2/],
  ['an upload', {}, { 'a.csv': 'one' }, 'a.csv.filepart', /upload|being written/],
])('shows an object that waits for %s as waiting', async (_, settings, files, next, note) => {
  const project = tableProject({ LoadTable: false, ...settings });
  for (const [name, content] of Object.entries(files)) project.write(`in/${name}`, content, hoursAgo(24));
  const { run, text, words } = await watching(project);
  expect(ofType(run.actions, 'pull')).toHaveLength(1);
  project.write(`in/${next}`, 'new');
  const waiting = { state: 'waiting', note: expect.stringMatching(note) };
  await expect.poll(async () => JSON.parse(await text('/api/objects')), { timeout: 5000 }).toMatchObject([waiting]);
  expect(await jsonOf(project, 'status')).toMatchObject([waiting]);
  expect(await words(OBJECT)).toMatch(/c\/ ?a waiting/);
});

it('finds the late objects, and not a name with those letters', async () => {
  const project = projectOf([objectFor('templates.csv'), objectFor('stock.csv')]);
  project.write('in/templates.csv', 'new', hoursAgo(1));
  project.write('in/stock.csv', 'old', hoursAgo(30));
  const { words } = await watching(project, 2);
  expect(await words('/?q=templ')).toContain('templates');
  expect(await words('/?q=late')).toContain('stock');
  expect(await words('/?q=late')).not.toContain('templates');
});

it('leads from /objects to the overview', async () => {
  const project = tableProject();
  project.write('in/.keep', '');
  const { url } = await watching(project);
  const response = await fetch(`${url}/objects`);
  expect([response.status, response.url]).toEqual([200, `${url}/`]);
});
