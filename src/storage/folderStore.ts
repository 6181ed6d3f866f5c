import { createHash, randomBytes } from 'node:crypto';
import { renameSync, rmSync, stat as statWithCallback, statSync, writeFileSync, type BigIntStats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { withoutChangeTime } from '../core/model/files.js';
import type { FileStore, Listing, ReadOptions, StoredFile, StreamedBody } from '../core/model/ports.js';
import { LandfallError, StoreError, describeError } from '../core/util/errors.js';
import { baseName, checkedPath, folderOf, isAtOrBelow } from '../core/util/paths.js';
import { nameOfEntry, pathOfEntry, pathOnDisk } from './diskNames.js';
import { flushDirectory, makeFlushedDirectory, writeFlushed } from './flush.js';
import { OWNER_TAG } from './scratch.js';

const CHUNK_BYTES = 1024 * 1024;
const STATS_AT_ONCE = 32;
/** It takes less CPU than the one in `fs/promises`, which counts in a large folder. */
const stat = promisify(statWithCallback);
export const PARTIAL = /^\.landfall-[0-9a-f]{16}-[0-9.]*[0-9a-f]{8}\.partial$/;

/** Of a fixed length, so that any name that fits the file system has a temporary name that does. */
export const partialPrefix = (name: string): string =>
  `.landfall-${createHash('sha256').update(name).digest('hex').slice(0, 16)}-`;

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? '';
const isMissing = (error: unknown) => ['ENOENT', 'ENOTDIR', 'ELOOP'].includes(codeOf(error));

function orIfMissing<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (isMissing(error) || codeOf(error) === 'ENAMETOOLONG') return fallback;
    throw error;
  };
}

/** `cp -p` onto a file can leave all of these as they were, except the change time. */
const etagOf = ({ size, mtimeNs, ino, ctimeNs }: BigIntStats) =>
  [size, mtimeNs, ino, ctimeNs].map((part) => part.toString(16)).join('-');

const hasEtag = (stats: BigIntStats, etag: string) => [etagOf(stats), withoutChangeTime(etagOf(stats))].includes(etag);

const storedFile = (name: string, stats: BigIntStats): StoredFile => ({
  name,
  size: Number(stats.size),
  etag: etagOf(stats),
  modifiedMs: Number(stats.mtimeMs),
});

function storeError(error: unknown): LandfallError {
  if (error instanceof LandfallError) return error;
  if (codeOf(error) === 'ENAMETOOLONG') return new StoreError('bad_name', 'the name is too long for the file system');
  const message = codeOf(error) === 'EXDEV' ? 'a file cannot be renamed to another file system' : describeError(error);
  return new StoreError('failed', message, { cause: error });
}

async function asStoreErrors<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw storeError(error);
  }
}

/** Whether it is a link to the directory that it is in, or to one above. A walk would then never end. */
async function leadsBack(path: string | Buffer, directory: string | Buffer): Promise<boolean> {
  if (!(await fs.lstat(path).catch(orIfMissing(undefined)))?.isSymbolicLink()) return false;
  return isAtOrBelow(await fs.realpath(directory), await fs.realpath(path));
}

/** Files in a local or mounted directory. */
export class FolderStore implements FileStore {
  /** With `mustExist`, a missing root is a failure and not an empty folder: a mount may have gone. */
  constructor(
    readonly root: string,
    private readonly mustExist = false,
  ) {}

  list(folder: string, prefix = '', enough = Infinity): Promise<Listing> {
    return asStoreErrors(async () => {
      const directory = this.existing(folder);
      // Latin-1 keeps each byte, and a string costs far less than a buffer.
      const entries = await fs.readdir(directory, 'latin1').catch(async (error: unknown) => {
        await this.requireRoot();
        return orIfMissing<string[]>([])(error);
      });
      const listing: Listing = { files: [], folders: [] };
      const remaining = entries.values();
      let taken = 0;
      const work = async () => {
        for (const entry of remaining) {
          const name = nameOfEntry(directory, entry);
          if (!name.startsWith(prefix) || PARTIAL.test(name) || ++taken > enough) continue;
          const path = pathOfEntry(directory, entry);
          const stats = await stat(path, { bigint: true }).catch(orIfMissing(undefined));
          if (stats?.isFile()) listing.files.push(storedFile(name, stats));
          else if (stats?.isDirectory() && !(await leadsBack(path, directory))) listing.folders.push(name);
        }
      };
      await Promise.all(Array.from({ length: Math.min(STATS_AT_ONCE, entries.length) }, work));
      return listing;
    });
  }

  stat(path: string): Promise<StoredFile | undefined> {
    return asStoreErrors(async () => {
      const stats = await fs.stat(this.existing(path), { bigint: true }).catch(orIfMissing(undefined));
      if (!stats) await this.requireRoot();
      return stats?.isFile() ? storedFile(baseName(path), stats) : undefined;
    });
  }

