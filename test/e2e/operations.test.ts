import { rmSync } from 'node:fs';
import { get } from 'node:http';
import { text as bodyOf } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { httpReceiver } from '../standins/receivers.js';
import { eventually, landfall, ofType } from '../support/landfall.js';
import { hoursAgo, type Project } from '../support/project.js';
import { query } from '../tables/lake.js';
import { FOLDER, objectFor, projectWith, summary } from './projects.js';
import { serving } from './serving.js';

const env = { LANDFALL_SECRET_OP: 'op-s3cret', LANDFALL_SECRET_PAGE: 'page-s3cret' };
const OBJECT = '/objects/c/a';
const FEED = { SourceFilter: 'csv$', PullMode: 'incremental', LoadTable: true };

async function setUp(settings: object, files: Record<string, string>, main: object = {}) {
  const project = projectWith(FOLDER, [objectFor('a.csv', settings)], {
    Http: { Port: 0, OperatorSecret: 'op' },
    ...main,
  });
  for (const [name, content] of Object.entries(files)) project.write(name, content);
  const served = await serving({ ...project, env });

  /** Follows the button on a page, and returns a function that submits the form behind it. */
  async function open(label: string, from = OBJECT) {
    const button = new RegExp(`class="button" href="([^"]+)"\\s*>${label}<`);
    const href = await eventually(async () => button.exec(await served.text(from))?.[1]);
    const url = new URL(href, served.url + from);
    const form = await (await fetch(url)).text();
    const hidden = Object.fromEntries(
      [...form.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((match) => match.slice(1)),
    );
    return (fields = {}, headers = {}, to = url) =>
      fetch(to, {
        method: 'POST',
        redirect: 'manual',
        headers,
        body: new URLSearchParams({ ...hidden, key: env.LANDFALL_SECRET_OP, ...fields }),
      });
  }
  const deliveries = async () =>
    [...new Set((await served.text(OBJECT)).match(/objects\/c\/a\/deliveries\/\d+/g))].map((path) => `/${path}`);
  const reported = (kind: string) =>
    served.run.until((all) => ofType(all, 'report').find((each) => each.kind === kind));
  return { project, open, deliveries, reported, ...served };
}

const idsIn = async (project: Project) =>
  (await query(new FolderStore(project.path('lake')), 'Tables/a', 'id')).flat().sort();

it('approves once, refuses the other form that was open, and undoes the load from the page of the delivery', async () => {
  const receiver = await httpReceiver();
  const main = { Alerts: [{ Name: 'ops', Type: 'webhook', Url: receiver.url }] };
  const files = { 'in/1.csv': 'id,v\n1,a\n', 'ingestion_scripts/post.js': 'exports.run = () => {};' };
  const { project, run, open, words, deliveries, reported } = await setUp(
    { ...FEED, PostBronzeScript: 'post.js' },
    files,
    main,
  );
  await run.until((all) => ofType(all, 'load')[0]);
  project.write('in/2.csv', 'id,w\n2,b\n');
  await reported('quarantined');
  const [approve, reject] = [await open('Approve'), await open('Reject')];
  const twice = await Promise.all([
    approve({ note: '<b>asked</b> the supplier' }),
    approve({ note: '<b>asked</b> the supplier' }),
  ]);
  await run.until((all) => ofType(all, 'load')[1]);
  expect([...twice, await approve(), await reject()].map(({ status }) => status)).toEqual([303, 303, 303, 409]);
  expect(await idsIn(project)).toEqual(['1', '2']);
  expect((await words(OBJECT)).match(/An operator chose "approve" on the page. Note: &lt;b&gt;asked/g)).toHaveLength(1);
  expect(await words(OBJECT)).toMatch(/load 2\.csv: 1 row to Tables\/a/);

  const [second, first] = await deliveries();
  await eventually(async () =>
    /Done: the hand-off to the script[^]*ops was notified that the quarantined report is resolved/.test(
      await words(second),
    ),
  );
  expect(await words(second)).toMatch(
    /loaded .*Rows loaded 1 .*Rows replaced 0 .*2\.csv .*9 B .*Files\/c\/a\/\d+\/\w+_2\.csv .*Quarantined: 2\.csv of the run \w+\. Columns: .*Approved by a person.*Manifest Files\/c\/a\/_tracking/,
  );
  expect(await words(first)).toMatch(/Checks that ran Empty, Columns.*1\.csv.*passed its checks.*nobody was told/);

  expect((await (await open('Reject', second))()).status).toBe(303);
  await run.until((all) => ofType(all, 'load').find(({ rebuilt }) => rebuilt));
  expect(await idsIn(project)).toEqual(['1']);
  expect(await words(OBJECT)).toMatch(/rejected lately .* 2\.csv/);
  await (
    await open('Approve', second)
  )();
  await eventually(async () => (await idsIn(project)).length === 2);
  await eventually(async () => !(await words(OBJECT)).includes('rejected lately'));
});

it('takes the same form again after a ruling has failed, and says that it loaded the delivery', async () => {
  const { project, run, open, words, deliveries, reported } = await setUp(FEED, { 'in/1.csv': 'id,v\n1,a\n' });
  await run.until((all) => ofType(all, 'load')[0]);
  project.write('in/2.csv', 'id,w\n2,b\n');
  const [{ destination }] = (await run.until((all) => ofType(all, 'pull')[1])).files;
  await reported('quarantined');
  await (
    await open('Reject')
  )();
  const [second] = await deliveries();
  const approve = await open('Approve', second);
  rmSync(project.path(`lake/${destination}`));
  expect((await approve()).status).toBeGreaterThanOrEqual(400);
  project.write(`lake/${destination}`, 'id,w\n2,b\n');
  expect((await approve()).status).toBe(303);
  await eventually(async () => /gets its rows.*Rows loaded 1 /.test(await words(second)));
  expect(await idsIn(project)).toEqual(['1', '2']);
});

it('says that a file which cannot be loaded was left out', async () => {
  const { project, run, open, reported } = await setUp(FEED, { 'in/1.csv': 'id,v\n1,a\n' });
  await run.until((all) => ofType(all, 'load')[0]);
  project.write('in/2.csv', 'id,v\n2,"b\n');
  await reported('load_failed');
  await (
    await open('Reject')
  )();
  const { message } = await run.until((all) => ofType(all, 'report').find(({ state }) => state === 'resolved'));
  expect(message).toMatch(/^Left out: 2\.csv was rejected, and was never loaded; this was open for /);
});

it('releases a hold, checks without pulling again, and retries a step during its pause', async () => {
  const post = "exports.run = () => { if (require('node:fs').existsSync('../down')) throw new Error('down'); };";
  const settings = { PostBronzeScript: 'post.js', UploadSettleMinutes: 0.001 };
  const { project, run, open, words, reported } = await setUp(settings, {
    'in/a.csv': '',
    down: '',
    'ingestion_scripts/post.js': post,
  });
  const release = await open('Approve');
  await Promise.all([release(), release()]);
  await reported('handoff_failed');
  rmSync(project.path('down'));
  await (
    await open('Retry')
  )();
  await (
    await open('Check now')
  )();
  await run.until((all) => summary(all, 'a').includes('handoff_failed resolved'));
  expect(ofType(run.actions, 'pull')).toHaveLength(1);
  expect((await words(OBJECT)).match(/(?<=chose ")[^"]+/g)).toEqual(['check now', 'retry', 'release the hold']);
});

it('shows what a snooze mutes, and reports it when the snooze is ended', async () => {
  const { project, run, open, words, scrape } = await setUp(
    { ...FEED, ExpectedBy: '*/2 * * * * *' },
    { 'in/.keep': '' },
  );
  const snooze = await open('Snooze');
  expect((await snooze({ until: 'soon' })).status).toBe(400);
  expect((await snooze({ until: '4h', note: 'moving servers' })).status).toBe(303);
  project.write('in/1.csv', 'id,v\n2,"b\n');
  await eventually(async () =>
    /(?=.*load_failed for [^:]* \(muted\))(?=.*overdue for [^:]* \(muted\))/.test(await words('/?q=late')),
  );
  const status = await landfall(['status', '--check'], project);
  expect(status).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/snoozed .*moving servers.*load_failed .*\(muted\)/),
  });
  expect(await scrape()).toMatchObject({
    'landfall_open_reports{connection="c",object="a",kind="load_failed",severity="warning"}': 0,
  });
  expect(summary(run.actions, 'a')).not.toContain('load_failed warning');
  await (
    await open('End the snooze')
  )();
  expect(await run.until((all) => ofType(all, 'report').find(({ kind }) => kind === 'load_failed'))).toMatchObject({
    help: 'landfall runbook load_failed',
  });
});

