import * as rx from 'rxjs';
import type { BlobEvent } from '../core/events/events.js';
import type { Message } from '../core/events/message.js';
import { Planner } from '../core/freshness/checkScheduler.js';
import type { Action } from '../core/model/actions.js';
import { absorb, type Trigger } from '../core/model/request.js';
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
import { laneOf, type Lane } from './objectContext.js';
import type { Surroundings } from './pipelineDeps.js';
import { chores } from './tasks.js';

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
  around: Surroundings,
  planner = new Planner(around.owns),
): rx.Observable<Action | CheckResult> {
  return new rx.Observable((output) => {
    const forChecks = { ...around, onAction: (action: Action) => output.next(action) };
    const check = sharedSteps(checkSteps);
    const choreLanes = new Map<ObjectSettings, Lane>();
    const askedAgain = new rx.Subject<Trigger>();

    const perObject = (triggers: rx.GroupedObservable<ObjectSettings, Trigger>) => {
      const object = triggers.key;
      const lane = laneOf(object, around.portsOf(object));
      if (lane.chores) choreLanes.set(object, lane);
      const admitted = limit<Check>(around.gate, object.connection);
      return triggers.pipe(
        quietWindow(object, around.schedulerOf(object)),
        coalesceMap(absorb, (request) => admitted(check(new Check(lane, request, forChecks)))),
      );
    };

    const afterwards = (results: rx.Observable<CheckResult>) =>
      rx
        .merge(
          results.pipe(followUp(around.schedulerOf)),
          results.pipe(chores(choreLanes, forChecks, around.schedulerOf)),
        )
        .pipe(
          rx.tap((trigger) => askedAgain.next(trigger)),
          rx.ignoreElements(),
        );

    const events = inputs.messages.pipe(
      decode(around.onUndecoded),
      rx.mergeWith(inputs.events ?? rx.EMPTY),
      route(around.router, around.onRouted),
    );
    const due = inputs.ticks.pipe(flatten((nowMs) => planner.due(nowMs)));
    return rx
      .merge(askedAgain, events, due, inputs.requests)
      .pipe(
        rx.takeUntil(inputs.stop),
        rx.groupBy((trigger) => trigger.object),
        rx.mergeMap(perObject),
        rx.map((ended) => ended.close()),
        rx.tap((result) => planner.note(result)),
        rx.connect((results) => rx.merge(afterwards(results), results)),
      )
      .subscribe(output);
  });
}
