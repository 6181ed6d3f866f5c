import { datedNames } from '../calendar/datedNames.js';
import type { FileVersion } from '../model/files.js';
import type { SourceOrder } from '../model/settings.js';
import { baseName } from '../util/paths.js';
import { compilePattern } from '../util/pattern.js';
import { compareText } from '../util/text.js';

export function parseOrder(text: string): SourceOrder {
  const [, key = text, direction = ''] = /^(.*\S)\s+(asc|desc)$/is.exec(text) ?? [];
  const word = key.toLowerCase();
  return {
    by: word === 'name' || word === 'modified' ? word : compilePattern(key).regex,
    descending: direction.toLowerCase() === 'desc',
  };
}

/** Puts the length before each run of digits, so that plain comparison orders the runs as numbers of any size. */
export const naturalKey = (text: string): string =>
  text.replace(/\d+/g, (run) => {
    const digits = run.replace(/^0+/, '');
    return `${String(digits.length).padStart(4, '0')}${digits}`;
  });

function sortKey(file: FileVersion, by: SourceOrder['by']): string | number | undefined {
  if (by === 'modified') return file.modifiedMs;
  if (by === 'name') return naturalKey(file.name);
  const match = by.exec(file.name) ?? by.exec(baseName(file.name));
  if (!match) return undefined;
  const groups: (string | undefined)[] = match.length > 1 ? match.slice(1) : match;
  // No name holds a NUL, and it sorts first: the groups compare one by one.
  return groups.map((group) => naturalKey(group ?? '')).join('\0');
}

export function sortFiles<T extends FileVersion>(
  files: readonly T[],
  { by, descending, readsDates }: SourceOrder,
): T[] {
  if (files.length < 2) return [...files];
  const direction = descending ? -1 : 1;
  const [dated] = readsDates ? datedNames(files) : [];
  // Only a tie needs it.
  const nameOf = (each: { file: T; name?: string }) => (each.name ??= naturalKey(each.file.name));
  return files
    .map((file, at) => ({ file, key: dated ? naturalKey(dated[at] ?? '') : sortKey(file, by) }))
    .sort((a, b) => {
      if (a.key === b.key) return compareText(nameOf(a), nameOf(b)) || compareText(a.file.name, b.file.name);
      if (a.key === undefined || b.key === undefined) return a.key === undefined ? 1 : -1;
      return a.key < b.key ? -direction : direction;
    })
    .map(({ file }) => file);
}

/** A test for those of `all` that are later than `other`, in some way of reading the dates in their names. */
export function mayBeDatedAfter(all: readonly FileVersion[], other: FileVersion): (file: FileVersion) => boolean {
  const later = datedNames([other, ...all]).flatMap(([own = '', ...names]) =>
    all.filter((_, at) => naturalKey(names[at] ?? '') > naturalKey(own)),
  );
  const names = new Set(later.map(({ name }) => name));
  return ({ name }) => names.has(name);
}

export const sortsAfter = ({ order }: { order: SourceOrder }, file: FileVersion, other: FileVersion): boolean =>
  file.name !== other.name && sortFiles([file, other], order)[1] === file;
