import { setImmediate } from 'node:timers/promises';
import type { Action } from '../../src/core/model/actions.js';
import type { LoadResult } from '../../src/core/model/loads.js';
import type { GroupSettings, ObjectSettings } from '../../src/core/model/settings.js';
import { isoTime } from '../../src/core/util/time.js';
import { VirtualClock } from '../../src/replay/virtualClock.js';
import { at } from '../core/builders.js';
import type { Fault, Faults } from './faults.js';
import { Place, SourcePlace } from './places.js';
import type { Random } from './random.js';

/** All that outlasts a process: the time, the stores, and what has been seen to happen. */
export class SimulatedEnvironment {
  readonly clock = new VirtualClock(at('06:00'));
  readonly now = this.clock.now;
  readonly source = new SourcePlace('source', this.now);
  readonly state = new Place('state', this.now);
  readonly bronze = new Place('bronze', this.now);
  faults: Faults = {};
  readonly struck = new Set<Fault>();
  readonly printed: { by: string; action: Action }[] = [];
  readonly trace: string[] = [];
  /** Demands that were broken on the way, and might not show at the end. */
  readonly violations: string[] = [];
  private readonly seen = new Map<string, { what: string; atMs: number; result?: LoadResult }[]>();
  private readonly scheduler = this.clock.scheduler();

  constructor(
    readonly random: Random,
    readonly objects: ObjectSettings[],
    readonly groups: GroupSettings[] = [],
  ) {}

  strikes(fault: Fault): boolean {
    const strikes = this.random.chance(this.faults[fault] ?? 0);
    if (strikes) this.struck.add(fault);
    return strikes;
  }

  /** What a table, a notebook or a script has been given. */
  seenBy(receiver: string) {
    return this.seen.get(receiver) ?? this.seen.set(receiver, []).get(receiver)!;
  }

  note(text: string): void {
    this.trace.push(`${isoTime(this.now()).slice(11, 23)} ${text}`);
  }

  after(delayMs: number, work: () => unknown): void {
    this.scheduler.schedule(() => void work(), delayMs);
  }

  /** Every promise that can settle does so before the next timer fires. */
  async pass(durationMs: number): Promise<void> {
    const endMs = this.now() + durationMs;
    for (await setImmediate(); this.clock.nextMs() <= endMs; await setImmediate()) this.clock.fireNext();
    this.clock.moveTo(endMs);
  }
}
