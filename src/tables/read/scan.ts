import type { TableColumn } from './catalog.js';

/** A column's values in a scan, before conversion. */
export interface Cell {
  sql: string;
  /** The DuckDB name of the type. */
  type: string;
  /** A Parquet timestamp that is marked as having no zone. */
  isLocalTime?: boolean;
}

/** One pass of DuckDB over one or more files, before any value is converted. */
export interface Scan {
  from: string;
  cells: Map<TableColumn, Cell>;
  /** The position of the row's file. */
  file: string;
  /** The row's line number, or its row number in Parquet. Unset if DuckDB does not provide it. */
  line?: string;
  /** The row as text. A reader's own rows have it only in an exact read. */
  raw?: string;
  /** Why the reader has found the row bad, or null. */
  fault?: string;
  /** True for a line that is not a data row. */
  isBlank?: string;
  /** True for a row that only the slower parser can judge. */
  isRefused?: string;
  /** The row count, if it is known without scanning. */
  rows?: number;
  /** Identifies the scan in a message about column types. */
  firstFile?: string;
}

/** The type of a Parquet column that contains only nulls. */
export const UNTYPED = '"NULL"';

export const textCell = (sql: string): Cell => ({ sql, type: 'VARCHAR' });

/** SQL that picks from `values`, which are SQL too, by the position of the row's file. */
export const ofPosition = (values: readonly string[], position: string): string =>
  new Set(values).size === 1 ? (values[0] ?? '') : `([${values.join()}][${position} + 1])`;

/** SQL for the position in the load of the current row's file, for a scan of the files at `positions`. */
export const positionAmong = (positions: readonly number[]): string =>
  positions.length === 1 ? positions.join() : `[${positions.join()}][file_index::INTEGER + 1]`;
