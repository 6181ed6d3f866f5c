import type { FileVerdict, LoadRecord } from '../ledger/audits.js';
import type { LandedFile, Loaded } from '../ledger/facts.js';
import { LandfallError } from '../util/errors.js';
import type { FileProfile, LoadProfile, TableProfile } from './profile.js';

/** A fault that a retry will not fix: in a file, in the settings, or in the table. */
export class LoadError extends LandfallError {
  override name = 'LoadError';

  constructor(
    message: string,
    /** The name of the file at fault, where it is one file. */
    readonly file?: string,
    /** The column names in that file, where the fault is that they are not the expected ones. */
    readonly columns?: readonly string[],
  ) {
    super(message);
  }
}

/** Some deliveries of a load failed a check, so nothing was committed. */
export class QuarantineError extends LandfallError {
  override name = 'QuarantineError';

  constructor(readonly failed: readonly Pick<FileVerdict, 'names' | 'evidence'>[]) {
    super(failed.flatMap(({ evidence }) => evidence.map(({ message }) => message)).join(' '));
  }
}

/** Judges a load between writing its rows and committing them. Both methods may throw a `QuarantineError`. */
export interface Auditor {
  /** `seenColumns` are those that this delivery or an earlier one had. */
  audit(profile: LoadProfile): { record: LoadRecord; seenColumns: readonly string[] };
  /** For a load that has failed, with the files whose column names were found before that. */
  auditFailure(table: TableProfile, files: readonly Pick<FileProfile, 'name' | 'columns'>[], error: LoadError): void;
}

export interface LoadRequest {
  /** In order. */
  files: readonly LandedFile[];
  /** The files of later deliveries that are in the table already. Their rows are not replaced. */
  later?: readonly LandedFile[];
  deliveredMs: number;
  /** The Delta `txn`. The commit gets `version`, unless the table has one after `after`. */
  once: { appId: string; after: number; version: number };
  auditor: Auditor;
  signal?: AbortSignal;
}

export interface LoadResult {
  loaded: Loaded;
  txn: number;
  /** Unset for a commit that the first release made, or that has left the log. */
  record?: LoadRecord;
  /** The first file's destination. Unset if the commit has left the log. */
  firstFile?: string;
}

/** One object's table. */
export interface TableLoader {
  /** If the table has a load that the ledger lacks, this writes nothing and returns that load, whatever its files. */
  load(request: LoadRequest): Promise<LoadResult>;
}

/** What a load has to report, a sentence or two each. */
export const findingsIn = (loaded: Partial<Loaded>): string[] =>
  [loaded.rowMismatch, loaded.nullDates, loaded.schemaChanged, loaded.rowsDropped, loaded.columnsMissing].filter(
    (finding) => finding !== undefined,
  );
