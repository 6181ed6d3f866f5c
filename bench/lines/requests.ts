import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../../src/core/util/statistics.js';
import { upload } from '../../test/standins/events.js';
import { startHub } from '../../test/standins/hub.js';
import { startBlobs } from '../harness/blobs.js';
import { startCountingProxy, type StorageRequest } from '../harness/countingProxy.js';
import { startDelayProxy } from '../harness/delayProxy.js';
import { OBJECTS_PER_FOLDER, pathOf, tables } from '../harness/eventLogs.js';
import { short, type Figure } from '../harness/figures.js';
import { startQuietProcessor } from '../harness/quietProcessor.js';
import { expectCount, type Line, type Trial } from '../harness/trial.js';

const PARTITIONS = 4;
/** Long enough for the event log's next write, so that no two deliveries share one. */
const AFTERMATH_MS = 1500;
/** An hour then takes 15 s. */
const SPEED_UP = 240;
const ROUND_TRIP_MS = 20;
const DEFAULTS = { tickSeconds: 60, reconcileMinutes: 15 };

/** The SDK renews its claims on partitions on its own timer, regardless of deliveries. */
const isClaim = ({ container, path }: StorageRequest) => container === 'state' && /\/ownership(\/|$)/.test(path);

function counted(requests: StorageRequest[], times: number) {
  const groups = new Map<string, number>();
  for (const { container, kind } of requests) {
    const group = `${container === 'inbox' ? 'source' : container} ${kind}`;
    groups.set(group, (groups.get(group) ?? 0) + times);
  }
  const detail = [...groups]
    .map(([group, amount]) => `${group} ${short(amount)}`)
    .sort()
    .join(', ');
  return { value: requests.length * times, unit: 'requests', detail };
}

/** A processor that reaches its source, bronze and State through the proxy. */
async function startCounted(trial: Trial, objects: number, settings: object, roundTripMs = 0) {
  const blobs = await startBlobs(trial);
  const [proxy, hub] = [
    trial.keep(await startCountingProxy(blobs)),
    trial.keep(await startHub({ partitions: PARTITIONS })),
  ];
  const main = {
    Bronze: { Secret: 'storage', Container: 'bronze' },
    State: { Secret: 'storage', Container: 'state' },
    Events: { EventHub: { Secret: 'hub' } },
    ...settings,
  };
  const delay = roundTripMs > 0 ? trial.keep(await startDelayProxy(proxy.url, roundTripMs)) : undefined;
  const storage = delay?.through(proxy.connectionString) ?? proxy.connectionString;
  const env = { LANDFALL_SECRET_STORAGE: storage, LANDFALL_SECRET_HUB: hub.connectionString };
  const processor = await startQuietProcessor(trial, blobs, objects, main, env);
  await processor.joinHub(PARTITIONS);

  /** Returns the file's event, which is not sent yet. */
  const put = (path: string, content = `${path} ${Date.now()}`) => upload(blobs.service, 'inbox', path, content);
  return { proxy, hub, processor, put };
}

export const deliveryRequests: Line = async (trial) => {
  const modes = ['snapshot', 'incremental'];
  const { proxy, hub, processor, put } = await startCounted(trial, modes.length, {
    TickSeconds: 86_400,
    Defaults: { WindowQuietSeconds: 0.2 },
    Objects: tables(modes.length).map((table, object) => ({ ...table, PullMode: modes[object] })),
  });
  const deliveries = trial.scaled(10, 2);
  const figures: Figure[] = [];
  const listings: StorageRequest[] = [];
  for (const [object, mode] of modes.entries()) {
    const deliver = async (version: number) => {
      const event = await put(pathOf(object, mode === 'snapshot' ? 0 : version));
      await processor.secondsToLand(`table${object}`, () => hub.send([event]));
      await sleep(AFTERMATH_MS);
    };
    // The first delivery creates bronze's container.
    await deliver(0);
    const requests = await proxy.during(async () => {
      for (let version = 1; version <= deliveries; version++) await deliver(version);
    });
    figures.push({
      what: `one small file, ${mode}`,
      ...counted(
        requests.filter((each) => !isClaim(each)),
        1 / deliveries,
      ),
    });
    listings.push(...requests.filter(({ container, kind }) => container === 'inbox' && kind === 'list'));
  }
  const wide = listings.filter(({ path }) => !path.includes('/table')).length;
  const detail = `of ${listings.length}`;
  return [
    ...figures,
    { what: "listings not narrowed to the filter's prefix", value: wide, unit: '', atMost: 0, detail },
  ];
};

