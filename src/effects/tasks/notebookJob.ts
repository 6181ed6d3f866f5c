import type { Run } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { NotebookSettings } from '../../core/model/settings.js';
import { JobEndedError, type FabricJobs } from '../fabric/jobs.js';

export type Notebooks = Pick<FabricJobs, 'start' | 'finish' | 'queue'>;

/**
 * Runs the notebook for a run or as a pre step, or resumes the job that was started for that earlier. Returns whether
 * it ran. The caller ends a job that ran, in the entry that says what it was for.
 */
export function runNotebook(
  journal: Journal,
  notebook: NotebookSettings,
  run: Pick<Run, 'id' | 'manifest'> | undefined,
  { notebooks, signal }: { notebooks: Notebooks; signal: AbortSignal },
): Promise<boolean> {
  const task = run ? 'handoff' : 'start';
  const forgetJob = () => journal.recordIf(() => [{ type: 'job', task }]);
  return notebooks.queue.take(notebook, async () => {
    let job = journal.state.jobs[task];
    if (!job || job.runId !== run?.id) {
      const startedMs = journal.now();
      const location = await notebooks.start(notebook, run ? { ManifestPath: run.manifest } : {}, signal);
      job = { runId: run?.id, location, startedMs };
      await journal.recordIf(() => [{ type: 'job', task, job }]);
    }
    const ending = await notebooks.finish(notebook, job.location, { ...job, signal }).catch(async (error: unknown) => {
      if (error instanceof JobEndedError) await forgetJob();
      throw error;
    });
    if (ending === 'deduped') await forgetJob();
    return ending === 'completed';
  });
}
