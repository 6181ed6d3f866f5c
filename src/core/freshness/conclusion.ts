import type { Fact, Failure, ReportFact, Verdicts } from '../ledger/facts.js';
import type { View } from '../model/checkInput.js';
import { newestOf } from '../model/files.js';
import { describeDuration } from '../util/timeText.js';
import { reckon, type Relief } from './deadlines.js';
import { judgedFiles } from './freshness.js';
import { describeRelief, overdueVerdict } from './overdue.js';
import { checkVerdicts, reportFacts } from './reports.js';
import { watchEvents } from './unannounced.js';

interface Circumstances {
  /** Null when nothing failed, and undefined when the check cannot tell. */
  pullFailure: Failure | null | undefined;
  /** When the check began to look at the source. */
  lookedMs: number;
  /** The state's `lastDeliveryMs` at that moment. */
  knownDeliveryMs?: number;
  expectsEvents?: boolean;
}

/** Says how late the delivery was, on a report that it resolves. */
function withLateness(view: View, report: ReportFact, verdicts: Verdicts, relief: Relief | undefined): ReportFact {
  const { kind, state, dueMs, message } = report;
  if (state !== 'resolved' || dueMs === undefined) return report;
  if (kind === 'overdue') {
    return relief ? { ...report, lateMs: relief.atMs - dueMs, message: describeRelief(view.object, relief) } : report;
  }
  const lateMs = Math.min(newestOf(judgedFiles(view))?.modifiedMs ?? -Infinity, view.nowMs) - dueMs;
  if (lateMs < 0 || verdicts.stale || verdicts.silent || view.object.schedule) return report;
  return { ...report, lateMs, message: `${message} The delivery came ${describeDuration(lateMs)} late.` };
}

/** What the ledger keeps at the end of a check: the outcomes of deadlines, and the reports that go with them. */
export function closingFacts(view: View, circumstances: Circumstances): Fact[] {
  const { pullFailure, lookedMs, knownDeliveryMs, expectsEvents = false } = circumstances;
  const reckoning = reckon(view, lookedMs);
  const events = watchEvents(view, expectsEvents, knownDeliveryMs);
  const verdicts = checkVerdicts(view, pullFailure);
  verdicts.overdue = overdueVerdict(view, reckoning);
  verdicts.events_missing = events.finding;
  const reports = reportFacts(view.state, verdicts, view.nowMs, view.object);
  const facts = [...reckoning.facts, ...events.facts];
  for (const report of reports) facts.push(withLateness(view, report, verdicts, reckoning.relief));
  return facts;
}
