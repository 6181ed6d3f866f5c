import type { Loaded } from '../core/ledger/facts.js';
import { LoadError, type LoadRequest, type TableLoader } from '../core/model/loads.js';
import type { FileStore, Logger } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { ReadSettings, TableSettings } from '../core/model/tableSettings.js';
import type { RowSource } from './change.js';
import { TableCommit } from './commit.js';
import { Lakehouse, withDuck } from './lakehouse.js';
import { readFiles } from './read/readFiles.js';
import type { LocalFile } from './read/rows.js';
import { withSource } from './sourceFiles.js';
import { primaryKeyOf } from './spec/readSettings.js';

export interface FilesLoad extends Partial<Pick<LoadRequest, 'once' | 'signal'>> {
  lakehouse: FileStore;
  table: TableSettings;
  /** In load order. Each path is in `from`. If `etag` is set, only that version of the file is accepted. */
  files: readonly { name: string; path: string; etag?: string }[];
  /** The store that has the files. Default: the lakehouse. */
  from?: FileStore;
  /** Whether each file is a separate delivery, not a part of one. It then corrects an earlier file of the same name. */
  separate?: boolean;
  logger?: Logger;
}

async function fetchFiles(from: Lakehouse, files: FilesLoad['files']): Promise<LocalFile[]> {
  const paths = await from.fetch(
    files.map(({ path }) => path),
    files.map(({ name }) => name),
  );
  for (const { name, path, etag } of files) {
    if (etag !== undefined && (await from.store.stat(path))?.etag !== etag)
      throw new LoadError(`${name} was replaced before it was loaded.`, name);
  }
  return files.map(({ name }, position) => ({ name, path: paths[position] ?? '' }));
}

export function rowSourceOfFiles(
  from: Lakehouse,
  files: FilesLoad['files'],
  read: ReadSettings,
  separate = false,
): RowSource {
  const names = files.map(({ name }) => name);
  let fetched: Promise<LocalFile[]> | undefined;
  return {
    names,
    separate,
    async read(consume) {
      const local = await (fetched ??= fetchFiles(from, files));
      return readFiles(from.duck, read, local, (rows) => consume(withSource(rows, names, Date.now())));
    },
  };
}

/** Loads the files into `Tables/{table.name}`, as one commit. */
export function loadFiles({
  lakehouse,
  table,
  files,
  from = lakehouse,
  separate,
  once,
  signal,
  logger,
}: FilesLoad): Promise<Loaded> {
  return withDuck(signal, async (duck) => {
    if (files.length === 0) throw new LoadError('There is no file to load.');
    const outcome = await new TableCommit(new Lakehouse(lakehouse, duck), {
      folder: `Tables/${table.name}`,
      write: { ...table, upsertKeys: table.upsertKeys?.length ? table.upsertKeys : primaryKeyOf(table.read) },
      rowSource: rowSourceOfFiles(new Lakehouse(from, duck), files, table.read, separate),
      once: once && { ...once, paths: files.map(({ path }) => path) },
      logger,
    }).run();
    return { table: table.name, ...outcome };
  });
}

export function tableLoader(object: ObjectSettings, bronze: FileStore, logger: Logger): TableLoader {
  const { table } = object;
  if (!table) throw new LoadError(`${object.id} loads no table. Set LoadTable: true.`);
  // A script may give its output file the same name in every run.
  const separate = object.mode === 'incremental' && object.type !== 'script';
  // A file that was left in place can change. Its next pull would then append the same rows again.
  const isPinned = object.type === 'fabricfiles' && table.mode === 'append' && !separate;
  return {
    load({ files, once, signal }) {
      const landed = files.map(({ name, destination, etag }) => ({
        name,
        path: destination,
        ...(isPinned && { etag }),
      }));
      return loadFiles({ lakehouse: bronze, table, files: landed, separate, once, signal, logger });
    },
  };
}
