import { isSettled } from '../ledger/state.js';
import type { CheckInput, Look } from '../model/checkInput.js';
import type { FileVersion } from '../model/files.js';
import { matches } from '../policy/archiving.js';
import { SECOND_MS } from '../util/time.js';

/** Times may be whole seconds. Once the second of a version has passed, any further write gives another version. */
const SHORTEST_WATCH_MS = 1.1 * SECOND_MS;
/** A processor can afford to sit out an upload that stalls for this long. */
const STALL_MS = 30 * SECOND_MS;
/** Whoever sets a long quiet period needs it, whatever the server's clock says. */
const MOST_SAVED_MS = 4 * SECOND_MS;

type Reading = Omit<Look, 'listed'> & { readStartedMs: number };

/** How long a version must stay as it is. The server's clock may be wrong, so it can shorten that, but never end it. */
function watchMs({ object, request, nowMs }: Reading, file: FileVersion, isFirstListing: boolean): number {
  const quietMs = Math.max(object.quietMs, SHORTEST_WATCH_MS);
  const [leastMs, mostMs] = request.options.isSinglePass
    ? [Math.max(quietMs - MOST_SAVED_MS, SHORTEST_WATCH_MS), quietMs]
    : [quietMs, Math.max(quietMs, Math.min(object.reconcileMs / 2, STALL_MS))];
  const ageMs = isFirstListing ? Math.max(nowMs - file.modifiedMs, 0) : 0;
  return Math.max(mostMs - ageMs, leastMs);
}

/** For a source that shows a file while it is being written: finds the versions that have stopped changing. */
export class GrowthWatch {
  /** By name, the undecided versions of the last listing. A listing from `steadyMs` on that still has one proves it. */
  private watched?: Map<string, { etag: string; steadyMs: number }>;

  /** The files, with `mayGrow` on those that are not proven yet. */
  marked(found: readonly FileVersion[], reading: Reading): FileVersion[] {
    const before = this.watched;
    const watched = (this.watched = new Map() as NonNullable<typeof before>);
    return found.map((file) => {
      if (isSettled(reading.state, file) || !matches(reading.object, file)) return file;
      const known = before?.get(file.name);
      const steadyMs = known?.etag === file.etag ? known.steadyMs : reading.nowMs + watchMs(reading, file, !before);
      watched.set(file.name, { etag: file.etag, steadyMs });
      return reading.readStartedMs < steadyMs ? { ...file, mayGrow: true } : file;
    });
  }

  /**
   * The time of a change whose window would close when the check's files can be proven. A check waits only once, so that
   * a file that keeps growing holds up no others.
   */
  changedMs({ object, request, files }: CheckInput): number | undefined {
    const { watched } = this;
    if (!watched || request.openedMs !== undefined) return undefined;
    const times = files.flatMap(({ name, mayGrow }) => (mayGrow && watched.get(name)?.steadyMs) || []);
    if (times.length === 0) return undefined;
    return times.reduce((a, b) => Math.max(a, b)) - Math.min(object.quietMs, object.windowMaxMs);
  }
}
