import type { Audit, FileVerdict, LoadRecord, TableWrite } from '../ledger/audits.js';
import type { LandedFile, Loaded } from '../ledger/facts.js';
import { hideCells, showCells } from '../util/cells.js';
import { LandfallError } from '../util/errors.js';
import type { BadRowsChange } from './badRows.js';
import type { FileProfile, LoadProfile, TableProfile } from './profile.js';
import type { Suggestion } from './suggestion.js';
import type { ReadSettings } from './tableSettings.js';

interface FaultDetails {
  /** The message, with its cells marked as `quoteCell` does. */
  marked: string;
  /** The column names in the file, where the fault is that they are not the expected ones. */
  columns?: readonly string[];
  /** The ways out that the message names, the likeliest first. */
  suggestions?: readonly Suggestion[];
}

/** A fault that a retry will not fix: in a file, in the settings, or in the table. Its message has no cell. */
export class LoadError extends LandfallError {
  override name = 'LoadError';
  // These may hold cells, and Node prints an error's public fields.
  readonly #details: FaultDetails;

  constructor(
    marked: string,
    /** The name of the file at fault, where it is one file. */
    readonly file?: string,
    details: Omit<FaultDetails, 'marked'> = {},
  ) {
    super(hideCells(marked), { cause: file === undefined ? 'load_refused' : 'unreadable_file' });
    this.#details = { ...details, marked };
  }

  get marked(): string {
    return this.#details.marked;
  }

  get messageWithCells(): string {
    return showCells(this.marked);
  }

  get columns(): readonly string[] | undefined {
    return this.#details.columns;
  }

  get suggestions(): readonly Suggestion[] {
    return this.#details.suggestions ?? [];
  }

