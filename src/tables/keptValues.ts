import type { Origin, UndoPlan } from '../core/model/undo.js';
import { among } from '../core/policy/baseline.js';
import { quoteName, quoteText } from './duck.js';
import type { Match } from './match.js';
import { LACKS, RANK, withRanks } from './removeRows.js';
import { byKey } from './replace.js';
import { isAmong, RowVersions, type UndoDraft } from './rowVersions.js';
import { sequenceIn } from './sequence.js';

/** The file's columns that some other merged file lacked. */
export const columnsKeptFrom = (plan: UndoPlan, columns: readonly string[]): string[] => {
  const tests = [...new Map(plan.mergedColumns.map((each) => [each.join(), among(each)])).values()];
  return columns.filter((name) => tests.some((has) => !has(name)));
};

/**
 * A merged row keeps the values of the row before it in the columns that its own file lacks. So when a file comes or goes,
 * the later rows of its keys must take those values again. `keyed` are that file's rows.
 */
export async function takeKeptValuesAgain(
  undo: UndoDraft,
  plan: UndoPlan,
  { origin, match, keyed, columns }: { origin: Origin; match: Match; keyed: string; columns: readonly string[] },
): Promise<void> {
  const { lakehouse, snapshot, layout } = undo.draft;
  const { duck } = lakehouse;
  const byOwnKeys = await byKey(duck, keyed, match, false);
  const versions = await RowVersions.of(undo, byOwnKeys.candidates(snapshot.files));
  const keys = match.keys.map(({ sql }) => sql);
  const same = keys.map((sql, n) => `${sql} IS NOT DISTINCT FROM own.key${n}`).join(' AND ');
  const ownKeys = `SELECT ${keys.map((sql, n) => `${sql} AS key${n}`).join()} FROM ${keyed} src WHERE ${match.hasKey}`;
  const chain = await lakehouse.toScratch(
    `SELECT src.* FROM ${versions.sql} src SEMI JOIN (${ownKeys}) own ON ${same}`,
  );
  const ranked = await withRanks(duck, plan, chain, layout.fields);
  const rank = plan.rankOf(origin) ?? -1;
  const lacking = columns.filter((name) =>
    ranked.origins.some((each) => each.rank >= rank && each.lacks.includes(name)),
  );
  if (lacking.length === 0) return;
  const takes = (name: string) => `(${RANK} >= ${rank} AND ${quoteText(name)} IN ${LACKS})`;
  // The struct tells a value that is null from one that is not given.
  const values = lacking.map(
    (name) =>
      `(last_value(if(${takes(name)}, NULL, {value: ${quoteName(name)}}) IGNORE NULLS) OVER earlier).value AS ${quoteName(name)}`,
  );
  const order = match.sequence ? `${sequenceIn('src', match.sequence)} NULLS FIRST, ${RANK}` : RANK;
  const rows = await lakehouse.toScratch(
    `SELECT * FROM (
       SELECT * REPLACE (${values.join()}) FROM ${ranked.sql} src
       WINDOW earlier AS (PARTITION BY ${keys.join()} ORDER BY ${order} ROWS UNBOUNDED PRECEDING)
     ) WHERE ${lacking.map(takes).join(' OR ')}`,
  );
  await versions.change(isAmong(rows), rows);
}
