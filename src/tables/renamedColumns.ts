import { LoadError } from '../core/model/loads.js';
import type { TableSettings } from '../core/model/tableSettings.js';
import { among } from '../core/policy/baseline.js';
import { quoteValue } from '../core/util/text.js';
import type { Snapshot } from './delta/snapshot.js';
import { findColumn } from './layout.js';
import { activeColumns, nameInTable, sourceNames } from './spec/readSettings.js';
import { keyNames } from './spec/writeSettings.js';

/** A new `TargetColumn` would leave the earlier rows under the old name, where no key finds them. */
export function refuseRenamedColumn({ fields, files, folder }: Snapshot, table: TableSettings): void {
  if (files.length === 0) return;
  const columns = activeColumns(table.read);
  const [isListed, isKey] = [among(columns.map(nameInTable)), among(keyNames(table))];
  for (const column of columns) {
    const name = nameInTable(column);
    if (column.target === undefined || findColumn(fields, name)) continue;
    if (isKey(name) || sourceNames(column).some((source) => findColumn(fields, source) && !isListed(source)))
      throw new LoadError(
        `The rows of ${folder} do not have ${quoteValue(column.source)} under the name ${quoteValue(name)}. To rename it in all of them, run landfall load with --rebuild. Otherwise, change TargetColumn back.`,
      );
  }
}
