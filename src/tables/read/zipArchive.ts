import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import yauzl from 'yauzl';
import { LoadError } from '../../core/model/loads.js';
import { describeError } from '../../core/util/errors.js';
import { fileError } from './messages.js';
import type { LocalFile } from './rows.js';

export const MAX_MEMBERS = 20_000;
export const TOO_MANY_MEMBERS = `It has more than ${MAX_MEMBERS} members, which is the limit.`;

export interface ZipMember {
  /** Its path in the archive. It is never used as a path on disk. */
  name: string;
  /** Unpacked. Reading fails as soon as the member turns out larger. */
  size: number;
  /** `file` is what an error is about. */
  read(file: LocalFile): AsyncGenerator<Buffer>;
}

const DEFLATE = 8;
const DEFLATE64 = 9;
/** Large, because each chunk waits for another thread. */
const CHUNK_BYTES = 128 * 1024;
const METHODS: Record<number, string> = { 12: 'bzip2', 14: 'LZMA', 93: 'Zstandard', 95: 'XZ' };

/** An error of the disk or an abort says nothing about the file. */
function damaged(file: LocalFile, error: unknown): unknown {
  if (error instanceof LoadError || (error as NodeJS.ErrnoException).syscall) return error;
  const [cause = ''] = describeError(error).split('. ');
  return fileError(file, undefined, `It cannot be unpacked, so it is damaged or cut off: ${cause.replace(/\.$/, '')}.`);
}

/** macOS and Linux write UTF-8 without the flag that says so. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: yauzl.Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? 0x800 : 0);
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false).replace(/^(\.?\/)+/, '');
}

async function* checkedBytes(
  open: () => Promise<AsyncIterable<Uint8Array>>,
  entry: yauzl.Entry,
  file: LocalFile,
): AsyncGenerator<Buffer> {
  if (entry.isEncrypted())
    throw fileError(
      file,
      undefined,
      'It is encrypted with a password. Ask the supplier to use PGP, or set ConvertScript.',
    );
  if (!entry.canDecodeFileData() && entry.compressionMethod !== DEFLATE64) {
    const method = METHODS[entry.compressionMethod] ?? `the method ${entry.compressionMethod}`;
    throw fileError(file, undefined, `It is compressed with ${method}. Ask the supplier to use Deflate.`);
  }
  try {
    let [checksum, size] = [0, 0];
    for await (const chunk of await open()) {
      if ((size += chunk.length) > entry.uncompressedSize) throw new Error('it has more bytes than it says');
      checksum = crc32(chunk, checksum);
      yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    }
    if (checksum !== entry.crc32) throw new Error('its CRC checksum does not match');
  } catch (error) {
    throw damaged(file, error);
  }
}

/** yauzl's own stream throws outside any handler if it is closed while its read waits for another's. */
async function readEntry(zip: yauzl.ZipFile, entry: yauzl.Entry, path: string): Promise<Readable> {
  const { fileDataStart: start } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  if (entry.compressedSize === 0) return Readable.from([]);
  const stored = createReadStream(path, { start, end: start + entry.compressedSize - 1, highWaterMark: CHUNK_BYTES });
  if (entry.compressionMethod !== DEFLATE) return stored;
  return pipeline(stored, createInflateRaw({ chunkSize: CHUNK_BYTES }), () => undefined);
}

/** Opens a zip file, which may be a workbook, for the duration of `use`. Folders are not members. */
export async function withZip<T>(file: LocalFile, use: (members: ZipMember[]) => Promise<T>): Promise<T> {
  const refuse = (error: unknown) => {
    throw damaged(file, error);
  };
  const zip = await yauzl.openPromise(file.path, { autoClose: false, decodeStrings: false }).catch(refuse);
  let deflate64: Promise<(offset: number) => AsyncIterable<Uint8Array>> | undefined;
  async function open(entry: yauzl.Entry): Promise<AsyncIterable<Uint8Array>> {
    if (entry.compressionMethod !== DEFLATE64) return readEntry(zip, entry, file.path);
    deflate64 ??= import('./deflate64.js').then(({ openDeflate64 }) => openDeflate64(file.path));
    return (await deflate64)(entry.relativeOffsetOfLocalHeader);
  }
  async function list(): Promise<ZipMember[]> {
    if (zip.entryCount > MAX_MEMBERS) throw fileError(file, undefined, TOO_MANY_MEMBERS);
    const members: ZipMember[] = [];
    for await (const entry of zip.eachEntry()) {
      const name = nameOf(entry);
      if (name !== '' && !name.endsWith('/'))
        members.push({
          name,
          size: entry.uncompressedSize,
          read: (subject) => checkedBytes(() => open(entry), entry, subject),
        });
    }
    return members;
  }
  try {
    return await use(await list().catch(refuse));
  } finally {
    zip.close();
  }
}
