import { approvedIn, isUndecided, namesWith, type Audit, type FileVerdict } from '../ledger/audits.js';
import type { PendingSteps, Run } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import { isSameDelivery, namesOf, type FileVersion } from '../model/files.js';
import { LoadError, ScratchFullError } from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import { shellWord } from '../util/text.js';
import { sortsAfter } from './order.js';
import { isFolderOf } from './tableFolder.js';
import {
  previewAdvice,
  settingsHash,
  verdictOn,
  waitsBehindQuarantine,
  withVerdicts,
  writeModeOf,
} from './quarantine.js';

export interface NextLoad {
  pending: PendingSteps;
  /** Unset: all of the run's files. */
  names?: readonly string[];
}

/**
 * The oldest files that can be loaded now. A process gives each run one more try if it failed, or was quarantined
 * under other settings. `tried` has the runs that it has given that try.
 */
export function nextLoad(object: ObjectSettings, state: ObjectState, tried: ReadonlySet<string>): NextLoad | undefined {
  for (const pending of state.owed) {
    if (!pending.steps.includes('load')) continue;
    const audit = state.audits.get(pending.runId);
    if (!audit) return { pending };
    const stands = ({ verdict, settings }: FileVerdict) =>
      tried.has(pending.runId) || (verdict === 'quarantined' && settings === settingsHash(object));
    const standing = audit.verdicts.filter(isUndecided).filter(stands);
    if (standing.some(({ verdict }) => verdict === 'failed')) {
      if (writeModeOf(object) === 'overwrite') continue;
      return undefined;
    }
    const quarantined = new Set(standing.flatMap(({ names }) => names));
    const blockedAt = waitsBehindQuarantine(object) ? audit.remaining.findIndex((name) => quarantined.has(name)) : -1;
    const names =
      blockedAt < 0 ? audit.remaining.filter((name) => !quarantined.has(name)) : audit.remaining.slice(0, blockedAt);
    if (names.length > 0) return { pending, names };
    if (blockedAt >= 0) return undefined;
  }
  return undefined;
}

/** A full scratch disk is retried, but not while a delivery waits that overwrites this one, and may fit. */
export function givingWay(
  object: ObjectSettings,
  state: ObjectState,
  { entry }: PendingSteps,
  error: unknown,
): unknown {
  if (!(error instanceof ScratchFullError) || writeModeOf(object) !== 'overwrite') return error;
  const hasSuccessor = state.owed.some((each) => each.entry > entry && each.steps.includes('load'));
  return hasSuccessor ? new LoadError(error.message) : error;
}

/** A snapshot is all or nothing. A quarantine that is being tried again stays as it is. */
export function afterFailure(
  { mode }: ObjectSettings,
  audit: Audit,
  tried: readonly string[],
  error: LoadError,
): Audit {
  const { file, message } = error;
  const atFault = mode === 'incremental' && file !== undefined && tried.includes(file) ? [file] : tried;
  const quarantined = new Set(namesWith(audit, 'quarantined'));
  const names = atFault.filter((name) => !quarantined.has(name));
  if (names.length === 0) return audit;
  const approved = approvedIn(audit);
  // An earlier failure of other files may have been fixed since.
  const verdicts = audit.verdicts.flatMap((each): FileVerdict[] => {
    if (each.verdict !== 'failed') return [each];
    return each.wasApproved ? verdictOn('approved', each.names) : [];
  });
  const wasApproved = names.every((name) => approved.has(name));
  return withVerdicts({ ...audit, verdicts }, [
    { verdict: 'failed', names, evidence: [{ message }], wasApproved, isGeneral: file === undefined },
  ]);
}

/** Whether a later file of the same name takes this one's place. Otherwise a name is reused for new rows. */
export const isCorrectedBy = (
  { mode, table }: ObjectSettings,
  { names }: Pick<FileVerdict, 'names'>,
  later: ReadonlySet<string>,
): boolean => mode === 'incremental' && !table?.appendsSameName && names.every((name) => later.has(name));

