import { existsSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { Resources } from '../../src/runtime/resources.js';
import { isAlive } from '../effects/scripts/running.js';
import { listening, LOOPBACK } from '../standins/loopback.js';
import { httpReceiver } from '../standins/receivers.js';
import { newContainer, useAzurite } from '../support/azure.js';
import { eventually, ofType } from '../support/landfall.js';
import type { Project } from '../support/project.js';
import { FOLDER, objectFor, padded, projectWith, QUICK } from './projects.js';
import { serving } from './serving.js';

const azurite = useAzurite();
const HTTP = { Http: { Port: 0, OperatorSecret: 'op' } };

/** Notes its process id, and waits for the file `go`. */
const WAITING = `const fs = require('node:fs');
  exports.run = async ({ object, group, outputDir }) => {
    fs.appendFileSync('../started-' + (group ?? object ?? 'script'), process.pid + '\\n');
    while (!fs.existsSync('../go')) await new Promise((resolve) => setTimeout(resolve, 25));
    if (outputDir) fs.writeFileSync(outputDir + '/' + process.pid, 'id\\n1\\n');
    return { rowCount: 1 };
  };`;

async function start(project: Project, env = {}) {
  for (const name of ['wait', 'other']) project.write(`ingestion_scripts/${name}.js`, WAITING);
  const served = await serving({ ...project, env: { LANDFALL_SECRET_OP: 'key', ...env } });
  const reloads = () => served.run.stderr.split('The configuration was reloaded.').length - 1;
  async function reload(change: (config) => unknown) {
    const [config, before] = [JSON.parse(project.read('landfall.yaml')), reloads()];
    change(config);
    project.write('landfall.yaml', JSON.stringify(config));
    await served.run.until(() => reloads() > before);
  }
  const pids = (name: string) =>
    existsSync(project.path(`started-${name}`)) ? project.read(`started-${name}`).trim().split('\n').map(Number) : [];
  return { ...served, reload, pids };
}

const ownedBy = (Owner: string) => (config) => (config.Defaults = { ...QUICK, Owner });

it('lets unchanged scripts run on through several reloads, and interrupts those that changed or are gone', async () => {
  const script = {
    Connection: 'c',
    ConnectionType: 'script',
    DataPlatformObjectName: 's',
    ScriptName: 'wait.js',
    Schedule: '* * * * * *',
  };
  const objects = ['a', 'b', 'gone'].map((name) => objectFor(`${name}.csv`, { PostBronzeScript: 'wait.js' }));
  const project = projectWith(FOLDER, [script, ...objects, objectFor('m.csv')].reverse(), {
    ...HTTP,
    Groups: [{ Name: 'g', Objects: ['m'], PostBronzeScript: 'wait.js' }],
  });
  for (const name of ['a', 'b', 'gone', 'm']) project.write(`in/${name}.csv`, name);
  const { run, url, reload, pids } = await start(project);
  const names = ['script', 'a', 'g', 'b', 'gone'];
  await run.until(() => names.every((name) => pids(name).length === 1));

  await reload(ownedBy('Ann'));
  expect(names.flatMap(pids).map(isAlive)).toEqual([true, true, true, true, true]);
  await reload(({ Objects }) => {
    Objects.splice(1, 2, objectFor('b.csv', { PostBronzeScript: 'other.js' }));
  });
  await run.until(() => pids('b').length === 2 && !isAlive(pids('gone')[0]));
  expect(names.flatMap(pids).map(isAlive)).toEqual([true, true, true, false, true, false]);
  project.write('in/m.csv', 'again');
  await run.until((all) => ofType(all, 'pull', 'm')[1]);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);

  project.write('go', '');
  project.write('in/a.csv', 'again');
  await run.until((all) => ofType(all, 'pull', 's')[0] && pids('a').length === 2 && pids('g').length === 2);
  expect([await run.stop(), ofType(run.actions, 'report')]).toEqual([0, []]);
  expect(ofType(run.actions, 'pull', 's')[0].files[0].name).toBe(String(pids('script')[0]));
  expect(['a', 'g', 'b', 'gone'].map((name) => pids(name).length)).toEqual([2, 2, 2, 1]);
});

it('stops the script of a replaced processor on SIGTERM', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv', { PostBronzeScript: 'wait.js' })], HTTP);
  project.write('in/a.csv', 'a');
  const { run, reload, pids } = await start(project);
  await run.until(() => pids('a')[0]);
  await reload(ownedBy('Ann'));
  expect([await run.stop(), pids('a').map(isAlive)]).toEqual([0, [false]]);
});

