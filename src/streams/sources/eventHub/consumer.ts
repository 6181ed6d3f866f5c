import type { EventHubConsumerClient, PartitionContext, ReceivedEventData, Subscription } from '@azure/event-hubs';
import * as rx from 'rxjs';
import { messageOf } from '../../../core/events/message.js';
import type { Logger } from '../../../core/model/ports.js';
import type { ObjectOrGroup } from '../../../core/model/settings.js';
import { backoffMs } from '../../../core/util/backoff.js';
import { describeError, LandfallError } from '../../../core/util/errors.js';
import { stableHash } from '../../../core/util/text.js';
import { MINUTE_MS, SECOND_MS } from '../../../core/util/time.js';
import { withTimeout } from '../../../timeout.js';
import type { Backpressure, Connector, EventBatch, SourceOwnership } from '../eventSource.js';
import { askWithin } from './client.js';
import { PartitionProgress } from './partitionProgress.js';

const SUBSCRIPTION = {
  startPosition: { offset: '-1' },
  skipParsingBodyAsJson: true,
  // Small batches are cheap to garbage-collect, and the prefetch keeps the hub sending while one is processed.
  maxBatchSize: 100,
  prefetchCount: 1000,
  maxWaitTimeInSeconds: 2,
};
const ANSWER_MS = 30 * SECOND_MS;
const LONGEST_RECONNECT_MS = 30 * SECOND_MS;
/** How long partitions are kept for their last checkpoints, which save the next owner some reading. */
const HAND_OVER_MS = 2 * SECOND_MS;

const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

const propertiesOf = (client: EventHubConsumerClient, partitionId: string) =>
  askWithin(ANSWER_MS, (options) => client.getPartitionProperties(partitionId, options));

/** Reads an Event Hub. It reconnects forever, and meanwhile listings find the files. */
export class HubConsumer implements SourceOwnership {
  /** Emits when a partition begins to deliver. */
  readonly gained = new rx.Subject<string>();
  readonly batches: rx.Observable<EventBatch>;
  readonly partitions = new Map<string, PartitionProgress>();
  private partitionIds: string[] = [];
  private lastErrorMs = -Infinity;
  private closing: Promise<unknown> = Promise.resolve();
  private failures = 0;

  constructor(
    private readonly connector: Connector<EventHubConsumerClient>,
    private readonly log: Backpressure,
    private readonly logger: Logger,
    private readonly probeMs = 20 * SECOND_MS,
  ) {
    this.batches = rx
      .defer(() => this.closing.then(() => log.room()).then(() => connector.open()))
      .pipe(
        rx.switchMap((client) => this.session(client)),
        rx.retry({ delay: (error) => this.backOff(error) }),
      );
  }

  get isConnected(): boolean {
    const delivers = [...this.partitions.values()].some((partition) => partition.isDelivering);
    return this.partitionIds.length > 0 && (delivers || !this.isFailing);
  }

  private get isFailing(): boolean {
    return Date.now() - this.lastErrorMs < MINUTE_MS;
  }

  /** While the hub is failing, ownership is unreliable, so every replica watches all objects. */
  owns(object: ObjectOrGroup): boolean {
    const partitionId = this.partitionIds[stableHash(object.id) % this.partitionIds.length];
    return partitionId === undefined || this.isFailing || this.partitions.get(partitionId)?.isDelivering === true;
  }

  /** Resolves once an unsubscribed source has written its last checkpoints and given up its partitions. */
  async closed(): Promise<void> {
    await this.closing;
  }

  private backOff(error: unknown): rx.Observable<unknown> {
    this.partitionIds = [];
    this.connector.forgetCredentials();
    this.logger.error({ attempt: ++this.failures }, `Event Hubs: ${describeError(error)}. Connecting again.`);
    return rx.timer(backoffMs(this.failures, { longestMs: LONGEST_RECONNECT_MS }));
  }

