import type { FileStore } from '../core/model/ports.js';
import { readIfThere } from '../storage/bytes.js';

/**
 * What a table's log says has happened since a load. `moved`: that load is missing, or Landfall has made a later one.
 * `restored`: a Delta RESTORE has undone it, which leaves its `txn` in place.
 */
export type TableProbe = 'intact' | 'moved' | 'restored';

interface CommitInfo {
  operation?: unknown;
  operationParameters?: { version?: unknown } | null;
  landfall?: unknown;
}

function commitInfoIn(commit: Buffer): CommitInfo {
  const line = /^\{\s*"commitInfo".*/m.exec(commit.toString())?.[0];
  try {
    return (JSON.parse(line ?? '{}') as { commitInfo?: CommitInfo | null }).commitInfo ?? {};
  } catch {
    // The loader names the damage.
    return {};
  }
}

/** Needs no DuckDB, and costs two requests while nobody else writes the table. */
export async function probeTable(store: FileStore, table: string, loadedVersion: number): Promise<TableProbe> {
  const pathOf = (version: number) => `Tables/${table}/_delta_log/${String(version).padStart(20, '0')}.json`;
  if (!(await store.stat(pathOf(loadedVersion)))) return 'moved';
  let probe: TableProbe = 'intact';
  for (let version = loadedVersion + 1; ; version++) {
    const commit = await readIfThere(store, pathOf(version));
    if (!commit) return probe;
    const { operation, operationParameters, landfall } = commitInfoIn(commit);
    // A restore to a time names no version, so it counts as one that goes too far back.
    if (operation === 'RESTORE' && !(Number(operationParameters?.version ?? NaN) >= loadedVersion)) return 'restored';
    if (landfall) probe = 'moved';
  }
}
