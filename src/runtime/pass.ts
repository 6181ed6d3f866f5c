import * as rx from 'rxjs';
import { Journal } from '../core/ledger/journal.js';
import type { Ledger } from '../core/ledger/ledger.js';
import type { Action } from '../core/model/actions.js';
import { ObjectContext, type TaskContext } from '../core/model/objectContext.js';
import { listingCheck, pullOptions, RELEASE, type CheckOptions, type PullFlags } from '../core/model/request.js';
import { goesOn, type CheckResult } from '../core/model/result.js';
import type { GroupSettings, ObjectSettings } from '../core/model/settings.js';
import type { TaskOutcome } from '../core/model/tasks.js';
import { describeError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import type { TableKeeper } from '../effects/tasks/tableKeeper.js';
import {
  groupOutcome,
  outcomeOf,
  switchedOff,
  unfinishedTask,
  withOpenReports,
  withQuarantine,
  withTasks,
  type Outcome,
  type UnfinishedTask,
} from '../insights/outcome.js';
import { groupStatusOf } from '../insights/status/groupStatus.js';
import { LedgerReader } from '../insights/status/ledgerReader.js';
import { recordIfReady } from '../streams/groups/recordIfReady.js';
import { pipeline } from '../streams/pipeline.js';
import type { PipelineDeps } from '../streams/pipelineDeps.js';
import { TaskScheduler } from '../streams/taskScheduler.js';
import { Alerts } from './alerts.js';
import { BronzeWatch } from './bronzeWatch.js';
import { removeLeftovers } from './leftovers.js';
import { liveDeps } from './liveDeps.js';
import { PortFactory, type PortOptions } from './objectPorts.js';
import type { Resources } from './resources.js';
import { wakeProcessors } from './snoozes.js';

interface PassOptions extends PortOptions {
  dryRun?: boolean;
  /** How each object is checked. Unset, the pass runs only the tasks that earlier pulls left pending. */
  flags?: PullFlags;
  /** It releases each object's hold, and does nothing else that `landfall pull` would. */
  release?: Pick<CheckOptions, 'only'>;
  /** Comes before the check and the tasks, as a ruling or a rebuild does. */
  prepare?: (journal: Journal, keeper: TableKeeper) => Promise<unknown>;
  onAction?: (action: Action) => void;
  onOutcome?: (outcome: Outcome) => void;
}

/** How long the sinks get once the checks are done. What is not sent by then goes with the next pass. */
const SENDING_MS = 20 * SECOND_MS;

/** Triggers a task once. It does not complete, since that would cancel the task's further attempts. */
const ONCE = rx.NEVER.pipe(rx.startWith({}));

/** If the ledger cannot be read, the check will say so. */
const isWatched = (ledger: Ledger): Promise<boolean> =>
  ledger.catchUp().then(
    () => ledger.state.isWatched === true,
    () => true,
  );

/** Checks the object, and again for as long as another process overtakes the check or a file has just changed. */
function checkOnce(
  { object, ports }: ObjectContext,
  deps: Omit<PipelineDeps, 'portsOf'>,
  options: CheckOptions,
  signal: AbortSignal,
) {
  const stop = new rx.ReplaySubject<void>(1);
  const inputs = {
    messages: rx.NEVER,
    ticks: rx.NEVER,
    requests: rx.of(listingCheck(object, 'manual', options)),
    stop: rx.race(stop, rx.fromEvent(signal, 'abort')),
  };
  // The pass runs the tasks itself, so that it can wait for them.
  return pipeline(inputs, { ...deps, portsOf: () => ({ ...ports, tasks: undefined }) }).pipe(
    rx.tap((output) => {
      if (output.type === 'check' && !goesOn(output)) stop.next();
    }),
  );
}

/**
 * One check per object, through the same pipeline and tasks as the continuous processor. The outcomes
 * of the objects' groups come next, and last that of a bronze that is unreachable.
 */
export async function runPass(
  resources: Resources,
  objects: readonly ObjectSettings[],
  options: PassOptions,
): Promise<Outcome[]> {
  const { flags, release, prepare, dryRun } = options;
  const { signal } = resources.interruption;
  const active = objects.filter((object) => object.active);
  const alerts = new Alerts(resources, active);
  const factory = new PortFactory(resources, objects, { ...options, singlePass: true, skipsMaintenance: !flags });
  const bronzeActions: Action[] = [];
  const bronze = dryRun ? undefined : new BronzeWatch(resources, noting(bronzeActions));
  const deps = {
    ...liveDeps(resources, []),
    isStopping: () => signal.aborted,
    wasBronzeDownSince: bronze?.wasDownSince,
  };

  /** Each action is also passed on. */
  function noting(actions: Action[]) {
    return (action: Action) => {
      alerts.note(action);
      actions.push(action);
      options.onAction?.(action);
    };
  }

  /** The tasks of an object or a group, and what the pass has done for it. */
  function begin(context: TaskContext) {
    const actions: Action[] = [];
    const unfinished: UnfinishedTask[] = [];
    const note = noting(actions);
    const noteTask = (outcome: TaskOutcome) => {
      outcome.actions.forEach(note);
      const left = unfinishedTask(outcome);
      if (left) unfinished.push(left);
    };
    return { tasks: new TaskScheduler(context, rx.asyncScheduler, true), actions, unfinished, note, noteTask };
  }

  async function pass(object: ObjectSettings): Promise<Outcome> {
    const ports = dryRun ? factory.dryPortsOf(object) : factory.portsOf(object);
    const context = new ObjectContext(object, ports, deps);
    const { tasks, note, noteTask, actions, unfinished } = begin(context);
    let result: CheckResult | undefined;

    if (prepare) {
      await factory.guardOf(object).ensure();
      const journal = new Journal(object, ports.ledger, 'manual', deps.now);
      await prepare(journal, factory.keeperOf(object));
      journal.takeActions().forEach(note);
      await wakeProcessors(resources, object);
    }
    if (flags) await tasks.run('preStep', ONCE).forEach(noteTask);
    else await ports.ledger.catchUp();
    // A file that has grown since the last pass archived it comes back in time for this one.
    if (ports.ledger.state.archived.size > 0)
      await tasks.run('archive', ONCE).forEach((outcome) => outcome.actions.forEach(note));
    if (unfinished.length === 0) {
      const check = flags
        ? pullOptions(flags, await isWatched(ports.ledger))
        : release && { ...RELEASE, ...release, isSinglePass: true };
      if (check)
        await checkOnce(context, deps, check, signal).forEach((output) =>
          output.type === 'check' ? alerts.note((result = output)) : note(output),
        );
      await tasks.afterCommit(ONCE).forEach(noteTask);
    }
    const done = withTasks(result && outcomeOf(result, actions, dryRun), { object, actions, unfinished });
    const outcome = withOpenReports(withQuarantine(done, object, ports.ledger.state), ports.ledger.state, deps.now());
    options.onOutcome?.(outcome);
    return outcome;
  }

  async function passGroup(group: GroupSettings): Promise<Outcome> {
    const context = { object: group, ports: factory.groupPortsOf(group), deps };
    const { tasks, note, noteTask, actions, unfinished } = begin(context);
    const reader = new LedgerReader(resources.ledgerOf, signal);
    await reader.read([group, ...group.members]);
    try {
      (await recordIfReady(context, (member) => factory.memberPortsOf(member))).forEach(note);
      await tasks.afterCommit(ONCE).forEach(noteTask);
    } catch (error) {
      unfinished.push({ failed: true, why: describeError(error) });
    }
    alerts.touch(group);
    const status = groupStatusOf(group, reader.resultOf, Date.now());
    const done = withTasks(groupOutcome(status, actions), { object: group, actions, unfinished });
    return withOpenReports(done, status.state, deps.now());
  }

  function outage(): Outcome[] {
    if (!bronze?.failure) return [];
    const [object, why] = [resources.bronzeSubject, bronze.failure.message];
    const outcome: Outcome = { object, status: 'failed', why, ok: false, actions: bronzeActions };
    return [withOpenReports(outcome, resources.ledgerOf(object).state, deps.now())];
  }

  await factory.verify(resources.config.bronze ? active : []);
  if (!dryRun) await removeLeftovers(resources.config, active);
  if (!dryRun) alerts.start();
  try {
    await bronze?.recheck();
    alerts.touch(resources.bronzeSubject);
    const outcomes = await Promise.all(
      objects.map(async (object) => (object.active ? pass(object) : switchedOff(object))),
    );
    const passed = new Set(dryRun || signal.aborted ? [] : objects);
    const groups = resources.config.groups.filter(({ members }) => members.some((member) => passed.has(member)));
    return [...outcomes, ...(await Promise.all(groups.map(passGroup))), ...outage()];
  } finally {
    await alerts.close(signal.aborted ? 0 : SENDING_MS, rx.fromEvent(signal, 'abort'));
  }
}
