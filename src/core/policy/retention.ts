import { isOnlyLanded, type RunRecord } from '../delivery/run.js';
import { isUndecided } from '../ledger/audits.js';
import type { ObjectState } from '../ledger/state.js';
import type { ObjectSettings } from '../model/settings.js';
import { deliveriesOf } from './rebuild.js';

/** The runs whose landed files `KeepLandedDays` deletes now. A file that was left in place is the supplier's. */
export function expiredRuns(
  object: ObjectSettings,
  state: ObjectState,
  records: readonly RunRecord[],
  nowMs: number,
): RunRecord[] {
  const { table, keepLandedMs = Infinity } = object;
  const pending = new Set(state.owed.map(({ runId }) => runId));
  // An overwritten table needs only this one to be rebuilt.
  const current = table?.mode === 'overwrite' ? deliveriesOf(object, records, 'loaded')[0]?.[0]?.record : undefined;
  const isNeeded = (record: RunRecord) =>
    record === current ||
    pending.has(record.run.id) ||
    record.audit.verdicts.some(isUndecided) ||
    (table !== undefined && table.mode !== 'overwrite' && isOnlyLanded(record));
  return records.filter((record) => nowMs - record.committedMs >= keepLandedMs && !isNeeded(record));
}

/** A copy has the time and a random part before its name, which may be shortened. A file left in place has its own. */
export const isCopy = ({ name, destination }: { name: string; destination: string }): boolean =>
  /\/\d{8}\/\d{4}_[\da-f]{8}_[^/]+$/.test(destination) && !destination.endsWith(`/${name}`);
