import type { EntryCause } from '../model/request.js';
import type { Entry } from './facts.js';
import type { ObjectState } from './state.js';

export interface Ledger {
  /** As of the last read or write. */
  readonly state: ObjectState;
  catchUp(): Promise<void>;
  /**
   * Writes the entry that `draft` makes from the current state. When another writer takes that number first,
   * it catches up and asks again. Says whether an entry was written.
   */
  append(draft: (state: ObjectState) => Entry | undefined): Promise<boolean>;
  entriesAfter(entry: number): AsyncIterable<Entry>;
  /** This process's entries since the last call, even one whose write seemed to fail. With `cause`, only those. */
  takeWritten(cause?: EntryCause): Entry[];
}

/** A ledger that keeps its entries, so that they can be read with a cursor. */
export interface PersistentLedger extends Ledger {
  entry(entry: number): Promise<Entry>;
}
