import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import pLimit from 'p-limit';
import type { FileEntryWithStats, Stats } from 'ssh2';
import type { FileStore, Listing, ReadOptions, StoredFile, StreamedBody } from '../../core/model/ports.js';
import type { SecretReader } from '../../core/model/secrets.js';
import type { ServerAccess } from '../../core/model/settings.js';
import { causeOf, describeError, hasStoreCode, StoreError } from '../../core/util/errors.js';
import { baseName, checkedPath, folderOf, joinPath, pathProblem } from '../../core/util/paths.js';
import { SECOND_MS } from '../../core/util/time.js';
import { inBlocks, partsOf, readBlocks } from '../blocks.js';
import { unlessMissing } from '../bytes.js';
import { PARTIAL, partialPrefix } from '../folderStore.js';
import { Handle, REQUEST_BYTES } from './handle.js';
import { isRefusal, sessionFor, type Request, type Session } from './session.js';

const BLOCK_BYTES = 64 * REQUEST_BYTES;
const STATS_AT_ONCE = 32;

/** For the `catch` of a request that the server may refuse. A lost session is still a failure. */
function unlessRefused(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}

/** A server may leave out any attribute. */
function storedFile(name: string, { mode = 0, size, mtime = 0 }: Partial<Stats> = {}): StoredFile | undefined {
  if (size === undefined || ![0, constants.S_IFREG].includes(mode & constants.S_IFMT)) return undefined;
  return { name, size, etag: `${size}@${mtime}`, modifiedMs: mtime * SECOND_MS };
}

/** Files on an SFTP server. A version is a size and a time in seconds, which `GrowthWatch` makes enough. */
export class SftpStore implements FileStore {
  readonly showsUploads = true;

  /** If `requiredFolder` is missing, that is a failure and not an empty folder. */
  constructor(
    private readonly access: ServerAccess,
    private readonly secrets: SecretReader,
    private readonly requiredFolder?: string,
  ) {}

  async hostKey(): Promise<string> {
    return (await this.session()).connection.fingerprint;
  }

  async list(folder: string, prefix = '', enough = Infinity): Promise<Listing> {
    const listing: Listing = { files: [], folders: [] };
    const add = async ({ filename: name, attrs }: FileEntryWithStats) => {
      if (PARTIAL.test(name)) return;
      const isComplete = attrs.isDirectory() || (attrs.isFile() && storedFile(name, attrs)?.modifiedMs);
      const stats = isComplete ? attrs : await this.statsOf(joinPath(folder, name)).catch(unlessRefused);
      const file = storedFile(name, stats);
      if (file) listing.files.push(file);
      // A link to a folder can lead in a circle, or show the same files under a second name.
      else if (stats?.isDirectory() && !attrs.isSymbolicLink() && !pathProblem(name)) listing.folders.push(name);
    };
    await pLimit(STATS_AT_ONCE).map(await this.entries(checkedPath(folder), prefix, enough), add);
    return listing;
  }

  async stat(path: string): Promise<StoredFile | undefined> {
    try {
      return storedFile(baseName(path), await this.statsOf(checkedPath(path)));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // Some servers do not say that a file is missing, but only that the request failed.
      return hasStoreCode(error, 'not_found') ? undefined : this.listed(path);
    }
  }

  async *read(path: string, { pin, range, signal }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    // The library replaces the bytes that it cannot decode, so the server would not know the name.
    if (path.includes('\uFFFD') && !(await this.stat(path)))
      throw new StoreError('bad_name', 'its name is not in UTF-8. Rename it on the server');
    const version = pin ?? (await this.stat(path));
    if (!version) throw new StoreError('not_found', `${path} does not exist`);
    const file = await this.open(checkedPath(path), 'r');
    try {
      yield* readBlocks(partsOf(version.size, BLOCK_BYTES, range), async ({ offset, length }, spare) => {
        if (signal?.aborted) throw new StoreError('failed', 'it was interrupted');
        const block = spare?.subarray(0, length) ?? Buffer.allocUnsafe(length);
        return file.read(block, offset).then(() => block);
      });
    } finally {
      file.leave();
    }
    // By its name, since a handle would not show that the file was replaced.
    if (pin && (await this.current(path, pin.etag)) !== 'same') throw new StoreError('changed', `${path} has changed`);
  }

  async rename(from: string, to: string, etag: string): Promise<boolean> {
    await this.makeFolder(folderOf(checkedPath(to)));
    // Some servers overwrite, although the protocol says that they must not.
    if (await this.stat(to)) return false;
    if ((await this.current(from, etag)) !== 'same') throw new StoreError('changed', `${from} has changed`);
    if (!(await this.moveUnlessTaken(from, to))) return false;
    // It may have been replaced in between. Only the size tells, since a gateway gives a moved file a new time.
    const moved = await this.stat(to);
    if (!moved || etag.startsWith(`${moved.size}@`) || (await this.stat(from))) return true;
    await this.moveUnlessTaken(to, from);
    throw new StoreError('changed', `${from} has changed`);
  }

