import type { Trigger } from '../model/request.js';
import { isInAccount, type ObjectSettings } from '../model/settings.js';
import { archiveAddress } from '../policy/archiving.js';
import { entersFolder, namePrefixes, roleOf, watchesFolder } from '../policy/select.js';
import { getOrMake } from '../util/collections.js';
import { baseName, folderOf, foldersAbove, isAtOrBelow, relativePath } from '../util/paths.js';
import type { BlobEvent } from './events.js';
import { markOf } from './uploads.js';

/** The objects of one folder by the literal start of their patterns, so that an event tries only a few of them. */
class FolderIndex {
  readonly objects: ObjectSettings[] = [];
  private readonly byPrefix = new Map<string, ObjectSettings[]>();
  private readonly prefixLengths = new Set<number>();

  add(object: ObjectSettings): void {
    this.objects.push(object);
    for (const prefix of namePrefixes(object)) {
      getOrMake(this.byPrefix, prefix, () => []).push(object);
      this.prefixLengths.add(prefix.length);
    }
  }

  candidates(name: string): Set<ObjectSettings> {
    const found = new Set<ObjectSettings>();
    for (const length of this.prefixLengths) {
      for (const object of this.byPrefix.get(name.slice(0, length)) ?? []) found.add(object);
    }
    return found;
  }
}

/** The name that the file at this path has for the object. */
export const nameFor = ({ address }: ObjectSettings, path: string): string => relativePath(path, address.folder);

/** Finds the objects that an event concerns. */
export class Router {
  private readonly containers = new Map<string, Map<string, FolderIndex>>();
  private readonly archives = new Set<string>();

  private readonly hasSubfolders: boolean;

  constructor(objects: readonly ObjectSettings[]) {
    this.hasSubfolders = objects.some(({ subfolders }) => subfolders);
    for (const object of objects) {
      const { container, folder } = object.address;
      const folders = getOrMake(this.containers, container, () => new Map<string, FolderIndex>());
      getOrMake(folders, folder, () => new FolderIndex()).add(object);
      if (object.archive) this.archives.add(`${container}/${archiveAddress(object, object.archive)}`);
    }
  }

  route(event: BlobEvent): Trigger[] {
    const triggers = this.routePath(event, event.container, event.path);
    const { from } = event;
    if (!from) return triggers;
    return [...triggers, ...from.paths.flatMap((path) => this.routePath(event, from.container, path))];
  }

  /** The objects that may take the file at this path. */
  candidates(container: string, path: string): ObjectSettings[] {
    return this.watching(container, path, (index) => [...index.candidates(baseName(path))]);
  }

  /** Whether any object takes the file at this path, or has archived it there. */
  takes(container: string, path: string): boolean {
    if (this.isArchived(container, path)) return true;
    return this.candidates(container, path).some((object) => roleOf(object, nameFor(object, path)) !== undefined);
  }

  /** Says why an event reached no object. */
  explainMiss(event: BlobEvent): string {
    if (this.isArchived(event.container, event.path)) return 'it is in an archive';
    if (!this.containers.has(event.container)) return 'no object watches this container';
    const watching = this.watching(event.container, event.path, ({ objects }) => objects);
    if (watching.length === 0 || event.change.startsWith('folder_')) return 'no object watches this folder';
    const inReach = watching.filter((object) => isInAccount(object.address, event));
    if (inReach.length === 0) return 'no object watches this storage account';
    const name = baseName(event.path);
    return inReach.every((object) => object.exclude.test(name))
      ? 'the name is temporary (SourceExclude)'
      : 'the name matches no filter';
  }

  /** Of the objects that `pick` takes from each folder's index, those that watch the folder of this path. */
  private watching(container: string, path: string, pick: (index: FolderIndex) => ObjectSettings[]): ObjectSettings[] {
    const folders = this.containers.get(container);
    const watches = (object: ObjectSettings) => watchesFolder(object, folderOf(nameFor(object, path)));
    const found: ObjectSettings[] = [];
    for (const folder of this.foldersOf(path)) {
      const index = folders?.get(folder);
      if (index) found.push(...pick(index).filter(watches));
    }
    return found;
  }

  private foldersOf(path: string): string[] {
    return this.hasSubfolders ? foldersAbove(path) : [folderOf(path)];
  }

  private isArchived(container: string, path: string): boolean {
    return this.foldersOf(path).some((folder) => this.archives.has(`${container}/${folder}`));
  }

  private routePath(event: BlobEvent, container: string, path: string): Trigger[] {
    const folders = this.containers.get(container);
    if (!folders) return [];
    if (event.change === 'folder_renamed' || event.change === 'folder_deleted') {
      const isAffected = (object: ObjectSettings) =>
        isAtOrBelow(object.address.folder, path) ||
        (isAtOrBelow(path, object.address.folder) && entersFolder(object, nameFor(object, path)));
      return [...folders.values()]
        .flatMap(({ objects }) => objects.filter((object) => isInAccount(object.address, event) && isAffected(object)))
        .map((object) => ({ object, kind: 'event' }));
    }

    const triggers: Trigger[] = [];
    for (const object of this.candidates(container, path)) {
      const name = nameFor(object, path);
      const role = isInAccount(object.address, event) ? roleOf(object, name) : undefined;
      // A tier says nothing of an upload. The listing ends the report on the blobs that were in the Archive tier.
      if (role && event.change === 'tier_changed') triggers.push({ object, kind: 'event' });
      else if (role)
        triggers.push({ object, kind: role === 'temporary' ? 'note' : 'event', mark: markOf(event, name) });
    }
    return triggers;
  }
}