it('does nothing for another site, or without the operator key', async () => {
  const { open, url, words } = await setUp({}, { 'in/a.csv': 'a' });
  const check = await open('Check now');
  const refused = [
    await check({}, { 'sec-fetch-site': 'cross-site', origin: url }),
    await check({}, { 'sec-fetch-site': 'same-site' }),
    await check({}, { origin: 'http://127.0.0.1:1' }),
    await check({}, { origin: 'null' }),
    await check({ key: '' }),
    await check({ key: env.LANDFALL_SECRET_PAGE }),
    await check({ id: '' }),
    await check({ note: 'x'.repeat(1001) }),
    await check({ note: 'x'.repeat(100_000) }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 403, 400, 400, 413]);
  expect(await words(OBJECT)).not.toContain('An operator chose');
  expect((await check({ key: '' }, { origin: url, authorization: `Bearer ${env.LANDFALL_SECRET_OP}` })).status).toBe(
    303,
  );
});

it('is read-only without OperatorSecret, and shows the command', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv')], { Http: { Port: 0 } });
  project.write('in/a.csv', 'old', hoursAgo(30));
  const { run, url, text, words } = await serving(project);
  await run.until((all) => ofType(all, 'hold')[0]);
  expect(await words(OBJECT)).toMatch(/Approve Release the hold on a\.csv landfall approve c\/a .*read-only/);
  expect((await text(OBJECT)) + (await text(`${OBJECT}/actions/release`))).not.toContain('<form');
  expect((await fetch(`${url}${OBJECT}/actions/release`, { method: 'POST' })).status).toBe(403);
});

