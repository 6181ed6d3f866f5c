import type { ReadSettings } from '../../core/model/tableSettings.js';
import type { Duck } from '../duck.js';
import type { Catalog } from './catalog.js';
import type { Expansion } from './expansion.js';
import type { NumberedFile } from './rows.js';
import type { Stage } from './stage.js';

/** What the readers of one load share. */
export interface ReadContext {
  duck: Duck;
  /** Without the columns of the path. */
  settings: ReadSettings;
  /** The files that are read, each with the position of the landed file that it is, or is in. */
  parts: readonly (NumberedFile & { format: string; landed: number })[];
  /** By the position of each file that is read: what the cells of its landed file have grown to. */
  expansions: readonly Expansion[];
  catalog: Catalog;
  stage: Stage;
  /** The rows that SkipRows, SkipFirstRows or SkipLastRows left out although they look like data. */
  skippedDataRows: number;
  /** The positions of the files in which 1.500 could mean 1500. */
  mayGroupWithPoints: Set<number>;
  /** The sheets that were read and a file with the text of their rows, by the position of their workbook. */
  sheets: Map<number, { names: string[]; textPath: string }>;
  /** When the files were delivered, which decides the century of a two-digit year. */
  deliveredMs: number;
}
