import { expect, it } from 'vitest';
import { BlobStore } from '../../src/storage/blobStore.js';
import { startHub } from '../standins/hub.js';
import { httpReceiver } from '../standins/receivers.js';
import { forThisTest, newContainer, startGateway, useAzurite } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { query } from '../tables/lake.js';
import { blobsIn, FOLDER, HUB, objectFor, padded, projectWith, pulledFiles, summary, withSecrets } from './projects.js';

const azurite = useAzurite();
const NAMES = ['a', 'b', 'c'];
const PAUSED = { status: 404, code: 'CapacityNotActive' };
const NO_ROLE = { status: 403, code: 'AuthorizationPermissionMismatch' };

/** Three objects with a table each, in a bronze behind a gateway. */
async function deployment({ source = FOLDER as object, settings = {}, main = {} } = {}) {
  const lake = newContainer(azurite);
  const gateway = await forThisTest(startGateway(azurite));
  const table = { LoadTable: true, PullMode: 'incremental', Mode: 'append', ...settings };
  const objects = NAMES.map((name) => objectFor(name, { ...table, SourceFilter: `^${name}\\d` }));
  const project = projectWith(source, objects, { Bronze: { Secret: 'lake', Container: lake.name }, ...main });
  const store = new BlobStore({
    name: lake.name,
    client: async () => lake.client,
    forgetCredentials() {},
    createIfMissing: false,
  });
  const deliver = (id: number) => NAMES.forEach((name) => project.write(`in/${name}${id}.csv`, `id\n${id}\n`));
  const ids = () => Promise.all(NAMES.map(async (name) => (await query(store, `Tables/${name}`, 'id')).join()));
  return { lake, gateway, project, deliver, ids, options: withSecrets(project, { lake: gateway, storage: gateway }) };
}

const reportsIn = (actions) => ofType(actions, 'report').map(({ object, kind, state }) => `${object} ${kind} ${state}`);
const ONE_REPORT = ['bronze bronze_unreachable firing', 'bronze bronze_unreachable resolved'];

it.each([
  ['404 to everything', () => PAUSED],
  ['400 to everything', () => ({ status: 400 })],
  ['503 to everything', () => ({ status: 503, code: 'ServiceUnavailable' })],
  ['403 to writes', ({ method }) => (method === 'PUT' ? NO_ROLE : undefined)],
])('a bronze that answers %s is one report, which ends by itself', async (_, faultOf) => {
  const receiver = await httpReceiver();
  const main = { Alerts: [{ Type: 'webhook', Url: receiver.url, Objects: 'b', Kinds: 'load_failed' }] };
  const { lake, gateway, deliver, ids, options } = await deployment({ main });
  deliver(1);
  const run = startRun(options);
  await run.until((all) => ofType(all, 'load').length === 3);

  gateway.faultOf = faultOf;
  deliver(2);
  await run.until(() => NAMES.every((name) => new RegExp(`"c/${name}".*Cannot`).test(run.stderr)));
  const status = await landfall(['status', 'a', '--check', '--json'], options);
  expect([status.status, status.actions]).toMatchObject([1, [{ reports: [{ kind: 'bronze_unreachable' }] }]]);

  gateway.faultOf = () => undefined;
  await run.until((all) => ofType(all, 'load').length === 6 && receiver.requests.length >= 2);
  expect([await run.stop(), reportsIn(run.actions)]).toEqual([0, ONE_REPORT]);
  expect(receiver.requests.map(({ json }) => `${json.object} ${json.kind} ${json.state}`)).toEqual(ONE_REPORT);
  expect(await ids()).toEqual(['1,2', '1,2', '1,2']);
  expect(await lake.list('Files/_landfall/')).toEqual(['Files/_landfall/bronze.json']);
  expect((await landfall(['status', '--check'], options)).status).toBe(0);
});

it('keeps one report over passes and a restart, for an outage that begins between landing and loading', async () => {
  const { gateway, deliver, ids, options } = await deployment({ settings: { BronzeLoadSeverity: 'critical' } });
  deliver(1);
  let isPaused = false;
  gateway.faultOf = ({ url }) => {
    isPaused ||= url.includes('.parquet');
    return isPaused ? PAUSED : undefined;
  };
  const first = await landfall(['pull', '--json'], options);
  expect([first.status, reportsIn(first.actions)]).toEqual([1, ONE_REPORT.slice(0, 1)]);
  const [report] = ofType(first.actions, 'report');
  expect(report).toMatchObject({ connection: '_landfall', severity: 'critical', cause: '404 CapacityNotActive' });

  const second = await landfall(['pull', '--json'], options);
  expect([second.status, ofType(second.actions, 'report')]).toMatchObject([1, [{ since: report.since }]]);
  const text = (await landfall(['pull'], options)).stdout;
  expect(text).toMatch(/_landfall\/bronze +failed +Bronze is unreachable.*landfall runbook bronze_unreachable/);
  expect(text).not.toContain('load_failed');

  const run = startRun(options);
  await run.until(() => NAMES.every((name) => run.stderr.includes(`"c/${name}"`)));
  expect([await run.stop(), reportsIn(run.actions)]).toEqual([0, []]);

  gateway.faultOf = () => undefined;
  const last = await landfall(['pull', '--json'], options);
  expect([last.status, reportsIn(last.actions)]).toEqual([0, ONE_REPORT.slice(1)]);
  expect(await ids()).toEqual(['1', '1', '1']);
});

