import * as rx from 'rxjs';
import type { CheckScheduler } from '../core/freshness/checkScheduler.js';
import type { Action } from '../core/model/actions.js';
import type { ObjectContext } from '../core/model/objectContext.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import { followUp } from '../operators/followUp.js';
import { TaskScheduler } from './taskScheduler.js';

/**
 * Starts what follows each of an object's checks: it schedules the next one, retries a failure, and runs the tasks.
 * The checks that these ask for go to `followUps`, and the tasks' actions join the stream.
 *
 * On completion, retries that are waiting are cancelled and running tasks finish. An error passes through at once.
 */
export const afterChecks = (
  context: ObjectContext,
  scheduler: rx.SchedulerLike,
  checkScheduler: CheckScheduler,
  followUps: Pick<rx.Observer<Trigger>, 'next'>,
): rx.MonoTypeOperatorFunction<Action | CheckResult> =>
  rx.connect((outputs) => {
    const results = outputs.pipe(rx.filter((output) => output.type === 'check'));
    const retries = results.pipe(
      rx.tap((result) => checkScheduler.note(result)),
      followUp(scheduler),
      rx.tap((trigger) => followUps.next(trigger)),
      rx.ignoreElements(),
    );
    const tasks = new TaskScheduler(context, { scheduler, singlePass: false });
    const preSteps = tasks.preStep(results).pipe(
      rx.tap(({ progress }) => {
        if (progress === 'clear') followUps.next(listingCheck(context.object, 'pre_step'));
      }),
    );
    const taskActions = rx.merge(preSteps, tasks.afterCommit(results)).pipe(rx.mergeMap(({ actions }) => actions));
    return rx.merge(retries, taskActions, outputs);
  });
