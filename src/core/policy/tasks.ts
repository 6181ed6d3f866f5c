import { hasVerdict, namesWith } from '../ledger/audits.js';
import type { CommitStep, Failure, PendingSteps } from '../ledger/facts.js';
import { isPublished, type ObjectState } from '../ledger/state.js';
import type { ObjectOrGroup, ObjectSettings } from '../model/settings.js';
import type { Task, TaskProgress } from '../model/tasks.js';
import { backoffMs } from '../util/backoff.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../util/time.js';
import { auditsWith, FILES_IN_REPORT, waitsBehindQuarantine } from './quarantine.js';

/** What follows each of the object's commits, in order. */
export function stepsOf({ table, sqlEndpoint, postNotebook, postPipeline, postScript }: ObjectOrGroup): CommitStep[] {
  const steps: CommitStep[] = [];
  if (table) steps.push('load');
  if (sqlEndpoint) steps.push('refresh');
  if (postNotebook) steps.push('notebook');
  if (postPipeline) steps.push('pipeline');
  if (postScript) steps.push('script');
  return steps;
}

export const handsOff = (object: ObjectOrGroup): boolean => stepsOf(object).some((step) => step !== 'load');

/** When the script or the pre step is due. After an outage that is in the past, and it starts once. */
export function startDueMs({ runSchedule }: ObjectSettings, { startedMs, watchedSinceMs }: ObjectState): number {
  const sinceMs = startedMs ?? watchedSinceMs;
  return runSchedule && sinceMs !== undefined ? runSchedule.after(sinceMs) : Infinity;
}

export const isScriptDue = (object: ObjectSettings, state: ObjectState, nowMs: number): boolean =>
  object.preNotebook && object.runSchedule ? state.prepared === true : startDueMs(object, state) <= nowMs;

/** A check that neither runs the script nor writes a manifest for it cannot tell whether its failure is over. */
export const skipsScript = (object: ObjectSettings, state: ObjectState, nowMs: number): boolean =>
  object.script !== undefined && !isScriptDue(object, state, nowMs) && !state.plan && state.unpublished.length === 0;

/** The oldest run to hand off. It waits for its manifest, and for its load, which a notebook may want to read. */
export function nextHandOff(object: ObjectOrGroup, state: ObjectState): PendingSteps | 'clear' | 'waiting' {
  const handOffs = stepsOf(object).filter((step) => step !== 'load');
  for (const pending of state.owed) {
    if (!pending.steps.some((step) => handOffs.some((handOff) => handOff === step))) continue;
    const audit = state.audits.get(pending.runId);
    if (audit && hasVerdict(audit, 'quarantined')) {
      if (waitsBehindQuarantine(object)) return 'waiting';
      continue;
    }
    const isLoading = object.table !== undefined && pending.steps.includes('load');
    return isLoading || !isPublished(state, pending.runId) ? 'waiting' : pending;
  }
  return 'clear';
}

/** The run that a task is working on, with the files that it cannot load. */
export function workOf({ failure }: Task, object: ObjectOrGroup, state: ObjectState): Pick<Failure, 'run' | 'names'> {
  const [failed] = failure === 'load_failed' ? auditsWith(state.audits, 'failed') : [];
  if (failed) return { run: failed.runId, names: namesWith(failed, 'failed').slice(0, FILES_IN_REPORT) };
  const loading = failure === 'load_failed' && state.owed.find(({ steps }) => steps.includes('load'));
  const pending = failure === 'handoff_failed' ? nextHandOff(object, state) : loading;
  return { run: typeof pending === 'object' ? pending.runId : undefined };
}

/** The ways in which Fabric declines a job for now. Each is retried, and reported only once it has lasted. */
export const DECLINED = {
  // With the back-off, a quarter of a minute and a quarter of an hour.
  deduped: { triesInPass: 4, triesToReport: 10, longestMs: HOUR_MS, why: 'it is running already (Deduped)' },
  // Two minutes, and an hour.
  capacity_full: { triesInPass: 7, triesToReport: 20, longestMs: 5 * MINUTE_MS, why: 'the capacity is full (430)' },
};

export const isDeclined = (progress: TaskProgress | undefined): progress is keyof typeof DECLINED =>
  progress !== undefined && progress in DECLINED;
/** How often to check whether the process that claimed a task has finished it, or died. */
export const TAKEN_DELAY_MS = 15 * SECOND_MS;

/** How often to look whether a file that has just been archived has grown. */
export const WATCHING_DELAY_MS = 5 * SECOND_MS;

/** Whether a single pass makes another attempt. It waits for another process's pre step, which the pull needs. */
export const continuesInPass = ({ failure }: Task, progress: TaskProgress | undefined, declined: number): boolean =>
  progress === 'advanced' ||
  progress === 'partly' ||
  (isDeclined(progress) && declined < DECLINED[progress].triesInPass) ||
  (progress === 'taken' && failure === 'pre_step_failed');

/** Each try of a notebook starts Spark, so those back off further. */
export const taskDelayMs = ({ failure }: Task, failures: number): number =>
  backoffMs(failures, failure === 'handoff_failed' || failure === 'pre_step_failed' ? { longestMs: HOUR_MS } : {});

export const deletesOldFiles = ({ keepLandedMs = Infinity, table }: ObjectSettings): boolean =>
  Math.min(keepLandedMs, table?.vacuumMs ?? Infinity) < Infinity;

/** A task that was removed from the configuration can no longer resolve its own reports. */
export const removedTasks = (object: ObjectSettings) => ({
  ...(!object.preNotebook && { pre_step_failed: null }),
  ...(!object.table && {
    load_failed: null,
    row_mismatch: null,
    date_conversion: null,
    schema_changed: null,
    table_changed: null,
    history_stopped: null,
    rows_dropped: null,
    column_missing: null,
  }),
  ...(!handsOff(object) && { handoff_failed: null }),
  ...(!object.sharesArchive && { archive_failed: null }),
  ...(!deletesOldFiles(object) && { maintenance_failed: null }),
});
