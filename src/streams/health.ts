import { tap, type MonoTypeOperatorFunction } from 'rxjs';
import { whyNotLive, whyNotReady, type Vitals } from '../core/model/health.js';

type Reported = Pick<Vitals, 'tickMs' | 'isStopping' | 'isLogWritable' | 'isHubConnected'>;

/** Whether a processor is live and ready. It needs no server. */
export class Health {
  lastTickMs?: number;
  private pipeline: Vitals['pipeline'] = 'starting';
  /** On the monotonic clock, so that setting the system's clock restarts nothing. */
  private tickedAtMs = 0;

  constructor(private readonly reported: () => Reported) {}

  /** Goes on the pipeline's own ticks. However the pipeline ends, it lets go of them, so this sees both stop. */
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
