import type { FileBadRows } from '../core/model/badRows.js';
import { withoutChangeTime } from '../core/model/files.js';
import { LoadError } from '../core/model/loads.js';
import type { ReadSettings } from '../core/model/tableSettings.js';
import { refuseWithoutGoodRow, tooManyBadRows } from '../core/policy/badRows.js';
import type { RowSource } from './change.js';
import { contentDigest } from './contentDigest.js';
import { requireReadable } from './delta/features.js';
import { DATA_FILE, DataScan, columnOf } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { mapType } from './delta/types.js';
import { countRows } from './duck.js';
import { withTableTypes } from './keepColumnTypes.js';
import type { Lakehouse } from './lakehouse.js';
import { storedFilesOf, type FoundDelivery, type StoredFiles } from './landedCopies.js';
import { readFiles } from './read/readFiles.js';
import { FILE_POSITION, type LocalFile, type Rows } from './read/rows.js';
import type { Leniency } from './read/scanParts.js';
import { unpack, type Part } from './read/unpack.js';
import { withSource } from './sourceFiles.js';
import { cleanColumnName } from './spec/readSettings.js';

async function fetchFiles(from: Lakehouse, files: StoredFiles): Promise<LocalFile[]> {
  const paths = await from.fetch(
    files.map(({ path }) => path),
    files,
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
  {
    separate = false,
    deliveredMs = Date.now(),
    ...leniency
  }: { separate?: boolean; deliveredMs?: number } & Leniency = {},
): RowSource {
  let contents: LocalFile[][] | undefined;
  const names = files.map(({ name }) => name);
  const runIds = files[0]?.runId === undefined ? undefined : files.map(({ runId = '' }) => runId);
  let fetched: Promise<LocalFile[]> | undefined;
  const local = () => (fetched ??= fetchFiles(from, files));
  // A load may read its files several times, and a script must run only once for each.
  let parts: Part[] | undefined;
  return {
    names,
    runIds,
    separate,
    async read(target, consume) {
      const typed = target.keepsTypes ? withTableTypes(settings, target.fields) : settings;
      const request = { duck: from.duck, settings: typed, files: await local(), target, deliveredMs, ...leniency };
      parts ??= await unpack(from.duck, settings, request.files);
      return readFiles(request, parts, (rows) => {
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

/** Reads deliveries that were accepted before. They may lack a column, and have the bad rows that they had then. */
export function rowSourceOfDeliveries(
  lakehouse: Lakehouse,
  deliveries: readonly FoundDelivery[],
  table: { read: ReadSettings; separate: boolean },
): RowSource {
  const { read = table.read, deliveredMs } = deliveries.at(-1) ?? {};
  function onBadRows(all: readonly FileBadRows[]): void {
    const left = [...all];
    for (const { stored, acceptedBadRows, isCounted } of deliveries) {
      const files = left.splice(0, stored.length);
      // An earlier release accepted a delivery whose rows all had a null key.
      if (isCounted || files.some(({ counted }) => counted > 0)) refuseWithoutGoodRow(files);
      const { error } = tooManyBadRows(files, read.maxBadRows, acceptedBadRows) ?? {};
      if (error) throw error.with({ marked: `${error.marked} To load it without them, raise MaxBadRows.` });
    }
  }
  const options = { separate: table.separate, deliveredMs, hasHad: () => true, onBadRows };
  return rowSourceOfFiles(lakehouse, storedFilesOf(deliveries), { ...read, tools: table.read.tools }, options);
}

/** The table's rows for which `filter` is true. */
export async function rowsOfTable(lakehouse: Lakehouse, snapshot: Snapshot, filter = 'true'): Promise<Rows> {
  requireReadable(snapshot);
  const { folder, files, partitionBy, columnMapping } = snapshot;
  // Only column mapping allows a name such as `Order No` inside a nested column.
  const fields = snapshot.fields.map((field) =>
    columnMapping ? { ...field, type: mapType(field.type, { name: ({ name }) => cleanColumnName(name) }) } : field,
  );
  const table = `FROM (${await DataScan.rowsOf(lakehouse, folder, { fields, partitionBy, columnMapping }, files)}) WHERE ${filter}`;
  return {
    sql: `SELECT * EXCLUDE (${DATA_FILE}), 0 AS ${FILE_POSITION} ${table}`,
    columns: fields.map(columnOf),
    shapes: [{ columns: fields.map(({ name }) => name) }],
  };
}

export async function rowSourceOfTable(lakehouse: Lakehouse, snapshot: Snapshot, filter?: string): Promise<RowSource> {
  const rows = await rowsOfTable(lakehouse, snapshot, filter);
  const counts = { read: await countRows(lakehouse.duck, `(${rows.sql})`) };
  return {
    names: [snapshot.folder],
    separate: false,
    read: async (_, consume) => ({ result: await consume(rows), counts }),
  };
}
