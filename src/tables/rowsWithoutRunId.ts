import { LoadError, type RebuildDelivery } from '../core/model/loads.js';
import type { Removal } from '../core/model/undo.js';
import { count, listSome, printable } from '../core/util/text.js';
import { DeltaLog } from './delta/log.js';
import type { Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { Draft } from './draft.js';
import { countRows, quoteName, quoteText } from './duck.js';
import { isDelivered } from './identity.js';
import { transferAll } from './lakehouse.js';
import { findCopies } from './landedCopies.js';
import { inLayout } from './layout.js';
import type { Match } from './match.js';
import { FILE_POSITION } from './read/rows.js';
import { receiptIn } from './receipt.js';
import { textList, type RemovedRows } from './removeRows.js';
import { replay, type ObjectTable } from './replay.js';
import { isAmong, ROW_ID, type RowVersions } from './rowVersions.js';
import { rowsOfTable } from './rowSources.js';
import { LOADED_AT, RUN_ID, SOURCE_FILE } from './sourceFiles.js';

// A release before `_run_id` neither marked a load's rows nor kept those that it replaced. The table's log tells both
// while it reaches back that far, and after that the landed files do.

/** When the load wrote its rows. Undefined if the log has lost it, or the rows have been written again since. */
async function timeOfLoad(log: DeltaLog, current: Snapshot, { version, names }: Removal) {
  if (version === undefined) return undefined;
  const commitAt = async (at: number) => {
    const actions = await log.read(at);
    const atMs = Number(actions?.find(({ commitInfo }) => commitInfo)?.commitInfo?.timestamp);
    return actions && { atMs, receipt: receiptIn(actions) };
  };
  const versions = Array.from({ length: Math.max(current.version - version + 1, 0) }, (_, n) => version + n);
  const [own, ...later] = await transferAll(versions, commitAt, 0);
  const loaded = own?.receipt?.record?.names;
  if (!own?.receipt?.firstFile || (loaded && !names.every((name) => loaded.includes(name)))) return undefined;
  const rewrites = later.flatMap((each) => (each?.receipt && !each.receipt.firstFile ? each.receipt : []));
  if (rewrites.some(({ undo }) => !undo)) return undefined;
  for (let at = version - 1; ; at--) {
    const previous = at < 0 ? { atMs: 0, receipt: true } : await commitAt(at);
    if (!previous) return undefined;
    if (previous.receipt) return { afterMs: previous.atMs, untilMs: own.atMs, isUndisturbed: rewrites.length === 0 };
  }
}

/** The rows that hold the same values as the `wanted` ones, and as many of each. */
function sameRows(rows: string, wanted: string, { fields }: Layout): string {
  const values = [SOURCE_FILE, ...fields.filter(isDelivered).map(({ name }) => quoteName(name))];
  const content = `md5(to_json([${values.map((name) => `${name}::VARCHAR`).join()}]))`;
  return `(SELECT * FROM ${rows} SEMI JOIN (
    SELECT ${ROW_ID} FROM (SELECT ${ROW_ID}, ${content} AS content FROM ${rows})
    JOIN (SELECT ${content} AS content, count(*) AS times FROM ${wanted} GROUP BY 1) USING (content)
    QUALIFY row_number() OVER (PARTITION BY content ORDER BY ${ROW_ID}) <= times
  ) USING (${ROW_ID}))`;
}

/** Finds the rows of such a load, and those that it replaced. */
export async function rowsWithoutRunId(
  { lakehouse, old, layout }: Draft,
  versions: RowVersions,
  { table, removal, match }: { table: ObjectTable; removal: Removal; match?: Match },
  { names, hasNamesakes, wasLoadedInOrder, earlier, own: ownFiles, later }: NonNullable<Removal['withoutRunId']>,
): Promise<RemovedRows> {
  const log = new DeltaLog(lakehouse, old.folder);
  const time = hasNamesakes || match ? await timeOfLoad(log, old, removal) : undefined;
  const rowsOf = async (snapshot: Snapshot) =>
    `(${inLayout(await rowsOfTable(lakehouse, snapshot.metadata ? snapshot : old.without(old.files)), layout)})`;
  const draft = new Draft(lakehouse, old, (files) => lakehouse.keepLocal(old.folder, files));
  const load = async (deliveries: readonly RebuildDelivery[]) =>
    replay(draft, await findCopies(lakehouse.store, deliveries), { table, write: removal.write, keepsScratch: true });

  const needsReplay = hasNamesakes && !time;
  const isLogEnough = time?.isUndisturbed === true && wasLoadedInOrder;
  const before = match && isLogEnough ? await log.readableSnapshot((removal.version ?? 0) - 1) : undefined;
  if (match && (needsReplay || !before)) await load(earlier);
  const previous = match && (await rowsOf(before ?? draft.snapshot));

  const isMarked = `${RUN_ID} = ${quoteText(removal.runId)} AND ${SOURCE_FILE} IN ${textList(removal.names)}`;
  const named = `(FROM ${versions.sql} WHERE ${RUN_ID} IS NULL AND ${LOADED_AT} IS NOT NULL AND ${SOURCE_FILE} IN ${textList(names)})`;
  let unmarked = named;
  if (hasNamesakes && time)
    unmarked = `(FROM ${named} WHERE epoch_ms(${LOADED_AT}) BETWEEN ${time.afterMs + 1} AND ${time.untilMs})`;
  const marked = `(FROM ${versions.sql} WHERE ${isMarked})`;
  // An earlier undo has brought them back from their files.
  if ((await countRows(lakehouse.duck, marked)) > 0)
    unmarked = match && !needsReplay ? unmarked : `(FROM ${named} WHERE false)`;
  else if (needsReplay) {
    await load([...ownFiles, ...(match ? later : [])]);
    const wanted = `(FROM ${await rowsOf(draft.snapshot)} WHERE ${isMarked})`;
    unmarked = sameRows(named, wanted, layout);
    const lacking = (await countRows(lakehouse.duck, wanted)) - (await countRows(lakehouse.duck, unmarked));
    if (lacking > 0)
      throw new LoadError(
        `The rows of ${listSome(names, printable)} have no _run_id, and cannot be told from those of other deliveries: ` +
          `the table lacks ${count(lacking, 'row')} that the landed files give now.`,
      );
  }
  const own = await lakehouse.toScratch(`FROM ${marked} UNION ALL FROM ${unmarked}`);
  const keyed = `(FROM ${own} src WHERE ${match?.hasKey ?? 'false'})`;
  return {
    isOwn: isAmong(own),
    replaced:
      match &&
      previous &&
      `(SELECT tgt.* EXCLUDE (${FILE_POSITION}) FROM ${previous} tgt SEMI JOIN ${keyed} src ON ${match.on})`,
  };
}
