import { closeDeliveries, foldDeliveries } from '../delivery/fold.js';
import { supersedes } from '../events/uploads.js';
import { TASK_CAUSE } from '../model/request.js';
import { LandfallError } from '../util/errors.js';
import type { Entry, Fact, LandedFile, ScriptRun } from './facts.js';
import { FILE_FOLDS, notePulled, noteShortEtags } from './foldFiles.js';
import { GROUP_FOLDS } from './foldGroup.js';
import { LOAD_FOLDS } from './foldLoads.js';
import { REPORT_FOLDS } from './foldReports.js';
import { noteHistory } from './history.js';
import type { Folds, MutableState } from './state.js';

const USUAL_ARRIVALS_KEPT = 60;

function noteScript(state: MutableState, { backfill, offset }: ScriptRun, atMs: number): void {
  if (backfill !== undefined) return;
  state.startedMs = atMs;
  state.prepared = false;
  state.offset = offset ?? state.offset;
}

function endPlan(state: MutableState, runId: string, strays: string[], landed: readonly LandedFile[], atMs: number) {
  const shared = state.plan?.shared === true;
  state.plan = undefined;
  if (strays.length === 0 && !shared) return;
  const destinations = shared ? landed.map((file) => file.destination) : [];
  state.sweeps.push({ runId, endedMs: atMs, strays, landed: destinations, sweptOnce: false });
}

/** What each fact does, apart from what it does to the deliveries and the timeline. */
const FOLDS: Required<Folds> = {
  ...FILE_FOLDS,
  ...LOAD_FOLDS,
  ...REPORT_FOLDS,
  ...GROUP_FOLDS,
  watched(state, _, atMs) {
    state.watchedSinceMs ??= atMs;
  },
  inspected(state) {
    state.inspected = true;
  },
  uploads(state, fact) {
    for (const mark of state.uploads.values()) if (mark.timeMs < fact.expiredMs) state.uploads.delete(mark.name);
    for (const mark of fact.marks)
      if (supersedes(mark, state.uploads.get(mark.name))) state.uploads.set(mark.name, mark);
  },
  no_files(state) {
    state.noFilesSaid = true;
  },
  files_found(state) {
    state.noFilesSaid = false;
  },
  plan(state, fact) {
    state.plan = { run: fact.run, entry: state.entries, shared: false };
  },
  adopt(state) {
    if (state.plan) state.plan.shared = true;
  },
  commit(state, fact, atMs) {
    const { run, recoveredMs } = fact;
    const isNewest = run.id > (state.lastRun?.id ?? '');
    if (isNewest) state.lastRun = { id: run.id, manifest: run.manifest };
    if (isNewest || recoveredMs === undefined) {
      if (run.script?.backfill === undefined) notePulled(state, run, recoveredMs ?? atMs);
      if (run.script) noteScript(state, run.script, recoveredMs ?? atMs);
    }
    if (run.steps) state.owed.push({ entry: state.entries, runId: run.id, steps: run.steps });
    if (!run.steps?.includes('load')) state.loads.unloadedEntry ??= state.entries;
    state.loads.lastCommitEntry = state.entries;
    noteShortEtags(state, run.files, recoveredMs ?? atMs);
    if (recoveredMs === undefined) state.unpublished.push({ run, committedMs: atMs });
    if (recoveredMs === undefined || state.plan?.run.id === run.id)
      endPlan(state, run.id, fact.strays, run.files, atMs);
  },
  bronze(state, fact) {
    state.bronzeId = fact.id;
    state.bronzeAddress = fact.address;
  },
  renamed(state, fact) {
    state.renamedTo = fact.to;
    state.loads.appId ??= fact.appId;
  },
  moved(state, fact) {
    state.movedTo = fact.folder;
  },
  maintained(state, fact, atMs) {
    state.maintained = { atMs, entry: fact.allCopies ? fact.entry : 0 };
  },
  abandon: (state, fact, atMs) => endPlan(state, fact.runId, fact.strays, [], atMs),
  published(state, fact) {
    state.unpublished = state.unpublished.filter(({ run }) => run.id !== fact.runId);
  },
  swept(state, fact) {
    state.sweeps = state.sweeps.flatMap((sweep) =>
      sweep.runId !== fact.runId ? [sweep] : fact.final ? [] : [{ ...sweep, sweptOnce: true }],
    );
  },
  script_ran: (state, fact, atMs) => noteScript(state, fact.script, atMs),
  pre_step_ran(state, _, atMs) {
    state.startedMs = atMs;
    state.prepared = true;
  },
  claim(state, fact) {
    state.claims[fact.task] = fact.lease;
  },
  job(state, fact) {
    state.jobs[fact.task] = fact.job;
  },
  cursor(state, fact) {
    state.cursors.set(fact.follower, { entry: fact.entry, memo: fact.memo });
  },
  deadlines(state, fact) {
    state.deadlines = fact.progress;
    if (!fact.progress) state.usualArrivals = [];
    else if (fact.usual) state.usualArrivals = [...state.usualArrivals, ...fact.usual].slice(-USUAL_ARRIVALS_KEPT);
  },
  waiting(state, fact) {
    state.waiting = fact.waiting;
  },
  unannounced(state, fact, atMs) {
    (state.unannounced ??= []).push({ file: fact.file, atMs });
  },
  announced(state) {
    state.unannounced = undefined;
  },
  run_rows: () => undefined,
  checked: () => undefined,
};

