import picomatch from 'picomatch';
import { InvalidValueError, listOf, scalar } from './valueTypes.js';

export interface Glob {
  text: string;
  excludes: boolean;
  matches: (name: string) => boolean;
}

const MAX_GLOB_LENGTH = 1000;

export const globs = listOf(
  scalar('glob', (text): Glob => {
    const pattern = text.replace(/^!/, '');
    if (pattern === '' || pattern.length > MAX_GLOB_LENGTH) {
      throw new InvalidValueError(`A glob must have 1 to ${MAX_GLOB_LENGTH} characters, as in orders_*.`);
    }
    const matches = picomatch(pattern, { nocase: true, dot: true });
    return { text, excludes: pattern !== text, matches: (name) => matches(name) };
  }),
);

/** Whether an item with these names passes the filter. A list of only exclusions accepts everything else. */
export function passesGlobs(list: readonly Glob[], names: readonly string[]): boolean {
  const hits = list.filter((glob) => names.some(glob.matches));
  if (hits.some((glob) => glob.excludes)) return false;
  return hits.length > 0 || list.every((glob) => glob.excludes);
}

/** The globs that would let items through, but match none. */
export const unmatched = <Item>(list: readonly Glob[], items: readonly Item[], namesOf: (item: Item) => string[]) =>
  list.filter(({ excludes, matches }) => !excludes && !items.some((item) => namesOf(item).some(matches)));
