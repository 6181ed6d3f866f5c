import { DELIVERIES_COMPARED } from '../delivery/delivery.js';
import { DAY_MS } from '../util/time.js';
import { hasVerdict, isAllLeftOut, isUndecided, namesWith, RULINGS, type Audit } from './audits.js';
import type { CommitStep, LoadFact, PendingSteps, TableCheck } from './facts.js';
import type { Folds, MutableState } from './state.js';

export const DIGESTS_KEPT_MS = 30 * DAY_MS;

/** More than this are the history of an incremental object, and copying them at each load would be quadratic. */
const MAX_VERSIONS = 1000;

/** With a few to spare, for those that are rejected. */
const PROFILES_KEPT = DELIVERIES_COMPARED + 5;

/** A rejected delivery teaches nothing. One that is approved again teaches all that it has. */
function noteRulings({ loads }: MutableState, audit: Audit): void {
  const [rejected, approved] = [namesWith(audit, 'rejected'), namesWith(audit, 'approved')];
  if (rejected.length + approved.length === 0) return;
  loads.profiles = loads.profiles?.map((profile) => {
    if (profile.runId !== audit.runId) return profile;
    if (approved.includes(profile.name)) return { ...profile, isRejected: undefined, odd: undefined };
    return rejected.includes(profile.name) ? { ...profile, isRejected: true } : profile;
  });
  if (loads.odd?.runId === audit.runId && loads.odd.names.every((name) => rejected.includes(name)))
    loads.odd = undefined;
}

/** Drops an audit from the state once nothing depends on it. */
function closeAudit(state: MutableState, runId: string): void {
  if (state.unpublishedAudits.has(runId) || state.audits.get(runId)?.verdicts.some(isUndecided)) return;
  if (!state.owed.some((pending) => pending.runId === runId)) state.audits.delete(runId);
}

/** For a load that recorded no versions: one of the first release, or one that is known only from its manifest. */
function inferVersions({ pulled, loads }: MutableState, entry: number, rows: number, atMs: number): void {
  // A snapshot or a fixed name is what was last pulled, unless a later run is waiting.
  if (loads.lastCommitEntry === entry && pulled.size <= MAX_VERSIONS) loads.versions = [...pulled.values()];
  const [only, another] = loads.versions;
  if (only?.md5 && !another && rows > 0) loads.digests.set(only.name, { md5: only.md5, atMs, size: only.size ?? 0 });
}

/** Takes over what a manifest says of a run's progress. The manifest itself needs no rewriting. */
function noteRecovered(state: MutableState, { runId, entry, remaining, load }: Audit, atMs: number): void {
  const { loads } = state;
  state.unpublishedAudits.delete(runId);
  if (remaining.length === 0) state.owed = withoutStep(state.owed, runId, 'load');
  closeAudit(state, runId);
  if (!load || (loads.txn > 0 && (load.txn <= loads.txn || (loads.appId ?? load.appId) !== load.appId))) return;
  const { table, mode, version, appId, txn, rows = 0 } = load;
  Object.assign(loads, { txn, appId, last: { table, mode, version }, newestEntry: Math.max(loads.newestEntry, entry) });
  // The columns may have changed in the loads that were lost, so the table stands in for them.
  loads.baseline = { ...loads.baseline, required: undefined };
  inferVersions(state, entry, rows, atMs);
}

const withoutStep = (pending: readonly PendingSteps[], runId: string, done: CommitStep): PendingSteps[] =>
  pending
    .map((each) => (each.runId === runId ? { ...each, steps: each.steps.filter((step) => step !== done) } : each))
    .filter(({ steps }) => steps.length > 0);

const OPERATIONS_KEPT = 50;

function noteDone(state: MutableState, id: string): void {
  state.operations = [...state.operations, id].slice(-OPERATIONS_KEPT);
}

function endRuling(state: MutableState, done?: { id: string }): void {
  state.openRuling = undefined;
  if (done) noteDone(state, done.id);
}

/** Other programs' commits may lie between the last check and this load, and are then still to be read. */
function checkAfter({ last, checked }: MutableState['loads'], fact: LoadFact, isRebuild: boolean): TableCheck {
  const before = checked?.version ?? last?.version ?? Infinity;
  if (isRebuild || fact.table !== last?.table) return { version: fact.version };
  const version = fact.version <= before + 1 ? fact.version : before;
  return fact.mode === 'overwrite' && !fact.isUndo ? { version } : { ...checked, version };
}