  async *read(path: string, { pin, range, signal }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    let file: fs.FileHandle | undefined;
    try {
      const opened = (file = await fs.open(this.existing(path)));
      const pinnedSize = async () => {
        const stats = await opened.stat({ bigint: true });
        if (pin && !hasEtag(stats, pin.etag)) throw new StoreError('changed', `${path} has changed`);
        return Number(stats.size);
      };
      let position = range?.offset ?? 0;
      const end = Math.min(await pinnedSize(), position + (range?.length ?? Infinity));
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Math.max(end - position, 0)));
      while (position < end) {
        signal?.throwIfAborted();
        const { bytesRead } = await opened.read(buffer, 0, Math.min(buffer.length, end - position), position);
        if (bytesRead === 0) throw new StoreError('changed', `${path} has become shorter`);
        position += bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
      if (pin) await pinnedSize();
    } catch (error) {
      if (!isMissing(error) && codeOf(error) !== 'EISDIR') throw storeError(error);

      throw new StoreError('not_found', `${path} does not exist`);
    } finally {
      await file?.close();
    }
  }

  rename(from: string, to: string, etag: string): Promise<boolean> {
    return asStoreErrors(async () => {
      const target = this.locate(to);
      await makeFlushedDirectory(dirname(target));
      // With no turn of the event loop between them, these steps are microseconds apart.
      const source = this.existing(from);
      const current = statSync(source, { bigint: true, throwIfNoEntry: false });
      if (!current || !hasEtag(current, etag)) throw new StoreError('changed', `${from} has changed`);
      try {
        // A rename overwrites, so the name is reserved first. A hard link would do both, but SMB has none.
        writeFileSync(target, '', { flag: 'wx' });
      } catch (error) {
        if (codeOf(error) === 'EEXIST') return false;
        throw error;
      }
      try {
        renameSync(source, target);
      } catch (error) {
        rmSync(target);
        throw isMissing(error) ? new StoreError('changed', `${from} has gone`) : error;
      }
      await flushDirectory(dirname(target));
      return true;
    });
  }

  create(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<boolean> {
    // Unlike a rename, a link fails when the name is taken.
    return this.write(path, body, signal, (partial, target) =>
      fs.link(partial, target).then(
        () => fs.unlink(partial).then(() => true),
        (error: unknown) => {
          if (codeOf(error) !== 'EEXIST') throw error;
          return fs.unlink(partial).then(() => false);
        },
      ),
    );
  }

  put(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<void> {
    return this.write(path, body, signal, fs.rename);
  }

  delete(path: string, etag?: string): Promise<void> {
    return asStoreErrors(async () => {
      const target = this.existing(path);
      if (etag === undefined) return fs.unlink(target).catch(orIfMissing(undefined));
      // A file system has no conditional delete. With no turn of the event loop between them, these are microseconds apart.
      const current = statSync(target, { bigint: true, throwIfNoEntry: false });
      if (current && !hasEtag(current, etag)) throw new StoreError('changed', `${path} has changed`);
      rmSync(target, { force: true });
    });
  }

  removePartials(paths: readonly string[]): Promise<void> {
    return asStoreErrors(async () => {
      const prefixes = new Set(paths.map((path) => partialPrefix(baseName(path))));
      for (const folder of new Set(paths.map(folderOf))) {
        const directory = this.locate(folder);
        for (const name of await fs.readdir(directory).catch(orIfMissing([]))) {
          const isOurs = PARTIAL.test(name) && prefixes.has(name.slice(0, name.lastIndexOf('-') + 1));
          if (isOurs) await fs.rm(join(directory, name), { force: true });
        }
        // Fails, as it should, unless the folder is empty.
        if (folder !== '') await fs.rmdir(directory).catch(() => undefined);
      }
    });
  }

  private locate(path: string): string {
    return join(this.root, checkedPath(path));
  }

  private existing(path: string): string | Buffer {
    return pathOnDisk(this.root, checkedPath(path));
  }

  private async requireRoot(): Promise<void> {
    if (!this.mustExist || (await fs.stat(this.root).catch(orIfMissing(undefined)))?.isDirectory()) return;
    throw new StoreError('failed', `the folder ${this.root} does not exist`, { cause: 'folder_missing' });
  }

  private write<T>(
    path: string,
    body: Uint8Array | StreamedBody,
    signal: AbortSignal | undefined,
    reveal: (partial: string, target: string) => Promise<T>,
  ): Promise<T> {
    return asStoreErrors(async () => {
      const target = this.locate(path);
      const directory = dirname(target);
      const unique = OWNER_TAG + randomBytes(4).toString('hex');
      const partial = join(directory, `${partialPrefix(basename(target))}${unique}.partial`);
      const file = await fs.open(partial, 'wx').catch(async (error: unknown) => {
        if (!isMissing(error)) throw error;
        await makeFlushedDirectory(directory);
        return fs.open(partial, 'wx');
      });
      try {
        await writeFlushed(file, body, signal).finally(() => file.close());
        signal?.throwIfAborted();
        const revealed = await reveal(partial, target);
        await flushDirectory(directory);
        return revealed;
      } catch (error) {
        await fs.rm(partial, { force: true });
        throw error;
      }
    });
  }
}
