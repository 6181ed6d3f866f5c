import type { Router } from '../core/events/router.js';
import { closingFacts } from '../core/freshness/conclusion.js';
import { diagnosed, needsDiagnosis, recentSinceMs } from '../core/freshness/diagnosis.js';
import { failureFacts } from '../core/freshness/reports.js';
import type { Fact, ReportFact } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import type { Action } from '../core/model/actions.js';
import type { CheckInput } from '../core/model/checkInput.js';
import type { Decision } from '../core/model/decision.js';
import type { FileVersion } from '../core/model/files.js';
import type { Logger, PullFailure } from '../core/model/ports.js';
import { mergeRequests, type CheckRequest } from '../core/model/request.js';
import { MAX_ABANDONED_IN_A_ROW, type CheckEnding, type CheckResult } from '../core/model/result.js';
import { describeSource } from '../core/model/settings.js';
import { decide, factsOf, filesToHash, withHashes } from '../core/policy/decide.js';
import { listingTerms, namesToLookUp, type Asked } from '../core/policy/inspection.js';
import { orderFiles } from '../core/policy/order.js';
import { selectFiles } from '../core/policy/select.js';
import { leavesScriptUntried } from '../core/policy/tasks.js';
import { checkInputOf, recentChangeMs } from '../core/policy/waiting.js';
import { describeError, SourceError, SupersededError } from '../core/util/errors.js';
import { joinPath } from '../core/util/paths.js';
import type { ObjectContext } from './objectContext.js';

export interface CheckDeps {
  now: () => number;
  isStopping: () => boolean;
  onAction: (action: Action) => void;
  logger: Logger;
  router: Router;
  expectsEvents?: boolean;
}

function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('the steps of a check ran out of order');
  return value;
}

/** One look at one object. The pipeline calls the steps in the order in which they stand here. */
export class Check {
  ended?: CheckEnding;
  private readonly journal: Journal;
  private readonly asked: Asked;
  private found: FileVersion[] = [];
  private listed = true;
  private untried = false;
  private lookedMs = 0;
  private knownDeliveryMs?: number;
  private input?: CheckInput;
  private decision?: Decision;
  private pullFailure?: PullFailure;
  private sourceFailure?: string;

  constructor(
    private readonly context: ObjectContext,
    private readonly request: CheckRequest,
    private readonly deps: CheckDeps,
  ) {
    if (context.unfinished)
      mergeRequests(request, { ...context.unfinished, listing: true, openedMs: undefined, manual: undefined });
    context.unfinished = undefined;
    this.asked = { atMs: deps.now(), revision: context.ledger.state.revision };
    const cause = request.manual ? 'manual' : request.cause;
    this.journal = new Journal(context.object, context.ledger, cause, deps.now, deps.onAction);
  }

  /** Catches up with the ledger, ends a run that was left open, and then looks at the source. */
  async inspect(): Promise<void> {
    const { context, journal, request } = this;
    if (this.deps.isStopping()) {
      this.ended = { ending: 'dropped' };
      return;
    }
    await context.ledger.catchUp();
    if (journal.state.watchedSinceMs === undefined) await journal.recordIf(() => [{ type: 'watched' }]);
    this.untried = !request.manual && leavesScriptUntried(context.object, journal.state, this.deps.now());
    if (journal.state.plan) await context.puller.resume(journal);
    if (context.puller.produce) this.pullFailure = await context.puller.produce(journal, request.manual);
    journal.pinRevision();
    const terms = listingTerms(request, journal.state, this.asked, this.deps.now());
    this.lookedMs = terms.notBeforeMs;
    this.knownDeliveryMs = journal.state.lastDeliveryMs;
    const names = namesToLookUp(context.object, journal.state, request);
    this.listed = names === undefined;
    this.found = await (names ? context.source.lookUp(names) : context.source.list(terms));
  }

  filter(): void {
    const { context, journal, request, listed } = this;
    const situation = { object: context.object, state: journal.state, request, nowMs: this.deps.now(), listed };
    this.input = checkInputOf(situation, selectFiles(context.object, this.found));
    const changedMs = recentChangeMs(this.input);
    if (changedMs !== undefined) this.ended = { ending: 'deferred', changedMs };
  }

  order(): void {
    const input = required(this.input);
    input.files = orderFiles(input.files, input.object.order);
  }

  /** Here and below, a step that has nothing to wait for makes no promise: a replay has millions of steps. */
  hash(): Promise<void> | undefined {
    return this.context.object.unchangedCheck === 'content' ? this.readContent() : undefined;
  }

  decide(): Promise<void> | undefined {
    const input = required(this.input);
    this.decision = decide(input);
    return this.journal.record(factsOf(input, this.decision));
  }

