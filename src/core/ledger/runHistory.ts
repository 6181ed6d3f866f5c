import { compareText } from '../util/text.js';
import { isUndecided, leftOutOf, newAudit, verdictOf, type Audit } from './audits.js';
import type { Entry, Fact, LandedFile, RebuildScope, Run } from './facts.js';

/** All that the ledger says of one run. */
export interface RunRecord {
  run: Run<LandedFile>;
  entry: number;
  committedMs: number;
  audit: Audit;
  isRecovered: boolean;
  /** Whether its load step is pending. */
  isQueued: boolean;
  wasHandedOff: boolean;
  /** The rows that its loads wrote, if any did. */
  rows?: number;
}

export type RunState = 'landed' | 'loaded' | 'waiting' | 'failed' | 'quarantined' | 'rejected' | 'superseded';

/** Whether it has files that no load was ever asked to take, as when `LoadTable` was off. */
export const isOnlyLanded = ({ audit, isQueued }: RunRecord): boolean =>
  !isQueued && audit.remaining.length > 0 && !audit.verdicts.some(isUndecided);

export const isFirstLoadedBy = (record: RunRecord, scope: RebuildScope): boolean =>
  isOnlyLanded(record) && (scope === 'all' || (scope === 'recovered' && record.isRecovered));

/** The files that have been dealt with and not left out. */
export function acceptedFiles({ run, audit }: RunRecord, withRemaining = false): LandedFile[] {
  const others = new Set([...leftOutOf(audit), ...(withRemaining ? [] : audit.remaining)]);
  return run.files.filter(({ name }) => !others.has(name));
}

export function stateOf(record: RunRecord): RunState {
  const { audit, isQueued } = record;
  const verdict = verdictOf(audit);
  if (verdict !== 'accepted' && verdict !== 'approved') return verdict;
  if (audit.remaining.length > 0) return isQueued ? 'waiting' : 'landed';
  const unloaded = audit.verdicts.flatMap((each) => (each.verdict === 'approved' ? [] : each.names));
  return unloaded.length === audit.fileCount ? 'superseded' : 'loaded';
}

/** Folds ledger entries into their runs. The state keeps only the runs with work pending, and this keeps all. */
export class RunHistory {
  private readonly byId = new Map<string, RunRecord>();

  /** In the order of delivery. A run that was recovered from its manifest has its place by its id, which is its time. */
  get records(): RunRecord[] {
    let highest = '';
    const keyed = [...this.byId.values()].map((record) => {
      if (!record.isRecovered && record.run.id > highest) highest = record.run.id;
      return { record, key: record.isRecovered ? record.run.id : highest };
    });
    return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ record }) => record);
  }

  add({ facts, atMs }: Entry, entry: number): void {
    for (const fact of facts) this.addFact(fact, entry, atMs);
  }

  private change(runId: string, changes: (record: RunRecord) => Partial<RunRecord>): void {
    const record = this.byId.get(runId);
    if (record) Object.assign(record, changes(record));
  }

  private addFact(fact: Fact, entry: number, atMs: number): void {
    if (fact.type === 'commit') {
      const { run, recoveredMs } = fact;
      const isRecovered = recoveredMs !== undefined;
      const [audit, isQueued] = [newAudit(run, entry), run.steps?.includes('load') === true];
      this.byId.set(run.id, {
        run,
        entry,
        committedMs: recoveredMs ?? atMs,
        audit,
        isRecovered,
        isQueued,
        wasHandedOff: false,
      });
    } else if (fact.type === 'audit') {
      const { audit } = fact;
      this.change(audit.runId, ({ isQueued, rows }) => ({
        audit,
        isQueued: isQueued && audit.remaining.length > 0,
        rows: audit.load?.rows ?? rows,
      }));
    } else if (fact.type === 'owed') {
      for (const { runId, steps } of fact.owed)
        if (steps.includes('load')) this.change(runId, () => ({ isQueued: true }));
    } else if (fact.type === 'step_done') {
      const { step, leftOut: names } = fact;
      const skipped = names
        ? [{ verdict: 'rejected', names, evidence: [{ message: 'It could not be read.' }] } as const]
        : [];
      this.change(fact.runId, ({ audit }) =>
        step === 'load'
          ? { isQueued: false, audit: { ...audit, remaining: [], verdicts: [...audit.verdicts, ...skipped] } }
          : { wasHandedOff: true },
      );
    } else if (fact.type === 'load' && fact.rebuilt) {
      for (const record of this.byId.values())
        if (isFirstLoadedBy(record, fact.rebuilt)) record.audit = { ...record.audit, remaining: [] };
    } else if (fact.type === 'load' && fact.txn === undefined) this.change(fact.runId, () => ({ rows: fact.rows }));
  }
}
