import type { ForeignChange, TableProbe } from '../core/model/loads.js';
import type { FileStore } from '../core/model/ports.js';
import { md5Of, readIfThere } from '../storage/bytes.js';

interface Action {
  commitInfo?: {
    operation?: unknown;
    operationParameters?: { version?: unknown } | null;
    timestamp?: unknown;
    landfall?: unknown;
  } | null;
  txn?: { appId?: unknown } | null;
  remove?: { dataChange?: unknown } | null;
}

function actionsIn(commit: Buffer): Action[] {
  const lines = commit.toString().match(/^.*"(?:commitInfo|txn|remove)".*/gm) ?? [];
  try {
    return lines.map((line) => JSON.parse(line) as Action);
  } catch {
    // The loader names the damage.
    return [];
  }
}

/**
 * Reads the log after `checkedVersion`. It needs no DuckDB, and costs two requests while nobody else writes the table.
 */
export async function probeTable(
  store: FileStore,
  table: string,
  loadedVersion: number,
  checkedVersion: number,
): Promise<TableProbe> {
  const read = (version: number) =>
    readIfThere(store, `Tables/${table}/_delta_log/${String(version).padStart(20, '0')}.json`);
  const seenMs = Date.now();
  const nextVersion = Math.max(checkedVersion, loadedVersion) + 1;
  const [loaded, next] = await Promise.all([read(loadedVersion), read(nextVersion)]);
  const isNewest = loaded && !next && nextVersion === loadedVersion + 1;
  const head = isNewest ? { table, md5: await md5Of([loaded]), seenMs } : undefined;
  let [isMoved, isRestored] = [!loaded, false];
  // The versions that lack the load. A RESTORE can also bring it back.
  const restored = new Set<number>();
  let changes: ForeignChange[] = [];
  for (let version = checkedVersion + 1; ; version++) {
    if (version === loadedVersion) continue;
    const commit = version === nextVersion ? next : await read(version);
    if (!commit && version > loadedVersion)
      return { position: isRestored ? 'restored' : isMoved ? 'moved' : 'intact', changes, version: version - 1, head };
    const actions = commit ? actionsIn(commit) : [];
    const { operation, operationParameters, timestamp, landfall } =
      actions.find((each) => each.commitInfo)?.commitInfo ?? {};
    const isLoad = actions.some(({ txn }) => String(txn?.appId).startsWith('landfall:'));
    // OPTIMIZE removes files without `dataChange`.
    if (!isLoad && operation !== 'RESTORE' && actions.some(({ remove }) => remove?.dataChange === true))
      changes.push({
        version,
        operation: typeof operation === 'string' ? operation : undefined,
        atMs: Number(timestamp) || undefined,
      });
    const restoredTo = operation === 'RESTORE' ? Number(operationParameters?.version ?? NaN) : Infinity;
    changes = changes.filter((change) => !(change.version > restoredTo));
    if (version < loadedVersion) continue;
    // A restore to a time names no version, so it counts as one that goes too far back.
    if (operation === 'RESTORE') isRestored = !(restoredTo >= loadedVersion) || restored.has(restoredTo);
    if (isRestored) restored.add(version);
    isMoved ||= Boolean(landfall);
  }
}
