import * as rx from 'rxjs';
import { activeObjects, type Config } from '../config/load.js';
import type { BlobEvent } from '../core/events/events.js';
import { CheckScheduler } from '../core/freshness/checkScheduler.js';
import type { Entry } from '../core/ledger/facts.js';
import { isSettled, type ObjectState } from '../core/ledger/state.js';
import type { Action } from '../core/model/actions.js';
import type { FileVersion } from '../core/model/files.js';
import type { Logger } from '../core/model/ports.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import {
  byObjectName,
  isGroup,
  type GroupSettings,
  type ObjectOrGroup,
  type ObjectSettings,
} from '../core/model/settings.js';
import { selectFiles } from '../core/policy/select.js';
import { memoize } from '../core/util/collections.js';
import { UsageError } from '../core/util/errors.js';
import { roundUp } from '../core/util/time.js';
import { MemoryLedger } from '../storage/memoryLedger.js';
import { pipeline } from '../streams/pipeline.js';
import type { LogRecord, Records } from './records.js';
import { reorderObservations } from './reorderObservations.js';
import { SerialLimiter } from './serialLimiter.js';
import { SimulatedStorage } from './simulatedStorage.js';
import { Unmatched } from './unmatched.js';
import { VirtualClock } from './virtualClock.js';

export interface EngineOptions {
  /** Earlier records only set up the existing files. */
  fromMs?: number;
  /** Inclusive. */
  untilMs?: number;
  /** The records come from a caller's stream, and are played as they arrive. */
  isStream?: boolean;
  onAction?: (action: Action) => void;
  /** Takes every record up to `untilMs`, in the order in which it is played. */
  onRecord?: (record: LogRecord) => void;
  /** Takes every ledger entry, in order. The replay itself keeps none. */
  onEntry?: (object: ObjectSettings, entry: Entry) => void;
}

const ignore = () => undefined;
const NO_LOG: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** A log does not show what a script would produce, and a replay runs no scripts. */
export const replayedObjects = (config: Config): ObjectSettings[] =>
  activeObjects(config).filter((object) => object.type !== 'script');

/** A group with a member that is not replayed could never be ready. */
function replayedGroups(config: Config): GroupSettings[] {
  const objects = new Set(replayedObjects(config));
  return config.groups.filter(({ active, members }) => active && members.every((member) => objects.has(member)));
}

/** The real pipeline on virtual time, fed from a log. */
export class Replay {
  readonly objects: readonly ObjectSettings[];
  readonly groups: readonly GroupSettings[];
  readonly unmatched: Unmatched;
  events = 0;
  /** Undefined until the clock has started. */
  startMs?: number;
  private readonly storage: SimulatedStorage;
  private readonly groupLedgerOf = memoize<GroupSettings, MemoryLedger>(() => new MemoryLedger());
  private readonly clock = new VirtualClock(-Infinity);
  private readonly limiter = new SerialLimiter();
  private readonly checkScheduler = new CheckScheduler(() => true);
  private readonly inputs = {
    events: new rx.Subject<BlobEvent>(),
    ticks: new rx.Subject<number>(),
    requests: new rx.Subject<Trigger>(),
  };
  private lastTickMs = -Infinity;
  private failure?: Error;

  constructor(
    private readonly config: Config,
    private readonly options: EngineOptions = {},
  ) {
    if ((options.fromMs ?? -Infinity) > (options.untilMs ?? Infinity)) {
      throw new UsageError('The replay would stop before it starts: "until" is before "from".');
    }
    this.objects = replayedObjects(config).sort(byObjectName);
    this.groups = replayedGroups(config);
    const incrementalMembers = this.groups.flatMap(({ members }) =>
      members.filter(({ mode }) => mode === 'incremental'),
    );
    this.storage = new SimulatedStorage(this.objects, options.onEntry, new Set(incrementalMembers));
    this.unmatched = new Unmatched(this.storage.router, config.objects);
    this.connect();
  }

  get nowMs(): number {
    return this.clock.now();
  }

  stateOf(object: ObjectOrGroup): ObjectState {
    return (isGroup(object) ? this.groupLedgerOf(object) : this.storage.portsOf(object).ledger).state;
  }

  /** In the form in which status reads a ledger. */
  readonly resultOf = <Owner extends ObjectOrGroup>(object: Owner) => ({
    object,
    state: this.stateOf(object),
    readMs: this.nowMs,
    runsTasks: false,
  });

  /** The files on which nothing is decided yet: in flight, held, or part of an incomplete snapshot. */
  undecidedOf(object: ObjectSettings): FileVersion[] {
    const { files } = selectFiles(object, this.storage.portsOf(object).source.listedFiles());
    return files.filter((file) => !isSettled(this.stateOf(object), file));
  }

