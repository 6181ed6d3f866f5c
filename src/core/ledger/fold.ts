import { closeDeliveries, foldDeliveries } from '../delivery/fold.js';
import { HOLDS } from '../delivery/holds.js';
import { isNewVersion, seenBy } from '../delivery/identify.js';
import { supersedes } from '../events/uploads.js';
import { arrivalMs, lacksChangeTime, lastArrivalMs, versionOf, type FileVersion } from '../model/files.js';
import { TASK_CAUSE } from '../model/request.js';
import type { ObjectSettings } from '../model/settings.js';
import { LandfallError } from '../util/errors.js';
import { DAY_MS } from '../util/time.js';
import { hasVerdict, RULINGS } from './audits.js';
import { noteEntry } from './entryIndex.js';
import type { Entry, Fact, Hold, LandedFile, PendingSteps, Run, ScriptRun } from './facts.js';
import { noteArchived } from './foldArchived.js';
import { noteGroupReady, noteGroupWithdrawn } from './foldGroup.js';
import { closeAudit, noteAudit, noteLoad, noteRecovered, withoutStep } from './foldLoads.js';
import { noteReport } from './foldReports.js';
import { noteHistory } from './history.js';
import type { MutableState } from './state.js';

const USUAL_ARRIVALS_KEPT = 60;
const OPERATIONS_KEPT = 50;

/** An empty file is never replaced if the next delivery has another name, so that delivery ends its hold. */
function dismissEmptyFiles({ held, dismissed }: MutableState, deliveredMs: number): void {
  for (const file of held.values()) {
    if (file.reason !== 'empty' || file.heldMs >= deliveredMs) continue;
    held.delete(file.name);
    dismissed.set(file.name, file.etag);
  }
}

function settle(state: MutableState, files: readonly FileVersion[], mode: ObjectSettings['mode']): void {
  if (mode === 'snapshot' && state.held.size > 0) state.held.clear();
  for (const file of files) {
    state.settled.set(file.name, file);
    state.held.delete(file.name);
    state.dismissed.delete(file.name);
    state.gone.delete(file.name);
    state.lastDeliveryMs = Math.max(state.lastDeliveryMs ?? -Infinity, arrivalMs(file));
  }
  if (state.held.size > 0) dismissEmptyFiles(state, lastArrivalMs(files));
  if (state.outOfOrder && state.outOfOrder.latest !== files.at(-1)?.name) state.outOfOrder = undefined;
}

const MAX_OUT_OF_ORDER = 100;

function noteOutdated(state: MutableState, { files, late, latest }: Extract<Fact, { type: 'outdated' }>): void {
  for (const file of files) state.settled.set(file.name, file);
  if (late.length === 0) return;
  const names = new Set(late);
  const earlier = state.outOfOrder?.files.filter(({ name }) => !names.has(name)) ?? [];
  const all = [...files.filter(({ name }) => names.has(name)), ...earlier];
  state.outOfOrder = { files: all.slice(0, MAX_OUT_OF_ORDER), latest };
}

/** Long enough to fix a filter or a mount without loading the folder's history again. */
const GONE_KEPT_MS = 30 * DAY_MS;

function forget(state: MutableState, names: readonly string[], mode: ObjectSettings['mode'], atMs: number): void {
  for (const name of names) {
    if (state.settled.delete(name) && mode === 'incremental') state.gone.set(name, atMs);
  }
  for (const [name, sinceMs] of state.gone) {
    if (atMs - sinceMs <= GONE_KEPT_MS) break;
    state.gone.delete(name);
    state.pulled.delete(name);
  }
}

function noteShortEtags(state: MutableState, files: readonly FileVersion[], atMs: number): void {
  if (files.some(({ etag }) => lacksChangeTime(etag))) state.shortEtagsMs = Math.max(state.shortEtagsMs ?? 0, atMs);
}

function noteScript(state: MutableState, { backfill, offset }: ScriptRun, atMs: number): void {
  if (backfill !== undefined) return;
  state.startedMs = atMs;
  state.prepared = false;
  state.offset = offset ?? state.offset;
}

function deliver(state: MutableState, run: Run<LandedFile>, atMs: number): void {
  const files = run.files.map((file) => seenBy(atMs, file));
  settle(state, files, run.mode);
  state.lastSkipped = undefined;
  if (run.mode === 'snapshot') state.pulled.clear();
  for (const file of files) state.pulled.set(file.name, file);
  state.lastPullMs = atMs;
}

