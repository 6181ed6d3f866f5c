import * as rx from 'rxjs';
import type { Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import { followUpOf } from '../core/policy/followUp.js';

/**
 * Emits the check that one object's result asks for, after its back-off. A later result cancels a retry that is still
 * waiting. Completion and errors pass through at once, and cancel it too.
 */
export const followUp = (scheduler: rx.SchedulerLike): rx.OperatorFunction<CheckResult, Trigger> =>
  rx.pipe(
    rx.map(followUpOf),
    rx.endWith(undefined),
    rx.switchMap((next) => {
      if (!next) return rx.EMPTY;
      return next.delayMs === 0 ? [next.trigger] : rx.timer(next.delayMs, scheduler).pipe(rx.map(() => next.trigger));
    }),
  );
