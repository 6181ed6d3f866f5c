import { arrivalMs, lastArrivalMs, type FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { hasVerdict, isAllLeftOut, type Audit } from './audits.js';
import type { Run } from './facts.js';

/** One of an object's last few deliveries, with the run that has its files. Groups and `landfall wait` read these. */
export interface LatestDelivery {
  /** When the ledger first had it. Pulling the same files again keeps this time, which therefore identifies it. */
  recordedMs: number;
  arrivedMs: number;
  runId: string;
  manifest: string;
  /** It was skipped, and the run is the earlier one with the same content. */
  isUnchanged?: boolean;
  /** It was skipped, and only some parts of its set were sent again. */
  isPartial?: boolean;
  isLoaded?: boolean;
  isRejected?: boolean;
}

const KEPT = 4;

/** Room is made by dropping a pull that was repeated, or else the oldest, but never the last good delivery. */
function add(latest: LatestDelivery[], delivery: LatestDelivery): void {
  if (latest.length === KEPT) {
    const standing = latest.filter(({ isRejected }) => !isRejected);
    const good = standing.findLast(({ isLoaded }) => isLoaded) ?? standing.at(-1);
    const others = latest.filter((each) => each !== good);
    const isRepeated = (each: LatestDelivery) => latest[latest.indexOf(each) + 1]?.recordedMs === each.recordedMs;
    latest.splice(latest.indexOf(others.find(isRepeated) ?? others[0] ?? delivery), 1);
  }
  latest.push(delivery);
}

/** `isNew` is false for files that were pulled or skipped before, as when a pull is forced. */
export function notePulled(latest: LatestDelivery[], run: Run, atMs: number, isNew: boolean): void {
  const { recordedMs, arrivedMs } = (!isNew && latest.at(-1)) || {
    recordedMs: atMs,
    arrivedMs: Math.min(lastArrivalMs(run.files), atMs),
  };
  add(latest, { recordedMs, arrivedMs, runId: run.id, manifest: run.manifest });
}

/** A skipped snapshot shares the fate of the run that it repeats. An incremental object's files count unless they were rejected. */
export function noteSkipped(
  { latest, rejectedNames }: { latest: LatestDelivery[]; rejectedNames: ReadonlyMap<string, string> },
  { files, mode }: { files: readonly FileVersion[]; mode: ObjectSettings['mode'] },
  atMs: number,
): void {
  const repeated = latest.findLast(({ isRejected }) => mode === 'snapshot' || !isRejected);
  if (!repeated || (mode === 'incremental' && files.every(({ name }) => rejectedNames.has(name)))) return;
  // The next part of the same set takes the place of a partial one.
  if (repeated.isPartial) latest.pop();
  const sinceMs = latest.at(-1)?.arrivedMs ?? -Infinity;
  const isPartial = mode === 'snapshot' && files.length > 1 && files.some((file) => arrivalMs(file) <= sinceMs);
  const arrivedMs = Math.min(lastArrivalMs(files), atMs);
  add(latest, { ...repeated, recordedMs: atMs, arrivedMs, isUnchanged: true, isPartial });
}

/** Without `runId`, a rebuild has loaded them all. */
export function noteLoaded(latest: LatestDelivery[], runId?: string): void {
  for (const each of latest) if (each.runId === (runId ?? each.runId)) each.isLoaded = true;
}

/** A superseded run never counts again. A rejected one can still be approved. */
export function afterAudit(latest: LatestDelivery[], audit: Audit): LatestDelivery[] {
  const isLeftOut = isAllLeftOut(audit);
  const isRejected = isLeftOut && hasVerdict(audit, 'rejected');
  const isLoaded = !isLeftOut && audit.remaining.length === 0;
  return latest.flatMap((each) => {
    if (each.runId !== audit.runId) return [each];
    return isLeftOut && !isRejected ? [] : [{ ...each, isRejected, isLoaded }];
  });
}
