import { isInAccount, type ArchiveSettings, type ObjectSettings } from '../core/model/settings.js';
import { archiveAddress } from '../core/policy/archiving.js';
import { groupBy } from '../core/util/collections.js';
import { isAtOrBelow, joinPath } from '../core/util/paths.js';
import { matchesMany } from '../core/util/pattern.js';
import type { ObjectDraft, ResolvedObject } from './objectDraft.js';
import { innerFolder } from './places.js';
import * as types from './valueTypes.js';

const DEFAULT_FOLDER = 'archive';

function folderOf(given: string | undefined, { type, address }: ObjectSettings): string {
  if (given === undefined) return type === 'folder' ? DEFAULT_FOLDER : joinPath(address.folder, DEFAULT_FOLDER);
  const typed = given.replace(/^\.\//, '');
  if (type !== 'folder' || !/^(\/|[a-z]:)/i.test(typed)) return innerFolder(typed);
  if (isAtOrBelow(typed, address.folder)) return innerFolder(typed.slice(address.folder.length));
  throw new types.InvalidValueError(
    `It must be inside the source's directory, ${address.folder}. Write it as in archive/done.`,
  );
}

export function resolveArchive(draft: ObjectDraft, object: ObjectSettings): ArchiveSettings | undefined {
  const { MoveFilesToArchive, ArchiveFolder, ArchiveFilePattern: pattern } = draft.values;
  if (!MoveFilesToArchive) return undefined;
  if (!['azblob', 'server', 'folder'].includes(object.type)) {
    draft.warnIfSet('MoveFilesToArchive', 'here: only azblob, sftp, s3 and folder sources are archived');
    return undefined;
  }
  return draft.parsed('ArchiveFolder', () => ({ folder: folderOf(ArchiveFolder, object), pattern }));
}

const placeKey = (container: string, folder: string) => JSON.stringify([container, folder]);

/** Whether the other object's folder is in the tree that this one watches. */
const overlaps = ({ address, subfolders }: ObjectSettings, other: ObjectSettings): boolean =>
  subfolders !== undefined &&
  address.container === other.address.container &&
  isAtOrBelow(other.address.folder, address.folder);

/** Refuses an archive folder that an object watches, and marks the objects whose source folder is archived. */
export function reviewArchives(objects: readonly ResolvedObject[]): void {
  const all = objects.map(({ settings }) => settings);
  const watching = groupBy(all, ({ address }) => placeKey(address.container, address.folder));
  const trees = all.filter(({ subfolders }) => subfolders);
  for (const { settings, draft } of objects) {
    const { archive, address, mode, filter, expectedFiles, marker } = settings;
    if (!archive) continue;
    const watcher = watching
      .get(placeKey(address.container, archiveAddress(settings, archive)))
      ?.find((other) => isInAccount(other.address, address));
    if (watcher) {
      draft.error('ArchiveFolder', `${watcher.id} watches this folder, and would pull the archive. Choose another.`);
    }
    const isSet = mode === 'snapshot' && !settings.takesLatest && (matchesMany(filter) || settings.subfolders);
    if (isSet && expectedFiles === undefined && !marker) {
      const risk = 'The first files of a set would be pulled and archived as if the set were complete.';
      draft.warn('MoveFilesToArchive', `${risk} Set ExpectedFiles or CompletionMarker, or PullMode: incremental.`);
    }
    const others = settings.subfolders ? all : trees;
    for (const other of others) if (overlaps(settings, other) || overlaps(other, settings)) other.sharesArchive = true;
    for (const sharing of watching.get(placeKey(address.container, address.folder)) ?? []) sharing.sharesArchive = true;
  }
}
