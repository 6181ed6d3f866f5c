import type { Semaphore } from '../core/util/semaphore.js';

/** Admits one check at a time, first come first served. Virtual time may only move when it is idle. */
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