const ROWS = 100;
const smallCsv = (version: number) =>
  `id,name,amount\n${Array.from({ length: ROWS }, (_, row) => `${version * ROWS + row},name ${row},${row}.50\n`).join('')}`;

/** The event log and the hub's checkpoints are written when the event comes, and no delivery waits for them. */
const isOfDelivery = ({ container, path }: StorageRequest) => container !== 'state' || path.startsWith('ledger/');

export const deliveryToTable: Line = async (trial) => {
  const modes = ['snapshot', 'incremental'];
  const settings = {
    TickSeconds: 86_400,
    Defaults: { WindowQuietSeconds: 0.2, LoadTable: true },
    Objects: tables(modes.length).map((table, object) => ({ ...table, PullMode: modes[object] })),
  };
  const { proxy, hub, processor, put } = await startCounted(trial, modes.length, settings, ROUND_TRIP_MS);
  const figures: Figure[] = [];
  for (const [object, mode] of modes.entries()) {
    async function deliver(version: number) {
      const event = await put(pathOf(object, mode === 'snapshot' ? 0 : version), smallCsv(version));
      const first = processor.actions.length;
      const loaded = () => processor.actions.slice(first).find((action) => action.type === 'load');
      const all = await proxy.during(async () => {
        hub.send([event]);
        await processor.until(loaded);
        await sleep(AFTERMATH_MS / 3);
      });
      const [load, requests] = [loaded()!, all.filter(isOfDelivery)];
      expectCount('rows', load.rows, ROWS);
      // The quiet period ends when the check sends its first request.
      const startMs = requests[0]!.atMs - ROUND_TRIP_MS / 2;
      const commit = requests.find(({ kind, path }) => kind === 'write' && /_delta_log\/\d+\.json$/.test(path))!;
      const secondsUntil = (ms: number) => (ms - startMs) / 1000;
      return {
        requests,
        committed: secondsUntil(commit.atMs + ROUND_TRIP_MS / 2),
        printed: secondsUntil(load.printedMs),
      };
    }
    // These create the table, and make the checks that a process makes only once.
    for (const version of [0, 1]) await deliver(version);
    // Ten loads include one checkpoint of the table's log.
    const runs = [];
    for (let version = 2; version < 2 + trial.scaled(10, 2); version++) runs.push(await deliver(version));
    const what = `${ROWS} rows, ${mode}, with every store ${ROUND_TRIP_MS} ms away`;
    const requests = runs.flatMap((run) => run.requests);
    figures.push(
      { what, ...counted(requests, 1 / runs.length), atMost: 18 },
      {
        what: 'from the end of the quiet period to rows in the table',
        value: median(runs.map(({ committed }) => committed)),
        unit: 's',
        atMost: 0.3,
        detail: `the load is printed after ${short(median(runs.map(({ printed }) => printed)))} s`,
      },
    );
  }
  return figures;
};

export const idleRequests: Line = async (trial) => {
  const folders = trial.scaled(10);
  const objects = folders * OBJECTS_PER_FOLDER;
  const reconcileMinutes = DEFAULTS.reconcileMinutes / SPEED_UP;
  const { proxy } = await startCounted(trial, objects, {
    TickSeconds: DEFAULTS.tickSeconds / SPEED_UP,
    Objects: tables(objects).map((table) => ({ ...table, ReconcileMinutes: reconcileMinutes })),
  });
  const requests = await proxy.during(() => sleep(3_600_000 / SPEED_UP));
  const listings = requests.filter(({ container, kind }) => container === 'inbox' && kind === 'list').length;
  const perRound = listings / folders / (60 / DEFAULTS.reconcileMinutes);
  return [
    {
      what: `an idle hour of ${objects} objects`,
      ...counted(
        requests.filter((each) => !isClaim(each)),
        1,
      ),
    },
    { what: `and of the claims on ${PARTITIONS} partitions`, ...counted(requests.filter(isClaim), SPEED_UP) },
    // A round of listings can span the start or end of the hour, and then counts as an extra round.
    {
      what: `listings to a round of a folder of ${OBJECTS_PER_FOLDER} objects`,
      value: perRound,
      unit: '',
      atMost: 1.25,
    },
  ];
};
