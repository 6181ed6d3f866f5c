import * as rx from 'rxjs';
import type { CheckScheduler } from '../core/freshness/checkScheduler.js';
import type { Trigger } from '../core/model/request.js';

/** On each tick, emits a trigger for every object whose check is due. Completion and errors pass through. */
export const dueChecks = (scheduler: CheckScheduler): rx.OperatorFunction<number, Trigger> =>
  rx.mergeMap((nowMs) => scheduler.due(nowMs));
