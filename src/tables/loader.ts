import { createReadStream } from 'node:fs';
import type { LandedFile } from '../core/ledger/facts.js';
import { LoadError, type LoadRequest, type LoadResult, type TableLoader } from '../core/model/loads.js';
import type { FileStore, Logger } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { ReadSettings, TableSettings } from '../core/model/tableSettings.js';
import { md5Of } from '../storage/bytes.js';
import type { RowSource } from './change.js';
import { TableCommit } from './commit.js';
import { Lakehouse, withDuck } from './lakehouse.js';
import { readFiles } from './read/readFiles.js';
import type { LocalFile } from './read/rows.js';
import { reviewOf } from './review.js';
import { withSource } from './sourceFiles.js';
import { primaryKeyOf } from './spec/readSettings.js';

/** If `etag` is set, only that version of the file is accepted. */
type StoredFiles = readonly { name: string; path: string; etag?: string; md5?: string }[];

export interface FilesLoad extends Partial<Pick<LoadRequest, 'once' | 'auditor' | 'deliveredMs' | 'signal'>> {
  lakehouse: FileStore;
  table: TableSettings;
  /** In load order. Each path is in `from`. */
  files: StoredFiles;
  later?: StoredFiles;
  /** The store that has the files. Default: the lakehouse. */
  from?: FileStore;
  /** Whether each file is a separate delivery, not a part of one. It then corrects an earlier file of the same name. */
  separate?: boolean;
  logger?: Logger;
}

async function fetchFiles(from: Lakehouse, files: StoredFiles): Promise<LocalFile[]> {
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
  files: StoredFiles,
  settings: ReadSettings,
  { separate = false, deliveredMs = Date.now() }: Pick<FilesLoad, 'separate' | 'deliveredMs'> = {},
): RowSource & { md5Of: (position: number) => Promise<string> } {
  const names = files.map(({ name }) => name);
  let fetched: Promise<LocalFile[]> | undefined;
  const local = () => (fetched ??= fetchFiles(from, files));
  return {
    names,
    separate,
    read: async (target, consume) =>
      readFiles({ duck: from.duck, settings, files: await local(), target, deliveredMs }, (rows) =>
        consume(withSource(rows, names, Date.now())),
      ),
    // A file that was left in place was never copied, so nothing has hashed it.
    md5Of: async (position) => files[position]?.md5 ?? md5Of(createReadStream((await local())[position]?.path ?? '')),
  };
}

/** Loads the files into `Tables/{table.name}`, as one commit. */
export function loadFiles(request: FilesLoad): Promise<LoadResult> {
  const { lakehouse, table, files, later, from = lakehouse, separate, once, auditor, signal, logger } = request;
  return withDuck(signal, async (duck) => {
    if (files.length === 0) throw new LoadError('There is no file to load.');
    const sourceOf = (some: StoredFiles) => rowSourceOfFiles(new Lakehouse(from, duck), some, table.read, request);
    const rowSource = sourceOf(files);
    const write = { ...table, primaryKey: primaryKeyOf(table.read) };
    const md5Of = auditor && separate && table.mode === 'append' ? rowSource.md5Of : undefined;
    const { txn, record, firstFile, ...outcome } = await new TableCommit(new Lakehouse(lakehouse, duck), {
      folder: `Tables/${table.name}`,
      write,
      rowSource: { ...rowSource, later: later?.length ? sourceOf(later) : undefined },
      once: once && { ...once, firstFile: files[0]?.path },
      review: reviewOf({ table: write, names: rowSource.names, md5Of, auditor }),
      logger,
    }).run();
    return { loaded: { table: table.name, ...outcome }, txn, record, firstFile };
  });
}

export function tableLoader(object: ObjectSettings, bronze: FileStore, logger: Logger): TableLoader {
  const { table } = object;
  if (!table) throw new LoadError(`${object.id} loads no table. Set LoadTable: true.`);
  // A script may give its output file the same name in every run.
  const separate = object.mode === 'incremental' && object.type !== 'script';
  // A file that was left in place can change. Its next pull would then append the same rows again.
  const isPinned = object.type === 'fabricfiles' && table.mode === 'append' && !separate;
  const stored = ({ name, destination, etag, md5 }: LandedFile) => ({
    name,
    path: destination,
    md5,
    ...(isPinned && { etag }),
  });
  return {
    load: ({ files, later, ...request }) =>
      loadFiles({
        ...request,
        lakehouse: bronze,
        table,
        files: files.map(stored),
        later: later?.map(stored),
        separate,
        logger,
      }),
  };
}
