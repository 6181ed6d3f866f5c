import pLimit from 'p-limit';
import { nameFor } from '../../core/events/router.js';
import type { ArchivedFile } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { Ledger } from '../../core/ledger/ledger.js';
import { isSettled } from '../../core/ledger/state.js';
import { isTouchOf, type FileVersion } from '../../core/model/files.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { archivePaths, matches } from '../../core/policy/archiving.js';
import { isOutOfOrder } from '../../core/policy/latest.js';
import { MAX_FILES_PER_RUN } from '../../core/policy/runs.js';
import { roleOf } from '../../core/policy/select.js';
import { describeError, LandfallError } from '../../core/util/errors.js';
import { joinPath } from '../../core/util/paths.js';
import { withPermit, type Semaphore } from '../../core/util/semaphore.js';
import { listSome } from '../../core/util/text.js';
import { copyWeight } from '../bronze.js';
import type { StoreSource } from '../source.js';
import { moveToArchive, restoreGrown } from './moveToArchive.js';

const FILES_AT_ONCE = 8;

interface ArchiveDeps {
  /** The objects that may take the file at this path in the container, including the task's own. */
  candidates: (path: string) => ObjectSettings[];
  ledgerOf: (object: ObjectSettings) => Ledger;
  sourceOf: (object: ObjectSettings) => StoreSource;
  budget: Semaphore;
  signal?: AbortSignal;
}

/** Moves the files that this object has settled, once every other object that matches them has too. */
export class ArchiveTask implements Task {
  readonly failure = 'archive_failed';

  constructor(
    private readonly object: ObjectSettings,
    private readonly deps: ArchiveDeps,
  ) {}

  async attempt(journal: Journal): Promise<TaskProgress> {
    const { object } = this;
    const grown = await restoreGrown(object, journal.state, this.deps.sourceOf(object));
    const failures: { name: string; error: unknown }[] = [];
    const files: ArchivedFile[] = [];
    const caughtUp = new Map<ObjectSettings, Promise<void>>();
    await pLimit(FILES_AT_ONCE).map([...journal.state.settled.values()], async (file) => {
      // With this many failures the cause is not in the files.
      if (files.length >= MAX_FILES_PER_RUN || failures.length >= 4 * FILES_AT_ONCE) return;
      try {
        const moved = await this.archive(file, caughtUp);
        if (moved) files.push(moved);
      } catch (error) {
        failures.push({ name: file.name, error });
      }
    });
    if (files.length > 0) await journal.recordIf(() => [{ type: 'archived', files, mode: object.mode }]);
    const why = listSome(failures, ({ name, error }) => `${name}: ${describeError(error)}`);
    if (failures[0]) throw new LandfallError(`Cannot archive ${why}`, { cause: failures[0].error });
    if (grown.length > 0) throw new LandfallError(listSome(grown, String), { cause: 'file_grown' });
    if (files.length >= MAX_FILES_PER_RUN) return 'advanced';
    const mayGrow = [...journal.state.archived.values()].some(({ atMs }) => journal.now() - atMs < object.settleMs);
    return mayGrow ? 'watching' : 'clear';
  }

  private async archive(
    file: FileVersion,
    caughtUp: Map<ObjectSettings, Promise<void>>,
  ): Promise<ArchivedFile | undefined> {
    const { ledgerOf, sourceOf, budget, signal } = this.deps;
    const path = joinPath(this.object.address.folder, file.name);
    // With `Subfolders`, objects know one file by different names.
    const fileOf = (object: ObjectSettings) => ({ ...file, name: nameFor(object, path) });
    const candidates = this.deps.candidates(path);
    const matching = candidates.filter((object) => matches(object, fileOf(object)));
    if (!matching.some(({ archive }) => archive)) return undefined;
    // One object's data can be what tells another that its set is complete.
    if (candidates.some((object) => roleOf(object, fileOf(object).name) === 'marker')) return undefined;

    let archiver: ObjectSettings | undefined;
    for (const other of matching) {
      const ledger = ledgerOf(other);
      if (other !== this.object) await (caughtUp.get(other) ?? caughtUp.set(other, ledger.catchUp()).get(other));
      if (other.takesLatest && isOutOfOrder(ledger.state, fileOf(other))) return undefined;
      // A bucket of the same name on another server can have the same version.
      const isHere = other.server?.url === this.object.server?.url;
      if (isSettled(ledger.state, fileOf(other))) archiver ??= isHere ? other.archive && other : undefined;
      // It may be a container of the same name in another account.
      else if (isTouchOf((await sourceOf(other).lookUp([fileOf(other).name]))[0], file)) return undefined;
    }
    if (!archiver?.archive) return undefined;
    const [source, own] = [sourceOf(archiver), fileOf(archiver)];
    const paths = archivePaths(archiver.archive, own, archiver.timeZone);
    const moved = await withPermit(budget, this.object.connection, copyWeight(file), () =>
      moveToArchive(source, own, paths, signal),
    );
    // A path on disk starts at the archiver's folder, and another object could not find it.
    return { ...moved, name: file.name, wasRenamed: own.name === file.name ? moved.wasRenamed : undefined };
  }
}
