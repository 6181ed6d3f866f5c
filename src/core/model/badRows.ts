import type { Suggestion } from './suggestion.js';

/** `MaxBadRows`, for one delivery. */
export type BadRowLimit = { rows: number } | { percent: number };

/** The bad rows of one file that have the same fault. A row with two faults is in two groups. */
export interface BadRowGroup {
  /** Unset if the fault is in the row as a whole. */
  column?: string;
  reason: string;
  rows: number;
  /** A setting drops these, so they do not count towards `MaxBadRows`. */
  isDropped: boolean;
  /** The first few. `where` is such as `line 7`, and `text` is the cell or the row. */
  examples: { where: string; text: string }[];
  /** Why the first is bad and what to do about it, with its cells marked. */
  explanation?: { marked: string; suggestions: readonly Suggestion[] };
}

export interface FileBadRows {
  name: string;
  /** All its rows, good or bad. */
  records: number;
  /** Those that count towards `MaxBadRows`. */
  counted: number;
  /** Those that a setting drops. */
  dropped: number;
  groups: BadRowGroup[];
}

/** Where the bad rows of a landed file are kept. The ledger stores this: add to it, never change it. */
export interface KeptBadRows {
  /** Empty for a file that no ledger knows. */
  runId: string;
  name: string;
  counted: number;
  /** In the folder of the table of good rows. Other landed files may share them. */
  paths: readonly string[];
}

/** What a commit means for the table of bad rows. */
export interface BadRowsChange {
  /** Without a run, the rows of every file of that name go. */
  removed: 'all' | readonly { runId?: string; name: string }[];
  added: readonly KeptBadRows[];
}