  async create(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<boolean> {
    const partial = await this.writePartial(path, body, signal);
    const wasCreated = !(await this.stat(path)) && (await this.moveUnlessTaken(partial, path));
    if (!wasCreated) await this.delete(partial);
    return wasCreated;
  }

  /** Not every server can replace a file in one step, so the old one goes first. */
  async put(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<void> {
    const partial = await this.writePartial(path, body, signal);
    do await this.delete(path);
    while (!(await this.moveUnlessTaken(partial, path)));
  }

  async delete(path: string, etag?: string): Promise<void> {
    const state = await this.current(path, etag);
    if (state === 'changed') throw new StoreError('changed', `${path} has changed`);
    if (state === 'same') await this.request(path, (sftp, reply, at) => sftp.unlink(at, reply)).catch(unlessMissing);
  }

  async removePartials(paths: readonly string[]): Promise<void> {
    for (const path of paths)
      for (const { filename } of await this.entries(folderOf(checkedPath(path)), partialPrefix(baseName(path))))
        await this.delete(joinPath(folderOf(path), filename));
  }

  private async entries(folder: string, prefix: string, enough = Infinity): Promise<FileEntryWithStats[]> {
    const found: FileEntryWithStats[] = [];
    const handle = await this.open(folder, 'folder').catch(unlessMissing);
    if (!handle && folder === this.requiredFolder)
      throw new StoreError('failed', `the folder ${this.locate(folder)} does not exist`, { cause: 'folder_missing' });
    try {
      for (let page = await handle?.nextEntries(); page; page = await handle?.nextEntries()) {
        found.push(...page.filter(({ filename }) => filename.startsWith(prefix) && /^[^/]+$/.test(filename)));
        if (found.length >= enough) break;
      }
      return found;
    } finally {
      handle?.leave();
    }
  }

  private async listed(path: string): Promise<StoredFile | undefined> {
    return (await this.list(folderOf(path), baseName(path))).files.find(({ name }) => name === baseName(path));
  }

  /** Versions come from listings, and a gateway may give the time there less exactly than for a single file. */
  private async current(path: string, etag?: string): Promise<'same' | 'changed' | 'gone'> {
    const file = await this.stat(path);
    if (!file) return 'gone';
    return etag === undefined || file.etag === etag || (await this.listed(path))?.etag === etag ? 'same' : 'changed';
  }

  private async writePartial(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<string> {
    const folder = folderOf(checkedPath(path));
    const partial = joinPath(folder, `${partialPrefix(baseName(path))}${randomBytes(4).toString('hex')}.partial`);
    await this.makeFolder(folder);
    const file = await this.open(partial, 'w');
    try {
      let position = 0;
      for await (const block of inBlocks(body instanceof Uint8Array ? [body] : body.chunks, BLOCK_BYTES)) {
        if (signal?.aborted) throw new StoreError('failed', 'it was interrupted');
        await file.write(block, position);
        position += block.length;
      }
    } finally {
      await file.close();
    }
    return partial;
  }

  private async moveUnlessTaken(from: string, to: string): Promise<boolean> {
    try {
      await this.request(from, (sftp, reply, at) => sftp.rename(at, this.locate(to), reply));
      return true;
    } catch (error) {
      if (isRefusal(error) && (await this.stat(to))) return false;
      throw error;
    }
  }

  private async makeFolder(folder: string): Promise<void> {
    const exists = () => this.statsOf(folder).catch(unlessRefused);
    if (folder === '' || (await exists())) return;
    await this.makeFolder(folderOf(folder));
    await this.request(folder, (sftp, reply, at) => sftp.mkdir(at, reply)).catch(async (error: unknown) => {
      // Another move may have made it meanwhile.
      if (!(await exists())) throw error;
    });
  }

  private statsOf(path: string): Promise<Stats> {
    return this.request(path, (sftp, reply, at) => sftp.stat(at, reply));
  }

  private open(path: string, mode: 'r' | 'w' | 'folder'): Promise<Handle> {
    return this.reconnecting((session) => Handle.open(session, this.locate(path), mode));
  }

  private request<T = void>(path: string, send: Request<T>): Promise<T> {
    return this.reconnecting((session) => session.request(this.locate(path), send));
  }

  /** A session that the server or a firewall has dropped may show that only when it is used. */
  private async reconnecting<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return work(await this.session()).catch(async (error: unknown) => {
      if (causeOf(error) !== 'connection_lost') throw error;
      return work(await this.session());
    });
  }

  private session(): Promise<Session> {
    return sessionFor(this.access, this.secrets).catch((error: unknown) => {
      throw new StoreError('failed', describeError(error), { cause: error });
    });
  }

  private locate(path: string): string {
    return `${this.access.root ?? ''}${path}` || '.';
  }
}