it('pulls the files that waited before one whose event comes just after the outage', async () => {
  const [inbox, hub] = [newContainer(azurite), await forThisTest(startHub({ partitions: 1 }))];
  const { gateway, project } = await deployment({ source: blobsIn(inbox), main: { TickSeconds: 600, Events: HUB } });
  await inbox.create();
  const run = startRun(withSecrets(project, { lake: gateway, storage: azurite, hub }));
  hub.send([]);
  await run.until(() => run.stderr.includes('Reading a partition'));
  // With no event, so that the listing after the partition was acquired is over.
  await inbox.put('a1.csv', 'id\n1\n');
  await run.until((all) => ofType(all, 'load').length === 1);
  gateway.faultOf = () => PAUSED;
  hub.send([await inbox.put('a2.csv', 'id\n2\n')]);
  await run.until(() => run.stderr.includes('"attempt":2'));
  gateway.faultOf = () => undefined;
  hub.send([await inbox.put('a3.csv', 'id\n3\n')]);
  await run.until((all) => pulledFiles(all).length === 3);
  expect(pulledFiles(run.actions).map(({ name }) => name)).toEqual(['a1.csv', 'a2.csv', 'a3.csv']);
});

it('can be snoozed, as for a capacity that is paused on purpose', async () => {
  const { gateway, deliver, options } = await deployment();
  const pull = async () => reportsIn((await landfall(['pull', '--json'], options)).actions);
  deliver(1);
  gateway.faultOf = () => PAUSED;
  expect((await landfall(['snooze', '_landfall/bronze', '--until', '1h'], options)).status).toBe(0);
  expect(await pull()).toEqual([]);
  expect((await landfall(['status', 'a'], options)).stdout).toContain('bronze_unreachable');
  await landfall(['snooze', '_landfall/bronze', '--clear'], options);
  expect(await pull()).toEqual(ONE_REPORT.slice(0, 1));
});

it('leaves no trace in status of an outage that began and ended during a snooze', async () => {
  const { gateway, deliver, options } = await deployment();
  deliver(1);
  await landfall(['snooze', '_landfall/bronze', '--until', '1h'], options);
  for (const fault of [PAUSED, undefined]) {
    gateway.faultOf = () => fault;
    await landfall(['pull'], options);
    expect((await landfall(['status', '--check'], options)).status).toBe(fault ? 1 : 0);
  }
});

it('is one report for objects whose files are in the lakehouse too', async () => {
  const { lake, gateway, options } = await deployment({ source: { ConnectionType: 'fabricfiles' } });
  await lake.create();
  gateway.faultOf = () => NO_ROLE;
  expect(reportsIn((await landfall(['pull', '--json'], options)).actions)).toEqual(ONE_REPORT.slice(0, 1));
});

it("leaves a fault in one object's folder or table to that object", async () => {
  const { gateway, deliver, options } = await deployment();
  deliver(1);
  gateway.faultOf = ({ url }) => (/Files\/c\/a\/\d|Tables\/b\//.test(decodeURIComponent(url)) ? NO_ROLE : undefined);
  const { actions } = await landfall(['pull', '--json'], options);
  expect(reportsIn(actions).sort()).toEqual(['a pull_failed firing', 'b load_failed firing']);
});

it("retries each download that is cut: a supplier's blob, a landed copy and a table's files", async () => {
  const inbox = newContainer(azurite);
  const settings = { Mode: 'merge', UpsertKeyColumns: 'id' };
  const { gateway, ids, options } = await deployment({ source: blobsIn(inbox), settings });
  const cut = new Set<string>();
  gateway.faultOf = ({ method, url }) => (method === 'GET' && cut.size < cut.add(url).size ? 'cut' : undefined);
  for (const id of [1, 2]) {
    for (const name of NAMES) await inbox.put(`${name}${id}.csv`, padded(`id,v\n1,${id}\n${id + 1},x\n`));
    cut.clear();
    const { status, actions } = await landfall(['pull', '--json'], options);
    expect([status, reportsIn(actions), summary(actions, 'a').length]).toEqual([0, [], 2]);
  }
  for (const kind of [/\/a2\.csv/, /_a2\.csv/, /_delta_log.*json/, /\.parquet/]) expect([...cut].join()).toMatch(kind);
  expect(await ids()).toEqual(['1,2,3', '1,2,3', '1,2,3']);
});

it('doctor finds a bronze that refuses a block list for a name with a plus or a space', async () => {
  const { lake, gateway, deliver, options } = await deployment();
  await lake.create();
  deliver(1);
  expect((await landfall(['doctor'], options)).status).toBe(0);
  for (const character of ['%2B', '%20']) {
    gateway.faultOf = ({ url }) => (url.includes(character) && url.includes('blocklist') ? { status: 404 } : undefined);
    expect((await landfall(['doctor'], options)).stdout).toMatch(/FAILED +bronze .*cannot upload in blocks/);
  }
});
