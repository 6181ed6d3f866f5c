import * as rx from 'rxjs';
import type { Message } from '../../core/events/message.js';
import { SECOND_MS } from '../../core/util/time.js';
import type { Backpressure, EventBatch, EventSource, EventSourceFactory, SourceHealth } from './eventSource.js';

/** Even with the time for reading a key, this is well inside the 30 s that Event Grid waits. */
const TIMEOUT_MS = 15 * SECOND_MS;
const POLL_MS = 100;

type Receipt = 'recorded' | 'stopping' | 'unwritable';

/** The batches that Event Grid posts. */
export class WebhookSource implements EventSource {
  readonly name = 'webhook';
  readonly announcesBlobs = true;
  private readonly posted = new rx.Subject<EventBatch>();
  readonly batches = this.posted.asObservable();

  constructor(
    private readonly log: Backpressure,
    readonly secrets: readonly string[],
  ) {}

  /** It holds no connection, and a log that cannot be written is reported for all sources. */
  health(): SourceHealth {
    return {};
  }

  /** Hands a batch to the pipeline, and says whether it may be acknowledged. A duplicate does no harm. */
  receive(message: Message): Promise<Receipt> {
    // A batch that is refused must not queue behind the failing write, or memory would grow with every retry.
    if (this.log.problem !== undefined) return Promise.resolve('unwritable');
    const receipt = rx.from(this.log.room()).pipe(rx.switchMap(() => this.take(message)));
    const failing = rx.interval(POLL_MS).pipe(rx.filter(() => this.log.problem !== undefined));
    return rx.firstValueFrom(receipt.pipe(rx.takeUntil(rx.merge(failing, rx.timer(TIMEOUT_MS)))), {
      defaultValue: 'unwritable',
    });
  }

  /** Makes the pipeline count and log a body that was refused. */
  refused(problem: string): void {
    this.posted.next({ messages: [{ problem, origin: 'webhook' }], refused: true });
  }

  private take(message: Message): Promise<Receipt> {
    return new Promise((resolve) => {
      if (this.posted.observed) this.posted.next({ messages: [message], acknowledge: () => resolve('recorded') });
      else resolve('stopping');
    });
  }
}

export const webhookSource: EventSourceFactory = ({ config, log }) =>
  config.webhook && new WebhookSource(log, config.webhook.secrets);
