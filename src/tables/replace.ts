import type { DataFile } from './delta/actions.js';
import { nullCountsOf, rangeTest } from './delta/statistics.js';
import { quoteName, quoteText, type Duck } from './duck.js';
import type { Match } from './match.js';
import { FILE_POSITION } from './read/rows.js';
import { BY_FILE, BY_RUN } from './replacedRows.js';
import { sequenceIn } from './sequence.js';
import { filesWithSources, RUN_ID, SOURCE_FILE, type Sources } from './sourceFiles.js';

/** Selects the table rows that are replaced. */
export interface Replacement {
  /** The data files that may contain such a row, based only on the log. */
  candidates(files: readonly DataFile[]): DataFile[];
  /** The SQL after JOIN that matches each of those rows of `tgt` with one row of `src`. */
  join: string;
  /** A further condition on `tgt`. */
  where?: string;
}

/** An extra column of staged rows: their order within a file. */
export const NEW_ROW = '_landfall_row';

export const keyValues = ({ keys }: Match): string => keys.map(({ sql }, n) => `${sql} AS key${n}`).join();

/** With `keyless`, only the rows that lack that key. */
export function bySourceFile({ names, runIds }: Sources, keyless?: Match): Replacement {
  const files = names.map((name, position) => `(${quoteText(name)}, ${quoteText(runIds?.[position] ?? '')})`);
  const mayLackKey = (file: DataFile) => {
    const { nulls } = nullCountsOf(file);
    const isFull = ({ field }: Match['keys'][number]) => field !== undefined && nulls.get(field.name) === 0;
    return !keyless?.keys.every(isFull);
  };
  return {
    candidates: (all) => filesWithSources(all, names).filter(mayLackKey),
    join: `(VALUES ${files.join()}) src(${SOURCE_FILE}, ${RUN_ID}) ON tgt.${SOURCE_FILE} = src.${SOURCE_FILE}`,
    where: keyless && `NOT ${keyless.targetHasKey}`,
  };
}

/** `isGroup` says that many rows share a key, as in a snapshot. */
export async function byKey(duck: Duck, rows: string, match: Match, isGroup: boolean): Promise<Replacement> {
  const keyed = `(FROM ${rows} src WHERE ${match.hasKey})`;
  const ranges = match.keys.map(
    ({ sql }) => `{low: min(${sql})::VARCHAR, high: max(${sql})::VARCHAR, filled: count(${sql})}`,
  );
  const [found] = await duck.all<{ total: string; ranges: { low: string; high: string; filled: string }[] }>(
    `SELECT count(*) AS total, [${ranges.join()}] AS ranges FROM ${keyed} src`,
  );
  const mayMatch = (file: DataFile) =>
    found?.total !== '0' &&
    match.keys.every(({ field }, n) => {
      const range = found?.ranges[n];
      // Min and max statistics do not cover null keys.
      return !field || !range || range.filled !== found.total || rangeTest(file, field)(range.low, range.high);
    });
  const keyColumns = match.requiredColumns.map(({ name }) => quoteName(name));
  const origin = `max(COLUMNS('^(${SOURCE_FILE}|${RUN_ID})$'))`;
  const source = isGroup ? `(SELECT ${[...new Set(keyColumns)].join()}, ${origin} FROM ${keyed} GROUP BY ALL)` : keyed;
  return { candidates: (files) => files.filter(mayMatch), join: `${source} src ON ${match.on}` };
}

/** The rows that none of the replacements selects. */
export const withoutReplaced = (rows: string, by: readonly Replacement[]): string =>
  by.reduce((left, { join, where = 'true' }) => `(SELECT tgt.* FROM ${left} tgt ANTI JOIN ${join} AND ${where})`, rows);

/** The rows that one of them selects. `withReplacer` adds `BY_RUN` and `BY_FILE`. */
export function replacedBy(rows: string, by: readonly Replacement[], withReplacer = false): string {
  const [more, kind] = withReplacer
    ? [`, src.${RUN_ID} AS ${BY_RUN}, src.${SOURCE_FILE} AS ${BY_FILE}`, '']
    : ['', 'SEMI'];
  const parts = by.map(
    ({ join, where = 'true' }, n) =>
      `SELECT tgt.*${more} FROM ${withoutReplaced(rows, by.slice(0, n))} tgt ${kind} JOIN ${join} WHERE ${where}`,
  );
  return `(${parts.join(' UNION ALL ') || `FROM ${rows} WHERE false`})`;
}

/** SQL for a value of `src` that is highest for the row that wins. `more` decides between equal ones. */
const rankOf = ({ sequence }: Match, ...more: string[]) =>
  `row(${[...(sequence ? [sequenceIn('src', sequence)] : []), FILE_POSITION, ...more].join()})`;

/** For each key, the rows of the file that wins: the one with the highest sequence, or else the last. */
export function ofLatestFile(rows: string, match: Match): string {
  const same = match.keys.map(({ sql }, n) => `${sql} IS NOT DISTINCT FROM latest.key${n}`);
  return `(
    SELECT src.* FROM ${rows} src SEMI JOIN (
      SELECT ${keyValues(match)}, arg_max(${FILE_POSITION}, ${rankOf(match)}) AS position FROM ${rows} src GROUP BY ALL
    ) latest ON ${same.join(' AND ')} AND src.${FILE_POSITION} = latest.position WHERE ${match.hasKey}
    UNION ALL SELECT src.* FROM ${rows} src WHERE NOT ${match.hasKey})`;
}

/** The other rows of such a key, with the run and name of that file as `BY_RUN` and `BY_FILE`. */
export function ofEarlierFiles(rows: string, match: Match): string {
  const same = match.keys.map(({ sql }, n) => `${sql} IS NOT DISTINCT FROM latest.key${n}`);
  const ofLatest = (column: string) => `arg_max(${column}, ${rankOf(match)})`;
  return `(
    SELECT src.*, ${BY_RUN}, ${BY_FILE} FROM ${rows} src JOIN (
      SELECT ${keyValues(match)}, ${ofLatest(FILE_POSITION)} AS position, ${ofLatest(RUN_ID)} AS ${BY_RUN}, ${ofLatest(SOURCE_FILE)} AS ${BY_FILE}
      FROM ${rows} src GROUP BY ALL
    ) latest ON ${same.join(' AND ')} WHERE ${match.hasKey} AND src.${FILE_POSITION} <> latest.position)`;
}

/** For each key, the row with the highest sequence, or else the last: of each file or, without `perFile`, of all. */
export function lastOfEachKey(rows: string, match: Match, perFile: boolean): string {
  const groups = [...match.keys.map(({ sql }) => sql), ...(perFile ? [FILE_POSITION] : [])];
  return `(FROM ${rows} src WHERE NOT ${match.hasKey} OR ${NEW_ROW} IN (
    SELECT arg_max(${NEW_ROW}, ${rankOf(match, NEW_ROW)}) FROM ${rows} src GROUP BY ${groups.join()}))`;
}

/** The rows whose key none of the later rows has. */
export function withoutKeysOf(rows: string, later: string, match: Match): string {
  const same = match.keys.map(({ sql }, n) => `${sql} IS NOT DISTINCT FROM later.key${n}`);
  return `(SELECT src.* FROM ${rows} src ANTI JOIN (
    SELECT ${keyValues(match)} FROM ${later} src WHERE ${match.hasKey}) later ON ${same.join(' AND ')})`;
}
