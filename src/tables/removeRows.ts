import type { Origin, Removal, UndoPlan } from '../core/model/undo.js';
import { among } from '../core/policy/baseline.js';
import type { Field } from './delta/types.js';
import { quoteName, quoteText, type Duck } from './duck.js';
import { withIdentity } from './identity.js';
import type { Match } from './match.js';
import type { Numbering } from './numbering.js';
import { FILE_POSITION } from './read/rows.js';
import { NEW_ROW } from './replace.js';
import { BY_FILE, BY_RUN, WAS_LIVE } from './replacedRows.js';
import { ROW_ID, type RowVersions, type UndoDraft } from './rowVersions.js';
import { isData, RUN_ID, SOURCE_FILE } from './sourceFiles.js';

/** Rows that can replace each other share it: it is their key as text or, if they have none, the name of their file. */
export const KEY = '_landfall_key';
export const RANK = '_landfall_rank';
/** A list of the table's columns that the row's file lacked. */
export const LACKS = '_landfall_lacks';
const IS_OWN = '_landfall_is_own';

export const textList = (texts: readonly string[]): string => `[${texts.map(quoteText).join()}]::VARCHAR[]`;

/** In a merge, a row has taken these from the row that it replaced. */
export function lackedBy(plan: UndoPlan, origin: Origin, fields: readonly Field[]): string[] {
  const columns = plan.columnsOf(origin);
  const isGiven = among(columns ?? []);
  return columns ? fields.filter((field) => isData(field) && !isGiven(field.name)).map(({ name }) => name) : [];
}

