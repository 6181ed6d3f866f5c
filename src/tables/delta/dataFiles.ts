import { randomUUID } from 'node:crypto';
import { LoadError } from '../../core/model/loads.js';
import { quoteName, quoteText } from '../duck.js';
import type { Lakehouse } from '../lakehouse.js';
import { DELETED, ORIGIN_COLUMNS, SOURCE_FILE, sourceTags } from '../sourceFiles.js';
import { encodePath, type DataFile } from './actions.js';
import type { Layout } from './scan.js';
import { statisticsOf, type ColumnStats } from './statistics.js';
import type { DeltaType, Field } from './types.js';

/** A data file that is still in the scratch folder. */
export interface NewFile {
  local: string;
  rows: number;
  add: DataFile;
}

type Pairs<T> = { key: string; value: T }[];

interface Copied {
  filename: string;
  count: string;
  file_size_bytes: string;
  column_statistics: Pairs<Pairs<string>>;
  partition_keys: Pairs<string | null> | null;
}

const FILE_SIZE = '128MB';
/** A third of DuckDB's default. Collecting more distinct values rarely helps, and takes a tenth of a load's time. */
const DICTIONARY_SIZE = 8192;
/** Each dictionary is allocated whole, so the columns of a wide table share this many values. */
const ALL_DICTIONARIES_SIZE = 64 * DICTIONARY_SIZE;
/** Direct Lake allows few row groups. */
const ROW_GROUP_ROWS = 1_048_576;
const MAX_PARTITIONS = 10_000;
/** DuckDB keeps a buffer of 256 KB for each partition, and spills those that do not fit. */
const PARTITIONS_PER_SCAN = 500;
/** The column name and the value together must fit in a folder name. */
const MAX_PARTITION_BYTES = 200;
const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__';

const fromPairs = <T>(pairs: Pairs<T>) => Object.fromEntries(pairs.map(({ key, value }) => [key, value]));
const partitionAlias = (position: number) => `_landfall_${position}`;
const escaped = (text: string) => encodeURIComponent(text).replaceAll('*', '%2A').replace(/\.$/, '%2E');

/** A reader would take a timestamp without a zone to be in its own. DuckDB runs in UTC. */
const TIME_FORMATS = new Map<DeltaType, string>([
  ['timestamp', '%Y-%m-%dT%H:%M:%S.%fZ'],
  ['timestamp_ntz', '%Y-%m-%d %H:%M:%S.%f'],
]);

/** SQL for a partition value in the format of the Delta log. */
function partitionText({ name, type }: Field): string {
  const format = TIME_FORMATS.get(type);
  return format ? `strftime(${quoteName(name)}, '${format}')` : `CAST(${quoteName(name)} AS VARCHAR)`;
}

const partitionsOf = ({ fields, partitionBy }: Layout): Field[] =>
  partitionBy.flatMap((name) => fields.filter((field) => field.name === name));

/** Refuses too many partitions, or too long a folder name, before anything is written. Returns their number. */
export async function checkPartitions({ duck }: Lakehouse, layout: Layout, relation: string): Promise<number> {
  const texts = partitionsOf(layout).map(partitionText);
  if (texts.length === 0) return 0;
  const [{ partitions = '0', bytes = '0' } = {}] = await duck.all<{ partitions?: string; bytes?: string }>(
    `SELECT count(*) AS partitions, max(list_max([length(url_encode(text)) FOR text IN texts])) AS bytes
     FROM (SELECT DISTINCT [${texts.join()}] AS texts FROM ${relation})`,
  );
  const partitionError = (reason: string) =>
    new LoadError(`Partitioning by ${layout.partitionBy.join(', ')} ${reason}. Change PartitionBy.`);
  if (Number(partitions) > MAX_PARTITIONS)
    throw partitionError(`gives ${partitions} partitions, and one load can write at most ${MAX_PARTITIONS}`);
  if (Number(bytes) > MAX_PARTITION_BYTES)
    throw partitionError(`gives a value of ${bytes} bytes after escaping, and the limit is ${MAX_PARTITION_BYTES}`);
  return Number(partitions);
}