  with(changes: Partial<FaultDetails>): LoadError {
    return new LoadError(changes.marked ?? this.marked, this.file, { ...this.#details, ...changes });
  }
}

/** Landed files that a rebuild or a ruling needs are no longer in bronze. */
export class MissingFilesError extends LoadError {
  constructor(
    message: string,
    readonly runIds: readonly string[],
  ) {
    super(message);
  }
}

/** An earlier release recorded no settings with its loads, and those that stand in for them do not fit the table. */
export class UnknownSettingsError extends LoadError {}

/** A file has a key of a merge more than once. */
export class RepeatedKeyError extends LoadError {}

/** No `LoadError`, because the file is not at fault and a retry can succeed. */
export class ScratchFullError extends LandfallError {
  override name = 'ScratchFullError';
  override cause = 'scratch_full';
}

type Failed = readonly Pick<FileVerdict, 'names' | 'evidence' | 'checks'>[];

/** Some deliveries of a load failed a check, so nothing was committed. */
export class QuarantineError extends LandfallError {
  override name = 'QuarantineError';
  /** Without cells. */
  readonly failed: Failed;

  /** The evidence has its cells marked. */
  constructor(readonly marked: Failed) {
    super(hideCells(marked.flatMap(({ evidence }) => evidence.map(({ message }) => message)).join(' ')));
    this.failed = marked.map((verdict) => ({
      ...verdict,
      evidence: verdict.evidence.map((each) => ({ ...each, message: hideCells(each.message) })),
    }));
  }
}

/** The table is not where the ledger left it, so nothing was written. */
export class TableMovedError extends LandfallError {
  override name = 'TableMovedError';
}

/** Judges a load between writing its rows and committing them. It may throw a `QuarantineError`. */
export interface Auditor {
  /** What it wants to know that takes another pass over the rows. */
  needs: { profiles: boolean; digests: boolean; keys: boolean };
  lastOfName(name: string): { md5: string; size?: number } | undefined;
  isNewer(inTable: string, name: string): boolean;
  /** Whether an accepted delivery has had a column of this name. */
  hasHad: (name: string) => boolean;
  /** `seenColumns` are those that this delivery or an earlier one had. `newUnlisted` are new, and not loaded. */
  audit(profile: LoadProfile): { record: LoadRecord; seenColumns: readonly string[]; newUnlisted: readonly string[] };
  /** For a load that has failed, with the files whose column names were found before that. */
  auditFailure(
    table: TableProfile,
    files: readonly Pick<FileProfile, 'name' | 'columns' | 'fromPath'>[],
    error: LoadError,
  ): void;
}

export interface LoadRequest {
  runId: string;
  /** In order. */
  files: readonly LandedFile[];
  /** Whether a file in the table is of a later delivery. Its rows are not replaced. */
  isLater?: (runId: string, name: string) => boolean;
  /** Those of such files whose rows have no `_run_id`. */
  later?: readonly LandedFile[];
  deliveredMs: number;
  /** The Delta `txn`. The commit gets `version`, if the table is at `after`. 0 is a table without one. */
  once: { appId: string; after: number; version: number };
  auditor: Auditor;
  head?: TableHead;
  signal?: AbortSignal;
}

/** What the ledger takes from a ruling's commit. The commit has it too, in case the process dies before the ledger. */
export interface UndoRecord {
  audits: readonly Audit[];
  writes: readonly { runId: string; write: Omit<TableWrite, 'txn' | 'version'> }[];
  runRows: NonNullable<RebuildResult['runRows']>;
}

export interface LoadResult {
  loaded: Loaded;
  txn: number;
  /** The table's rows that it replaced. */
  replaced?: number;
  /** Unset for a commit that the first release made. */
  record?: LoadRecord;
  write?: Omit<TableWrite, 'txn' | 'version'>;
  /** Set for the commit of a ruling. */
  undo?: UndoRecord;
  /** The first file's destination. Unset for a rebuild and a ruling. */
  firstFile?: string;
  /** What the table of bad rows must do to follow the commit. */
  badRows?: BadRowsChange;
}

/** A commit of another program that has deleted or updated rows. */
export interface ForeignChange {
  version: number;
  operation?: string;
  atMs?: number;
}

/** A table's newest commit, as a probe saw it. */
export interface TableHead {
  /** The folder under `Tables/`. */
  table: string;
  /** Of the commit's file. */
  md5: string;
  seenMs: number;
}

/** What a table's log says has happened since a load. */
export interface TableProbe {
  /**
   * `moved`: that load is missing, or Landfall has made a later one. `restored`: a Delta RESTORE has undone it, which
   * leaves its `txn` in place.
   */
  position: 'intact' | 'moved' | 'restored';
  changes: readonly ForeignChange[];
  /** The latest. */
  version: number;
  /** Set if nobody has written the table since that load. */
  head?: TableHead;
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
  /** Unset: today's. */
  read?: ReadSettings;
  /** Its rows must be counted, which takes a scan of its own where other files have the same name. */
  isCounted?: boolean;
  /** How many bad rows it was accepted with. */
  acceptedBadRows?: number;
  files: readonly { name: string; copies: readonly LandedFile[] }[];
}

export interface RebuildRequest {
  deliveries: readonly RebuildDelivery[];
  once: LoadRequest['once'];
  /** Whether rows of this run and file are the object's. Those of an earlier release have no run. */
  isOwn: (runId: string | undefined, name: string) => boolean;
  keepsForeignRows: boolean;
  /** Set if the settings are new, so that `Columns` may list a name that no delivery has had. */
  hasHad?: Auditor['hasHad'];
  /** The files of replaced rows, of which other programs' rows are carried over. */
  replacedFiles: readonly string[];
  /** Whether the ledger knows that another program has deleted or updated rows. */
  hasForeignChanges: boolean;
  /** Reads everything, and commits nothing. */
  dryRun?: boolean;
  /** Called in place of failing, for a delivery that is missing or cannot be read. */
  onUnreadable?: (delivery: RebuildDelivery, error: LoadError) => void;
  onProgress?: (done: number, total: number) => void;
  /** May throw, to stop the commit. */
  beforeCommit: (changes: RebuildChanges) => Promise<void>;
  signal?: AbortSignal;
}

export interface RebuildChanges {
  rowsBefore: number;
  rowsAfter: number;
  schemaChanged?: string;
  /** Rows of other programs: those that go, and those that stay beside the same file's rows. */
  foreignRowsLost: number;
  foreignRowsDoubled: number;
  /** The files whose rows will differ, and how many more rows they get. */
  changedFiles: readonly string[];
  rowsAdded: number;
  /** Whether another program has deleted or updated rows. */
  hasForeignChanges: boolean;
  /** The deliveries that are left out, with the rows that they have in the table now. */
  unreadable: readonly { runId: string; names: readonly string[]; message: string; rows: number }[];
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

/** What a load has to report, a sentence or two each. */
export const findingsIn = (loaded: Partial<Loaded>): string[] =>
  [loaded.rowMismatch, loaded.nullDates, loaded.schemaChanged, loaded.rowsDropped, loaded.columnsMissing].filter(
    (finding) => finding !== undefined,
  );
