import { listingCheck, type Trigger } from '../model/request.js';
import type { CheckResult } from '../model/result.js';
import { backoffMs } from '../util/backoff.js';

/** The check that a result asks for next. */
export function followUpOf(result: CheckResult): { trigger: Trigger; delayMs: number } | undefined {
  const { object, request, ended, failures } = result;
  switch (ended.ending) {
    case 'deferred':
      return { trigger: { object, kind: 'wait', request, changedMs: ended.changedMs }, delayMs: 0 };
    case 'overtaken':
      return { trigger: listingCheck(object, 'retry', request.options), delayMs: 0 };
    case 'failed':
      // The scheduler that started a single pass has retries of its own.
      return request.options.isSinglePass
        ? undefined
        : { trigger: listingCheck(object, 'retry'), delayMs: backoffMs(failures) };
    default:
      return undefined;
  }
}
