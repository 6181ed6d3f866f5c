import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import iconv from 'iconv-lite';
import { describeError } from '../../core/util/errors.js';
import { fileError } from './messages.js';
import type { LocalFile } from './rows.js';

/** Small enough that parsing one chunk does not block the event loop. */
const CHUNK_BYTES = 64 * 1024;
const MAX_DECOMPRESSED_BYTES = 20e9;

const NOT_TEXT: [RegExp, string][] = [
  [/^504b0304/, 'It is a zip archive or an Excel workbook. Ask the supplier for plain or gzipped text.'],
  [/^d0cf11e0/, 'It is an Excel workbook. Ask the supplier for CSV.'],
  [/^5041523115/, 'It is a Parquet file. Set FileType: parquet.'],
  [/^1f8b/, 'It is compressed with gzip, but its name does not end in .gz.'],
];

export const isGzipped = ({ name }: LocalFile): boolean => /\.gz$/i.test(name);

export const countLineBreaks = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;

async function* bytesOf(file: LocalFile, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const stored = createReadStream(file.path, { highWaterMark: CHUNK_BYTES });
  const stream = isGzipped(file) ? pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined) : stored;
  let size = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      signal?.throwIfAborted();
      const [, kind] = (size === 0 && NOT_TEXT.find(([start]) => start.test(chunk.toString('hex', 0, 5)))) || [];
      if (kind) throw fileError(file, undefined, kind);
      size += chunk.length;
      if (size > MAX_DECOMPRESSED_BYTES && stream !== stored)
        throw fileError(
          file,
          undefined,
          `It decompresses to more than ${MAX_DECOMPRESSED_BYTES / 1e9} GB, which is the limit.`,
        );
      yield chunk;
    }
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error;
    throw fileError(file, undefined, `It cannot be decompressed as gzip: ${describeError(error)}.`);
  }
}

/** Call the decoder with each chunk, then with no argument at the end. It returns undefined for invalid UTF-8. */
function utf8Decoder(): (bytes?: Buffer) => string | undefined {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      return undefined;
    }
  };
}

/** Yields the file's text in chunks, without a byte order mark. Bytes that are invalid in the encoding are an error. */
export async function* textOf(file: LocalFile, encoding: string, signal?: AbortSignal): AsyncGenerator<string> {
  const asUtf8 = utf8Decoder();
  const other = encoding === 'utf-8' ? undefined : iconv.getDecoder(encoding);
  const isWide = /^(utf.?(16|32)|ucs)/.test(encoding);
  const refuse = (line: number | undefined, hint: string) =>
    fileError(file, line, `The text is not ${encoding}. Set Encoding to ${hint}.`);
  let line = 1;
  // Almost any bytes are valid in a single-byte encoding, but non-ASCII bytes that are valid UTF-8 are really UTF-8.
  const seen = { fitsUtf8: true, isAscii: true };

  function decode(bytes?: Buffer): string {
    const utf8 = seen.fitsUtf8 ? asUtf8(bytes) : undefined;
    seen.fitsUtf8 = utf8 !== undefined;
    if (other && bytes) seen.isAscii &&= isAscii(bytes);
    const text = other ? ((bytes ? other.write(bytes) : other.end()) ?? '') : utf8;
    if (text === undefined || (other && text.includes('\ufffd'))) {
      const [before = ''] = (text ?? bytes?.toString().replace(/^\ufffd+/, '') ?? '').split('\ufffd');
      throw refuse(line + countLineBreaks(before), 'what the supplier writes, such as utf-8 or windows-1252');
    }
    line += countLineBreaks(text);
    return text;
  }

  let isFirst = true;
  for await (const bytes of bytesOf(file, signal)) {
    const looksWide = isFirst && /^(fffe|feff|(..)?00..00|(..)?00$)/.test(bytes.toString('hex', 0, 4));
    if (looksWide && !isWide) throw refuse(undefined, 'utf-16');
    if (isFirst && isWide && !looksWide && !bytes.includes(0)) throw refuse(undefined, 'utf-8 or windows-1252');
    isFirst = false;
    yield decode(bytes);
  }
  yield decode();
  if (!isWide && seen.fitsUtf8 && !seen.isAscii) throw refuse(undefined, 'utf-8, which is its actual encoding');
}

/** The start of a file's text: at least `length` characters, or the whole text if it is shorter. */
export async function startOf(text: AsyncIterable<string>, length: number) {
  let start = '';
  for await (const chunk of text) {
    start += chunk;
    if (start.length >= length) return { start, isComplete: false };
  }
  return { start, isComplete: true };
}
