import { Subscription, type SchedulerAction, type SchedulerLike } from 'rxjs';
import TinyQueue from 'tinyqueue';

type Work<State> = (this: SchedulerAction<State>, state: State) => void;

interface Timer {
  dueMs: number;
  rank: number;
  /** Orders the timers of one instant and rank by when they were set. */
  serial: number;
  action: Subscription;
  fire: () => void;
}

const earlier = (a: Timer, b: Timer) => a.dueMs - b.dueMs || a.rank - b.rank || a.serial - b.serial;

/** A clock that moves only on request. RxJS's own virtual scheduler sorts its whole queue on every insert. */
export class VirtualClock {
  private readonly timers = new TinyQueue<Timer>([], earlier);
  private serial = 0;

  constructor(private nowMs: number) {}

  readonly now = (): number => this.nowMs;

  /** At one instant, the timers of a lower rank fire first. */
  scheduler(rank = 0): SchedulerLike {
    const schedule = <State>(work: Work<State>, firstDelayMs?: number, firstState?: State) => {
      const action = new Subscription() as SchedulerAction<State>;
      action.schedule = (state, delayMs = 0) => {
        const fire = () => work.call(action, state as State);
        this.timers.push({ dueMs: this.nowMs + Math.max(delayMs, 0), rank, serial: this.serial++, action, fire });
        return action;
      };
      return action.schedule(firstState, firstDelayMs);
    };
    return { now: this.now, schedule };
  }

  /** When the next timer is due, or Infinity. */
  nextMs(): number {
    while (this.timers.peek()?.action.closed) this.timers.pop();
    return this.timers.peek()?.dueMs ?? Infinity;
  }

  /** Moves on to the next timer and fires it. */
  fireNext(): void {
    if (this.nextMs() === Infinity) return;
    const timer = this.timers.pop();
    this.moveTo(timer?.dueMs ?? this.nowMs);
    timer?.fire();
  }

  /** Fires nothing, and never goes back. */
  moveTo(ms: number): void {
    this.nowMs = Math.max(this.nowMs, ms);
  }
}
