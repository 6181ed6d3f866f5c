import { tap, type MonoTypeOperatorFunction } from 'rxjs';
import { MINUTE_MS } from '../core/util/time.js';
import { describeDuration } from '../core/util/timeText.js';

type Reported = Pick<Vitals, 'tickMs' | 'isStopping' | 'isLogWritable' | 'sourceProblems'>;

/** Whether a processor is live and ready. It needs no server. */
export class Health {
  lastTickMs?: number;
  private pipeline: Vitals['pipeline'] = 'starting';
  /** On the monotonic clock, so that setting the system's clock restarts nothing. */
  private tickedAtMs = 0;

  constructor(private readonly reported: () => Reported) {}

  /** Pipe the pipeline's own ticks through this. The pipeline unsubscribes however it ends, so this sees that too. */
  watchTicks(): MonoTypeOperatorFunction<number> {
    return tap({
      subscribe: () => {
        this.pipeline = 'running';
        this.tickedAtMs = performance.now();
      },
      next: (nowMs) => {
        this.lastTickMs = nowMs;
        this.tickedAtMs = performance.now();
      },
      finalize: () => (this.pipeline = 'ended'),
    });
  }

  get vitals(): Vitals {
    return { ...this.reported(), pipeline: this.pipeline, sinceTickMs: performance.now() - this.tickedAtMs };
  }

  whyNotLive(): string[] {
    return whyNotLive(this.vitals);
  }

  whyNotReady(): string[] {
    return whyNotReady(this.vitals);
  }
}

/** What a processor knows of itself. */
export interface Vitals {
  pipeline: 'starting' | 'running' | 'ended';
  isStopping: boolean;
  tickMs: number;
  /** Since the last tick, or since the pipeline began. */
  sinceTickMs: number;
  isLogWritable: boolean;
  /** Why event sources cannot receive. */
  sourceProblems?: readonly string[];
}

const MISSED_TICKS = 3;

/** Why the process should be restarted. A service that is down is no reason: a restart would not fix it. */
export function whyNotLive({ pipeline, isStopping, tickMs, sinceTickMs }: Vitals): string[] {
  if (isStopping || pipeline === 'starting') return [];
  if (pipeline === 'ended') return ['The pipeline has stopped.'];
  const isOverdue = sinceTickMs > Math.max(MISSED_TICKS * tickMs, MINUTE_MS);
  return isOverdue ? [`There has been no tick for ${describeDuration(sinceTickMs)}.`] : [];
}

/** Why the process cannot take events in. */
export function whyNotReady(vitals: Vitals): string[] {
  if (vitals.isStopping) return ['Landfall is stopping.'];
  if (vitals.pipeline === 'starting') return ['Landfall is starting.'];
  return [
    ...whyNotLive(vitals),
    ...(vitals.isLogWritable ? [] : ['The event log cannot be written.']),
    ...(vitals.sourceProblems ?? []),
  ];
}
