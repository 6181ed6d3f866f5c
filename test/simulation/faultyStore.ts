import assert from 'node:assert/strict';
import type { FileStore, ReadOptions, StreamedBody } from '../../src/core/model/ports.js';
import { hasStoreCode, StoreError } from '../../src/core/util/errors.js';
import { MINUTE_MS, SECOND_MS } from '../../src/core/util/time.js';
import { collect } from '../../src/storage/bytes.js';
import type { Place } from './places.js';
import type { Process } from './process.js';

const refusedAsChanged = (error: unknown) => assert(hasStoreCode(error, 'changed'), error as Error);

/** A place as one process finds it. Every call takes time, so that the calls of all processes interleave. */
export class FaultyStore implements FileStore {
  private outageEndsMs = 0;

  constructor(
    private readonly place: Place,
    private readonly process: Process,
  ) {}

  list = (folder: string, prefix?: string) => this.call(`list ${folder}`, () => this.place.list(folder, prefix));
  stat = (path: string) => this.call(`stat ${path}`, () => this.place.stat(path));

  removePartials = (paths: readonly string[]) => this.call('remove partials', () => this.place.removePartials(paths));

  delete = (path: string, etag?: string) =>
    this.write('delete', path, async () => {
      const file = await this.place.stat(path);
      await this.place.delete(path, etag);
      if (file) await this.place.onDeleted?.(path, file);
    });

  async *read(path: string, options?: ReadOptions) {
    yield await this.call(`read ${path}`, () => collect(this.place.read(path, options)));
    if (!this.place.onReading) return;
    await this.place.onReading(path);
    await collect(this.place.read(path, options));
  }

  async create(path: string, body: Uint8Array | StreamedBody) {
    const bytes = body instanceof Uint8Array ? body : await collect(body.chunks);
    return this.write('create', path, () => this.place.create(path, bytes));
  }

  async put(path: string, body: Uint8Array | StreamedBody) {
    const { partials } = this.place;
    const partial = { path };
    partials.add(partial);
    try {
      const bytes = body instanceof Uint8Array ? body : await collect(body.chunks);
      await this.write('put', path, async (isLate) => {
        if (!isLate && !partials.delete(partial)) throw this.failure(`put ${path}`, 'its temporary file is gone');
        await this.place.put(path, bytes);
      });
    } finally {
      partials.delete(partial);
    }
  }

  private write<T>(verb: string, path: string, apply: (isLate: boolean) => Promise<T>): Promise<T> {
    const { world, name } = this.process;
    const what = `${verb} ${path}`;
    const applied = async (isLate: boolean) => {
      const result = await apply(isLate);
      world.note(`${name} ${this.place.name}: ${what}${result === false ? ', taken' : ''}${isLate ? ', late' : ''}`);
      if (verb !== 'delete' && result !== false) await this.place.onWritten?.(path);
      return result;
    };
    return this.call(what, async () => {
      if (world.strikes('late')) {
        world.after(world.random.between(1, 30 * SECOND_MS), () => applied(true).catch(refusedAsChanged));
        throw this.failure(what, 'timed out');
      }
      const result = await applied(false);
      if (!world.strikes('unconfirmed')) return result;
      // An SDK that tries again by itself meets its own first try.
      if (verb === 'create' && world.random.chance(0.5)) return apply(false);
      throw this.failure(what, 'the answer was lost');
    });
  }

  private async call<T>(what: string, work: () => Promise<T>): Promise<T> {
    const { world } = this.process;
    await this.process.travel();
    try {
      if (world.strikes('outage')) this.outageEndsMs = world.now() + world.random.between(1, 5 * MINUTE_MS);
      if (world.now() < this.outageEndsMs) throw this.failure(what, 'unreachable');
      if (world.strikes('throttled')) throw this.failure(what, 'throttled');
      return await work();
    } finally {
      await this.process.travel();
    }
  }

  private failure(what: string, why: string): StoreError {
    this.process.world.note(`${this.process.name} ${this.place.name}: ${what} fails, ${why}`);
    return new StoreError('failed', why);
  }
}
