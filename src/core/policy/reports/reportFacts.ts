import {
  RESOLUTIONS,
  type Fact,
  type Finding,
  type ReportFact,
  type ReportKind,
  type Verdicts,
} from '../../ledger/facts.js';
import { causeKey, withoutFiles, type KnownReport, type OpenReport, type Repeats } from '../../ledger/openReports.js';
import { isSnoozed, type ObjectState } from '../../ledger/state.js';
import { isMoreSevere, judgedBy, type ObjectSettings } from '../../model/settings.js';
import { HOUR_MS } from '../../util/time.js';
import { describeDuration } from '../../util/timeText.js';

/** A report can also end because the settings no longer ask for it, with no delivery. */
function resolutionOf(kind: ReportKind, state: ObjectState, verdicts: Verdicts, object?: ObjectSettings): string {
  if (kind === 'stale' || kind === 'silent') {
    if (verdicts.overdue) return 'An overdue report takes its place';
    if (object?.schedule) return 'The object is now judged by its deadlines';
    if (object && state.isWatched && judgedBy(object) === 'learned')
      return 'The object is now judged by when it usually delivers';
    if (object?.maxAgeMs === Infinity) return 'The age of files is no longer judged';
  }
  if (kind === 'overdue' && object && judgedBy(object) === 'age') return 'The object has no deadlines any more';
  if (kind === 'anomaly' && object && !object.reportsAnomalies) return 'The Anomaly check is off';
  if (kind === 'stale' && verdicts.silent) return 'The stale files are gone';
  return kind === 'silent' && verdicts.stale ? 'A stale report takes its place' : RESOLUTIONS[kind];
}

export const resolvedAfter = (why: string, sinceMs: number, nowMs: number): string =>
  `${why}; this was open for ${describeDuration(nowMs - sinceMs)}.`;

export function resolution({ kind, severity, sinceMs, dueMs, cause, run }: OpenReport, message: string): ReportFact {
  return { type: 'report', kind, state: 'resolved', severity, sinceMs, dueMs, cause, run, message, files: [] };
}

/** What keeps changing is recorded this often at once, and then once an hour. */
const PROMPT_REPEATS = 6;

const mayRepeat = (before: Repeats | undefined, nowMs: number): boolean =>
  !before || before.times < PROMPT_REPEATS || nowMs - before.atMs >= HOUR_MS;

type Found = Omit<Finding, 'files'>;

function isNews({ fired, subject }: OpenReport, found: Found, nowMs: number): boolean {
  const hasNewCause = fired.causeKey !== undefined && causeKey(found) !== fired.causeKey;
  return found.subject !== subject || (hasNewCause && mayRepeat(fired, nowMs));
}

const saysTheSame = (known: KnownReport, found: Found): boolean =>
  found.details === undefined ? found.message === known.message : found.details === known.details;

/** What a snooze keeps from firing is still recorded, so that status can show it. */
function mutedFacts({ muted }: ObjectState, kind: ReportKind, finding: Found | null): Fact[] {
  const known = muted.get(kind);
  if (!finding) return known ? [{ type: 'muted', kind }] : [];
  const isKnown =
    known && (['severity', 'cause', 'hold', 'subject', 'details'] as const).every((key) => known[key] === finding[key]);
  return isKnown ? [] : [{ type: 'muted', kind, finding }];
}

/**
 * A report fires once and resolves once. It fires again when its severity rises, its cause or subject changes, or a
 * snooze has ended. Its message never decides that: a new one only rewords it.
 */
export function reportFacts(state: ObjectState, verdicts: Verdicts, nowMs: number, object?: ObjectSettings): Fact[] {
  if (state.reports.size + state.muted.size === 0 && !Object.values(verdicts).some(Boolean)) return [];
  const resolved: Fact[] = [];
  const others: Fact[] = [];
  for (const kind of Object.keys(verdicts) as ReportKind[]) {
    const finding = verdicts[kind];
    const open = state.reports.get(kind);
    // After an outage, one check can find both the late delivery and the next miss.
    const ends = finding === null || (kind === 'overdue' && finding !== undefined && finding.dueMs !== open?.dueMs);
    if (open && ends) {
      resolved.push(resolution(open, resolvedAfter(resolutionOf(kind, state, verdicts, object), open.sinceMs, nowMs)));
    }
    if (finding === null) others.push(...mutedFacts(state, kind, null));
    if (!finding) continue;
    const [mayFire, found] = [!isSnoozed(state, nowMs), withoutFiles(kind, finding)];
    const firing = { type: 'report', kind, state: 'firing', sinceMs: nowMs, ...finding } as const;
    if (!open || ends) others.push(...(mayFire ? [firing] : mutedFacts(state, kind, found)));
    else if (mayFire && (open.muted || isMoreSevere(finding.severity, open.severity) || isNews(open, found, nowMs))) {
      // A change of cause is no reason to lower the severity.
      const severity = open.muted || isMoreSevere(finding.severity, open.severity) ? finding.severity : open.severity;
      others.push({ ...firing, severity, sinceMs: open.sinceMs, dueMs: open.dueMs });
    } else if (found.cause !== open.cause || (!saysTheSame(open, found) && mayRepeat(open.reworded, nowMs))) {
      others.push({ type: 'reworded', kind, ...found });
    }
  }
  return [...resolved, ...others];
}
