import type { Fact } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { ObjectState } from '../../core/ledger/state.js';
import { LoadError, type TableHead, type TableProbe } from '../../core/model/loads.js';
import { historyStoppedFacts } from '../../core/policy/reports/historyStopped.js';
import { tableChangedFacts } from '../../core/policy/reports/tableChanged.js';
import { isFolderOf } from '../../core/policy/tableFolder.js';
import { HOUR_MS } from '../../core/util/time.js';
import type { TableDeps } from './tableDeps.js';

/** Finds out what has happened to a table since its last load, and raises `table_changed` and `history_stopped`. */
export class TableWatcher {
  /** What the last call of `look` saw. */
  head?: TableHead;
  private probedMs = -Infinity;
  private listedMs = -Infinity;

  constructor(private readonly deps: TableDeps) {}

  /** Looks at the log when `isNeeded`, and otherwise as often as the source is listed. `dryRun` records nothing. */
  async look(journal: Journal, isNeeded: boolean, dryRun = false): Promise<TableProbe['position']> {
    const { object, state, now } = journal;
    const { last, txn, checked } = state.loads;
    const isDue = isNeeded || now() - this.probedMs >= Math.min(object.reconcileMs, HOUR_MS);
    this.head = undefined;
    if (!last || txn === 0 || !isDue) return 'intact';
    this.probedMs = now();
    if (!isFolderOf(object.table, last.table)) return 'moved';
    const probe = await this.deps
      .probe(last.table, last.version, checked?.version ?? last.version)
      .catch((error: unknown) => {
        this.probedMs = -Infinity;
        throw error;
      });
    this.head = probe.head;
    if (dryRun) return probe.position;
    // This lists the table's folders, so it is done only once an hour.
    const isListed = probe.position === 'intact' && now() - this.listedMs >= HOUR_MS;
    const [missing, isLeftBehind] = isListed ? [await this.missingFiles(), await this.isHistoryLeft(journal)] : [];
    if (isListed) this.listedMs = now();
    function factsIn(current: ObjectState): Fact[] {
      if (current.loads.txn !== txn) return [];
      const situation = { object, state: current, nowMs: now() };
      const ofHistory = isLeftBehind === undefined ? [] : historyStoppedFacts(situation, isLeftBehind);
      return [...tableChangedFacts(situation, probe, missing), ...ofHistory];
    }
    if (factsIn(journal.state).length > 0)
      await journal.recordIf((current) => (factsIn(current).length > 0 ? factsIn(current) : undefined));
    return probe.position;
  }

  private async missingFiles(): Promise<string[] | undefined> {
    return (await this.deps.loader()).missingFiles(this.deps.signal).catch((error: unknown) => {
      // The next load names the damage.
      if (!(error instanceof LoadError)) throw error;
      return undefined;
    });
  }

  private async isHistoryLeft({ object: { table } }: Journal): Promise<boolean> {
    return !table?.historyKey && !table?.isHistoryOff && (await this.deps.loader()).hasHistoryTable();
  }
}
