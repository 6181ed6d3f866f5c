import type { EventHubConsumerClient } from '@azure/event-hubs';
import * as rx from 'rxjs';
import type { HubSettings } from '../../../core/model/settings.js';
import { LandfallError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/text.js';
import { SECOND_MS } from '../../../core/util/time.js';
import { ACCESS_REFUSED, describeServiceError, NETWORK_FAILURE, serviceCodeOf } from '../../../storage/azureErrors.js';
import { PROBE_TIMEOUT_MS, withTimeout } from '../../../timeout.js';
import type { SourceProbe } from '../eventSource.js';
import { openHub, type HubAccess } from './client.js';

const FROM_THE_END = { startPosition: { offset: '@latest' }, maxWaitTimeInSeconds: 0.2, skipParsingBodyAsJson: true };

/**
 * Only a receiver tests the consumer group and the right to receive. This one claims no ownership, so the hub disconnects
 * it if a processor holds the partition, which proves the same.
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

async function tryHub(hub: HubSettings, access: HubAccess): Promise<string> {
  const client = await withTimeout(PROBE_TIMEOUT_MS, openHub(hub, undefined, access));
  try {
    const ids = await withTimeout(PROBE_TIMEOUT_MS, client.getPartitionIds());
    await withTimeout(PROBE_TIMEOUT_MS, rx.firstValueFrom(tryToRead(client, ids[0] ?? '0')));
    return `${count(ids.length, 'partition')}; the consumer group ${hub.consumerGroup} can be read`;
  } catch (error) {
    const code = serviceCodeOf(error);
    throw new LandfallError(`${describeServiceError(error)}${code ? ` (${code})` : ''}`);
  } finally {
    await withTimeout(SECOND_MS, client.close()).catch(() => undefined);
  }
}

function hintFor(hub: HubSettings, failure: string): string {
  if (ACCESS_REFUSED.test(failure)) {
    return 'secret' in hub
      ? 'Put a current connection string with the Listen right in the secret.'
      : 'Give the identity the role "Azure Event Hubs Data Receiver" on the hub.';
  }
  if (/MessagingEntityNotFound|ServiceCommunicationError.*could not be found/.test(failure)) {
    return 'Create the hub and its consumer group, or correct Name and ConsumerGroup in Events.EventHub.';
  }
  return NETWORK_FAILURE.test(failure)
    ? 'Check Events.EventHub, and that DNS and the firewall let this machine reach it on port 5671.'
    : 'Check Events.EventHub.';
}

export const hubProbe = (hub: HubSettings, access: HubAccess): SourceProbe => ({
  target: 'secret' in hub ? `${hub.name ?? 'Event Hub'} (secret ${hub.secret})` : `${hub.namespace}/${hub.name}`,
  run: () => tryHub(hub, access),
  hint: (failure) => hintFor(hub, failure),
});
