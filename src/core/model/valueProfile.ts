// The ledger stores these: add to them, never change them. They have no cell.

/** One column of one delivery. Shares are from 0 to 1, and magnitudes are powers of ten. */
export interface ColumnProfile {
  name: string;
  /** Profiles of different types are not compared. */
  type: string;
  /** Of the rows. Blank text and such texts as `N/A` count too. */
  nulls: number;
  /** How many values the other figures are of, and how many different ones those are. */
  values: number;
  distinct: number;
  /** Of the values. */
  numbers?: number;
  leadingZeros?: number;
  /** Of the numbers. */
  zeros?: number;
  negatives?: number;
  /** Of the numbers that are not zero: the mean magnitude, its standard deviation, and the largest. */
  typical?: number;
  spread?: number;
  largest?: number;
  /** The commonest, each with its share. `9` is a number and `a` some words. */
  shapes?: readonly (readonly [shape: string, share: number])[];
  /** The commonest way in which dates are written as text, such as `9/9/9999`, and its share of the values. */
  dateFormat?: readonly [format: string, share: number];
  /** Set if some date shows it. */
  dateOrder?: 'day first' | 'month first';
  /** Days since 1970, and the days from the oldest date to the newest. */
  newestDay?: number;
  days?: number;
  /** Set for the one column that is most likely a key: how many of all its values repeat another. */
  keyRepeats?: number;
}

export interface ValueProfile {
  rows: number;
  /** The share of the rows that repeat another row. */
  repeatedRows: number;
  columns: readonly ColumnProfile[];
}

/** That of an accepted delivery. */
export interface KeptProfile extends ValueProfile {
  runId: string;
  /** Of its first file. */
  name: string;
  atMs: number;
  /** The columns that were odd, and teach nothing until a person approves them. Empty text stands for the whole row. */
  odd?: readonly string[];
  isRejected?: boolean;
}

/** A column whose values are unlike those of the deliveries before. */
export interface OddColumn {
  /** Empty for the rows as a whole. */
  column: string;
  measure: string;
  isCertain: boolean;
  /** The measure's value in words, in this delivery and before. */
  now: string;
  usual: string;
  /** Oldest first, and ending with this delivery. */
  history: readonly { atMs: number; value: number }[];
}

/** What the `anomaly` report says of a load. */
export interface OddLoad {
  runId: string;
  names: readonly string[];
  message: string;
  /** Equal for two loads that are odd in the same way. */
  subject: string;
}
