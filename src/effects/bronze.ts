import { createHash } from 'node:crypto';
import type { PlannedFile } from '../core/ledger/facts.js';
import type { FileVersion } from '../core/model/files.js';
import type { Bronze, FileStore } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { FairSemaphore, withPermit, type Semaphore } from '../core/util/semaphore.js';
import { BLOCKS_AT_ONCE, BLOCK_BYTES, SMALL_FILE_BYTES } from '../storage/blocks.js';
import { collect, md5Of } from '../storage/bytes.js';
import { FolderStore } from '../storage/folderStore.js';
import { keepLandedBytes } from '../storage/landedBytes.js';
import { StoreManifests } from './manifests.js';
import type { StoreSource } from './source.js';

/** The most that one copy holds: the blocks being read, and those being written. */
const LARGEST_COPY_BYTES = 2 * BLOCKS_AT_ONCE * BLOCK_BYTES;
/** A small file still costs a connection. */
const SMALLEST_COPY_BYTES = 2 * 1024 * 1024;

/** The one budget of bytes in memory that all copies share. */
export const copyBudget = (): Semaphore => new FairSemaphore(4 * LARGEST_COPY_BYTES, 2 * LARGEST_COPY_BYTES);

export const copyWeight = ({ size }: FileVersion): number =>
  Math.min(Math.max(2 * (size ?? 0), SMALLEST_COPY_BYTES), LARGEST_COPY_BYTES);

export type Reader = Pick<StoreSource, 'read'>;

export class StoreBronze extends StoreManifests implements Bronze {
  constructor(
    object: ObjectSettings,
    private readonly source: Reader,
    store: FileStore,
    private readonly budget: Semaphore,
    private readonly onBytes: (bytes: number) => void,
  ) {
    super(object, store);
  }

  copy(file: PlannedFile, resuming: boolean, signal?: AbortSignal): Promise<string> {
    const size = file.size ?? 0;
    return withPermit(this.budget, this.object.connection, copyWeight(file), async () => {
      const there = resuming ? await this.store.stat(file.destination) : undefined;
      if (there?.size === size) return md5Of(this.store.read(file.destination, { pin: there, signal }));

      const hash = createHash('md5');
      const { source, onBytes } = this;
      async function* hashed() {
        for await (const chunk of source.read(file, signal)) {
          hash.update(chunk);
          onBytes(chunk.length);
          yield chunk;
        }
      }
      // A load reads a folder's files in place.
      const isKept = this.object.table && size <= SMALL_FILE_BYTES && !(this.store instanceof FolderStore);
      const bytes = isKept ? await collect(hashed()) : undefined;
      await this.store.put(file.destination, bytes ?? { size, chunks: hashed() }, signal);
      const md5 = hash.digest('base64');
      if (bytes) keepLandedBytes(file.destination, md5, bytes);
      return md5;
    });
  }
}