export const LOAD_FOLDS = {
  load(state, fact, atMs) {
    const { loads } = state;
    const { table, mode, version } = fact;
    // The first release recorded none of these. It loaded in order, and numbered a load by its run's entry.
    const entry = fact.entry ?? loads.lastDoneEntry;
    loads.txn = fact.txn ?? entry;
    loads.baseline = fact.baseline ?? { rows: [] };
    if (fact.txn === undefined) inferVersions(state, entry, fact.rows, atMs);
    else loads.versions = fact.versions ?? [];

    const isRebuild = fact.rebuilt !== undefined && !fact.isUndo;
    loads.checked = checkAfter(loads, fact, isRebuild);
    if (fact.txn !== undefined && !fact.isUndo) loads.isBacklogLeft = !isRebuild && loads.unloadedEntry !== undefined;
    loads.appId = fact.appId ?? loads.appId;
    loads.last = { table, mode, version };
    loads.newestEntry = fact.rebuilt ? entry : Math.max(loads.newestEntry, entry);
    if (fact.rebuilt) loads.digests.clear();

    if (fact.profiles) loads.profiles = [...(loads.profiles ?? []), ...fact.profiles].slice(-PROFILES_KEPT);
    if (fact.odd !== undefined) loads.odd = fact.odd ?? undefined;

    if (fact.rebuilt === 'all') loads.unloadedEntry = undefined;
    for (const [name, md5, size, packedMd5, rowsDigest] of fact.digests ?? []) {
      loads.digests.delete(name);
      if (md5 !== null)
        loads.digests.set(name, {
          md5,
          atMs,
          size,
          ...(packedMd5 && { packedMd5 }),
          ...(rowsDigest && { rowsDigest }),
        });
    }
    for (const [name, digest] of loads.digests) {
      if (atMs - digest.atMs <= DIGESTS_KEPT_MS) break;
      loads.digests.delete(name);
    }
  },

  owed(state, { owed }) {
    const byEntry = new Map(state.owed.map((each) => [each.entry, each]));
    for (const each of owed)
      byEntry.set(each.entry, { ...each, steps: [...each.steps, ...(byEntry.get(each.entry)?.steps ?? [])] });
    state.owed = [...byEntry.values()].sort((a, b) => a.entry - b.entry);
    if (owed.every(({ steps }) => steps.includes('load')))
      Object.assign(state.loads, { unloadedEntry: undefined, isBacklogLeft: false });
  },

  table_checked({ loads }, { version, missingKey, hasForeignChanges = loads.checked?.hasForeignChanges }) {
    loads.checked = { version, missingKey, hasForeignChanges };
  },

  step_done(state, { step, runId }) {
    if (step === 'load') state.loads.lastDoneEntry = state.owed.find((each) => each.runId === runId)?.entry ?? 0;
    state.owed = withoutStep(state.owed, runId, step);
    closeAudit(state, runId);
  },

  audit(state, { audit, isRecovered }, atMs) {
    if (state.openRuling?.entry === audit.entry && RULINGS.some((ruling) => hasVerdict(audit, ruling)))
      endRuling(state, state.openRuling);
    noteRulings(state, audit);
    state.audits.set(audit.runId, audit);
    state.unpublishedAudits.set(audit.runId, audit.revision);
    if (isAllLeftOut(audit)) state.owed = state.owed.filter(({ runId }) => runId !== audit.runId);
    if (isRecovered) noteRecovered(state, audit, atMs);
  },

  anomaly_approved({ loads }) {
    const { odd } = loads;
    if (!odd) return;
    loads.profiles = loads.profiles?.map((profile) =>
      profile.runId === odd.runId ? { ...profile, odd: undefined } : profile,
    );
    loads.odd = undefined;
  },

  audit_published(state, { runId, revision }) {
    if (state.unpublishedAudits.get(runId) === revision) state.unpublishedAudits.delete(runId);
    closeAudit(state, runId);
  },

  /** A ruling counts once it has ended, so that the same form can be sent again after a failure or a crash. */
  operation(state, fact) {
    if (fact.isCommand) return;
    if (fact.operation === 'approve' || fact.operation === 'reject') state.openRuling = fact;
    else noteDone(state, fact.id);
  },

  operation_done: endRuling,
  operation_failed(state, { operation }) {
    if (operation === state.openRuling?.operation) endRuling(state);
  },
} satisfies Folds;
