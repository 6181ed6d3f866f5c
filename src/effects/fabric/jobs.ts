import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../core/model/ports.js';
import type { NotebookSettings } from '../../core/model/settings.js';
import { describeError, LandfallError } from '../../core/util/errors.js';
import { MINUTE_MS, SECOND_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import type { CredentialSource } from '../../storage/identity.js';
import { describeReason, FabricApi, FabricError, type Reason, type RetryPolicy } from './api.js';
import { findNotebook, notebookKey } from './names.js';
import { NotebookQueue } from './notebookQueue.js';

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
/** A name can move to another notebook, as in a deployment. */
const NAME_KEPT_MS = 10 * MINUTE_MS;

const about = ({ notebook }: NotebookSettings, problem: string) => `the notebook ${notebook} ${problem}`;
const hasStatus = (error: unknown, ...statuses: number[]) =>
  error instanceof FabricError && statuses.includes(error.status ?? 0);

function outcomeOf(notebook: NotebookSettings, { status, failureReason }: Partial<JobState>): JobOutcome | undefined {
  if (status === 'Completed') return 'completed';
  if (status === 'Deduped') return 'deduped';
  if (status === 'Failed') throw new JobEndedError(about(notebook, `failed: ${describeReason(failureReason)}`));
  if (status === 'Cancelled') throw new JobEndedError(about(notebook, 'was cancelled in Fabric'));
  return undefined;
}

/** Runs notebooks through Fabric's job API. A job's location is enough to resume after a restart. */
export class FabricJobs {
  readonly queue = new NotebookQueue();
  private readonly api: FabricApi;
  private readonly found = new Map<string, { item: string; atMs: number }>();
  private readonly firstPollMs = new Map<string, number>();

  constructor(
    credential: CredentialSource,
    private readonly logger: Logger,
    retryPolicy?: Partial<RetryPolicy>,
  ) {
    this.api = new FabricApi(credential, retryPolicy);
  }

  /** Resolves with the job's location. */
  async start(notebook: NotebookSettings, given: Record<string, string>, signal?: AbortSignal): Promise<string> {
    const typed = Object.entries({ ...notebook.parameters, ...given }).map(
      ([name, value]) => [name, { value, type: 'string' }] as const,
    );
    const body = typed.length > 0 ? { executionData: { parameters: Object.fromEntries(typed) } } : {};
    const key = notebookKey(notebook);
    try {
      let known = this.found.get(key);
      if (!known || Date.now() - known.atMs > NAME_KEPT_MS) {
        known = { item: await findNotebook(this.api, notebook, signal), atMs: Date.now() };
        this.found.set(key, known);
      }
      const url = `${known.item}/jobs/RunNotebook/instances`;
      const { location, retryAfterMs = 0 } = await this.api.call(url, { method: 'POST', body, once: true, signal });
      if (!location) throw new LandfallError('Fabric did not say where the job is');
      const job = onApi(new URL(location, url), known.item);
      this.firstPollMs.set(job, Date.now() + retryAfterMs);
      this.logger.info({ notebook: notebook.notebook, job }, 'A notebook has been started.');
      return job;
    } catch (error) {
      if (hasStatus(error, 400, 403, 404)) this.found.delete(key);
      throw new LandfallError(about(notebook, `was not started: ${causeOf(error, signal)}`));
    }
  }

  /** Waits for the job, and cancels it at its time limit. An abort leaves it running. */
  async finish(
    notebook: NotebookSettings,
    location: string,
    { startedMs, signal }: { startedMs: number; signal?: AbortSignal },
  ): Promise<JobOutcome> {
    if (!URL.canParse(location) || new URL(location).origin !== new URL(notebook.apiUrl).origin) {
      throw new JobEndedError(about(notebook, `has a job that is not at ${notebook.apiUrl}`));
    }
    const deadlineMs = startedMs + notebook.timeoutMs;
    let waitMs = (this.firstPollMs.get(location) ?? 0) - Date.now();
    this.firstPollMs.delete(location);
    try {
      for (;;) {
        await sleep(Math.max(Math.min(waitMs, deadlineMs - Date.now()), 0), undefined, { signal });
        // The status is checked before the clock: the job may have finished in time while Landfall was down.
        const { body, retryAfterMs } = await this.look(notebook, location, signal);
        const outcome = outcomeOf(notebook, body);
        if (outcome) return outcome;
        if (Date.now() >= deadlineMs) return await this.cancel(notebook, location, signal);
        const unaskedMs = Math.min(SECOND_MS / 2 + (Date.now() - startedMs) / 10, LONGEST_POLL_MS);
        waitMs = Math.max(retryAfterMs ?? unaskedMs, SHORTEST_POLL_MS);
      }
    } catch (error) {
      if (error instanceof JobEndedError) throw error;
      throw new LandfallError(about(notebook, `may still be running: ${causeOf(error, signal)}`));
    }
  }

  private async look(notebook: NotebookSettings, location: string, signal?: AbortSignal) {
    for (let answers = 1; ; answers++) {
      try {
        return await this.api.call<JobState>(location, { method: 'GET', signal });
      } catch (error) {
        if (!hasStatus(error, 404, 410)) throw error;
        if (answers === UNKNOWN_ANSWERS) {
          throw new JobEndedError(about(notebook, `has a job that is unknown: ${describeError(error)}`));
        }
        await sleep(answers * this.api.retryPolicy.firstRetryMs, undefined, { signal });
      }
    }
  }

  private async cancel(notebook: NotebookSettings, location: string, signal?: AbortSignal): Promise<JobOutcome> {
    const late = `timed out after ${describeDuration(notebook.timeoutMs)} (NotebookTimeout)`;
    const url = new URL(location);
    url.pathname += '/cancel';
    try {
      await this.api.call(url.href, { method: 'POST', signal });
    } catch (error) {
      // Fabric refuses to cancel a job that has just ended.
      const outcome = outcomeOf(notebook, (await this.look(notebook, location, signal)).body);
      if (outcome) return outcome;
      throw new LandfallError(`it ${late}, and could not be cancelled: ${describeError(error)}`);
    }
    throw new JobEndedError(about(notebook, `${late}, and was cancelled`));
  }
}

const causeOf = (error: unknown, signal?: AbortSignal) =>
  signal?.aborted ? 'Landfall was interrupted' : describeError(error);

/** A job whose location is on another host is polled by its id, since the token is only sent to the API. */
function onApi(location: URL, item: string): string {
  if (location.origin === new URL(item).origin) return location.href;
  return `${item}/jobs/instances/${location.pathname.split('/').findLast(Boolean) ?? ''}`;
}
