import { namesOf } from '../core/model/files.js';
import { LoadError, RepeatedKeyError, type Auditor } from '../core/model/loads.js';
import type { FileProfile } from '../core/model/profile.js';
import type { TableSettings } from '../core/model/tableSettings.js';
import { quoteEnvelope } from '../core/policy/deliveryChecks.js';
import { printable } from '../core/util/text.js';
import type { Change, RowSource } from './change.js';
import { ChangePlanner } from './changePlanner.js';
import type { Snapshot } from './delta/snapshot.js';
import {
  columnsMissing,
  nullDates,
  rowMismatch,
  rowsDropped,
  schemaChanged,
  tableProfile,
  unlistedColumns,
} from './findings.js';
import { inspectRows } from './inspectRows.js';
import { withKeptTypesAdvice } from './keepColumnTypes.js';
import type { Lakehouse } from './lakehouse.js';
import { Numbering } from './numbering.js';
import type { Rows } from './read/rows.js';
import { refuseRenamedColumn } from './renamedColumns.js';
import { activeColumns, cleanColumnName, columnKey, nameInTable, withoutPathColumns } from './spec/readSettings.js';
import { keyNames } from './spec/writeSettings.js';

export interface Reviewed {
  table: TableSettings;
  rowSource: RowSource;
  auditor?: Auditor;
}

/** With no quarantine to put it in, XML that has words in place of rows must fail, or it would empty the table. */
function refuseWithoutRowElement(files: readonly FileProfile[]): void {
  for (const { name, lacksRowElement, envelope = [] } of files) {
    const words = envelope.filter((item) => item.includes('='));
    if (lacksRowElement && words.length > 0)
      throw new LoadError(
        `${printable(name)}: It has no row element (see RowTag), but has ${quoteEnvelope(words)}.`,
        name,
      );
  }
}

/** Describes a load of files to the auditor, if there is one, and gives its findings with their cells marked. */
async function review(
  { table, rowSource, auditor }: Reviewed,
  snapshot: Snapshot,
  { change, shapes, inspected }: Awaited<ReturnType<typeof planLoad>>,
) {
  const { names, separate } = rowSource;
  const active = activeColumns(withoutPathColumns(table.read)).map(nameInTable);
  const listed = active.length > 0 ? active : undefined;
  const hashed = auditor && separate && table.mode === 'append' ? rowSource : undefined;
  const files: FileProfile[] = [];
  for (const [position, counted] of change.files.entries()) {
    const [name = '', dates = []] = [names[position], change.counts.dates?.get(position)];
    const [digest, last] = [await hashed?.digestOf?.(position), auditor?.lastOfName(name)];
    const { md5, size, isPacked } = digest ?? {};
    // The same plain bytes are skipped before they land, unless they were refetched on purpose.
    const extendsLast = last?.size
      ? (last.md5 !== md5 || isPacked) && last.md5 === (await hashed?.digestOf?.(position, last.size))?.md5
      : undefined;
    files.push({
      columns: [],
      ...shapes[position],
      ...counted,
      ...inspected[position],
      name,
      onlyDeletes: counted.rows > 0 && change.upserts?.perFile[position] === 0,
      dates,
      badRows: change.counts.badRows?.files[position],
      md5,
      size,
      extendsLast,
    });
  }
  if (!auditor) refuseWithoutRowElement(files);
  const audited = auditor?.audit({
    table: tableProfile(snapshot, table),
    files,
    records: change.counts.read,
    listed: table.read.keepsOtherColumns ? undefined : listed,
  });
  // The reader has made sure that some delivery had the columns that a file lacks.
  const seen = [
    ...(audited?.seenColumns ?? []),
    ...files.flatMap(({ columns, lacks = [] }) => [...columns, ...namesOf(lacks)]),
  ];
  return {
    record: audited?.record,
    rowMismatch: rowMismatch(change.counts),
    rowsDropped: rowsDropped([change.counts], table.name),
    schemaChanged:
      [schemaChanged(snapshot, change), unlistedColumns(audited?.newUnlisted ?? [])].filter(Boolean).join(' ') ||
      undefined,
    nullDates: table.read.onNullDate === 'silent' ? undefined : nullDates(change.counts, names),
    columnsMissing: columnsMissing(change, table, { listed, seen }),
  };
}

/** The auditor may throw a better error. */
function reviewFailure(
  { table, rowSource, auditor }: Reviewed,
  snapshot: Snapshot,
  shapes: Rows['shapes'],
  error: LoadError,
): void {
  const { file, columns } = error;
  const found =
    file !== undefined && columns
      ? [{ name: file, columns: columns.map(cleanColumnName) }]
      : shapes.flatMap(({ columns, fromPath }, position) =>
          columns.length > 0 ? { name: rowSource.names[position] ?? '', columns, fromPath } : [],
        );
  auditor?.auditFailure(tableProfile(snapshot, table), found, error);
}

/** Whether a key that is repeated in the merge is for the `PrimaryKey` check to judge. */
function isMergedByPrimaryKey({ table, auditor }: Reviewed): boolean {
  const sorted = (names: readonly string[] = []) => [...new Set(names.map(columnKey))].sort().join();
  return auditor?.needs.keys === true && sorted(keyNames(table)) === sorted(table.primaryKey);
}

/** Writes the change to the scratch folder, and looks at its rows for the checks. */
export async function planLoad(lakehouse: Lakehouse, snapshot: Snapshot, request: Reviewed) {
  const { table, rowSource, auditor } = request;
  async function plan(write: TableSettings): Promise<{ planner: ChangePlanner; change: Change }> {
    const numbering = await Numbering.of(lakehouse, snapshot, write);
    const planner = new ChangePlanner({ lakehouse, snapshot, write, rowSource, numbering });
    try {
      return { planner, change: await planner.plan() };
    } catch (error) {
      if (error instanceof RepeatedKeyError && isMergedByPrimaryKey(request))
        return plan({ ...write, keepsOnePerKey: true });
      if (!(error instanceof LoadError)) throw error;
      reviewFailure(request, snapshot, planner.shapes, error);
      throw withKeptTypesAdvice(snapshot, error);
    }
  }
  if (auditor) refuseRenamedColumn(snapshot, table);
  const { planner, change } = await plan(table);
  const inspected = auditor
    ? await inspectRows(lakehouse.duck, change, { table, rowSource, planner, needs: auditor.needs })
    : [];
  return { change, shapes: planner.shapes, inspected };
}

/** All of a load that comes before anything is uploaded. It throws for files that must not be loaded. */
export async function planAndReview(lakehouse: Lakehouse, snapshot: Snapshot, request: Reviewed) {
  const planned = await planLoad(lakehouse, snapshot, request);
  return { change: planned.change, findings: await review(request, snapshot, planned) };
}
