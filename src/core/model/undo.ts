import type { Audit } from '../ledger/audits.js';
import type { KeptBadRows } from './badRows.js';
import type { LoadRequest, RebuildDelivery } from './loads.js';
import type { LoadSettings } from './tableSettings.js';

/** A landed file, as the `_run_id` and `_source_file` of its rows. */
export interface Origin {
  runId: string;
  name: string;
}

/** Files of one load whose rows leave the table, and give way to those that they replaced. */
export interface Removal {
  runId: string;
  names: readonly string[];
  write: LoadSettings;
  /** The table version that the load made, unless a rebuild has written its rows since. */
  version?: number;
  addedColumns: readonly string[];
  /** For each name, the next file of that name. */
  successors: readonly Origin[];
  /** The run that was loaded just before. */
  previousRunId?: string;
  /** Set if a release before `_run_id` loaded them. */
  withoutRunId?: {
    /** Those whose rows such a release has not corrected. */
    names: readonly string[];
    /** Whether rows of other deliveries may have the same `_source_file`. */
    hasNamesakes: boolean;
    /** Whether the table had all the earlier deliveries, and only those that stay, when these were loaded. */
    wasLoadedInOrder: boolean;
    /** Whether that release loaded nothing after it. */
    isLast: boolean;
    /** The runs that have had a file of one of its names. */
    runsOfNames: readonly string[];
    /** The rows that the run gave to the table, and those that its load replaced, if that is known. */
    rows?: number;
    replaced?: number;
    earlier: readonly RebuildDelivery[];
    own: readonly RebuildDelivery[];
    later: readonly RebuildDelivery[];
  };
}

/** A delivery that the table must have afterwards. It is read only if its rows have not come back by a removal. */
export interface Addition extends RebuildDelivery {
  write: LoadSettings;
  /** Rows of its name that come back without a `_run_id` are its own. */
  hasUnmarkedRows: boolean;
  /** An earlier release loaded it, so `read` may not be the settings of that load. */
  isReadingAssumed: boolean;
  /** The files that have the rows which its rejection took out, and what its last load required of the next. */
  rejectedFiles: readonly string[];
  required?: readonly string[];
  /** Those of its last load, which stand unless its files are read again. */
  badRows: readonly KeptBadRows[];
  /** A removed file corrected it, so a row of it that does not come back was deleted by another program. */
  wasReplaced: boolean;
  /** The later deliveries whose rows have no `_run_id`. Only their files can tell which keys they have. */
  laterWithoutRunId: readonly RebuildDelivery[];
}

/** What a ruling changes in a table. */
export interface UndoPlan {
  /** Newest first. */
  removals: readonly Removal[];
  /** Oldest first. */
  additions: readonly Addition[];
  /** The files whose bad rows go, and those whose bad rows come, with any that are kept from their last load. */
  badRows: { leaving: readonly Origin[]; arriving: readonly (Origin & { kept?: KeptBadRows })[] };
  /** Without a required one, rows could be lost. */
  replacedFiles: readonly { path: string; isRequired: boolean }[];
  /** A file's place in the order of loads. The run is empty for a row without one. */
  rankOf(origin: Origin): number | undefined;
  isAccepted(origin: Origin): boolean;
  /** The columns that a merged file had, if that is known. */
  columnsOf(origin: Origin): readonly string[] | undefined;
  /** All such lists. */
  mergedColumns: readonly (readonly string[])[];
  /** The files of this name that an earlier release has loaded, oldest first. */
  withoutRunIdNamed(name: string): RebuildDelivery[];
}

export interface UndoRequest extends Pick<LoadRequest, 'once' | 'signal'> {
  plan: UndoPlan;
  audits: readonly Audit[];
  /** May throw, to stop the commit. */
  beforeCommit(): Promise<void>;
}
