import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { describeError } from '../../core/util/errors.js';
import { fileError } from './messages.js';
import type { LocalFile } from './rows.js';

export const MAX_UNPACKED_BYTES = 20e9;
/** Small enough that parsing one chunk does not block the event loop. */
const CHUNK_BYTES = 64 * 1024;
/** Larger, because each read waits for another thread. */
const READ_BYTES = 4 * CHUNK_BYTES;
const SIGNATURE_BYTES = 16;

/** Yields the file's bytes, decompressed if it is marked as gzipped. */
export async function* bytesOf(file: LocalFile, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const stored = createReadStream(file.path, { highWaterMark: READ_BYTES });
  const stream = file.isGzipped ? pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined) : stored;
  let size = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      signal?.throwIfAborted();
      size += chunk.length;
      if (size > MAX_UNPACKED_BYTES && file.isGzipped)
        throw fileError(
          file,
          undefined,
          `It decompresses to more than ${MAX_UNPACKED_BYTES / 1e9} GB, which is the limit.`,
        );
      for (let at = 0; at < chunk.length; at += CHUNK_BYTES) yield chunk.subarray(at, at + CHUNK_BYTES);
    }
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error;
    throw fileError(file, undefined, `It cannot be decompressed as gzip: ${describeError(error)}.`);
  }
}

/** Enough of the file's start to recognise its format, with one character for each byte. */
export async function firstBytes(file: LocalFile): Promise<string> {
  for await (const chunk of bytesOf(file)) return chunk.toString('latin1', 0, SIGNATURE_BYTES);
  return '';
}
