import { tap, type MonoTypeOperatorFunction } from 'rxjs';
import { MINUTE_MS } from '../core/util/time.js';
import { describeDuration } from '../core/util/timeText.js';

type Reported = Pick<HealthState, 'tickMs' | 'isStopping' | 'isReloading' | 'isLogWritable' | 'sourceProblems'>;

/** Whether a processor is live and ready. It needs no server. */
export class ProcessorHealth {
  lastTickMs?: number;
  private pipeline: HealthState['pipeline'] = 'starting';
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

  get state(): HealthState {
    return { ...this.reported(), pipeline: this.pipeline, sinceTickMs: performance.now() - this.tickedAtMs };
  }

  whyNotLive(): string[] {
    return whyNotLive(this.state);
  }

  whyNotReady(): string[] {
    return whyNotReady(this.state);
  }
}

/** What a processor knows of itself. */
export interface HealthState {
  pipeline: 'starting' | 'running' | 'ended';
  isStopping: boolean;
  /** It is stopping for the next processor, and requests wait for that one. */
  isReloading?: boolean;
  tickMs: number;
  /** Since the last tick, or since the pipeline began. */
  sinceTickMs: number;
  isLogWritable: boolean;
  /** Why event sources cannot receive. */
  sourceProblems?: readonly string[];
}

const MISSED_TICKS = 3;

/** Why the process should be restarted. A service that is down is no reason: a restart would not fix it. */
function whyNotLive({ pipeline, isStopping, tickMs, sinceTickMs }: HealthState): string[] {
  if (isStopping || pipeline === 'starting') return [];
  if (pipeline === 'ended') return ['The pipeline has stopped.'];
  const isOverdue = sinceTickMs > Math.max(MISSED_TICKS * tickMs, MINUTE_MS);
  return isOverdue ? [`There has been no tick for ${describeDuration(sinceTickMs)}.`] : [];
}

/** Why the process cannot take events in. */
function whyNotReady(state: HealthState): string[] {
  if (state.isStopping) return state.isReloading ? [] : ['Landfall is stopping.'];
  if (state.pipeline === 'starting') return ['Landfall is starting.'];
  return [
    ...whyNotLive(state),
    ...(state.isLogWritable ? [] : ['The event log cannot be written.']),
    ...(state.sourceProblems ?? []),
  ];
}
