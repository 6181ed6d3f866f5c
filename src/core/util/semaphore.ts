/** Admits work when there is room for it. */
export interface Gate {
  /** Calls `start` once admitted. The function returned gives up the place, in the queue or inside. */
  enter(key: string, weight: number, start: () => void): () => void;
}

interface Ticket {
  weight: number;
  start: () => void;
  admitted: boolean;
}

interface Lane {
  used: number;
  queue: Set<Ticket>;
}

/**
 * Shares a capacity between keys, in turn. One key gets at most `share`, and half of the capacity is kept for keys
 * that have nothing running, so that a few stuck keys cannot shut out the rest.
 */
export class FairGate implements Gate {
  private readonly lanes = new Map<string, Lane>();
  /** Lanes with work queued, in the order of their turns. */
  private readonly turns = new Set<Lane>();
  private used = 0;
  private admitting = false;

  constructor(
    private readonly capacity: number,
    private readonly share: number,
  ) {}

  enter(key: string, weight: number, start: () => void): () => void {
    const lane = this.lanes.get(key) ?? { used: 0, queue: new Set() };
    const ticket = { weight: Math.min(weight, this.share), start, admitted: false };
    this.lanes.set(key, lane);
    lane.queue.add(ticket);
    this.turns.add(lane);
    this.admit();
    return () => {
      lane.queue.delete(ticket);
      if (ticket.admitted) {
        ticket.admitted = false;
        lane.used -= ticket.weight;
        this.used -= ticket.weight;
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
    for (const lane of this.turns) {
      const [ticket] = lane.queue;
      if (!ticket) {
        this.turns.delete(lane);
        continue;
      }
      // Lighter work must not slip past, or heavy work would never find room.
      if (lane.used === 0 && this.used + ticket.weight > this.capacity) return false;
      if (lane.used > 0 && (lane.used + ticket.weight > this.share || this.used + ticket.weight > this.capacity / 2)) {
        continue;
      }
      lane.queue.delete(ticket);
      this.turns.delete(lane);
      this.turns.add(lane);
      lane.used += ticket.weight;
      this.used += ticket.weight;
      ticket.admitted = true;
      ticket.start();
      return true;
    }
    return false;
  }
}

export async function throughGate<T>(gate: Gate, key: string, weight: number, work: () => Promise<T>): Promise<T> {
  let leave: (() => void) | undefined;
  await new Promise<void>((resolve) => (leave = gate.enter(key, weight, resolve)));
  try {
    return await work();
  } finally {
    leave?.();
  }
}
