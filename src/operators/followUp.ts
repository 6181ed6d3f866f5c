import { Observable, type OperatorFunction, type SchedulerLike, type Subscription } from 'rxjs';
import type { Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { followUpOf } from '../core/policy/followUp.js';

/**
 * Emits the check that a result asks for, after its back-off. An object's later result cancels a retry that is still
 * waiting. Completion and errors pass through at once, and cancel all retries.
 */
export function followUp(
  schedulerOf: (object: ObjectSettings) => SchedulerLike,
): OperatorFunction<CheckResult, Trigger> {
  return (results) =>
    new Observable((subscriber) => {
      const retries = new Map<ObjectSettings, Subscription>();
      subscriber.add(() => retries.forEach((retry) => retry.unsubscribe()));
      const next = (result: CheckResult) => {
        const { object } = result;
        retries.get(object)?.unsubscribe();
        const asked = followUpOf(result);
        if (!asked) return;
        const emit = () => subscriber.next(asked.trigger);
        if (asked.delayMs === 0) emit();
        else retries.set(object, schedulerOf(object).schedule(emit, asked.delayMs));
      };
      return results.subscribe({
        next,
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      });
    });
}
