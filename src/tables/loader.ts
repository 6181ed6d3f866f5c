import type { LandedFile } from '../core/ledger/facts.js';
import { LoadError, type LoadRequest, type LoadResult } from '../core/model/loads.js';
import type { TableLoader } from '../core/model/tableLoader.js';
import type { FileStore, Logger } from '../core/model/ports.js';
import type { ReadTools } from '../core/model/readTools.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { LoadSettings, TableSettings } from '../core/model/tableSettings.js';
import { refuseWithoutGoodRow } from '../core/policy/badRows.js';
import { historyFolderOf } from '../core/policy/tableFolder.js';
import { loadSettingsOf, storedSettings } from '../core/policy/tableWrites.js';
import { isTable } from '../storage/locateTable.js';
import { BadRowsTable, badRowsTableOf } from './badRowsTable.js';
import type { RowSource } from './change.js';
import { followCommit } from './followCommit.js';
import { inspectTable, missingFilesOf } from './inspectTable.js';
import { Lakehouse, withLakehouse } from './lakehouse.js';
import type { StoredFiles } from './landedCopies.js';
import type { Leniency } from './read/scanParts.js';
import { rebuildTable } from './rebuild.js';
import type { Reviewed } from './review.js';
import { rowSourceOfFiles } from './rowSources.js';
import { undoInTable } from './undo.js';
import { maintainTable } from './upkeep/maintain.js';
import { writeRows } from './writeRows.js';

export interface FilesLoad extends Partial<
  Pick<LoadRequest, 'once' | 'isLater' | 'auditor' | 'deliveredMs' | 'head' | 'signal'>
> {
  lakehouse: FileStore;
  table: TableSettings;
  /** In load order. Each path is in `from`. */
  files: StoredFiles;
  later?: StoredFiles;
  /** The store that has the files. Default: the lakehouse. */
  from?: FileStore;
  /** Whether each file is a separate delivery, not a part of one. */
  separate?: boolean;
  /** The settings to record, if a ledger knows the load. */
  write?: LoadSettings;
  logger?: Logger;
}

/** What a load and its preview share. */
export function reviewedLoad(to: Lakehouse, request: FilesLoad, ofPreview: Leniency = {}): Reviewed {
  const { lakehouse, table, files, later, from = lakehouse, separate, auditor, deliveredMs } = request;
  if (files.length === 0) throw new LoadError('There is no file to load.');
  const sourceOf = (some: StoredFiles, leniency?: Leniency) =>
    rowSourceOfFiles(new Lakehouse(from, to.duck), some, table.read, { separate, deliveredMs, ...leniency });
  // The auditor applies MaxBadRows, so that one quarantine has all the evidence.
  const leniency: Leniency | undefined = auditor && {
    hasHad: ofPreview.hasHad ?? auditor.hasHad,
    onBadRows(all) {
      ofPreview.onBadRows?.(all);
      for (const delivery of separate ? all.map((file) => [file]) : [all]) refuseWithoutGoodRow(delivery);
    },
  };
  const rowSource: RowSource = {
    ...sourceOf(files, leniency),
    isLater: request.isLater,
    later: later?.length ? sourceOf(later, { hasHad: () => true }) : undefined,
    corrects: separate && !table.appendsSameName ? { comparesRows: table.isSameNameImplied === true } : undefined,
    order:
      separate && auditor
        ? { isNewer: auditor.isNewer.bind(auditor), holds: table.keepsSourceOrder === true }
        : undefined,
  };
  return { table: { ...table, ...request.write }, rowSource, auditor };
}

/** Loads the files into `Tables/{table.name}`, as one commit. */
export function loadFiles(request: FilesLoad): Promise<LoadResult> {
  const { lakehouse, table, files, once, head, signal, logger } = request;
  return withLakehouse(lakehouse, { signal, memoryMB: table.memoryMB }, (to) => {
    const settings = request.write && { read: storedSettings(table.read), write: request.write };
    const [folder, firstFile] = [`Tables/${table.name}`, files[0]?.path];
    return writeRows(to, { ...reviewedLoad(to, request), folder, once, head, firstFile, settings, logger });
  });
}

/** How the object's deliveries are loaded. */
export function loadOptionsOf(object: ObjectSettings, tools?: ReadTools) {
  if (!object.table) throw new LoadError(`${object.id} loads no table. Set LoadTable: true.`);
  const table = { ...object.table, read: { ...object.table.read, tools } };
  // A script may give its output file the same name in every run.
  const separate = object.mode === 'incremental' && object.type !== 'script';
  return { table, separate, write: loadSettingsOf(object, table) };
}

export function tableLoader(object: ObjectSettings, bronze: FileStore, logger: Logger, tools?: ReadTools): TableLoader {
  const { table, separate, write } = loadOptionsOf(object, tools);
  // A file that was left in place can change. Its next pull would then append the same rows again.
  const isPinned = object.type === 'fabricfiles' && table.mode === 'append' && (!separate || table.appendsSameName);
  const stored =
    (runId: string) =>
    ({ name, destination, etag, md5 }: LandedFile) => ({
      name,
      runId,
      path: destination,
      md5,
      ...(isPinned && { etag }),
    });
  const inBronze = <T>(signal: AbortSignal | undefined, work: (lakehouse: Lakehouse) => Promise<T>) =>
    withLakehouse(bronze, { signal, memoryMB: table.memoryMB }, work);
  return {
    load: ({ runId, files, later, ...request }) =>
      loadFiles({
        ...request,
        lakehouse: bronze,
        table,
        files: files.map(stored(runId)),
        later: later?.map(stored(runId)),
        write,
        separate,
        logger,
      }),
    inspect: (appId, after, signal) =>
      inBronze(signal, (lakehouse) => inspectTable(lakehouse, table.name, appId, after)),
    complete: ({ badRows, txn: version }, appId, signal) =>
      inBronze(signal, (lakehouse) => followCommit(lakehouse, table, { badRows, once: { appId, version }, logger })),
    rebuild: (request) =>
      inBronze(request.signal, (lakehouse) =>
        rebuildTable(lakehouse, { ...table, separate }, { ...request, write, logger }),
      ),
    undo: (request) =>
      inBronze(request.signal, (lakehouse) => undoInTable(lakehouse, { ...table, separate }, { ...request, logger })),
    missingFiles: (signal) => inBronze(signal, (lakehouse) => missingFilesOf(lakehouse, table.name)),
    hasHistoryTable: () => isTable(bronze, `Tables/${historyFolderOf(table.name)}`),
    maintain: ({ dryRun = false, signal }) =>
      inBronze(signal, async (lakehouse) => {
        const upkeep = await maintainTable(lakehouse, table, dryRun);
        const hasBadRows = (await new BadRowsTable(lakehouse, table).snapshot()) !== undefined;
        for (const name of [
          hasBadRows && badRowsTableOf(table.name),
          table.historyKey && historyFolderOf(table.name),
        ]) {
          if (!name) continue;
          const more = await maintainTable(lakehouse, { ...table, name }, dryRun);
          for (const key of ['compactedFiles', 'expiredLogFiles', 'vacuumedFiles'] as const) upkeep[key] += more[key];
        }
        return upkeep;
      }),
  };
}
