import type { LandedFile, Loaded } from '../ledger/facts.js';
import { LandfallError } from '../util/errors.js';

/** A fault that a retry will not fix: in a file, in the settings, or in the table. */
export class LoadError extends LandfallError {
  override name = 'LoadError';

  constructor(
    message: string,
    /** The name of the file at fault, where it is one file. */
    readonly file?: string,
  ) {
    super(message);
  }
}

export interface LoadRequest {
  /** In order. */
  files: readonly LandedFile[];
  /** The Delta `txn`. A table that has this version of this application, or a later one, is left as it is. */
  once: { appId: string; version: number };
  signal?: AbortSignal;
}

/** One object's table. */
export interface TableLoader {
  /** A repeated call with the same `once` gives the same result and writes nothing. */
  load(request: LoadRequest): Promise<Loaded>;
}
