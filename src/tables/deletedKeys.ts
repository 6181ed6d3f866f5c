import { randomInt } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { LoadError } from '../core/model/loads.js';
import type { TableMode } from '../core/model/tableSettings.js';
import { readIfThere } from '../storage/bytes.js';
import { newMetadata, type Planned, type Upload } from './commit.js';
import type { DataFile } from './delta/actions.js';
import { writeDataFiles } from './delta/dataFiles.js';
import { DataScan, type Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { newField } from './delta/types.js';
import type { Lakehouse } from './lakehouse.js';
import { DELETED } from './sourceFiles.js';
import { mergeableGroups } from './upkeep/compact.js';

// A row that `DeleteWhen` matches is merged like any other, so that it outranks an older update and can be undone. But it
// is written to a data file in the folder `DELETED`, which the log does not name. A merge is planned on a view of the table
// that has those files too. They are listed in one file, whose number the commit itself records, as a `txn`.

const LIST_TXN = 'landfall.deletedKeys';
const MAX_SMALL_FILES = 10;

const isDeletedKeys = ({ path }: DataFile) => path.startsWith(`${DELETED}/`);
const listOf = (number: number): DataFile => ({
  path: `${DELETED}/${number}.json`,
  partitionValues: {},
  size: 0,
  modificationTime: 0,
  dataChange: false,
});

const marksDeleted = ({ fields }: Layout): boolean => fields.some(({ name }) => name === DELETED);

/** The relation `rows`, less those that delete their key. */
export const withoutDeletions = (rows: string, layout: Layout): string =>
  marksDeleted(layout) ? `(FROM ${rows} WHERE ${DELETED} IS NULL)` : rows;

export const withDeletedColumn = (layout: Layout): Layout =>
  marksDeleted(layout)
    ? layout
    : { fields: [...layout.fields, newField(DELETED, 'boolean')], partitionBy: layout.partitionBy };

/** The view on which a merge is planned. It is the table itself, if that has never had `DeleteWhen`. */
export async function withDeletedKeys({ store }: Lakehouse, table: Snapshot): Promise<Snapshot> {
  const number = table.txns.get(LIST_TXN)?.version;
  if (number === undefined) return table;
  const path = `${table.folder}/${listOf(number).path}`;
  const list = number === 0 ? '[]' : (await readIfThere(store, path))?.toString();
  if (list === undefined)
    throw new LoadError(
      `${path} is gone, which lists the keys that DeleteWhen has deleted. To write it again, run landfall load with --rebuild.`,
    );
  const view = table.without([]);
  const added = (JSON.parse(list) as DataFile[]).map((add) => ({ add }));
  view.apply(table.version, [{ metaData: newMetadata(table, withDeletedColumn(table), 0) }, ...added]);
  return view;
}

/** What readers see of a view, or of a draft. */
export const withoutDeletedKeys = (view: Snapshot): Snapshot =>
  marksDeleted(view) ? view.without(view.files.filter(isDeletedKeys)) : view;

/** What a change to a view changes in the table. */
export function tablePartOf<Change extends Pick<Planned, 'layout' | 'added' | 'removed'>>(change: Change): Change {
  const { layout, added, removed } = change;
  return {
    ...change,
    layout: { ...layout, fields: layout.fields.filter(({ name }) => name !== DELETED) },
    added: added.filter((file) => !isDeletedKeys(file)),
    removed: removed.filter((file) => !isDeletedKeys(file)),
  };
}

/** Each load would otherwise leave a file that all later ones must read. */
async function compacted(lakehouse: Lakehouse, folder: string, layout: Layout, files: DataFile[], upload: Upload) {
  const small = mergeableGroups({ files, partitionBy: [] }, false).find(({ length }) => length > MAX_SMALL_FILES);
  if (!small) return files;
  const rows = await DataScan.rowsOf(lakehouse, folder, layout, small);
  const joined = await upload(await writeDataFiles(lakehouse, layout, rows));
  return [...files.filter((file) => !small.includes(file)), ...joined];
}

export type Plan = (snapshot: Snapshot, upload: Upload) => Promise<Planned | undefined>;

/** Gives a merge's `plan` the view, and keeps the deleted keys in what it returns out of the log. An overwrite drops the old ones. */
export const keepingDeletedKeys =
  (lakehouse: Lakehouse, mode: TableMode, plan: Plan): Plan =>
  async (table, upload) => {
    const view = mode === 'merge' ? await withDeletedKeys(lakehouse, table) : table;
    const planned = await plan(view, upload);
    const before = table.txns.get(LIST_TXN)?.version ?? 0;
    if (!planned || !(marksDeleted(planned.layout) || (mode === 'overwrite' && before > 0))) return planned;

    const removed = new Set(planned.removed.map(({ path }) => path));
    const all = [...view.files, ...planned.added].filter(isDeletedKeys);
    const staying = all.filter(({ path }) => !removed.has(path));
    const files = await compacted(lakehouse, table.folder, planned.layout, staying, upload);
    const number = files.length > 0 ? randomInt(1, 2 ** 48) : 0;
    const [local, text] = [lakehouse.scratchPath(), Buffer.from(JSON.stringify(files))];
    await writeFile(local, text);
    const list = await upload(number > 0 ? [{ local, rows: 0, add: { ...listOf(number), size: text.length } }] : []);
    // A rebuild does without the old list, which may be what was lost.
    const old = mode === 'merge' ? all : (await withDeletedKeys(lakehouse, table).catch(() => table)).files;
    return {
      ...tablePartOf(planned),
      replacedFiles: [...(planned.replacedFiles ?? []), ...files, ...list],
      obsoleteFiles: [...old.filter((file) => isDeletedKeys(file) && !files.includes(file)), listOf(before)],
      txns: { [LIST_TXN]: number },
    };
  };
