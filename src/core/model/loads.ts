import type { FileVerdict, LoadRecord } from '../ledger/audits.js';
import type { LandedFile, Loaded } from '../ledger/facts.js';
import { LandfallError } from '../util/errors.js';
import type { FileProfile, LoadProfile, TableProfile } from './profile.js';
import type { Suggestion } from './suggestion.js';

/** A fault that a retry will not fix: in a file, in the settings, or in the table. */
export class LoadError extends LandfallError {
  override name = 'LoadError';

  constructor(
    message: string,
    /** The name of the file at fault, where it is one file. */
    readonly file?: string,
    /** The column names in that file, where the fault is that they are not the expected ones. */
    readonly columns?: readonly string[],
    /** The ways out that the message names, the likeliest first. */
    readonly suggestions: readonly Suggestion[] = [],
  ) {
    super(message, { cause: file === undefined ? 'load_refused' : 'unreadable_file' });
  }
}

/** Some deliveries of a load failed a check, so nothing was committed. */
export class QuarantineError extends LandfallError {
  override name = 'QuarantineError';

  constructor(readonly failed: readonly Pick<FileVerdict, 'names' | 'evidence' | 'checks'>[]) {
    super(failed.flatMap(({ evidence }) => evidence.map(({ message }) => message)).join(' '));
  }
}

/** The table is not where the ledger left it, so nothing was written. */
export class TableMovedError extends LandfallError {
  override name = 'TableMovedError';
}

/** Judges a load between writing its rows and committing them. It may throw a `QuarantineError`. */
export interface Auditor {
  lastOfName(name: string): { md5: string; size?: number } | undefined;
  isNewer(inTable: string, name: string): boolean;
  /** `seenColumns` are those that this delivery or an earlier one had. */
  audit(profile: LoadProfile): { record: LoadRecord; seenColumns: readonly string[] };
  /** For a load that has failed, with the files whose column names were found before that. */
  auditFailure(
    table: TableProfile,
    files: readonly Pick<FileProfile, 'name' | 'columns' | 'fromPath'>[],
    error: LoadError,
  ): void;
}

export interface LoadRequest {
  /** In order. */
  files: readonly LandedFile[];
  /** The files of later deliveries that are in the table already. Their rows are not replaced. */
  later?: readonly LandedFile[];
  deliveredMs: number;
  /** The Delta `txn`. The commit gets `version`, if the table is at `after`. 0 is a table without one. */
  once: { appId: string; after: number; version: number };
  auditor: Auditor;
  signal?: AbortSignal;
}

export interface LoadResult {
  loaded: Loaded;
  txn: number;
  /** The table's rows that it replaced. */
  replaced?: number;
  /** Unset for a commit that the first release made. */
  record?: LoadRecord;
  /** The first file's destination. Unset for a rebuild. */
  firstFile?: string;
}

export interface TableInspection {
  /** The application's Delta `txn`, or 0. */
  txn: number;
  /** The application ids of the other ledgers that have loaded it. */
  otherLedgers: string[];
  hasRows: boolean;
  /** Whether it may have rows that did not come from a landed file. */
  hasForeignRows: boolean;
  /** The application's first load after the `txn` that was asked about, if the log still has it. */
  nextLoad?: LoadResult;
}

/** One delivery of a rebuild. A file may have landed several times, and any copy will do. */
export interface RebuildDelivery {
  runId: string;
  deliveredMs: number;
  /** Its rows must be counted, which takes a scan of its own where other files have the same name. */
  isCounted?: boolean;
  files: readonly { name: string; copies: readonly LandedFile[] }[];
}

export interface RebuildRequest {
  deliveries: readonly RebuildDelivery[];
  once: LoadRequest['once'];
  /** Which of the table's rows stay. */
  keeps: 'none' | 'foreign' | 'all';
  /** Reads everything, and commits nothing. */
  dryRun?: boolean;
  /** Called in place of failing, for a delivery that is missing or cannot be read. */
  onUnreadable?: (delivery: RebuildDelivery, error: LoadError) => void;
  onProgress?: (done: number, total: number) => void;
  /** May throw, to stop the commit. */
  beforeCommit?: () => Promise<void>;
  signal?: AbortSignal;
}

export interface RebuildResult extends LoadResult {
  /** Those of the last file that had any. */
  lastColumns?: readonly string[];
  runRows?: readonly (readonly [runId: string, name: string, rows: number])[];
}

/** What upkeep did, or would do. */
export interface Upkeep {
  compactedFiles: number;
  expiredLogFiles: number;
  vacuumedFiles: number;
}

/** One object's table. `load` and `rebuild` throw a `TableMovedError` unless the table is at `once.after`. */
export interface TableLoader {
  load(request: LoadRequest): Promise<LoadResult>;
  inspect(appId: string, after: number, signal?: AbortSignal): Promise<TableInspection>;
  rebuild(request: RebuildRequest): Promise<RebuildResult>;
  maintain(options: { dryRun?: boolean; signal?: AbortSignal }): Promise<Upkeep>;
}

/** What a load has to report, a sentence or two each. */
export const findingsIn = (loaded: Partial<Loaded>): string[] =>
  [loaded.rowMismatch, loaded.nullDates, loaded.schemaChanged, loaded.rowsDropped, loaded.columnsMissing].filter(
    (finding) => finding !== undefined,
  );
