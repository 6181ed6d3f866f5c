import type { Addition, Removal, UndoPlan } from '../core/model/undo.js';
import type { RowSource } from './change.js';
import type { DataFile } from './delta/actions.js';
import { DataScan } from './delta/scan.js';
import type { Draft } from './draft.js';
import { countRows, parquetAt, quoteName } from './duck.js';
import { isDelivered } from './identity.js';
import type { Match } from './match.js';
import { FILE_POSITION, RESCUED, type Column } from './read/rows.js';
import { lackedBy, textList } from './removeRows.js';
import { byKey } from './replace.js';
import { BY_FILE, BY_RUN, WAS_LIVE, writeReplacedRows } from './replacedRows.js';
import { SOURCE_FILE, withSource } from './sourceFiles.js';

// A rejection keeps the rows that it takes out, so that an approval puts back just those. The landed file would also
// bring back the rows that another program had deleted.

/** `own` are the load's rows, in the table or replaced. */
export async function keepRejectedRows(
  { lakehouse, snapshot, layout, upload }: Draft,
  { plan, removal, match }: { plan: UndoPlan; removal: Removal; match?: Match },
  own: string,
): Promise<DataFile[]> {
  const lacked = lackedBy(plan, { runId: removal.runId, name: removal.names[0] ?? '' }, layout.fields);
  const fields = layout.fields.filter(
    (field) => [SOURCE_FILE, RESCUED].includes(field.name) || (isDelivered(field) && !lacked.includes(field.name)),
  );
  let rows = `FROM ${own} WHERE ${BY_FILE} IS NULL`;
  const replaced = `(FROM ${own} WHERE ${BY_FILE} IS NOT NULL)`;
  if (match) {
    const files = (await byKey(lakehouse.duck, replaced, match, false)).candidates(snapshot.files);
    const live = await DataScan.rowsOf(lakehouse, snapshot.folder, layout, files);
    const [ownKey, liveKey] = [match.keyOf('src', 'false'), match.keyOf('tgt', 'true')];
    // A key that the table no longer has was deleted.
    const keys = `SELECT ${liveKey} FROM (${live}) tgt WHERE ${liveKey} IN (SELECT ${ownKey} FROM ${replaced} src)`;
    rows += ` UNION ALL FROM ${replaced} src WHERE ${ownKey} IS NULL OR ${ownKey} IN (${keys})`;
  } else rows += ` UNION ALL FROM ${replaced}`;
  const columns = [...fields.map(({ name }) => quoteName(name)), BY_RUN, BY_FILE, WAS_LIVE];
  return upload(
    await writeReplacedRows(lakehouse, { fields, partitionBy: [] }, `SELECT ${columns.join()} FROM (${rows})`),
  );
}

/** Undefined if none of the delivery's rows are kept. */
export async function rejectedRowsOf(
  { lakehouse, old }: Draft,
  { runId, files, rejectedFiles }: Addition,
  separate: boolean,
): Promise<RowSource | undefined> {
  const paths = rejectedFiles.map((path) => `${old.folder}/${path}`);
  if (paths.length === 0) return undefined;
  for (const path of paths) if (!(await lakehouse.store.stat(path))) return undefined;
  const names = files.map(({ name }) => name);
  const stored = `SELECT * EXCLUDE (${[SOURCE_FILE, BY_RUN, BY_FILE, WAS_LIVE].join()}),
    list_position(${textList(names)}, ${SOURCE_FILE}) - 1 AS ${FILE_POSITION}
    FROM ${parquetAt(...(await lakehouse.fetch(paths)))} WHERE ${SOURCE_FILE} IN ${textList(names)}`;
  const read = await countRows(lakehouse.duck, `(${stored})`);
  if (read === 0) return undefined;
  const columns = await lakehouse.duck.all<Column>(
    `SELECT column_name AS name, column_type AS type FROM (DESCRIBE ${stored}) WHERE name <> '${FILE_POSITION}'`,
  );
  const sources = { names, runIds: names.map(() => runId) };
  const shapes = names.map(() => ({ columns: columns.map(({ name }) => name) }));
  const rows = withSource({ sql: stored, columns, shapes }, sources, Date.now());
  const counts = { read };
  return { ...sources, separate, read: async (_, consume) => ({ result: await consume(rows), counts }) };
}