/** An incremental table, in a bronze whose reads of one landed file can be held back. */
async function withSlowBronze(settings: object, main: object = {}) {
  const held: (() => void)[] = [];
  let slow: string | undefined;
  const { host, port: target } = new URL(azurite.url);
  const server = createServer((asked, response) => {
    const { method, url: path = '', headers } = asked;
    const pass = () =>
      asked.pipe(
        request({ ...LOOPBACK, port: target, method, path, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
        ).on('error', () => response.destroy()),
      );
    if (slow && method === 'GET' && path.endsWith(slow)) held.push(pass);
    else pass();
  });
  const { port, stop } = await listening(server.listen(LOOPBACK));
  onTestFinished(stop);
  const lake = newContainer(azurite);
  await lake.create();
  const feed = objectFor('a.csv', { SourceFilter: 'csv$', PullMode: 'incremental', LoadTable: true, ...settings });
  const project = projectWith(FOLDER, [feed], { ...HTTP, Bronze: { Secret: 'lake', Container: lake.name }, ...main });
  project.write('in/1.csv', 'id,v\n1,a\n');
  const LANDFALL_SECRET_LAKE = azurite.connectionString.replace(host, `${LOOPBACK.host}:${port}`);
  const served = await start(project, { LANDFALL_SECRET_LAKE });
  await served.run.until((all) => ofType(all, 'load')[0]);
  const release = () => {
    slow = undefined;
    for (const pass of held) pass();
  };
  const restart = () => start(project, { LANDFALL_SECRET_LAKE });
  return { ...served, project, held, release, restart, hold: (name: string) => (slow = name) };
}

it('finishes a load once, and then starts the hand-off and the group', async () => {
  const main = { Groups: [{ Name: 'g', Objects: ['a'] }] };
  const { project, run, reload, pids, hold, held, release } = await withSlowBronze(
    { PostBronzeScript: 'wait.js' },
    main,
  );
  project.write('go', '');
  await run.until((all) => ofType(all, 'group_ready')[0]);
  hold('_2.csv');
  project.write('in/2.csv', padded('id,v\n2,b\n'));
  await run.until(() => held.length > 0);
  await reload(ownedBy('Ann'));
  release();
  await run.until((all) => ofType(all, 'load')[1] && ofType(all, 'group_ready')[1] && pids('a').length === 2);
  expect([held.length, ofType(run.actions, 'load').length]).toEqual([1, 2]);
});

it("sends the report of a replaced processor's load", async () => {
  const receiver = await httpReceiver();
  const main = { Alerts: [{ Name: 'ops', Type: 'webhook', Url: receiver.url }] };
  const { project, run, reload, hold, held, release } = await withSlowBronze({}, main);
  hold('_2.csv');
  project.write('in/2.csv', padded('id,w\n2,b\n'));
  await run.until(() => held.length > 0);
  await reload(ownedBy('Ann'));
  release();
  await run.until((all) => ofType(all, 'report')[0] && receiver.requests[0]);
  expect(receiver.requests.map(({ body }) => body)).toEqual([expect.stringContaining('quarantined')]);
});

/** The second of two deliveries is rejected from the page, and the read of its rows is held back. */
async function whileRejecting() {
  const served = await withSlowBronze({});
  const { project, run, url, text, hold, held } = served;
  project.write('in/2.csv', 'id,v\n2,b\n');
  await run.until((all) => ofType(all, 'load')[1]);
  const entry = await eventually(async () => {
    const entries = new Set((await text('/objects/c/a')).match(/(?<=deliveries\/)\d+/g));
    return entries.size === 2 && [...entries][0];
  });
  const path = `/objects/c/a/actions/reject?delivery=${entry}`;
  const fields = [...(await text(path)).matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)];
  const body = new URLSearchParams({ ...Object.fromEntries(fields.map((match) => match.slice(1))), key: 'key' });
  hold('.snappy.parquet');
  const submitted = fetch(url + path, { method: 'POST', redirect: 'manual', body }).catch(() => undefined);
  await run.until(() => held.length > 0);
  return { ...served, submitted };
}

it('finishes a rejection, and prints it', async () => {
  const { run, text, reload, release, submitted } = await whileRejecting();
  await reload(ownedBy('Ann'));
  release();
  expect(await run.until((all) => ofType(all, 'load').find(({ rebuilt }) => rebuilt))).toMatchObject({ rows: 1 });
  expect((await submitted)?.status).toBe(303);
  await eventually(async () => (await text('/objects/c/a')).includes('rejected lately'));
});

it.each(['kill', 'stop'] as const)('finishes a rejection after a %s has cut it short', async (end) => {
  const { run: first, release, restart } = await whileRejecting();
  await first[end]();
  expect(ofType(first.actions, 'load')).toHaveLength(2);
  release();
  const { run, words } = await restart();
  await run.until((all) => ofType(all, 'load')[0]);
  await eventually(async () => (await words('/objects/c/a')).includes('rejected lately'));
  expect(await words('/objects/c/a')).not.toContain('has not finished');
  expect([await run.stop(), ofType(run.actions, 'report')]).toEqual([0, []]);
  expect(ofType(run.actions, 'load')).toMatchObject([{ rebuilt: expect.anything(), rows: 1 }]);
});

it("ends an anomaly's approval that was cut short, and approves nothing in its place", async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv')], HTTP);
  const config = loadConfig(project.path('landfall.yaml'));
  const ledger = new Resources(config).ledgerOf(config.objects[0]);
  const facts = [{ type: 'operation', id: 'form', operation: 'approve' } as const];
  await ledger.append(() => ({ atMs: Date.now(), cause: 'operator', facts }));
  project.write('in/a.csv', 'a');
  const { words } = await start(project);
  await eventually(async () => (await words('/objects/c/a')).includes('approve it again'));
  await ledger.catchUp();
  expect([ledger.state.openRuling, ledger.state.arrivals.recent.at(-1)?.ruling]).toEqual([undefined, undefined]);
});
