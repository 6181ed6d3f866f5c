import * as rx from 'rxjs';
import type { BlobEvent } from '../core/events/events.js';
import type { Message } from '../core/events/message.js';
import { CheckScheduler } from '../core/freshness/checkScheduler.js';
import type { Action } from '../core/model/actions.js';
import { mergeRequests, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { decode } from '../operators/decode.js';
import { flatten } from '../operators/flatten.js';
import { followUp } from '../operators/followUp.js';
import { coalesceMap } from '../operators/generic/coalesceMap.js';
import { limit } from '../operators/generic/limit.js';
import { quietWindow } from '../operators/quietWindow.js';
import { route } from '../operators/route.js';
import { sharedSteps } from '../operators/sharedSteps.js';
import { step } from '../operators/step.js';
import { Check } from './check.js';
import { contextOf, type ObjectContext } from './objectContext.js';
import type { PipelineDeps } from './pipelineDeps.js';
import { tasks } from './tasks.js';

export interface Inputs {
  messages: rx.Observable<Message>;
  /** Events that their source had to decode itself, as a replay does to set its clock. */
  events?: rx.Observable<BlobEvent>;
  ticks: rx.Observable<number>;
  /** Checks that no event asked for: start-up, reconciling, a partition gained, a person. */
  requests: rx.Observable<Trigger>;
  /** Emits once. Running checks end, nothing new begins, and the pipeline completes. */
  stop: rx.Observable<unknown>;
}

const fail = (check: Check, error: unknown) => check.fail(error);
const stage = (work: (check: Check) => Promise<void> | void) =>
  step((check) => (check.ended ? undefined : work(check)), fail);

const checkSteps = rx.pipe(
  stage((check) => check.inspect()),
  stage((check) => check.filter()),
  stage((check) => check.order()),
  stage((check) => check.hash()),
  stage((check) => check.decide()),
  stage((check) => check.pull()),
  stage((check) => check.report()),
  step((check) => check.reportUnreachable(), fail),
);

/** The whole flow. The live processor, a single pass, a replay and the fault simulation differ only in what they pass in. */
export function pipeline(
  inputs: Inputs,
  deps: PipelineDeps,
  checkScheduler = new CheckScheduler(deps.owns),
): rx.Observable<Action | CheckResult> {
  return new rx.Observable((output) => {
    const forChecks = { ...deps, onAction: (action: Action) => output.next(action) };
    const check = sharedSteps(checkSteps);
    const taskContexts = new Map<ObjectSettings, ObjectContext>();
    const askedAgain = new rx.Subject<Trigger>();

    const perObject = (triggers: rx.GroupedObservable<ObjectSettings, Trigger>) => {
      const object = triggers.key;
      const context = contextOf(object, deps.portsOf(object));
      if (context.tasks) taskContexts.set(object, context);
      const admitted = limit<Check>(deps.semaphore, object.connection);
      return triggers.pipe(
        quietWindow(object, deps.schedulerOf(object)),
        coalesceMap(mergeRequests, (request) => admitted(check(new Check(context, request, forChecks)))),
      );
    };

    const afterwards = (results: rx.Observable<CheckResult>) =>
      rx
        .merge(results.pipe(followUp(deps.schedulerOf)), results.pipe(tasks(taskContexts, forChecks, deps.schedulerOf)))
        .pipe(
          rx.tap((trigger) => askedAgain.next(trigger)),
          rx.ignoreElements(),
        );

    const events = inputs.messages.pipe(
      decode(deps.onUndecoded),
      rx.mergeWith(inputs.events ?? rx.EMPTY),
      route(deps.router, deps.onRouted),
    );
    const due = inputs.ticks.pipe(flatten((nowMs) => checkScheduler.due(nowMs)));
    return rx
      .merge(askedAgain, events, due, inputs.requests)
      .pipe(
        rx.takeUntil(inputs.stop),
        rx.groupBy((trigger) => trigger.object),
        rx.mergeMap(perObject),
        rx.map((ended) => ended.close()),
        rx.tap((result) => checkScheduler.note(result)),
        rx.connect((results) => rx.merge(afterwards(results), results)),
      )
      .subscribe(output);
  });
}
