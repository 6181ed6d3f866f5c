import type { DequeuedMessageItem, QueueClient } from '@azure/storage-queue';
import * as rx from 'rxjs';
import { messageOf, type Message } from '../../../core/events/message.js';
import type { Logger } from '../../../core/model/ports.js';
import { backoffMs } from '../../../core/util/backoff.js';
import { SECOND_MS } from '../../../core/util/time.js';
import { describeServiceError, serviceCauseOf, statusOf } from '../../../storage/azureErrors.js';
import { REQUEST_TIMEOUT_MS, withTimeout } from '../../../timeout.js';
import type { Backpressure, Connector, EventBatch } from '../eventSource.js';

/** The service's limit. */
const MESSAGES_AT_ONCE = 32;
/** A message that is not deleted by then comes again, to any replica. */
const VISIBILITY_SECONDS = 30;
/** The event log writes about once a second, so this bounds the rate at some 500 events a second. */
const MAX_OPEN_BATCHES = 16;
const MAX_RECEIVES = 5;
const IDLE = { firstMs: 100, longestMs: 5 * SECOND_MS };
const FAILING = { firstMs: SECOND_MS, longestMs: 30 * SECOND_MS };
const COUNT_EVERY_MS = 30 * SECOND_MS;
const CLOSE_MS = 5 * SECOND_MS;

/** Event Grid writes base64. Other writers send the JSON itself. */
function messageIn({ messageId, messageText: text, dequeueCount }: DequeuedMessageItem): Message {
  const origin = `queue:${messageId}`;
  const plain = messageOf(text, origin);
  const message = 'problem' in plain ? messageOf(Buffer.from(text, 'base64'), origin) : plain;
  if ('problem' in message) return { ...message, text };
  // It may be what keeps stopping the process. The next listing finds its file.
  const problem = `the message was received ${dequeueCount} times, and never deleted`;
  return dequeueCount > MAX_RECEIVES ? { problem, text: message.text, origin } : message;
}

/** Polls a queue, and deletes each message once it is acknowledged. */
export class QueueReader {
  /** Why the last request failed. Unset once one has succeeded. */
  problem?: string = 'it has not answered yet';
  /** The messages in the queue, if the credentials may count them. */
  length?: number;
  /** The cause of the failure that was logged last, so that a repeat is not. */
  private loggedCause?: string;
  private client?: Promise<QueueClient>;
  private readonly openBatches = new rx.BehaviorSubject(0);
  private readonly deletions = new Set<Promise<unknown>>();

  constructor(
    private readonly connection: Connector<QueueClient>,
    private readonly log: Backpressure,
    private readonly logger: Logger,
  ) {}

  /** It never errors or completes. */
  readonly batches: rx.Observable<EventBatch> = rx.defer(() => rx.merge(this.received(), this.counting()));

  async closed(): Promise<void> {
    await withTimeout(CLOSE_MS, Promise.all(this.deletions), { onTimeout: () => undefined });
  }

  private received(): rx.Observable<EventBatch> {
    let emptyPolls = 0;
    // Each receive counts against a message, so none is made while it could not be recorded.
    const poll = rx
      .defer(() => this.log.room())
      .pipe(
        rx.switchMap(() => this.openBatches.pipe(rx.first((open) => open < MAX_OPEN_BATCHES))),
        rx.switchMap(() => (this.log.problem === undefined ? this.receive() : rx.of([]))),
        rx.tap((items) => (emptyPolls = items.length > 0 ? 0 : emptyPolls + 1)),
      );
    return poll.pipe(
      rx.repeat({ delay: () => rx.timer(emptyPolls > 0 ? backoffMs(emptyPolls, IDLE) : 0) }),
      rx.retry({
        resetOnSuccess: true,
        delay: (error, failures) => {
          this.fail(error);
          return rx.timer(backoffMs(failures, FAILING));
        },
      }),
      rx.filter((items) => items.length > 0),
      rx.map((items) => this.batchOf(items)),
    );
  }

  private receive(): rx.Observable<DequeuedMessageItem[]> {
    const options = { numberOfMessages: MESSAGES_AT_ONCE, visibilityTimeout: VISIBILITY_SECONDS };
    return rx.from(this.request((client, abortSignal) => client.receiveMessages({ ...options, abortSignal }))).pipe(
      rx.map(({ receivedMessageItems }) => receivedMessageItems),
      rx.tap(() => {
        if (this.problem !== undefined) this.logger.info({}, 'Reading the queue.');
        this.problem = this.loggedCause = undefined;
      }),
    );
  }

  private counting(): rx.Observable<never> {
    const count = () =>
      this.request((client, abortSignal) => client.getProperties({ abortSignal })).then(
        ({ approximateMessagesCount }) => (this.length = approximateMessagesCount),
        () => (this.length = undefined),
      );
    return rx.timer(0, COUNT_EVERY_MS).pipe(rx.exhaustMap(count), rx.ignoreElements());
  }

  private batchOf(items: readonly DequeuedMessageItem[]): EventBatch {
    this.openBatches.next(this.openBatches.value + 1);
    const acknowledge = () => {
      const deletion = this.delete(items).finally(() => {
        this.deletions.delete(deletion);
        this.openBatches.next(this.openBatches.value - 1);
      });
      this.deletions.add(deletion);
    };
    return { messages: items.map(messageIn), acknowledge };
  }

  private async delete(items: readonly DequeuedMessageItem[]): Promise<void> {
    const results = await Promise.allSettled(
      items.map(({ messageId, popReceipt }) =>
        this.request((client, abortSignal) => client.deleteMessage(messageId, popReceipt, { abortSignal })),
      ),
    );
    // With 400 or 404, another replica has received it since, and deletes it.
    const [error] = results.flatMap((result) =>
      result.status === 'rejected' && ![400, 404].includes(statusOf(result.reason) ?? 0)
        ? [result.reason as unknown]
        : [],
    );
    if (error) this.logger.warn({}, `Cannot delete a message, so it will come again: ${describeServiceError(error)}`);
  }

  private request<T>(send: (client: QueueClient, signal: AbortSignal) => Promise<T>): Promise<T> {
    return withTimeout(REQUEST_TIMEOUT_MS, async ({ signal }) =>
      send(await (this.client ??= this.connection.open()), signal),
    );
  }

  private fail(error: unknown): void {
    const cause = serviceCauseOf(error) ?? 'unknown';
    this.problem = describeServiceError(error);
    if (cause !== this.loggedCause) this.logger.warn({}, `Cannot read the queue: ${this.problem}`);
    this.loggedCause = cause;
    this.client = undefined;
    this.connection.forgetCredentials();
  }
}
