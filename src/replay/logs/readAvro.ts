import avro from 'avsc';
import { parseEventTime } from '../../core/events/events.js';
import { parseMessage } from '../../core/events/message.js';
import { describeError, LandfallError } from '../../core/util/errors.js';
import type { LogRecord } from '../records.js';
import { decodeStream } from './decodeStream.js';
import type { Bytes, LogListener } from './logListener.js';
import { recordsOfMessage } from './recordsOf.js';

const US_TIME = /^(\d\d?)\/(\d\d?)\/(\d{4}) (\d\d?)(:\d\d:\d\d)(?:\s([AP])M)?$/;

/** Capture writes `3/2/2026 6:00:05 AM`: UTC, month first. */
function parseEnqueuedTime(text: string): number | undefined {
  const [, month = '', day = '', year, hour, rest = '', half] = US_TIME.exec(text) ?? [];
  if (year === undefined) return parseEventTime(text);
  const hours = half ? (Number(hour) % 12) + (half === 'P' ? 12 : 0) : Number(hour);
  const two = (digits: string | number) => String(digits).padStart(2, '0');
  return parseEventTime(`${year}-${two(month)}-${two(day)}T${two(hours)}${rest}`);
}

function readRecord(record: unknown, listener: LogListener): LogRecord[] {
  const number = ++listener.line;
  const onProblem = (message: string) => listener.onProblem(`record ${number}: ${message}`);
  const { Body: body, EnqueuedTimeUtc: enqueued } = record as { Body?: unknown; EnqueuedTimeUtc?: unknown };
  const arrivedMs = typeof enqueued === 'string' ? parseEnqueuedTime(enqueued) : undefined;
  const message = body instanceof Uint8Array ? parseMessage(body) : { problem: 'it has no Body' };
  const isUntimed = 'json' in message && arrivedMs === undefined;
  const timed = isUntimed ? { problem: 'its EnqueuedTimeUtc is not a time' } : message;
  return recordsOfMessage(timed, arrivedMs, { onProblem, onIgnored: listener.onIgnored });
}

let compiled: { schema: string; type: avro.Type } | undefined;

/** Every file of a capture has the same schema, and compiling it costs more than reading a small file. */
function parseHook(parsed: avro.Schema): avro.Type {
  const schema = JSON.stringify(parsed);
  if (compiled?.schema !== schema) compiled = { schema, type: avro.Type.forSchema(parsed) };
  if (!('fields' in compiled.type && (compiled.type as avro.types.RecordType).fields.some(isBody))) {
    throw new LandfallError('its records have no Body, so Event Hubs Capture did not write it');
  }
  return compiled.type;
}

const isBody = (field: { name: string }) => field.name === 'Body';

interface Tap {
  buf: Buffer;
  pos: number;
  readLong(): number;
}

const internalsOf = (decoder: avro.streams.BlockDecoder) =>
  decoder as unknown as { _syncMarker: Buffer | null; _tap: Tap; _blockTap: Tap };

/** The decoder reads a little past the end of a chunk before it waits for the next. */
const SPARE_READS = 1000;

/**
 * The decoder trusts a corrupt count of map entries, and would keep reading almost forever. Each number takes at least
 * one byte, so a buffer cannot hold more numbers than its length.
 */
function boundReads(tap: Tap): void {
  const readLong = tap.readLong.bind(tap);
  let buffer: Buffer | undefined;
  let readsLeft = 0;
  tap.readLong = () => {
    if (buffer !== tap.buf) readsLeft = (buffer = tap.buf).length + SPARE_READS;
    if (readsLeft-- < 0) throw new LandfallError('the Avro file is damaged');
    return readLong();
  };
}

/** The decoder ends silently when a file stops inside a block, and has no public API to detect that. */
function hasLeftovers(decoder: avro.streams.BlockDecoder): boolean {
  const state = internalsOf(decoder);
  return state._syncMarker === null || state._tap.pos !== state._tap.buf.length;
}

/** The records of a file of Event Hubs Capture, a chunk at a time. */
export async function* readAvro(bytes: Bytes, listener: LogListener): AsyncGenerator<LogRecord[]> {
  const decoder = new avro.streams.BlockDecoder({ parseHook });
  boundReads(internalsOf(decoder)._tap);
  boundReads(internalsOf(decoder)._blockTap);
  const explain = (error: unknown) => new LandfallError(`cannot read this Avro file: ${describeError(error)}`);
  try {
    for await (const records of decodeStream<unknown>(decoder, bytes, explain))
      yield records.flatMap((record) => readRecord(record, listener));
    if (hasLeftovers(decoder)) listener.onProblem('the Avro file is truncated or damaged', listener.line + 1);
  } catch (error) {
    listener.onProblem(describeError(error), listener.line + 1);
  }
}
