// An index has the numbers of the latest entries that hold some kind of fact.

const KEPT = 32;

export function noteEntry(index: number[], entry: number): void {
  if (index.at(-1) !== entry && index.push(entry) > KEPT) index.shift();
}

/**
 * The next entry after `cursor` that may hold such a fact, if any. A reader that is further behind than the index
 * reaches is given every entry, until it has caught up.
 */
export function nextIndexedEntry(index: readonly number[], cursor: number): number | undefined {
  const next = index.find((entry) => entry > cursor);
  return index.length === KEPT && next === index[0] ? cursor + 1 : next;
}