  /** Returns whether later records are still wanted. */
  async feed(records: readonly LogRecord[]): Promise<boolean> {
    const { fromMs = -Infinity, untilMs = Infinity } = this.options;
    for (const record of records) {
      const { atMs } = record;
      if (atMs > untilMs) return false;
      this.options.onRecord?.(record);
      const plays = atMs >= fromMs;
      if (plays) {
        this.start(atMs);
        if (this.nextMs() < atMs) await this.runUntil(atMs, false);
        this.clock.moveTo(atMs);
      }
      this.take(record, plays);
    }
    return true;
  }

  /** Runs on to `untilMs`, or else until the last window has closed. */
  async finish(untilMs = this.options.untilMs): Promise<void> {
    if (this.options.fromMs !== undefined) this.start(this.options.fromMs);
    if (this.startMs === undefined) return;
    if (untilMs !== undefined) await this.runUntil(untilMs, true);
    else {
      await this.runUntil(this.nowMs, true);
      while (this.clock.nextMs() < Infinity) await this.runUntil(this.clock.nextMs(), true);
    }
  }

  private take(record: LogRecord, plays: boolean): void {
    if ('event' in record) {
      this.storage.tree.apply(record.event);
      if (!plays) return;
      this.events++;
      this.inputs.events.next(record.event);
      return;
    }
    const { cause, files, gone } = record.observed;
    const object = this.storage.observe(record.observed);
    // The events open a window themselves. Any other check that found something is replayed as a listing.
    if (plays && object && cause !== 'window' && files.length + gone.length > 0) this.askFor([object], 'reconcile');
  }

  private start(firstMs: number): void {
    if (this.startMs !== undefined) return;
    this.clock.moveTo((this.startMs = this.options.fromMs ?? firstMs));
    this.askFor(this.objects, 'start');
  }

  /** Through the clock, so that the check comes after this instant's events. */
  private askFor(objects: readonly ObjectSettings[], cause: 'start' | 'reconcile'): void {
    this.clock.scheduler(-1).schedule(() => {
      for (const object of objects) this.inputs.requests.next(listingCheck(object, cause));
    });
  }

  /** Ticks at which nothing is due are skipped. */
  private nextTickMs(): number {
    return roundUp(Math.max(this.checkScheduler.nextDueMs(), this.nowMs, this.lastTickMs + 1), this.config.tickMs);
  }

  private nextMs(): number {
    return Math.min(this.clock.nextMs(), this.nextTickMs());
  }

  private async runUntil(endMs: number, inclusive: boolean): Promise<void> {
    for (let dueMs = this.nextMs(); dueMs < endMs || (inclusive && dueMs === endMs); dueMs = this.nextMs()) {
      if (this.clock.nextMs() === dueMs) this.clock.fireNext();
      else {
        this.clock.moveTo(dueMs);
        this.inputs.ticks.next((this.lastTickMs = dueMs));
      }
      const busy = this.limiter.idle();
      if (busy) await busy;
      if (this.failure) throw this.failure;
    }
    this.clock.moveTo(endMs);
  }

  private connect(): void {
    const { storage, clock, unmatched } = this;
    const ranks = new Map<ObjectOrGroup, number>(this.objects.map((object, rank) => [object, rank]));
    const outputs = pipeline(
      { ...this.inputs, messages: rx.NEVER, stop: rx.NEVER },
      {
        router: storage.router,
        portsOf: (object) => storage.portsOf(object),
        groups: this.groups.map((object) => ({ object, ports: { ledger: this.groupLedgerOf(object) } })),
        now: clock.now,
        schedulerOf: (object) => clock.scheduler(ranks.get(object)),
        semaphore: this.limiter,
        owns: () => true,
        isStopping: () => false,
        onUndecoded: ignore,
        onRouted: (event, triggers) => {
          if (triggers.length === 0) unmatched.add(event);
        },
        logger: NO_LOG,
      },
      this.checkScheduler,
    );
    outputs
      .pipe(rx.tap((output) => (output.type === 'check' ? this.checked(output) : this.options.onAction?.(output))))
      .subscribe({ error: (error: Error) => (this.failure = error) });
  }

  private checked({ object, ended }: CheckResult): void {
    // Nothing in memory can fail, and retries would never end.
    if (ended.ending === 'failed') this.failure = new Error(`The check of ${object.id} failed: ${ended.message}`);
    this.storage.portsOf(object).source.evictSettled();
  }
}

/** Plays one log through several replays at once, since standard input can be read only once. All stop at one time. */
export async function playLog(replays: readonly Replay[], records: Records, isStream = false): Promise<void> {
  // A stream's next event may be far off, so none is held back.
  for await (const batch of reorderObservations(records, isStream ? 0 : undefined)) {
    let wanted = false;
    for (const replay of replays) wanted = (await replay.feed(batch)) || wanted;
    if (!wanted) break;
  }
  for (const replay of replays) await replay.finish();
  const endMs = Math.max(...replays.map((replay) => replay.nowMs));
  for (const replay of replays) await replay.finish(endMs);
}

export async function runReplay(config: Config, records: Records, options?: EngineOptions): Promise<Replay> {
  const replay = new Replay(config, options);
  await playLog([replay], records, options?.isStream);
  return replay;
}
