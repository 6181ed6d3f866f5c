import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { AzureKeyCredential, EventGridPublisherClient } from '@azure/eventgrid';
import { expect, it } from 'vitest';
import { MAX_MESSAGE_BYTES } from '../../src/core/events/message.js';
import { samplesIn } from '../http/samples.js';
import { blobEvent } from '../standins/events.js';
import { startHub } from '../standins/hub.js';
import { listening, LOOPBACK } from '../standins/loopback.js';
import { forThisTest, newContainer, useAzurite } from '../support/azure.js';
import { eventually, landfall, ofType, startRun, type CommandOptions } from '../support/landfall.js';
import type { Project } from '../support/project.js';
import { blobsIn, FOLDER, HUB, objectFor, projectWith, pulledFiles, withSecrets } from './projects.js';

const azurite = useAzurite();
const [OLD, NEW] = ['old+s3cret/==', 'new-s3cret'];
const KEYS = { LANDFALL_SECRET_OLD: OLD, LANDFALL_SECRET_NEW: NEW };
const WEBHOOK = { Http: { Port: 0 }, Events: { Webhook: { Secret: ['old', 'new'] } }, LogLevel: 'debug' };

async function serve({ cwd, env }: CommandOptions) {
  const run = startRun({ cwd, env: { ...KEYS, ...env } });
  const url = await run.until(() => /Listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(run.stderr)?.[1]);
  const post = (body: unknown, key = NEW) =>
    fetch(`${url}/events`, {
      method: 'POST',
      headers: { 'x-landfall-key': key },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  const probe = async (path: string) => {
    const response = await fetch(url + path);
    return [response.status, ...(await response.json()).reasons].join(' ');
  };
  const scrape = async () => samplesIn(await (await fetch(`${url}/metrics`)).text());
  return { run, url, post, probe, scrape };
}

const eventLogOf = (project: Project) =>
  project.list('.landfall/events').map((path) => project.read('.landfall/events', path));

it("lands what is posted, also by Event Grid's own client, and counts it", async () => {
  const inbox = newContainer(azurite);
  await inbox.create();
  const objects = [objectFor('a', { SourceFilter: 'csv$', PullMode: 'incremental' })];
  const project = projectWith(blobsIn(inbox), objects, WEBHOOK);
  const { run, url, post, probe, scrape } = await serve(withSecrets(project, { storage: azurite }));
  await run.until((all) => ofType(all, 'no_files')[0]);
  expect([await probe('/healthz'), await probe('/readyz')]).toEqual(['200', '200']);

  const event = await inbox.put('plain.csv', 'one');
  const stranger = blobEvent({ container: 'other', name: 'x.csv' });
  expect((await post([7, { eventType: 'Other' }, stranger, event])).status).toBe(200);
  expect(eventLogOf(project).join()).toContain(event.id);

  const publisher = (schema: 'EventGrid' | 'CloudEvent', key: string) =>
    new EventGridPublisherClient(`${url}/events?key=${key}`, schema, new AzureKeyCredential('unused'), {
      allowInsecureConnection: true,
    });
  const [grid, cloud] = [await inbox.put('grid.csv', 'two'), await inbox.put('cloud.csv', 'three')];
  await Promise.all([
    publisher('EventGrid', encodeURIComponent(OLD)).send([{ ...grid, eventTime: new Date(), dataVersion: '1' }]),
    publisher('CloudEvent', NEW).send([{ type: cloud.eventType, source: cloud.topic, ...cloud }]),
  ]);
  await expect(publisher('CloudEvent', 'wrong').send([])).rejects.toMatchObject({ statusCode: 401 });
  await eventually(async () => (await scrape()).landfall_event_to_landed_seconds_count === 3);

  const contents = pulledFiles(run.actions).map(({ destination }) => project.read('lake', destination));
  expect(contents.sort()).toEqual(['one', 'three', 'two']);
  expect(await scrape()).toMatchObject({
    'landfall_events_total{outcome="routed"}': 3,
    'landfall_events_total{outcome="unrouted"}': 1,
    'landfall_events_total{outcome="ignored"}': 1,
    'landfall_events_total{outcome="rejected"}': 1,
    'landfall_webhook_requests_total{status="200"}': 3,
    'landfall_webhook_requests_total{status="401"}': 1,
    'landfall_actions_total{type="no_files"}': 1,
    'landfall_object_age_seconds{connection="c",object="a"}': expect.any(Number),
    landfall_landed_bytes_total: 11,
    landfall_live: 1,
  });
  expect(await run.stop()).toBe(0);
  expect([run.stdout, run.stderr, ...eventLogOf(project)].join()).not.toContain('s3cret');
});

it('answers both handshakes, rejects bad requests, and records none of them', async () => {
  let fetched = 0;
  const validator = createServer((_, response) => response.end(String(++fetched)));
  const { port } = await forThisTest(listening(validator.listen(LOOPBACK)));
  const validationUrl = `http://127.0.0.1:${port}/validate`;
  const project = projectWith(FOLDER, [], { ...WEBHOOK, Http: { Port: 0, Secret: 'old' } });
  const { run, url, post } = await serve(project);

  const eventType = 'Microsoft.EventGrid.SubscriptionValidationEvent';
  const handshake = [{ eventType, data: { validationCode: 'code', validationUrl } }];
  const answer = await post(handshake);
  expect([answer.status, await answer.json()]).toEqual([200, { validationResponse: 'code' }]);
  const headers = { 'WebHook-Request-Origin': 'eventgrid.azure.net', 'WebHook-Request-Callback': validationUrl };
  const allowed = await fetch(`${url}/events?key=${OLD}`, { method: 'OPTIONS', headers });
  expect([allowed.status, allowed.headers.get('WebHook-Allowed-Origin')]).toEqual([200, 'eventgrid.azure.net']);

  const tooLarge = '[]'.padEnd(MAX_MESSAGE_BYTES + 1);
  const inChunks = { method: 'POST', body: new Blob([tooLarge]).stream(), duplex: 'half' };
  const refusals = {
    'a wrong key': [401, post(handshake, 'wrong')],
    'no key': [401, fetch(`${url}/events`, { method: 'OPTIONS', headers })],
    'no JSON': [400, post('<html>')],
    'no body': [400, post('')],
    'no event': [400, post('7')],
    'no code': [400, post([{ eventType }])],
    'too many bytes': [413, post(tooLarge)],
    'too many bytes, with no length': [413, fetch(`${url}/events?key=${NEW}`, inChunks)],
    'too many events': [413, post(Array(10_001).fill({}))],
    'a GET': [405, fetch(`${url}/events`)],
    "another route, with the webhook's key": [401, fetch(`${url}/other?key=${NEW}`)],
    'another route, with its own key': [404, fetch(`${url}/other?key=${OLD}`)],
  };
  for (const [what, [status, response]] of Object.entries(refusals)) expect((await response).status, what).toBe(status);
  expect(await run.stop()).toBe(0);
  expect([fetched, eventLogOf(project)]).toEqual([0, []]);
  expect(run.stderr).not.toContain('s3cret');
});

it('answers 503 while the event log cannot be written or a secret cannot be read, and stays live', async () => {
  const project = projectWith(FOLDER, [], WEBHOOK);
  project.write('.landfall/events', 'a file in the place of the folder');
  const { run, post, probe } = await serve({ cwd: project.cwd, env: { LANDFALL_SECRET_OLD: undefined } });

  expect((await post([], OLD)).status).toBe(503);
  expect(run.stderr).toContain('set LANDFALL_SECRET_OLD');
  expect((await post([])).status).toBe(503);
  expect([await probe('/healthz'), await probe('/readyz')]).toEqual(['200', '503 The event log cannot be written.']);
  rmSync(project.path('.landfall/events'));
  await eventually(async () => (await probe('/readyz')) === '200');
  expect((await post([])).status).toBe(200);
});

it('is ready once the hub is connected, and counts a checkpoint that is out of range', async () => {
  const hub = await forThisTest(startHub({ partitions: 1 }));
  const options = withSecrets(projectWith(FOLDER, [], { Http: { Port: 0 }, Events: HUB }), { hub });
  for (let sent = 0; sent < 3; sent++) hub.send({ eventType: 'Other' });
  const first = await serve(options);
  await eventually(async () => (await first.scrape())['landfall_events_total{outcome="ignored"}'] === 3);
  await first.run.stop();

  hub.recreate();
  hub.refuse(true);
  const { run, probe, scrape } = await serve(options);
  await run.until(() => run.stderr.includes('Event Hubs: '));
  expect([await probe('/healthz'), await probe('/readyz')]).toEqual(['200', '503 The Event Hub is not connected.']);
  hub.refuse(false);
  await run.until(() => run.stderr.includes('Reading a partition'));
  await eventually(async () => (await probe('/readyz')) === '200');
  expect(await scrape()).toMatchObject({
    landfall_hub_connected: 1,
    landfall_checkpoints_out_of_range_total: 1,
    'landfall_partition_lag_events{partition="0"}': 0,
  });
});

it('shows an open report, and a sink that fails to accept it', async () => {
  const Alerts = [{ Type: 'module', Name: 'broken', Path: 'sink.mjs' }];
  const project = projectWith(FOLDER, [objectFor('a.csv')], { Http: { Port: 0 }, Alerts });
  project.write('sink.mjs', 'export default () => { throw new Error("down"); };');
  const { probe, scrape } = await serve(project);
  await eventually(async () => (await scrape())['landfall_sink_failures_total{sink="broken"}'] > 0);
  expect(await scrape()).toMatchObject({
    'landfall_open_reports{connection="c",object="a",kind="source_unreachable",severity="warning"}': 1,
  });
  expect(await probe('/readyz')).toBe('200');
});

it('does not start on a port that is in use', async () => {
  const { port } = await forThisTest(listening(createServer().listen(LOOPBACK)));
  const project = projectWith(FOLDER, [objectFor('a.csv')], { Http: { Port: port } });
  expect(await landfall(['run'], project)).toMatchObject({
    status: 1,
    stderr: `Cannot listen on 127.0.0.1:${port}: the port is in use. Stop the program that uses it, or set another Http.Port.\n`,
  });
  expect(project.list()).toEqual(['landfall.yaml']);
});
