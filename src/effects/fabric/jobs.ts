import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../core/model/ports.js';
import type { FabricItem } from '../../core/model/settings.js';
import { CapacityFullError } from '../../core/model/tasks.js';
import { causeFrom, describeError, LandfallError } from '../../core/util/errors.js';
import { MINUTE_MS, SECOND_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import { hasStatus } from '../../storage/jsonApi.js';
import { describeReason, type FabricApi, type Reason } from './api.js';
import { findItem, itemKey } from './names.js';
import { JobQueue } from './jobQueue.js';

/** The job has ended without success, or Fabric does not know it. Polling again is useless: start another. */
export class JobEndedError extends LandfallError {
  override name = 'JobEndedError';
}

type JobOutcome = 'completed' | 'deduped';

interface JobState {
  status: string;
  failureReason: Reason | null;
}

const SHORTEST_POLL_MS = 100;
const LONGEST_POLL_MS = 30 * SECOND_MS;
/** A job that has just been accepted may not be known everywhere yet. */
const UNKNOWN_ANSWERS = 3;
/** A name can move to another item, as in a deployment. */
const NAME_KEPT_MS = 10 * MINUTE_MS;

const about = ({ type, name }: FabricItem, problem: string) => `the ${type} ${name} ${problem}`;
const ended = (item: FabricItem, problem: string, cause: string) => new JobEndedError(about(item, problem), { cause });
/** Fabric refuses the request, or accepts a job that then fails. */
const FULL_CAPACITY = /TooManyRequestsForCapacity|\bHTTP (Response code )?430\b/i;
const CAPACITY_FULL = { cause: 'capacity_full' };

function outcomeOf(item: FabricItem, { status, failureReason }: Partial<JobState>): JobOutcome | undefined {
  if (status === 'Completed') return 'completed';
  if (status === 'Deduped') return 'deduped';
  if (status === 'Failed') {
    const message = about(item, `failed: ${describeReason(failureReason)}`);
    if (FULL_CAPACITY.test(JSON.stringify(failureReason))) throw new CapacityFullError(message, CAPACITY_FULL);
    throw new JobEndedError(message, { cause: causeFrom('job_failed', failureReason?.errorCode) });
  }
  if (status === 'Cancelled') throw ended(item, 'was cancelled in Fabric', 'job_cancelled');
  return undefined;
}

/** A notebook takes each parameter with its type, and a pipeline takes plain values. */
function startRequest({ type, parameters: own }: FabricItem, given: Record<string, string>) {
  const entries = Object.entries({ ...own, ...given });
  const parameters = Object.fromEntries(
    entries.map(([name, value]) => [name, type === 'pipeline' ? value : { value, type: 'string' }]),
  );
  return {
    path: type === 'pipeline' ? 'jobs/instances?jobType=Pipeline' : 'jobs/RunNotebook/instances',
    body: entries.length > 0 ? { executionData: { parameters } } : {},
  };
}

/** Runs notebooks and pipelines through Fabric's job API. A job's location is enough to resume after a restart. */
export class FabricJobs {
  readonly queue: JobQueue;
  private readonly found = new Map<string, { address: string; atMs: number }>();
  private readonly firstPollMs = new Map<string, number>();

  constructor(
    private readonly api: FabricApi,
    private readonly logger: Logger,
    maxConcurrent: number,
  ) {
    this.queue = new JobQueue(maxConcurrent);
  }

  /** Resolves with the job's location. */
  async start(item: FabricItem, given: Record<string, string>, signal?: AbortSignal): Promise<string> {
    const { path, body } = startRequest(item, given);
    const key = itemKey(item);
    try {
      let known = this.found.get(key);
      if (!known || Date.now() - known.atMs > NAME_KEPT_MS) {
        known = { address: await findItem(this.api, item, signal), atMs: Date.now() };
        this.found.set(key, known);
      }
      const url = `${known.address}/${path}`;
      const { location, retryAfterMs = 0 } = await this.api.call(url, { method: 'POST', body, once: true, signal });
      if (!location) throw new LandfallError('Fabric did not say where the job is', { cause: 'bad_answer' });
      const job = onApi(new URL(location, url), known.address);
      this.firstPollMs.set(job, Date.now() + retryAfterMs);
      this.logger.info({ [item.type]: item.name, job }, `A ${item.type} has been started.`);
      return job;
    } catch (error) {
      if (hasStatus(error, 400, 403, 404)) this.found.delete(key);
      const message = about(item, `was not started: ${reasonOf(error, signal)}`);
      if (FULL_CAPACITY.test(describeError(error))) throw new CapacityFullError(message, CAPACITY_FULL);
      throw new LandfallError(message, { cause: error });
    }
  }

  /** Waits for the job, and cancels it at its time limit. An abort leaves it running. */
  async finish(
    item: FabricItem,
    location: string,
    { startedMs, signal }: { startedMs: number; signal?: AbortSignal },
  ): Promise<JobOutcome> {
    if (!URL.canParse(location) || new URL(location).origin !== new URL(item.apiUrl).origin) {
      throw ended(item, `has a job that is not at ${item.apiUrl}`, 'job_unknown');
    }
    const deadlineMs = startedMs + item.timeoutMs;
    let waitMs = (this.firstPollMs.get(location) ?? 0) - Date.now();
    this.firstPollMs.delete(location);
    try {
      for (;;) {
        await sleep(Math.max(Math.min(waitMs, deadlineMs - Date.now()), 0), undefined, { signal });
        // The status is checked before the clock: the job may have finished in time while Landfall was down.
        const { body, retryAfterMs } = await this.look(item, location, signal);
        const outcome = outcomeOf(item, body);
        if (outcome) return outcome;
        if (Date.now() >= deadlineMs) return await this.cancel(item, location, signal);
        const unaskedMs = Math.min(SECOND_MS / 2 + (Date.now() - startedMs) / 10, LONGEST_POLL_MS);
        waitMs = Math.max(retryAfterMs ?? unaskedMs, SHORTEST_POLL_MS);
      }
    } catch (error) {
      if (error instanceof JobEndedError || error instanceof CapacityFullError) throw error;
      throw new LandfallError(about(item, `may still be running: ${reasonOf(error, signal)}`), { cause: error });
    }
  }

  private async look(item: FabricItem, location: string, signal?: AbortSignal) {
    for (let answers = 1; ; answers++) {
      try {
        return await this.api.call<JobState>(location, { signal });
      } catch (error) {
        if (!hasStatus(error, 404, 410)) throw error;
        if (answers === UNKNOWN_ANSWERS)
          throw ended(item, `has a job that is unknown: ${describeError(error)}`, 'job_unknown');
        await sleep(answers * this.api.retryPolicy.firstRetryMs, undefined, { signal });
      }
    }
  }

  private async cancel(item: FabricItem, location: string, signal?: AbortSignal): Promise<JobOutcome> {
    const late = `timed out after ${describeDuration(item.timeoutMs)} (NotebookTimeout)`;
    const url = new URL(location);
    url.pathname += '/cancel';
    try {
      await this.api.call(url.href, { method: 'POST', signal });
    } catch (error) {
      // Fabric refuses to cancel a job that has just ended.
      const outcome = outcomeOf(item, (await this.look(item, location, signal)).body);
      if (outcome) return outcome;
      throw new LandfallError(`it ${late}, and could not be cancelled: ${describeError(error)}`, {
        cause: 'job_timed_out',
      });
    }
    throw ended(item, `${late}, and was cancelled`, 'job_timed_out');
  }
}

const reasonOf = (error: unknown, signal?: AbortSignal) =>
  signal?.aborted ? 'Landfall was interrupted' : describeError(error);

/** A job whose location is on another host is polled by its id, since the token is only sent to the API. */
function onApi(location: URL, item: string): string {
  if (location.origin === new URL(item).origin) return location.href;
  return `${item}/jobs/instances/${location.pathname.split('/').findLast(Boolean) ?? ''}`;
}
