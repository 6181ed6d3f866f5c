import { isMissingKind, type Fact, type Failure, type ReportFact, type Verdicts } from '../ledger/facts.js';
import { withoutFiles } from '../ledger/openReports.js';
import type { CheckInput } from '../model/checkInput.js';
import type { FileVersion } from '../model/files.js';
import { anomalyVerdict } from '../policy/reports/anomaly.js';
import { reportFacts } from '../policy/reports/reportFacts.js';
import { failureFinding, offlineVerdict, quarantineVerdict } from '../policy/reports/reports.js';
import { removedTasks } from '../policy/tasks.js';
import { diagnosed, type Missing } from './diagnosis.js';
import { expectationOf } from './expectation/choose.js';
import type { Expectation, Judgement } from './expectation/expectation.js';
import { partsDueMs, withHold } from './held.js';
import { outOfOrderVerdict } from './outOfOrder.js';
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
  expectation: Expectation;
  judgement: Judgement;
  /** Set if a delivery is missing, which needs a diagnosis. */
  missing?: Missing;
}

export function conclude(input: CheckInput, outcome: CheckOutcome): Conclusion {
  const { object, state } = input;
  const { pullFailure, readStartedMs, knownDeliveryMs, expectsEvents = false } = outcome;
  const expectation = expectationOf(object, input.request.options);
  const judgement = expectation.judge(input, readStartedMs);
  const events = watchEvents(input, expectsEvents, knownDeliveryMs);
  const { held, missing } = withHold(input, expectation, judgement);
  const verdicts: Verdicts = {
    overdue: null,
    source_unreachable: null,
    pull_failed: pullFailure && failureFinding(input, 'pull_failed', pullFailure),
    stale: null,
    silent: null,
    held,
    events_missing: events.finding,
    quarantined: quarantineVerdict(input),
    anomaly: anomalyVerdict(object, state),
    out_of_order: outOfOrderVerdict(input),
    archive_tier: offlineVerdict(input),
  };
  // A report of another expectation's kind still ends, since the settings have changed.
  if (missing === 'unknown') for (const kind of expectation.kinds) verdicts[kind] = undefined;
  if (state.reports.size + state.muted.size > 0) Object.assign(verdicts, removedTasks(object));
  const isMissing = typeof missing === 'object';
  const facts: Fact[] = judgement.facts ?? (state.deadlines ? [{ type: 'deadlines', outcomes: [] }] : []);
  return {
    facts: [...facts, ...events.facts],
    verdicts,
    expectation,
    judgement,
    missing: isMissing ? missing : undefined,
  };
}

/** Says how late the delivery was, on a report that it resolves. */
function withLateness(input: CheckInput, report: ReportFact, { expectation, judgement }: Conclusion): ReportFact {
  const { kind, state, dueMs } = report;
  if (state !== 'resolved' || dueMs === undefined || !expectation.kinds.includes(kind)) return report;
  const lateness = expectation.lateness(input, { ...report, dueMs }, judgement);
  return lateness ? { ...report, ...lateness, delivery: input.state.deliveries.lastId } : report;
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
    const { kind } = fact;
    const isMuted = input.request.options.mutesMissing && fact.state === 'firing' && isMissingKind(kind);
    return isMuted ? { type: 'reworded', kind, ...withoutFiles(kind, fact) } : withLateness(input, fact, conclusion);
  };
  return facts.concat(reports.map(finished));
}
