import { newAudit, type Audit } from '../ledger/audits.js';
import type { Fact, LandedFile, Run } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import type { ObjectSettings } from '../model/settings.js';
import { auditsAtCommit, verdictOn, withVerdicts } from './quarantine.js';
import { stepsOf } from './tasks.js';

/** What a manifest says of its run. */
export interface ManifestRecord {
  run: Run<LandedFile>;
  committedMs: number;
  /** Whether a load was to follow, and has not judged it yet. */
  isPending: boolean;
  progress?: Pick<Audit, 'revision' | 'remaining' | 'verdicts' | 'load'>;
}

/** The fact that takes over a manifest's verdicts, if they are newer than the ledger's. */
export function newerVerdicts({ progress }: ManifestRecord, known: Audit): Fact[] {
  const { runId, entry, key, fileCount } = known;
  return progress && progress.revision > known.revision
    ? [{ type: 'audit', audit: { runId, entry, key, fileCount, ...progress }, isRecovered: true }]
    : [];
}

/**
 * The facts for a run that the ledger does not have. `isFromOtherLedger`: the run was made under the object's new name
 * before `RenamedFrom` was set, so it may repeat what the former name had.
 */
export function recoveryFacts(
  object: ObjectSettings,
  state: ObjectState,
  found: ManifestRecord,
  isFromOtherLedger: boolean,
): Fact[] {
  const { isPending, progress, committedMs: recoveredMs } = found;
  const entry = state.entries + 1;
  const steps = stepsOf(object);
  const isOpen = isPending || (progress?.remaining.length ?? 0) > 0 || isFromOtherLedger;
  const run = { ...found.run, steps: isOpen && steps.length > 0 ? steps : undefined };
  const commit: Fact = { type: 'commit', run, strays: [], recoveredMs };
  const audit = newAudit(run, entry);
  const after = (each: Audit): Fact[] => [
    { type: 'audit', audit: { ...each, revision: (progress?.revision ?? 0) + 1 } },
    ...(each.remaining.length === 0 ? [{ type: 'step_done', step: 'load', runId: run.id } as const] : []),
  ];
  if (!isFromOtherLedger) return [commit, ...newerVerdicts(found, audit)];
  if (!run.script)
    return [commit, ...after(auditsAtCommit(object, state, run).find(({ runId }) => runId === run.id) ?? audit)];
  const why = 'The script ran without the offset of its former name.';
  const rejected = withVerdicts(audit, verdictOn('rejected', audit.remaining, why));
  return [{ ...commit, run: { ...run, script: { rowCount: run.script.rowCount } } }, ...after(rejected)];
}
