import { createGunzip } from 'node:zlib';
import { LandfallError, describeError } from '../../core/util/errors.js';
import { markedEncoding } from '../../encoding.js';
import type { LogRecord } from '../records.js';
import { decodeStream } from './decodeStream.js';
import type { Bytes, LogListener } from './logListener.js';
import { readJson } from './readJson.js';

const HEAD_BYTES = 16;

/** Returns the first bytes as text, and a stream that still includes them. */
async function peek(bytes: Bytes): Promise<{ head: string; whole: Bytes }> {
  const rest = Symbol.asyncIterator in bytes ? bytes[Symbol.asyncIterator]() : bytes[Symbol.iterator]();
  const taken: Uint8Array[] = [];
  let head = '';
  while (head.length < HEAD_BYTES) {
    const next = await rest.next();
    if (next.done) break;
    taken.push(next.value);
    head += String.fromCharCode(...next.value.subarray(0, HEAD_BYTES - head.length));
  }
  async function* whole() {
    try {
      yield* taken;
      for (let next = await rest.next(); !next.done; next = await rest.next()) yield next.value;
    } finally {
      await rest.return?.();
    }
  }
  return { head, whole: whole() };
}

async function* gunzip(bytes: Bytes): AsyncGenerator<Uint8Array> {
  const explain = (error: unknown) =>
    new LandfallError(`the gzip file is truncated or damaged (${describeError(error)})`);
  for await (const chunks of decodeStream<Uint8Array>(createGunzip(), bytes, explain)) yield* chunks;
}

/**
 * One log's records in its own order, in batches that are never empty. It detects the format from the content, because
 * standard input and rotated logs have no useful extension.
 */
export async function* readLog(bytes: Bytes, listener: LogListener): AsyncGenerator<LogRecord[], void> {
  try {
    let { head, whole } = await peek(bytes);
    if (head.startsWith('\x1f\x8b')) ({ head, whole } = await peek(gunzip(whole)));
    const encoding = markedEncoding(Buffer.from(head, 'latin1'));
    const avro = head.startsWith('Obj\x01') ? await import('./readAvro.js') : undefined;
    if (!avro && new TextDecoder(encoding).decode(Buffer.from(head, 'latin1')).includes('\0'))
      throw new LandfallError('the file is not gzip, Avro, or JSON in UTF-8 or with a byte order mark');
    const batches = avro ? avro.readAvro(whole, listener) : readJson(whole, encoding, listener);
    for await (const batch of batches) if (batch.length > 0) yield batch;
  } catch (error) {
    listener.onProblem(describeError(error), 1);
  }
}
