import { setTimeout as sleep } from 'node:timers/promises';
import { upload } from '../../test/standins/events.js';
import { startHub } from '../../test/standins/hub.js';
import { startBlobs } from '../harness/blobs.js';
import { startCountingProxy, type StorageRequest } from '../harness/countingProxy.js';
import { OBJECTS_PER_FOLDER, pathOf, tables } from '../harness/eventLogs.js';
import { short, type Figure } from '../harness/figures.js';
import { startQuietProcessor } from '../harness/quietProcessor.js';
import type { Line, Trial } from '../harness/trial.js';

const PARTITIONS = 4;
/** Long enough for the event log's next write, so that no two deliveries share one. */
const AFTERMATH_MS = 1500;
/** An hour then takes 15 s. */
const SPEED_UP = 240;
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
async function startCounted(trial: Trial, objects: number, settings: object) {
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
  const env = { LANDFALL_SECRET_STORAGE: proxy.connectionString, LANDFALL_SECRET_HUB: hub.connectionString };
  const processor = await startQuietProcessor(trial, blobs, objects, main, env);
  await processor.joinHub(PARTITIONS);

  /** Returns the file's event, which is not sent yet. */
  const put = (path: string) => upload(blobs.service, 'inbox', path, `${path} ${Date.now()}`);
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