it('names objects in /metrics only to those who may see the page', async () => {
  const start = async (Http: object) => {
    const project = projectWith(FOLDER, [objectFor('a.csv')], { Http: { Port: 0, ...Http } });
    project.write('in/a.csv', 'a');
    const served = await serving({ ...project, env });
    await eventually(async () => (await served.scrape())['landfall_checks_total{outcome="done"}'] > 0);
    const sees = async (headers = {}) => {
      const body: string = await new Promise((resolve) =>
        get(`${served.url}/metrics`, { headers }, (response) => resolve(bodyOf(response))),
      );
      expect(body).toContain('landfall_live 1');
      expect(body.includes('landfall_objects_hidden 0')).toBe(body.includes('object="a"'));
      return body.includes('object="a"');
    };
    return { ...served, sees };
  };
  const open = await start({});
  expect([await open.sees(), await open.sees({ host: 'rebound.example' })]).toEqual([true, false]);

  const { sees, url } = await start({ Secret: 'page', OperatorSecret: 'op' });
  const bearers = ['page-s3cret', 'op-s3cret', 'wrong'].map((key) => sees({ authorization: `Bearer ${key}` }));
  expect([await sees(), ...(await Promise.all(bearers))]).toEqual([false, true, true, false]);

  const [cookie] = (await fetch(`${url}/?key=op-s3cret`)).headers.getSetCookie()[0].split(';');
  const withCookie = (path: string, method = 'GET', value = cookie) =>
    fetch(url + path, { method, headers: { cookie: value } });
  expect(cookie).not.toContain('s3cret');
  const answers = [
    await withCookie(OBJECT),
    await withCookie(OBJECT, 'GET', `${cookie}0`),
    await withCookie(`${OBJECT}/actions/check`, 'POST'),
  ];
  expect(answers.map(({ status }) => status)).toEqual([200, 401, 403]);
});

it('prints a failure once, and gives the account and the advice for a source that cannot be reached', async () => {
  const blob = {
    ConnectionType: 'azblob',
    KeyvaultSecretConnectionstring: 'acme',
    Container: 'inbox',
    SourceFolder: 'daily',
  };
  const project = projectWith(FOLDER, [objectFor('a.csv', { LoadTable: true }), objectFor('b.csv', blob)]);
  project.write('in/a.csv', 'id,v\n2,"b\n');
  const secret =
    'DefaultEndpointsProtocol=http;AccountName=acmestore;AccountKey=czNjcmV0;BlobEndpoint=http://127.0.0.1:9/acmestore';
  const { stdout, stderr } = await landfall(['pull'], { ...project, env: { LANDFALL_SECRET_ACME: secret } });
  expect((stdout + stderr).match(/To try again/g)).toHaveLength(1);
  expect(
    (stdout + stderr).match(
      /Cannot read inbox\/daily in the account acmestore \(secret acme\): .*DNS and the firewall/g,
    ),
  ).toHaveLength(1);
  expect((await landfall(['explain', 'a'], project)).stdout).not.toMatch(/window/i);
});
