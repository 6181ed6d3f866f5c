import { LoadError } from '../core/model/loads.js';
import type { FileStore, Logger } from '../core/model/ports.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { baseName } from '../core/util/paths.js';
import type { RowSource } from './change.js';
import { DeltaLog } from './delta/log.js';
import { Lakehouse, withDuck } from './lakehouse.js';
import type { Outcome } from './receipt.js';
import { reviewOf } from './review.js';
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
export function copyTable({ source, target, write, signal, logger }: TableCopy): Promise<Outcome> {
  return withDuck(signal, async (duck) => {
    const [from, to] = [new Lakehouse(source.store, duck), new Lakehouse(target.store, duck)];
    const commit = (rowSource: RowSource) => {
      const review = reviewOf({
        table: { ...write, name: target.path, read: DEFAULT_READ_SETTINGS },
        names: rowSource.names,
      });
      return writeRows(to, { folder: target.path, write, rowSource, review, logger });
    };
    if (await source.store.stat(source.path))
      return commit(
        rowSourceOfFiles(from, [{ name: baseName(source.path), path: source.path }], DEFAULT_READ_SETTINGS),
      );

    const snapshot = await new DeltaLog(from, source.path).snapshot();
    if (!snapshot.metadata) throw new LoadError(`The source lakehouse has no Delta table at ${source.path}.`);
    // Compare ids, because two addresses (or two spellings, on some file systems) can refer to the same table.
    const existing = await new DeltaLog(to, target.path).snapshot();
    if (existing.metadata?.id === snapshot.metadata.id)
      throw new LoadError(`${target.path} is the source table itself. Give the job another target.`);
    return commit(await rowSourceOfTable(from, snapshot));
  });
}
