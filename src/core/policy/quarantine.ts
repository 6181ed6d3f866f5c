import { deliveriesIn } from '../delivery/identify.js';
import { rulingOn, withRejections } from '../delivery/run.js';
import {
  approvedIn,
  endsLoad,
  hasVerdict,
  isUndecided,
  namesWith,
  newAudit,
  type Audit,
  type FileVerdict,
} from '../ledger/audits.js';
import type { LandedFile, Run } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import { hasSameBytes, namesOf, versionOf } from '../model/files.js';
import { isGroup, type ObjectOrGroup, type ObjectSettings } from '../model/settings.js';
import type { TableMode } from '../model/tableSettings.js';
import { jsonWithPatterns, shellWord, stableHash } from '../util/text.js';
import { evidenceAtCommit } from './deliveryChecks.js';

// How a run's audit changes. Each function returns a new audit, which `auditFacts` records.

export const FILES_IN_REPORT = 100;

/** An object without a table is treated as if it had one with the default mode. */
export const writeModeOf = ({ table, mode }: ObjectSettings): TableMode =>
  table?.mode ?? (mode === 'incremental' ? 'append' : 'overwrite');

export const waitsBehindQuarantine = (object: ObjectOrGroup): boolean =>
  !isGroup(object) && writeModeOf(object) !== 'overwrite' && object.onViolation === 'stop';

/** A report has no cell, so it says where a person can see them. */
export const previewAdvice = ({ id }: ObjectSettings, runId: string): string =>
  `To see the values, run "landfall preview ${shellWord(id)} --run ${runId}".`;

/** Changes with any setting that could change the outcome of a check. */
export const settingsHash = ({ checks, table, order }: ObjectSettings): number =>
  stableHash(jsonWithPatterns([checks, table, order]));

/** The audits that have this verdict on some file, oldest run first. */
export const auditsWith = (audits: ReadonlyMap<string, Audit>, verdict: FileVerdict['verdict']): Audit[] =>
  [...audits.values()].filter((audit) => hasVerdict(audit, verdict)).sort((a, b) => a.entry - b.entry);

export const auditOf = ({ audits }: ObjectState, run: Run, entry: number): Audit =>
  audits.get(run.id) ?? newAudit(run, entry);

const without = (verdicts: readonly FileVerdict[], names: ReadonlySet<string>): FileVerdict[] =>
  verdicts
    .map((each) => ({ ...each, names: each.names.filter((name) => !names.has(name)) }))
    .filter((each) => each.names.length > 0);

/** The verdict on these files, if there are any. */
export const verdictOn = (
  verdict: FileVerdict['verdict'],
  names: readonly string[],
  message?: string,
): FileVerdict[] =>
  names.length > 0 ? [{ verdict, names, evidence: message === undefined ? [] : [{ message }] }] : [];

/** Replaces the earlier verdicts on the same files. */
export function withVerdicts(audit: Audit, verdicts: readonly FileVerdict[]): Audit {
  const namesIn = (some: readonly FileVerdict[]) => new Set(some.flatMap(({ names }) => names));
  const leftOut = namesIn(verdicts.filter(endsLoad));
  return {
    ...audit,
    remaining: audit.remaining.filter((name) => !leftOut.has(name)),
    verdicts: [...without(audit.verdicts, namesIn(verdicts)), ...verdicts],
  };
}

/** A snapshot can be pulled again unchanged. It then shares the fate of its first pull. */
export function quarantined(
  { object, state }: { object: ObjectSettings; state: ObjectState },
  { run, entry: committed }: { run: Run; entry: number },
  failed: readonly Pick<FileVerdict, 'names' | 'evidence' | 'checks'>[],
): Audit {
  const audit = auditOf(state, run, committed);
  const [settings, versions] = [settingsHash(object), new Map(run.files.map((file) => [file.name, versionOf(file)]))];
  const filesOf = (names: readonly string[]) =>
    names.slice(0, FILES_IN_REPORT).flatMap((name) => versions.get(name) ?? []);
  const isRepeat = auditsWith(state.audits, 'quarantined').some(
    ({ key, entry }) => key === audit.key && entry < audit.entry,
  );
  // A run that fails although it is approved has bad rows that the approval did not cover.
  const ruling = approvedIn(audit).size > 0 ? undefined : rulingOn(state.deliveries.runs.values(), audit.key);
  const verdict = ruling ?? (isRepeat ? 'superseded' : 'quarantined');
  return withVerdicts(
    audit,
    failed.map((each) => ({ ...each, verdict, settings, files: filesOf(each.names) })),
  );
}

export function afterLoad(audit: Audit, loaded: readonly string[]): Audit {
  const names = new Set(loaded);
  const verdicts = audit.verdicts.flatMap((each): FileVerdict[] => {
    if (each.verdict === 'approved') return [each];
    const isApproved = each.wasApproved && each.names.every((name) => names.has(name));
    return isApproved ? verdictOn('approved', each.names) : without([each], names);
  });
  return { ...audit, remaining: audit.remaining.filter((name) => !names.has(name)), verdicts };
}

/** Under `overwrite`, the earlier runs that the run of this entry makes pointless. */
export function supersededBy(
  { object, state }: { object: ObjectSettings; state: ObjectState },
  entry: number,
  isAffected: (verdict: FileVerdict) => boolean = isUndecided,
): Audit[] {
  if (writeModeOf(object) !== 'overwrite') return [];
  return [...state.audits.values()]
    .filter((audit) => audit.entry < entry && audit.verdicts.some(isAffected))
    .map((audit) => {
      const evidence = audit.verdicts.filter(isUndecided).flatMap((each) => each.evidence);
      return withVerdicts(audit, [{ verdict: 'superseded', names: audit.remaining, evidence }]);
    });
}

/**
 * The files of an incremental run that have landed before, as after `--refetch`. The verdict on the first copy stands,
 * unless that could not be read.
 */
function repeatedIn(object: ObjectSettings, state: ObjectState, { files }: Run): string[] {
  if (object.mode !== 'incremental' || !object.table) return [];
  const failed = new Set([...state.audits.values()].flatMap((audit) => namesWith(audit, 'failed')));
  return files.flatMap((file) =>
    !failed.has(file.name) && hasSameBytes(state.pulled.get(file.name), file) ? file.name : [],
  );
}

/** The audits that change when a run lands. Only the checks that need no rows can run by then. */
export function auditsAtCommit(object: ObjectSettings, state: ObjectState, run: Run<LandedFile>): Audit[] {
  const entry = state.entries + 1;
  const audit = () => newAudit(run, entry);
  const { runs } = state.deliveries;
  const mayBeRejected = object.mode === 'snapshot' && withRejections(runs.values()).length > 0;
  if (mayBeRejected && rulingOn(runs.values(), audit().key) === 'rejected')
    return [withVerdicts(audit(), verdictOn('rejected', namesOf(run.files), 'The same files were rejected before.'))];
  const repeated = verdictOn('repeated', repeatedIn(object, state, run));
  const failed = deliveriesIn(object, run.files).flatMap((landed) => {
    const evidence = evidenceAtCommit(landed, object.checks);
    return evidence.length > 0 ? { names: landed.map(({ name }) => name), evidence } : [];
  });
  if (failed.length > 0) return [withVerdicts(quarantined({ object, state }, { run, entry }, failed), repeated)];
  if (repeated.length > 0) return [withVerdicts(audit(), repeated)];
  return run.steps?.includes('load') ? [] : supersededBy({ object, state }, entry);
}
