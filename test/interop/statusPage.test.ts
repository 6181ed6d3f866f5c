import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { freePort } from '../deploy/repository.js';
import { FOLDER, objectFor, projectWith } from '../e2e/projects.js';
import { serving } from '../e2e/serving.js';
import { httpReceiver } from '../standins/receivers.js';
import { eventually, landfall, ofType, startRun } from '../support/landfall.js';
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

/** The test fails if the page breaks its own policy, throws, or loads anything but pages and its own refresh. */
async function open(url: string, options: BrowserContextOptions = {}, before?: (page: Page) => Promise<unknown>) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const problems: string[] = [];
  page.on('console', (message) => /Failed to load resource/.test(message.text()) || problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(error.message));
  page.on(
    'request',
    (request) =>
      request.isNavigationRequest() ||
      request.url().startsWith(new URL(url).origin + new URL(page.url()).pathname) ||
      problems.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  await before?.(page);
  await page.goto(url);
  return page;
}

const namesOn = (page: Page) => page.locator('.objects:not(.groups) tbody tr:visible th a').allTextContents();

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

  await Promise.all([page.waitForURL(/objects/), page.getByRole('link', { name: NAME, exact: true }).click()]);
  expect(await page.title()).toBe(`c/${NAME} · Landfall`);
  expect(await page.locator('.history tbody').textContent()).toContain(MARKUP);
  expect([await page.locator('img').count(), await page.locator('.s-pull').count()]).toEqual([0, 1]);
  await Promise.all([page.waitForURL(`${url}/`), page.getByRole('link', { name: 'All objects' }).click()]);
  expect(await namesOn(page)).toHaveLength(2);

  const keyed = await open(`${url}/?key=s3cret`);
  await keyed.getByRole('searchbox').fill('oth');
  expect(await namesOn(keyed)).toEqual(['other']);
  await keyed.getByRole('link', { name: 'other' }).click();
  await expect.poll(() => keyed.title()).toBe('c/other · Landfall');
});

const env = { LANDFALL_SECRET_OP: 'op-s3cret' };

/** `orders` loads a table, `stock` is late, and a group waits for both. */
async function live(port = 0) {
  const objects = [
    objectFor('orders', { SourceFilter: '^orders', PullMode: 'incremental', LoadTable: true }),
    objectFor('stock.csv'),
  ];
  const main = { Http: { Port: port, OperatorSecret: 'op' }, Groups: [{ Name: 'sales', Objects: '*' }] };
  const project = projectWith(FOLDER, objects, main);
  project.write('in/orders_0301.csv', 'id,v\n1,a\n');
  project.write('in/stock.csv', 'old', hoursAgo(30));
  const served = await serving({ ...project, env });
  await served.run.until((all) => ofType(all, 'load')[0] && ofType(all, 'report', 'stock')[0]);
  return { project, ...served };
}

it('goes on refreshing during a search, says when it cannot, and recovers', async () => {
  const { project, run, url } = await live(await freePort());
  const page = await open(url, {}, (blank) => blank.clock.install());
  const after = async (seconds: number, probe: () => Promise<unknown>) =>
    eventually(async () => (await page.clock.runFor(seconds * 1000), probe()));
  await page.getByRole('searchbox').pressSequentially('ord');
  project.write('in/orders_0302.csv', 'id,v\n2,"b\n');
  await run.until((all) => ofType(all, 'report', 'orders')[0]);
  await after(10, () => page.locator('tr.warning', { hasText: 'load_failed' }).isVisible());
  await page.keyboard.type('ers');
  expect([await page.getByRole('searchbox').inputValue(), await namesOn(page)]).toEqual(['orders', ['orders']]);

  await run.stop();
  await after(10, () => page.getByRole('alert').isVisible());
  expect(await page.getByRole('alert').textContent()).toContain('could not be refreshed');
  await serving({ ...project, env });
  await after(5, () => page.getByRole('alert').isHidden());
  expect([await page.title(), await namesOn(page)]).toEqual(['2 of 2 objects need attention · Landfall', ['orders']]);
});

