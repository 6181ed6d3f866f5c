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

function add(latest: LatestDelivery[], delivery: LatestDelivery): void {
  if (latest.push(delivery) > KEPT) latest.shift();
}

/** `isNew` is false for files that were pulled or skipped before, as when a pull is forced. */
export function notePulled(latest: LatestDelivery[], run: Run, atMs: number, isNew: boolean): void {
  const { recordedMs, arrivedMs } = (!isNew && latest.at(-1)) || {
    recordedMs: atMs,
    arrivedMs: Math.min(lastArrivalMs(run.files), atMs),
  };
  add(latest, { recordedMs, arrivedMs, runId: run.id, manifest: run.manifest });
}

/** A skipped delivery shares the fate of the run that it repeats. */
export function noteSkipped(
  latest: LatestDelivery[],
  { files, mode }: { files: readonly FileVersion[]; mode: ObjectSettings['mode'] },
  atMs: number,
): void {
  const repeated = latest.at(-1);
  if (!repeated) return;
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
