import { namesWith, newAudit, RULINGS, type Audit } from '../ledger/audits.js';
import type { CommitFact, Entry, Fact, Hold, LoadFact } from '../ledger/facts.js';
import type { MutableState } from '../ledger/state.js';
import { arrivalMs, isSameVersion, lastArrivalMs, type FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { equalContent, type Basis } from '../policy/content.js';
import { smallest } from '../util/statistics.js';
import { addArrivals, arrivalAt } from './arrivals.js';
import { deliveriesOfRun, isRejected, isSettledDelivery, originalOf, type Delivery } from './delivery.js';
import { causesOf } from './holds.js';
import { deliveriesIn, isNewVersion, knownDelivery, latestNamed, nextId, seenBy } from './identify.js';
import { hasFailed, progressIn, stateOf } from './lifecycle.js';
import { noteLoadedRows, noteRows } from './rows.js';
import { isFirstLoadedBy, type RunRecord } from './run.js';
import { trim } from './trim.js';

// The one reducer from facts to deliveries. An object's state runs it bounded, and a history runs it unbounded.

/** The files of a hold, a skip or a commit. */
interface Sighted {
  files: readonly FileVersion[];
  mode: ObjectSettings['mode'];
  atMs: number;
  cause: Entry['cause'];
}

/** Finds or adds the delivery of some files. There is none for an old file that a bounded log has dropped. */
function deliveryOf(state: MutableState, { files: given, mode, atMs, cause }: Sighted, isBackfill = false) {
  const { deliveries: log, entries: entry, pulled } = state;
  const files = given.map((file) => seenBy(atMs, file));
  const fresh = isBackfill ? files : files.filter((file) => isNewVersion(state, file));
  const known = isBackfill ? undefined : knownDelivery(log, files, mode, fresh.length > 0);
  if (known && log.keepsAll && known.entries.at(-1) !== entry) known.entries.push(entry);
  if (fresh.length === 0 && (known || (mode === 'incremental' && !log.keepsAll))) return { delivery: known, fresh };
  const arrivedMs = lastArrivalMs(files);
  const firstMs = Math.min(smallest(fresh.map(arrivalMs)), arrivedMs);
  const isUnchanged = fresh.every((file) => equalContent(pulled.get(file.name), file));
  const fileCount = files.length;
  log.untrimmed += fileCount;
  if (known) {
    Object.assign(known, { recordedMs: atMs, firstMs, arrivedMs, files, fileCount, isUnchanged, skip: undefined });
    return { delivery: known, fresh };
  }
  const delivery: Delivery = {
    id: nextId(log, entry),
    entries: [entry],
    recordedMs: atMs,
    firstMs,
    arrivedMs,
    files,
    fileCount,
    state: 'held',
    runs: [],
    isUnchanged,
    isAfterGap: mode === 'snapshot' && (cause === 'start' || cause === 'manual'),
  };
  if (isBackfill) delivery.isBackfill = true;
  else log.total++;
  log.byId.set((log.lastId = delivery.id), delivery);
  return { delivery, fresh };
}

function noteHold(state: MutableState, fact: Hold, sighted: Sighted): void {
  const log = state.deliveries;
  for (const files of deliveriesIn(sighted, fact.files)) {
    const { delivery, fresh } = deliveryOf(state, { ...sighted, files });
    if (!delivery || (fresh.length === 0 && isSettledDelivery(delivery))) continue;
    delivery.state = 'held';
    delivery.hold = { reason: fact.reason, causes: causesOf(fact.reason, files).map(({ name }) => name) };
    log.heldIds.push(delivery.id);
    if (sighted.mode === 'incremental') log.byName.set(files[0]?.name ?? '', delivery.id);
  }
}

/** `settle` makes each delivery a pulled or a skipped one. */
function noteSettled(
  state: MutableState,
  sighted: Sighted,
  settle: (delivery: Delivery, fresh: readonly FileVersion[], before: Delivery | undefined) => void,
  isBackfill = false,
): void {
  const log = state.deliveries;
  const [settled, arrived]: [Delivery[], Delivery[]] = [[], []];
  for (const files of deliveriesIn(sighted, sighted.files)) {
    const { delivery, fresh } = deliveryOf(state, { ...sighted, files }, isBackfill);
    if (!delivery) continue;
    settle(delivery, fresh, latestNamed(log, files));
    delivery.state = stateOf(delivery);
    settled.push(delivery);
    if (isBackfill) continue;
    log.byName.set(files[0]?.name ?? '', delivery.id);
    // The rest of a partial set may still come, and may have changed.
    if (fresh.length > 0 && !delivery.skip?.isPartial) arrived.push(delivery);
  }
  addArrivals(state.arrivals, arrived, state.reports.has('overdue'));
  for (const delivery of arrived) if (isRejected(log, delivery)) countInArrival(state, delivery, -1);
  for (const delivery of settled) if (!log.keepsAll && !delivery.skip?.isPartial) delivery.files.length = 1;
}

function noteSkip(state: MutableState, basis: Basis, sighted: Sighted): void {
  const lastSet = state.deliveries.runs.get(state.lastRun?.id ?? '')?.deliveryIds[0];
  const lastMs = state.arrivals.recent.at(-1)?.atMs ?? -Infinity;
  noteSettled(state, sighted, (delivery, fresh, before) => {
    if (fresh.length === 0 && isSettledDelivery(delivery)) return;
    const isPartial = fresh.length < delivery.fileCount && delivery.files.some((file) => arrivalMs(file) <= lastMs);
    const of = sighted.mode === 'snapshot' ? lastSet : before?.runs.length ? before.id : before?.skip?.of;
    delivery.skip = { basis, of, isPartial };
    delivery.isUnchanged = true;
  });
}

function noteCommit(state: MutableState, { run, recoveredMs, checks }: CommitFact, { atMs, cause }: Entry): void {
  const { deliveries: log, entries: entry } = state;
  const [deliveryIds, committedMs] = [new Array<string>(), recoveredMs ?? atMs];
  const isQueued = run.steps?.includes('load') === true;
  const pull = (delivery: Delivery) => {
    deliveryIds.push(delivery.id);
    if (delivery.runs.length === 0) delivery.checks = checks;
    // `push` would reserve room for 17 runs in every delivery.
    delivery.runs = delivery.runs.concat({ id: run.id, state: isQueued ? 'waiting' : 'landed' });
    delivery.isUnchanged ||= run.reason === 'redelivered' && !state.pulled.has(delivery.files[0]?.name ?? '');
  };
  noteSettled(state, { files: run.files, mode: run.mode, atMs: committedMs, cause }, pull, run.reason === 'backfill');
  log.untrimmed++;
  log.runs.set(run.id, {
    run: log.keepsAll ? run : { ...run, files: [] },
    entry,
    committedMs,
    audit: newAudit(run, entry),
    deliveryIds,
    isRecovered: recoveredMs !== undefined,
    isQueued,
    wasHandedOff: false,
  });
}

function countInArrival({ arrivals }: MutableState, delivery: Delivery, change: number): void {
  const arrival = delivery.isInArrival ? arrivalAt(arrivals, delivery.arrivedMs) : undefined;
  if (arrival) arrival.standing += change;
}

/** Changes a run, and with it the state of its deliveries. */
function changeRun(state: MutableState, runId: string, change: (record: RunRecord) => Partial<RunRecord>): void {
  const log = state.deliveries;
  const record = log.runs.get(runId);
  if (!record) return;
  const progressOf = progressIn(Object.assign(record, change(record)));
  const changes = new Map<string | undefined, number>();
  for (const delivery of deliveriesOfRun(log, runId)) {
    const [progress, wasRejected] = [progressOf(delivery), delivery.state === 'rejected'];
    delivery.runs = delivery.runs.map((run) => (run.id === runId ? progress : run));
    delivery.state = stateOf(delivery);
    delivery.hadFailed = hasFailed(delivery) || undefined;
    if (wasRejected !== (delivery.state === 'rejected')) changes.set(delivery.id, wasRejected ? 1 : -1);
    const ruling = RULINGS.find((each) => each === progress.verdict?.verdict);
    const arrival = ruling && arrivalAt(state.arrivals, delivery.arrivedMs);
    if (arrival) arrival.ruling = ruling;
  }
  if (changes.size === 0) return;
  for (const delivery of log.byId.values())
    countInArrival(state, delivery, changes.get(originalOf(log, delivery).id) ?? 0);
}

/** The log has dropped the run, or begins after it. Its rejections still count. */
const unknownRun = (audit: Audit): RunRecord => ({
  run: { id: audit.runId, startedMs: 0, reason: 'changed', mode: 'incremental', manifest: '', files: [] },
  entry: audit.entry,
  committedMs: 0,
  audit: { ...audit, verdicts: [] },
  deliveryIds: [],
  isRecovered: false,
  isQueued: false,
  wasHandedOff: false,
});

function noteAudit(state: MutableState, audit: Audit, atMs: number): void {
  const log = state.deliveries;
  if (!log.runs.has(audit.runId)) {
    log.runs.set(audit.runId, unknownRun(audit));
    log.untrimmed += audit.fileCount;
  }
  const deliveries = deliveriesOfRun(log, audit.runId);
  const checks = new Map(audit.verdicts.flatMap((each) => each.names.map((name) => [name, each.checks])));
  for (const delivery of deliveries) delivery.checks = checks.get(delivery.files[0]?.name ?? '') ?? delivery.checks;
  // A manifest has only the rows of the whole run.
  if (deliveries[0]?.fileCount === audit.fileCount) deliveries[0].rows ??= audit.load?.rows;
  changeRun(state, audit.runId, ({ audit: before, isQueued, rejectedMs }) => ({
    audit,
    isQueued: isQueued && audit.remaining.length > 0,
    rejectedMs: namesWith(audit, 'rejected').length > namesWith(before, 'rejected').length ? atMs : rejectedMs,
  }));
}

function noteLoad({ deliveries: log }: MutableState, fact: LoadFact): void {
  const { runId, mode, replaced } = fact;
  const record = log.runs.get(runId);
  // The count is of use only if it is that of the whole run.
  if (record) record.loaded = { mode, ...(!record.loaded && replaced !== undefined && { replaced }) };
  noteLoadedRows(log, fact);
}

function noteRebuild(state: MutableState, { rebuilt = 'loaded', runRows = [], mode, isUndo }: LoadFact): void {
  for (const [runId, fileRows] of runRows) noteRows(state.deliveries, runId, fileRows);
  for (const record of isUndo ? [] : state.deliveries.runs.values()) record.loaded = { mode };
  for (const runId of state.deliveries.runs.keys())
    changeRun(state, runId, (record) =>
      isFirstLoadedBy(record, rebuilt) ? { audit: { ...record.audit, remaining: [] } } : {},
    );
}

/** `leftOut` is how the first release recorded the files that a load skipped. */
function afterLoadStep({ audit }: RunRecord, leftOut: string[] | undefined): Partial<RunRecord> {
  const evidence = [{ message: 'It could not be read.' }];
  const skipped = leftOut ? [{ verdict: 'rejected', names: leftOut, evidence } as const] : [];
  return { isQueued: false, audit: { ...audit, remaining: [], verdicts: [...audit.verdicts, ...skipped] } };
}

/** Call it before the rest of the state takes the fact. */
export function foldDeliveries(state: MutableState, fact: Fact, entry: Entry): void {
  const { atMs, cause } = entry;
  switch (fact.type) {
    case 'hold':
      noteHold(state, fact, { files: fact.files, mode: fact.mode, atMs, cause });
      break;
    case 'skip':
      noteSkip(state, fact.basis, { files: fact.files, mode: fact.mode, atMs, cause });
      break;
    case 'commit':
      noteCommit(state, fact, entry);
      break;
    case 'audit':
      noteAudit(state, fact.audit, atMs);
      break;
    case 'load':
      if (fact.rebuilt) noteRebuild(state, fact);
      else noteLoad(state, fact);
      break;
    case 'run_rows':
      for (const [runId, fileRows] of fact.runRows) noteRows(state.deliveries, runId, fileRows);
      break;
    case 'owed':
      for (const { runId, steps } of fact.owed)
        if (steps.includes('load')) changeRun(state, runId, () => ({ isQueued: true }));
      break;
    case 'step_done':
      changeRun(state, fact.runId, (record) =>
        fact.step === 'load' ? afterLoadStep(record, fact.leftOut) : { wasHandedOff: true },
      );
      break;
    case 'operation':
      for (const id of fact.operation === 'release' ? state.deliveries.heldIds : []) {
        const { hold, files = [] } = state.deliveries.byId.get(id) ?? {};
        if (hold && (fact.names?.includes(files[0]?.name ?? '') ?? true)) hold.note = fact.note;
      }
      break;
    case 'anomaly_approved':
      Object.assign(state.arrivals.recent.at(-1) ?? {}, { ruling: 'approved' });
  }
}

/** Call it once the state has taken the whole entry. A hold ends when its files are no longer held, for any reason. */
export function closeDeliveries({ deliveries: log, held, lastRun }: MutableState): void {
  if (log.heldIds.length > 0) {
    log.heldIds = [...new Set(log.heldIds)].filter((id) => {
      const delivery = log.byId.get(id);
      if (delivery?.state !== 'held') return false;
      if (!delivery.files.every((file) => isSameVersion(held.get(file.name), file))) delivery.state = stateOf(delivery);
      return delivery.state === 'held';
    });
  }
  trim(log, lastRun?.id);
}
