import TinyQueue from 'tinyqueue';
import { byObjectName, type ObjectOrGroup, type ObjectSettings } from '../model/settings.js';

interface DueItem<Each> {
  object: Each;
  dueMs: number;
}

const heapOf = <Each>(items: DueItem<Each>[]) => new TinyQueue(items, (a, b) => a.dueMs - b.dueMs);

/** When each object next needs a check. A tick's cost depends on what is due, not on the number of objects. */
export class DueQueue<Each extends ObjectOrGroup = ObjectSettings> {
  private readonly current = new Map<Each, DueItem<Each>>();
  private heap = heapOf<Each>([]);

  dueMs(object: Each): number {
    return this.current.get(object)?.dueMs ?? Infinity;
  }

  /** Nothing is due before this. */
  nextMs(): number {
    return this.heap.peek()?.dueMs ?? Infinity;
  }

  set(object: Each, dueMs: number): void {
    if (dueMs === this.dueMs(object)) return;
    if (dueMs === Infinity) {
      this.current.delete(object);
      return;
    }
    const item = { object, dueMs };
    this.current.set(object, item);
    this.heap.push(item);
    // Replaced entries stay in the heap until they are due, which can take long.
    if (this.heap.length > 2 * this.current.size + 64) this.heap = heapOf([...this.current.values()]);
  }

  takeDue(nowMs: number): Each[] {
    const due: Each[] = [];
    for (let next = this.heap.peek(); next && next.dueMs <= nowMs; next = this.heap.peek()) {
      this.heap.pop();
      if (this.current.get(next.object) === next && this.current.delete(next.object)) due.push(next.object);
    }
    return due.sort(byObjectName);
  }
}
