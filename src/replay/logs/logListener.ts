import type { LogRecord } from '../records.js';

/** Receives the contents of one log. `line` counts from 1; in an Avro file it is the record's number. */
export interface LogListener {
  record: (record: LogRecord) => void;
  ignored: (reason: string) => void;
  problem: (line: number, message: string) => void;
  warning: (message: string) => void;
}

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
