import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import pLimit from 'p-limit';
import { LoadError } from '../core/model/loads.js';
import type { FileStore } from '../core/model/ports.js';
import { hasStoreCode, StoreError } from '../core/util/errors.js';
import { SMALL_FILE_BYTES } from '../storage/blocks.js';
import { collect } from '../storage/bytes.js';
import { FolderStore } from '../storage/folderStore.js';
import { takeLandedBytes } from '../storage/landedBytes.js';
import { makeScratch, removeAbandonedScratch } from '../storage/scratch.js';
import { decodePath } from './delta/actions.js';
import { isOutOfMemory, limitError, openDuck, parquetAt, quoteText, type Duck } from './duck.js';
import { DEFAULT_MEMORY_MB } from './spec/writeSettings.js';

/** Each load has its own DuckDB instance. With two, a small load does not wait for a large one. */
const MAX_CONCURRENT_LOADS = 2;
const TRANSFERS_AT_ONCE = { small: 32, large: 4 };
/** Small enough for a table of any width. */
const SCRATCH_DICTIONARY_SIZE = 256;

const loads = pLimit(MAX_CONCURRENT_LOADS);
const probed = new WeakSet<FileStore>();
let swept: Promise<unknown> | undefined;

/**
 * Waits for a free load slot, and always removes the scratch folder afterwards. If memory runs out, as it can with very
 * long rows, `work` is called once more, with a DuckDB that needs less.
 */
export function withLakehouse<T>(
  store: FileStore,
  { signal, memoryMB = DEFAULT_MEMORY_MB }: { signal?: AbortSignal; memoryMB?: number },
  work: (lakehouse: Lakehouse) => Promise<T>,
): Promise<T> {
  async function attempt(savesMemory: boolean): Promise<T> {
    const scratch = await makeScratch('load');
    const duck = openDuck(scratch, signal, memoryMB, savesMemory);
    try {
      return await work(new Lakehouse(store, duck));
    } catch (error) {
      if (savesMemory || !isOutOfMemory(error)) throw error;
    } finally {
      duck.close();
      await rm(scratch, { recursive: true, force: true });
    }
    return attempt(true);
  }
  return loads(async () => {
    signal?.throwIfAborted();
    // For the library, which has no start of its own.
    await (swept ??= removeAbandonedScratch());
    return attempt(false).catch((error: unknown) => {
      throw limitError(error, memoryMB);
    });
  });
}

/** After a failure, starts no more transfers and waits for the running ones, so that none writes after the clean-up. */
export async function transferAll<T, R>(
  items: readonly T[],
  transfer: (item: T) => Promise<R>,
  largestBytes = Infinity,
): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  await pLimit(TRANSFERS_AT_ONCE[largestBytes <= SMALL_FILE_BYTES ? 'small' : 'large']).map(
    items,
    async (item, position) => {
      try {
        if (failures.length === 0) results[position] = await transfer(item);
      } catch (error) {
        failures.push(error);
      }
    },
  );
  if (failures.length > 0) throw failures[0];
  return results;
}

/** A store, together with the DuckDB instance that reads and writes it. */
export class Lakehouse {
  /** Data files that are not uploaded, by the path that they would have. */
  private readonly keptLocal = new Map<string, string>();
  /** The files that this work has downloaded or uploaded, so that none is downloaded again. */
  private readonly copies = new Map<string, string>();

  constructor(
    readonly store: FileStore,
    readonly duck: Duck,
  ) {}

  scratchPath(): string {
    return join(this.duck.scratch, randomUUID());
  }

  /** Runs a query once, and returns a relation of its rows that can be scanned again. */
  async toScratch(sql: string): Promise<string> {
    const path = this.scratchPath();
    await this.duck.run(
      `COPY (${sql}) TO ${quoteText(path)} (FORMAT parquet, DICTIONARY_SIZE_LIMIT ${SCRATCH_DICTIONARY_SIZE}, ROW_GROUP_SIZE_BYTES '${this.duck.rowGroupMB}MB')`,
    );
    return parquetAt(path);
  }

  /** For work of many steps, whose files would otherwise add up. */
  async clearScratch(): Promise<void> {
    const { scratch } = this.duck;
    const names = (await readdir(scratch)).filter((name) => name !== 'spill' && !name.startsWith('kept-'));
    await Promise.all(names.map((name) => rm(join(scratch, name), { recursive: true })));
  }

  /** Returns local paths for the files. Files in a local folder are read in place. `landed` says more of each. */
  fetch(paths: readonly string[], landed: readonly { name: string; md5?: string }[] = []): Promise<string[]> {
    return transferAll([...paths.entries()], ([position, path]) =>
      this.localPath(path, landed[position]?.md5).catch((error: unknown) => {
        if (!hasStoreCode(error, 'not_found')) throw error;
        throw new LoadError(`${path} is not in the lakehouse.`, landed[position]?.name);
      }),
    );
  }

  /** In place of an upload, for a dry run, or for files that are read once more and then replaced. */
  keepLocal<File extends { path: string }>(
    folder: string,
    files: readonly { local: string; add: File }[],
  ): Promise<File[]> {
    return transferAll(files, async ({ local, add }) => {
      const kept = join(this.duck.scratch, `kept-${randomUUID()}`);
      await rename(local, kept);
      this.keptLocal.set(`${folder}/${decodePath(add.path)}`, kept);
      return add;
    });
  }

  async upload(local: string, path: string, knownSize?: number): Promise<void> {
    const { signal } = this.duck;
    const chunks = new FolderStore(dirname(local)).read(basename(local), { signal });
    await this.store.put(path, { size: knownSize ?? (await stat(local)).size, chunks }, signal);
    this.copies.set(path, local);
  }

  /** Commits depend on conditional create, and OneLake does not guarantee it. Each store is probed once. */
  async requireConditionalCreate(): Promise<void> {
    const { store } = this;
    if (store instanceof FolderStore || probed.has(store)) return;
    const path = `Files/_landfall_probe_${randomUUID()}`;
    try {
      await store.create(path, Buffer.from('first'));
      const replaced = await store.create(path, Buffer.from('second'));
      if (replaced || (await collect(store.read(path))).toString() !== 'first') {
        throw new LoadError(
          'The lakehouse does not honour conditional create (If-None-Match), so two writers could overwrite ' +
            "each other's commits. Landfall does not load tables there. Use Spark instead.",
        );
      }
      probed.add(store);
    } finally {
      await store.delete(path).catch(() => undefined);
    }
  }

  private async localPath(path: string, md5?: string): Promise<string> {
    const kept = this.keptLocal.get(path);
    if (kept !== undefined) return kept;
    if (this.store instanceof FolderStore) {
      if (await this.store.stat(path)) return resolve(this.store.root, path);
      throw new StoreError('not_found', `${path} does not exist`);
    }
    const copy = this.copies.get(path);
    if (copy !== undefined && existsSync(copy)) return copy;
    const local = this.scratchPath();
    await writeFile(local, takeLandedBytes(path, md5) ?? this.store.read(path, { signal: this.duck.signal }));
    this.copies.set(path, local);
    return local;
  }
}
