import assert from 'node:assert/strict';
import { hasVerdict } from '../../../src/core/ledger/audits.js';
import type { ReportFact } from '../../../src/core/ledger/facts.js';
import { actionsOf } from '../../../src/core/model/actions.js';
import type { FileVersion } from '../../../src/core/model/files.js';
import { isMoreSevere } from '../../../src/core/model/settings.js';
import { TASK_FAILURES } from '../../../src/core/model/tasks.js';
import type { History } from '../history.js';
import type { SimulatedEnvironment } from '../world.js';
import { newestMs, standingOf } from './deliveries.js';

export function eachReportIsRaisedOnce({ object, ofType }: History): void {
  const open = new Map<string, ReportFact>();
  const saidStale = new Set<string>();
  for (const report of ofType('report')) {
    const { kind, severity, state } = report;
    const before = open.get(kind);
    if (state === 'resolved') {
      assert(open.delete(kind), `${kind} resolved while it was not open`);
      continue;
    }
    const dataOf = (each?: ReportFact) =>
      JSON.stringify([each?.cause, each?.hold, each?.subject, !each?.dueMs && each?.files]);
    const isNews = dataOf(report) !== dataOf(before);
    assert(!before || isNews || isMoreSevere(severity, before.severity), `${kind} fired twice`);
    open.set(kind, report);
    // A snapshot's stale file stays stale, so no report on it can end and begin again.
    if (kind !== 'stale' || object.mode !== 'snapshot' || before) continue;
    for (const { etag } of report.files) assert(saidStale.size < saidStale.add(etag).size, `${etag} reported twice`);
  }
}

/** A process that ends between writing an entry and printing it never prints it. */
export function printedIsRecorded({ object, entries }: History, world: SimulatedEnvironment): void {
  const unprinted = entries.flatMap((entry) => actionsOf(object, entry).map((action) => ({ entry, action })));
  for (const { by, action } of world.printed.filter((printed) => printed.action.object === object.name)) {
    const index = unprinted.findIndex(
      ({ entry, action: recorded }) =>
        entry.token.startsWith(`${by}-`) && JSON.stringify(recorded) === JSON.stringify(action),
    );
    if (index >= 0) unprinted.splice(index, 1);
    // `landfall pull` also prints its own run when another process has committed it.
    else
      assert(
        by.startsWith('pull') && action.type === 'pull',
        `printed twice, or never recorded: ${JSON.stringify(action)}`,
      );
  }
  if (!world.struck.has('crash') && !world.struck.has('late') && !world.struck.has('unconfirmed')) {
    assert.deepEqual(unprinted, []);
  }
}

export async function openReportsAreTheTrueOnes(history: History, world: SimulatedEnvironment): Promise<void> {
  const { object, ofType } = history;
  const { files, settled, waiting, wasHeld, isIncomplete } = await standingOf(history, world);
  const latest = new Map(ofType('report').map((report) => [report.kind, report]));
  const open = new Map([...latest].filter(([, report]) => report.state === 'firing'));
  const demand = (kind: ReportFact['kind'], may: boolean, must: boolean) =>
    assert(open.has(kind) ? may : !must, open.delete(kind) ? `${kind} is open and untrue` : `${kind} is not reported`);

  // The owner may learn of another replica's pull only from its next listing.
  const graceMs = object.reconcileMs + 2 * object.tickMs;
  const times = files.map((file) => file.modifiedMs);
  const judgedMs = object.mode === 'snapshot' ? Math.min(...times) : newestMs(files);
  const staleMs = files.length === 0 || object.hasDefaultAge ? 0 : world.now() - judgedMs;
  const lastDeliveryMs = settled.length > 0 ? newestMs(settled) : ofType('watched')[0].atMs;
  // An object whose deadlines are learned has no age limit to report, and too little history to be overdue.
  const isAged = !object.hasDefaultAge;
  const silentMs = isAged && (files.length === 0 || isIncomplete) ? world.now() - lastDeliveryMs : 0;
  const isRejected = ofType('audit').some(({ audit }) => hasVerdict(audit, 'rejected'));
  const isCovered = open.has('stale');
  const hasMissingReport = isCovered || open.has('silent');
  // An incomplete set keeps the kind that its report began with.
  const isSilentInstead = (isIncomplete || isRejected) && open.has('silent');
  const oldMs = isCovered && isRejected ? Infinity : isIncomplete && isCovered ? Math.max(staleMs, silentMs) : staleMs;
  if (staleMs > object.criticalAgeMs + graceMs && !isSilentInstead)
    assert.equal(open.get('stale')?.severity, 'critical');

  // A recent hold has been reported, and explains what is missing.
  const isExplained = open.has('held') && world.now() - newestMs(files.filter(wasHeld)) <= object.maxAgeMs + graceMs;
  demand('stale', oldMs > object.maxAgeMs, staleMs > object.maxAgeMs + graceMs && !isExplained && !isSilentInstead);
  demand(
    'silent',
    (silentMs > object.maxAgeMs || (isAged && isRejected)) && !isCovered,
    silentMs > object.maxAgeMs + graceMs && !isCovered && !isExplained,
  );
  // A set that is still incomplete is not the good delivery that releases a hold.
  const holdStands = isIncomplete && ofType('hold', 'commit', 'skip').at(-1)?.type === 'hold';
  const heldMs = ({ etag }: FileVersion) =>
    history.entries.findLast(({ facts }) =>
      facts.some((fact) => fact.type === 'hold' && fact.files.some((file) => file.etag === etag)),
    )?.atMs ?? Infinity;
  const isDismissed = (file: FileVersion) =>
    object.mode === 'incremental' && file.size === 0 && heldMs(file) < newestMs(settled);
  demand('held', files.some(wasHeld) || holdStands, !waiting.every(isDismissed) && !isIncomplete && !hasMissingReport);
  const isLate = ofType('outdated').some(({ late }) => late.length > 0);
  demand(
    'out_of_order',
    isLate,
    ofType('outdated', 'commit', 'skip')
      .slice(-1)
      .some((fact) => 'late' in fact && fact.late.length > 0),
  );
  demand('anomaly', ofType('commit', 'skip').length > 7, false);
  // These back off for longer, and are judged at the end.
  for (const kind of TASK_FAILURES) open.delete(kind);
  const audits = new Map(ofType('audit').map(({ audit }) => [audit.runId, audit]));
  const isQuarantined = [...audits.values()].some(({ verdicts }) =>
    verdicts.some(({ verdict }) => verdict === 'quarantined'),
  );
  demand('quarantined', isQuarantined, isQuarantined);
  demand(
    'checksum_mismatch',
    ofType('commit').some(({ run }) => run.files.some((file) => file.claimedMd5)),
    false,
  );
  assert(open.size === 0, `open and untrue: ${[...open.keys()]}`);
}
