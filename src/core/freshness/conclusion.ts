import type { Fact, Failure, ReportFact, Verdicts } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import { newestOf } from '../model/files.js';
import { describeDuration } from '../util/timeText.js';
import { evaluateDeadlines, type LateDelivery } from './deadlines.js';
import { judgedFiles } from './freshness.js';
import { describeLateDelivery, overdueVerdict } from './overdue.js';
import { checkVerdicts, reportFacts } from './reports.js';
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

/** Says how late the delivery was, on a report that it resolves. */
function withLateness(
  input: CheckInput,
  report: ReportFact,
  verdicts: Verdicts,
  lateDelivery: LateDelivery | undefined,
): ReportFact {
  const { kind, state, dueMs, message } = report;
  if (state !== 'resolved' || dueMs === undefined) return report;
  if (kind === 'overdue') {
    return lateDelivery
      ? { ...report, lateMs: lateDelivery.atMs - dueMs, message: describeLateDelivery(input.object, lateDelivery) }
      : report;
  }
  const lateMs = Math.min(newestOf(judgedFiles(input))?.modifiedMs ?? -Infinity, input.nowMs) - dueMs;
  if (lateMs < 0 || verdicts.stale || verdicts.silent || input.object.schedule) return report;
  return { ...report, lateMs, message: `${message} The delivery came ${describeDuration(lateMs)} late.` };
}

/** What the ledger records at the end of a check: the outcomes of deadlines, and the reports that go with them. */
export function closingFacts(input: CheckInput, outcome: CheckOutcome): Fact[] {
  const { pullFailure, readStartedMs, knownDeliveryMs, expectsEvents = false } = outcome;
  const evaluation = evaluateDeadlines(input, readStartedMs);
  const events = watchEvents(input, expectsEvents, knownDeliveryMs);
  const verdicts = checkVerdicts(input, pullFailure);
  verdicts.overdue = overdueVerdict(input, evaluation);
  verdicts.events_missing = events.finding;
  const reports = reportFacts(input.state, verdicts, input.nowMs, input.object);
  const facts = [...evaluation.facts, ...events.facts];
  for (const report of reports) facts.push(withLateness(input, report, verdicts, evaluation.lateDelivery));
  return facts;
}
