import type { FileHandle } from 'node:fs/promises';
import type { StreamedBody } from '../core/model/ports.js';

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
