import type { Origin, Removal, UndoPlan } from '../core/model/undo.js';
import { among } from '../core/policy/baseline.js';
import type { Field } from './delta/types.js';
import type { Draft } from './draft.js';
import { quoteName, quoteText, type Duck } from './duck.js';
import { withIdentity } from './identity.js';
import type { Match } from './match.js';
import type { Numbering } from './numbering.js';
import { FILE_POSITION } from './read/rows.js';
import { NEW_ROW } from './replace.js';
import { BY_FILE, BY_RUN, WAS_LIVE } from './replacedRows.js';
import type { RowVersions, UndoDraft } from './rowVersions.js';
import { sequenceIn } from './sequence.js';
import { isData, RUN_ID, SOURCE_FILE } from './sourceFiles.js';

const KEY = '_landfall_key';
export const RANK = '_landfall_rank';
/** A list of the table's columns that the row's file lacked. */
export const LACKS = '_landfall_lacks';

export const textList = (texts: readonly string[]): string => `[${texts.map(quoteText).join()}]::VARCHAR[]`;

/** The SQL condition for the rows of these files. */
export const isOf = ({ runId, names }: Pick<Removal, 'runId' | 'names'>): string =>
  `${RUN_ID} = ${quoteText(runId)} AND ${SOURCE_FILE} IN ${textList(names)}`;

/** In a merge, a row has taken these from the row that it replaced. */
export function lackedBy(plan: UndoPlan, origin: Origin, fields: readonly Field[]): string[] {
  const columns = plan.columnsOf(origin);
  const isGiven = among(columns ?? []);
  return columns ? fields.filter((field) => isData(field) && !isGiven(field.name)).map(({ name }) => name) : [];
}

/** Adds `RANK` and `LACKS`. A row without a known place comes before all others. */
export async function withRanks(duck: Duck, plan: UndoPlan, rows: string, fields: readonly Field[]) {
  const origins = await duck.all<Origin>(
    `SELECT DISTINCT coalesce(${RUN_ID}, '') AS runId, ${SOURCE_FILE} AS name FROM ${rows} WHERE ${SOURCE_FILE} IS NOT NULL`,
  );
  const known = origins.map((origin) => ({
    ...origin,
    rank: plan.rankOf(origin) ?? -1,
    lacks: lackedBy(plan, origin, fields),
  }));
  const values = known.map(
    ({ runId, name, rank, lacks }) => `(${quoteText(runId)}, ${quoteText(name)}, ${rank}, ${textList(lacks)})`,
  );
  return {
    sql: `(SELECT r.*, coalesce(o.rank, -1) AS ${RANK}, coalesce(o.lacks, []) AS ${LACKS} FROM ${rows} r
      LEFT JOIN (VALUES ${[...values, `(NULL, NULL, -1, ${textList([])})`].join()}) o(run, name, rank, lacks)
      ON coalesce(r.${RUN_ID}, '') = o.run AND r.${SOURCE_FILE} = o.name)`,
    origins: known,
  };
}

export interface RemovedRows {
  /** The SQL condition for them among the versions. */
  isOwn: string;
  /** The rows that they replaced, if the versions do not have those. */
  replaced?: string;
}

interface Removing {
  plan: UndoPlan;
  removal: Removal;
  match?: Match;
  numbering?: Numbering;
}

/** Rows that were replaced for the name of their file give way to the next file of that name, if there is one. */
function nextByName(replaced: string, { names, successors }: Removal): string {
  const values = names.map((name) => {
    const next = successors.find((each) => each.name === name);
    return `(${quoteText(name)}, ${next ? `${quoteText(next.runId)}, ${quoteText(name)}` : 'NULL::VARCHAR, NULL::VARCHAR'})`;
  });
  return `SELECT r.* REPLACE (next.run AS ${BY_RUN}, next.file AS ${BY_FILE}) FROM ${replaced} r
    JOIN (VALUES ${values.join()}) next(name, run, file) ON r.${SOURCE_FILE} = next.name`;
}

