import type { Router } from '../core/events/router.js';
import { closingFacts } from '../core/freshness/conclusion.js';
import { diagnosed, needsDiagnosis, recentSinceMs } from '../core/freshness/diagnosis.js';
import { failureFacts } from '../core/freshness/reports.js';
import type { Fact, ReportFact } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import type { Action } from '../core/model/actions.js';
import type { View } from '../core/model/checkInput.js';
import type { Decision } from '../core/model/decision.js';
import type { FileVersion } from '../core/model/files.js';
import type { Logger, PullFailure } from '../core/model/ports.js';
import { absorb, type CheckRequest } from '../core/model/request.js';
import { MAX_ABANDONED_IN_A_ROW, type CheckEnding, type CheckResult } from '../core/model/result.js';
import { describeSource } from '../core/model/settings.js';
import { decide, factsOf, filesToHash, withHashes } from '../core/policy/decide.js';
import { listingTerms, namesToLookUp, type Asked } from '../core/policy/inspection.js';
import { orderFiles } from '../core/policy/order.js';
import { selectFiles } from '../core/policy/select.js';
import { leavesScriptUntried } from '../core/policy/tasks.js';
import { recentChangeMs, viewOf } from '../core/policy/waiting.js';
import { describeError, SourceError, SupersededError } from '../core/util/errors.js';
import { joinPath } from '../core/util/paths.js';
import type { Lane } from './objectContext.js';

export interface CheckSurroundings {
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
  private view?: View;
  private decision?: Decision;
  private pullFailure?: PullFailure;
  private sourceFailure?: string;

  constructor(
    private readonly lane: Lane,
    private readonly request: CheckRequest,
    private readonly around: CheckSurroundings,
  ) {
    if (lane.unfinished) absorb(request, { ...lane.unfinished, listing: true, openedMs: undefined, manual: undefined });
    lane.unfinished = undefined;
    this.asked = { atMs: around.now(), revision: lane.ledger.state.revision };
    const cause = request.manual ? 'manual' : request.cause;
    this.journal = new Journal(lane.object, lane.ledger, cause, around.now, around.onAction);
  }

  /** Catches up with the ledger, ends a run that was left open, and then looks at the source. */
  async inspect(): Promise<void> {
    const { lane, journal, request } = this;
    if (this.around.isStopping()) {
      this.ended = { ending: 'dropped' };
      return;
    }
    await lane.ledger.catchUp();
    if (journal.state.watchedSinceMs === undefined) await journal.recordIf(() => [{ type: 'watched' }]);
    this.untried = !request.manual && leavesScriptUntried(lane.object, journal.state, this.around.now());
    if (journal.state.plan) await lane.puller.resume(journal);
    if (lane.puller.produce) this.pullFailure = await lane.puller.produce(journal, request.manual);
    journal.beginView();
    const terms = listingTerms(request, journal.state, this.asked, this.around.now());
    this.lookedMs = terms.notBeforeMs;
    this.knownDeliveryMs = journal.state.lastDeliveryMs;
    const names = namesToLookUp(lane.object, journal.state, request);
    this.listed = names === undefined;
    this.found = await (names ? lane.source.lookUp(names) : lane.source.list(terms));
  }

  filter(): void {
    const { lane, journal, request, listed } = this;
    const situation = { object: lane.object, state: journal.state, request, nowMs: this.around.now(), listed };
    this.view = viewOf(situation, selectFiles(lane.object, this.found));
    const changedMs = recentChangeMs(this.view);
    if (changedMs !== undefined) this.ended = { ending: 'deferred', changedMs };
  }

  order(): void {
    const view = required(this.view);
    view.files = orderFiles(view.files, view.object.order);
  }

  /** Here and below, a step that has nothing to wait for makes no promise: a replay has millions of steps. */
  hash(): Promise<void> | undefined {
    return this.lane.object.unchangedCheck === 'content' ? this.readContent() : undefined;
  }

  decide(): Promise<void> | undefined {
    const view = required(this.view);
    this.decision = decide(view);
    return this.journal.record(factsOf(view, this.decision));
  }

  async pull(): Promise<void> {
    const { lane, journal } = this;
    const { pull } = required(this.decision);
    if (pull) this.pullFailure = await lane.puller.pull(journal, pull);
    const tidyFailure = await lane.puller.tidy(journal);
    this.pullFailure ??= tidyFailure;
    if (this.pullFailure && this.around.isStopping()) this.ended = { ending: 'dropped' };
  }

