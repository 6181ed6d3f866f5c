import type { RunRecord } from '../../core/delivery/run.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import type { TableProbe } from '../../core/model/loads.js';
import type { TableLoader } from '../../core/model/tableLoader.js';

export interface TableDeps {
  ledger: PersistentLedger;
  /** `folder`: where under `Tables/` the table has just been seen. */
  loader: (folder?: string) => Promise<TableLoader>;
  probe: (table: string, loadedVersion: number, checkedVersion: number) => Promise<TableProbe>;
  /** By their paths in the table's folder. */
  deleteFiles: (table: string, paths: readonly string[]) => Promise<void>;
  /** All runs, once the ledger agrees with the manifests. */
  allRuns: () => Promise<RunRecord[]>;
  /** Must succeed before anything is written to bronze. */
  ready?: () => Promise<void>;
  signal?: AbortSignal;
}