function copy(lakehouse: Lakehouse, sql: string, columns: number, partitionBy: string): Promise<Copied[]> {
  const dictionarySize = Math.min(DICTIONARY_SIZE, Math.floor(ALL_DICTIONARIES_SIZE / columns));
  return lakehouse.duck.all<Copied>(
    `COPY (${sql}) TO ${quoteText(lakehouse.scratchPath())}
     (FORMAT parquet, COMPRESSION snappy, DICTIONARY_SIZE_LIMIT ${dictionarySize},
       ROW_GROUP_SIZE ${ROW_GROUP_ROWS}, ROW_GROUP_SIZE_BYTES '${lakehouse.duck.rowGroupMB}MB',
       FILE_SIZE_BYTES '${FILE_SIZE}', FILENAME_PATTERN '{uuid}', RETURN_STATS
      ${partitionBy && `, PARTITION_BY (${partitionBy}), HIVE_FILE_PATTERN false`})`,
  );
}

/**
 * Writes the rows to the scratch folder. They must have all the table's columns, and `sql` runs once.
 * `partitionCount` is about how many partitions they are in. `folder` is a folder in the table's, for files that are not
 * its data files.
 */
export async function writeDataFiles(
  lakehouse: Lakehouse,
  layout: Layout,
  sql: string,
  { partitionCount = 0, folder }: { partitionCount?: number; folder?: string } = {},
): Promise<NewFile[]> {
  // The rows of deleted keys get files of their own, in the same way as a partition.
  const partitions = partitionsOf(
    folder ? layout : { fields: layout.fields, partitionBy: [...layout.partitionBy, DELETED] },
  );
  const stored = layout.fields.filter((field) => !partitions.includes(field));
  const aliases = partitions.map((_, n) => partitionAlias(n)).join();
  const select = [
    // Without the alias, a column would keep the letter case that it has in `sql`.
    ...stored.map(({ name }) => `${quoteName(name)} AS ${quoteName(name)}`),
    ...partitions.map((field, n) => `${partitionText(field)} AS ${partitionAlias(n)}`),
  ];
  const all = `SELECT ${select.join()} FROM (${sql})`;
  const scans = aliases ? Math.ceil(partitionCount / PARTITIONS_PER_SCAN) : 1;
  const staged = scans > 1 ? await lakehouse.toScratch(all) : undefined;
  const parts = staged
    ? Array.from({ length: scans }, (_, scan) => `FROM ${staged} WHERE hash(${aliases}) % ${scans} = ${scan}`)
    : [all];
  const copied: Copied[] = [];
  for (const part of parts) copied.push(...(await copy(lakehouse, part, select.length, aliases)));

  const files: NewFile[] = [];
  for (const file of copied.filter(({ count }) => Number(count) > 0)) {
    const statistics = fromPairs(file.column_statistics);
    const statsOf = (name: string): ColumnStats => fromPairs(statistics[quoteName(name)] ?? []);
    const keys = fromPairs(file.partition_keys ?? []);
    const values = new Map(partitions.map(({ name }, n) => [name, keys[partitionAlias(n)] ?? null]));
    const isDeleted = values.get(DELETED) === 'true';
    if (!isDeleted) values.delete(DELETED);
    const hasNull = ({ name }: Field) => values.get(name) === null || Number(statsOf(name).null_count) > 0;
    const violated = layout.fields.find((field) => !field.nullable && hasNull(field));
    if (violated && !isDeleted)
      throw new LoadError(`The table's column ${violated.name} is NOT NULL, and a row has no value for it.`);

    const folders = isDeleted
      ? [DELETED]
      : [...values].map(([name, value]) => `${escaped(name)}=${escaped(value ?? NULL_PARTITION)}`);
    const rows = Number(file.count);
    const add = {
      path: encodePath([...(folder ? [folder] : []), ...folders, `part-${randomUUID()}.snappy.parquet`].join('/')),
      partitionValues: Object.fromEntries(values),
      size: Number(file.file_size_bytes),
      modificationTime: Date.now(),
      dataChange: true,
      stats: statisticsOf(
        rows,
        stored.map((field) => [field, statsOf(field.name)]),
        ORIGIN_COLUMNS,
      ),
      tags: folder ? undefined : await sourceTags(lakehouse.duck, file.filename, statsOf(SOURCE_FILE)),
    };
    files.push({ local: file.filename, rows, add });
  }
  return files;
}

export const partitionsIn = (files: readonly DataFile[]): number =>
  new Set(files.map(({ partitionValues }) => JSON.stringify(partitionValues))).size;
