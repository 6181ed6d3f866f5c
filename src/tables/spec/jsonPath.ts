/** A key in lower case, a position in an array, or null for every member. */
export type JsonStep = string | number | null;

const STEP = /\.?\[(?:(\d+)|\*|'([^']*)'|"([^"]*)")\]|\.\*|\.([^.[\]*]+)/gy;

/** Reads `$.a.b`, `$['a b'][0]` and `$.a[*].b`, with or without the `$`. Filters and `..` give nothing. */
export function parseJsonPath(path: string): JsonStep[] | undefined {
  const text = /^\$($|[.[])/.test(path) ? path.slice(1) : path.replace(/^(?![.[])/, '.');
  const matches = [...text.matchAll(STEP)];
  if (matches.map(([whole]) => whole).join('') !== text) return undefined;
  // The elements of an array are the records in any case.
  if (matches.at(-1)?.[0].endsWith('[*]')) matches.pop();
  return matches.map(([, position, single, double, plain]) =>
    position === undefined ? ((single ?? double ?? plain)?.toLowerCase() ?? null) : Number(position),
  );
}
