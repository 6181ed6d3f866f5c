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
import { pull, type Pulled } from '../operators/pull.js';
import { quietWindow } from '../operators/quietWindow.js';
import { report } from '../operators/report.js';
import { route } from '../operators/route.js';
import { begin, type Passthrough } from '../operators/stage.js';
import { afterChecks } from './afterChecks.js';
import type { PipelineDeps, PipelineInputs } from './pipelineDeps.js';
import type { Prompt } from './taskScheduler.js';

/** A load needs only the commit, so it need not wait until the check has recorded its reports. */
const promptLoad = (landed: rx.Subject<Prompt>) =>
  rx.tap((value: Pulled | Passthrough) => 'stage' in value && value.decision.pull && !value.failure && landed.next({}));

const check = (
  request: CheckRequest,
  context: ObjectContext,
  prompt: rx.MonoTypeOperatorFunction<Pulled | Passthrough>,
) =>
  rx
    .of(begin(request, context))
    .pipe(inspect, filterFiles, orderFiles, awaitUploads, hashContent, applyPolicy, pull, prompt, report);

/** The whole flow. The live processor, a single pass, a replay and the fault simulation differ only in their arguments. */
export function pipeline(
  { messages, events = rx.EMPTY, ticks, requests, stop }: PipelineInputs,
  deps: PipelineDeps,
  checkScheduler = new CheckScheduler(deps.owns),
): rx.Observable<Action | CheckResult> {
  const contextOf = memoize((object: ObjectSettings) => new ObjectContext(object, deps.portsOf(object), deps));
  const followUps = new rx.Subject<Trigger>();
  const landedOf = memoize<ObjectSettings, rx.Subject<Prompt>>(() => new rx.Subject());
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
      const prompt = context.ports.tasks?.load ? promptLoad(landedOf(context.object)) : rx.identity;
      return triggers.pipe(
        quietWindow(context.object, deps.schedulerOf(context.object)),
        coalesceMap(mergeRequests, (request) =>
          check(request, context, prompt).pipe(limit(deps.semaphore, context.object.connection)),
        ),
      );
    }),
    rx.tap((output) => output.type === 'check' && checkScheduler.note(output)),
    afterChecks(contextOf, deps, followUps, landedOf),
  );
}
