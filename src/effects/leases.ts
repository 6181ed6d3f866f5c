import * as rx from 'rxjs';
import type { ClaimedTask, Fact } from '../core/ledger/facts.js';
import type { Journal } from '../core/ledger/journal.js';
import type { FileStore } from '../core/model/ports.js';
import type { ObjectOrGroup } from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';

const FOLDER = 'leases';
const RENEW_MS = 3 * SECOND_MS;
const EXPIRY_MS = 10 * SECOND_MS;
const LOOK_MS = SECOND_MS;
/** Only a lease's ETag and time matter. */
const CONTENT = Buffer.from('{"format":1}\n');

const ignore = () => undefined;

/**
 * Keeps a long task to one process at a time. The ledger names the owner. A file in `State`, rewritten every few
 * seconds, shows that the owner is alive. Renewing in the ledger would add hundreds of permanent entries an hour.
 */
export class Leases {
  constructor(
    private readonly state: FileStore,
    private readonly randomHex: () => string,
    private readonly scheduler: rx.SchedulerLike = rx.asyncScheduler,
  ) {}

  /** Waits to see a renewal, so that it does not depend on another machine's clock. */
  async isHeld(lease: string | undefined, signal?: AbortSignal): Promise<boolean> {
    const look = () => this.state.stat(`${FOLDER}/${lease ?? ''}`);
    const first = lease === undefined ? undefined : await look();
    if (!first) return false;
    for (let waitedMs = 0; waitedMs < EXPIRY_MS; waitedMs += LOOK_MS) {
      await rx.firstValueFrom(rx.timer(LOOK_MS, this.scheduler));
      signal?.throwIfAborted();
      const again = await look();
      if (again?.etag !== first.etag) return again !== undefined;
    }
    await this.remove(first.name);
    return false;
  }

  /** Does `work` unless another process has the task. */
  async holding<T>(
    journal: Journal<ObjectOrGroup>,
    task: ClaimedTask,
    work: () => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T | 'taken'> {
    await journal.ledger.catchUp();
    const before = journal.state.claims[task];
    if (await this.isHeld(before, signal)) return 'taken';

    const lease = this.randomHex() + this.randomHex();
    const renew = () => this.state.put(`${FOLDER}/${lease}`, CONTENT);
    const done = new rx.Subject<void>();
    const renewals = rx.interval(RENEW_MS, this.scheduler).pipe(
      rx.takeUntil(done),
      rx.exhaustMap(() => renew().catch(ignore)),
    );
    const renewing = renewals.forEach(ignore);
    try {
      await renew();
      const claim: Fact = { type: 'claim', task, lease };
      const isOurs = await journal.recordIf(({ claims }) => (claims[task] === before ? [claim] : undefined));
      return isOurs ? await work() : 'taken';
    } finally {
      done.next();
      await renewing;
      await this.remove(lease);
    }
  }

  /** A lease that cannot be deleted expires. */
  private remove(lease: string): Promise<void> {
    return this.state.delete(`${FOLDER}/${lease}`).catch(ignore);
  }
}