it('keeps the box and the list in step, after Back and after clearing a search', async () => {
  const page = await open((await live()).url);
  const box = page.getByRole('searchbox');
  const shows = (query: string, names: string[]) =>
    expect.poll(async () => [await box.inputValue(), await namesOn(page)]).toEqual([query, names]);
  await box.fill('late');
  await shows('late', ['stock']);
  await page.getByRole('link', { name: 'stock', exact: true }).click();
  await page.waitForURL(/stock/);
  await page.goBack();
  await shows('late', ['stock']);

  await box.fill('orders_0301');
  await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
  await shows('orders_0301', ['orders']);
  await box.fill('');
  await shows('', ['stock', 'orders']);
  await page.getByRole('link', { name: '1 ok' }).click();
  await shows('is:ok', ['orders']);
  await page.goBack();
  await shows('', ['stock', 'orders']);
});

it.each(['light', 'dark'] as const)(
  "does an operator's jobs on a phone, without JavaScript, in the %s theme",
  async (colorScheme) => {
    const { project, run, url } = await live();
    project.write('in/orders_0302.csv', 'id,w\n2,b\n');
    await run.until((all) => ofType(all, 'report', 'orders')[0]);
    const page = await open(url, { javaScriptEnabled: false, colorScheme, viewport: { width: 360, height: 740 } });
    const follow = async (name: string | RegExp, role: 'link' | 'button' = 'link') => {
      await Promise.all([page.waitForEvent('load'), page.getByRole(role, { name, exact: true }).first().click()]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
      return page.locator('main').innerText();
    };
    const act = async (label: string, says: RegExp, note = '') => {
      expect(await follow(label)).toMatch(says);
      await page.getByLabel('Note').fill(note);
      await page.getByLabel('Operator key').fill(env.LANDFALL_SECRET_OP);
      return follow(label, 'button');
    };

    expect(await follow('sales')).toMatch(/c\/orders\s+It has a quarantined delivery/);
    await follow('c/orders');
    expect(await follow('What to do')).toContain('A delivery has failed a check');
    await page.goBack();
    expect(await act('Approve', /rows are then added to the table orders/, MARKUP)).toContain(`Note: ${MARKUP}`);
    await run.until((all) => ofType(all, 'load')[1]);
    await page.reload();
    expect(await follow(/^orders_0302.csv: 1 row/)).toMatch(/Approved by a person[^]*Rows loaded\s+1/);

    await page.goto(`${url}/objects/c/stock`);
    expect(await act('Snooze', /sends no new report/, 'on holiday')).toMatch(
      /Snoozed until .*: on holiday[^]*\(muted\)/,
    );
    await act('Approve', /This releases the hold and pulls stock.csv, although a file was stale/);
    await run.until((all) => ofType(all, 'pull', 'stock')[0]);
    expect(await act('Check now', /pulls nothing a second time/)).toContain('"check now"');
  },
);

it('refuses a form that another site submits, even with the key', async () => {
  const { url, words } = await live();
  const other = await httpReceiver();
  const fields = Object.entries({ id: randomUUID(), basis: '', until: '4h', key: env.LANDFALL_SECRET_OP });
  const inputs = fields.map(([name, value]) => `<input name="${name}" value="${value}">`).join('');
  const form = `<link rel="icon" href="data:,"><form method="post" action="${url}/objects/c/stock/actions/snooze">${inputs}<button>Go</button></form>`;
  other.respond = (response) => response.setHeader('content-type', 'text/html').end(form);
  const page = await open(other.url);
  await Promise.all([page.waitForURL(/snooze/), page.getByRole('button').click()]);
  expect(await page.locator('h1').textContent()).toContain('came from another website');
  expect(await words('/objects/c/stock')).not.toContain('Snoozed');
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
