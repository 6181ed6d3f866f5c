import type { Action } from '../core/model/actions.js';

/** Counts a replay's actions by object and type. A report counts when it first fires. */
export class ActionCounts {
  private readonly counts = new Map<string, number>();

  readonly add = (action: Action): void => {
    if (action.type === 'report' && (action.state !== 'firing' || action.since !== action.at)) return;
    const key = `${action.type} ${action.connection}/${action.object}`;
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
  };

  of({ id }: { id: string }, type: Action['type']): number {
    return this.counts.get(`${type} ${id}`) ?? 0;
  }
}
