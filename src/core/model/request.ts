import { supersedes, type UploadMark } from '../events/uploads.js';
import type { ObjectSettings } from './settings.js';

export type CheckCause =
  'window' | 'start' | 'tick' | 'reconcile' | 'partition' | 'retry' | 'snooze' | 'manual' | 'pre_step' | 'operator';

/** The ledger stores this as the cause of an entry that a task wrote. */
export const TASK_CAUSE = 'chore';

export type EntryCause = CheckCause | typeof TASK_CAUSE | 'group';

export interface ManualOptions {
  force?: boolean;
  skipStaleCheck?: boolean;
  /** The names of the incremental files to land again. Empty: all. */
  refetch?: readonly string[];
  /** The date, as `YYYY-MM-DD`, for which a script is run again. */
  backfill?: string;
}

/** Everything that triggered an object's next check, merged into one request. */
export interface CheckRequest {
  cause: CheckCause;
  /** Whether the folder must be listed, because the names in `marks` are not enough. */
  listing: boolean;
  marks: Map<string, UploadMark>;
  /** When its window opened. */
  openedMs?: number;
  /** Set for `landfall pull`, and when an operator releases a hold. */
  manual?: ManualOptions;
  /** An operator wants the tasks that have failed to be tried again now. */
  isRetry?: boolean;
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

export const emptyRequest = (cause: CheckCause): CheckRequest => ({ cause, listing: false, marks: new Map() });

export const listingCheck = (object: ObjectSettings, cause: CheckCause, manual?: ManualOptions): Trigger => ({
  object,
  kind: 'check',
  request: { cause, listing: true, marks: new Map(), manual },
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
  request.manual ??= later.manual;
  if (later.isRetry) request.isRetry = true;
  if (later.openedMs !== undefined) request.openedMs = Math.min(request.openedMs ?? Infinity, later.openedMs);
  return request;
}

export const windowClosesMs = (
  { quietMs, windowMaxMs }: Pick<ObjectSettings, 'quietMs' | 'windowMaxMs'>,
  openedMs: number,
  lastMs: number,
): number => Math.min(lastMs + quietMs, openedMs + windowMaxMs);
