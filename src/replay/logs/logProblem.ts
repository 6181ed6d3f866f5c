// In a file of its own, so that the library's declarations do not import those of zod.

/** A part of a log that could not be read. */
export interface LogProblem {
  file: string;
  /** In an Avro file, the record's number. */
  line: number;
  message: string;
}
