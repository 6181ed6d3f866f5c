import { compareEvents, type BlobEvent } from '../core/events/events.js';
import type { Observation, ObservedFile } from '../core/events/observations.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { getOrMake, memoize } from '../core/util/collections.js';
import { baseName, folderOf, joinPath } from '../core/util/paths.js';
import { BlobRecords, compact, type BlobRecord, type LastChange } from './blobRecords.js';

export type BlobAddress = Pick<BlobEvent, 'account' | 'container' | 'path'>;

/** One name in the store. */
export interface Blob {
  address: BlobAddress;
  records: BlobRecords;
  name: string;
}

export interface BlobWatcher {
  /** Called before the blob's record changes. */
  changing(blob: Blob, file: ObservedFile | undefined): void;
}

export interface Folder {
  records: BlobRecords;
  folders: Map<string, Folder>;
  /** The latest files in and below this folder that no object watches, by relative path. */
  unwatched: Map<string, Blob>;
}

const emptyFolder = (): Folder => ({ records: new BlobRecords(), folders: new Map(), unwatched: new Map() });

export const recordOf = ({ records, name }: Blob) => records.get(name);

/** A diagnosis names only a recent near miss, and searches for one each time a report fires. */
const MAX_UNWATCHED = 100;

interface EarlyRename {
  to: Blob;
  timeMs: number;
}

const MAX_EARLY_RENAMES = 1000;
/** A commit can be stamped this long after the rename that followed it. */
const SKEW_MS = 2000;

function isNewer(event: BlobEvent, last: LastChange): boolean {
  const order = compareEvents(event, last);
  if (order !== 0) return order > 0;
  // On a tie the log's order decides, except that an upload cannot start after it ended and a file is not moved twice.
  return event.change === 'started'
    ? last.change === 'deleted'
    : event.change !== 'renamed' || last.change !== 'renamed';
}

/** The contents of the store, reconstructed from a log. */
export class BlobTree {
  private readonly roots = new Map<string, Folder>();
  /** Per folder and old name, the renames that came before the commit of the file that they moved. */
  private readonly earlyRenames = memoize<BlobRecords, Map<string, EarlyRename>>(() => new Map());
  /** The containers in which some object distinguishes between storage accounts. */
  private readonly perAccount: ReadonlySet<string>;

  constructor(
    objects: readonly ObjectSettings[] = [],
    private readonly watchersOf: (address: BlobAddress) => readonly BlobWatcher[] = () => [],
  ) {
    this.perAccount = new Set(
      objects.flatMap(({ address }) => (address.account === undefined ? [] : address.container)),
    );
  }

  apply(event: BlobEvent): void {
    const { change, from, timeMs } = event;
    if (change === 'tier_changed') return;
    if (change === 'folder_deleted') this.moveFolder(event, event, undefined);
    else if (change === 'folder_renamed') {
      for (const path of from?.paths ?? []) this.moveFolder(event, { ...event, ...from, path }, event);
    } else {
      const blob = this.blob(event);
      if (this.followRename(blob, event)) return;
      const last = recordOf(blob);
      if (!isNewer(event, last) || (last.change === 'observed' && last.file && last.file.etag === event.etag)) return;
      const moved = change === 'renamed' ? this.takeRenamed(event, blob) : undefined;
      const { size = null, md5, etag = `${timeMs}-${event.sequencer ?? size ?? ''}` } = event;
      const file = { name: blob.name, size, etag, modifiedMs: timeMs, md5 };
      const renamed = moved && { ...moved, name: blob.name, modifiedMs: timeMs };
      const watchers = this.write(blob, change === 'deleted' ? undefined : (renamed ?? file), event);
      if (change !== 'deleted' && watchers.length === 0) this.addUnwatched(blob);
    }
  }

  /** What a check saw overrides all events from before the check. Of `expected`, the names that it lacks are gone. */
  observe({ account, container, folder, seenMs, files, gone }: Observation, expected: Iterable<string>): void {
    const blobOf = (name: string) => this.blob({ account, container, path: joinPath(folder, name) });
    const seen = { change: 'observed', timeMs: seenMs } as const;
    const listed = new Set(files.map((file) => file.name));
    const missing = [...expected].filter((name) => !listed.has(name));
    for (const name of [...gone, ...missing]) this.write(blobOf(name), undefined, seen);
    for (const file of files) {
      const blob = blobOf(file.name);
      // Another object of this folder may have read the bytes.
      const known = recordOf(blob).file;
      const bytesMd5 = file.bytesMd5 ?? (known?.etag === file.etag ? known.bytesMd5 : undefined);
      this.write(blob, { ...file, name: blob.name, bytesMd5 }, seen);
    }
  }

