import { loadVerdicts } from '../../core/policy/reports/reports.js';
import type { LoadFact } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import type { LoadResult } from '../../core/model/loads.js';
import { auditFacts } from '../../core/policy/auditFacts.js';
import { withEarlierSkipped } from '../../core/policy/loadOrder.js';
import { afterLoad, auditOf, supersededBy } from '../../core/policy/quarantine.js';
import { appIdOf } from '../../core/policy/rebuild.js';
import { withWrite } from '../../core/policy/tableWrites.js';
import { committedRun, readRuns } from '../readRuns.js';
import { recordRewrite } from './recordRewrite.js';

/**
 * Records a commit of the table, unless the ledger has moved on from the `txn` `after`. The commit may be another
 * process's. Returns false if it is not the load of any pending run.
 */
export async function recordLoad(
  ledger: PersistentLedger,
  journal: Journal,
  result: LoadResult,
  after: number,
): Promise<boolean> {
  const { object } = journal;
  const { loaded, txn, record, write, undo, firstFile, replaced } = result;
  if (undo) {
    await ledger.catchUp();
    if (ledger.state.loads.txn === after) await recordRewrite(journal, await readRuns(ledger), result, undo, after);
    return true;
  }
  const find = () =>
    ledger.state.owed.find(
      ({ steps, runId, entry }) => steps.includes('load') && (record ? runId === record.runId : entry === txn),
    );
  if (!find()) await ledger.catchUp();
  if (ledger.state.loads.txn !== after) return true;
  const pending = find();
  if (!pending) return false;
  const { run, entry } = await committedRun(ledger, pending);
  if (!run.files.some(({ destination }) => destination === firstFile)) return false;

  await journal.recordIf((state) => {
    if (state.loads.txn !== after) return undefined;
    const before = auditOf(state, run, entry);
    const names = record?.names ?? before.remaining;
    const appId = appIdOf(object, state);
    const { table, mode, version, rows } = loaded;
    const { load: written, ...judged } = withWrite(
      withEarlierSkipped(object, afterLoad(before, names), run, names),
      { table, mode, version, appId, txn },
      { kind: 'load', ...write, names: record?.names, required: record?.baseline.required },
    );
    const audit = { ...judged, load: written && { ...written, rows: rows + (before.load?.rows ?? 0) } };
    const audits = [...supersededBy({ object, state }, entry), audit];
    const load: LoadFact = { type: 'load', ...loaded, ...record, runId: run.id, txn, appId, entry, replaced };
    return [load, ...auditFacts({ object, state, nowMs: journal.now() }, audits, loadVerdicts(object, load), load.odd)];
  });
  return true;
}
