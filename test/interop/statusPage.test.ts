import { execFileSync } from 'node:child_process';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { FOLDER, objectFor, projectWith } from '../e2e/projects.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { hoursAgo, makeProject } from '../support/project.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/status/', import.meta.url));
const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((what) => `--disable-${what}`);
const MARKUP = `<img src=x onerror="document.title='run'">&amp;`;
/** As much markup as a name may have. */
const NAME = `R&amp;D 'é' {{x}} 100%`;

let browser: Browser;
beforeAll(async () => {
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: [...QUIET, '--no-first-run'] });
});
afterAll(() => browser?.close());

/** The test fails if the page breaks its own policy, throws, or loads anything but pages. */
async function open(url: string, options: BrowserContextOptions = {}) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const problems: string[] = [];
  page.on('console', (message) => problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('request', (request) => request.isNavigationRequest() || problems.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const namesOn = (page: Page) => page.locator('.objects tbody tr:visible a').allTextContents();

async function replayed() {
  const project = makeProject('');
  const args = ['-c', `${EXAMPLE}landfall.yaml`, `${EXAMPLE}events.ndjson`, '--until', '2026-03-13 09:15'];
  await landfall(['replay', ...args, '--html', 'status.html'], project);
  return pathToFileURL(project.path('status.html')).href;
}

it('serves a browser with no JavaScript that gives the key, and keeps markup as text', async () => {
  const objects = [objectFor('feed', { DataPlatformObjectName: NAME, SourceFilter: 'img' }), objectFor('other.csv')];
  const project = projectWith(FOLDER, objects, { Http: { Port: 0, Secret: 'page' } });
  project.write(`in/${MARKUP}`, 'one', hoursAgo(1));
  await landfall(['snooze', NAME, '--until', '4h', '--reason', MARKUP], project);
  const run = startRun({ ...project, env: { LANDFALL_SECRET_PAGE: 's3cret' } });
  const url = await run.until(() => /Listening on (http:\S+\d)/.exec(run.stderr)?.[1]);
  await run.until((all) => ofType(all, 'pull')[0] && ofType(all, 'no_files')[0]);

  const page = await open(url, { javaScriptEnabled: false, httpCredentials: { username: 'me', password: 's3cret' } });
  expect(await namesOn(page)).toEqual([NAME, 'other']);
  await page.getByRole('searchbox').fill(MARKUP);
  await Promise.all([page.waitForURL(/q=/), page.keyboard.press('Enter')]);
  expect([await namesOn(page), await page.getByRole('searchbox').inputValue()]).toEqual([[NAME], MARKUP]);
  expect(await page.locator('.remarks').textContent()).toContain(MARKUP);
  expect(await page.locator('img').count()).toBe(0);

  await Promise.all([page.waitForURL(/objects/), page.getByRole('link', { name: NAME }).click()]);
  expect(await page.title()).toBe(`c/${NAME} · Landfall`);
  expect(await page.locator('.history tbody').textContent()).toContain(MARKUP);
  expect([await page.locator('img').count(), await page.locator('.s-pull').count()]).toEqual([0, 1]);
  await Promise.all([page.waitForURL(`${url}/`), page.getByRole('link', { name: 'All objects' }).click()]);
  expect(await namesOn(page)).toHaveLength(2);

  const live = await open(`${url}/?key=s3cret`);
  await live.getByRole('searchbox').fill('oth');
  expect(await namesOn(live)).toEqual(['other']);
});

it('searches and opens objects in the one file of a replay', async () => {
  const page = await open(await replayed());
  expect((await namesOn(page)).slice(0, 3)).toEqual(['customs', 'returns', 'orders']);
  await page.getByRole('link', { name: '1 warning' }).click();
  expect(await namesOn(page)).toEqual(['returns']);
  await page.getByRole('searchbox').fill('nowhere');
  expect([await namesOn(page), await page.getByText('No object matches.').isVisible()]).toEqual([[], true]);
  await page.getByRole('searchbox').fill('ACME st');
  await page.keyboard.press('Enter');
  expect(await namesOn(page)).toEqual(['stock']);

  await page.getByRole('link', { name: 'stock' }).click();
  expect(await page.locator('h1:visible').allTextContents()).toEqual([expect.stringMatching(/acme\/stock\s+ok/)]);
  expect(await page.locator('.sheet:visible .s-hold').count()).toBe(1);
  await page.getByRole('link', { name: 'All objects' }).click();
  expect(await page.locator('h1:visible').allTextContents()).toEqual(['2 of 8 objects need attention']);
});

it('fits a phone, and has a light and a dark theme', async () => {
  const url = await replayed();
  const backgrounds = [];
  for (const colorScheme of ['light', 'dark'] as const) {
    const page = await open(url, { colorScheme, viewport: { width: 360, height: 740 } });
    for (const anchor of ['#', '#harbour/customs']) {
      await page.goto(url + anchor);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    }
    backgrounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  expect(backgrounds).toEqual(['rgb(245, 246, 248)', 'rgb(15, 20, 27)']);
});
