import type { Look } from '../model/checkInput.js';
import { arrivalMs, type FileVersion, type Selection } from '../model/files.js';
import { SECOND_MS, SKEW_MS } from '../util/time.js';

const arrivedAt = (file: FileVersion, arrivedMs: number | undefined): FileVersion =>
  arrivedMs === undefined ? file : { ...file, arrivedMs };

/** A copy of the folder, or `chown`, gives the same file another ETag. */
const isSameFile = (known: FileVersion | undefined, file: FileVersion): known is FileVersion =>
  known !== undefined &&
  (known.etag === file.etag || (known.modifiedMs === file.modifiedMs && known.size === file.size));

/** Finds out when files arrived, where their own times cannot be right. The ledger keeps it once they are decided. */
export class Sightings {
  /** When this process last began to list the folder. */
  private listedMs = -Infinity;
  /** The files that it has seen and that the ledger does not have, by name. */
  private undecided = new Map<string, FileVersion>();

  /** The selection, with `arrivedMs` on the files that need it. */
  timed({ files, markers, temporaries, successes }: Selection, look: Look & { readStartedMs: number }): Selection {
    const { state, listed, readStartedMs } = look;
    const undecided = listed ? new Map<string, FileVersion>() : this.undecided;
    const withTime = (file: FileVersion) => {
      const settled = state.settled.get(file.name);
      if (isSameFile(settled, file)) return arrivedAt(file, settled.arrivedMs);
      const known = [state.held, this.undecided, state.pulled].map((each) => each.get(file.name));
      const same = known.find((each) => isSameFile(each, file));
      const timed = arrivedAt(file, same ? (same.arrivedMs ?? ifFuture(file, look)) : this.firstSeen(file, look));
      undecided.set(file.name, timed);
      return timed;
    };
    const timed = { files: files.map(withTime), markers: markers.map(withTime), temporaries, successes };
    this.undecided = undecided;
    if (listed) this.listedMs = readStartedMs;
    return timed;
  }

  private firstSeen(file: FileVersion, look: Look): number | undefined {
    const { state, request, nowMs } = look;
    const replaced = state.settled.get(file.name);
    const absentMs = Math.max(this.listedMs, replaced ? arrivalMs(replaced) : -Infinity);
    const eventMs = Math.min(request.marks.get(file.name)?.timeMs ?? -Infinity, nowMs);
    // An event that comes late still says when the file came.
    const isConfirmed = Math.abs(eventMs - file.modifiedMs) <= SKEW_MS;
    if (!isConfirmed && file.modifiedMs < Math.max(absentMs, eventMs) - SKEW_MS)
      return eventMs >= absentMs ? eventMs : nowMs;
    return ifFuture(file, look);
  }
}

const ifFuture = ({ modifiedMs }: FileVersion, { nowMs }: Look): number | undefined =>
  modifiedMs > nowMs + SECOND_MS ? nowMs : undefined;
