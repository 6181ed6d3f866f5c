import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** Shared, so that a small file costs a small buffer. */
const scratch = Buffer.allocUnsafe(64 * 1024);

/**
 * Holds no file descriptor between chunks, so any number of files can be read side by side. Synchronous, because a trip
 * through the thread pool costs more than reading a small file.
 */
export function* chunksOf(path: string, chunkBytes = scratch.length): Generator<Uint8Array> {
  for (let position = 0, length = chunkBytes; length > 0; position += length) {
    const descriptor = openSync(path, 'r');
    let isLast: boolean;
    try {
      length = readSync(descriptor, scratch, 0, chunkBytes, position);
      isLast = length < chunkBytes && position + length >= fstatSync(descriptor).size;
    } finally {
      closeSync(descriptor);
    }
    if (length > 0) yield Buffer.from(scratch.subarray(0, length));
    if (isLast) return;
  }
}
