import type { Semaphore } from '../core/util/semaphore.js';

/** Admits one check at a time, in the order of asking, and tells when none is left: only then may virtual time move. */
export class SerialLimiter implements Semaphore {
  private waiting: (() => void)[] = [];
  private started = 0;
  private onIdle?: () => void;

  enter(_key: string, _weight: number, start: () => void): () => void {
    if (this.waiting.push(start) === 1) this.startNext();
    return () => this.startNext();
  }

  /** Undefined when there is nothing to wait for, which saves the promise. */
  idle(): Promise<void> | undefined {
    return this.waiting.length === 0 ? undefined : new Promise((resolve) => (this.onIdle = resolve));
  }

  private startNext(): void {
    const start = this.waiting[this.started++];
    if (!start) {
      this.waiting = [];
      this.started = 0;
    }
    (start ?? this.onIdle)?.();
  }
}
