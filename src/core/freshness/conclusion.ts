import { isMissingKind, type Fact, type Failure, type ReportFact, type Verdicts } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import { lastArrivalMs, type FileVersion } from '../model/files.js';
import { isLearned } from '../model/settings.js';
import { offlineVerdict } from '../policy/offline.js';
import { deletesOldFiles, removedTasks } from '../policy/tasks.js';
import { describeDuration } from '../util/timeText.js';
import { anomalyVerdict } from './anomaly.js';
import { evaluateDeadlines, type LateDelivery } from './deadlines.js';
import { diagnosed, type Missing } from './diagnosis.js';
import { isJudgedByAge, judgedFiles } from './freshness.js';
import { partsDueMs } from './held.js';
import { missingIn, missingVerdicts } from './missing.js';
import { describeLateDelivery, learnedExpectation } from './overdue.js';
import { outOfOrderVerdict } from './outOfOrder.js';
import { reportFacts } from './reportFacts.js';
import { failureFinding, quarantineVerdict } from './reports.js';
import { watchEvents } from './unannounced.js';

interface CheckOutcome {
  /** Null when nothing failed, and undefined when the check cannot tell. */
  pullFailure: Failure | null | undefined;
  /** When the check began to look at the source. */
  readStartedMs: number;
  /** The state's `lastDeliveryMs` at that moment. */
  knownDeliveryMs?: number;
  expectsEvents?: boolean;
}

/** What a check that could read its source has found, on the state that it leaves behind. */
interface Conclusion {
  facts: Fact[];
  verdicts: Verdicts;
  lateDelivery?: LateDelivery;
  /** Set if a delivery is missing, which needs a diagnosis. */
  missing?: Missing;
}

export function conclude(input: CheckInput, outcome: CheckOutcome): Conclusion {
  const { object, state } = input;
  const { pullFailure, readStartedMs, knownDeliveryMs, expectsEvents = false } = outcome;
  const evaluation = evaluateDeadlines(input, readStartedMs);
  const events = watchEvents(input, expectsEvents, knownDeliveryMs);
  const { overdue, stale, silent, held } = missingVerdicts(input, evaluation);
  const verdicts: Verdicts = {
    overdue,
    source_unreachable: null,
    pull_failed: pullFailure && failureFinding(input, 'pull_failed', pullFailure),
    stale,
    silent,
    held,
    events_missing: events.finding,
    quarantined: quarantineVerdict(input),
    anomaly: anomalyVerdict(object, state),
    out_of_order: outOfOrderVerdict(input),
    archive_tier: offlineVerdict(input),
  };
  if (state.reports.size + state.muted.size > 0)
    Object.assign(verdicts, removedTasks(object), !deletesOldFiles(object) && { maintenance_failed: null });
  const { facts, lateDelivery } = evaluation;
  return { facts: [...facts, ...events.facts], verdicts, lateDelivery, missing: missingIn(verdicts) };
}

/** Says how late the delivery was, on a report that it resolves. */
function withLateness(input: CheckInput, report: ReportFact, { verdicts, lateDelivery }: Conclusion): ReportFact {
  const { object, nowMs } = input;
  const { kind, state, dueMs, message } = report;
  if (state !== 'resolved' || dueMs === undefined) return report;
  if (kind === 'overdue') {
    const atMs = isLearned(object) ? learnedExpectation(input).lastMs : -Infinity;
    const late = atMs >= dueMs ? { missed: { firstMs: dueMs, lastMs: dueMs, count: 1 }, atMs } : lateDelivery;
    return late ? { ...report, lateMs: late.atMs - dueMs, message: describeLateDelivery(object, late) } : report;
  }
  if (!isJudgedByAge(input) && isLearned(object) && !verdicts.overdue)
    return { ...report, message: 'The object is now judged by when it usually delivers.' };
  const lateMs = Math.min(lastArrivalMs(judgedFiles(input)), nowMs) - dueMs;
  if (lateMs < 0 || verdicts.stale || verdicts.silent || !isJudgedByAge(input)) return report;
  return { ...report, lateMs, message: `${message} The delivery came ${describeDuration(lateMs)} late.` };
}

/** What the ledger records at the end of a check. `nearby` are the files that may explain a missing delivery. */
export function closingFacts(input: CheckInput, conclusion: Conclusion, nearby: readonly FileVersion[]): Fact[] {
  const { object, state, waiting, nowMs } = input;
  const { facts, missing } = conclusion;
  let { verdicts } = conclusion;
  if (missing) {
    const open = state.reports.get(missing.kind);
    // A delivery that is under way is about to end the report, or to give it another cause.
    const isArriving = waiting.size > 0 || input.nowMs < partsDueMs(input);
    const isChanging = isArriving && open?.severity === missing.severity && open.dueMs === missing.dueMs && !open.muted;
    verdicts = { ...verdicts, [missing.kind]: isChanging ? undefined : diagnosed(input, missing, nearby) };
  }
  const reports = reportFacts(state, verdicts, nowMs, object);
  const finished = (fact: Fact): Fact => {
    if (fact.type !== 'report') return fact;
    const { kind, message, cause } = fact;
    // The option sends nothing about a missing delivery. The next check without it does.
    const isMuted = input.request.manual?.skipStaleCheck && fact.state === 'firing' && isMissingKind(kind);
    return isMuted ? { type: 'reworded', kind, message, cause } : withLateness(input, fact, conclusion);
  };
  return facts.concat(reports.map(finished));
}
