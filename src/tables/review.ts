import { LoadError, type Auditor } from '../core/model/loads.js';
import type { FileProfile } from '../core/model/profile.js';
import type { TableSettings } from '../core/model/tableSettings.js';
import { listSome, printable, quoteValue } from '../core/util/text.js';
import type { Change, RowSource } from './change.js';
import type { Snapshot } from './delta/snapshot.js';
import { columnsMissing, nullDates, tableProfile } from './findings.js';
import type { Rows } from './read/rows.js';
import { activeColumns, cleanColumnName, withoutPathColumns } from './spec/readSettings.js';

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
        `${printable(name)}: It has no row element (see RowTag), but has ${listSome(words, quoteValue)}.`,
        name,
      );
  }
}

/** Describes a load of files to the auditor, if there is one, and adds the findings that depend on the read settings. */
export async function review(
  { table, rowSource, auditor }: Reviewed,
  snapshot: Snapshot,
  shapes: Rows['shapes'],
  change: Change,
) {
  const { names, separate } = rowSource;
  const active = activeColumns(withoutPathColumns(table.read)).map(({ source }) => cleanColumnName(source));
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
    files.push({ columns: [], ...shapes[position], ...counted, name, dates, md5, size, extendsLast });
  }
  if (!auditor) refuseWithoutRowElement(files);
  const audited = auditor?.audit({ table: tableProfile(snapshot, table), files, records: change.counts.read, listed });
  const seen = audited?.seenColumns ?? files.flatMap(({ columns }) => columns);
  return {
    record: audited?.record,
    nullDates: table.read.onNullDate === 'silent' ? undefined : nullDates(change.counts, names),
    columnsMissing: columnsMissing(change, table, { listed, seen }),
  };
}

/** The auditor may throw a better error. */
export function reviewFailure(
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
