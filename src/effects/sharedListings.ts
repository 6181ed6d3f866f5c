import type { FileVersion } from '../core/model/files.js';
import type { FileStore, ListOptions } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { listingPrefix } from '../core/policy/select.js';
import { countBefore, groupBy } from '../core/util/collections.js';
import { commonPrefix, compareText } from '../core/util/text.js';
import { SECOND_MS } from '../core/util/time.js';

/** What one request of a blob listing returns. */
const PAGE = 5000;
const KEPT_MS = 5 * SECOND_MS;

interface Listing {
  startedMs: number;
  /** By name. Undefined where the folder was too large to finish. */
  files: Promise<FileVersion[] | undefined>;
}

function startingWith(sorted: readonly FileVersion[], prefix: string): FileVersion[] {
  const start = countBefore(sorted, ({ name }) => name < prefix);
  const end = countBefore(sorted, ({ name }) => name < prefix || name.startsWith(prefix));
  return sorted.slice(start, end);
}

/** One folder's listings, for the objects that watch it. */
export class SharedListings {
  private readonly recent = new Map<string, Listing>();
  private readonly common: string;
  /** Past this, a listing for each prefix costs fewer requests than one for all. */
  private readonly maxSharedEntries: number;
  private isTooLarge = false;

  constructor(objects: readonly ObjectSettings[]) {
    const prefixes = new Set(objects.map(listingPrefix));
    this.common = [...prefixes].reduce(commonPrefix);
    this.maxSharedEntries = prefixes.has(this.common) ? Infinity : PAGE * prefixes.size;
  }

  async list(store: FileStore, folder: string, prefix: string, options: ListOptions): Promise<FileVersion[]> {
    const listing = (start: string, enough: number) =>
      this.since(start, options.notBeforeMs) ?? this.begin(start, () => store.list(folder, start, enough), enough);
    const all = options.together && !this.isTooLarge ? await listing(this.common, this.maxSharedEntries) : undefined;
    return startingWith(all ?? (await listing(prefix, Infinity)) ?? [], prefix);
  }

  private since(prefix: string, notBeforeMs: number): Listing['files'] | undefined {
    const known = this.recent.get(prefix);
    return known && known.startedMs >= notBeforeMs ? known.files : undefined;
  }

  private begin(prefix: string, list: () => ReturnType<FileStore['list']>, enough: number): Listing['files'] {
    const startedMs = Date.now();
    const files = list().then(({ files, folders }) => {
      if (files.length + folders.length < enough) return files.sort((a, b) => compareText(a.name, b.name));
      this.isTooLarge = true;
      return undefined;
    });
    const listing = { startedMs, files };
    const drop = () => this.recent.get(prefix) === listing && this.recent.delete(prefix);
    this.recent.set(prefix, listing);
    void files.then(() => setTimeout(drop, KEPT_MS).unref(), drop);
    return files;
  }
}

/** The listings of each object that shares its folder with another. */
export function shareListings(objects: readonly ObjectSettings[]): Map<ObjectSettings, SharedListings> {
  const folders = groupBy(
    objects.filter(({ subfolders }) => !subfolders),
    ({ access, server, address }) => JSON.stringify([access ?? server, address]),
  );
  const sharing = [...folders.values()].filter((group) => group.length > 1);
  return new Map(
    sharing.flatMap((group) => {
      const listings = new SharedListings(group);
      return group.map((object) => [object, listings] as const);
    }),
  );
}
