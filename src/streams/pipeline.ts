import * as rx from 'rxjs';
import { CheckScheduler } from '../core/freshness/checkScheduler.js';
import type { Action } from '../core/model/actions.js';
import { ObjectContext } from '../core/model/objectContext.js';
import { mergeRequests, type CheckRequest, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { memoize } from '../core/util/collections.js';
import { applyPolicy } from '../operators/applyPolicy.js';
import { awaitUploads } from '../operators/awaitUploads.js';
import { decode } from '../operators/decode.js';
import { dueChecks } from '../operators/dueChecks.js';
import { filterFiles } from '../operators/filterFiles.js';
import { coalesceMap } from '../operators/generic/coalesceMap.js';
import { limit } from '../operators/generic/limit.js';
import { hashContent } from '../operators/hashContent.js';
import { inspect } from '../operators/inspect.js';
import { orderFiles } from '../operators/orderFiles.js';
import { pull } from '../operators/pull.js';
import { quietWindow } from '../operators/quietWindow.js';
import { report } from '../operators/report.js';
import { route } from '../operators/route.js';
import { begin } from '../operators/stage.js';
import { afterChecks } from './afterChecks.js';
import type { PipelineDeps, PipelineInputs } from './pipelineDeps.js';

const check = (request: CheckRequest, context: ObjectContext) =>
  rx
    .of(begin(request, context))
    .pipe(inspect, filterFiles, orderFiles, awaitUploads, hashContent, applyPolicy, pull, report);

/** The whole flow. The live processor, a single pass, a replay and the fault simulation differ only in their arguments. */
export function pipeline(
  { messages, events = rx.EMPTY, ticks, requests, stop }: PipelineInputs,
  deps: PipelineDeps,
  checkScheduler = new CheckScheduler(deps.owns),
): rx.Observable<Action | CheckResult> {
  const contextOf = memoize((object: ObjectSettings) => new ObjectContext(object, deps.portsOf(object), deps));
  const followUps = new rx.Subject<Trigger>();
  const routed = messages.pipe(
    decode(deps.onUndecoded),
    rx.mergeWith(events),
    rx.tap((event) => checkScheduler.noteEvent(event, deps.now())),
    route(deps.router, deps.onRouted),
    rx.tap((trigger) => checkScheduler.noteTrigger(trigger, deps.now())),
  );

  return rx.merge(followUps, routed, ticks.pipe(dueChecks(checkScheduler)), requests).pipe(
    rx.takeUntil(stop),
    rx.groupBy((trigger) => trigger.object),
    rx.mergeMap((triggers) => {
      const context = contextOf(triggers.key);
      return triggers.pipe(
        quietWindow(context.object, deps.schedulerOf(context.object)),
        coalesceMap(mergeRequests, (request) =>
          check(request, context).pipe(limit(deps.semaphore, context.object.connection)),
        ),
      );
    }),
    rx.tap((output) => output.type === 'check' && checkScheduler.note(output)),
    afterChecks(contextOf, deps, followUps),
  );
}
