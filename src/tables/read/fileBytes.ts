import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { describeError } from '../../core/util/errors.js';
import { expansionError, maxExpandedBytes, ORDINARY_RATIO } from './expansion.js';
import { fileError } from './messages.js';
import type { LocalFile } from './rows.js';

/** Small enough that parsing one chunk does not block the event loop. */
const CHUNK_BYTES = 64 * 1024;
/** Larger, because each read waits for another thread. */
const READ_BYTES = 4 * CHUNK_BYTES;
const SIGNATURE_BYTES = 24;

/**
 * Yields the file's bytes, decompressed if it is marked as gzipped. Gzip does not state its size, so the limit on
 * expansion applies to the part that has been read. It ends early if `isEnough` says so.
 */
export async function* bytesOf(
  file: LocalFile,
  signal?: AbortSignal,
  isEnough?: (bytes: number, storedBytes: number) => boolean,
): AsyncGenerator<Buffer> {
  const stored = createReadStream(file.path, { highWaterMark: READ_BYTES });
  const gunzip = file.isGzipped ? createGunzip({ chunkSize: CHUNK_BYTES }) : undefined;
  const stream = gunzip ? pipeline(stored, gunzip, () => undefined) : stored;
  let size = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      signal?.throwIfAborted();
      size += chunk.length;
      if (gunzip && size > maxExpandedBytes(gunzip.bytesWritten)) throw expansionError(file, gunzip.bytesWritten);
      if (gunzip && isEnough?.(size, gunzip.bytesWritten)) return;
      for (let at = 0; at < chunk.length; at += CHUNK_BYTES) yield chunk.subarray(at, at + CHUNK_BYTES);
    }
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error;
    throw fileError(file, undefined, `It cannot be decompressed as gzip: ${describeError(error)}.`);
  }
}

/** Refuses a gzip bomb before it fills the scratch folder. Of ordinary data, only the start is read. */
export async function refuseGzipBomb(file: LocalFile, signal?: AbortSignal): Promise<void> {
  const isOrdinary = (bytes: number, stored: number) => stored > 4 * READ_BYTES && bytes < 5 * ORDINARY_RATIO * stored;
  await finished(Readable.from(bytesOf(file, signal, isOrdinary)).resume());
}

/** Enough of the file's start to recognise its format, with one character for each byte. */
export async function firstBytes(file: LocalFile): Promise<string> {
  for await (const chunk of bytesOf(file)) return chunk.toString('latin1', 0, SIGNATURE_BYTES);
  return '';
}
