import { openAsBlob } from 'node:fs';
import { BlobReader, ZipReader } from '@zip.js/zip.js';

/** Opens a zip file whose members may be in Deflate64, which Windows uses for large files and Node.js cannot read. */
export async function openDeflate64(path: string): Promise<(offset: number) => AsyncIterable<Uint8Array>> {
  const zip = new ZipReader(new BlobReader(await openAsBlob(path)), { useWebWorkers: false });
  const entries = new Map((await zip.getEntries()).map((entry) => [entry.offset, entry]));
  return async function* (offset) {
    const entry = entries.get(offset);
    if (!entry || entry.directory) throw new Error('its list of members is inconsistent');
    let fail: (error: unknown) => void;
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
      start: (controller) => void (fail = (error) => controller.error(error)),
    });
    entry.getData(writable).catch((error: unknown) => fail(error));
    yield* readable;
  };
}
