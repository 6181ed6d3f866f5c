import type { Action } from '../core/model/actions.js';
import { getOrMake } from '../core/util/collections.js';
import { compareText } from '../core/util/text.js';

/** One action that the other configuration would add, drop, or take at another time. */
export interface Difference {
  change: 'appears' | 'vanishes' | 'moves';
  connection: string;
  object: string;
  before: Action | null;
  after: Action | null;
}

type Side = 'before' | 'after';

const COMPARED = new Set<Action['type']>(['pull', 'skip', 'hold', 'report', 'group_ready']);

/** Pairs the actions of two replays as they come, and keeps only those that differ. */
export class Comparison {
  same = 0;
  private readonly moves: Difference[] = [];
  private readonly unpaired = { before: new Map<string, Action[]>(), after: new Map<string, Action[]>() };
  /** For each object, the time of the newest file decided on. It distinguishes one period of silence from the next. */
  private readonly delivered = { before: new Map<string, string>(), after: new Map<string, string>() };

  add(side: Side, action: Action): void {
    if (!COMPARED.has(action.type)) return;
    const key = this.keyOf(side, action);
    const others = this.unpaired[side === 'before' ? 'after' : 'before'];
    const counterpart = others.get(key)?.shift();
    if (!counterpart) {
      getOrMake(this.unpaired[side], key, () => []).push(action);
      return;
    }
    if (others.get(key)?.length === 0) others.delete(key);
    if (counterpart.at === action.at) this.same++;
    else this.moves.push(side === 'after' ? difference(counterpart, action) : difference(action, counterpart));
  }

  /** By object, then by time. */
  differences(): Difference[] {
    const left = (side: Side) => [...this.unpaired[side].values()].flat();
    const timeOf = ({ before, after }: Difference) => (before ?? after)?.at ?? '';
    return [
      ...left('before').map((action) => difference(action, null)),
      ...this.moves,
      ...left('after').map((action) => difference(null, action)),
    ].sort(
      (a, b) =>
        compareText(a.connection, b.connection) || compareText(a.object, b.object) || compareText(timeOf(a), timeOf(b)),
    );
  }

  /** Identifies the same action in both replays, regardless of its time. */
  private keyOf(side: Side, action: Action): string {
    const id = `${action.connection}/${action.object}`;
    let newest = this.delivered[side].get(id) ?? '';
    if (action.type === 'report') return [id, action.kind, action.state, action.severity, newest].join('\0');
    const files = 'files' in action ? action.files : [];
    for (const { lastModified } of files) if (lastModified > newest) newest = lastModified;
    this.delivered[side].set(id, newest);
    return [id, action.type, ...files.map(({ name, etag }) => `${name}\0${etag}`).sort()].join('\0');
  }
}

function difference(before: Action | null, after: Action | null): Difference {
  const { connection = '', object = '' } = before ?? after ?? {};
  return { change: !before ? 'appears' : after ? 'moves' : 'vanishes', connection, object, before, after };
}
