import type { Journal } from '../ledger/journal.js';
import { LandfallError } from '../util/errors.js';
import type { Action } from './actions.js';
import type { ObjectOrGroup } from './settings.js';

/** Each task has its own report, which no check raises or depends on. */
export const TASK_FAILURES = [
  'pre_step_failed',
  'load_failed',
  'handoff_failed',
  'archive_failed',
  'maintenance_failed',
] as const;
type TaskFailure = (typeof TASK_FAILURES)[number];

export type TaskProgress =
  /** One step is done, and there may be more. */
  | 'advanced'
  /** As `advanced`, but an earlier step still fails. */
  | 'partly'
  /** Nothing is left. */
  | 'clear'
  /** As `clear`, but what was done may have to be undone, so it looks again soon. */
  | 'watching'
  /** It is not due yet. */
  | 'waiting'
  /** Another process is running it. */
  | 'taken'
  /** Fabric did not run the job, since it was running already. */
  | 'deduped'
  /** Fabric had no room for the job. */
  | 'capacity_full';

/** A task throws this for `capacity_full`. */
export class CapacityFullError extends LandfallError {
  override name = 'CapacityFullError';
}

/** Work that runs beside an object's checks and never blocks them. What is pending is in the ledger. */
export interface Task {
  readonly failure: TaskFailure;
  /** Does the next step, or throws. */
  attempt(journal: Journal<ObjectOrGroup>): Promise<TaskProgress>;
  /** Forgets what has failed, so that the next attempt tries it again. */
  reset?(): void;
}

export interface Tasks {
  preStep?: Task;
  load?: Task;
  handOff?: Task;
  archive?: Task;
  maintain?: Task;
}

/** The result of one attempt at a task. */
export interface TaskOutcome {
  task: Task;
  progress?: TaskProgress;
  /** Why it failed. Set when `progress` is not. */
  error?: string;
  /** `bronze_unreachable` covers the failure. */
  isOutage?: boolean;
  /** The delay before the next attempt. Unset, there is none until the task is triggered again. */
  againMs?: number;
  actions: Action[];
}
