import { DAY_MS } from '../util/time.js';
import { isAllLeftOut, isUndecided, type Audit } from './audits.js';
import type { LoadFact } from './facts.js';
import type { MutableState } from './state.js';

export const DELIVERIES_KEPT = 30;
export const DIGESTS_KEPT_MS = 30 * DAY_MS;

/** Drops an audit from the state once nothing depends on it. */
export function closeAudit(state: MutableState, runId: string): void {
  const audit = state.audits.get(runId);
  if (!audit?.isPublished || audit.verdicts.some(isUndecided)) return;
  if (!state.owed.some((pending) => pending.runId === runId)) state.audits.delete(runId);
}

export function noteAudit(state: MutableState, audit: Audit): void {
  const { rulings } = state.loads;
  state.audits.set(audit.runId, { ...audit, isPublished: false });
  if (isAllLeftOut(audit)) state.owed = state.owed.filter(({ runId }) => runId !== audit.runId);
  for (const { verdict, names } of audit.verdicts) {
    if (names.length === audit.fileCount && (verdict === 'approved' || verdict === 'rejected'))
      rulings.set(audit.key, verdict);
  }
  for (const key of rulings.keys()) if (rulings.size > DELIVERIES_KEPT) rulings.delete(key);
}

export function noteLoad({ loads }: MutableState, fact: LoadFact, atMs: number): void {
  // The first release recorded neither of these. It loaded in order, and numbered a load by its run's entry.
  loads.txn = fact.txn ?? loads.lastDoneEntry;
  loads.baseline = fact.baseline ?? { rows: [...loads.baseline.rows, fact.rows].slice(-DELIVERIES_KEPT) };
  loads.newestEntry = Math.max(loads.newestEntry, fact.entry ?? loads.lastDoneEntry);
  for (const [name, md5] of fact.digests ?? []) {
    loads.digests.delete(name);
    if (md5 !== null) loads.digests.set(name, { md5, atMs });
  }
  for (const [name, digest] of loads.digests) {
    if (atMs - digest.atMs <= DIGESTS_KEPT_MS) break;
    loads.digests.delete(name);
  }
}
