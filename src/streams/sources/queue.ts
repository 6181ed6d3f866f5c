import { openService } from '../../storage/openService.js';
import type { EventSourceFactory } from './eventSource.js';
import { queueProbe } from './queue/probe.js';
import { QueueReader } from './queue/reader.js';

/** Event Grid's events from a Storage Queue. It has no partitions, so every replica watches every object. */
export const queueSource: EventSourceFactory = (deps) => {
  const { config, secrets, log, logger } = deps;
  const { queue } = config;
  if (!queue) return undefined;

  const open = async () => {
    const { QueueServiceClient } = await import('@azure/storage-queue');
    return (await openService(QueueServiceClient, queue.access, queue.name, deps)).getQueueClient(queue.name);
  };
  const names = 'secret' in queue.access ? [queue.access.secret] : [];
  const forgetCredentials = () => names.forEach((name) => secrets.forget(name));
  const reader = new QueueReader({ open, forgetCredentials }, log, logger);
  return {
    name: 'queue',
    announcesBlobs: true,
    batches: reader.batches,
    secrets: names,
    probe: queueProbe(queue, open),
    health: () => ({
      connected: reader.problem === undefined,
      problem: reader.problem === undefined ? undefined : 'The queue is not connected.',
      lags: reader.length === undefined ? [] : [['queue', reader.length]],
    }),
    closed: () => reader.closed(),
  };
};
