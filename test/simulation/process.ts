import type { SchedulerAction, SchedulerLike } from 'rxjs';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../src/core/util/time.js';
import type { SimulatedEnvironment } from './world.js';

/** One life of a process. Asleep, its timers and answers wait; once it has crashed, they never come. */
export class Process {
  alive = true;
  onCrash?: () => void;
  readonly scheduler: SchedulerLike;
  wakesMs = 0;
  /** Only it knows of what it writes after the last sweep: see "Not promised" in docs/guarantees.md. */
  private sleptPastSweeps = false;

  constructor(
    readonly world: SimulatedEnvironment,
    readonly name: string,
  ) {
    const timers = world.clock.scheduler();
    const sleepsMs = () => (this.alive ? this.wakesMs - world.now() : undefined);
    this.scheduler = {
      now: world.now,
      schedule: <State>(work: (this: SchedulerAction<State>, state: State) => void, delayMs = 0, state?: State) =>
        timers.schedule(
          function () {
            const leftMs = sleepsMs();
            if (leftMs === undefined) return;
            if (leftMs > 0) this.schedule(state, leftMs);
            else work.call(this, state as State);
          },
          delayMs,
          state,
        ),
    };
  }

  get isAwake(): boolean {
    return this.alive && this.wakesMs <= this.world.now();
  }

  /** The way to a store, or back. Anything can happen to the process meanwhile. */
  travel(): Promise<void> {
    const { random } = this.world;
    if (this.isAwake && !this.sleptPastSweeps) {
      if (this.world.strikes('crash')) this.crash();
      else if (this.world.strikes('sleep')) this.sleep();
    }
    return this.wait(random.chance(0.05) ? random.between(0, 8 * SECOND_MS) : random.between(1, 60));
  }

  wait(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.scheduler.schedule(() => resolve(), delayMs));
  }

  private crash(): void {
    this.world.note(`${this.name} crashes`);
    this.alive = false;
    this.onCrash?.();
  }

  private sleep(): void {
    const { random } = this.world;
    this.sleptPastSweeps = random.chance(0.03);
    const sleepMs = this.sleptPastSweeps
      ? 1.5 * HOUR_MS
      : random.between(1, random.pick([20 * SECOND_MS, 5 * MINUTE_MS]));
    this.world.note(`${this.name} sleeps for ${sleepMs} ms`);
    this.wakesMs = this.world.now() + sleepMs;
  }
}
