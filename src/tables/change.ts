import type { FileProfile } from '../core/model/profile.js';
import type { Planned } from './commit.js';
import type { contentDigest } from './contentDigest.js';
import type { NewFile } from './delta/dataFiles.js';
import type { ReadCounts, ReadTarget, Rows } from './read/rows.js';
import type { Sources } from './sourceFiles.js';

/** With `keepsTypes`, the table's types override those of `Columns`. */
export type Target = ReadTarget & { keepsTypes?: boolean };

/** New rows, from files or from another table. */
export interface RowSource extends Sources {
  /** Whether each file is a separate delivery. */
  separate: boolean;
  /** Set if, in an append, a file replaces the rows of an earlier file of its name. */
  corrects?: { comparesRows: boolean };
  /** With `holds`, a row stays if its file is newer than the new row's. Otherwise that is only noted. */
  order?: { isNewer(inTable: string, name: string): boolean; holds: boolean };
  /** Whether a file in the table came after the new ones. Where a key is in both, its row stays. */
  isLater?: (runId: string, name: string) => boolean;
  /** Those later files whose rows have no `_run_id`, so that only the files themselves have their keys. */
  later?: RowSource;
  /** Of the file at a position, once it has been read. */
  digestOf?(position: number, maxBytes?: number): ReturnType<typeof contentDigest>;
  /** Same contract as `readFiles`. */
  read<T>(target: Target, consume: (rows: Rows) => Promise<T>): Promise<{ result: T; counts: ReadCounts }>;
}

/** What a commit will do, while its new files are still in the scratch folder. */
export interface Change extends Pick<Planned, 'layout' | 'removed' | 'dependsOn'> {
  added: NewFile[];
  changeFiles?: NewFile[];
  replacedFiles?: NewFile[];
  /** In a merge, the table's columns that the new rows have. */
  mergedColumns?: string[];
  /** A relation of the new rows as they were delivered, with the table's columns and `FILE_POSITION`. Unset if there are none. */
  newRows?: string;
  /** Of a change feed, those of them that leave a row: the last change of each key in a file, unless it deletes. */
  upserts?: { rows: string; perFile: number[] };
  /** By position. */
  files: Pick<FileProfile, 'rows' | 'repeatedKeys' | 'replaces' | 'shares' | 'contradicts'>[];
  counts: ReadCounts & {
    /** Rows that were replaced by rows of a later file. */
    superseded: number;
    droppedForRepeatedKey: number;
    /** The number of new rows in the data files, according to their footers. */
    written: number;
    /** The table's rows that are replaced. */
    replaced: number;
  };
}