  async pull(): Promise<void> {
    const { context, journal } = this;
    const { pull } = required(this.decision);
    if (pull) this.pullFailure = await context.puller.pull(journal, pull);
    const tidyFailure = await context.puller.tidy(journal);
    this.pullFailure ??= tidyFailure;
    if (this.pullFailure && this.deps.isStopping()) this.ended = { ending: 'dropped' };
  }

  report(): Promise<void> | undefined {
    const { journal, pullFailure, lookedMs, knownDeliveryMs } = this;
    const input = required(this.input);
    const ended = pullFailure ? this.endingOf(pullFailure.message, pullFailure.changed) : { ending: 'done' as const };
    const undecided = this.untried || ended.ending === 'overtaken' || this.decision?.situation === 'in_flight';
    const failure = ended.ending === 'failed' && { message: ended.message, files: pullFailure?.files ?? [] };
    const facts = closingFacts(input, {
      pullFailure: failure || (undecided ? undefined : null),
      lookedMs,
      knownDeliveryMs,
      expectsEvents: this.deps.expectsEvents,
    });
    if (facts.length > 0 || journal.isWaiting(() => true)) return this.conclude(input, facts, ended);
    this.ended = ended;
    return undefined;
  }

  fail(error: unknown): void {
    const message = describeError(error);
    if (this.deps.isStopping()) this.ended = { ending: 'dropped' };
    else if (error instanceof SupersededError) this.ended = { ending: 'overtaken' };
    else if (error instanceof SourceError) {
      const unreachable = `Cannot read ${describeSource(this.context.object)}: ${message}`;
      this.ended = this.endingOf(unreachable, error.changed);
      if (this.ended.ending === 'failed') this.sourceFailure = unreachable;
    } else this.ended = { ending: 'failed', message };
  }

  reportUnreachable(): Promise<void> | undefined {
    const { sourceFailure: message, context, deps } = this;
    if (message === undefined) return undefined;
    const { object } = context;
    const nowMs = deps.now();
    const recording = this.journal.recordIf((state) =>
      failureFacts({ object, state, nowMs }, 'source_unreachable', message),
    );
    return recording.then(
      () => undefined,
      (error: unknown) => deps.logger.error({ object: object.id }, describeError(error)),
    );
  }

  /** Runs however the check ended. */
  close(): CheckResult {
    const { context, request, input, decision } = this;
    const ended = required(this.ended);
    this.journal.announce();
    if (ended.ending === 'done') context.failures = context.abandoned = 0;
    if (ended.ending === 'failed' || ended.ending === 'overtaken') context.unfinished = request;
    if (ended.ending === 'failed') {
      context.failures++;
      if (!request.manual)
        this.deps.logger.warn({ object: context.object.id, attempt: context.failures }, ended.message);
    }
    const decided = input && decision && { input, decision, found: this.found };
    return { type: 'check', object: context.object, request, ended, failures: context.failures, decided };
  }

  private async readContent(): Promise<void> {
    const input = withHashes(required(this.input), new Map());
    const hashes = new Map<string, string | undefined>();
    for (const file of filesToHash(input)) hashes.set(file.name, await this.context.source.hash(file));
    this.input = withHashes(input, hashes);
  }

  private async conclude(input: CheckInput, facts: Fact[], ended: CheckEnding): Promise<void> {
    const unexplained = facts.find(needsDiagnosis);
    if (unexplained) facts[facts.indexOf(unexplained)] = await this.diagnose(input, unexplained);
    await this.journal.record(facts)?.catch((error: unknown) => {
      // To begin a single pass again would pull again. The process that overtook it reports in its place.
      if (!(this.request.manual && error instanceof SupersededError)) throw error;
    });
    this.ended = ended;
  }

  private async diagnose(input: CheckInput, report: ReportFact): Promise<ReportFact> {
    const { object, source } = this.context;
    const { router, logger } = this.deps;
    const nearby = await source.nearby?.(recentSinceMs(input, report)).catch((error: unknown) => {
      logger.warn({ object: object.id }, `Cannot look for a near miss: ${describeError(error)}`);
      return [];
    });
    const { container, folder } = object.address;
    const unclaimed = nearby?.filter(({ name }) => !router.takes(container, joinPath(folder, name)));
    return diagnosed(input, report, unclaimed ?? []);
  }

  private endingOf(message: string, changed: boolean): CheckEnding {
    if (changed && ++this.context.abandoned < MAX_ABANDONED_IN_A_ROW) return { ending: 'overtaken' };
    return { ending: 'failed', message: changed ? `${message} (${this.context.abandoned} times in a row)` : message };
  }
}
