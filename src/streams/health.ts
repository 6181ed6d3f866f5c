import { tap, type MonoTypeOperatorFunction } from 'rxjs';
import { MINUTE_MS } from '../core/util/time.js';
import { describeDuration } from '../core/util/timeText.js';

const MISSED_TICKS = 3;

/** What a processor knows of itself. */
interface Reported {
  isStopping: boolean;
  /** It is stopping for the next processor, and requests wait for that one. */
  isReloading?: boolean;
  tickMs: number;
  isLogWritable: boolean;
  /** Why event sources cannot receive. */
  sourceProblems?: readonly string[];
}

/** Whether a processor is live and ready. It needs no server. */
export class ProcessorHealth {
  lastTickMs?: number;
  private pipeline: 'starting' | 'running' | 'ended' = 'starting';
  /** On the monotonic clock, so that setting the system's clock restarts nothing. */
  private tickedAtMs = 0;

  constructor(readonly reported: () => Reported) {}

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

  /** Why the process should be restarted. A service that is down is no reason: a restart would not fix it. */
  whyNotLive(): string[] {
    const { isStopping, tickMs } = this.reported();
    if (isStopping || this.pipeline === 'starting') return [];
    if (this.pipeline === 'ended') return ['The pipeline has stopped.'];
    const sinceTickMs = performance.now() - this.tickedAtMs;
    const isOverdue = sinceTickMs > Math.max(MISSED_TICKS * tickMs, MINUTE_MS);
    return isOverdue ? [`There has been no tick for ${describeDuration(sinceTickMs)}.`] : [];
  }

  /** Why the process cannot take events in. One that is not live is not ready either. */
  whyNotReady(): string[] {
    const { isStopping, isReloading, isLogWritable, sourceProblems = [] } = this.reported();
    if (isStopping) return isReloading ? [] : ['Landfall is stopping.'];
    if (this.pipeline === 'starting') return ['Landfall is starting.'];
    return [...this.whyNotLive(), ...(isLogWritable ? [] : ['The event log cannot be written.']), ...sourceProblems];
  }
}
