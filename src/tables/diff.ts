import type { FileStore } from '../core/model/ports.js';
import type { UndoPlan } from '../core/model/undo.js';
import { withDeletedKeys } from './deletedKeys.js';
import { DeltaLog } from './delta/log.js';
import { Snapshot } from './delta/snapshot.js';
import { diffRows } from './diffRows.js';
import { Draft } from './draft.js';
import { withLakehouse, type Lakehouse } from './lakehouse.js';
import { reviewedLoad, type FilesLoad } from './loader.js';
import type { ObjectTable } from './replay.js';
import { planLoad } from './review.js';
import { Undo } from './undo.js';

// Each runs the code that would change the table, on a draft whose files stay in the scratch folder.

const logOf = (lakehouse: Lakehouse, { name }: { name: string }) => new DeltaLog(lakehouse, `Tables/${name}`);

async function dryRunOf(lakehouse: Lakehouse, table: { name: string }): Promise<Draft> {
  const old = await withDeletedKeys(lakehouse, await logOf(lakehouse, table).snapshot());
  return Draft.local(lakehouse, old, old.files);
}

/** What loading the files would change, and what the checks would see of them. */
export function diffLoad(request: FilesLoad) {
  const { lakehouse, table, signal } = request;
  return withLakehouse(lakehouse, { signal, memoryMB: table.memoryMB }, async (to) => {
    const draft = await dryRunOf(to, table);
    const { change, inspected } = await planLoad(to, draft.old, reviewedLoad(to, request));
    await draft.apply(change);
    const files = request.files.map(({ name }, at) => ({
      name,
      replaces: change.files[at]?.replaces ?? 0,
      ...inspected[at],
    }));
    return { diff: await diffRows(to, draft.old, draft.snapshot, table), files };
  });
}

/** What a delivery does to the table, from the plan of its approval, or from that of its rejection if it `isLoaded`. */
export function diffRuling(store: FileStore, table: ObjectTable, plan: UndoPlan, isLoaded: boolean) {
  return withLakehouse(store, table, async (lakehouse) => {
    const draft = await dryRunOf(lakehouse, table);
    await new Undo(draft, table, plan).run();
    const [before, after] = isLoaded ? [draft.snapshot, draft.old] : [draft.old, draft.snapshot];
    return diffRows(lakehouse, before, after, table);
  });
}

/** What the commits from `first` to `last` did. Undefined if the table no longer has those versions. */
export function diffVersions(store: FileStore, table: ObjectTable, first: number, last: number) {
  return withLakehouse(store, table, async (lakehouse) => {
    const at = (version: number) => logOf(lakehouse, table).readableSnapshot(version);
    const [before, after] = [first > 0 ? await at(first - 1) : new Snapshot(''), await at(last)];
    return before && after && diffRows(lakehouse, before, after, table);
  });
}
