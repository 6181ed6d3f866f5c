import type { FileVersion, Selection } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { baseName, folderOf, isAtOrBelow, joinPath } from '../util/paths.js';
import { commonPrefix } from '../util/text.js';

type NameRole = 'data' | 'marker' | 'success' | 'temporary';

const SUCCESS = '_SUCCESS';
const PART = 'part-';

/** Office's lock files and macOS's attribute files are named after the real one. */
const COMPANION = /^(~\$|\._)/;

/** Whether the filter may take the files that Spark writes. */
const takesParts = ({ filter: { prefix }, script }: ObjectSettings): boolean =>
  !script && (PART.startsWith(prefix) || prefix.startsWith(PART));

/** Spark writes an empty part for an empty partition, and `_SUCCESS` once all parts are written. */
export const isSparkPart = ({ successes }: Selection, { name, modifiedMs }: FileVersion): boolean =>
  baseName(name).startsWith(PART) &&
  successes.some((success) => success.modifiedMs >= modifiedMs && isAtOrBelow(name, folderOf(success.name)));

/** The name that a temporary file will have once its upload is done. */
export const finalName = (object: ObjectSettings, name: string): string =>
  joinPath(folderOf(name), baseName(name).replace(object.exclude, ''));

/** What a base name is to the object, if anything. */
export function roleOfBaseName(object: ObjectSettings, name: string): NameRole | undefined {
  if (object.type === 'fabricfiles' && name.endsWith('_fileinfo.json')) return undefined;
  if (COMPANION.test(name) && !namePrefixes(object).some((prefix) => COMPANION.test(prefix))) return undefined;
  if (object.exclude.test(name)) return object.filter.regex.test(finalName(object, name)) ? 'temporary' : undefined;
  if (object.marker?.regex.test(name)) return 'marker';
  if (name === SUCCESS && takesParts(object)) return 'success';
  return object.filter.regex.test(name) ? 'data' : undefined;
}

// Folders are named by their path from the object's own folder, which is ''.

/** Spark's `_temporary`, hidden folders, and those that Landfall itself writes to. */
const isSkipped = ({ subfolders }: ObjectSettings, folder: string): boolean =>
  /(^|\/)[_.]/.test(folder) || (subfolders?.skipped.some((each) => isAtOrBelow(folder, each)) ?? false);

/** Whether the object takes the files that are directly in this folder. */
export const watchesFolder = (object: ObjectSettings, folder: string): boolean =>
  object.subfolders ? !isSkipped(object, folder) && object.subfolders.matches(folder) : folder === '';

/** Whether the object may take files in or below this folder. */
export const entersFolder = (object: ObjectSettings, folder: string): boolean =>
  folder === '' || (!isSkipped(object, folder) && (object.subfolders?.leadsTo(folder) ?? false));

/** What the file with this path from the object's folder is to the object, if anything. */
export const roleOf = (object: ObjectSettings, name: string): NameRole | undefined =>
  watchesFolder(object, folderOf(name)) ? roleOfBaseName(object, baseName(name)) : undefined;

export function selectFiles(object: ObjectSettings, found: readonly FileVersion[]): Selection {
  const selection: Selection = { files: [], markers: [], temporaries: [], successes: [] };
  const startFromMs = object.startFromMs ?? -Infinity;
  for (const file of found) {
    const role = file.modifiedMs >= startFromMs ? roleOf(object, file.name) : undefined;
    if (role === 'data') selection.files.push(file);
    else if (role === 'marker') selection.markers.push(file);
    else if (role === 'temporary') selection.temporaries.push(file);
    if (role && baseName(file.name) === SUCCESS) selection.successes.push(file);
  }
  return selection;
}

/** Every base name of interest starts with one of these. */
export function namePrefixes(object: ObjectSettings): string[] {
  const { filter, marker } = object;
  return [filter.prefix, ...(marker ? [marker.prefix] : []), ...(takesParts(object) ? [SUCCESS] : [])];
}

/** What every name of interest starts with, which lets a listing leave the others out. */
export const listingPrefix = (object: ObjectSettings): string => namePrefixes(object).reduce(commonPrefix);
