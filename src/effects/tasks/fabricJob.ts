import type { Journal } from '../../core/ledger/journal.js';
import type { FabricItem, ObjectOrGroup } from '../../core/model/settings.js';
import { CapacityFullError } from '../../core/model/tasks.js';
import { JobEndedError, type FabricJobs } from '../fabric/jobs.js';

export type Jobs = Pick<FabricJobs, 'start' | 'finish' | 'queue'>;

/**
 * Runs the notebook or pipeline for a run or as a pre step, or resumes the job that was started for that earlier.
 * Returns whether it ran. The caller ends a job that ran, in the entry that says what it was for.
 */
export function runJob(
  journal: Journal<ObjectOrGroup>,
  item: FabricItem,
  run: { id: string; parameters: Record<string, string> } | undefined,
  { jobs, signal }: { jobs: Jobs; signal: AbortSignal },
): Promise<boolean> {
  const task = run ? 'handoff' : 'start';
  const forgetJob = () => journal.recordIf(() => [{ type: 'job', task }]);
  return jobs.queue.take(item, async () => {
    let job = journal.state.jobs[task];
    const isPipeline = item.type === 'pipeline' || undefined;
    if (!job || job.runId !== run?.id || job.isPipeline !== isPipeline) {
      const startedMs = journal.now();
      const location = await jobs.start(item, run?.parameters ?? {}, signal);
      job = { runId: run?.id, location, startedMs, isPipeline };
      await journal.recordIf(() => [{ type: 'job', task, job }]);
    }
    const ending = await jobs.finish(item, job.location, { ...job, signal }).catch(async (error: unknown) => {
      if (error instanceof JobEndedError || error instanceof CapacityFullError) await forgetJob();
      throw error;
    });
    if (ending === 'deduped') await forgetJob();
    return ending === 'completed';
  });
}
