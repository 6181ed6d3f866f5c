import pLimit from 'p-limit';
import type { Fact } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { Ledger } from '../../core/ledger/ledger.js';
import { isSettled } from '../../core/ledger/state.js';
import { isTouchOf, type FileVersion } from '../../core/model/files.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { archiveAddress, archivePaths, matches } from '../../core/policy/archiving.js';
import { MAX_FILES_PER_RUN } from '../../core/policy/runs.js';
import { roleOf } from '../../core/policy/select.js';
import { describeError, LandfallError, SourceError } from '../../core/util/errors.js';
import { baseName, joinPath } from '../../core/util/paths.js';
import { withPermit, type Semaphore } from '../../core/util/semaphore.js';
import { listSome } from '../../core/util/text.js';
import { md5Of } from '../../storage/bytes.js';
import { copyWeight } from '../bronze.js';
import type { StoreSource } from '../source.js';

const FILES_AT_ONCE = 8;

type Moved = Extract<Fact, { type: 'archived' }>['files'][number];

interface ArchiveDeps {
  /** The objects that may take this name in the folder, including the task's own. */
  candidates: (name: string) => ObjectSettings[];
  ledgerOf: (object: ObjectSettings) => Ledger;
  sourceOf: (object: ObjectSettings) => StoreSource;
  budget: Semaphore;
  signal?: AbortSignal;
}

/** Each process has one budget, and with it the latest move to each name in an archive. */
const movesUnderWay = new WeakMap<Semaphore, Map<string, Promise<string>>>();

/** Files of several folders can have the same destination. Moved concurrently, each would find it free. */
function serially(budget: Semaphore, target: string, move: () => Promise<string>): Promise<string> {
  const moves = movesUnderWay.get(budget) ?? new Map<string, Promise<string>>();
  movesUnderWay.set(budget, moves);
  const queued = moves.get(target)?.then(move, move) ?? move();
  moves.set(target, queued);
  return queued.finally(() => moves.get(target) === queued && moves.delete(target));
}

/** Moves the files that this object has settled, once every other object that matches them has too. */
export class ArchiveTask implements Task {
  readonly failure = 'archive_failed';
  private readonly source: StoreSource;

  constructor(
    private readonly object: ObjectSettings,
    private readonly deps: ArchiveDeps,
  ) {
    this.source = deps.sourceOf(object);
  }

  async attempt(journal: Journal): Promise<TaskProgress> {
    const failures: string[] = [];
    const files: Moved[] = [];
    const caughtUp = new Map<ObjectSettings, Promise<void>>();
    await pLimit(FILES_AT_ONCE).map([...journal.state.settled.values()], async (file) => {
      // With this many failures the cause is not in the files.
      if (files.length >= MAX_FILES_PER_RUN || failures.length >= 4 * FILES_AT_ONCE) return;
      try {
        const moved = await this.archive(file, caughtUp);
        if (moved) files.push(moved);
      } catch (error) {
        failures.push(`${file.name}: ${describeError(error)}`);
      }
    });
    if (files.length > 0) await journal.recordIf(() => [{ type: 'archived', files, mode: this.object.mode }]);
    if (failures.length > 0) throw new LandfallError(`Cannot archive ${listSome(failures, String)}`);
    return files.length >= MAX_FILES_PER_RUN ? 'advanced' : 'clear';
  }

  private async archive(file: FileVersion, caughtUp: Map<ObjectSettings, Promise<void>>): Promise<Moved | undefined> {
    const { name, etag } = file;
    const candidates = this.deps.candidates(name);
    const matching = candidates.filter((object) => matches(object, file));
    if (!matching.some(({ archive }) => archive)) return undefined;
    // One object's data can be what tells another that its set is complete.
    if (candidates.some((object) => roleOf(object, name) === 'marker')) return undefined;

    let archiver: ObjectSettings | undefined;
    for (const other of matching) {
      const ledger = this.deps.ledgerOf(other);
      if (other !== this.object) await (caughtUp.get(other) ?? caughtUp.set(other, ledger.catchUp()).get(other));
      if (isSettled(ledger.state, file)) archiver ??= other.archive && other;
      // It may be a container of the same name in another account.
      else if (isTouchOf((await this.deps.sourceOf(other).lookUp([name]))[0], file)) return undefined;
    }
    if (!archiver?.archive) return undefined;
    const { timeZone, archive, address } = archiver;
    const { budget } = this.deps;
    const paths = archivePaths(archive, file, timeZone);
    const target = joinPath(address.container, archiveAddress(archiver, archive), baseName(paths[0] ?? ''));
    const move = () => withPermit(budget, this.object.connection, copyWeight(file), () => this.move(file, paths));
    return serially(budget, target, move).then(
      (to) => ({ name, etag, to }),
      (error: unknown) => {
        if (!(error instanceof SourceError && error.changed)) throw error;
        return { name, etag };
      },
    );
  }

  private async move(file: FileVersion, paths: readonly string[]): Promise<string> {
    const { source } = this;
    const { signal } = this.deps;
    const { store } = source;
    for (const path of paths) {
      const there = await store.stat(path);
      if (there) {
        const isCopy =
          there.size === file.size && (await md5Of(store.read(path, { signal }))) === (await source.hash(file));
        if (!isCopy) continue;
      } else await store.put(path, { size: file.size ?? 0, chunks: source.read(file, signal) }, signal);
      await source.delete(file);
      return path;
    }
    throw new LandfallError(`other files are already at ${paths.join(' and ')}`);
  }
}
