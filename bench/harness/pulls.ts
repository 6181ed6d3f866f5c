import { statSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '../../src/core/util/statistics.js';
import { filesIn } from '../../test/support/project.js';
import { connectionTo, type Blobs } from './blobs.js';
import { gauged, MAIN } from './commands.js';
import { startDelayProxy } from './delayProxy.js';
import { expectCount, remove, type Trial } from './trial.js';

export const ROUND_TRIP_MS = 20;

/** A source as each of the two programs reaches it. */
interface Inbox {
  connection: object;
  env?: Record<string, string>;
  remote: string;
  flags?: string[];
}

const CONTAINER: Inbox = { connection: connectionTo('inbox'), remote: ':azureblob:inbox' };

const projectFor = (trial: Trial, Bronze: unknown, { connection } = CONTAINER) =>
  trial.project({
    Bronze,
    Connections: [connection],
    Objects: [{ Connection: 'c', SourceTable: 'parts', SourceFilter: 'csv$' }],
  });

/** Copies the container `inbox` to an empty folder with `landfall pull` and with rclone, in turns. */
export function copyToFolder(trial: Trial, blobs: Blobs, bytes: number) {
  async function checked<T>(folder: string, copy: Promise<T>): Promise<T> {
    const run = await copy;
    const sizes = filesIn(folder).flatMap((path) => (path.endsWith('.csv') ? statSync(join(folder, path)).size : []));
    expectCount('bytes copied', sum(sizes), bytes);
    remove(folder);
    return run;
  }
  return trial.paired({
    ours(cwd = projectFor(trial, 'lake')) {
      return checked(cwd, gauged([MAIN, 'pull', '--json'], { cwd, env: blobs.env }));
    },
    rclone: (folder = trial.folder()) => checked(folder, blobs.rclone(CONTAINER.remote, folder)),
  });
}

/** The same to an empty container, with a network's delay on every request. */
export async function copyToBlobs(trial: Trial, blobs: Blobs, bytes: number, inbox = CONTAINER) {
  const proxy = trial.keep(await startDelayProxy(blobs.url, ROUND_TRIP_MS));
  async function checked<T>(copy: () => Promise<T>): Promise<T> {
    const { containerClient: bronze } = await blobs.service.createContainer('bronze');
    const run = await copy();
    let copied = 0;
    for await (const { name, properties } of bronze.listBlobsFlat())
      if (name.endsWith('.csv')) copied += properties.contentLength!;
    expectCount('bytes copied', copied, bytes);
    await bronze.delete();
    return run;
  }
  const env = { ...inbox.env, LANDFALL_SECRET_STORAGE: proxy.through(blobs.connectionString) };
  const bronze = { Secret: 'storage', Container: 'bronze' };
  const flags = ['--transfers', '64', '--disable', 'copy', ...(inbox.flags ?? [])];
  return trial.paired({
    ours: () => checked(() => gauged([MAIN, 'pull', '--json'], { cwd: projectFor(trial, bronze, inbox), env })),
    rclone: () =>
      checked(() => blobs.rclone(inbox.remote, ':azureblob:bronze', { flags, url: proxy.through(blobs.url) })),
  });
}
