/** The numbers of the latest entries that hold each kind of fact, so that a follower need not read those between. */
export type Trail = Record<'commit' | 'report', number[]>;

const KEPT = 32;

export function noteEntry(trail: number[], entry: number): void {
  if (trail.at(-1) !== entry && trail.push(entry) > KEPT) trail.shift();
}

/**
 * The next entry after `cursor` that may hold such a fact, if any. A follower that is further behind than the trail
 * reaches is given every entry, until it has caught up with it.
 */
export function nextToFollow(trail: readonly number[], cursor: number): number | undefined {
  const next = trail.find((entry) => entry > cursor);
  return trail.length === KEPT && next === trail[0] ? cursor + 1 : next;
}
