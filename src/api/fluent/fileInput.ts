import { LoadError } from '../../core/model/loads.js';
import { describeError, LandfallError, UsageError } from '../../core/util/errors.js';
import { isAtOrBelow, joinPath } from '../../core/util/paths.js';
import { listSome } from '../../core/util/text.js';
import { archiveFile, canonical, type Location } from './archiveFiles.js';
import { candidatesOf, matchingFiles, noMatchMessage } from './findFiles.js';
import type { Input } from './runLoad.js';

const DEFAULT_ARCHIVE = 'archive';

function isWithin(inner: Location, outer: Location): boolean {
  const [one, other] = [canonical(inner), canonical(outer)];
  return one.store === other.store && isAtOrBelow(one.path, other.path);
}

/** The files that a glob matches, apart from the archive and the logs. With `moveFilesToArchive`, they then move. */
export const fileInput =
  (pattern: string): Input =>
  async ({ lakehouse, settings, log }, load) => {
    const { MoveFilesToArchive: moves, archiveFolder, ArchiveFilePattern, logPath, errorLogPath } = settings;
    const logs = [logPath, errorLogPath].flatMap((path) => (path === undefined ? [] : { store: lakehouse, path }));
    for (const { store, glob, base } of candidatesOf(lakehouse, pattern)) {
      const archive: Location =
        archiveFolder === undefined
          ? { store, path: joinPath(base, DEFAULT_ARCHIVE) }
          : { store: lakehouse, path: archiveFolder };
      if (moves && isWithin({ store, path: base }, archive))
        throw new UsageError(
          `${pattern} is in the archive, ${archive.path}. Switch moveFilesToArchive off for this load.`,
        );
      const own = [...logs, ...(moves ? [archive] : [])];
      const files = await matchingFiles(store, glob, (path) => own.some((each) => isWithin({ store, path }, each)));
      if (files.length === 0) continue;

      const loaded = await load(store, files);
      if (!moves) return loaded;
      const archived: string[] = [];
      const failures: string[] = [];
      for (const file of files) {
        try {
          const path = await archiveFile(store, file, archive, ArchiveFilePattern);
          archived.push(path);
          log.add('INFO', `Moved ${file.path} to ${path}.`);
        } catch (error) {
          failures.push(`${file.name} (${describeError(error)})`);
        }
      }
      if (failures.length === 0) return { ...loaded, archived };
      throw new LandfallError(
        `The rows are in version ${loaded.version} of ${loaded.table}, but these files were not archived, and would be loaded again: ${listSome(failures, String)}.`,
      );
    }
    throw new LoadError(noMatchMessage(lakehouse, pattern));
  };
