import { isOnlyLanded, type RunRecord } from '../delivery/run.js';
import { isUndecided } from '../ledger/audits.js';
import type { ObjectState } from '../ledger/state.js';
import type { ObjectSettings } from '../model/settings.js';
import { DAY_MS } from '../util/time.js';
import { deliveriesOf } from './rebuild.js';
import { REPLACED_ROWS_FOLDER, TableWrites } from './tableWrites.js';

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

/**
 * Replaced rows are kept as long as landed files. A file that no commit has recorded may belong to a running load, or to
 * another object, so it goes only by that age too, unless an undo or a rebuild has taken its place.
 */
export function expiredReplacedFiles(
  { keepLandedMs = Infinity }: ObjectSettings,
  records: readonly RunRecord[],
  files: readonly { name: string; modifiedMs: number }[],
  nowMs: number,
): string[] {
  const writes = new TableWrites(records);
  const obsolete = new Set(writes.all.flatMap(({ replacedFiles = [] }) => replacedFiles));
  for (const { path } of writes.replacedFiles) obsolete.delete(path);
  return files
    .map(({ name, modifiedMs }) => ({ path: `${REPLACED_ROWS_FOLDER}/${name}`, ageMs: nowMs - modifiedMs }))
    .filter(({ path, ageMs }) => obsolete.has(path) || ageMs >= Math.max(keepLandedMs, DAY_MS))
    .map(({ path }) => path);
}

/** A copy has the time and a random part before its name, which may be shortened. A file left in place has its own. */
export const isCopy = ({ name, destination }: { name: string; destination: string }): boolean =>
  /\/\d{8}\/\d{4}_[\da-f]{8}_[^/]+$/.test(destination) && !destination.endsWith(`/${name}`);
