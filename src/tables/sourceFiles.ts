import { LoadError } from '../core/model/loads.js';
import { stableHash } from '../core/util/text.js';
import type { DataFile } from './delta/actions.js';
import { rangeTest, type ColumnStats } from './delta/statistics.js';
import { duckTypeOf, newField } from './delta/types.js';
import { parquetAt, quoteText, type Duck } from './duck.js';
import { FILE_POSITION, RESCUED, type Rows } from './read/rows.js';
import { columnKey } from './spec/readSettings.js';

export const SOURCE_FILE = '_source_file';
export const LOADED_AT = '_loaded_at';
export const RUN_ID = '_run_id';
export const ORIGIN_COLUMNS = [SOURCE_FILE, LOADED_AT, RUN_ID];

/** True for a row that has deleted its key, and else null. No stored table has this column: see `deletedKeys.ts`. */
export const DELETED = '_landfall_deleted';

/** Whether the column is the supplier's, and not one that Landfall adds. */
export const isData = ({ name }: { name: string }): boolean => ![...ORIGIN_COLUMNS, RESCUED, DELETED].includes(name);

/** A tag on a data file: the hashes of the names of the source files that its rows came from. */
export const SOURCES_TAG = 'landfall.sources.1';
const MAX_TAGGED = 1000;

const hashOf = (name: string) => stableHash(name).toString(36);

/** The files of a load, by `FILE_POSITION`. */
export interface Sources {
  names: readonly string[];
  /** The run that landed each. Unset for rows that no ledger knows. */
  runIds?: readonly string[];
}

function byPosition(texts: readonly string[]): string {
  const quoted = texts.map(quoteText);
  return new Set(quoted).size === 1 ? (quoted[0] ?? '') : `[${quoted.join()}][${FILE_POSITION} + 1]`;
}

/** Adds the source file name, the load time and, if the files have one, the run to each row. */
export function withSource(rows: Rows, { names, runIds }: Sources, nowMs: number): Rows {
  const added = [
    { name: SOURCE_FILE, type: duckTypeOf('string') },
    { name: LOADED_AT, type: duckTypeOf('timestamp') },
    ...(runIds ? [{ name: RUN_ID, type: duckTypeOf('string') }] : []),
  ];
  const conflict = rows.columns.find((column) => added.some(({ name }) => name === columnKey(column.name)));
  if (conflict) throw new LoadError(`Landfall adds the column ${conflict.name} itself. List the others under Columns.`);
  const run = runIds ? `, ${byPosition(runIds)} AS ${RUN_ID}` : '';
  const time = `TIMESTAMPTZ ${quoteText(new Date(nowMs).toISOString())}`;
  return {
    ...rows,
    sql: `SELECT *, ${byPosition(names)} AS ${SOURCE_FILE}, ${time} AS ${LOADED_AT}${run} FROM (${rows.sql})`,
    columns: [...rows.columns, ...added],
  };
}

/** Min and max statistics cannot exclude the names between them, so the tag lists the actual names. */
export async function sourceTags(duck: Duck, path: string, { min, max }: ColumnStats): Promise<DataFile['tags']> {
  if (min === max) return min === undefined ? undefined : { [SOURCES_TAG]: hashOf(min) };
  const names = await duck.all<{ name: string }>(
    `SELECT DISTINCT ${SOURCE_FILE}::VARCHAR AS name FROM ${parquetAt(path)}
     WHERE ${SOURCE_FILE} IS NOT NULL LIMIT ${MAX_TAGGED + 1}`,
  );
  return names.length > MAX_TAGGED ? undefined : { [SOURCES_TAG]: names.map(({ name }) => hashOf(name)).join() };
}

/** The data files that may contain rows of these source files, based only on the log. */
export function filesWithSources(files: readonly DataFile[], names: readonly string[]): DataFile[] {
  const byHash = names.map((name) => ({ name, hash: hashOf(name) }));
  return files.filter((file) => {
    const tag = file.tags?.[SOURCES_TAG];
    const tagged = tag ? new Set(tag.split(',')) : undefined;
    const mayContain = rangeTest(file, newField(SOURCE_FILE, 'string'));
    return byHash.some(({ name, hash }) => (tagged?.has(hash) ?? true) && mayContain(name, name));
  });
}
