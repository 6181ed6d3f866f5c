import { sep } from 'node:path';
import picomatch from 'picomatch';
import { LOCAL_DISK, type ObjectSettings, type Place, type Subfolders } from '../core/model/settings.js';
import { archiveAddress } from '../core/policy/archiving.js';
import { boundedRegExp } from '../core/util/boundedRegExp.js';
import { isAtOrBelow, joinPath, pathProblem, relativePath, trimSlashes } from '../core/util/paths.js';
import { InvalidValueError, quote, scalar } from './valueTypes.js';

const ALL = '**';
const MAX_GLOB_LENGTH = 200;

function compileGlob(glob: string): Subfolders {
  const segments = glob.split('/');
  const starts = segments.map((_, index) => {
    const { source, flags } = picomatch.makeRe(segments.slice(0, index + 1).join('/'), { dot: true, nonegate: true });
    return boundedRegExp(source, flags);
  });
  return {
    glob,
    prefix: /^[\w /=.-]*/.exec(glob)?.[0].replace(/\/$/, '') ?? '',
    matches: (folder) => glob === ALL || (starts.at(-1)?.test(folder) ?? false),
    leadsTo: (folder) => starts.some((start) => start.test(folder)),
    skipped: [],
  };
}

function globProblem(glob: string): string | undefined {
  if (glob === '' || glob.length > MAX_GLOB_LENGTH) return `it must have 1 to ${MAX_GLOB_LENGTH} characters`;
  if (/\{[^,.]*\}|^[\^!]/.test(glob)) return 'a glob has * for any text, and no placeholders or regular expression';
  if (/(^|\/)[_.]/.test(glob)) return 'folders that start with _ or . are always skipped';
  if (/\*\.\w+$/.test(glob)) return 'it names files, and not folders. SourceFilter chooses the files';
  return pathProblem(glob);
}

export const subfolders = scalar(
  'true, false or a glob',
  (value): Subfolders | false => {
    if (/^(false|no|n|off|0)$/i.test(value)) return false;
    const glob = /^(true|yes|y|on|1)$/i.test(value) ? ALL : trimSlashes(value.replace(/^\.\//, ''));
    const problem = globProblem(glob);
    if (problem) throw new InvalidValueError(`${quote(value)} is refused: ${problem}. Write it as in '20*/*/*'.`);
    return compileGlob(glob);
  },
  { type: ['boolean', 'string', 'integer'] },
);

function inside(place: Place | undefined, folders: readonly string[]) {
  if (!place) return [];
  const [container, root] =
    place.kind === 'folder' ? [LOCAL_DISK, place.path.replaceAll(sep, '/')] : [place.container, place.prefix];
  return folders.map((name) => ({ container, folder: joinPath(root, name) }));
}

/** Keeps each object out of the folders that Landfall writes to, or it would pull its own output for ever. */
export function skipOwnFolders(objects: readonly ObjectSettings[], bronze?: Place, state?: Place): void {
  const written = [
    ...objects.flatMap((object) =>
      object.archive ? { ...object.address, folder: archiveAddress(object, object.archive) } : [],
    ),
    ...inside(bronze, ['Files', 'Tables']),
    ...inside(state, ['', 'ledger', 'events']),
  ];
  for (const object of objects) {
    const { address } = object;
    if (!object.subfolders) continue;
    const skipped = written
      .filter(
        ({ container, folder }) =>
          container === address.container && folder !== address.folder && isAtOrBelow(folder, address.folder),
      )
      .map(({ folder }) => relativePath(folder, address.folder));
    object.subfolders = { ...object.subfolders, skipped: [...new Set(skipped)] };
  }
}
