import pLimit from 'p-limit';
import type { FileVersion } from '../core/model/files.js';
import type { FileStore } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { entersFolder, listingPrefix, roleOf } from '../core/policy/select.js';
import { groupBy } from '../core/util/collections.js';
import { LandfallError } from '../core/util/errors.js';
import { folderOf, joinPath } from '../core/util/paths.js';

const FOLDERS_AT_ONCE = 16;
const MAX_DEPTH = 32;

/** Lists the files of an object that has `Subfolders`. */
export class TreeListing {
  /** The last listing, by folder. Only an object that lists single folders again needs it. */
  private known?: Map<string, FileVersion[]>;

  constructor(
    private readonly object: ObjectSettings,
    private readonly store: FileStore,
    private readonly root: string,
  ) {}

  /** With `folders`, the rest of the tree is as it was last listed. */
  async list(folders?: readonly string[]): Promise<FileVersion[]> {
    const { object, store, root, known } = this;
    if (known && folders) {
      await pLimit(FOLDERS_AT_ONCE).map(folders, async (folder) => {
        known.set(folder, (await this.listFolder(folder, listingPrefix(object))).files);
      });
      return [...known.values()].flat();
    }
    const all = await (store.listTree?.(root, object.subfolders?.prefix ?? '') ?? this.walk());
    const files = all.filter(({ name }) => roleOf(object, name));
    if (object.takesLatest) this.known = groupBy(files, ({ name }) => folderOf(name));
    return files;
  }

  private async listFolder(folder: string, prefix = '') {
    const { files, folders } = await this.store.list(joinPath(this.root, folder), prefix);
    return {
      files: files.map((file) => ({ ...file, name: joinPath(folder, file.name) })),
      folders: folders.map((name) => joinPath(folder, name)).filter((each) => entersFolder(this.object, each)),
    };
  }

  private async walk(): Promise<FileVersion[]> {
    const found: FileVersion[][] = [];
    for (let level = [''], depth = 0; level.length > 0; depth++) {
      if (depth > MAX_DEPTH)
        throw new LandfallError(`${level[0] ?? ''} is more than ${MAX_DEPTH} folders deep`, {
          cause: 'folders_too_deep',
        });
      const listings = await pLimit(FOLDERS_AT_ONCE).map(level, (folder) => this.listFolder(folder));
      for (const { files } of listings) found.push(files);
      level = listings.flatMap(({ folders }) => folders);
    }
    return found.flat();
  }
}
