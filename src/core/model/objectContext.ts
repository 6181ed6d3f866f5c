import type { Router } from '../events/router.js';
import { GrowthWatch } from '../freshness/growth.js';
import { Sightings } from '../freshness/sightings.js';
import type { Logger, ObjectPorts, PullFailure } from './ports.js';
import { mergeRequests, type CheckRequest } from './request.js';
import type { CheckEnding } from './result.js';
import type { GroupSettings, ObjectOrGroup, ObjectSettings } from './settings.js';

/** What checks and tasks need from the process that runs them. */
export interface CheckDeps {
  router: Router;
  now: () => number;
  isStopping: () => boolean;
  /** Whether blob events are configured, so that their absence is a fault. */
  expectsEvents?: boolean;
  /** Whether `bronze_unreachable` covers the failure of work that began at this time. */
  wasBronzeDownSince?: (startedMs: number) => Promise<boolean>;
  logger: Logger;
}

/** What the tasks of an object or a group need. */
export interface TaskContext {
  readonly object: ObjectOrGroup;
  readonly ports: Pick<ObjectPorts, 'ledger' | 'tasks'>;
  readonly deps: CheckDeps;
}

/** Its ports have no `tasks` in a replay. */
export interface GroupContext extends TaskContext {
  readonly object: GroupSettings;
}

/** The third run in a row that is abandoned because a file changed counts as a failure. */
const MAX_ABANDONED_IN_A_ROW = 3;

/** One object's ports, and what carries over from one of its checks to the next. */
export class ObjectContext {
  readonly sightings = new Sightings();
  readonly growth = new GrowthWatch();
  private failures = 0;
  private abandoned = 0;
  private unfinished?: CheckRequest;

  constructor(
    readonly object: ObjectSettings,
    readonly ports: ObjectPorts,
    readonly deps: CheckDeps,
  ) {}

  /** The next check takes over the request of one that did not finish, whatever triggered it. */
  withUnfinished(request: CheckRequest): CheckRequest {
    const { unfinished } = this;
    this.unfinished = undefined;
    if (!unfinished) return request;
    return mergeRequests(request, { ...unfinished, listing: true, openedMs: undefined, options: {} });
  }

  /** Counts a failure to read or copy, and returns how it ends the check. */
  endingAfter({ message, cause, changed }: Pick<PullFailure, 'message' | 'cause' | 'changed'>): CheckEnding {
    if (changed && ++this.abandoned < MAX_ABANDONED_IN_A_ROW) return { ending: 'overtaken' };
    return { ending: 'failed', cause, message: changed ? `${message} (${this.abandoned} times in a row)` : message };
  }

  /** Records how a check ended. Returns the number of checks in a row that have failed. */
  finish(request: CheckRequest, { ending }: CheckEnding): number {
    if (ending === 'done') this.failures = this.abandoned = 0;
    if (ending === 'failed' || ending === 'overtaken') this.unfinished = request;
    if (ending === 'failed') this.failures++;
    return this.failures;
  }
}
