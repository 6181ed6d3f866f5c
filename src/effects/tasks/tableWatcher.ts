import type { Journal } from '../../core/ledger/journal.js';
import { LoadError, type TableProbe } from '../../core/model/loads.js';
import { tableChangedFacts } from '../../core/policy/reports/tableChanged.js';
import { isFolderOf } from '../../core/policy/tableFolder.js';
import { HOUR_MS } from '../../core/util/time.js';
import type { TableDeps } from './tableDeps.js';

/** Finds out what has happened to a table since its last load, and raises `table_changed`. */
export class TableWatcher {
  private probedMs = -Infinity;
  private listedMs = -Infinity;

  constructor(private readonly deps: TableDeps) {}

  /** Looks at the log when `isNeeded`, and otherwise as often as the source is listed. `dryRun` records nothing. */
  async look(journal: Journal, isNeeded: boolean, dryRun = false): Promise<TableProbe['position']> {
    const { object, state, now } = journal;
    const { last, txn, checked } = state.loads;
    const isDue = isNeeded || now() - this.probedMs >= Math.min(object.reconcileMs, HOUR_MS);
    if (!last || txn === 0 || !isDue) return 'intact';
    this.probedMs = now();
    if (!isFolderOf(object.table, last.table)) return 'moved';
    const probe = await this.deps
      .probe(last.table, last.version, checked?.version ?? last.version)
      .catch((error: unknown) => {
        this.probedMs = -Infinity;
        throw error;
      });
    if (dryRun) return probe.position;
    const missing = probe.position === 'intact' ? await this.missingFiles(journal) : undefined;
    const factsIn = (current: typeof state) =>
      current.loads.txn === txn ? tableChangedFacts({ object, state: current, nowMs: now() }, probe, missing) : [];
    if (factsIn(journal.state).length > 0)
      await journal.recordIf((current) => (factsIn(current).length > 0 ? factsIn(current) : undefined));
    return probe.position;
  }

  /** This lists the table's folders, so it is done only once an hour. */
  private async missingFiles({ now }: Journal): Promise<string[] | undefined> {
    if (now() - this.listedMs < HOUR_MS) return undefined;
    const missing = await (await this.deps.loader()).missingFiles(this.deps.signal).catch((error: unknown) => {
      // The next load names the damage.
      if (!(error instanceof LoadError)) throw error;
      return undefined;
    });
    this.listedMs = now();
    return missing;
  }
}