  folder({ account, container, path }: BlobAddress): Folder {
    const key = this.perAccount.has(container) ? `${account ?? ''}/${container}` : container;
    let folder = getOrMake(this.roots, key, emptyFolder);
    for (const name of path === '' ? [] : path.split('/')) folder = getOrMake(folder.folders, name, emptyFolder);
    return folder;
  }

  /** The files in and below a folder, each named by its path from there. */
  *filesBelow(folder: Folder, path = ''): Iterable<BlobRecord & { file: ObservedFile }> {
    for (const name of folder.records.names()) {
      const { file, ...change } = folder.records.get(name);
      if (file) yield { ...change, file: { ...file, name: joinPath(path, name) } };
    }
    for (const [name, inner] of folder.folders) yield* this.filesBelow(inner, joinPath(path, name));
  }

  private blob(address: BlobAddress): Blob {
    const { account, container, path } = address;
    const { records } = this.folder({ account, container, path: folderOf(path) });
    return { address, records, name: compact(baseName(path)) };
  }

  private addUnwatched(blob: Blob): void {
    const { account, container, path } = blob.address;
    let folder: Folder | undefined = this.folder({ account, container, path: '' });
    for (let rest = path; folder; rest = rest.slice(rest.indexOf('/') + 1)) {
      const { unwatched }: Folder = folder;
      unwatched.delete(rest);
      if (unwatched.set(rest, blob).size > MAX_UNWATCHED) unwatched.delete(unwatched.keys().next().value ?? '');
      folder = rest.includes('/') ? folder.folders.get(rest.slice(0, rest.indexOf('/'))) : undefined;
    }
  }

  /** Returns the blob's watchers. */
  private write(blob: Blob, file: ObservedFile | undefined, by: LastChange): readonly BlobWatcher[] {
    const watchers = this.watchersOf(blob.address);
    for (const watcher of watchers) watcher.changing(blob, file);
    blob.records.set(blob.name, file, by);
    return watchers;
  }

  /** A sequencer orders the events of only one name, so the old name is ordered by time. */
  private take(blob: Blob, timeMs: number): ObservedFile | undefined {
    const last = recordOf(blob);
    if (last.timeMs > timeMs) return undefined;
    this.write(blob, undefined, { change: 'deleted', timeMs });
    return last.file;
  }

  private takeRenamed({ account, from, timeMs }: BlobEvent, to: Blob): ObservedFile | undefined {
    const candidates = from?.paths.map((path) => this.blob({ account, container: from.container, path })) ?? [];
    const source = candidates.find((blob) => recordOf(blob).file) ?? candidates.at(-1);
    if (!source) return undefined;
    const { change, file: before, timeMs: changedMs } = recordOf(source);
    const isSkewed = change === 'committed' && changedMs > timeMs && changedMs <= timeMs + SKEW_MS;
    const file = this.take(source, isSkewed ? changedMs : timeMs);
    if (change !== 'started' && before) return file;
    const renames = this.earlyRenames(source.records);
    renames.set(source.name, { to, timeMs });
    if (renames.size > MAX_EARLY_RENAMES) renames.delete(renames.keys().next().value ?? '');
    // An upload has no size until it is committed.
    return file && { ...file, size: null };
  }

  /** Applies an event that a rename has overtaken to the new name. Returns whether it was one. */
  private followRename({ records, name }: Blob, { change, timeMs, size, md5 }: BlobEvent): boolean {
    const renames = this.earlyRenames(records);
    const rename = renames.get(name);
    if (!rename) return false;
    const isCommit = change === 'committed';
    const isOvertaken = timeMs <= rename.timeMs + (isCommit ? SKEW_MS : 0);
    if (!isOvertaken || isCommit) renames.delete(name);
    if (!isOvertaken || (!isCommit && change !== 'started')) return false;
    const target = recordOf(rename.to);
    if (isCommit && target.file && target.change === 'renamed' && target.timeMs === rename.timeMs)
      this.write(rename.to, { ...target.file, size: size ?? null, md5 }, target);
    return true;
  }

  private moveFolder({ timeMs }: BlobEvent, from: BlobAddress, to: BlobAddress | undefined): void {
    const inside = (address: BlobAddress, name: string) => ({ ...address, path: joinPath(address.path, name) });
    // Collect the names first, because the destination may be inside the source.
    for (const name of Array.from(this.filesBelow(this.folder(from)), ({ file }) => file.name)) {
      const file = this.take(this.blob(inside(from, name)), timeMs);
      const target = file && to && this.blob(inside(to, name));
      if (target && recordOf(target).timeMs <= timeMs) this.write(target, file, { change: 'renamed', timeMs });
    }
  }
}
