import type { LandedFile, Loaded } from '../ledger/facts.js';
import { LandfallError } from '../util/errors.js';

/** A fault that trying again will not mend: of a file, of the settings, or of the table. */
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
  /** Asked again for the same `once`, it gives the same answer and writes nothing. */
  load(request: LoadRequest): Promise<Loaded>;
}
