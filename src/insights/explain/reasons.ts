import { HOLDS } from '../../core/delivery/holds.js';
import type { AgedFile, DeadlineOutcome, Hold, Run, ScriptRun } from '../../core/ledger/facts.js';
import { arrivalMs, isSameVersion, type FileVersion } from '../../core/model/files.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { largest, smallest } from '../../core/util/statistics.js';
import { count } from '../../core/util/text.js';
import { describeDuration, describeTime } from '../../core/util/timeText.js';
import { describeSize, describeVersion } from './timelineEntry.js';

/** How a version compares with the one last pulled under its name. */
export function describeChange(file: FileVersion, before: FileVersion): string {
  if (isSameVersion(before, file)) return 'the same version that was last pulled';
  if (before.size !== file.size) return `the last pull had ${describeSize(before.size)}`;
  if (file.md5 === undefined || before.md5 === undefined)
    return 'the same size as the last pull, and no MD5 to compare';
  return file.md5 === before.md5
    ? `the same size and MD5 (${file.md5}) as the last pull`
    : `the same size as the last pull, but MD5 ${file.md5} instead of ${before.md5}`;
}

export function describeLimit({ maxAgeMs, onViolation }: ObjectSettings): string {
  if (maxAgeMs === Infinity) return 'there is no age limit';
  return `the age limit is ${describeDuration(maxAgeMs)}${onViolation === 'stop' ? '' : ', but older files are not held'}`;
}

/** Describes the age that decided the run, and why a file past the limit was not held. */
export function describeAge(object: ObjectSettings, { files, mode, startedMs }: Run, isAgedNow: boolean): string {
  const times = files.map(arrivalMs);
  const [which, decidingMs] = mode === 'snapshot' ? ['The oldest', smallest(times)] : ['The newest', largest(times)];
  const ageMs = Math.max(startedMs - decidingMs, 0);
  const age = `${files.length > 1 ? which : 'It'} was ${describeDuration(ageMs)} old; ${describeLimit(object)}.`;
  if (ageMs <= object.maxAgeMs || object.onViolation !== 'stop' || isAgedNow) return age;
  if (largest(times) - decidingMs > object.maxAgeMs) return `${age} The default limit does not hold a corrected set.`;
  return `${age} The limit applies to the age on arrival, which was ${describeDuration(largest(times) - decidingMs)}.`;
}

export function describeHeld({ reason }: Hold, file: AgedFile, zone: string): string {
  const version = describeVersion(file, zone);
  if (!HOLDS[reason].isCause(file)) return `${version} is held with the rest`;
  return file.ageMs === undefined ? `${version} is empty` : `${version} was ${describeDuration(file.ageMs)} old`;
}

export function describeOutcome(
  { outcome, firstMs, lastMs, count: total, lateMs = 0 }: DeadlineOutcome,
  zone: string,
): string {
  const which =
    total === 1
      ? `The deadline of ${describeTime(firstMs, zone)} was`
      : `The ${total} deadlines from ${describeTime(firstMs, zone)} to ${describeTime(lastMs, zone)} were`;
  if (outcome === 'late') return `${which} met ${describeDuration(lateMs)} late.`;
  return outcome === 'unknown' ? `${which} not watched, so the outcome is unknown.` : `${which} ${outcome}.`;
}

export function describeScriptRun({ rowCount, offset, backfill }: ScriptRun): string {
  const offsetText = offset ? ` and the offset ${offset.hasSecret ? '[redacted]' : offset.value}` : '';
  return `The script ran${backfill ? ` as a backfill of ${backfill}` : ''} and returned ${count(rowCount, 'row')}${offsetText}.`;
}
