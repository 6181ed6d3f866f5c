import { createHash } from 'node:crypto';
import type { FileStore } from '../core/model/ports.js';
import { hasStoreCode } from '../core/util/errors.js';

export async function collect(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  for await (const chunk of chunks) parts.push(Buffer.from(chunk));
  return Buffer.concat(parts);
}

/** For the `catch` of a read: a file that does not exist gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if (!hasStoreCode(error, 'not_found')) throw error;
}

/** For a write on the condition that the file does not exist. */
export async function wasCreated(write: Promise<void>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (!hasStoreCode(error, 'changed')) throw error;
    return false;
  }
}

/** For Landfall's own small files. */
export const readIfThere = (store: FileStore, path: string): Promise<Buffer | undefined> =>
  collect(store.read(path)).catch(unlessMissing);

/** In base64, as in Content-MD5. */
export async function md5Of(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<string> {
  const hash = createHash('md5');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('base64');
}
