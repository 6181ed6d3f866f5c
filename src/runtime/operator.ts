import * as rx from 'rxjs';
import type { Ruling } from '../core/ledger/audits.js';
import type { Fact } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import type { Ledger } from '../core/ledger/ledger.js';
import type { CheckRequest, Trigger } from '../core/model/request.js';
import { isGroup, type ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import type { OperationRequest } from '../insights/offers.js';
import { PortFactory } from './objectPorts.js';
import { recordRuling } from './recordRuling.js';
import type { Resources } from './resources.js';
import { wakeProcessors } from './snoozes.js';

const RULINGS: Partial<Record<string, Ruling>> = { approve: 'approved', reject: 'rejected' };

function factsOf({ id, offer: { operation, entry }, untilMs, note }: OperationRequest): Fact[] {
  const facts: Fact[] = [{ type: 'operation', id, operation, entry, note }];
  if (untilMs !== undefined) facts.push({ type: 'snooze', untilMs, reason: note });
  if (operation === 'unsnooze') facts.push({ type: 'snooze_cleared' });
  return facts;
}

/** Does what an operator asks for on the page. The pipeline does the work, as it would for an event. */
export class Operator {
  private readonly triggers = new rx.Subject<Trigger>();
  private readonly running = new Map<string, Promise<void>>();
  /** The checks that follow from operations. */
  readonly requests = this.triggers.asObservable();

  /** `ledgerOf` gives the ledger through which the pipeline writes. */
  constructor(
    private readonly resources: Resources,
    private readonly ledgerOf: (object: ObjectSettings) => Ledger,
  ) {}

  /** Does nothing if the request has taken effect already, and joins it if it is running. A failure is recorded, and rejects. */
  readonly perform = (object: ObjectSettings, request: OperationRequest): Promise<void> => {
    const work =
      this.running.get(request.id) ?? this.run(object, request).finally(() => this.running.delete(request.id));
    this.running.set(request.id, work);
    return work;
  };

  /** Resolves when no operation is running. */
  async idle(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running.values());
  }

  private async run(object: ObjectSettings, request: OperationRequest): Promise<void> {
    const { operation, manual } = request.offer;
    const { logger } = this.resources;
    const journal = new Journal(object, this.ledgerOf(object), 'operator', Date.now);
    const isDone = () => journal.state.operations.includes(request.id);
    const isFirst = await journal.recordIf(({ operations, openRuling }) =>
      operations.includes(request.id) || openRuling?.id === request.id ? undefined : factsOf(request),
    );
    if (!isFirst && isDone()) return;
    logger.info({ object: object.id, operation }, 'An operator has acted from the page.');
    try {
      await this.rule(journal, request);
      await wakeProcessors(this.resources, object);
    } catch (error) {
      // Another replica may have got the same form.
      if (operation in RULINGS && isDone()) return;
      const message = describeError(error);
      logger.warn({ object: object.id, operation }, message);
      await journal.recordIf(() => [{ type: 'operation_failed', operation, message }]);
      throw error;
    } finally {
      this.check(object, { manual, isRetry: operation === 'retry' });
    }
  }

  private async rule(
    journal: Journal,
    { id, offer: { operation, runId, isWaiting } }: OperationRequest,
  ): Promise<void> {
    const ruling = RULINGS[operation];
    if (!ruling) return;
    const { object } = journal;
    // A keeper of its own, since the pipeline's may be in the middle of a load.
    const factory = new PortFactory(this.resources, [object]);
    await factory.guardOf(object).ensure();
    const runIds = runId === undefined ? [] : [runId];
    await recordRuling(this.resources, journal, factory.keeperOf(object), { ruling, runIds, isWaiting });
    await journal.recordIf(() => [{ type: 'operation_done', id }]);
  }

  /** The check also emits the actions that the operation has recorded. A group is checked after any of its members. */
  private check(subject: ObjectSettings, asked: Pick<CheckRequest, 'manual' | 'isRetry'>): void {
    const [object = subject] = isGroup(subject) ? subject.members : [];
    this.triggers.next({
      object,
      kind: 'check',
      request: { cause: 'operator', listing: true, marks: new Map(), ...asked },
    });
  }
}
