import type { Checkpoint, CheckpointStore, EventHubConsumerClient } from '@azure/event-hubs';
import type { Logger } from '../../../core/model/ports.js';
import type { HubSettings } from '../../../core/model/settings.js';
import { LandfallError } from '../../../core/util/errors.js';
import { SECOND_MS } from '../../../core/util/time.js';
import type { Credentials } from '../../../storage/identity.js';
import { REQUEST_TIMEOUT_MS, withTimeout } from '../../../timeout.js';

const CLIENT_OPTIONS = {
  loadBalancingOptions: {
    strategy: 'greedy' as const,
    updateIntervalInMs: 5 * SECOND_MS,
    partitionOwnershipExpirationIntervalInMs: 30 * SECOND_MS,
  },
  retryOptions: { maxRetries: 1, retryDelayInMs: SECOND_MS, timeoutInMs: 30 * SECOND_MS },
};

export interface HubAccess extends Credentials {
  logger: Logger;
  onCheckpointOutOfRange?: () => void;
}

type SdkRequest<T> = (options: { abortSignal: AbortSignal }) => Promise<T>;

export const askWithin = <T>(ms: number, request: SdkRequest<T>): Promise<T> =>
  withTimeout(ms, ({ signal }) => request({ abortSignal: signal }));

/** Leaves out a checkpoint that the partition no longer has: the SDK would fail on it forever. */
function inRangeOnly(store: CheckpointStore, client: () => EventHubConsumerClient, access: HubAccess): CheckpointStore {
  const logged = new Set<string>();
  const isInRange = async ({ partitionId, sequenceNumber }: Checkpoint) => {
    const properties = await client().getPartitionProperties(partitionId);
    const { beginningSequenceNumber: first, lastEnqueuedSequenceNumber: last, isEmpty } = properties;
    if (sequenceNumber >= (isEmpty ? last : first - 1) && sequenceNumber <= last) return true;
    if (logged.size < logged.add(`${partitionId}:${sequenceNumber}`).size) {
      const why = sequenceNumber > last ? 'the hub was probably recreated' : 'events expired before they were read';
      const message = `The checkpoint is outside its partition: ${why}. Reading from the start, and listing every source.`;
      access.logger.warn({ partition: partitionId, checkpoint: sequenceNumber, first, last }, message);
      access.onCheckpointOutOfRange?.();
    }
    return false;
  };
  // The SDK sets no limit, and one request that hangs would stop all load balancing or all acknowledging.
  const ask = <T>(request: SdkRequest<T>) => askWithin(REQUEST_TIMEOUT_MS, request);
  return {
    listOwnership: (namespace, hub, group) => ask((options) => store.listOwnership(namespace, hub, group, options)),
    claimOwnership: (claims) => ask((options) => store.claimOwnership(claims, options)),
    updateCheckpoint: (checkpoint) => ask((options) => store.updateCheckpoint(checkpoint, options)),
    listCheckpoints: async (namespace, hub, group) => {
      const checkpoints = await ask((options) => store.listCheckpoints(namespace, hub, group, options));
      const inRange = await Promise.all(checkpoints.map(isInRange));
      return checkpoints.filter((_, index) => inRange[index]);
    },
  };
}

/** With no `store`, the client takes no partition away from a running replica. */
export async function openHub(hub: HubSettings, store: CheckpointStore | undefined, access: HubAccess) {
  const sdk = await import('@azure/event-hubs');
  const rest = (store ? [inRangeOnly(store, () => client, access), CLIENT_OPTIONS] : [CLIENT_OPTIONS]) as [
    CheckpointStore,
    typeof CLIENT_OPTIONS,
  ];
  const bySecret = (name: string, connectionString: string) => {
    try {
      return hub.name === undefined
        ? new sdk.EventHubConsumerClient(hub.consumerGroup, connectionString, ...rest)
        : new sdk.EventHubConsumerClient(hub.consumerGroup, connectionString, hub.name, ...rest);
    } catch {
      // The SDK's own message quotes the secret.
      const wanted = 'an Event Hubs connection string whose EntityPath is the hub (or set Name, where it has none)';
      throw new LandfallError(`the secret "${name}" does not hold ${wanted}`);
    }
  };
  const client: EventHubConsumerClient =
    'secret' in hub
      ? bySecret(hub.secret, await access.secrets.read(hub.secret))
      : new sdk.EventHubConsumerClient(hub.consumerGroup, hub.namespace, hub.name, await access.credential(), ...rest);
  return client;
}
