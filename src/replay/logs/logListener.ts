/** Hears of what in one log gives no record. `line` counts from 1; in an Avro file it is the record's number. */
export interface LogListener {
  ignored: (reason: string) => void;
  problem: (line: number, message: string) => void;
  warning: (message: string) => void;
}

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
