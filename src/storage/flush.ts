import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { StreamedBody } from '../core/model/ports.js';
import { SharedRuns } from './promiseCache.js';

const FLUSH_EVERY_BYTES = 16 * 1024 * 1024;

/** Resolves once all of it is on the disk. A large file is flushed while it is written, so that little is left at the end. */
export async function writeFlushed(
  file: FileHandle,
  body: Uint8Array | StreamedBody,
  signal?: AbortSignal,
): Promise<void> {
  let flushing: Promise<void> | undefined;
  let unflushed = 0;
  for await (const chunk of body instanceof Uint8Array ? [body] : body.chunks) {
    signal?.throwIfAborted();
    for (let at = 0; at < chunk.length;) at += (await file.write(chunk, at)).bytesWritten;
    unflushed += chunk.length;
    if (unflushed < FLUSH_EVERY_BYTES) continue;
    await flushing;
    flushing = file.datasync();
    // Its failure surfaces when it is waited for.
    flushing.catch(() => undefined);
    unflushed = 0;
  }
  await flushing;
  await file.datasync();
}

/** Windows and some network file systems cannot flush a directory. */
const CANNOT_FLUSH = ['EISDIR', 'EPERM', 'EINVAL', 'ENOTSUP'];

async function flush(directory: string): Promise<void> {
  try {
    const handle = await open(directory);
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    if (!CANNOT_FLUSH.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

const flushes = new SharedRuns<void>();

/** Makes new names survive a power cut. Files that finish together share one flush of their directory. */
export const flushDirectory = (directory: string): Promise<void> => flushes.next(directory, () => flush(directory));

export async function makeFlushedDirectory(directory: string): Promise<void> {
  const first = await mkdir(directory, { recursive: true });
  if (first === undefined) return;
  for (let made = directory; made.length >= first.length; made = dirname(made)) await flushDirectory(dirname(made));
}