const FOLD_BY_TYPE = new Map(Object.entries(FOLDS)) as Map<
  string,
  (state: MutableState, fact: Fact, atMs: number) => void
>;

/** Facts that only record progress on work that follows a commit. They invalidate no decision. */
const CURSOR_FACTS = new Set<Fact['type']>([
  'published',
  'audit_published',
  'maintained',
  'bronze',
  'swept',
  'cursor',
  'claim',
  'owed',
  'operation',
  'operation_done',
  'operation_failed',
  'checked',
  'waiting',
]);

/** A task's facts invalidate none either, unless it has moved files away or changed a report that checks also keep. */
const affectsChecks = (fact: Fact) =>
  fact.type === 'archived' || (fact.type === 'report' && (fact.kind === 'quarantined' || fact.kind === 'anomaly'));

export const revisionsIn = (facts: readonly Fact[], cause: Entry['cause']): number =>
  facts.reduce(
    (sum, fact) => sum + Number(cause === TASK_CAUSE ? affectsChecks(fact) : !CURSOR_FACTS.has(fact.type)),
    0,
  );

/** `landfall pull` also writes with the cause `start`, when it reads lost runs back from bronze. */
export const isOfProcessor = ({ cause, facts }: Entry): boolean =>
  cause === 'start'
    ? facts.some(({ type }) => type === 'watched' || type === 'plan')
    : cause !== undefined && cause !== 'manual' && cause !== TASK_CAUSE;

/** Folds in the next entry, in place: the cost of a copy would grow with the folder. */
export function applyEntry(state: MutableState, entry: Entry, beforeFact?: (fact: Fact) => void): void {
  const { facts, atMs, cause } = entry;
  state.entries++;
  state.isWatched ||= isOfProcessor(entry);
  const revisions = revisionsIn(facts, cause);
  state.revision += revisions;
  if (revisions > 0) state.revisedMs = atMs;
  for (const fact of facts) {
    const fold = FOLD_BY_TYPE.get(fact.type);
    if (!fold) throw new LandfallError(`it records "${fact.type}", which only a later release of Landfall knows`);
    beforeFact?.(fact);
    noteHistory(state.history, fact, atMs, state.pulled);
    foldDeliveries(state, fact, entry);
    fold(state, fact, atMs);
  }
  closeDeliveries(state);
}
