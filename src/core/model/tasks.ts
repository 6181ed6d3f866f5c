import type { Journal } from '../ledger/journal.js';
import type { Action } from './actions.js';

/** Each chore has a report of its own, which no check raises or rests on. */
export const TASK_FAILURES = ['pre_step_failed', 'load_failed', 'handoff_failed', 'archive_failed'] as const;
export type TaskFailure = (typeof TASK_FAILURES)[number];

export type TaskProgress =
  /** One piece is done, and there may be more. */
  | 'advanced'
  /** Nothing is left. */
  | 'clear'
  /** Its time has not come. */
  | 'waiting'
  /** Another process is at it. */
  | 'taken'
  /** Fabric did not run the notebook, since it was running already. */
  | 'deduped';

/** Work beside an object's checks, which never holds them up. What is left to do is in the ledger. */
export interface Task {
  readonly failure: TaskFailure;
  /** Does the next piece of work, or throws why it cannot. */
  attempt(journal: Journal): Promise<TaskProgress>;
}

export interface Tasks {
  preStep?: Task;
  load?: Task;
  handOff?: Task;
  archive?: Task;
}

/** The result of one attempt at a task. */
export interface TaskOutcome {
  task: Task;
  progress?: TaskProgress;
  /** Why it failed. Set when `progress` is not. */
  error?: string;
  /** The delay before the next attempt. Unset, there is none until the task is prompted again. */
  againMs?: number;
  actions: Action[];
}
