import type { Loaded } from '../core/ledger/facts.js';
import { LoadError } from '../core/model/loads.js';
import type { FileStore, Logger } from '../core/model/ports.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { baseName } from '../core/util/paths.js';
import type { RowSource } from './change.js';
import { DeltaLog } from './delta/log.js';
import { Lakehouse, withLakehouse } from './lakehouse.js';
import { rowSourceOfFiles, rowSourceOfTable } from './rowSources.js';
import { DEFAULT_READ_SETTINGS } from './spec/readSettings.js';
import { writeRows } from './writeRows.js';

interface TableCopy {
  source: { store: FileStore; path: string };
  target: { store: FileStore; path: string };
  write: WriteSettings;
  signal?: AbortSignal;
  logger?: Logger;
}

/** Writes the rows of a Delta table, or of one data file, to another table, as one commit. */
export function copyTable({ source, target, write, signal, logger }: TableCopy): Promise<Loaded> {
  const table = { ...write, name: target.path, read: DEFAULT_READ_SETTINGS };
  return withLakehouse(target.store, { signal }, async (to) => {
    const from = new Lakehouse(source.store, to.duck);
    const commit = async (rowSource: RowSource) =>
      (await writeRows(to, { folder: target.path, table, rowSource, logger })).loaded;
    if (await source.store.stat(source.path))
      return commit(rowSourceOfFiles(from, [{ name: baseName(source.path), path: source.path }], table.read));

    const snapshot = await new DeltaLog(from, source.path).snapshot();
    if (!snapshot.metadata) throw new LoadError(`The source lakehouse has no Delta table at ${source.path}.`);
    // Compare ids, because two addresses (or two spellings, on some file systems) can refer to the same table.
    const existing = await new DeltaLog(to, target.path).snapshot();
    if (existing.metadata?.id === snapshot.metadata.id)
      throw new LoadError(`${target.path} is the source table itself. Give the job another target.`);
    return commit(await rowSourceOfTable(from, snapshot));
  });
}
