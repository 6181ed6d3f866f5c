import { statSync } from 'node:fs';
import { basename, relative, resolve, sep } from 'node:path';
import type { ObjectSettings } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';

/** A folder such as `2026`, `12`, `2026-12-29` or `day=29`. */
const DATED_FOLDER = /^(\w+=)?\d[\d_-]*$/;

export interface LocalSample {
  /** Absolute. */
  path: string;
  /** As the object would know it: its path from the object's folder. */
  name: string;
  modifiedMs: number;
}

/** Outside the watched folder, only the dated folders around a file are taken for a part of its name. */
function nameOf(path: string, { type, address }: Pick<ObjectSettings, 'type' | 'address'>): string {
  const inside = relative(address.folder, path).split(sep);
  if (type === 'folder' && inside[0] !== '..') return inside.join('/');
  const folders = path.split(sep).slice(0, -1);
  const dated = folders.slice(folders.findLastIndex((folder) => !DATED_FOLDER.test(folder)) + 1);
  const start = dated.findIndex((folder) => /(^|=)20\d\d/.test(folder));
  return [...(start < 0 ? [] : dated.slice(start)), basename(path)].join('/');
}

export function localSample(given: string, source: Pick<ObjectSettings, 'type' | 'address'>): LocalSample {
  const path = resolve(given);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new UsageError(stats ? `${given} is not a file. Name the files in it.` : `There is no file ${given}.`);
  return { path, name: nameOf(path, source), modifiedMs: stats.mtimeMs };
}
