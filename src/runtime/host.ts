import { setMaxListeners } from 'node:events';
import * as rx from 'rxjs';
import type { Config } from '../config/load.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import { isGroup, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import type { Task, Tasks } from '../core/model/tasks.js';
import { memoize } from '../core/util/collections.js';
import { jsonWithPatterns } from '../core/util/text.js';
import type { AppServer } from '../http/server.js';
import { Reloads } from '../streams/reloads.js';
import type { Resources } from './resources.js';

/** A check includes its copy or its script. */
export type Step = 'check' | keyof Tasks;

const SOURCE = ['access', 'server', 'address', 'subfolders', 'filter', 'exclude', 'marker'] as const;

const KEYS: Record<Step, readonly (keyof ObjectSettings)[]> = {
  check: [...SOURCE, 'order', 'mode', 'takesLatest', 'startFromMs', 'bronzeFolder', 'script'],
  preStep: ['preNotebook'],
  load: ['table', 'convertScript', 'decryption', 'checks', 'mode', 'order'],
  handOff: ['sqlEndpoint', 'postNotebook', 'postPipeline', 'postScript'],
  archive: [...SOURCE, 'archive'],
  maintain: ['keepLandedMs', 'table'],
};

/** The settings that decide what a running step does. As text, since two compiled patterns are never equal. */
const stepSettings = ({ bronze }: Config, object: ObjectOrGroup, step: Step): string =>
  jsonWithPatterns([bronze, object.active, KEYS[step].map((key) => (object as Partial<ObjectSettings>)[key])]);

interface RunningStep {
  config: Config;
  object: ObjectOrGroup;
  step: Step;
  interruption: AbortController;
  ended: rx.Subject<void>;
}

/** What a processor leaves to the next when the configuration is reloaded. */
export class Host {
  readonly reloads = new Reloads();
  /** Those of every processor, by object and step. */
  readonly running = new Map<string, RunningStep>();
  /** The checks that a replaced processor asks for when some of its work has ended. */
  readonly followUps = new rx.Subject<Trigger>();
  server?: AppServer;
}

const keyOf = ({ id }: ObjectOrGroup, step: Step) => `${step} ${id}`;

/** One processor's steps. Each can be interrupted alone, and begins only when an earlier processor's has ended. */
export class Steps {
  private readonly interruptionOf = memoize<string, AbortController>(() => new AbortController());
  private isHalted = false;

  constructor(
    private readonly resources: Resources,
    private readonly host: Host,
    private readonly halt: rx.Observable<void>,
  ) {
    halt.subscribe(() => (this.isHalted = true));
  }

  signalOf(object: ObjectOrGroup, step: Step): AbortSignal {
    const { signal } = this.interruptionOf(keyOf(object, step));
    setMaxListeners(0, signal);
    return signal;
  }

  async begin(object: ObjectOrGroup, step: Step): Promise<void> {
    const key = keyOf(object, step);
    const earlier = this.host.running.get(key);
    if (earlier) {
      await rx.firstValueFrom(rx.race(earlier.ended, this.halt));
      await this.resources.ledgerOf(object).catchUp();
    }
    if (this.isHalted) throw new Error('The processor takes no new work.');
    const [{ config }, interruption] = [this.resources, this.interruptionOf(key)];
    this.host.running.set(key, { config, object, step, interruption, ended: new rx.Subject() });
  }

  /** The next processor takes the object over with a check. A group's own waiting step does that for it. */
  end(object: ObjectOrGroup, step: Step): void {
    const key = keyOf(object, step);
    const running = this.host.running.get(key);
    if (running?.config !== this.resources.config) return;
    this.host.running.delete(key);
    running.ended.next();
    if (this.isHalted && !isGroup(object)) this.host.followUps.next(listingCheck(object, 'partition'));
  }

  /** Makes each attempt at these tasks a step. */
  around(object: ObjectOrGroup, tasks: Tasks): Tasks {
    const asStep = (step: Step, task: Task): Task => ({
      failure: task.failure,
      reset: () => task.reset?.(),
      attempt: async (journal) => {
        await this.begin(object, step);
        return task.attempt(journal).finally(() => this.end(object, step));
      },
    });
    return Object.fromEntries(
      (Object.entries(tasks) as [Step, Task][]).map(([step, task]) => [step, asStep(step, task)]),
    );
  }

  interruptOwn(): void {
    for (const { config, interruption } of this.host.running.values())
      if (config === this.resources.config) interruption.abort();
  }

  /** Also those of earlier processors, which the reloads in between have left alone. */
  interruptChangedBy(next: Config): void {
    const objects = new Map([...next.objects, ...next.groups].map((object) => [object.id, object]));
    for (const { config, object, step, interruption } of this.host.running.values()) {
      const now = objects.get(object.id);
      if (!now || stepSettings(next, now, step) !== stepSettings(config, object, step)) interruption.abort();
    }
  }
}
