import { execFileSync } from 'node:child_process';
import { chromium, type Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { csv, OBJECT, projectOf, tableProject, watching } from '../e2e/delivering.js';
import { objectFor } from '../e2e/projects.js';
import { eventually } from '../support/landfall.js';
import { hoursAgo } from '../support/project.js';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((what) => `--disable-${what}`);

let browser: Browser;
beforeAll(async () => {
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: [...QUIET, '--no-first-run'] });
});
afterAll(() => browser?.close());

async function newPage() {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  return page;
}

function twoObjects() {
  const project = projectOf([objectFor('a.csv'), objectFor('templates.csv')]);
  for (const name of ['a', 'templates']) project.write(`in/${name}.csv`, name, hoursAgo(1));
  return project;
}

it('shows the runbook in full colour, with every heading in its place', async () => {
  const { url } = await watching(twoObjects());
  const page = await newPage();
  await page.goto(`${url}/runbook#stale`);
  const styleOf = (selector: string, name: string) =>
    page.locator(selector).evaluate((element, property) => getComputedStyle(element).getPropertyValue(property), name);
  expect([await styleOf('main', 'opacity'), await styleOf('h3#stale', 'position')]).toEqual(['1', 'static']);
});

it('shows the outcome of an action within seconds', async () => {
  const project = tableProject();
  project.write('in/a.csv', csv(1, 2), hoursAgo(30));
  const { url } = await watching(project);
  const page = await newPage();
  await page.goto(url + OBJECT);
  await page.getByRole('link', { name: /^(Release|Approve)/ }).click();
  await page.getByLabel('Operator key').fill(project.env.LANDFALL_SECRET_OP);
  await page.getByRole('button').click();
  await page.waitForURL(/#history/);
  await expect.poll(() => page.locator('main').innerText(), { timeout: 10_000 }).toMatch(/2 rows to Tables\/a/);
});

it('says that an object was removed, and not that Landfall may have stopped', async () => {
  const project = twoObjects();
  const { url } = await watching(project, 2);
  const page = await newPage();
  await page.clock.install();
  await page.goto(url + OBJECT);
  const visible = () => page.locator('body').innerText();
  const config = JSON.parse(project.read('landfall.yaml'));
  project.write('landfall.yaml', JSON.stringify({ ...config, Objects: config.Objects.slice(1) }));
  await eventually(async () => (await fetch(url + OBJECT)).status === 404);
  const said = /no such object|removed|no longer|may have stopped/i;
  await eventually(async () => (await page.clock.runFor(31_000), said.test(await visible())));
  expect(await visible()).not.toContain('may have stopped');
});

it('does not find templates when late is typed', async () => {
  const { url } = await watching(twoObjects(), 2);
  const page = await newPage();
  // The clock stands still, so that the page's own filter is tested and not the server's.
  await page.clock.install();
  await page.goto(url);
  await page.clock.pauseAt(Date.now() + 10_000);
  await page.getByRole('searchbox').fill('late');
  expect(await page.getByRole('link', { name: 'templates' }).isVisible()).toBe(false);
});
