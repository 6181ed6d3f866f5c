import { quoteName } from '../duck.js';
import type { Lakehouse } from '../lakehouse.js';
import { DELETED } from '../sourceFiles.js';
import type { DataFile } from './actions.js';
import { partitionsIn, writeDataFiles, type NewFile } from './dataFiles.js';
import { DATA_FILE, DataScan, type Layout } from './scan.js';
import type { Snapshot } from './snapshot.js';
import { isSameType, newField } from './types.js';

export const CHANGE_DATA_FOLDER = '_change_data';
const CHANGE_TYPE = '_change_type';

/** For each kind of change, a relation with the table's columns. */
export type RowChanges = Partial<Record<'insert' | 'delete' | 'update_preimage' | 'update_postimage', string>>;

export const hasChangeFeed = (table: Snapshot): boolean => table.isSet('delta.enableChangeDataFeed');

/** Without change files, a reader of the feed takes every row of a rewritten data file as deleted and inserted again. */
export function writeChangeFiles(
  lakehouse: Lakehouse,
  layout: Layout,
  changes: RowChanges,
  partitionCount = 0,
): Promise<NewFile[]> {
  const stored = layout.fields.filter(({ name }) => name !== DELETED);
  const columns = stored.map(({ name }) => quoteName(name)).join();
  const selects = Object.entries(changes).map(
    ([type, rows]) => `SELECT ${columns}, '${type}' AS ${CHANGE_TYPE} FROM ${rows}`,
  );
  const fields = [...stored, newField(CHANGE_TYPE, 'string')];
  return writeDataFiles(lakehouse, { ...layout, fields }, selects.join(' UNION ALL '), {
    partitionCount,
    folder: CHANGE_DATA_FOLDER,
  });
}

/** For a change of several steps, of which only the files are known. */
export async function changeFilesBetween(
  lakehouse: Lakehouse,
  table: Snapshot,
  { layout, added, removed }: { layout: Layout; added: readonly DataFile[]; removed: readonly DataFile[] },
): Promise<NewFile[]> {
  if (!hasChangeFeed(table) || added.length === 0 || removed.length === 0) return [];
  // The feed is read with the new columns, in which a removed row may have no form.
  const isTypeChanged = table.fields.some((old) =>
    layout.fields.some(({ name, type }) => name === old.name && !isSameType(type, old.type)),
  );
  if (isTypeChanged) return [];
  const scan = await DataScan.of(lakehouse, table.folder, layout, [...added, ...removed]);
  const [before, after] = [removed, added].map(
    (files) => `SELECT * EXCLUDE (${DATA_FILE}) FROM (${scan.sql(files)})`,
  ) as [string, string];
  const changes = { delete: `(${before} EXCEPT ALL ${after})`, insert: `(${after} EXCEPT ALL ${before})` };
  return writeChangeFiles(lakehouse, layout, changes, partitionsIn(scan.files));
}
