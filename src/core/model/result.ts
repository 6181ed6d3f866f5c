import type { CheckInput } from './checkInput.js';
import type { Decision } from './decision.js';
import type { FileVersion } from './files.js';
import type { CheckRequest } from './request.js';
import type { ObjectSettings } from './settings.js';

export type CheckEnding =
  | { ending: 'done' }
  /** Landfall is stopping. */
  | { ending: 'dropped' }
  /** A file changed a moment ago. */
  | { ending: 'deferred'; changedMs: number }
  /** A file changed during the check, or another process wrote to the ledger first. */
  | { ending: 'overtaken' }
  | { ending: 'failed'; message: string; cause?: string };

export interface CheckResult {
  type: 'check';
  object: ObjectSettings;
  request: CheckRequest;
  ended: CheckEnding;
  /** The number of checks in a row that failed, this one included. */
  failures: number;
  /** Set when the check got as far as deciding. `found` is what the source gave, before any filter or hash. */
  decided?: { input: CheckInput; decision: Decision; found: readonly FileVersion[] };
}

/** Whether another check is about to go on with its request. */
export const goesOn = ({ ended: { ending } }: CheckResult): boolean => ending === 'overtaken' || ending === 'deferred';
