import { nearMisses } from '../../core/freshness/nearMiss.js';
import {
  describeSource,
  isInAccount,
  LAKEHOUSE,
  LOCAL_DISK,
  whyOff,
  type ObjectSettings,
} from '../../core/model/settings.js';
import { finalName, roleOfBaseName, watchesFolder } from '../../core/policy/select.js';
import { baseName, folderOf, isAtOrBelow, joinPath, relativePath } from '../../core/util/paths.js';
import { listSome } from '../../core/util/text.js';
import { describeAddress, type FileAddress } from './subject.js';

/** Why an object does not match a file. A `near` miss would match but for one small mistake. */
export interface Miss {
  object: ObjectSettings;
  why: string;
  near: boolean;
}

export function describeMatch(object: ObjectSettings, name: string): string {
  const role = roleOfBaseName(object, name);
  if (!object.active) return `${object.id} matches this file, but ${whyOff(object)}`;
  if (role === 'marker') return `It is the CompletionMarker of ${object.id}, and is itself never pulled`;
  return role === 'temporary'
    ? `It has a temporary name (SourceExclude): ${object.id} waits for it to become ${finalName(object, name)}`
    : `${object.id} matches this file`;
}

function nameMismatch(object: ObjectSettings, name: string): Omit<Miss, 'object'> | undefined {
  if (roleOfBaseName(object, name)) return undefined;
  const filter = `the filter ${object.filter.source}`;
  if (name !== name.trim() && roleOfBaseName(object, name.trim()))
    return { why: `"${name}" has a space at its start or end, which ${filter} does not allow`, near: true };
  const temporary = object.exclude.test(name);
  const tried = temporary ? finalName(object, name) : name;
  const [miss] = nearMisses(object, [{ name: tried, size: null, etag: '', modifiedMs: 0 }]);
  if (miss?.wrong.some((mismatch) => mismatch !== 'sub-folder')) {
    const wrong = miss.wrong
      .filter((mismatch) => mismatch !== 'sub-folder')
      .map((mismatch) => (mismatch === 'case' ? 'letter case' : mismatch))
      .join(' and ');
    return { why: `${name} has the wrong ${wrong} for ${filter}`, near: true };
  }
  if (temporary && object.filter.regex.test(name))
    return { why: `SourceExclude (${object.exclude.source}) excludes ${name}`, near: true };
  return { why: `${name} does not match ${filter}`, near: false };
}

function placeMismatch(object: ObjectSettings, file: FileAddress): { why: string; isClose: boolean } | undefined {
  const { container, folder, account = '' } = object.address;
  const found = folderOf(file.path);
  const source = describeSource(object);
  if (container !== file.container || !isAtOrBelow(found.toLowerCase(), folder.toLowerCase()))
    return { why: `it looks in ${source}, and the file is elsewhere`, isClose: false };
  if (!isInAccount(object.address, file))
    return { why: `it looks in the storage account ${account}, not ${file.account ?? ''}`, isClose: true };
  const below = relativePath(found, folder);
  const isWatched = watchesFolder(object, below);
  if (isWatched && isAtOrBelow(found, folder)) return undefined;
  const mismatches = [
    !isAtOrBelow(found, folder) && `the folder has the wrong letter case for ${source}`,
    !isWatched &&
      (object.subfolders
        ? `Subfolders (${object.subfolders.glob}) leaves out ${below || `${source} itself`}`
        : `the file is in the sub-folder ${below}, and without Subfolders only ${source} itself is watched`),
  ];
  return { why: mismatches.filter(Boolean).join(', and '), isClose: true };
}

/** Undefined if the object matches the file, or is unrelated to it. */
export function missOf(object: ObjectSettings, file: FileAddress): Miss | undefined {
  if (object.type === 'script' || object.type === 'skipbronze') return undefined;
  const place = placeMismatch(object, file);
  if (!place) {
    const mismatch = nameMismatch(object, baseName(file.path));
    return mismatch && { object, ...mismatch };
  }
  const name = nameMismatch(object, baseName(file.path));
  if (name && !(name.near && place.isClose)) return undefined;
  // A filter that matches any name is no evidence that a file in another place was meant for this object.
  if (!place.isClose && object.filter.prefix === '') return undefined;
  return { object, why: name ? `${place.why}; also, ${name.why}` : place.why, near: true };
}

/** The near misses or, if there are none, a miss for every object that watches the file's folder. */
export function missesOf(objects: readonly ObjectSettings[], file: FileAddress): Miss[] {
  const misses = objects.flatMap((object) => missOf(object, file) ?? []);
  return misses.some((miss) => miss.near) ? misses.filter((miss) => miss.near) : misses;
}

/** The addresses at which a file with this base name would be a near miss. */
export function addressesNearlyMatching(objects: readonly ObjectSettings[], name: string): FileAddress[] {
  const addresses = objects.flatMap((object) => {
    const address = { container: object.address.container, path: joinPath(object.address.folder, name) };
    return missOf(object, address)?.near ? [address] : [];
  });
  return [...new Map(addresses.map((address) => [describeAddress(address), address])).values()];
}

/** For a file that is in no object's folder. */
export function describeUnwatched(objects: readonly ObjectSettings[], file: FileAddress): string {
  const blobs = objects.filter((object) => object.type === 'azblob');
  const beside = objects.filter(({ address, active }) => active && address.container === file.container);
  const isBlob = file.container !== LOCAL_DISK && file.container !== LAKEHOUSE;
  const [place, watched] =
    isBlob && beside.length === 0
      ? [`the container ${file.container}`, blobs.map(({ address }) => address.container)]
      : [describeAddress({ ...file, path: folderOf(file.path) }), beside.map(describeSource)];
  const others = watched.length > 0 ? ` Watched: ${listSome([...new Set(watched)], String)}.` : '';
  return `No object watches ${place}.${others}`;
}
