import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { blobEvent } from '../../test/standins/events.js';
import { startHub } from '../../test/standins/hub.js';
import { listening, LOOPBACK } from '../../test/standins/loopback.js';
import { startBlobs, type Blobs } from '../harness/blobs.js';
import { short } from '../harness/figures.js';
import { startProcessor } from '../harness/processor.js';
import { acknowledgedMessages, readBronze, recordedEvents } from '../harness/stored.js';
import { expectCount, type Line } from '../harness/trial.js';

const CONNECTIONS = 10;
const ROUNDS = 5;

const containerOf = (object: number) => `supplier${object % CONNECTIONS}`;
const isSnapshot = (object: number) => object % 2 === 0;
const containers = Array.from({ length: CONNECTIONS }, (_, index) => containerOf(index));

const configOf = (objects: number) => ({
  Bronze: { Secret: 'lake', Container: 'bronze' },
  Events: { EventHub: { Secret: 'hub' } },
  Defaults: { ConnectionType: 'azblob', KeyvaultSecretConnectionstring: 'storage', SourceFilter: 'csv$' },
  Connections: containers.map((name) => ({ ConnectionName: name, Container: name })),
  Objects: Array.from({ length: objects }, (_, object) => ({
    Connection: containerOf(object),
    SourceTable: `o${object}`,
    SourceFolder: `o${object}`,
    PullMode: isSnapshot(object) ? 'snapshot' : 'incremental',
  })),
});

/** A proxy to Azurite that can be shut off for a while, including its open connections. */
async function startWay({ url, connectionString }: Blobs) {
  const open = (port: number) =>
    listening(
      createServer((client) => {
        const service = connect(Number(new URL(url).port), LOOPBACK.host);
        client.on('error', () => undefined).on('close', () => service.destroy());
        client.pipe(service.on('error', () => client.destroy())).pipe(client);
      }).listen({ ...LOOPBACK, port }),
    );
  let way = await open(0);
  return {
    connectionString: connectionString.replace(new URL(url).host, `${LOOPBACK.host}:${way.port}`),
    async cutFor(seconds: number) {
      await way.stop();
      await sleep(seconds * 1000);
      way = await open(way.port);
    },
    stop: () => way.stop(),
  };
}

/** In each round every object gets one delivery, announced by its share of the events. Midway, bronze is cut off. */
export const soak: Line = async (trial) => {
  const [events, objects] = [trial.scaled(200_000, 100), trial.scaled(1000, CONNECTIONS)];
  const [seconds, outageSeconds] = [trial.scaled(300, 30), trial.scaled(60, 15)];
  const deliveries = objects * ROUNDS;

  const [sources, lake] = [await startBlobs(trial), await startBlobs(trial)];
  const [hub, way] = [trial.keep(await startHub({ partitions: 4 })), trial.keep(await startWay(lake))];
  for (const container of containers) await sources.service.createContainer(container);
  const cwd = trial.project(configOf(objects));
  const state = join(cwd, '.landfall');
  const env = { ...sources.env, LANDFALL_SECRET_LAKE: way.connectionString, LANDFALL_SECRET_HUB: hub.connectionString };
  const processor = trial.keep(startProcessor({ cwd, env }));

  /** By ETag: every incremental file, and each snapshot's last. */
  const due = new Map<string, string>();
  let sent = 0;

  async function deliver(delivery: number): Promise<void> {
    const [object, round] = [delivery % objects, Math.floor(delivery / objects)];
    const container = containerOf(object);
    const name = `o${object}/${isSnapshot(object) ? 'all' : round}.csv`;
    const content = `${name} of round ${round}`;
    const blob = sources.service.getContainerClient(container).getBlockBlobClient(name);
    const etag = (await blob.upload(content, content.length)).etag!.replaceAll('"', '');
    if (!isSnapshot(object) || round === ROUNDS - 1) due.set(`o${object} ${etag}`, content);
    for (; sent < (events * (delivery + 1)) / deliveries; sent++) hub.send([blobEvent({ container, name, etag })]);
  }

  const reports = (state: string) =>
    processor.actions.filter((each) => each.type === 'report' && each.state === state).length;

  function isDrained(): boolean {
    const pulls = processor.actions.filter((action) => action.type === 'pull');
    const pulled = new Set(pulls.flatMap(({ object, files }) => files.map(({ etag }) => `${object} ${etag}`)));
    const isPulled = [...due.keys()].every((key) => pulled.has(key));
    return isPulled && reports('firing') === reports('resolved') && acknowledgedMessages(state) === sent;
  }

  await processor.until(() => processor.actions.length >= objects);
  const startMs = Date.now();
  async function deliverEach(first: number, end: number): Promise<void> {
    for (let delivery = first; delivery < end; delivery++) {
      await sleep(Math.max(startMs + (delivery * seconds * 1000) / deliveries - Date.now(), 0));
      await deliver(delivery);
    }
  }

  const cutAt = Math.round((deliveries * (1 - outageSeconds / seconds)) / 2);
  await deliverEach(0, cutAt);
  const before = await processor.usage({ collect: true });
  await Promise.all([way.cutFor(outageSeconds), deliverEach(cutAt, deliveries)]);
  await processor.until(isDrained, 1000);
  const drainedSeconds = (Date.now() - startMs) / 1000;
  const after = await processor.usage({ collect: true });
  await processor.stop();

  const { contents, strays } = await readBronze(lake.service.getContainerClient('bronze'));
  const landed = new Set(contents);
  expectCount('events recorded', recordedEvents(state), events);
  expectCount('files missing', [...due.values()].filter((content) => !landed.has(content)).length, 0);
  expectCount('files landed twice', contents.length - landed.size, 0);
  expectCount('stray files', strays, 0);
  const inUse = `${short(after.liveMb)} against ${short(before.liveMb)} MB`;
  return [
    { what: `${events} events and ${landed.size} files, none lost or doubled, in`, value: drainedSeconds, unit: 's' },
    {
      what: `reports raised by ${outageSeconds} s without bronze, and resolved`,
      value: reports('firing'),
      unit: '',
      atLeast: 1,
    },
    { what: 'peak memory', value: after.peakMb, unit: 'MB', atMost: 300 },
    {
      what: 'memory in use at the end, against before the outage',
      value: after.liveMb / before.liveMb,
      unit: '×',
      atMost: 1.15,
      detail: inUse,
    },
  ];
};
