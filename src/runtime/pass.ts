import * as rx from 'rxjs';
import type { Action } from '../core/model/actions.js';
import { ObjectContext } from '../core/model/objectContext.js';
import { listingCheck, type ManualOptions } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { TaskOutcome } from '../core/model/tasks.js';
import type { RulingRequest } from '../core/policy/rulings.js';
import { SECOND_MS } from '../core/util/time.js';
import {
  outcomeOf,
  switchedOff,
  unfinishedTask,
  withQuarantine,
  withTasks,
  type Outcome,
  type UnfinishedTask,
} from '../insights/outcome.js';
import { pipeline } from '../streams/pipeline.js';
import type { PipelineDeps } from '../streams/pipelineDeps.js';
import { TaskScheduler } from '../streams/taskScheduler.js';
import { Alerts } from './alerts.js';
import { liveDeps } from './liveDeps.js';
import { PortFactory, type PortOptions } from './objectPorts.js';
import { recordRuling } from './recordRuling.js';
import type { Resources } from './resources.js';

interface PassOptions extends ManualOptions, PortOptions {
  dryRun?: boolean;
  /** Runs only the tasks that earlier pulls left pending. */
  tasksOnly?: boolean;
  /** A person's decision, which is recorded before the tasks run. */
  ruling?: RulingRequest;
  onAction?: (action: Action) => void;
  onOutcome?: (outcome: Outcome) => void;
}

/** How long the sinks get once the checks are done. What is not sent by then goes with the next pass. */
const SENDING_MS = 20 * SECOND_MS;

/** Triggers a task once. It does not complete, since that would cancel the task's further attempts. */
const ONCE = rx.NEVER.pipe(rx.startWith(undefined));

/** Checks the object, and again for as long as another process overtakes the check. */
function checkOnce({ object, ports }: ObjectContext, deps: Omit<PipelineDeps, 'portsOf'>, manual: ManualOptions) {
  const stop = new rx.ReplaySubject<void>(1);
  const inputs = { messages: rx.NEVER, ticks: rx.NEVER, requests: rx.of(listingCheck(object, 'manual', manual)), stop };
  // The pass runs the tasks itself, so that it can wait for them.
  return pipeline(inputs, { ...deps, portsOf: () => ({ ...ports, tasks: undefined }) }).pipe(
    rx.tap((output) => {
      if (output.type === 'check' && output.ended.ending !== 'overtaken') stop.next();
    }),
  );
}

/** One check per object with no waiting, through the same pipeline and tasks as the continuous processor. */
export async function runPass(
  resources: Resources,
  objects: readonly ObjectSettings[],
  options: PassOptions,
): Promise<Outcome[]> {
  const { force, skipStaleCheck, backfill, dryRun, tasksOnly } = options;
  const { signal } = resources.interruption;
  const alerts = new Alerts(
    resources,
    objects.filter(({ active }) => active),
  );
  const factory = new PortFactory(resources, objects, { ...options, singlePass: true });
  const deps = { ...liveDeps(resources, []), isStopping: () => signal.aborted };

  async function pass(object: ObjectSettings): Promise<Outcome> {
    const ports = dryRun ? factory.dryPortsOf(object) : alerts.withCursors(object, factory.portsOf(object));
    const context = new ObjectContext(object, ports, deps);
    const tasks = new TaskScheduler(context, { scheduler: rx.asyncScheduler, singlePass: true });
    const actions: Action[] = [];
    const unfinished: UnfinishedTask[] = [];
    let result: CheckResult | undefined;

    const note = (output: Action | CheckResult) => {
      alerts.note(output);
      if (output.type === 'check') result = output;
      else {
        actions.push(output);
        options.onAction?.(output);
      }
    };
    const noteTask = (outcome: TaskOutcome) => {
      outcome.actions.forEach(note);
      const left = unfinishedTask(outcome);
      if (left) unfinished.push(left);
    };

    if (options.ruling) (await recordRuling(resources, context, options.ruling)).forEach(note);
    if (!tasksOnly) await tasks.preStep(ONCE).forEach(noteTask);
    else await ports.ledger.catchUp();
    if (unfinished.length === 0) {
      if (!tasksOnly) await checkOnce(context, deps, { force, skipStaleCheck, backfill }).forEach(note);
      await tasks.afterCommit(ONCE).forEach(noteTask);
    }
    const done = withTasks(result && outcomeOf(result, actions, dryRun), { object, actions, unfinished });
    const outcome = withQuarantine(done, ports.ledger.state);
    options.onOutcome?.(outcome);
    return outcome;
  }

  if (!dryRun) alerts.start();
  try {
    return await Promise.all(objects.map(async (object) => (object.active ? pass(object) : switchedOff(object))));
  } finally {
    await alerts.close(signal.aborted ? 0 : SENDING_MS, rx.fromEvent(signal, 'abort'));
  }
}
