import type { FileVersion } from '../model/files.js';

/** The evidence for equal content, weakest first. */
const BASES = ['size', 'md5', 'etag'] as const;
export type Basis = (typeof BASES)[number];

export const weakerBasis = (a: Basis, b: Basis): Basis => (BASES.indexOf(a) < BASES.indexOf(b) ? a : b);

export type Content = Pick<FileVersion, 'size' | 'md5'> & { etag?: string };

/** The basis on which two versions have equal content, or undefined when they differ. */
export function equalContent(previous: Content | undefined, file: FileVersion): Basis | undefined {
  if (!previous) return undefined;
  if (previous.etag === file.etag) return 'etag';
  if (file.size === null || previous.size !== file.size) return undefined;
  if (previous.md5 === undefined || file.md5 === undefined) return 'size';
  return previous.md5 === file.md5 ? 'md5' : undefined;
}

export interface ComparisonSummary {
  unchanged: boolean;
  /** The weakest evidence used; null when something changed. */
  basis: Basis | null;
  added: string[];
  removed: string[];
  changed: string[];
  /** Names that count as equal only because their sizes are. */
  sizeOnly: string[];
}

export function compareSets(previous: ReadonlyMap<string, Content>, files: readonly FileVersion[]): ComparisonSummary {
  const added: string[] = [];
  const changed: string[] = [];
  const sizeOnly: string[] = [];
  let weakest: Basis = 'etag';
  for (const file of files) {
    const basis = equalContent(previous.get(file.name), file);
    if (basis) weakest = weakerBasis(weakest, basis);
    else (previous.has(file.name) ? changed : added).push(file.name);
    if (basis === 'size') sizeOnly.push(file.name);
  }
  const names = files.length - added.length < previous.size && new Set(files.map((file) => file.name));
  const removed = names ? [...previous.keys()].filter((name) => !names.has(name)) : [];
  const unchanged = added.length + removed.length + changed.length === 0;
  return { unchanged, basis: unchanged ? weakest : null, added, removed, changed, sizeOnly };
}
