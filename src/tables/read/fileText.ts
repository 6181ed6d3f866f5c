import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';
import iconv from 'iconv-lite';
import { BYTE_ORDER_MARK_ONLY } from '../../encoding.js';
import { bytesOf } from './fileBytes.js';
import { fileError, suggesting } from './messages.js';
import type { ReadContext } from './readContext.js';
import type { LocalFile } from './rows.js';

const PARQUET = 'PAR1\x15';
export const CTRL_Z = '\x1a';
const PADDING = new RegExp(`${CTRL_Z}[${CTRL_Z}\\r\\n]*$`);
const MAX_PADDING = 512;

export function countLineFeeds(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function countLineBreaks(text: string): number {
  let count = countLineFeeds(text);
  for (let at = text.indexOf('\r'); at >= 0; at = text.indexOf('\r', at + 1)) if (text[at + 1] !== '\n') count++;
  return count;
}

/** Old Windows programs put a Ctrl-Z after the last line. */
export const endsWithLineBreak = (text: string): boolean => /[\r\n]\s*$/.test(text.slice(-100).replaceAll('\x1a', ''));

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

/** A byte order mark comes first, then the setting, then an XML declaration. */
function encodingOf(start: Buffer, configured: string | undefined, isXml: boolean): string {
  // The sniffer knows the encodings of the web, and would take the mark of UTF-32 for that of UTF-16.
  const sniffer = new Sniffer(isXml && !configured ? {} : BYTE_ORDER_MARK_ONLY);
  if (!configured?.endsWith('32')) sniffer.write(start);
  return sniffer.resultType === ResultType.DEFAULT ? (configured ?? 'utf-8') : sniffer.encoding.toLowerCase();
}

/** Returns a function to call with each chunk, and then with no argument. Invalid bytes are an error. */
function strictDecoder(file: LocalFile, encoding: string): (bytes?: Buffer) => string {
  const refuse = (line: number | undefined, hint = 'what the supplier writes, such as windows-1252 or utf-16') =>
    fileError(file, line, `The text is not ${encoding}. Set Encoding to ${hint}.`);
  if (!iconv.encodingExists(encoding)) throw fileError(file, 1, `Its encoding, ${String(encoding)}, is not supported.`);
  const asUtf8 = utf8Decoder();
  const other = encoding === 'utf-8' ? undefined : iconv.getDecoder(encoding);
  let [line, isFirst] = [1, true];
  // Almost any bytes are valid in another encoding, so a wrong setting would garble UTF-8 without an error.
  const seen = { fitsUtf8: true, differs: false };

  return (bytes) => {
    const utf8 = seen.fitsUtf8 ? asUtf8(bytes) : undefined;
    const text = other ? ((bytes ? other.write(bytes) : other.end()) ?? '') : utf8;
    if (text === undefined || (other && text.includes('\ufffd'))) {
      const [before = ''] = (text ?? bytes?.toString().replace(/^\ufffd+/, '') ?? '').split('\ufffd');
      throw suggesting(refuse(line + countLineBreaks(before)), {
        settings: { Encoding: other ? 'utf-8' : 'windows-1252' },
      });
    }
    if (isFirst && text.slice(0, 4).includes('\0'))
      throw suggesting(refuse(undefined), { settings: { Encoding: 'utf-16' } });
    seen.fitsUtf8 = utf8 !== undefined && !(other && utf8.includes('\0'));
    seen.differs ||= text !== utf8;
    if (!bytes && seen.fitsUtf8 && seen.differs)
      throw suggesting(refuse(undefined, 'utf-8, which is its actual encoding'), { settings: { Encoding: 'utf-8' } });
    isFirst = false;
    line += countLineBreaks(text);
    return text;
  };
}

/** Yields the file's text in chunks, without a byte order mark. `onEncoding` is called before the first. */
export async function* textOf(
  { settings, duck }: Pick<ReadContext, 'settings' | 'duck'>,
  file: LocalFile,
  { isXml = false, onEncoding }: { isXml?: boolean; onEncoding?: (encoding: string) => void } = {},
): AsyncGenerator<string> {
  let decode: ReturnType<typeof strictDecoder> | undefined;
  let held = '';
  for await (const bytes of bytesOf(file, duck.signal)) {
    if (!decode) {
      if (bytes.toString('latin1', 0, PARQUET.length) === PARQUET)
        throw suggesting(fileError(file, undefined, 'It is a Parquet file. Set FileType: parquet.'), {
          settings: { FileType: 'parquet' },
        });
      const encoding = encodingOf(bytes, settings.encoding, isXml);
      onEncoding?.(encoding);
      decode = strictDecoder(file, encoding);
    }
    // Old programs end a file with Ctrl-Z, or fill its last block with it.
    const text = held + decode(bytes);
    held = PADDING.exec(text.slice(-MAX_PADDING))?.[0] ?? '';
    yield text.slice(0, text.length - held.length);
  }
  if (decode) yield held.replaceAll(CTRL_Z, '') + decode();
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
