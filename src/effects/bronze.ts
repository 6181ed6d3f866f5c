import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import type { LandedFile, PlannedFile, Run } from '../core/ledger/facts.js';
import type { FileVersion } from '../core/model/files.js';
import type { Bronze, FileStore } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { manifestOf } from '../core/policy/runs.js';
import { hasStoreCode } from '../core/util/errors.js';
import { FairSemaphore, withPermit, type Semaphore } from '../core/util/semaphore.js';
import { BLOCK_BYTES, BLOCKS_AT_ONCE } from '../storage/blocks.js';
import { md5Of, type StoreSource } from './source.js';

/** The most that one copy holds: the blocks being read, and those being written. */
const LARGEST_COPY_BYTES = 2 * BLOCKS_AT_ONCE * BLOCK_BYTES;
/** A small file still costs a connection. */
const SMALLEST_COPY_BYTES = 2 * 1024 * 1024;
const DELETES_AT_ONCE = 16;

/** The one budget of bytes in memory that all copies share. */
export const copyBudget = (): Semaphore => new FairSemaphore(4 * LARGEST_COPY_BYTES, 2 * LARGEST_COPY_BYTES);

export const copyWeight = ({ size }: FileVersion): number =>
  Math.min(Math.max(2 * (size ?? 0), SMALLEST_COPY_BYTES), LARGEST_COPY_BYTES);

export type Reader = Pick<StoreSource, 'read'>;

export class StoreBronze implements Bronze {
  constructor(
    private readonly object: ObjectSettings,
    private readonly source: Reader,
    private readonly store: FileStore,
    private readonly budget: Semaphore,
    private readonly onBytes: (bytes: number) => void,
  ) {}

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
      await this.store.put(file.destination, { size, chunks: hashed() }, signal);
      return hash.digest('base64');
    });
  }

  async publish(run: Run<LandedFile>, committedMs: number): Promise<void> {
    const manifest = manifestOf(this.object, run, committedMs);
    const bytes = Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`);
    await this.store.put(run.manifest, bytes).catch(async (error: unknown) => {
      // Two processes that write it at the same time can conflict.
      if (!(await this.store.stat(run.manifest).catch(() => undefined))) throw error;
    });
  }

  async sweep(strays: readonly string[], landed: readonly string[]): Promise<void> {
    await pLimit(DELETES_AT_ONCE).map(strays, (path) =>
      this.store.delete(path).catch((error: unknown) => {
        if (!hasStoreCode(error, 'bad_name')) throw error;
      }),
    );
    await this.store.removePartials([...strays, ...landed]);
  }
}