/** For each key, the newest of the `replaced` rows takes the place of the `own` row, and has replaced the others. */
async function nextByKey(
  { lakehouse, layout }: Draft,
  { plan, removal, match, numbering }: Removing,
  own: string,
  replaced: string,
) {
  const { runId, names, write } = removal;
  const ranked = await withRanks(lakehouse.duck, plan, replaced, layout.fields);
  if (match?.sequence) {
    const order = `PARTITION BY ${KEY} ORDER BY ${sequenceIn('r', match.sequence)} NULLS FIRST, ${RANK}`;
    ranked.sql = await lakehouse.toScratch(
      `SELECT * REPLACE (dense_rank() OVER (${order}) AS ${RANK}) FROM ${ranked.sql} r`,
    );
  }
  const isMerge = write.mode === 'merge';
  const identity = numbering ? [numbering.field.name] : [];
  const untouched = isMerge ? [...lackedBy(plan, { runId, name: names[0] ?? '' }, layout.fields), ...identity] : [];
  const carried = [...new Set([...untouched, ...(isMerge ? ranked.origins.flatMap(({ lacks }) => lacks) : [])])];
  const places = `SELECT DISTINCT ON (${KEY}) ${[KEY, BY_RUN, BY_FILE, WAS_LIVE, ...carried.map(quoteName)].join()}
    FROM ${own} ORDER BY ${BY_FILE} IS NULL DESC`;
  const liveValues = carried.map(
    (name, n) => `, arg_max_null(${quoteName(name)}, ${RANK}) FILTER (${WAS_LIVE}) AS value${n}`,
  );
  const newest = `
    SELECT ${KEY}, max(${RANK}) AS rank, coalesce(max(${RANK}) FILTER (NOT ${WAS_LIVE}), -2) AS late_rank,
      arg_max_null(${RUN_ID}, ${RANK}) AS run, arg_max_null(${SOURCE_FILE}, ${RANK}) AS name ${liveValues.join('')}
    FROM ${ranked.sql} GROUP BY ALL`;
  // A row that came late, and never was in the table, would have replaced the rows of earlier files.
  const isNext = `(r.${RANK} = newest.rank OR (r.${WAS_LIVE} AND r.${RANK} > newest.late_rank))`;
  const values = carried.map((name, n) => {
    const [column, isLacking] = [quoteName(name), `${quoteText(name)} IN r.${LACKS}`];
    // What the removed file did not write stays as it is, also if another program has updated it since.
    const value = untouched.includes(name)
      ? `if(r.${WAS_LIVE} OR ${isLacking} OR ${identity.includes(name)}, place.${column}, r.${column})`
      : `if(NOT r.${WAS_LIVE} AND ${isLacking}, newest.value${n}, r.${column})`;
    return `if(${isNext}, ${value}, r.${column}) AS ${column}`;
  });
  const changed = [
    `if(${isNext}, place.${BY_RUN}, newest.run) AS ${BY_RUN}`,
    `if(${isNext}, place.${BY_FILE}, newest.name) AS ${BY_FILE}`,
    `if(${isNext}, place.${WAS_LIVE}, r.${WAS_LIVE}) AS ${WAS_LIVE}`,
    ...values,
  ];
  // One at a time, so that each has all the memory.
  const [byKey, placed] = [await lakehouse.toScratch(newest), await lakehouse.toScratch(places)];
  return `SELECT r.* REPLACE (${changed.join()}) FROM ${ranked.sql} r JOIN ${byKey} newest USING (${KEY}) JOIN ${placed} place USING (${KEY})`;
}

/**
 * Takes a load's rows out of the draft. A row that one of them replaced takes its place: in the table or, if a later load
 * has replaced it in turn, among the replaced rows. If another program has deleted it, nothing does.
 * Returns how many rows have left the table.
 */
export async function removeRows(
  { draft }: UndoDraft,
  versions: RowVersions,
  removing: Removing,
  rows: RemovedRows,
): Promise<number> {
  const { lakehouse, layout } = draft;
  const { removal, match, numbering } = removing;
  const isRun = `${BY_RUN} = ${quoteText(removal.runId)} ${removal.withoutRunId ? `OR ${BY_RUN} IS NULL` : ''}`;
  const isByOwn = `coalesce((${isRun}) AND ${BY_FILE} IN ${textList(removal.names)}, false)`;
  const own = `(FROM ${versions.sql} WHERE ${rows.isOwn} AND NOT ${isByOwn})`;
  const recorded = `FROM ${versions.sql} WHERE ${BY_FILE} IS NOT NULL AND ${isByOwn} AND NOT coalesce(${rows.isOwn}, false)`;
  let replaced = `(${recorded})`;
  if (rows.replaced && match) {
    // A row that came late may be kept already, as replaced by a still later file.
    const idOf = (alias: string) => `(${alias}.${RUN_ID}, ${alias}.${SOURCE_FILE}, ${match.keyOf(alias, 'false')})`;
    replaced = `(SELECT *, NULL::VARCHAR AS ${BY_RUN}, NULL::VARCHAR AS ${BY_FILE}, true AS ${WAS_LIVE} FROM ${rows.replaced} found
      ANTI JOIN (FROM ${versions.sql} WHERE ${BY_FILE} IS NOT NULL AND NOT ${isByOwn}) kept ON ${idOf('found')} = ${idOf('kept')})`;
  }

  let incoming = `(${nextByName(replaced, removal)})`;
  if (match) {
    const withKey = (some: string, isTarget: string, test: string) =>
      `(FROM (SELECT r.*, ${match.keyOf('r', isTarget)} AS ${KEY} FROM ${some} r) WHERE ${KEY} IS ${test})`;
    const keyed = await nextByKey(
      draft,
      removing,
      withKey(own, 'false', 'NOT NULL'),
      withKey(replaced, WAS_LIVE, 'NOT NULL'),
    );
    incoming = `(${keyed} UNION ALL BY NAME ${nextByName(withKey(replaced, WAS_LIVE, 'NULL'), removal)})`;
  }
  if (numbering) {
    const staged = await lakehouse.toScratch(`SELECT *, row_number() OVER () AS ${NEW_ROW} FROM ${incoming}`);
    const freed = { rows: `(FROM ${own} WHERE ${BY_FILE} IS NULL)`, before: layout.fields };
    const live = await numbering.number(
      `(SELECT *, 0 AS ${FILE_POSITION} FROM ${staged} WHERE ${BY_FILE} IS NULL)`,
      layout,
      freed,
    );
    incoming = `(FROM ${live} UNION ALL BY NAME FROM ${staged} WHERE ${BY_FILE} IS NOT NULL)`;
  }
  return versions.change(`(${rows.isOwn} OR ${isByOwn})`, incoming, numbering && withIdentity(layout, numbering.field));
}
