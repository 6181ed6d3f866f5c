import { LoadError, MissingFilesError, UnknownSettingsError, type RebuildDelivery } from '../core/model/loads.js';
import type { LoadSettings } from '../core/model/tableSettings.js';
import type { Removal, UndoPlan } from '../core/model/undo.js';
import { sum } from '../core/util/statistics.js';
import { count, listSome, printable } from '../core/util/text.js';
import { DeltaLog } from './delta/log.js';
import type { Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import type { Field } from './delta/types.js';
import { Draft } from './draft.js';
import { countRows, quoteName, quoteText } from './duck.js';
import { isDelivered } from './identity.js';
import { transferAll } from './lakehouse.js';
import { findCopies } from './landedCopies.js';
import { findColumn, inLayout } from './layout.js';
import type { Match } from './match.js';
import { FILE_POSITION } from './read/rows.js';
import { receiptIn } from './receipt.js';
import { isOf, textList, type RemovedRows } from './removeRows.js';
import { replay, type ObjectTable, type Replayed } from './replay.js';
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

const contentOf = (fields: readonly Field[]) =>
  `md5(to_json([${[SOURCE_FILE, ...fields.filter(isDelivered).map(({ name }) => quoteName(name))].map((name) => `${name}::VARCHAR`).join()}]))`;

/** The rows that hold the same values as the `wanted` ones, and as many of each. */
function sameRows(rows: string, wanted: string, { fields }: Layout): string {
  const content = contentOf(fields);
  return `(SELECT * FROM ${rows} SEMI JOIN (
    SELECT ${ROW_ID} FROM (SELECT ${ROW_ID}, ${content} AS content FROM ${rows})
    JOIN (SELECT ${content} AS content, count(*) AS times FROM ${wanted} GROUP BY 1) USING (content)
    QUALIFY row_number() OVER (PARTITION BY content ORDER BY ${ROW_ID}) <= times
  ) USING (${ROW_ID}))`;
}

const localDraft = ({ lakehouse, old }: Draft, start?: Snapshot) => Draft.local(lakehouse, start ?? old, start?.files);

async function load(draft: Draft, table: ObjectTable, write: LoadSettings, deliveries: readonly RebuildDelivery[]) {
  return replay(draft, await findCopies(draft.lakehouse.store, deliveries), { table, write, keepsScratch: true });
}

/** With the columns that the undo's table has. */
async function rowsOf({ lakehouse, old, layout }: Draft, table: Snapshot): Promise<string> {
  return `(${inLayout(await rowsOfTable(lakehouse, table.metadata ? table : old.without(old.files)), layout)})`;
}

/** A load's time does not say which of several waiting files of one name it took. */
const MAX_CANDIDATES = 5;

/** Tests the read settings that stand in for unrecorded ones, on the last file that an earlier release has loaded. */
export async function requireSameReading(draft: Draft, table: ObjectTable, plan: UndoPlan): Promise<void> {
  const { duck } = draft.lakehouse;
  if (![SOURCE_FILE, LOADED_AT].every((name) => findColumn(draft.old.fields, name))) return;
  const unmarked = `(FROM ${await rowsOf(draft, draft.old)} WHERE ${RUN_ID} IS NULL AND ${LOADED_AT} IS NOT NULL)`;
  const newest = await duck.all<{ name: string; atMs: string }>(
    `SELECT ${SOURCE_FILE} AS name, epoch_ms(max(${LOADED_AT})) AS atMs FROM ${unmarked} GROUP BY 1 ORDER BY 2 DESC`,
  );
  const { name = '', atMs = '' } = newest.find((each) => plan.withoutRunIdNamed(each.name).length > 0) ?? {};
  const inTable = `FROM ${unmarked} WHERE ${SOURCE_FILE} = ${quoteText(name)} AND epoch_ms(${LOADED_AT}) = ${atMs}`;
  const candidates = plan.withoutRunIdNamed(name).filter(({ deliveredMs }) => deliveredMs <= Number(atMs));
  for (const delivery of candidates.slice(-MAX_CANDIDATES).reverse()) {
    const read = localDraft(draft);
    await load(read, table, { mode: 'append' }, [delivery]);
    const content = contentOf(read.layout.fields.filter((field) => findColumn(draft.layout.fields, field.name)));
    const inFile = `FROM ${await rowsOf(draft, read.snapshot)}`;
    const isIn = async (a: string, b: string) =>
      (await countRows(duck, `(SELECT ${content} ${a} EXCEPT SELECT ${content} ${b})`)) === 0;
    // Some of its rows may have been replaced since, or have been loaded with those of another file of its name.
    if ((await isIn(inTable, inFile)) || (await isIn(inFile, inTable))) return;
  }
  if (candidates.length > 0)
    throw new UnknownSettingsError(`${printable(name)} now gives other rows than it has in the table.`);
}

/** Settings that stand in for unrecorded ones may name a key that does not exist. */
export function assumedMatch({ withoutRunId }: Removal, matchOf: () => Match | undefined): Match | undefined {
  try {
    return withoutRunId?.replaced === 0 ? undefined : matchOf();
  } catch (error) {
    throw error instanceof LoadError
      ? new UnknownSettingsError('The key by which it replaced rows is not known.')
      : error;
  }
}

interface Finding {
  table: ObjectTable;
  plan: UndoPlan;
  removal: Removal;
  match?: Match;
}

/** Finds the rows of such a load, and those that it replaced. */
export async function rowsWithoutRunId(
  undo: Draft,
  versions: RowVersions,
  { table, plan, removal, match }: Finding,
  known: NonNullable<Removal['withoutRunId']>,
): Promise<RemovedRows> {
  const { lakehouse, old, layout } = undo;
  const { duck } = lakehouse;
  const { names, hasNamesakes } = known;
  const log = new DeltaLog(lakehouse, old.folder);
  const time = hasNamesakes || match ? await timeOfLoad(log, old, removal) : undefined;
  const needsContent = hasNamesakes && !time;
  const isLogEnough = match && time?.isUndisturbed === true && known.wasLoadedInOrder;
  const earlierVersion = isLogEnough ? await log.readableSnapshot((removal.version ?? 0) - 1) : undefined;
  const draft = localDraft(undo, earlierVersion?.metadata && earlierVersion);
  if (needsContent || (match && !earlierVersion && known.earlier.length > 0))
    await requireSameReading(undo, table, plan);
  if (match && !earlierVersion) await load(draft, table, removal.write, known.earlier);
  const previous = await rowsOf(undo, draft.snapshot);
  let loaded: Promise<Replayed> | undefined;
  const loadOwn = () =>
    (loaded ??= load(draft, table, removal.write, known.own).catch((error: unknown) => {
      // It has loaded before, so the settings are at fault.
      throw error instanceof LoadError && !(error instanceof MissingFilesError)
        ? new UnknownSettingsError(error.message)
        : error;
    }));

  // A merge by an earlier release keeps a `_run_id` like any other value.
  const isUnmarked = `(${RUN_ID} IS NULL OR ${RUN_ID} NOT IN ${textList(known.runsOfNames)}) AND ${LOADED_AT} IS NOT NULL`;
  const named = `(FROM ${versions.sql} WHERE ${isUnmarked} AND ${SOURCE_FILE} IN ${textList(names)})`;
  // An earlier undo may have brought them back from their files.
  const marked = `(FROM ${versions.sql} WHERE ${isOf(removal)})`;
  let unmarked = named;
  if (hasNamesakes && time)
    unmarked = `(FROM ${named} WHERE epoch_ms(${LOADED_AT}) BETWEEN ${time.afterMs + 1} AND ${time.untilMs})`;
  else if (needsContent) {
    await loadOwn();
    if (removal.write.mode !== 'append') await load(draft, table, removal.write, known.later);
    const all = `(FROM ${await rowsOf(undo, draft.snapshot)} WHERE ${isOf(removal)})`;
    const wanted = `(SELECT * FROM ${all} WHERE ${contentOf(layout.fields)} NOT IN (SELECT ${contentOf(layout.fields)} FROM ${marked}))`;
    unmarked = sameRows(named, wanted, layout);
    const lacking = (await countRows(duck, wanted)) - (await countRows(duck, unmarked));
    if (lacking > 0)
      throw new UnknownSettingsError(
        `The table lacks ${count(lacking, 'row')} that ${listSome(names, printable)} gives now.`,
      );
  }
  const own = await lakehouse.toScratch(`FROM ${marked} UNION ALL FROM ${unmarked}`);
  if ((await countRows(duck, own)) > (known.rows ?? Infinity))
    throw new UnknownSettingsError(`The table has more rows of ${listSome(names, printable)} than its load gave.`);
  if (!match) return { isOwn: isAmong(own) };

  const keyed = `(FROM ${own} src WHERE ${match.hasKey})`;
  const replaced = `(SELECT tgt.* EXCLUDE (${FILE_POSITION}) FROM ${previous} tgt SEMI JOIN ${keyed} src ON ${match.on})`;
  // Fewer are found if its own rows have been replaced since. Loading it again then shows whether the key is right.
  if (known.replaced !== undefined && (await countRows(duck, replaced)) !== known.replaced) {
    const again = sum((await loadOwn()).counts.map((each) => each.replaced));
    if (again !== known.replaced)
      throw new UnknownSettingsError(
        `Its load replaced ${count(known.replaced, 'row')}, and ${again} can be put back.`,
      );
  }
  return { isOwn: isAmong(own), replaced };
}
