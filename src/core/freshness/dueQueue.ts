import TinyQueue from 'tinyqueue';
import { byObjectName, type ObjectSettings } from '../model/settings.js';

interface DueItem {
  object: ObjectSettings;
  dueMs: number;
}

const heapOf = (items: DueItem[]) => new TinyQueue(items, (a, b) => a.dueMs - b.dueMs);

/** When each object next needs a check. A tick costs what is due, not the number of objects. */
export class DueQueue {
  private readonly current = new Map<ObjectSettings, DueItem>();
  private heap = heapOf([]);

  dueMs(object: ObjectSettings): number {
    return this.current.get(object)?.dueMs ?? Infinity;
  }

  /** Nothing is due before this. */
  nextMs(): number {
    return this.heap.peek()?.dueMs ?? Infinity;
  }

  set(object: ObjectSettings, dueMs: number): void {
    if (dueMs === this.dueMs(object)) return;
    if (dueMs === Infinity) {
      this.current.delete(object);
      return;
    }
    const item = { object, dueMs };
    this.current.set(object, item);
    this.heap.push(item);
    // Replaced appointments stay in the heap until they come up, which with a long limit is far off.
    if (this.heap.length > 2 * this.current.size + 64) this.heap = heapOf([...this.current.values()]);
  }

  takeDue(nowMs: number): ObjectSettings[] {
    const due: ObjectSettings[] = [];
    for (let next = this.heap.peek(); next && next.dueMs <= nowMs; next = this.heap.peek()) {
      this.heap.pop();
      if (this.current.get(next.object) === next && this.current.delete(next.object)) due.push(next.object);
    }
    return due.sort(byObjectName);
  }
}
