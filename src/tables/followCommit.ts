import type { BadRowsChange } from '../core/model/badRows.js';
import type { Logger } from '../core/model/ports.js';
import type { TableMode, TableSettings } from '../core/model/tableSettings.js';
import { BadRowsTable } from './badRowsTable.js';
import { keepingDeletedKeys, type Plan } from './deletedKeys.js';
import { HistoryTable } from './history/historyTable.js';
import type { Lakehouse } from './lakehouse.js';

/** Makes a `plan` of a load, an undo or a rebuild keep the table's deleted keys, and refuse what its history could not follow. */
export function completePlan(lakehouse: Lakehouse, table: TableSettings, mode: TableMode, plan: Plan): Plan {
  return async (snapshot, upload) => {
    const planned = await keepingDeletedKeys(lakehouse, mode, plan)(snapshot, upload);
    if (planned) await new HistoryTable(lakehouse, table).check(planned);
    return planned;
  };
}

/**
 * Makes the tables beside a table follow its commit, whose `txn` is `once`. The ledger records a commit only after this,
 * and a second call changes nothing, so whoever finds a commit that the ledger lacks calls it again.
 */
export async function followCommit(
  lakehouse: Lakehouse,
  table: TableSettings,
  { badRows, once, logger }: { badRows?: BadRowsChange; once?: { appId: string; version: number }; logger?: Logger },
): Promise<void> {
  await new BadRowsTable(lakehouse, table, logger).follow(badRows, once);
  await new HistoryTable(lakehouse, table, logger).follow();
}
