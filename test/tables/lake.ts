import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FileStore } from '../../src/core/model/ports.js';
import type { ColumnType, TableSettings } from '../../src/core/model/tableSettings.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { DeltaLog } from '../../src/tables/delta/log.js';
import { DataScan } from '../../src/tables/delta/scan.js';
import { inspectTable } from '../../src/tables/inspectTable.js';
import { withLakehouse } from '../../src/tables/lakehouse.js';
import { loadFiles, type FilesLoad } from '../../src/tables/loader.js';
import { DEFAULT_READ_SETTINGS } from '../../src/tables/spec/readSettings.js';
import { filesIn, tempFolder } from '../support/project.js';

export type Options = Partial<TableSettings & Omit<FilesLoad, 'table' | 'files'>>;

/** `Columns`, as names and types. */
export const typed = (types: Record<string, ColumnType>, ...primaryKey: string[]) => ({
  primaryKey,
  read: {
    ...DEFAULT_READ_SETTINGS,
    columns: Object.entries(types).map(([source, type]) => ({
      source,
      type,
      isPrimaryKey: primaryKey.includes(source),
    })),
  },
});

/** Wraps the store and overrides some methods. The wrapper is not a FolderStore, so files are downloaded from it. */
export const withOverrides = (store: FileStore, changes: Partial<FileStore> = {}): FileStore => ({
  list: (...args) => store.list(...args),
  stat: (...args) => store.stat(...args),
  read: (...args) => store.read(...args),
  create: (...args) => store.create(...args),
  put: (...args) => store.put(...args),
  delete: (...args) => store.delete(...args),
  removePartials: (...args) => store.removePartials(...args),
  ...changes,
});

/** A SELECT over the table `t`, as rows of values. */
export const query = (store: FileStore, folder: string, select: string) =>
  withLakehouse(store, {}, async (lakehouse) => {
    const snapshot = await new DeltaLog(lakehouse, folder).snapshot();
    const { files } = snapshot;
    const scan = await DataScan.of(lakehouse, folder, snapshot, files);
    return (await lakehouse.duck.all(`SELECT ${select} FROM (${scan.sql(files)}) t ORDER BY ALL`)).map(Object.values);
  });

/** A lakehouse in a temporary folder, with the table `t`. `defaults` apply to every load. */
export function makeLake(defaults: Options = {}) {
  const root = tempFolder();
  const store = new FolderStore(root);
  const folder = join(root, 'Tables/t');
  let landed = 0;

  async function land(files: Record<string, string | Uint8Array>) {
    const list = Object.keys(files).map((name) => ({ name, path: `Files/${landed++}_${name}` }));
    for (const { name, path } of list) await store.put(path, Buffer.from(files[name]));
    return list;
  }
  function loadLanded(files: FilesLoad['files'], options: Options = {}) {
    const all = { ...defaults, ...options };
    const table: TableSettings = { name: 't', mode: 'append', read: DEFAULT_READ_SETTINGS, ...all };
    return loadFiles({ lakehouse: store, ...all, table, files }).then(({ loaded }) => loaded);
  }
  const commit = (version: number) =>
    readFileSync(join(folder, '_delta_log', `${String(version).padStart(20, '0')}.json`), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  return {
    root,
    store,
    folder,
    land,
    loadLanded,
    load: async (files: string | Record<string, string | Uint8Array>, options?: Options) =>
      loadLanded(await land(typeof files === 'string' ? { 'a.csv': files } : files), options),
    inspect: (after: number) => withLakehouse(store, {}, (lakehouse) => inspectTable(lakehouse, 't', 'app', after)),
    rows: (select: string) => query(store, 'Tables/t', select),
    /** The actions of one kind in one commit. */
    actions: (version: number, kind: string) => commit(version).flatMap((action) => action[kind] ?? []),
    /** Commits as another writer would. */
    write: (version: number, ...actions: object[]) =>
      store.put(
        `Tables/t/_delta_log/${String(version).padStart(20, '0')}.json`,
        Buffer.from(actions.map((action) => JSON.stringify(action)).join('\n')),
      ),
    files: () => filesIn(folder),
    dataFiles: () => filesIn(folder).filter((path) => !path.startsWith('_delta_log/')),
  };
}
