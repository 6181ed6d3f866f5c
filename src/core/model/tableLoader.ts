import type { LoadRequest, LoadResult, RebuildRequest, RebuildResult, TableInspection, Upkeep } from './loads.js';
import type { UndoRequest } from './undo.js';

/** One object's table. `load`, `undo` and `rebuild` throw a `TableMovedError` unless the table is at `once.after`. */
export interface TableLoader {
  load(request: LoadRequest): Promise<LoadResult>;
  inspect(appId: string, after: number, signal?: AbortSignal): Promise<TableInspection>;
  /** Does what a process that died after this commit has left undone. Call it before the ledger records the commit. */
  complete(commit: LoadResult, appId: string, signal?: AbortSignal): Promise<void>;
  undo(request: UndoRequest): Promise<LoadResult>;
  /** The data files that the table's log names and its folder lacks. */
  missingFiles(signal?: AbortSignal): Promise<string[]>;
  hasHistoryTable(): Promise<boolean>;
  rebuild(request: RebuildRequest): Promise<RebuildResult>;
  maintain(options: { dryRun?: boolean; signal?: AbortSignal }): Promise<Upkeep>;
}
