import { LoadError } from '../../core/model/loads.js';
import { CsvSplitter, type CsvRecord, type Dialect } from './csvRecords.js';
import { widthOf } from './grid/cells.js';
import type { LocalFile } from './rows.js';

export const SAMPLE_CHARACTERS = 1_000_000;

/** The start of a CSV file, from which its layout is read. */
export interface Sample {
  file: LocalFile;
  start: string;
  isComplete: boolean;
  /** The number of rows to read from it. */
  size: number;
}

/** The delimiter declared in Excel's `sep=` line. */
export const declaredDelimiter = (start: string): string | undefined =>
  /^("?)sep=([^"\r\n])\1\2*(\r|\n|$)/i.exec(start)?.[2];

/** The first non-empty rows, up to the first parse error. */
export function firstRows(sample: Sample, dialect: Dialect): { rows: CsvRecord[]; error?: LoadError } {
  const { file, start, isComplete, size } = sample;
  const rows: CsvRecord[] = [];
  try {
    for (const row of new CsvSplitter(file, dialect).split(start, isComplete)) {
      const isSeparatorLine = row.line === 1 && declaredDelimiter(start) !== undefined;
      if (!isSeparatorLine && !row.isSkipped && widthOf(row) > 0 && rows.push(row) === size) break;
    }
    return { rows };
  } catch (error) {
    if (!(error instanceof LoadError)) throw error;
    return { rows, error };
  }
}
