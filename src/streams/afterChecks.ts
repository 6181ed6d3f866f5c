import * as rx from 'rxjs';
import type { Action } from '../core/model/actions.js';
import type { ObjectContext } from '../core/model/objectContext.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { followUp } from '../operators/followUp.js';
import { watchGroups } from './groups/watchGroups.js';
import type { PipelineDeps } from './pipelineDeps.js';
import { TaskScheduler, type Prompt } from './taskScheduler.js';

type FollowUps = Pick<rx.Observer<Trigger>, 'next'>;

function runTasks(
  prompts: rx.Observable<Prompt>,
  context: ObjectContext,
  deps: PipelineDeps,
  followUps: FollowUps,
  landed: rx.Observable<Prompt>,
) {
  const { object } = context;
  const tasks = new TaskScheduler(context, deps.schedulerOf(object));
  const preSteps = tasks.run('preStep', prompts).pipe(
    rx.tap(({ progress }) => {
      if (progress === 'clear') followUps.next(listingCheck(object, 'pre_step'));
    }),
  );
  return rx
    .merge(preSteps, tasks.afterCommit(prompts, landed))
    .pipe(rx.map(({ task, actions }) => ({ object, task, actions })));
}

/**
 * Starts what follows each check: the retry of a failure, the object's tasks, and the checks of its groups. The checks
 * that these ask for go to `followUps`, and their actions join the stream.
 *
 * On completion, retries that are waiting are cancelled and running tasks finish. An error passes through at once.
 */
export const afterChecks = (
  contextOf: (object: ObjectSettings) => ObjectContext,
  deps: PipelineDeps,
  followUps: FollowUps,
  landedOf: (object: ObjectSettings) => rx.Observable<Prompt>,
): rx.MonoTypeOperatorFunction<Action | CheckResult> =>
  rx.connect((outputs) => {
    const results = outputs.pipe(rx.filter((output) => output.type === 'check'));
    const retries = results.pipe(
      followUp(deps.schedulerOf),
      rx.tap((trigger) => followUps.next(trigger)),
      rx.ignoreElements(),
    );
    const prompts = results.pipe(rx.map(({ object, request }) => ({ object, isRetry: request.options.isRetry })));
    const later = prompts.pipe(
      rx.filter(({ object }) => contextOf(object).ports.tasks !== undefined),
      rx.groupBy(({ object }) => object),
      rx.mergeMap((own) => runTasks(own, contextOf(own.key), deps, followUps, landedOf(own.key))),
      rx.connect((outcomes) => {
        const loads = outcomes.pipe(rx.filter(({ task }) => task.failure === 'load_failed'));
        const groups = rx.merge(prompts, loads).pipe(watchGroups((object) => contextOf(object).ports, deps));
        return rx.merge(outcomes.pipe(rx.mergeMap(({ actions }) => actions)), groups);
      }),
    );
    return rx.merge(retries, later, outputs);
  });
