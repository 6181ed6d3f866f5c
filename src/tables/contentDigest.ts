import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { bytesOf } from './read/fileBytes.js';
import type { LocalFile } from './read/rows.js';

/**
 * Of a file's content. That is unpacked, because gzip, zip and workbooks record when they were made. `md5` is that of
 * the landed bytes, if it is known. Only the first `maxBytes` count.
 */
export async function contentDigest(
  landed: LocalFile & { md5?: string },
  content: readonly LocalFile[],
  maxBytes = Infinity,
) {
  const isPacked = content.some(({ path, isGzipped }) => isGzipped === true || path !== landed.path);
  if (!isPacked && landed.md5 !== undefined && maxBytes === Infinity)
    return { md5: landed.md5, size: (await stat(landed.path)).size, isPacked };
  const hash = createHash('md5');
  let size = 0;
  for (const file of content) {
    for await (const chunk of bytesOf(file)) {
      const counted = chunk.subarray(0, maxBytes - size);
      hash.update(counted);
      if ((size += counted.length) >= maxBytes) break;
    }
  }
  return { md5: hash.digest('base64'), size, isPacked };
}
