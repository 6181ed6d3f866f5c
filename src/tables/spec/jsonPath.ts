/** A key in lower case, a position in an array, or null for every member. */
export type JsonStep = string | number | null;

const STEP = /\.?\[(?:(\d+)|\*|'([^']*)'|"([^"]*)")\]|\.\*|\.([^.[\]*]+)/gy;

/** Parses `$.a.b`, `$['a b'][0]` and `$.a[*].b`, with or without the `$`. Returns undefined for filters and `..`. */
export function parseJsonPath(path: string): JsonStep[] | undefined {
  const text = /^\$($|[.[])/.test(path) ? path.slice(1) : path.replace(/^(?![.[])/, '.');
  const matches = [...text.matchAll(STEP)];
  if (matches.map(([whole]) => whole).join('') !== text) return undefined;
  // A trailing [*] is redundant: the elements of an array are always the records.
  if (matches.at(-1)?.[0].endsWith('[*]')) matches.pop();
  return matches.map(([, position, single, double, plain]) =>
    position === undefined ? ((single ?? double ?? plain)?.toLowerCase() ?? null) : Number(position),
  );
}
