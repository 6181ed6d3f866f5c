import { withoutChangeTime } from '../core/model/files.js';
import { LoadError } from '../core/model/loads.js';
import type { ReadSettings } from '../core/model/tableSettings.js';
import type { RowSource } from './change.js';
import { contentDigest } from './contentDigest.js';
import { requireReadable } from './delta/features.js';
import { DATA_FILE, DataScan, columnOf } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { mapType } from './delta/types.js';
import { countRows } from './duck.js';
import { withTableTypes } from './keepColumnTypes.js';
import type { Lakehouse } from './lakehouse.js';
import { readFiles } from './read/readFiles.js';
import { FILE_POSITION, type LocalFile, type Rows } from './read/rows.js';
import { withSource } from './sourceFiles.js';
import { cleanColumnName } from './spec/readSettings.js';

/** If `etag` is set, only that version of the file is accepted. */
export type StoredFiles = readonly { name: string; path: string; runId?: string; etag?: string; md5?: string }[];

async function fetchFiles(from: Lakehouse, files: StoredFiles): Promise<LocalFile[]> {
  const paths = await from.fetch(
    files.map(({ path }) => path),
    files.map(({ name }) => name),
  );
  for (const { name, path, etag } of files) {
    if (etag !== undefined && withoutChangeTime((await from.store.stat(path))?.etag ?? '') !== withoutChangeTime(etag))
      throw new LoadError(`${name} was replaced before it was loaded.`, name);
  }
  return files.map(({ name }, position) => ({ name, path: paths[position] ?? '' }));
}

export function rowSourceOfFiles(
  from: Lakehouse,
  files: StoredFiles,
  settings: ReadSettings,
  { separate = false, deliveredMs = Date.now() }: { separate?: boolean; deliveredMs?: number } = {},
): RowSource {
  let contents: LocalFile[][] | undefined;
  const names = files.map(({ name }) => name);
  const runIds = files[0]?.runId === undefined ? undefined : files.map(({ runId = '' }) => runId);
  let fetched: Promise<LocalFile[]> | undefined;
  const local = () => (fetched ??= fetchFiles(from, files));
  return {
    names,
    runIds,
    separate,
    async read(target, consume) {
      const typed = target.keepsTypes ? withTableTypes(settings, target.fields) : settings;
      return readFiles({ duck: from.duck, settings: typed, files: await local(), target, deliveredMs }, (rows) => {
        ({ contents } = rows);
        return consume(withSource(rows, { names, runIds }, Date.now()));
      });
    },
    async digestOf(position, maxBytes) {
      const landed = { name: '', path: '', ...(await local())[position], md5: files[position]?.md5 };
      return contentDigest(landed, contents?.[position] ?? [landed], maxBytes);
    },
  };
}

/** The table's rows for which `filter` is true. */
export async function rowsOfTable(lakehouse: Lakehouse, snapshot: Snapshot, filter = 'true'): Promise<Rows> {
  requireReadable(snapshot);
  const { folder, files, partitionBy, columnMapping } = snapshot;
  // Only column mapping allows a name such as `Order No` inside a nested column.
  const fields = snapshot.fields.map((field) =>
    columnMapping ? { ...field, type: mapType(field.type, { name: ({ name }) => cleanColumnName(name) }) } : field,
  );
  const table = `FROM (${(await DataScan.of(lakehouse, folder, { fields, partitionBy, columnMapping }, files)).sql(files)}) WHERE ${filter}`;
  return {
    sql: `SELECT * EXCLUDE (${DATA_FILE}), 0 AS ${FILE_POSITION} ${table}`,
    columns: fields.map(columnOf),
    shapes: [{ columns: fields.map(({ name }) => name) }],
  };
}

export async function rowSourceOfTable(lakehouse: Lakehouse, snapshot: Snapshot, filter?: string): Promise<RowSource> {
  const rows = await rowsOfTable(lakehouse, snapshot, filter);
  const counts = { read: await countRows(lakehouse.duck, `(${rows.sql})`), droppedForNullKey: 0, droppedAsCorrupt: 0 };
  return {
    names: [snapshot.folder],
    separate: false,
    read: async (_, consume) => ({ result: await consume(rows), counts }),
  };
}
