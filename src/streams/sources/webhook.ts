import * as rx from 'rxjs';
import type { Message } from '../../core/events/message.js';
import type { EventRecorder } from '../../core/model/ports.js';
import { SECOND_MS } from '../../core/util/time.js';

/** With the time for reading a key, well inside the 30 s that Event Grid waits. */
const TIMEOUT_MS = 15 * SECOND_MS;
const LOOK_EVERY_MS = 100;

type Receipt = 'recorded' | 'stopping' | 'unwritable';

/** The batches that Event Grid posts. */
export class WebhookSource {
  private readonly posted = new rx.Subject<Message>();
  readonly messages = this.posted.asObservable();

  constructor(private readonly log: EventRecorder & { readonly problem?: string }) {}

  /** Hands a batch to the pipeline, and says whether it may be acknowledged. One that is sent again does no harm. */
  receive(message: Message): Promise<Receipt> {
    // A batch that is refused must not queue behind the failing write, or memory would grow with every retry.
    if (this.log.problem !== undefined) return Promise.resolve('unwritable');
    const receipt = rx.from(this.log.room()).pipe(rx.switchMap(() => this.take(message)));
    const failing = rx.interval(LOOK_EVERY_MS).pipe(rx.filter(() => this.log.problem !== undefined));
    return rx.firstValueFrom(receipt.pipe(rx.takeUntil(rx.merge(failing, rx.timer(TIMEOUT_MS)))), {
      defaultValue: 'unwritable',
    });
  }

  /** Has the pipeline count and log a body that was refused. */
  refused(problem: string): void {
    this.posted.next({ problem, origin: 'webhook' });
  }

  private async take(message: Message): Promise<Receipt> {
    if (!this.posted.observed) return 'stopping';
    const recorded = this.log.record([message]);
    this.posted.next(message);
    await recorded;
    return 'recorded';
  }
}
