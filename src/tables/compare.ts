import { quoteName, quoteText, type Duck } from './duck.js';
import type { Match } from './match.js';
import { FILE_POSITION } from './read/rows.js';
import { NEW_ROW } from './replace.js';
import { BY_FILE, BY_RUN } from './replacedRows.js';
import { sequenceIn } from './sequence.js';
import { RUN_ID, SOURCE_FILE } from './sourceFiles.js';

// How new rows relate to the table's. `old` is a relation of table rows, and `columns` are the data columns of the new ones.

/** Fewer rows than this can all change in an honest correction. */
const MIN_ROWS_TO_COMPARE = 20;

const listOf = (columns: readonly string[]) => columns.map(quoteName).join();

/** For each correction that replaces many rows, the number of those that it has itself. */
export async function sharedRows(
  duck: Duck,
  { rows, old, columns }: { rows: string; old: string; columns: readonly string[] },
  replaces: ReadonlyMap<string, number>,
): Promise<Map<string, number>> {
  const shares = new Map(
    [...replaces].flatMap(([name, replaced]) => (replaced >= MIN_ROWS_TO_COMPARE ? [[name, 0]] : [])),
  );
  if (shares.size === 0) return shares;
  const hashed = `SELECT ${SOURCE_FILE} AS name, hash(${listOf(columns)}, NULL) AS content`;
  const found = await duck.all<{ name: string; total: string }>(
    `SELECT name, count(*) AS total FROM (${hashed} FROM ${rows} INTERSECT ${hashed} FROM ${old}) GROUP BY name`,
  );
  for (const { name, total } of found) if (shares.has(name)) shares.set(name, Number(total));
  return shares;
}

/** The pairs of a file in the table and the position of a new file that comes before it. */
export type OutOfOrder = readonly { inTable: string; runId: string | null; position: number }[];

const tuplesOf = (pairs: OutOfOrder) =>
  pairs.map(({ inTable, runId, position }) => `(${quoteText(inTable)}, ${quoteText(runId ?? '')}, ${position})`).join();

/** The SQL condition that `tgt` is of a file which comes after that of `src`. */
function isOfLaterFile(pairs: OutOfOrder): string {
  if (pairs.length === 0) return 'false';
  const runId = pairs.some((pair) => pair.runId !== null) ? `coalesce(tgt.${RUN_ID}, '')` : "''";
  return `list_contains([${tuplesOf(pairs)}], (tgt.${SOURCE_FILE}, ${runId}, src.${FILE_POSITION}))`;
}

/** The SQL condition that `tgt` wins over `src`. A row without a sequence is older than all others. */
export function isNewer({ sequence }: Match, pairs: OutOfOrder): string {
  if (!sequence) return isOfLaterFile(pairs);
  const [old, next] = [sequenceIn('tgt', sequence), sequenceIn('src', sequence)];
  return `coalesce(if(${isOfLaterFile(pairs)}, ${old} >= ${next}, ${old} > ${next}), false)`;
}

/** A SELECT of the new rows that would replace a newer row, whose file is named in `BY_RUN` and `BY_FILE`. */
export function outrankedRows(rows: string, old: string, match: Match, pairs: OutOfOrder, hasRuns: boolean): string {
  // Another program's row has no file, and `BY_FILE` is null only for a row in the table.
  const origin = `coalesce(${SOURCE_FILE}, '') AS ${BY_FILE}, ${hasRuns ? RUN_ID : 'NULL::VARCHAR'} AS ${BY_RUN}`;
  // A snapshot key has many rows, which would multiply in the join.
  const targets = match.sequence
    ? `(SELECT *, ${origin} FROM ${old})`
    : `(SELECT DISTINCT ${listOf([...new Set(match.columns)])}, ${origin} FROM ${old})`;
  const newer = match.sequence
    ? `WHERE ${isNewer(match, pairs)}`
    : `SEMI JOIN (VALUES ${tuplesOf(pairs)}) pairs(name, run, position)
      ON tgt.${BY_FILE} = pairs.name AND coalesce(tgt.${BY_RUN}, '') = pairs.run AND src.${FILE_POSITION} = pairs.position`;
  return `SELECT * FROM ${rows} JOIN (
    SELECT DISTINCT ON (src.${NEW_ROW}) src.${NEW_ROW}, tgt.${BY_RUN}, tgt.${BY_FILE}
    FROM (FROM ${rows} src WHERE ${match.hasKey}) src JOIN ${targets} tgt ON ${match.on} ${newer}
  ) USING (${NEW_ROW})`;
}

/** For each new file with an outranked row that the table does not have, the name of the later file. */
export async function contradictions(
  duck: Duck,
  outranked: string,
  old: string,
  columns: readonly string[],
): Promise<Map<number, string>> {
  const found = await duck.all<{ position: number; newer: string }>(
    `SELECT ${FILE_POSITION} AS position, min(${BY_FILE}) AS newer FROM ${outranked}
     WHERE hash(${listOf(columns)}, NULL) NOT IN (SELECT hash(${listOf(columns)}, NULL) FROM ${old}) GROUP BY 1`,
  );
  return new Map(found.map(({ position, newer }) => [position, newer]));
}