function endPlan(state: MutableState, runId: string, strays: string[], landed: readonly LandedFile[], atMs: number) {
  const shared = state.plan?.shared === true;
  state.plan = undefined;
  if (strays.length === 0 && !shared) return;
  const destinations = shared ? landed.map((file) => file.destination) : [];
  state.sweeps.push({ runId, endedMs: atMs, strays, landed: destinations, sweptOnce: false });
}

/** A ruling counts once it has ended, so that the same form can be sent again after a failure or a crash. */
function noteOperation(state: MutableState, fact: Extract<Fact, { type: `operation${string}` }>): void {
  if (fact.type === 'operation' && fact.isCommand) return;
  const isRuling = fact.type === 'operation' && (fact.operation === 'approve' || fact.operation === 'reject');
  if (isRuling || fact.type !== 'operation') state.openRuling = isRuling ? fact : undefined;
  if (!isRuling && 'id' in fact) state.operations = [...state.operations, fact.id].slice(-OPERATIONS_KEPT);
}

function noteHeld(state: MutableState, { files, reason, ageMs }: Hold, heldMs: number): void {
  for (const file of files) {
    const isCause = HOLDS[reason].isCause(file);
    state.held.set(file.name, { ...versionOf(file), reason, judgedAgeMs: ageMs, heldMs, isCause });
  }
}

