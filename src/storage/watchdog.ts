import { SECOND_MS } from '../core/util/time.js';

export const TIMEOUT_MS = 60 * SECOND_MS;

/** Aborts a request that makes no progress. The SDKs would wait for ever. */
export class Watchdog {
  timedOut = false;
  private readonly controller = new AbortController();
  private readonly timer = setTimeout(() => {
    this.timedOut = true;
    this.controller.abort();
  }, TIMEOUT_MS);
  private readonly abort = () => this.controller.abort();

  constructor(private readonly outer?: AbortSignal) {
    if (outer?.aborted) this.abort();
    outer?.addEventListener('abort', this.abort);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  readonly progress = (): void => void this.timer.refresh();

  end(): void {
    clearTimeout(this.timer);
    this.outer?.removeEventListener('abort', this.abort);
  }
}
