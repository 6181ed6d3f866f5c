import { BoundedCache } from '../core/util/boundedCache.js';

// The small files that this process has just landed, so that their loads need not download them again. They are known
// by their MD5, so no other bytes can be mistaken for them.

const landed = new BoundedCache<Buffer>(16 * 1024 * 1024);

export function keepLandedBytes(path: string, md5: string, bytes: Buffer): void {
  // A small buffer keeps its whole pool alive.
  landed.set(md5 + path, bytes, bytes.buffer.byteLength);
}

/** Only the first try of a load gets them. Later ones read what bronze has by then. */
export const takeLandedBytes = (path: string, md5: string | undefined): Buffer | undefined =>
  md5 === undefined ? undefined : landed.take(md5 + path);
