import * as rx from 'rxjs';
import type { Fact, Operation } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import type { Action } from '../core/model/actions.js';
import { listingCheck, RELEASE, type CheckOptions, type Trigger } from '../core/model/request.js';
import { goesOn, type CheckResult } from '../core/model/result.js';
import { isGroup, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import type { RulingRequest } from '../core/policy/rulings.js';
import { describeError } from '../core/util/errors.js';
import type { OperationRequest } from '../insights/offers.js';
import { outcomeOf, type Outcome } from '../insights/outcome.js';
import { PortFactory } from './objectPorts.js';
import { recordRuling } from './recordRuling.js';
import type { Resources } from './resources.js';
import { wakeProcessors } from './snoozes.js';

function factsOf({ id, offer: { operation, ruling }, untilMs, note }: OperationRequest): Fact[] {
  const { entry, runIds: [runId] = [], names } = ruling ?? {};
  const facts: Fact[] = [{ type: 'operation', id, operation, entry, runId, names, note }];
  if (untilMs !== undefined) facts.push({ type: 'snooze', untilMs, reason: note });
  if (operation === 'unsnooze') facts.push({ type: 'snooze_cleared' });
  return facts;
}

const CUT_SHORT = 'Landfall stopped before it had finished. If the anomaly is still reported, approve it again.';

const CHECK_OPTIONS: Partial<Record<Operation, CheckOptions>> = { release: RELEASE, retry: { isRetry: true } };

/** Does what an operator asks for on the page. The pipeline does the work, as it would for an event. */
export class Operator {
  private readonly triggers = new rx.Subject<Trigger>();
  private readonly running = new Map<string, Promise<void>>();
  /** The checks that follow from operations. */
  readonly requests = this.triggers.asObservable();

  /** `outputs` are those of the pipeline, and complete when it stops. */
  constructor(
    private readonly resources: Resources,
    private readonly outputs: rx.Observable<Action | CheckResult>,
  ) {}

  /** Does nothing if the request has taken effect already, and joins it if it is running. A failure is recorded, and rejects. */
  readonly perform = (object: ObjectOrGroup, request: OperationRequest): Promise<void> => {
    const work =
      this.running.get(request.id) ?? this.run(object, request).finally(() => this.running.delete(request.id));
    this.running.set(request.id, work);
    return work;
  };

  /** Goes on with the approval or rejection that an earlier process did not finish, if there is one. */
  async resume(object: ObjectSettings): Promise<void> {
    const journal = new Journal(object, this.resources.ledgerOf(object), 'operator', Date.now);
    if (!journal.state.openRuling) return;
    const { id, operation, runId, names, note } = journal.state.openRuling;
    if (runId === undefined) {
      // An anomaly's approval is of the latest delivery, which may be another by now.
      const failed: Fact = { type: 'operation_failed', operation, message: CUT_SHORT };
      await journal.recordIf(({ openRuling }) => (openRuling?.id === id ? [failed] : undefined));
      return;
    }
    const ruling = { ruling: operation === 'approve' ? 'approved' : 'rejected', runIds: [runId], names } as const;
    await this.perform(object, { id, offer: { operation, ruling }, note });
  }

  /** Resolves when no operation is running. */
  async idle(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running.values());
  }

  private async run(object: ObjectOrGroup, request: OperationRequest): Promise<void> {
    const { operation, ruling } = request.offer;
    const { logger, interruption } = this.resources;
    const journal = new Journal(object, this.resources.ledgerOf(object), 'operator', Date.now);
    const isDone = () => journal.state.operations.includes(request.id);
    const isFirst = await journal.recordIf(({ operations, openRuling }) =>
      operations.includes(request.id) || openRuling?.id === request.id ? undefined : factsOf(request),
    );
    if (!isFirst && isDone()) return;
    logger.info({ object: object.id, operation }, 'An operator has acted from the page.');
    try {
      if (ruling && !isGroup(object)) await this.rule(object, request.id, { ...ruling, note: request.note });
      await wakeProcessors(this.resources, object);
    } catch (error) {
      // Another replica may have got the same form.
      if (ruling && isDone()) return;
      const message = describeError(error);
      logger.warn({ object: object.id, operation }, message);
      if (!interruption.signal.aborted)
        await journal.recordIf(() => [{ type: 'operation_failed', operation, message }]);
      throw error;
    } finally {
      const outcome = await this.check(object, CHECK_OPTIONS[operation]);
      if (outcome && operation === 'check')
        await journal.recordIf(() => [
          { type: 'checked', outcome: `${outcome.status.replace('_', ' ')}: ${outcome.why}` },
        ]);
    }
  }

  private async rule(object: ObjectSettings, id: string, request: RulingRequest): Promise<void> {
    const journal = new Journal(object, this.resources.ledgerOf(object), 'operator', Date.now);
    // A keeper of its own, since the pipeline's may be in the middle of a load.
    const factory = new PortFactory(this.resources, [object]);
    await factory.guardOf(object).ensure();
    await recordRuling(this.resources, journal, factory.keeperOf(object), request);
    await journal.recordIf(() => [{ type: 'operation_done', id }]);
  }

  /** The check also emits the actions that the operation has recorded. A group is checked after any of its members. */
  private async check(subject: ObjectOrGroup, options?: CheckOptions): Promise<Outcome | undefined> {
    const [object] = isGroup(subject) ? subject.members : [subject];
    if (!object) return undefined;
    const own = this.outputs.pipe(
      rx.filter(
        (output) =>
          (output.type === 'check' ? output.object.id : `${output.connection}/${output.object}`) === object.id,
      ),
      rx.takeWhile((output) => output.type !== 'check' || !output.request.options.isAwaited || goesOn(output), true),
      rx.toArray(),
    );
    const outputs = rx.firstValueFrom(own);
    this.triggers.next(listingCheck(object, 'operator', { ...options, isAwaited: true }));
    const all = await outputs;
    const [result, actions] = [all.at(-1), all.filter((output) => output.type !== 'check')];
    return result?.type === 'check' ? outcomeOf(result, actions) : undefined;
  }
}
