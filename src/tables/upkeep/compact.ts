import { rowsIn } from '../../core/policy/baseline.js';
import { groupBy } from '../../core/util/collections.js';
import { LandfallError } from '../../core/util/errors.js';
import { sum } from '../../core/util/statistics.js';
import { TableCommit, type Planned, type Upload } from '../commit.js';
import type { DataFile } from '../delta/actions.js';
import { writeDataFiles } from '../delta/dataFiles.js';
import { DataScan } from '../delta/scan.js';
import type { Snapshot } from '../delta/snapshot.js';
import { nullCountsOf } from '../delta/statistics.js';
import { countRows } from '../duck.js';
import type { Lakehouse } from '../lakehouse.js';

const SMALL_BYTES = 64e6;
/** One commit rewrites no more than this, which bounds its scratch space and its time. */
const MAX_BYTES = 256e6;
const MAX_FILES = 1000;
/** After a load, compaction waits until it would save this many files. */
export const FILES_TO_SAVE = 50;

/**
 * The groups of small files that can become one: those of a partition whose row counts have as many digits. A row is
 * thus rewritten a few times for each tenfold growth, however many loads follow. With `all`, size alone decides.
 */
export function mergeableGroups(
  { files, partitionBy }: Pick<Snapshot, 'files' | 'partitionBy'>,
  all: boolean,
): DataFile[][] {
  const keyOf = (file: DataFile) =>
    JSON.stringify([
      partitionBy.map((name) => file.partitionValues[name] ?? null),
      all || String(nullCountsOf(file).rows).length,
    ]);
  const groups = groupBy(
    files.filter(({ size }) => size < SMALL_BYTES),
    keyOf,
  );
  return [...groups.values()].filter(({ length }) => length > 1);
}

export const filesSavedBy = (groups: readonly DataFile[][]): number => sum(groups.map(({ length }) => length - 1));

function withinLimits(groups: readonly DataFile[][]): DataFile[] {
  let [bytes, files] = [0, 0];
  return groups.flatMap((group) => {
    const taken = group.filter(({ size }) => (bytes += size) <= MAX_BYTES && ++files <= MAX_FILES);
    return taken.length > 1 ? taken : [];
  });
}

/** Rewrites small files as large ones, in one commit that changes no row. Returns the files that it replaced. */
export async function compact(
  lakehouse: Lakehouse,
  known: Snapshot,
  all: boolean,
): Promise<{ snapshot: Snapshot; replaced: readonly DataFile[] }> {
  async function plan(snapshot: Snapshot, upload: Upload): Promise<Planned | undefined> {
    const removed = withinLimits(mergeableGroups(snapshot, all));
    if (removed.length === 0) return undefined;
    const layout = { fields: snapshot.fields, partitionBy: snapshot.partitionBy };
    const rows = await DataScan.rowsOf(lakehouse, snapshot.folder, layout, removed);
    const added = await writeDataFiles(lakehouse, layout, rows);
    if (rowsIn(added) !== (await countRows(lakehouse.duck, `(${rows})`)))
      throw new LandfallError(`a compaction of ${snapshot.folder} would have changed its rows`);
    if (added.length >= removed.length) return undefined;
    const paths = new Set(removed.map(({ path }) => path));
    return {
      layout,
      added: await upload(added),
      removed,
      dependsOn: (files) => files.filter(({ path }) => paths.has(path)),
    };
  }
  const { snapshot, planned } = await new TableCommit(lakehouse, {
    folder: known.folder,
    operation: 'optimize',
    plan,
  }).run(known);
  await lakehouse.clearScratch();
  return { snapshot, replaced: planned?.removed ?? [] };
}