/** Adds `RANK` and `LACKS`. A row of another program, or without a `_run_id`, comes before all others. */
export async function withRanks(duck: Duck, plan: UndoPlan, rows: string, fields: readonly Field[]) {
  const origins = await duck.all<Origin>(
    `SELECT DISTINCT ${RUN_ID} AS runId, ${SOURCE_FILE} AS name FROM ${rows} WHERE ${RUN_ID} IS NOT NULL AND ${SOURCE_FILE} IS NOT NULL`,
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
      ON r.${RUN_ID} = o.run AND r.${SOURCE_FILE} = o.name)`,
    origins: known,
  };
}

/** The removed rows and those that they replaced, each with `KEY`. */
function withKeys(own: string, replaced: string, match: Match | undefined): string {
  const part = (rows: string, alias: 'src' | 'tgt', isOwn: boolean) => {
    const keys = match?.keys.map((key, n) => `, ${alias === 'src' ? key.sql : key.targetSql} AS _landfall_key${n}`);
    const hasKey = (alias === 'src' ? match?.hasKey : match?.targetHasKey) ?? 'false';
    return `SELECT ${alias}.*, ${isOwn} AS ${IS_OWN}, ${hasKey} AS _landfall_has_key ${keys?.join('') ?? ''} FROM ${rows} ${alias}`;
  };
  // The union gives both sides of a condition one type.
  const all = [
    part(own, 'src', true),
    part(`(FROM ${replaced} WHERE ${WAS_LIVE})`, 'tgt', false),
    part(`(FROM ${replaced} WHERE NOT ${WAS_LIVE})`, 'src', false),
  ];
  const texts = match?.keys.map((_, n) => `_landfall_key${n}::VARCHAR`) ?? [];
  return `SELECT *, if(_landfall_has_key, to_json([${texts.join()}])::VARCHAR, '/' || ${SOURCE_FILE}) AS ${KEY}
    FROM (${all.join(' UNION ALL BY NAME ')})`;
}

export interface RemovedRows {
  /** A subset of the versions. */
  own: string;
  /** Rows that they replaced, and that the versions do not have. */
  replaced?: string;
}

/**
 * Takes a load's rows out of the draft. The newest of the rows that one of them replaced takes its place: in the table or,
 * if a later load has replaced it in turn, among the replaced rows. If another program has deleted it, nothing does.
 */
export async function removeRows(
  { draft }: UndoDraft,
  versions: RowVersions,
  { plan, removal, match, numbering }: { plan: UndoPlan; removal: Removal; match?: Match; numbering?: Numbering },
  rows: RemovedRows,
): Promise<void> {
  const { lakehouse, layout } = draft;
  const { runId, names, successors, write } = removal;
  const isByOwn = `(${BY_RUN} = ${quoteText(runId)} ${removal.withoutRunId ? `OR ${BY_RUN} IS NULL` : ''}) AND ${BY_FILE} IN ${textList(names)}`;
  const recorded = `SELECT * FROM (FROM ${versions.sql} WHERE ${isByOwn}) ANTI JOIN ${rows.own} own USING (${ROW_ID})`;
  const found = rows.replaced && `SELECT *, true AS ${WAS_LIVE} FROM ${rows.replaced}`;
  const replaced = `(${[recorded, found].filter(Boolean).join(' UNION ALL BY NAME ')})`;
  const involved = await lakehouse.toScratch(withKeys(rows.own, replaced, match));
  const ranked = await withRanks(lakehouse.duck, plan, `(FROM ${involved} WHERE NOT ${IS_OWN})`, layout.fields);

  const isMerge = write.mode === 'merge';
  const untouched = isMerge
    ? [...lackedBy(plan, { runId, name: names[0] ?? '' }, layout.fields), ...(numbering ? [numbering.field.name] : [])]
    : [];
  const carried = [...new Set([...untouched, ...(isMerge ? ranked.origins.flatMap(({ lacks }) => lacks) : [])])];
  const places = `(
    SELECT DISTINCT ON (${KEY}) ${[KEY, BY_RUN, BY_FILE, WAS_LIVE, '_landfall_has_key', ...carried.map(quoteName)].join()} FROM ${involved}
    WHERE ${IS_OWN} AND _landfall_has_key AND NOT coalesce(${isByOwn}, false) ORDER BY ${BY_FILE} IS NULL DESC
  ) UNION ALL BY NAME FROM (VALUES ${names
    .map((name) => {
      const next = successors.find((each) => each.name === name);
      return `(${quoteText(`/${name}`)}, ${next ? `${quoteText(next.runId)}, ${quoteText(name)}` : 'NULL::VARCHAR, NULL::VARCHAR'}, true, false)`;
    })
    .join()}) files(${KEY}, ${BY_RUN}, ${BY_FILE}, ${WAS_LIVE}, _landfall_has_key)`;
  const tops = `
    SELECT ${KEY}, max(${RANK}) AS rank, coalesce(max(${RANK}) FILTER (NOT ${WAS_LIVE}), -2) AS late_rank,
      arg_max_null(${RUN_ID}, ${RANK}) AS run, arg_max_null(${SOURCE_FILE}, ${RANK}) AS name
      ${carried.map((name, n) => `, arg_max_null(${quoteName(name)}, ${RANK}) FILTER (${WAS_LIVE}) AS value${n}`).join('')}
    FROM ${ranked.sql} GROUP BY ALL`;
  // A row that came late, and never was in the table, would have replaced the rows of earlier files.
  const isNext = `(r.${RANK} = top.rank OR (r.${WAS_LIVE} AND r.${RANK} > top.late_rank))`;
  const values = carried.map((name, n) => {
    const column = quoteName(name);
    const isKept = `r.${WAS_LIVE} OR ${quoteText(name)} IN r.${LACKS}`;
    // What the removed file did not write stays as it is, also if another program has updated it since.
    const value = untouched.includes(name)
      ? `if(${isKept}, place.${column}, r.${column})`
      : `if(NOT r.${WAS_LIVE} AND ${quoteText(name)} IN r.${LACKS}, top.value${n}, r.${column})`;
    return `if(${isNext} AND place._landfall_has_key, ${value}, r.${column}) AS ${column}`;
  });
  let incoming = await lakehouse.toScratch(`
    SELECT r.* REPLACE (${[
      `if(${isNext}, place.${BY_RUN}, top.run) AS ${BY_RUN}`,
      `if(${isNext}, place.${BY_FILE}, top.name) AS ${BY_FILE}`,
      `if(${isNext}, place.${WAS_LIVE}, r.${WAS_LIVE}) AS ${WAS_LIVE}`,
      ...values,
    ].join()}), row_number() OVER () AS ${NEW_ROW}, 0 AS ${FILE_POSITION}
    FROM ${ranked.sql} r JOIN (${tops}) top USING (${KEY}) JOIN (${places}) place USING (${KEY})`);
  if (numbering) {
    const freed = { rows: `(FROM ${involved} WHERE ${IS_OWN} AND ${BY_FILE} IS NULL)`, before: layout.fields };
    const live = await numbering.number(`(FROM ${incoming} WHERE ${BY_FILE} IS NULL)`, layout, freed);
    incoming = `(FROM ${live} UNION ALL BY NAME FROM ${incoming} WHERE ${BY_FILE} IS NOT NULL)`;
  }
  await versions.change(
    `(SELECT ${ROW_ID} FROM ${involved})`,
    incoming,
    numbering && withIdentity(layout, numbering.field),
  );
}
