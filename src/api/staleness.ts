import { describeStale, staleFiles, staleFinding } from '../core/freshness/expectation/ageLimit.js';
import { reportOf, type Report } from '../core/model/actions.js';
import { newestOf, type FileVersion } from '../core/model/files.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { LandfallError, UsageError } from '../core/util/errors.js';
import { HOUR_MS, toHours } from '../core/util/time.js';
import { parseTime } from '../core/util/timeText.js';

type TimeValue = Date | number | string;

/** Any object that has a file's modification time. */
export interface DatedFile {
  name?: string;
  size?: number | null;
  etag?: string;
  lastModified?: TimeValue | null;
  /** Milliseconds since 1970, as in notebookutils. */
  modifyTime?: TimeValue | null;
  modificationTime?: TimeValue | null;
}

export interface ViolationPolicy {
  /** The default is the object's `BronzeLoadViolationAction`. */
  action?: 'stop' | 'continue';
  /** Called before anything is thrown. */
  onReport?: (report: Report) => void;
}

/** Thrown when a source is stale and the action is `stop`. */
export class FabricStaleFileError extends LandfallError {
  override name = 'FabricStaleFileError';

  constructor(
    message: string,
    readonly files: { name: string; ageHours: number }[] = [],
  ) {
    super(message);
  }
}

const inMs = (time: TimeValue): number => (typeof time === 'string' ? (parseTime(time, 'UTC') ?? NaN) : Number(time));

/** The hours from `time` until now. A string is read as ISO 8601, in UTC if it has no offset. */
export function ageInHours(time: TimeValue, now: TimeValue = Date.now()): number {
  const invalid = [time, now].filter((value) => Number.isNaN(inMs(value)));
  if (invalid.length > 0) throw new UsageError(`"${String(invalid[0])}" is not a time.`);
  return (inMs(now) - inMs(time)) / HOUR_MS;
}

/** Returns the file's modification time, or null if it has none. */
export function fileModifiedAt(file: DatedFile): Date | null {
  const ms = inMs(file.modifyTime ?? file.modificationTime ?? file.lastModified ?? NaN);
  return Number.isNaN(ms) ? null : new Date(ms);
}

export function checkFreshness(files: FileVersion[], object: ObjectSettings, policy: ViolationPolicy): Report | null {
  const nowMs = Date.now();
  const checked = object.mode === 'snapshot' ? files : [newestOf(files) ?? []].flat();
  const finding = staleFinding(object, checked, nowMs);
  const report = finding
    ? reportOf(object, { type: 'report', state: 'firing', sinceMs: nowMs, ...finding }, nowMs)
    : null;
  if (report) policy.onReport?.(report);
  const stale = staleFiles(object, checked, nowMs);
  if (stale.length === 0 || (policy.action ?? object.onViolation) !== 'stop') return report;
  const ages = stale.map(({ name, ageMs = 0 }) => ({ name, ageHours: toHours(ageMs) }));
  throw new FabricStaleFileError(`${object.id}: ${describeStale(object, stale)}`, ages);
}

/**
 * Returns a report on the files that are stale now, or null. If the action is `stop`, it throws a
 * `FabricStaleFileError` instead, whatever the severity. Files without a modification time are skipped.
 */
export function reportStaleFiles(
  files: readonly DatedFile[],
  object: ObjectSettings,
  violationPolicy?: ViolationPolicy | null,
): Report | null {
  const versions = files.flatMap((file) => {
    const { name = '', size = null, etag = '' } = file;
    const modifiedAt = fileModifiedAt(file);
    return modifiedAt ? [{ name, size, etag, modifiedMs: modifiedAt.getTime() }] : [];
  });
  return checkFreshness(versions, object, violationPolicy ?? {});
}
