import type { FileStore, Listing, ReadOptions, StoredFile, StreamedBody } from '../../src/core/model/ports.js';
import { StoreError } from '../../src/core/util/errors.js';
import { baseName, checkedPath, folderOf } from '../../src/core/util/paths.js';
import { collect } from '../../src/storage/bytes.js';

/** A store that lasts as long as the process. */
export class MemoryStore implements FileStore {
  private readonly files = new Map<string, { file: StoredFile; bytes: Uint8Array }>();
  private versions = 0;

  constructor(private readonly now: () => number = Date.now) {}

  async list(folder: string, prefix = ''): Promise<Listing> {
    const start = folder === '' ? '' : `${await this.checkPath(folder)}/`;
    const files: StoredFile[] = [];
    const folders = new Set<string>();
    for (const [path, { file }] of this.files) {
      if (!path.startsWith(start + prefix)) continue;
      if (folderOf(path) === folder) files.push(file);
      else folders.add(path.slice(start.length, path.indexOf('/', start.length)));
    }
    return { files, folders: [...folders] };
  }

  async stat(path: string): Promise<StoredFile | undefined> {
    return this.files.get(await this.checkPath(path))?.file;
  }

  async *read(path: string, { pin, range }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const found = this.files.get(await this.checkPath(path));
    if (!found) throw new StoreError('not_found', `${path} does not exist`);
    if (pin && pin.etag !== found.file.etag) throw new StoreError('changed', `${path} has changed`);
    yield range ? found.bytes.subarray(range.offset, range.offset + range.length) : found.bytes;
  }

  async create(path: string, body: Uint8Array | StreamedBody): Promise<boolean> {
    const bytes = body instanceof Uint8Array ? body : await collect(body.chunks);
    if (this.files.has(await this.checkPath(path))) return false;
    this.store(path, bytes);
    return true;
  }

  async put(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<void> {
    await this.checkPath(path);
    const bytes = body instanceof Uint8Array ? body : await collect(body.chunks);
    if (signal?.aborted) throw new StoreError('failed', `writing ${path} was interrupted`);
    this.store(path, bytes);
  }

  async delete(path: string, etag?: string): Promise<void> {
    const found = this.files.get(await this.checkPath(path));
    if (found && etag !== undefined && etag !== found.file.etag) throw new StoreError('changed', `${path} has changed`);
    this.files.delete(path);
  }

  /** A file appears whole or not at all, so nothing is ever left behind. */
  removePartials(): Promise<void> {
    return Promise.resolve();
  }

  private checkPath(path: string): Promise<string> {
    return Promise.resolve(checkedPath(path));
  }

  private store(path: string, bytes: Uint8Array): void {
    const file = { name: baseName(path), size: bytes.length, etag: `v${++this.versions}`, modifiedMs: this.now() };
    this.files.set(path, { file, bytes });
  }
}
