import pLimit from 'p-limit';
import type { Journal } from '../../core/ledger/journal.js';
import type { Upkeep } from '../../core/model/loads.js';
import type { FileStore } from '../../core/model/ports.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { expiredReplacedFiles, expiredRuns, isCopy } from '../../core/policy/retention.js';
import { REPLACED_ROWS_FOLDER } from '../../core/policy/tableWrites.js';
import { deletesOldFiles } from '../../core/policy/tasks.js';
import { DAY_MS } from '../../core/util/time.js';
import { readRuns } from '../readRuns.js';
import type { TableDeps } from './tableDeps.js';

const DELETES_AT_ONCE = 16;

export type Maintenance = Upkeep & { deletedLandedFiles: number };

/** Looks after the table, and deletes what `VacuumDays` and `KeepLandedDays` allow, once a day. */
export class MaintainTask implements Task {
  readonly failure = 'maintenance_failed';

  constructor(private readonly deps: TableDeps & { bronze: FileStore }) {}

  async attempt(journal: Journal): Promise<TaskProgress> {
    if (journal.now() - (journal.state.maintained?.atMs ?? -Infinity) >= DAY_MS) await this.maintain(journal);
    return 'clear';
  }

  async maintain(journal: Journal, dryRun = false): Promise<Maintenance> {
    const { loader, signal } = this.deps;
    if (!dryRun) await this.deps.ready?.();
    const upkeep = journal.object.table && (await (await loader()).maintain({ dryRun, signal }));
    const { deleted, entry } = await this.deleteLanded(journal, dryRun);
    const vacuumedFiles = (upkeep?.vacuumedFiles ?? 0) + (await this.deleteReplacedRows(journal, dryRun));
    if (!dryRun && deletesOldFiles(journal.object))
      await journal.recordIf(() => [{ type: 'maintained', entry, allCopies: true }]);
    return { compactedFiles: 0, expiredLogFiles: 0, ...upkeep, vacuumedFiles, deletedLandedFiles: deleted };
  }

  private async deleteReplacedRows({ object, state, now }: Journal, dryRun: boolean): Promise<number> {
    const { ledger, bronze, deleteFiles } = this.deps;
    const table = state.loads.last?.table;
    const { files = [] } = table === undefined ? {} : await bronze.list(`Tables/${table}/${REPLACED_ROWS_FOLDER}`);
    if (table === undefined || files.length === 0) return 0;
    const paths = expiredReplacedFiles(object, await readRuns(ledger), files, now());
    if (!dryRun) await deleteFiles(table, paths);
    return paths.length;
  }

  private async deleteLanded({ object, now }: Journal, dryRun: boolean): Promise<{ deleted: number; entry: number }> {
    const { ledger, bronze, signal } = this.deps;
    const done = ledger.state.maintained?.entry ?? 0;
    if ((object.keepLandedMs ?? Infinity) === Infinity) return { deleted: 0, entry: done };
    const last = ledger.state.entries;
    const records = await readRuns(ledger, done + 1);
    const expired = new Set(expiredRuns(object, ledger.state, records, now()));
    const paths = [...expired].flatMap(({ run }) => run.files.filter(isCopy).map(({ destination }) => destination));
    const found = await pLimit(DELETES_AT_ONCE).map(paths, async (path) => {
      signal?.throwIfAborted();
      const exists = (await bronze.stat(path)) !== undefined;
      if (exists && !dryRun) await bronze.delete(path);
      return exists;
    });
    if (!dryRun) await bronze.removePartials(paths);
    const entry = records.reduce(
      (least, record) => (expired.has(record) ? least : Math.min(least, record.entry - 1)),
      last,
    );
    return { deleted: found.filter(Boolean).length, entry };
  }
}
