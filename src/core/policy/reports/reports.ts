import { verdictsWith } from '../../ledger/audits.js';
import type { Fact, Failure, Finding, LandedFile, LoadFact, ReportKind, Run, Verdicts } from '../../ledger/facts.js';
import { isSettled } from '../../ledger/state.js';
import type { CheckInput, Situation } from '../../model/checkInput.js';
import { versionOf } from '../../model/files.js';
import {
  isGroup,
  type ObjectOrGroup,
  type ObjectSettings,
  type Severity,
  type SeveritySetting,
} from '../../model/settings.js';
import { listSome } from '../../util/text.js';
import { describeDuration } from '../../util/timeText.js';
import { auditsWith, FILES_IN_REPORT, previewAdvice } from '../quarantine.js';
import { describeQuarantine } from './describeQuarantine.js';
import { reportFacts } from './reportFacts.js';

export const atLeastWarning = ({ severity }: ObjectOrGroup): Severity =>
  severity === 'critical' ? severity : 'warning';

/** Landfall's own failure turns critical at the same age as a supplier's, or it could hide that one forever. */
export function failureFinding(
  { object, state, nowMs }: Situation<ObjectOrGroup>,
  kind: ReportKind,
  failure: Failure,
): Finding {
  const openMs = nowMs - (state.reports.get(kind)?.sinceMs ?? nowMs);
  const criticalMs = isGroup(object) ? Infinity : Math.min(object.criticalAgeMs, object.overdueCriticalMs ?? Infinity);
  return {
    severity: openMs > criticalMs ? 'critical' : atLeastWarning(object),
    ...failure,
    cause: failure.cause ?? 'error',
  };
}

/** Fires a failure's report or, with no `failure`, resolves it. Undefined if the ledger already says so. */
export function failureFacts(
  situation: Situation<ObjectOrGroup>,
  kind: ReportKind,
  failure: Omit<Failure, 'files'> | undefined,
): Fact[] | undefined {
  const finding = failure ? failureFinding(situation, kind, { ...failure, files: [] }) : null;
  const facts = reportFacts(situation.state, { [kind]: finding }, situation.nowMs);
  return facts.length > 0 ? facts : undefined;
}

export function quarantineVerdict(situation: Situation, audits = situation.state.audits): Finding | null {
  const quarantined = audits.size > 0 ? auditsWith(audits, 'quarantined') : [];
  if (quarantined.length === 0) return null;
  const verdicts = quarantined.flatMap((audit) => verdictsWith(audit, 'quarantined'));
  const checks = new Set(verdicts.flatMap(({ evidence }) => evidence.flatMap(({ check }) => check ?? [])));
  return failureFinding(situation, 'quarantined', {
    message: describeQuarantine(situation.object, quarantined),
    files: verdicts.flatMap(({ files = [] }) => files),
    cause: [...checks].join(' '),
    run: quarantined.at(-1)?.runId,
  });
}

const findingAt = (severity: SeveritySetting, rest: Omit<Finding, 'severity'>): Finding | undefined =>
  severity === 'none' ? undefined : { severity, ...rest };

export function loadVerdicts(object: ObjectSettings, load: LoadFact): Verdicts {
  const run = load.rebuilt ? undefined : load.runId;
  const names = load.fileRows?.slice(0, FILES_IN_REPORT).map(([name]) => name);
  const verdictOn = (message: string | undefined, subject?: string, severity: SeveritySetting = 'warning') =>
    message === undefined ? null : findingAt(severity, { message, files: [], run, names, subject });
  const withPreview = (message?: string) => (message && run ? `${message} ${previewAdvice(object, run)}` : message);
  return {
    load_failed: null,
    row_mismatch: verdictOn(load.rowMismatch, undefined, object.checksumSeverity),
    date_conversion: verdictOn(withPreview(load.nullDates), load.nullDateColumns?.join()),
    schema_changed: verdictOn(load.schemaChanged, String(load.version)),
    rows_dropped: verdictOn(withPreview(load.rowsDropped), load.dropped?.toString()),
    column_missing: verdictOn(load.columnsMissing),
    ...(load.rebuilt && !load.isUndo && { table_changed: null }),
  };
}

/** The verdicts that are written with a commit, so that no crash can come between the two. */
export function commitVerdicts(object: ObjectSettings, { id: run, reason, files }: Run<LandedFile>): Verdicts {
  const mismatched = files.filter((file) => file.claimedMd5 !== undefined);
  if (mismatched.length === 0 && reason !== 'unchanged_expired') {
    return reason === 'forced' ? {} : { unchanged_expired: null, checksum_mismatch: null };
  }
  const verdicts: Verdicts = {};
  if (reason === 'unchanged_expired') {
    const limit = describeDuration(object.maxUnchangedMs ?? 0);
    const message = `The source looked unchanged for more than ${limit}, so it was loaded anyway.`;
    verdicts.unchanged_expired = findingAt(object.unchangedSeverity, { message, run, files: [...files] });
  }
  if (mismatched.length > 0) {
    const details = listSome(
      mismatched,
      (file) => `${file.name} has MD5 ${file.md5 ?? ''}, not ${file.claimedMd5 ?? ''}`,
    );
    const message = `Bytes landed that disagree with the blob's Content-MD5: ${details}.`;
    verdicts.checksum_mismatch = findingAt(object.checksumSeverity, { message, run, files: mismatched });
  }
  return verdicts;
}

/** The report on the blobs that cannot be pulled because they are in the Archive tier. */
export function offlineVerdict({ object, state, files, listed }: CheckInput): Verdicts['archive_tier'] {
  // Only a listing shows all of them.
  if (!listed && state.reports.has('archive_tier')) return undefined;
  const offline = files.filter((file) => file.isOffline && !isSettled(state, file));
  if (offline.length === 0) return null;
  const others = object.mode === 'incremental' ? 'Other files do not wait for it.' : 'Its set waits for it.';
  const message =
    `In the Archive tier, and so not pulled: ${listSome(offline, ({ name }) => name)}. ` +
    `A blob is pulled once it is rehydrated to the Hot or Cool tier, or restored in its bucket. ${others}`;
  return { severity: 'warning', message, files: offline.map(versionOf) };
}
