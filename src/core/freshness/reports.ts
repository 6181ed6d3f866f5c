import type { Audit } from '../ledger/audits.js';
import type { Failure, Finding, LandedFile, Loaded, ReportFact, ReportKind, Run, Verdicts } from '../ledger/facts.js';
import { isSnoozed, type ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { FileVersion } from '../model/files.js';
import { isMoreSevere, type ObjectSettings, type Severity, type SeveritySetting } from '../model/settings.js';
import { releaseCommand } from '../policy/holds.js';
import { auditsWith } from '../policy/quarantine.js';
import { deletesOldFiles, removedTasks } from '../policy/tasks.js';
import { listSome } from '../util/text.js';
import { describeDuration } from '../util/timeText.js';
import { describeQuarantine } from './describeQuarantine.js';
import { judgedFiles, silentFinding, staleFiles, staleFinding } from './freshness.js';

const RESOLUTIONS: Record<ReportKind, string> = {
  stale: 'No file is stale any more',
  silent: 'The silence has ended',
  overdue: 'No deadline is missed any more',
  held: 'The hold has ended',
  unchanged_expired: 'A new delivery was pulled',
  checksum_mismatch: 'The last delivery has no checksum mismatch, or a person has decided on it',
  pull_failed: 'The pull no longer fails',
  source_unreachable: 'The source can be read again',
  events_missing: 'Events arrive again',
  pre_step_failed: 'The pre step no longer fails',
  load_failed: 'The load no longer fails',
  quarantined: 'No delivery is quarantined any more',
  schema_changed: 'A load left the columns as they were',
  rows_dropped: 'A load dropped no rows',
  column_missing: 'No column is missing any more',
  row_mismatch: 'A load wrote every row that it read',
  date_conversion: 'A load read every date',
  handoff_failed: 'The hand-off no longer fails',
  archive_failed: 'Archiving no longer fails',
  maintenance_failed: 'Deleting old files no longer fails',
};

/** A report can also end because the settings no longer ask for it, with no delivery. */
function resolutionOf(kind: ReportKind, verdicts: Verdicts, object?: ObjectSettings): string {
  if (kind === 'stale' || kind === 'silent') {
    if (verdicts.overdue) return 'An overdue report takes its place';
    if (object?.schedule) return 'The object is now judged by its deadlines';
    if (object?.maxAgeMs === Infinity) return 'The age of files is no longer judged';
  }
  if (kind === 'overdue' && object && !object.schedule) return 'The object has no deadlines any more';
  if (kind === 'stale' && verdicts.silent) return 'The stale files are gone';
  return kind === 'silent' && verdicts.stale ? 'A stale report takes its place' : RESOLUTIONS[kind];
}

/** In these, a different message is about a different delivery. */
const PER_DELIVERY = new Set<ReportKind>(['quarantined', 'schema_changed', 'rows_dropped']);

/** A report fires once, again when its severity rises, a snooze has ended or there is news, and resolves once. */
export function reportFacts(
  state: ObjectState,
  verdicts: Verdicts,
  nowMs: number,
  object?: ObjectSettings,
): ReportFact[] {
  if (state.reports.size === 0 && !Object.values(verdicts).some(Boolean)) return [];
  const resolved: ReportFact[] = [];
  const firing: ReportFact[] = [];
  for (const kind of Object.keys(verdicts) as ReportKind[]) {
    const finding = verdicts[kind];
    const open = state.reports.get(kind);
    // After an outage, one check can find both the late delivery and the next miss.
    const ends = finding === null || (kind === 'overdue' && finding !== undefined && finding.dueMs !== open?.dueMs);
    if (open && ends) {
      const { severity, sinceMs, dueMs, cause } = open;
      const message = `${resolutionOf(kind, verdicts, object)}; this was open for ${describeDuration(nowMs - sinceMs)}.`;
      resolved.push({ type: 'report', kind, state: 'resolved', severity, sinceMs, dueMs, cause, message, files: [] });
    }
    if (!finding || isSnoozed(state, nowMs)) continue;
    if (!open || ends) firing.push({ type: 'report', kind, state: 'firing', sinceMs: nowMs, ...finding });
    else if (
      open.muted ||
      isMoreSevere(finding.severity, open.severity) ||
      (PER_DELIVERY.has(kind) && finding.message !== open.message)
    ) {
      firing.push({ type: 'report', kind, state: 'firing', ...finding, sinceMs: open.sinceMs, dueMs: open.dueMs });
    }
  }
  return [...resolved, ...firing];
}

const atLeastWarning = ({ severity }: ObjectSettings): Severity => (severity === 'critical' ? severity : 'warning');

/** Landfall's own failure turns critical at the same age as a supplier's, or it could hide that one forever. */
function failureFinding(
  { object, state, nowMs }: Pick<CheckInput, 'object' | 'state' | 'nowMs'>,
  kind: ReportKind,
  failure: Failure,
): Finding {
  const openMs = nowMs - (state.reports.get(kind)?.sinceMs ?? nowMs);
  const criticalMs = Math.min(object.criticalAgeMs, object.overdueCriticalMs ?? Infinity);
  return { severity: openMs > criticalMs ? 'critical' : atLeastWarning(object), ...failure };
}

/** Fires a failure's report or, with no `message`, resolves it. Undefined if the ledger already says so. */
export function failureFacts(
  situation: Pick<CheckInput, 'object' | 'state' | 'nowMs'>,
  kind: ReportKind,
  message: string | undefined,
): ReportFact[] | undefined {
  const finding = message === undefined ? null : failureFinding(situation, kind, { message, files: [] });
  const facts = reportFacts(situation.state, { [kind]: finding }, situation.nowMs);
  return facts.length > 0 ? facts : undefined;
}

export function quarantineVerdict(
  situation: Pick<CheckInput, 'object' | 'state' | 'nowMs'>,
  audits: ReadonlyMap<string, Audit> = situation.state.audits,
): Finding | null {
  const quarantined = audits.size > 0 ? auditsWith(audits, 'quarantined') : [];
  if (quarantined.length === 0) return null;
  const files = quarantined.flatMap(({ verdicts }) =>
    verdicts.flatMap((each) => (each.verdict === 'quarantined' && each.files) || []),
  );
  return failureFinding(situation, 'quarantined', {
    message: describeQuarantine(situation.object, quarantined),
    files,
  });
}

function freshnessVerdicts(input: CheckInput): Verdicts {
  const { object, request, nowMs } = input;
  if (object.schedule) return { stale: null, silent: null };
  const judged = judgedFiles(input);
  if (!input.listed) {
    // Only a listing may raise these. One fresh file is enough to end them.
    return judged.length > 0 && staleFiles(object, judged, nowMs).length === 0 ? { stale: null, silent: null } : {};
  }
  const stale = staleFinding(object, judged, nowMs);
  const silent = stale ? null : silentFinding(input);
  if (request.manual?.skipStaleCheck && (stale ?? silent)) return {};
  // An upload that has begun is not yet a delivery.
  if (input.waiting.size > 0 && !stale && (object.mode === 'snapshot' || judged.length === 0)) {
    return silent && !input.state.reports.has('stale') ? { silent } : {};
  }
  return { stale, silent };
}

function heldVerdict({ object, state }: CheckInput, staleIsOpen: boolean): Verdicts['held'] {
  if (state.held.size === 0) return null;
  const held = [...state.held.values()];
  const uncovered = held.filter((file) => file.reason === 'empty' || !staleIsOpen);
  const reason = uncovered[0]?.reason;
  if (!reason) return undefined;
  const empty = listSome(
    uncovered.filter((file) => file.size === 0),
    (file) => file.name,
  );
  const why = reason === 'empty' ? `a file is empty (${empty})` : 'a file was stale on arrival';
  const message = `The load is held: ${why}. A good delivery releases it, or run: ${releaseCommand(object, reason)}`;
  return { severity: atLeastWarning(object), message, files: uncovered };
}

/** The verdicts of a check that could read its source, on the state that it leaves behind. */
export function checkVerdicts(input: CheckInput, pullFailure: Failure | null | undefined): Verdicts {
  const freshness = freshnessVerdicts(input);
  const staleIsOpen = freshness.stale === undefined ? input.state.reports.has('stale') : freshness.stale !== null;
  const verdicts = {
    overdue: undefined,
    source_unreachable: null,
    pull_failed: pullFailure && failureFinding(input, 'pull_failed', pullFailure),
    stale: freshness.stale,
    silent: freshness.silent,
    held: heldVerdict(input, staleIsOpen),
    events_missing: undefined,
    quarantined: quarantineVerdict(input),
  };
  return input.state.reports.size > 0
    ? Object.assign(
        verdicts,
        removedTasks(input.object),
        !deletesOldFiles(input.object) && { maintenance_failed: null },
      )
    : verdicts;
}

const findingAt = (severity: SeveritySetting, message: string, files: FileVersion[]): Finding | undefined =>
  severity === 'none' ? undefined : { severity, message, files };

export function loadVerdicts({ checksumSeverity }: ObjectSettings, loaded: Loaded): Verdicts {
  const verdictOn = (message: string | undefined, severity: SeveritySetting = 'warning') =>
    message === undefined ? null : findingAt(severity, message, []);
  return {
    load_failed: null,
    row_mismatch: verdictOn(loaded.rowMismatch, checksumSeverity),
    date_conversion: verdictOn(loaded.nullDates),
    schema_changed: verdictOn(loaded.schemaChanged),
    rows_dropped: verdictOn(loaded.rowsDropped),
    column_missing: verdictOn(loaded.columnsMissing),
  };
}

/** The verdicts that are written with a commit, so that no crash can come between the two. */
export function commitVerdicts(object: ObjectSettings, { reason, files }: Run<LandedFile>): Verdicts {
  const mismatched = files.filter((file) => file.claimedMd5 !== undefined);
  if (mismatched.length === 0 && reason !== 'unchanged_expired') {
    return reason === 'forced' ? {} : { unchanged_expired: null, checksum_mismatch: null };
  }
  const verdicts: Verdicts = {};
  if (reason === 'unchanged_expired') {
    const limit = describeDuration(object.maxUnchangedMs ?? 0);
    const message = `The source looked unchanged for more than ${limit}, so it was loaded anyway.`;
    verdicts.unchanged_expired = findingAt(object.unchangedSeverity, message, [...files]);
  }
  if (mismatched.length > 0) {
    const details = listSome(
      mismatched,
      (file) => `${file.name} has MD5 ${file.md5 ?? ''}, not ${file.claimedMd5 ?? ''}`,
    );
    const message = `Bytes landed that disagree with the blob's Content-MD5: ${details}.`;
    verdicts.checksum_mismatch = findingAt(object.checksumSeverity, message, mismatched);
  }
  return verdicts;
}
