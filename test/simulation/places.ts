import { createHash } from 'node:crypto';
import type { StoredFile } from '../../src/core/model/ports.js';
import { joinPath } from '../../src/core/util/paths.js';
import { readIfThere } from '../../src/storage/bytes.js';
import { MemoryStore } from '../standins/memoryStore.js';

/** A store as it really is, with no fault. */
export class Place extends MemoryStore {
  /** Writes that have begun and not ended. On a disk, each is a temporary file. */
  readonly partials = new Set<{ path: string }>();
  /** Called when a process has written a file. */
  onWritten?: (path: string) => Promise<void>;
  /** Called when a process has deleted a file. */
  onDeleted?: (path: string, file: StoredFile) => Promise<void>;
  /** Called when a process is in the middle of reading a file. */
  onReading?: (path: string) => Promise<void>;

  constructor(
    readonly name: string,
    now: () => number,
  ) {
    super(now);
  }

  override async removePartials(paths: readonly string[] = []) {
    for (const partial of this.partials) if (paths.includes(partial.path)) this.partials.delete(partial);
  }

  async text(path: string) {
    return (await readIfThere(this, path))?.toString();
  }

  async paths(folder = ''): Promise<string[]> {
    const { files, folders } = await this.list(folder);
    const below = await Promise.all(folders.map((name) => this.paths(joinPath(folder, name))));
    return [...files.map(({ name }) => joinPath(folder, name)), ...below.flat()];
  }
}

/** The suppliers' container. It remembers what every version held. */
export class SourcePlace extends Place {
  readonly contents = new Map<string, string>();

  async upload(path: string, content: string, withMd5: boolean, claimed = content): Promise<StoredFile> {
    await this.put(path, Buffer.from(content));
    const file = (await this.stat(path))!;
    if (withMd5) file.md5 = createHash('md5').update(claimed).digest('base64');
    this.contents.set(file.etag, content);
    return file;
  }
}
