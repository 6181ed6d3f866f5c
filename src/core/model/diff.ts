import type { OddColumn } from './valueProfile.js';

/** By column name. */
export type SampleRow = Record<string, string | null>;

/** How a table with some rows differs from the table without them. */
export interface TableDiff {
  added: number;
  removed: number;
  /** Always 0 without a key, since nothing then says which old row a new one stands for. */
  changed: number;
  key: string[];
  changedColumns: { column: string; rows: number }[];
  addedColumns: string[];
  removedColumns: string[];
  /** They have cells, so they are only ever shown to a person who asks. */
  samples: { added: SampleRow[]; removed: SampleRow[]; changed: { before: SampleRow; after: SampleRow }[] };
}

export interface DeliveryDiff extends TableDiff {
  run: string;
  files: string[];
  /** `replaced`: later deliveries have left nothing of it in the table, so this is what its load did at the time. */
  state: 'waiting' | 'loaded' | 'replaced' | 'rejected';
  oddColumns: OddColumn[];
}

/** Without `runId`: the delivery that is waiting, or else the last. Without `names`: all the run's files. */
export interface DiffRequest {
  runId?: string;
  names?: readonly string[];
}
