import type { Upkeep } from '../../core/model/loads.js';
import type { Logger } from '../../core/model/ports.js';
import type { TableSettings } from '../../core/model/tableSettings.js';
import { describeError } from '../../core/util/errors.js';
import { requireWritable } from '../delta/features.js';
import { DeltaLog } from '../delta/log.js';
import type { Snapshot } from '../delta/snapshot.js';
import type { Lakehouse } from '../lakehouse.js';
import { FILES_TO_SAVE, compact, filesSavedBy, mergeableGroups } from './compact.js';
import { vacuum } from './vacuum.js';

/** Compacts, writes a checkpoint and expires the log, each if it is due. The load is committed, so this never fails it. */
export async function upkeepAfterCommit(
  lakehouse: Lakehouse,
  committed: Snapshot,
  { vacuumMs }: TableSettings,
  logger?: Logger,
): Promise<void> {
  const warn = (what: string) => (error: unknown) => {
    logger?.warn({ table: committed.folder, error: describeError(error) }, `${what}; the next load tries again`);
  };
  let snapshot = committed;
  if (filesSavedBy(mergeableGroups(snapshot, false)) >= FILES_TO_SAVE) {
    await lakehouse.clearScratch();
    await compact(lakehouse, snapshot, false).then(
      (done) => (snapshot = done.snapshot),
      warn('small files were not compacted'),
    );
  }
  const log = new DeltaLog(lakehouse, snapshot.folder);
  if (!log.isCheckpointDue(snapshot)) return;
  const previous = snapshot.checkpointVersion;
  await log
    .checkpoint(snapshot, vacuumMs)
    .then(async () => (await log.isExpiryDue(previous)) && log.expire(snapshot, false))
    .catch(warn('a checkpoint was not written, or old commits were not deleted'));
}

/** All upkeep at once, whether or not it is due. */
export async function maintainTable(
  lakehouse: Lakehouse,
  { name, vacuumMs = Infinity }: TableSettings,
  dryRun: boolean,
): Promise<Upkeep> {
  const log = new DeltaLog(lakehouse, `Tables/${name}`);
  let snapshot = await log.snapshot();
  if (!snapshot.metadata) return { compactedFiles: 0, expiredLogFiles: 0, vacuumedFiles: 0 };
  requireWritable(snapshot);
  const small = new Set(mergeableGroups(snapshot, true).flatMap((group) => group.map(({ path }) => path)));
  let compactedFiles = dryRun ? small.size : 0;
  for (let hasMore = !dryRun; hasMore;) {
    const done = await compact(lakehouse, snapshot, true);
    snapshot = done.snapshot;
    compactedFiles += done.replaced.filter(({ path }) => small.has(path)).length;
    hasMore = done.replaced.length > 0;
  }
  if (!dryRun && snapshot.version > snapshot.checkpointVersion) await log.checkpoint(snapshot, vacuumMs);
  // Vacuum first, because it may need the old commits.
  const vacuumedFiles = vacuumMs < Infinity ? await vacuum(lakehouse, log.folder, vacuumMs, dryRun) : 0;
  return { compactedFiles, vacuumedFiles, expiredLogFiles: await log.expire(snapshot, dryRun) };
}
