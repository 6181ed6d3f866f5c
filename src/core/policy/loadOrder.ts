import { isUndecided, type Audit, type FileVerdict } from '../ledger/audits.js';
import type { PendingSteps } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import { LoadError } from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import { shellWord } from '../util/text.js';
import { approvedIn, settingsHash, waitsBehindQuarantine, withVerdicts, writeModeOf } from './quarantine.js';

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

/** A snapshot is all or nothing. A quarantine that is being tried again stays as it is. */
export function afterFailure(
  { mode }: ObjectSettings,
  audit: Audit,
  tried: readonly string[],
  error: LoadError,
): Audit {
  const { file, message } = error;
  const atFault = mode === 'incremental' && file !== undefined && tried.includes(file) ? [file] : tried;
  const quarantined = new Set(audit.verdicts.flatMap(({ verdict, names }) => (verdict === 'quarantined' ? names : [])));
  const names = atFault.filter((name) => !quarantined.has(name));
  if (names.length === 0) return audit;
  const approved = approvedIn(audit);
  // An earlier failure of other files may have been fixed since.
  const verdicts = audit.verdicts.flatMap((each): FileVerdict[] => {
    if (each.verdict !== 'failed') return [each];
    return each.wasApproved ? [{ verdict: 'approved', names: each.names, evidence: [] }] : [];
  });
  const wasApproved = names.every((name) => approved.has(name));
  return withVerdicts({ ...audit, verdicts }, [
    { verdict: 'failed', names, evidence: [{ message }], wasApproved, isGeneral: file === undefined },
  ]);
}

/** Whether a later file of the same name takes this one's place. A snapshot or a script reuses a name for new rows. */
export const isCorrectedBy = (
  { mode }: ObjectSettings,
  { names }: Pick<FileVerdict, 'names'>,
  later: ReadonlySet<string>,
): boolean => mode === 'incremental' && names.every((name) => later.has(name));

export function adviseOn({ id, table }: ObjectSettings, { evidence: [cause], isGeneral }: FileVerdict): LoadError {
  const waits = table?.mode === 'overwrite' ? '' : ' Later pulls wait behind it.';
  const skip = isGeneral ? '' : ` (with --skip-unreadable, to go on without it)`;
  return new LoadError(
    `${cause?.message.replace(/\.?$/, '.') ?? ''}${waits} To try again: landfall load ${shellWord(id)}${skip}`,
  );
}
