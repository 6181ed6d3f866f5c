import type { ObjectState } from '../ledger/state.js';
import type { FileVersion, Selection } from './files.js';
import type { CheckRequest } from './request.js';
import type { ObjectSettings } from './settings.js';

/** An object and its ledger, at one moment. */
export interface Situation<Owner = ObjectSettings> {
  object: Owner;
  state: ObjectState;
  nowMs: number;
}

/** A check that has looked at its source. */
export interface Look extends Situation {
  request: CheckRequest;
  /** False when only the window's names were looked up. */
  listed: boolean;
}

/** All that a check knows when it decides. */
export interface CheckInput extends Look, Selection {
  /** `files`, and those that are left out of it because they are about to be archived, or are not the latest. */
  present: readonly FileVersion[];
  /** `markers`, and those of the dumps that are not the latest. */
  presentMarkers: readonly FileVersion[];
  /** The names of a snapshot's parts that do not belong to the same delivery as its newest part. */
  leftovers: ReadonlySet<string>;
  /** Names in flight, with the tick at which the wait ends. */
  waiting: ReadonlyMap<string, number>;
  /** The MD5s of the files that this check has read, by name. A replay may not know one. */
  hashes?: ReadonlyMap<string, string | undefined>;
}
