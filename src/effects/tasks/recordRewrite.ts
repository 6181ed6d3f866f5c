import type { RunRecord } from '../../core/delivery/run.js';
import type { Audit } from '../../core/ledger/audits.js';
import type { LoadFact, RebuildScope } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { LoadResult, UndoRecord } from '../../core/model/loads.js';
import { auditFacts } from '../../core/policy/auditFacts.js';
import { appIdOf, deliveriesOf, historyAfterRebuild, rowsAfterRebuild } from '../../core/policy/rebuild.js';
import { loadVerdicts } from '../../core/policy/reports/reports.js';
import { TableWrites, withAudits, withWrite } from '../../core/policy/tableWrites.js';

export interface Rewrite extends UndoRecord {
  /** Unset for a ruling. */
  rebuilt?: RebuildScope;
}

/**
 * Records the commit of a rebuild or a ruling. `known` are all runs as they were before it. Returns false if the ledger
 * has moved on from the `txn` `after`.
 */
export function recordRewrite(
  journal: Journal,
  known: readonly RunRecord[],
  { loaded, txn, replaced }: LoadResult,
  { audits: ruled, writes, runRows, rebuilt }: Rewrite,
  after: number,
): Promise<boolean> {
  const { object } = journal;
  return journal.recordIf((state) => {
    if (state.loads.txn !== after) return undefined;
    const appId = appIdOf(object, state);
    const position = { table: loaded.table, mode: loaded.mode, version: loaded.version, appId, txn };
    const latest = new Map(known.map(({ run, audit }) => [run.id, state.audits.get(run.id) ?? audit]));
    const changed = new Map<string, Audit>();
    for (const audit of ruled) changed.set(audit.runId, { ...audit, revision: latest.get(audit.runId)?.revision ?? 0 });
    for (const { runId, write } of writes) {
      const audit = changed.get(runId) ?? latest.get(runId);
      if (audit) changed.set(runId, withWrite(audit, position, write));
    }
    const audits = [...changed.values()];
    const records = withAudits(known, audits);
    const inTable = deliveriesOf(object, records, rebuilt ?? 'loaded');
    const entry = inTable.reduce((newest, [file]) => Math.max(newest, file?.record.entry ?? 0), 0);
    const last = inTable.at(-1)?.at(-1);
    const situation = { object, state, nowMs: journal.now() };
    const required = last && new TableWrites(records).of(last.record, last.name).at(-1)?.required;
    const load: LoadFact = {
      type: 'load',
      ...loaded,
      ...historyAfterRebuild(situation, inTable, required),
      runId: records.find((record) => record.entry === entry)?.run.id ?? '',
      txn,
      appId,
      entry,
      replaced,
      rebuilt: rebuilt ?? 'loaded',
      ...(!rebuilt && { isUndo: true }),
      runRows: rowsAfterRebuild(runRows, ruled, inTable),
    };
    return [load, ...auditFacts(situation, audits, loadVerdicts(object, load))];
  });
}