  report(): Promise<void> | undefined {
    const { journal, pullFailure, lookedMs, knownDeliveryMs } = this;
    const view = required(this.view);
    const ended = pullFailure ? this.endingOf(pullFailure.message, pullFailure.changed) : { ending: 'done' as const };
    const undecided = this.untried || ended.ending === 'overtaken' || this.decision?.situation === 'in_flight';
    const failure = ended.ending === 'failed' && { message: ended.message, files: pullFailure?.files ?? [] };
    const facts = closingFacts(view, {
      pullFailure: failure || (undecided ? undefined : null),
      lookedMs,
      knownDeliveryMs,
      expectsEvents: this.around.expectsEvents,
    });
    if (facts.length > 0 || journal.isWaiting(() => true)) return this.conclude(view, facts, ended);
    this.ended = ended;
    return undefined;
  }

  fail(error: unknown): void {
    const message = describeError(error);
    if (this.around.isStopping()) this.ended = { ending: 'dropped' };
    else if (error instanceof SupersededError) this.ended = { ending: 'overtaken' };
    else if (error instanceof SourceError) {
      const unreachable = `Cannot read ${describeSource(this.lane.object)}: ${message}`;
      this.ended = this.endingOf(unreachable, error.changed);
      if (this.ended.ending === 'failed') this.sourceFailure = unreachable;
    } else this.ended = { ending: 'failed', message };
  }

  reportUnreachable(): Promise<void> | undefined {
    const { sourceFailure: message, lane, around } = this;
    if (message === undefined) return undefined;
    const { object } = lane;
    const nowMs = around.now();
    const recording = this.journal.recordIf((state) =>
      failureFacts({ object, state, nowMs }, 'source_unreachable', message),
    );
    return recording.then(
      () => undefined,
      (error: unknown) => around.logger.error({ object: object.id }, describeError(error)),
    );
  }

  /** Runs however the check ended. */
  close(): CheckResult {
    const { lane, request, view, decision } = this;
    const ended = required(this.ended);
    this.journal.announce();
    if (ended.ending === 'done') lane.failures = lane.abandoned = 0;
    if (ended.ending === 'failed' || ended.ending === 'overtaken') lane.unfinished = request;
    if (ended.ending === 'failed') {
      lane.failures++;
      if (!request.manual) this.around.logger.warn({ object: lane.object.id, attempt: lane.failures }, ended.message);
    }
    const decided = view && decision && { view, decision, found: this.found };
    return { type: 'check', object: lane.object, request, ended, failures: lane.failures, decided };
  }

  private async readContent(): Promise<void> {
    const view = withHashes(required(this.view), new Map());
    const hashes = new Map<string, string | undefined>();
    for (const file of filesToHash(view)) hashes.set(file.name, await this.lane.source.hash(file));
    this.view = withHashes(view, hashes);
  }

  private async conclude(view: View, facts: Fact[], ended: CheckEnding): Promise<void> {
    const unexplained = facts.find(needsDiagnosis);
    if (unexplained) facts[facts.indexOf(unexplained)] = await this.diagnose(view, unexplained);
    await this.journal.record(facts)?.catch((error: unknown) => {
      // To begin a single pass again would pull again. The process that overtook it reports in its place.
      if (!(this.request.manual && error instanceof SupersededError)) throw error;
    });
    this.ended = ended;
  }

  private async diagnose(view: View, report: ReportFact): Promise<ReportFact> {
    const { object, source } = this.lane;
    const { router, logger } = this.around;
    const nearby = await source.nearby?.(recentSinceMs(view, report)).catch((error: unknown) => {
      logger.warn({ object: object.id }, `Cannot look for a near miss: ${describeError(error)}`);
      return [];
    });
    const { container, folder } = object.address;
    const unclaimed = nearby?.filter(({ name }) => !router.takes(container, joinPath(folder, name)));
    return diagnosed(view, report, unclaimed ?? []);
  }

  private endingOf(message: string, changed: boolean): CheckEnding {
    if (changed && ++this.lane.abandoned < MAX_ABANDONED_IN_A_ROW) return { ending: 'overtaken' };
    return { ending: 'failed', message: changed ? `${message} (${this.lane.abandoned} times in a row)` : message };
  }
}
