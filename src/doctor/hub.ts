import type { EventHubConsumerClient } from '@azure/event-hubs';
import * as rx from 'rxjs';
import type { HubSettings } from '../core/model/settings.js';
import { LandfallError } from '../core/util/errors.js';
import { count } from '../core/util/text.js';
import { SECOND_MS } from '../core/util/time.js';
import type { Resources } from '../runtime/resources.js';
import { describeServiceError, serviceCodeOf } from '../storage/azureErrors.js';
import { openHub } from '../streams/sources/eventHub/client.js';
import { withTimeout } from '../timeout.js';
import { ANSWER_MS, type Probe } from './probe.js';

const FROM_THE_END = { startPosition: { offset: '@latest' }, maxWaitTimeInSeconds: 0.2, skipParsingBodyAsJson: true };

/**
 * Only a reader's link tries the consumer group and the right to receive. This one claims no ownership, so where a
 * processor holds the partition the hub turns it away, which proves as much.
 */
function tryToRead(client: EventHubConsumerClient, partitionId: string): rx.Observable<void> {
  return new rx.Observable((subscriber) => {
    const end = (error?: Error) => {
      if (error && serviceCodeOf(error) !== 'ReceiverDisconnectedError') subscriber.error(error);
      else subscriber.next();
      return Promise.resolve();
    };
    const reader = client.subscribe(partitionId, { processEvents: () => end(), processError: end }, FROM_THE_END);
    return () => void reader.close().catch(() => undefined);
  });
}

async function tryHub(resources: Resources, hub: HubSettings): Promise<string> {
  const client = await withTimeout(ANSWER_MS, openHub(hub, undefined, resources));
  try {
    const ids = await withTimeout(ANSWER_MS, client.getPartitionIds());
    await withTimeout(ANSWER_MS, rx.firstValueFrom(tryToRead(client, ids[0] ?? '0')));
    return `${count(ids.length, 'partition')}; the consumer group ${hub.consumerGroup} can be read`;
  } catch (error) {
    const code = serviceCodeOf(error);
    throw new LandfallError(`${describeServiceError(error)}${code ? ` (${code})` : ''}`);
  } finally {
    await withTimeout(SECOND_MS, client.close()).catch(() => undefined);
  }
}

export const hubProbe = (resources: Resources, hub: HubSettings): Probe => ({
  subject: 'hub',
  target: 'secret' in hub ? `${hub.name ?? 'Event Hub'} (secret ${hub.secret})` : `${hub.namespace}/${hub.name}`,
  auth: 'secret' in hub ? 'secret' : 'identity',
  run: () => tryHub(resources, hub),
});
