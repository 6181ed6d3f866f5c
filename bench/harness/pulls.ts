import { statSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '../../src/core/util/statistics.js';
import { filesIn } from '../../test/support/project.js';
import { connectionTo, type Blobs } from './blobs.js';
import { gauged, MAIN } from './commands.js';
import { startDelayProxy } from './delayProxy.js';
import { expectCount, remove, type Trial } from './trial.js';

const ROUND_TRIP_MS = 20;

const projectFor = (trial: Trial, Bronze: unknown, main = {}) =>
  trial.project({
    Bronze,
    Connections: [connectionTo('inbox')],
    Objects: [{ Connection: 'c', SourceTable: 'parts', SourceFilter: 'csv$' }],
    ...main,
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
    rclone: (folder = trial.folder()) => checked(folder, blobs.rclone('inbox', folder)),
  });
}

/** The same to an empty container, with a network's delay on every request. */
export async function copyToBlobs(trial: Trial, blobs: Blobs, bytes: number) {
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
  const env = { LANDFALL_SECRET_STORAGE: proxy.through(blobs.connectionString) };
  const bronze = { Secret: 'storage', Container: 'bronze' };
  const flags = ['--transfers', '64', '--disable', 'copy'];
  return trial.paired({
    ours: () => checked(() => gauged([MAIN, 'pull', '--json'], { cwd: projectFor(trial, bronze), env })),
    rclone: () => checked(() => blobs.rclone('inbox', ':azureblob:bronze', { flags, url: proxy.through(blobs.url) })),
  });
}
