import * as rx from 'rxjs';
import type { Action } from '../core/model/actions.js';
import type { ObjectContext } from '../core/model/objectContext.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { followUp } from '../operators/followUp.js';
import { TaskScheduler } from './taskScheduler.js';

type FollowUps = Pick<rx.Observer<Trigger>, 'next'>;

function runTasks(
  results: rx.Observable<CheckResult>,
  context: ObjectContext,
  scheduler: rx.SchedulerLike,
  followUps: FollowUps,
) {
  const tasks = new TaskScheduler(context, { scheduler, singlePass: false });
  const preSteps = tasks.preStep(results).pipe(
    rx.tap(({ progress }) => {
      if (progress === 'clear') followUps.next(listingCheck(context.object, 'pre_step'));
    }),
  );
  return rx.merge(preSteps, tasks.afterCommit(results)).pipe(rx.mergeMap(({ actions }) => actions));
}

/**
 * Starts what follows each check: the retry of a failure, and the object's tasks. The checks that these ask for go to
 * `followUps`, and the tasks' actions join the stream.
 *
 * On completion, retries that are waiting are cancelled and running tasks finish. An error passes through at once.
 */
export const afterChecks = (
  contextOf: (object: ObjectSettings) => ObjectContext,
  schedulerOf: (object: ObjectSettings) => rx.SchedulerLike,
  followUps: FollowUps,
): rx.MonoTypeOperatorFunction<Action | CheckResult> =>
  rx.connect((outputs) => {
    const results = outputs.pipe(rx.filter((output) => output.type === 'check'));
    const retries = results.pipe(
      followUp(schedulerOf),
      rx.tap((trigger) => followUps.next(trigger)),
      rx.ignoreElements(),
    );
    const taskActions = results.pipe(
      rx.filter(({ object }) => contextOf(object).ports.tasks !== undefined),
      rx.groupBy(({ object }) => object),
      rx.mergeMap((group) => runTasks(group, contextOf(group.key), schedulerOf(group.key), followUps)),
    );
    return rx.merge(retries, taskActions, outputs);
  });
