import { connectionTo, type Blobs } from './blobs.js';
import { tables } from './eventLogs.js';
import { startProcessor } from './processor.js';
import type { Trial } from './trial.js';

/** An idle processor, which has checked each of its objects once and found the container `inbox` empty. */
export async function startQuietProcessor(trial: Trial, blobs: Blobs, objects: number, main: object, env = {}) {
  await blobs.service.getContainerClient('inbox').createIfNotExists();
  const cwd = trial.project({
    Bronze: 'lake',
    Http: { Port: 0 },
    Connections: [{ ...connectionTo('inbox'), ReconcileMinutes: 'off' }],
    Objects: tables(objects),
    ...main,
  });
  const processor = trial.keep(startProcessor({ cwd, env: { ...blobs.env, ...env } }));
  await processor.until(() => processor.actions.length >= objects);
  await processor.rest();
  return { ...processor, cwd };
}
