/** Admits work when there is room for it. */
export interface Semaphore {
  /** Calls `start` once admitted. The returned function releases the slot, or leaves the queue. */
  enter(key: string, weight: number, start: () => void): () => void;
}

interface Waiter {
  weight: number;
  start: () => void;
  admitted: boolean;
}

interface KeyQueue {
  used: number;
  waiters: Set<Waiter>;
}

/**
 * Shares a capacity between keys, in turn. One key gets at most `share`, and half of the capacity is kept for keys
 * that have nothing running, so that a few stuck keys cannot shut out the rest.
 */
export class FairSemaphore implements Semaphore {
  private readonly queues = new Map<string, KeyQueue>();
  /** Keys with work queued, in round-robin order. */
  private readonly waiting = new Set<KeyQueue>();
  private used = 0;
  private admitting = false;

  constructor(
    private readonly capacity: number,
    private readonly share: number,
  ) {}

  enter(key: string, weight: number, start: () => void): () => void {
    const queue = this.queues.get(key) ?? { used: 0, waiters: new Set() };
    const waiter = { weight: Math.min(weight, this.share), start, admitted: false };
    this.queues.set(key, queue);
    queue.waiters.add(waiter);
    this.waiting.add(queue);
    this.admit();
    return () => {
      queue.waiters.delete(waiter);
      if (waiter.admitted) {
        waiter.admitted = false;
        queue.used -= waiter.weight;
        this.used -= waiter.weight;
      }
      this.admit();
    };
  }

  private admit(): void {
    // Work that ends at once would otherwise recurse as deep as the queue is long.
    if (this.admitting) return;
    this.admitting = true;
    try {
      while (this.admitNext());
    } finally {
      this.admitting = false;
    }
  }

  private admitNext(): boolean {
    for (const queue of this.waiting) {
      const [waiter] = queue.waiters;
      if (!waiter) {
        this.waiting.delete(queue);
        continue;
      }
      // Lighter work must not slip past, or heavy work would never find room.
      if (queue.used === 0 && this.used + waiter.weight > this.capacity) return false;
      if (
        queue.used > 0 &&
        (queue.used + waiter.weight > this.share || this.used + waiter.weight > this.capacity / 2)
      ) {
        continue;
      }
      queue.waiters.delete(waiter);
      this.waiting.delete(queue);
      this.waiting.add(queue);
      queue.used += waiter.weight;
      this.used += waiter.weight;
      waiter.admitted = true;
      waiter.start();
      return true;
    }
    return false;
  }
}

/** Resolves once admitted, with the function that releases the slot. */
export async function permit(semaphore: Semaphore, key: string, weight: number): Promise<() => void> {
  let leave: (() => void) | undefined;
  await new Promise<void>((resolve) => (leave = semaphore.enter(key, weight, resolve)));
  return () => leave?.();
}

export async function withPermit<T>(
  semaphore: Semaphore,
  key: string,
  weight: number,
  work: () => Promise<T>,
): Promise<T> {
  const leave = await permit(semaphore, key, weight);
  try {
    return await work();
  } finally {
    leave();
  }
}
