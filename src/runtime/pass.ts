import * as rx from 'rxjs';
import type { Action } from '../core/model/actions.js';
import { listingCheck, type ManualOptions } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';
import { outcomeOf, switchedOff, withTasks, type Outcome } from '../insights/outcome.js';
import { pipeline } from '../streams/pipeline.js';
import { Alerts } from './alerts.js';
import { liveDeps } from './liveDeps.js';
import { PortMaker, type PortOptions } from './objectPorts.js';
import { PassTasks } from './passTasks.js';
import type { Resources } from './resources.js';

interface PassOptions extends ManualOptions, PortOptions {
  dryRun?: boolean;
  /** Only what earlier pulls have left to do. */
  tasksOnly?: boolean;
  onAction?: (action: Action) => void;
  onOutcome?: (outcome: Outcome) => void;
}

/** For the sinks, once the checks are done. What they have not taken by then goes with the next pass. */
const SENDING_MS = 20 * SECOND_MS;

/** One check per object with no waiting, through the same pipeline as the continuous processor, and its chores. */
export async function runPass(
  resources: Resources,
  objects: readonly ObjectSettings[],
  options: PassOptions,
): Promise<Outcome[]> {
  const { force, skipStaleCheck, backfill, dryRun } = options;
  const { signal } = resources.interruption;
  const alerts = new Alerts(
    resources,
    objects.filter(({ active }) => active),
  );
  const maker = new PortMaker(resources, objects, { ...options, singlePass: true });
  const deps = { ...liveDeps(resources, []), isStopping: () => signal.aborted };

  async function pass(object: ObjectSettings): Promise<Outcome> {
    const actions: Action[] = [];
    const onAction = (action: Action) => {
      alerts.note(action);
      actions.push(action);
      options.onAction?.(action);
    };
    const { tasks, ...ports } = dryRun ? maker.dryPortsOf(object) : alerts.enrol(object, maker.portsOf(object));
    const passTasks = new PassTasks({ object, ledger: ports.ledger, tasks }, { ...deps, onAction });

    const check = async () => {
      const stop = new rx.ReplaySubject<void>(1);
      const requests = rx.of(listingCheck(object, 'manual', { force, skipStaleCheck, backfill }));
      let result: CheckResult | undefined;
      const inputs = { messages: rx.NEVER, ticks: rx.NEVER, requests, stop };
      await pipeline(inputs, { ...deps, portsOf: () => ports }).forEach((output) => {
        if (output.type !== 'check') {
          onAction(output);
          return;
        }
        alerts.note(output);
        result = output;
        if (output.ended.ending !== 'overtaken') stop.next();
      });
      return result;
    };

    const unprepared = options.tasksOnly ? undefined : await passTasks.before();
    const result = unprepared || options.tasksOnly ? undefined : await check();
    const ends = unprepared ? [unprepared] : await passTasks.after();
    const outcome = withTasks(result && outcomeOf(result, actions, dryRun), { object, actions, ends });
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
