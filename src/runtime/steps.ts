import { setMaxListeners } from 'node:events';
import * as rx from 'rxjs';
import type { Config } from '../config/load.js';
import { listingCheck } from '../core/model/request.js';
import { isGroup, type ObjectOrGroup } from '../core/model/settings.js';
import type { Task } from '../core/model/tasks.js';
import { memoize } from '../core/util/collections.js';
import type { Host } from './host.js';
import type { Resources } from './resources.js';
import { stepSettings, type Step } from './stepSettings.js';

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

  around(object: ObjectOrGroup, step: Step, task: Task): Task {
    return {
      failure: task.failure,
      reset: () => task.reset?.(),
      attempt: async (journal) => {
        await this.begin(object, step);
        return task.attempt(journal).finally(() => this.end(object, step));
      },
    };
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