/** Whether the table would be wrong if the same files were loaded again, or an older file after a newer one. */
export const tracksVersions = ({ mode, type, table }: ObjectSettings): boolean =>
  type !== 'script' && table?.mode === (mode === 'snapshot' ? 'append' : 'overwrite');

const HAS_LATER = 'The table has a later delivery.';

/** The verdicts on the files that have nothing to add to a table that has `versions`, and the `later` deliveries. */
export function needlessFiles(
  object: ObjectSettings,
  versions: readonly FileVersion[],
  files: readonly FileVersion[],
  later: readonly FileVersion[],
): FileVerdict[] {
  if (object.mode === 'snapshot' && tracksVersions(object)) {
    const known = new Map(versions.map((file) => [file.name, file]));
    const repeated = files.filter((file) => isSameDelivery(known.get(file.name), file));
    return verdictOn('skipped', namesOf(repeated), 'This version is in the table already.');
  }
  if (object.table?.mode === 'overwrite') {
    const [current] = object.table.keepsSourceOrder && tracksVersions(object) ? versions : [];
    const outdated = files.filter((file) => (current ? sortsAfter(object, current, file) : later.length > 0));
    return verdictOn('skipped', namesOf(outdated), HAS_LATER);
  }
  const laterNames = new Set(namesOf(later));
  const corrected = namesOf(files).filter((name) => isCorrectedBy(object, { names: [name] }, laterNames));
  return verdictOn('superseded', corrected, 'The table has a later file of this name.');
}

/** Under `overwrite`, the files before the one that was loaded are no longer needed. */
export function withEarlierSkipped(
  object: ObjectSettings,
  audit: Audit,
  { files }: Run,
  loaded: readonly string[],
): Audit {
  if (writeModeOf(object) !== 'overwrite') return audit;
  const all = namesOf(files);
  const earlier = new Set(all.slice(0, all.indexOf(loaded[0] ?? '')));
  const undecided = audit.verdicts.filter((each) => isUndecided(each) && each.names.every((name) => earlier.has(name)));
  const after = withVerdicts(
    audit,
    undecided.map(({ names, evidence }) => ({ verdict: 'superseded', names, evidence })),
  );
  const names = after.remaining.filter((name) => earlier.has(name));
  return withVerdicts(after, verdictOn('skipped', names, HAS_LATER));
}

/** A default that has changed would otherwise overwrite a table of history, or append a full set to itself. */
export function refuseImpliedModeChange({ id, table }: ObjectSettings, { last }: ObjectState['loads']): void {
  if (!table?.isModeImplied || !last || !isFolderOf(table, last.table) || last.mode === table.mode) return;
  throw new LoadError(
    `Tables/${last.table} was loaded with Mode ${last.mode}, and the default is now ${table.mode}, as after a change of PullMode. ` +
      `Set Mode to the one that you want, and run: landfall load ${shellWord(id)}`,
  );
}

/** A corrected file helps only where it takes the place of the one that failed. */
export function adviseOn(object: ObjectSettings, { runId }: Audit, failed: FileVerdict): LoadError {
  const { evidence, isGeneral, names } = failed;
  const id = shellWord(object.id);
  const isCorrectable = !isGeneral && isCorrectedBy(object, failed, new Set(names));
  const next =
    object.table?.mode === 'overwrite'
      ? 'The next good delivery takes its place.'
      : isCorrectable
        ? 'Later pulls wait behind it, unless a corrected file of the same name takes its place.'
        : 'Later pulls wait behind it, even a corrected file, until it is loaded or rejected.';
  const see = isGeneral ? '' : ` ${previewAdvice(object, runId)}`;
  const ways = `To try again, run "landfall load ${id}". To go on without it, run "landfall reject ${id} --run ${runId}".`;
  return new LoadError(
    `${evidence[0]?.message.replace(/\.?$/, '.') ?? ''} ${next}${see} ${ways}`,
    isGeneral ? undefined : names[0],
  );
}
