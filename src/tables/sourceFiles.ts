import { LoadError } from '../core/model/loads.js';
import { stableHash } from '../core/util/text.js';
import type { DataFile } from './delta/actions.js';
import { rangeTest, type ColumnStats } from './delta/statistics.js';
import { duckTypeOf, newField } from './delta/types.js';
import { parquetAt, quoteText, type Duck } from './duck.js';
import { FILE_POSITION, RESCUED, type Rows } from './read/rows.js';
import { columnKey } from './spec/readSettings.js';

export const SOURCE_FILE = '_source_file';
const LOADED_AT = '_loaded_at';

/** Whether the column is the supplier's, and not one that Landfall adds. */
export const isData = ({ name }: { name: string }): boolean => ![SOURCE_FILE, LOADED_AT, RESCUED].includes(name);

/** A tag on a data file: the hashes of the names of the source files that its rows came from. */
const SOURCES_TAG = 'landfall.sources.1';
const MAX_TAGGED = 1000;

const hashOf = (name: string) => stableHash(name).toString(36);

/** Adds the source file name and the load time to each row. */
export function withSource(rows: Rows, names: readonly string[], nowMs: number): Rows {
  const added = [
    { name: SOURCE_FILE, type: duckTypeOf('string') },
    { name: LOADED_AT, type: duckTypeOf('timestamp') },
  ];
  const conflict = rows.columns.find((column) => added.some(({ name }) => name === columnKey(column.name)));
  if (conflict) throw new LoadError(`Landfall adds the column ${conflict.name} itself. List the others under Columns.`);
  const quoted = names.map(quoteText).join();
  const name = names.length === 1 ? quoted : `[${quoted}][${FILE_POSITION} + 1]`;
  const time = `TIMESTAMPTZ ${quoteText(new Date(nowMs).toISOString())}`;
  return {
    ...rows,
    sql: `SELECT *, ${name} AS ${SOURCE_FILE}, ${time} AS ${LOADED_AT} FROM (${rows.sql})`,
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