  private session(client: EventHubConsumerClient): rx.Observable<EventBatch> {
    return new rx.Observable((subscriber) => {
      const probes = rx.timer(0, this.probeMs).pipe(rx.exhaustMap(() => this.probe(client)));
      subscriber.add(probes.subscribe({ error: (error: unknown) => subscriber.error(error) }));
      const subscription = this.subscribe(client, subscriber);
      return () => {
        const acknowledged = Promise.all([...this.partitions.values()].map((partition) => partition.acknowledged));
        this.partitions.clear();
        this.closing = withTimeout(HAND_OVER_MS, acknowledged, { onTimeout: () => undefined })
          .then(() => subscription.close())
          .finally(() => client.close())
          .catch((error: unknown) => this.logger.debug({}, `Event Hubs, on closing: ${describeError(error)}`))
          .then(() => acknowledged);
      };
    });
  }

  private subscribe(client: EventHubConsumerClient, subscriber: rx.Subscriber<EventBatch>): Subscription {
    const whileOpen =
      <Arguments extends unknown[]>(handle: (...given: Arguments) => unknown) =>
      async (...given: Arguments) => {
        if (!subscriber.closed) await handle(...given);
      };
    return client.subscribe(
      {
        processInitialize: whileOpen(({ partitionId }) => this.begin(client, partitionId)),
        processClose: whileOpen((reason: string, { partitionId }) => {
          // The SDK has given up on it, and would leave it unread until the claim on it expired.
          if (reason === 'Shutdown') subscriber.error(new LandfallError(`partition ${partitionId} was closed`));
          else if (this.partitions.delete(partitionId))
            this.logger.info({ partition: partitionId }, 'Another replica has taken a partition over.');
        }),
        processEvents: whileOpen((events, context) => this.receive(events, context, subscriber)),
        processError: whileOpen((error, { partitionId }) => {
          if (codeOf(error) === 'UnauthorizedError') subscriber.error(error);
          else if (codeOf(error) !== 'ReceiverDisconnectedError') {
            this.lastErrorMs = Date.now();
            this.logger.warn({ partition: partitionId || undefined }, `Event Hubs: ${describeError(error)}`);
          }
        }),
      },
      SUBSCRIPTION,
    );
  }

  private async begin(client: EventHubConsumerClient, partitionId: string): Promise<void> {
    const partition = new PartitionProgress();
    this.partitions.set(partitionId, partition);
    // The listing that follows finds what came before now. This first probe lets a later stall be detected.
    const properties = await propertiesOf(client, partitionId).catch(() => undefined);
    if (properties) partition.probe(properties.lastEnqueuedSequenceNumber);
  }

  /** Must not throw: the SDK would skip the batch, or replay it forever. */
  private async receive(events: ReceivedEventData[], context: PartitionContext, subscriber: rx.Subscriber<EventBatch>) {
    const partition = this.partitions.get(context.partitionId);
    if (!partition) return;
    if (!partition.isDelivering) {
      partition.isDelivering = true;
      this.logger.info({ partition: context.partitionId }, 'Reading a partition of the Event Hub.');
      this.gained.next(context.partitionId);
    }
    const last = events.at(-1);
    if (!last) return;
    this.failures = 0;
    const messages = events.map(({ body, sequenceNumber }) =>
      messageOf(body ?? '', `hub:${context.partitionId}:${sequenceNumber}`),
    );
    const acknowledge = partition.received(last.sequenceNumber, () =>
      context.updateCheckpoint(last).catch((error: unknown) => {
        this.logger.warn({ partition: context.partitionId }, `Cannot write a checkpoint: ${describeError(error)}`);
      }),
    );
    subscriber.next({ messages, acknowledge });
    await partition.pausedUntil(this.log.room());
  }

  /** A partition can stall without an error. Only the hub's last sequence number shows it. */
  private async probe(client: EventHubConsumerClient): Promise<void> {
    this.partitionIds = (await askWithin(ANSWER_MS, (options) => client.getPartitionIds(options))).sort();
    for (const [partitionId, partition] of this.partitions) {
      const { lastEnqueuedSequenceNumber } = await propertiesOf(client, partitionId);
      const health = partition.probe(lastEnqueuedSequenceNumber);
      if (health === 'stalled') throw new LandfallError(`partition ${partitionId} has events that it does not deliver`);
      // The SDK goes on fetching for a paused reader, the more the longer it has been idle, and keeps it all in memory.
      if (health === 'blocked') throw new LandfallError('no event is read while the event log has no room');
    }
  }
}
