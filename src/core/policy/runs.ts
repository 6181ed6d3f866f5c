import type { Fact, LandedFile, PlannedFile, Run } from '../ledger/facts.js';
import { isSettled, type ObjectState, type Sweep } from '../ledger/state.js';
import type { Pull } from '../model/decision.js';
import { versionOf } from '../model/files.js';
import type { PullFailure } from '../model/ports.js';
import type { ObjectSettings } from '../model/settings.js';
import { baseName, fittingName } from '../util/paths.js';
import { HOUR_MS, isoTime } from '../util/time.js';
import { localMs } from '../util/wallClock.js';
import { auditFacts } from './auditFacts.js';
import { equalContent } from './content.js';
import { checksAtCommit } from './deliveryChecks.js';
import { manifestFolder } from './manifest.js';
import { auditsAtCommit } from './quarantine.js';
import { commitVerdicts } from './reports/reports.js';
import { stepsOf } from './tasks.js';

export const MAX_FILES_PER_RUN = 1000;

/** A snapshot is one run however large it is. */
export function splitIntoRuns(object: ObjectSettings, pull: Pull): Pull[] {
  if (object.mode === 'snapshot' || pull.files.length <= MAX_FILES_PER_RUN) return [pull];
  return Array.from({ length: Math.ceil(pull.files.length / MAX_FILES_PER_RUN) }, (_, index) => ({
    reason: index > 0 && pull.reason === 'first_run' ? 'changed' : pull.reason,
    files: pull.files.slice(index * MAX_FILES_PER_RUN, (index + 1) * MAX_FILES_PER_RUN),
  }));
}

/** Says how many files wait behind a failure, and how to go on. */
export function withWaiting(object: ObjectSettings, state: ObjectState, pull: Pull, failure: PullFailure): PullFailure {
  const waiting = pull.files.filter((file) => !isSettled(state, file)).length - failure.files.length;
  if (object.mode === 'snapshot' || waiting <= 0) return failure;
  const way = failure.isOfFiles
    ? 'To go on, fix or remove the file, or set BronzeLoadViolationAction: continue'
    : 'They are pulled once bronze can be written';
  const message = `${failure.message.replace(/\.$/, '')}. Waiting behind it: ${waiting} more. ${way}.`;
  return { ...failure, message };
}

/** The time and the random digits that come before a landed file's name. */
const LANDED_PREFIX_BYTES = 14;

const dateDigits = (iso: string) => iso.slice(0, 4) + iso.slice(5, 7) + iso.slice(8, 10);
const minuteDigits = (iso: string) => iso.slice(11, 13) + iso.slice(14, 16);

/** Ids give the order of runs once the ledger is gone, so they must rise even if the clock or the ledger starts again. */
export function idStart(utc: string, entry: number, lastId = ''): string {
  const startOf = (time: string, count: number) => `${time}_${String(count).padStart(8, '0')}_`;
  const own = startOf(`${dateDigits(utc)}T${minuteDigits(utc)}${utc.slice(17, 19)}Z`, entry);
  if (own > lastId) return own;
  const [time = '', count] = lastId.split('_');
  return startOf(time, Number(count) + 1);
}

/** Fixes every name that a run will write. `entry` is the ledger's length, which orders runs of one second. */
export function planRun(
  object: ObjectSettings,
  { reason, files, script, marker }: Pull,
  { nowMs, entry, lastId, randomHex }: { nowMs: number; entry: number; lastId?: string; randomHex: () => string },
): Run {
  const inPlace = object.type === 'fabricfiles';
  const root = `Files/${object.bronzeFolder}`;
  const utc = isoTime(nowMs);
  const local = object.timeZone === 'UTC' ? utc : isoTime(localMs(nowMs, object.timeZone));
  const folder = `${root}/${object.name}/${dateDigits(script?.backfill ?? local)}/${minuteDigits(local)}_`;
  const id = idStart(utc, entry, lastId) + randomHex();
  const steps = stepsOf(object);
  return {
    id,
    startedMs: nowMs,
    reason,
    mode: object.mode,
    manifest: `${manifestFolder(object)}/${id}.json`,
    files: files.map((file) =>
      Object.assign(versionOf(file), {
        destination: inPlace
          ? `${root}/${file.name}`
          : `${folder}${randomHex()}_${fittingName(baseName(file.name), LANDED_PREFIX_BYTES)}`,
      }),
    ),
    script,
    marker,
    steps: steps.length > 0 ? steps : undefined,
  };
}

/** `md5` is that of the bytes that were copied. */
export function landedFile(file: PlannedFile, md5 = file.md5): LandedFile {
  if (md5 === file.md5) return file;
  return file.md5 === undefined ? { ...file, md5 } : { ...file, md5, claimedMd5: file.md5 };
}

/** A file of the same size only looks unchanged until it has been read. */
function withKnownReason({ pulled }: ObjectState, run: Run<LandedFile>): Run<LandedFile> {
  const hasChanged = (file: LandedFile) => pulled.has(file.name) && !equalContent(pulled.get(file.name), file);
  return run.reason === 'redelivered' && run.files.some(hasChanged) ? { ...run, reason: 'changed' } : run;
}

export const commitFacts = (
  { object, now }: { object: ObjectSettings; now: () => number },
  state: ObjectState,
  run: Run<LandedFile>,
  strays: string[],
): Fact[] => [
  { type: 'commit', run: withKnownReason(state, run), strays, checks: checksAtCommit(object.checks) },
  ...auditFacts({ object, state, nowMs: now() }, auditsAtCommit(object, state, run), commitVerdicts(object, run)),
];

/** Strays are deleted at once, and again when a second process that was copying them must have stopped. */
export const sweepDueMs = ({ endedMs, sweptOnce }: Sweep): number => (sweptOnce ? endedMs + HOUR_MS : endedMs);

export const nextSweepMs = ({ sweeps }: ObjectState): number =>
  sweeps.reduce((next, sweep) => Math.min(next, sweepDueMs(sweep)), Infinity);
