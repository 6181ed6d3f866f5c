import { supersedes, type UploadMark } from '../events/uploads.js';
import type { ObjectSettings } from './settings.js';

export type CheckCause =
  'window' | 'start' | 'tick' | 'reconcile' | 'partition' | 'retry' | 'snooze' | 'manual' | 'pre_step' | 'operator';

/** The ledger stores this as the cause of an entry that a task wrote. */
export const TASK_CAUSE = 'chore';

export type EntryCause = CheckCause | typeof TASK_CAUSE | 'group';

/** How a check differs from those that `landfall run` makes by itself. */
export interface CheckOptions {
  /** A command makes it, prints how it ends, and leaves retries to the next command. */
  isSinglePass?: boolean;
  /** An operator is waiting for its outcome. */
  isAwaited?: boolean;
  /** The tasks that have failed are tried again now. */
  isRetry?: boolean;
  /** The script runs whether or not it is due. */
  runsScript?: boolean;
  /** It waits for no upload, quiet period or further part. */
  skipsWaiting?: boolean;
  /** Age is measured now and not on arrival, and the default limit applies in place of a learned deadline. */
  measuresAgeNow?: boolean;
  /** A snapshot counts as newly delivered. */
  pullsAgain?: boolean;
  releasesHolds?: boolean;
  /** It takes only the incremental files of these names. */
  only?: readonly string[];
  /** It sends nothing about a missing delivery. The next check does. */
  mutesMissing?: boolean;
  /** It also pulls what is unchanged or incomplete. */
  force?: boolean;
  /** The names of the incremental files to land again. Empty: all. */
  refetch?: readonly string[];
  /** The date, as `YYYY-MM-DD`, for which a script is run again. */
  backfill?: string;
}

export interface PullFlags extends Pick<CheckOptions, 'force' | 'refetch' | 'backfill'> {
  skipStaleCheck?: boolean;
}

/** What `landfall pull` means. Where only a scheduler pulls, no later check will come to finish a wait. */
export function pullOptions({ skipStaleCheck, ...flags }: PullFlags, isWatched: boolean): CheckOptions {
  const overrides = flags.force === true || flags.refetch !== undefined;
  return {
    ...flags,
    isSinglePass: true,
    runsScript: true,
    skipsWaiting: !isWatched || overrides,
    measuresAgeNow: !isWatched,
    pullsAgain: !isWatched,
    releasesHolds: skipStaleCheck === true || overrides,
    mutesMissing: skipStaleCheck,
  };
}

/** What approving a hold means. */
export const RELEASE: CheckOptions = { releasesHolds: true, mutesMissing: true, skipsWaiting: true };

/** Everything that triggered an object's next check, merged into one request. */
export interface CheckRequest {
  cause: CheckCause;
  /** Whether the folder must be listed, because the names in `marks` are not enough. */
  listing: boolean;
  marks: Map<string, UploadMark>;
  /** When its window opened. */
  openedMs?: number;
  options: CheckOptions;
}

export type Trigger = { object: ObjectSettings } & (
  | /** Opens or extends the window. With no mark, the check lists. */ { kind: 'event'; mark?: UploadMark }
    /** Joins the next window without opening one. */
  | { kind: 'note'; mark: UploadMark }
  /** Asks for a check now, or when the open window closes. */
  | { kind: 'check'; request: CheckRequest }
  /** A check found a change whose event has not arrived: the window continues as if it had. */
  | { kind: 'wait'; request: CheckRequest; changedMs: number }
);

/** Past this many names a listing is cheaper than looking each up. */
export const MAX_LOOKUPS = 256;
/** Past this many names a window forgets the rest, so that a flood of events cannot fill the memory. */
export const MAX_MARKS = 10_000;

export const emptyRequest = (cause: CheckCause): CheckRequest => ({
  cause,
  listing: false,
  marks: new Map(),
  options: {},
});

export const listingCheck = (object: ObjectSettings, cause: CheckCause, options: CheckOptions = {}): Trigger => ({
  object,
  kind: 'check',
  request: { cause, listing: true, marks: new Map(), options },
});

export function addMark(request: CheckRequest, mark: UploadMark): void {
  const known = request.marks.get(mark.name);
  if (known ? supersedes(mark, known) : request.marks.size < MAX_MARKS) request.marks.set(mark.name, mark);
  if (request.marks.size > MAX_LOOKUPS) request.listing = true;
}

/** Folds `later` into `request`, in place: copying would make a long window quadratic. */
export function mergeRequests(request: CheckRequest, later: CheckRequest): CheckRequest {
  for (const mark of later.marks.values()) addMark(request, mark);
  request.listing ||= later.listing;
  Object.assign(request.options, later.options);

  if (later.openedMs !== undefined) request.openedMs = Math.min(request.openedMs ?? Infinity, later.openedMs);
  return request;
}

export const windowClosesMs = (
  { quietMs, windowMaxMs }: Pick<ObjectSettings, 'quietMs' | 'windowMaxMs'>,
  openedMs: number,
  lastMs: number,
): number => Math.min(lastMs + quietMs, openedMs + windowMaxMs);
