import pLimit from 'p-limit';
import type { FileVersion } from '../core/model/files.js';
import type { FileStore, ListOptions, Source } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { listingPrefix } from '../core/policy/select.js';
import { SourceError, describeError, hasStoreCode } from '../core/util/errors.js';
import { joinPath } from '../core/util/paths.js';
import { markedEncoding } from '../encoding.js';
import { md5Of } from '../storage/bytes.js';
import type { SharedListings } from './sharedListings.js';
import { TreeListing } from './treeListing.js';

const LOOKUPS_AT_ONCE = 16;
const TEXT_BYTES = 64 * 1024;
const NEARBY = { folders: 32, entries: 20_000 };

/** Objects that share a folder often miss the same deadline, and then share the search. */
const searches = new Map<string, Promise<FileVersion[]>>();

function unreachable(error: unknown): never {
  throw new SourceError(describeError(error), false, { cause: error });
}

interface SourceOptions {
  signal?: AbortSignal;
  shared?: SharedListings;
  describeFailure?: (cause: string) => string;
}

/** One object's folder in a store. */
export class StoreSource implements Source {
  readonly describeFailure: SourceOptions['describeFailure'];
  readonly showsUploads?: boolean;
  private tree?: TreeListing;

  constructor(
    private readonly object: ObjectSettings,
    readonly store: FileStore,
    readonly folder: string,
    private readonly options: SourceOptions = {},
  ) {
    this.describeFailure = options.describeFailure;
    this.showsUploads = store.showsUploads;
  }

  async list(options?: ListOptions): Promise<FileVersion[]> {
    const { store, folder } = this;
    const { shared } = this.options;
    if (this.object.subfolders)
      return (this.tree ??= new TreeListing(this.object, store, folder)).list(options?.folders).catch(unreachable);
    const prefix = listingPrefix(this.object);
    if (shared && options) return shared.list(store, folder, prefix, options).catch(unreachable);
    return (await store.list(folder, prefix).catch(unreachable)).files;
  }

  async lookUp(names: readonly string[]): Promise<FileVersion[]> {
    const stat = (name: string) =>
      this.store.stat(joinPath(this.folder, name)).then((file) => file && { ...file, name });
    const found = await pLimit(LOOKUPS_AT_ONCE).map(names, stat).catch(unreachable);
    return found.filter((file) => file !== undefined);
  }

  async nearby(sinceMs: number): Promise<FileVersion[]> {
    const key = JSON.stringify([this.object.access ?? this.object.server, this.object.address]);
    const search = searches.get(key) ?? this.search().finally(() => searches.delete(key));
    searches.set(key, search);
    return (await search).filter((file) => file.modifiedMs >= sinceMs);
  }

  hash(file: FileVersion): Promise<string> {
    return md5Of(this.read(file, this.options.signal));
  }

  async text(file: FileVersion): Promise<string> {
    let bytes = Buffer.alloc(0);
    for await (const chunk of this.read(file, this.options.signal)) {
      bytes = Buffer.concat([bytes, chunk.subarray(0, TEXT_BYTES - bytes.length)]);
      if (bytes.length === TEXT_BYTES) break;
    }
    return new TextDecoder(markedEncoding(bytes)).decode(bytes);
  }

  /** The bytes of exactly this version. */
  async *read({ name, etag, size }: FileVersion, signal?: AbortSignal): AsyncIterable<Uint8Array> {
    try {
      yield* this.store.read(joinPath(this.folder, name), { pin: { etag, size: size ?? 0 }, signal });
    } catch (error) {
      const changed = hasStoreCode(error, 'changed', 'not_found');
      throw new SourceError(changed ? 'it changed while it was read' : describeError(error), changed, { cause: error });
    }
  }

  /** Level by level, and the last names first: where folders are dated, those are the recent ones. */
  private async search(): Promise<FileVersion[]> {
    const found: FileVersion[] = [];
    const paths = [''];
    for (const path of paths) {
      if (found.length >= NEARBY.entries) break;
      const listing = this.store.list(joinPath(this.folder, path), '', NEARBY.entries - found.length);
      // A sub-folder that cannot be read must not hide what the others hold.
      const { files, folders } = await listing.catch(path === '' ? unreachable : () => ({ files: [], folders: [] }));
      for (const file of files) found.push({ ...file, name: joinPath(path, file.name) });
      const below = folders
        .filter((name) => name !== '')
        .sort()
        .reverse()
        .slice(0, NEARBY.folders - paths.length);
      paths.push(...below.map((name) => joinPath(path, name)));
    }
    return found;
  }
}
