import type { FileStore } from '../../core/model/ports.js';
import { joinPath } from '../../core/util/paths.js';
import { DAY_MS } from '../../core/util/time.js';
import { decodePath, type Tombstone } from '../delta/actions.js';
import { CHANGE_DATA_FOLDER } from '../delta/changeFeed.js';
import { requireWritable } from '../delta/features.js';
import { DeltaLog } from '../delta/log.js';
import { isOutsideFolder } from '../delta/scan.js';
import { transferAll, type Lakehouse } from '../lakehouse.js';

/** A file that no commit names may belong to a load that is still running. */
const UNCOMMITTED_MS = DAY_MS;

/** Data files are in the table's folder, its folder of change files, and their partition folders. Any other folder may be another table. */
async function dataFilesIn(
  store: FileStore,
  folder: string,
  below = '',
): Promise<{ path: string; modifiedMs: number }[]> {
  const { files, folders } = await store.list(joinPath(folder, below));
  const inner = await transferAll(
    folders.filter((name) => name.includes('=') || joinPath(below, name) === CHANGE_DATA_FOLDER),
    (name) => dataFilesIn(store, folder, joinPath(below, name)),
  );
  const own = files.filter(({ name }) => /^[^_.].*\.parquet$/.test(name));
  return [...own.map(({ name, modifiedMs }) => ({ path: joinPath(below, name), modifiedMs })), ...inner.flat()];
}

/** Deletes the data files that have not been part of the table for `keptMs`. Returns how many. */
export async function vacuum(lakehouse: Lakehouse, folder: string, keptMs: number, dryRun: boolean): Promise<number> {
  const { store } = lakehouse;
  const log = new DeltaLog(lakehouse, folder);
  const found = await dataFilesIn(store, folder);
  // Read after the listing, so that it has every commit of a listed file.
  const snapshot = await log.snapshot();
  if (!snapshot.metadata) return 0;
  requireWritable(snapshot);
  if (snapshot.files.some(isOutsideFolder)) return 0;
  const live = new Set(snapshot.files.map(({ path }) => decodePath(path)));
  const removedMs = new Map<string, number>();
  // A path is removed again each time that its deletion vector changes, and the last time counts.
  const note = ({ path, deletionTimestamp }: Tombstone) =>
    removedMs.set(decodePath(path), Math.max(removedMs.get(decodePath(path)) ?? 0, deletionTimestamp ?? 0));
  for (const tombstone of snapshot.tombstones.values()) note(tombstone);
  const unused = found.filter(({ path }) => !live.has(path));
  const nowMs = Date.now();
  // A checkpoint may have dropped a tombstone that is younger than `keptMs`, and its commit still has it.
  for (
    let version = snapshot.checkpointVersion;
    version >= 0 && unused.some(({ path }) => !removedMs.has(path));
    version--
  ) {
    const actions = await log.read(version);
    if (!actions || Number(actions.find(({ commitInfo }) => commitInfo)?.commitInfo?.timestamp) < nowMs - keptMs) break;
    for (const { remove } of actions) if (remove) note(remove);
  }
  const expired = unused.filter(({ path, modifiedMs }) => {
    const sinceMs = removedMs.get(path);
    return sinceMs === undefined ? nowMs - modifiedMs >= Math.max(keptMs, UNCOMMITTED_MS) : nowMs - sinceMs >= keptMs;
  });
  const paths = expired.map(({ path }) => `${folder}/${path}`);
  if (!dryRun) await transferAll(paths, (path) => store.delete(path)).then(() => store.removePartials(paths));
  return paths.length;
}
