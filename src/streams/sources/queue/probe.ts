import type { QueueClient } from '@azure/storage-queue';
import type { QueueSettings } from '../../../core/model/settings.js';
import { ACCESS_REFUSED, isRefusal, NETWORK_FAILURE, statusOf } from '../../../storage/azureErrors.js';
import { PROBE_TIMEOUT_MS, withTimeout } from '../../../timeout.js';
import type { SourceProbe } from '../eventSource.js';

const NO_SUCH_MESSAGE = '00000000-0000-0000-0000-000000000000';

const tryQueue = (open: () => Promise<QueueClient>): Promise<string> =>
  withTimeout(PROBE_TIMEOUT_MS, async ({ signal: abortSignal }) => {
    const client = await open();
    const { peekedMessageItems } = await client.peekMessages({ abortSignal });
    // Receiving would hide a message from the processor. Deleting needs the same right, and this one does not exist.
    await client.deleteMessage(NO_SUCH_MESSAGE, 'AAAA', { abortSignal }).catch((error: unknown) => {
      if (isRefusal(error) || ![400, 404].includes(statusOf(error) ?? 0)) throw error;
    });
    return `messages can be read and deleted; ${peekedMessageItems.length > 0 ? 'some are waiting' : 'it is empty'}`;
  });

function hintFor({ access }: QueueSettings, failure: string): string {
  if (ACCESS_REFUSED.test(failure)) {
    return 'secret' in access
      ? 'Put a current connection string in the secret. A SAS needs the rights to read and process.'
      : 'Give the identity the role "Storage Queue Data Message Processor" on the queue.';
  }
  if (failure.includes('QueueNotFound')) return 'Create the queue, or correct its name in Events.Queue.';
  return `Check Events.Queue${NETWORK_FAILURE.test(failure) ? ', and that DNS and the firewall let this machine reach it' : ''}.`;
}

export const queueProbe = (queue: QueueSettings, open: () => Promise<QueueClient>): SourceProbe => ({
  target:
    'secret' in queue.access ? `${queue.name} (secret ${queue.access.secret})` : `${queue.access.url}/${queue.name}`,
  run: () => tryQueue(open),
  hint: (failure) => hintFor(queue, failure),
});
