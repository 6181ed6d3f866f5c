// The library's declarations import this file, so it must not lead to those of zod.

/** A part of a log that could not be read. */
export interface LogProblem {
  file: string;
  /** In an Avro file, the record's number. */
  line: number;
  message: string;
}

export interface ReadOptions {
  /** Holds every record in memory. */
  sort?: boolean;
  onProblem: (problem: LogProblem) => void;
  onWarning: (message: string) => void;
  onIgnored: (reason: string) => void;
}

/** Hears of what in one log gives no record, and says where it is. Its reader keeps `line` up to date. */
export function listenerFor(file: string, { onProblem, onWarning, onIgnored }: ReadOptions) {
  const listener = {
    line: 0,
    onProblem: (message: string, line?: number): void => onProblem({ file, line: line ?? listener.line, message }),
    onWarning: (message: string) => onWarning(`${file}: ${message}`),
    onIgnored,
  };
  return listener;
}

export type LogListener = ReturnType<typeof listenerFor>;

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
