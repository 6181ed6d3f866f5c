import { closest, distance } from 'fastest-levenshtein';
import { mayBeCell } from '../../core/util/cells.js';
import { cleanColumnName, columnKey } from '../spec/readSettings.js';

export const lettersOf = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** A repeated name becomes `x_1`, `x_2` and so on, without taking a name that the header has itself. */
export function withoutRepeats(names: readonly string[]): string[] {
  const taken = new Set(names.map(columnKey));
  const lastNumbers = new Map<string, number>();
  return names.map((name) => {
    let number = (lastNumbers.get(columnKey(name)) ?? -1) + 1;
    const numbered = () => (number === 0 ? name : `${cleanColumnName(name)}_${number}`);
    while (number > 0 && taken.has(columnKey(numbered()))) number++;
    lastNumbers.set(columnKey(name), number);
    taken.add(columnKey(numbered()));
    return numbered();
  });
}

/** The most similar name, if it is like `wanted`. In a header less is enough, and so is being the only one. */
export function likelyNewName(wanted: string, names: readonly string[], isHeader: boolean): string | undefined {
  const [own, letters] = [lettersOf(wanted), names.map((name) => (mayBeCell(name) ? '' : lettersOf(name)))];
  const candidates = letters.filter(Boolean);
  if (candidates.length === 0) return undefined;
  const containing = candidates.filter((each) => each.length > 2 && (each.includes(own) || own.includes(each)));
  const isLikely = isHeader && (containing.length > 0 || candidates.length === 1);
  const best = closest(own, isHeader && containing.length > 0 ? containing : candidates);
  return isLikely || distance(own, best) <= own.length / (isHeader ? 2 : 4) ? names[letters.indexOf(best)] : undefined;
}