function applyFact(state: MutableState, fact: Fact, atMs: number): void {
  switch (fact.type) {
    case 'watched':
      state.watchedSinceMs ??= atMs;
      break;
    case 'inspected':
      state.inspected = true;
      break;
    case 'uploads':
      for (const mark of state.uploads.values()) if (mark.timeMs < fact.expiredMs) state.uploads.delete(mark.name);
      for (const mark of fact.marks)
        if (supersedes(mark, state.uploads.get(mark.name))) state.uploads.set(mark.name, mark);
      break;
    case 'no_files':
    case 'files_found':
      state.noFilesSaid = fact.type === 'no_files';
      break;
    case 'forget':
      forget(state, fact.names, fact.mode, atMs);
      break;
    case 'archived':
      forget(state, noteArchived(state, fact.files, atMs), fact.mode, atMs);
      break;
    case 'outdated':
      noteOutdated(state, fact);
      break;
    case 'skip':
      if (fact.mode === 'snapshot') state.lastSkipped = fact.files;
      settle(
        state,
        fact.files.map((file) => seenBy(atMs, file)),
        fact.mode,
      );
      noteShortEtags(state, fact.files, atMs);
      break;
    case 'hold':
      if (fact.mode === 'snapshot') state.held.clear();
      noteShortEtags(state, fact.files, atMs);
      // An earlier release also held versions that it had pulled.
      if (fact.files.some((file) => isNewVersion(state, file))) noteHeld(state, fact, atMs);
      break;
    case 'release':
      for (const name of fact.names) {
        state.held.delete(name);
        state.dismissed.delete(name);
      }
      break;
    case 'plan':
      state.plan = { run: fact.run, entry: state.entries, shared: false };
      break;
    case 'adopt':
      if (state.plan) state.plan.shared = true;
      break;
    case 'commit': {
      const { run } = fact;
      const { recoveredMs } = fact;
      const isNewest = run.id > (state.lastRun?.id ?? '');
      if (isNewest) state.lastRun = { id: run.id, manifest: run.manifest };
      if (isNewest || recoveredMs === undefined) {
        if (run.script?.backfill === undefined) deliver(state, run, recoveredMs ?? atMs);
        if (run.script) noteScript(state, run.script, recoveredMs ?? atMs);
      }
      if (run.steps) state.owed.push({ entry: state.entries, runId: run.id, steps: run.steps });
      if (!run.steps?.includes('load')) state.loads.unloadedEntry ??= state.entries;
      noteEntry(state.trail.commit, state.entries);
      noteShortEtags(state, run.files, recoveredMs ?? atMs);
      if (recoveredMs === undefined) state.unpublished.push({ run, committedMs: atMs });
      if (recoveredMs === undefined || state.plan?.run.id === run.id)
        endPlan(state, run.id, fact.strays, run.files, atMs);
      break;
    }
    case 'bronze':
      state.bronzeId = fact.id;
      state.bronzeAddress = fact.address;
      break;
    case 'renamed':
      state.renamedTo = fact.to;
      state.loads.appId ??= fact.appId;
      break;
    case 'moved':
      state.movedTo = fact.folder;
      break;
    case 'maintained':
      state.maintained = { atMs, entry: fact.entry };
      break;
    case 'abandon':
      endPlan(state, fact.runId, fact.strays, [], atMs);
      break;
    case 'published':
      state.unpublished = state.unpublished.filter(({ run }) => run.id !== fact.runId);
      break;
    case 'swept':
      state.sweeps = state.sweeps.flatMap((sweep) =>
        sweep.runId !== fact.runId ? [sweep] : fact.final ? [] : [{ ...sweep, sweptOnce: true }],
      );
      break;
    case 'script_ran':
      noteScript(state, fact.script, atMs);
      break;
    case 'pre_step_ran':
      state.startedMs = atMs;
      state.prepared = true;
      break;
    case 'claim':
      state.claims[fact.task] = fact.lease;
      break;
    case 'job':
      state.jobs[fact.task] = fact.job;
      break;
    case 'owed':
      state.owed = withPending(state.owed, fact.owed);
      if (fact.owed.every(({ steps }) => steps.includes('load'))) state.loads.unloadedEntry = undefined;
      break;
    case 'step_done':
      if (fact.step === 'load')
        state.loads.lastDoneEntry = state.owed.find(({ runId }) => runId === fact.runId)?.entry ?? 0;
      state.owed = withoutStep(state.owed, fact.runId, fact.step);
      closeAudit(state, fact.runId);
      break;
    case 'load':
      noteLoad(state, fact, atMs);
      break;
    case 'audit':
      if (state.openRuling?.entry === fact.audit.entry && RULINGS.some((ruling) => hasVerdict(fact.audit, ruling)))
        noteOperation(state, { type: 'operation_done', id: state.openRuling.id });
      noteAudit(state, fact.audit);

      if (fact.isRecovered) noteRecovered(state, fact.audit, atMs);
      break;
    case 'audit_published': {
      if (state.unpublishedAudits.get(fact.runId) === fact.revision) state.unpublishedAudits.delete(fact.runId);
      closeAudit(state, fact.runId);
      break;
    }
    case 'cursor':
      state.cursors.set(fact.follower, { entry: fact.entry, memo: fact.memo });
      break;
    case 'deadlines':
      state.deadlines = fact.progress;
      if (!fact.progress) state.usualArrivals = [];
      else if (fact.usual) state.usualArrivals = [...state.usualArrivals, ...fact.usual].slice(-USUAL_ARRIVALS_KEPT);
      break;
    case 'waiting':
      state.waiting = fact.waiting;
      break;
    case 'anomaly_approved':
    case 'checked':
      break;
    case 'unannounced':
      (state.unannounced ??= []).push({ file: fact.file, atMs });
      break;
    case 'announced':
      state.unannounced = undefined;
      break;
    case 'snooze':
    case 'snooze_cleared':
    case 'report':
    case 'reworded':
    case 'muted':
      noteReport(state, fact, atMs);
      break;
    case 'operation':
    case 'operation_done':
    case 'operation_failed':
      noteOperation(state, fact);
      break;
    case 'group_withdrawn':
      noteGroupWithdrawn(state, fact.runId);
      break;
    case 'group_ready':
      noteGroupReady(state, fact, atMs);
      break;
    default:
      throw new LandfallError(`it records "${(fact as Fact).type}", which only a later release of Landfall knows`);
  }
}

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
    beforeFact?.(fact);
    noteHistory(state.history, fact, atMs, state.pulled);
    foldDeliveries(state, fact, entry);
    applyFact(state, fact, atMs);
  }
  closeDeliveries(state);
}

function withPending(pending: readonly PendingSteps[], more: readonly PendingSteps[]): PendingSteps[] {
  const byEntry = new Map(pending.map((each) => [each.entry, each]));
  for (const each of more) {
    byEntry.set(each.entry, { ...each, steps: [...each.steps, ...(byEntry.get(each.entry)?.steps ?? [])] });
  }
  return [...byEntry.values()].sort((a, b) => a.entry - b.entry);
}
