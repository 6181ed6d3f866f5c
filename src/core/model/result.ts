import { MINUTE_MS, SECOND_MS } from '../util/time.js';
import type { View } from './checkInput.js';
import type { Decision } from './decision.js';
import type { FileVersion } from './files.js';
import { listingCheck, type CheckRequest, type Trigger } from './request.js';
import type { ObjectSettings } from './settings.js';

export type CheckEnding =
  | { ending: 'done' }
  /** Landfall is stopping. */
  | { ending: 'dropped' }
  /** A file changed a moment ago. */
  | { ending: 'deferred'; changedMs: number }
  /** A file changed under the check, or another process got there first. */
  | { ending: 'overtaken' }
  | { ending: 'failed'; message: string };

export interface CheckResult {
  type: 'check';
  object: ObjectSettings;
  request: CheckRequest;
  ended: CheckEnding;
  /** The number of checks in a row that failed, this one included. */
  failures: number;
  /** Set when the check got as far as deciding. `found` is what the source gave, before any filter or hash. */
  decided?: { view: View; decision: Decision; found: readonly FileVersion[] };
}

/** The third run in a row that is abandoned for a changing file counts as a failure. */
export const MAX_ABANDONED_IN_A_ROW = 3;

const FIRST_RETRY_MS = 2 * SECOND_MS;
const LONGEST_RETRY_MS = 5 * MINUTE_MS;

export const retryDelayMs = (failures: number, longestMs = LONGEST_RETRY_MS): number =>
  Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), longestMs);

/** The check that a result asks for next. */
export function followUpOf(result: CheckResult): { trigger: Trigger; delayMs: number } | undefined {
  const { object, request, ended, failures } = result;
  switch (ended.ending) {
    case 'deferred':
      return { trigger: { object, kind: 'wait', request, changedMs: ended.changedMs }, delayMs: 0 };
    case 'overtaken':
      return { trigger: listingCheck(object, 'retry', request.manual), delayMs: 0 };
    case 'failed':
      // The scheduler that started a single pass has retries of its own.
      return request.manual ? undefined : { trigger: listingCheck(object, 'retry'), delayMs: retryDelayMs(failures) };
    default:
      return undefined;
  }
}
