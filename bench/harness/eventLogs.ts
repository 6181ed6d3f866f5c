import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectionTo } from './blobs.js';
import { gauged, MAIN } from './commands.js';
import { expectCount, type Trial } from './trial.js';

const DAY_MS = 86_400_000;
const START_MS = Date.parse('2026-01-01T00:00:00Z');

interface Workload {
  objects: number;
  days: number;
  /** Incremental objects get a new name every day. */
  mode?: 'snapshot' | 'incremental';
  /** No age limit is set, so deadlines are learned. */
  isLearned?: boolean;
}

/** As Event Grid sends it, with all the fields that Landfall does not read. */
export const blobCreated = (container: string, path: string, timeMs: number, serial: number, size: number) => ({
  topic:
    '/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/data/providers/Microsoft.Storage/storageAccounts/inbox',
  subject: `/blobServices/default/containers/${container}/blobs/${path}`,
  eventType: 'Microsoft.Storage.BlobCreated',
  eventTime: new Date(timeMs).toISOString().replace('Z', '0000Z'),
  id: `00000000-0000-0000-0000-${String(serial).padStart(12, '0')}`,
  data: {
    api: 'PutBlob',
    clientRequestId: `11111111-0000-0000-0000-${String(serial).padStart(12, '0')}`,
    requestId: `22222222-0000-0000-0000-${String(serial).padStart(12, '0')}`,
    eTag: `0x8D${serial.toString(16).toUpperCase().padStart(13, '0')}`,
    contentType: 'text/csv',
    contentLength: size,
    blobType: 'BlockBlob',
    url: `https://inbox.blob.core.windows.net/${container}/${path}`,
    sequencer: serial.toString(16).padStart(48, '0'),
    storageDiagnostics: { batchId: `33333333-0000-0000-0000-${String(serial).padStart(12, '0')}` },
  },
  dataVersion: '',
  metadataVersion: '1',
});

export const OBJECTS_PER_FOLDER = 10;

const supplierOf = (object: number) => `supplier${Math.floor(object / OBJECTS_PER_FOLDER)}`;

export const pathOf = (object: number, version = 0) => `${supplierOf(object)}/table${object}_${version}.csv`;

/** Objects of the connection `c`, which match the files of `pathOf`. */
export const tables = (objects: number) =>
  Array.from({ length: objects }, (_, object) => ({
    Connection: 'c',
    SourceFolder: supplierOf(object),
    SourceTable: `table${object}`,
    SourceFilter: `^table${object}_\\d+\\.csv$`,
  }));

/** A project whose objects each deliver once a day, and the log of those deliveries. */
export function writeWorkload(trial: Trial, { objects, days, mode = 'snapshot', isLearned }: Workload) {
  const cwd = trial.project({
    Defaults: { BronzeMaxFileAgeHours: isLearned ? undefined : 26, PullMode: mode },
    Connections: [connectionTo('inbox')],
    Objects: tables(objects),
  });
  const log = join(cwd, 'events.ndjson');
  for (let day = 0; day < days; day++) {
    const lines = Array.from({ length: objects }, (_, object) => {
      const path = pathOf(object, mode === 'snapshot' ? 0 : day);
      const timeMs = START_MS + day * DAY_MS + Math.floor((object * DAY_MS) / objects);
      return `${JSON.stringify(blobCreated('inbox', path, timeMs, day * objects + object, 1000 + day))}\n`;
    });
    appendFileSync(log, lines.join(''));
  }

  const events = objects * days;
  const replayOf = (file: string, output?: string, main = MAIN) =>
    gauged([main, 'replay', file, '--json', '--from', new Date(START_MS).toISOString()], { cwd, output });

  async function replay(main?: string) {
    const output = join(cwd, 'actions.ndjson');
    const run = await replayOf(log, output, main);
    expectCount('pulls', readFileSync(output, 'latin1').match(/^\{"type":"pull"/gm)?.length ?? 0, events);
    return run;
  }

  /** `logSeconds` excludes the time for an empty log: loading the program and the objects, and their first checks. */
  async function replayLessStart() {
    const [start, run] = [await replayOf('-'), await replay()];
    return { ...run, logSeconds: run.seconds - start.seconds };
  }

  return { cwd, log, events, replay, replayLessStart };
}
