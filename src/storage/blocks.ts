import type { ByteRange } from '../core/model/ports.js';

/** Smaller blocks cost more requests, and larger ones more memory for little gain. */
export const BLOCK_BYTES = 8 * 1024 * 1024;
export const BLOCKS_AT_ONCE = 4;
/** Up to this size, a transfer mostly waits for answers and flushes, so many can run at once. */
export const SMALL_FILE_BYTES = 1024 * 1024;
/** Blob Storage's limit for one blob. */
export const MAX_BLOCKS = 50_000;

/** Copies a stream into blocks of `blockBytes`. The last can be shorter. It fills those in `spare` before new ones. */
export async function* inBlocks(
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  blockBytes: number,
  spare: Buffer[] = [],
): AsyncIterable<Buffer> {
  let block: Buffer | undefined;
  let length = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      const part = chunk.subarray(0, blockBytes - length);
      (block ??= spare.pop() ?? Buffer.allocUnsafe(blockBytes)).set(part, length);
      chunk = chunk.subarray(part.length);
      length = (length + part.length) % blockBytes;
      if (length > 0) continue;
      yield block;
      block = undefined;
    }
  }
  if (block) yield block.subarray(0, length);
}

/** Works on a few items ahead of the reader, and yields the results in order. */
export async function* runAhead<T, R>(
  items: Iterable<T> | AsyncIterable<T>,
  work: (item: T) => Promise<R>,
): AsyncIterable<R> {
  const running: Promise<R>[] = [];
  for await (const item of items) {
    const started = work(item);
    // Its failure surfaces when its turn comes, or not at all if the reader has left.
    started.catch(() => undefined);
    running.push(started);
    if (running.length >= BLOCKS_AT_ONCE) yield await (running.shift() as Promise<R>);
  }
  for (const started of running) yield await started;
}

/** Splits a file, or what it has of a range, into parts of `partBytes`. The last can be shorter. */
export function partsOf(size: number, partBytes: number, range: ByteRange = { offset: 0, length: size }): ByteRange[] {
  const end = Math.min(size, range.offset + range.length);
  const parts: ByteRange[] = [];
  for (let offset = range.offset; offset < end; offset += partBytes)
    parts.push({ offset, length: Math.min(partBytes, end - offset) });
  return parts;
}

/** Reads a few parts ahead. A new buffer for each would keep the garbage collector as busy as the copy. */
export async function* readBlocks(
  parts: readonly ByteRange[],
  fetch: (part: ByteRange, spare?: Buffer) => Promise<Buffer>,
): AsyncIterable<Buffer> {
  const spare: Buffer[] = [];
  for await (const block of runAhead(parts, (part) => fetch(part, spare.pop()))) {
    yield block;
    spare.push(block);
  }
}
