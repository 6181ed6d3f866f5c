import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { ScriptResult } from '../../core/ledger/facts.js';
import type { ConvertInput } from '../../core/model/readTools.js';
import type { ScriptSettings } from '../../core/model/settings.js';
import { LandfallError } from '../../core/util/errors.js';
import { fileProblem, scriptProblem } from './inspect.js';
import { failed, type ScriptOutcome, type IngestionInput, type Step } from './protocol.js';
import { INTERRUPTED, ScriptProcess, type ScriptProcessDeps } from './scriptProcess.js';

export const MAX_CONCURRENT_SCRIPTS = 8;

/** Separate limits, so that long ingestions do not delay hand-offs. */
const LIMITS = {
  ingestion: pLimit(MAX_CONCURRENT_SCRIPTS),
  post: pLimit(MAX_CONCURRENT_SCRIPTS),
  convert: pLimit(MAX_CONCURRENT_SCRIPTS),
};

/** The timeout starts when the script leaves the queue. An abort ends the wait in the queue immediately. */
function runQueued(script: ScriptSettings, step: Step, deps: ScriptProcessDeps): Promise<ScriptOutcome> {
  const { signal } = deps;
  if (signal?.aborted) return Promise.resolve(INTERRUPTED);
  return new Promise((resolve, reject) => {
    const onAbort = () => resolve(INTERRUPTED);
    signal?.addEventListener('abort', onAbort);
    LIMITS[step.kind](async (): Promise<ScriptOutcome> => {
      signal?.removeEventListener('abort', onAbort);
      if (signal?.aborted) return INTERRUPTED;
      const problem = fileProblem(script);
      if (problem === undefined) return new ScriptProcess(script, deps).run(step);
      return failed(existsSync(script.path) ? 'script_invalid' : 'script_missing', problem);
    }).then(resolve, reject);
  });
}

async function runScript(
  script: ScriptSettings,
  step: Step,
  deps: ScriptProcessDeps,
): Promise<ScriptResult | undefined> {
  const outcome = await runQueued(script, step, deps);
  if (outcome.type === 'done') return outcome.result;
  // The parser says more than the loader, such as the position of a syntax error.
  const parsed = outcome.cause === 'script_invalid' ? await scriptProblem(script) : undefined;
  throw new LandfallError(`the script ${script.name} ${parsed ?? outcome.problem}`, { cause: outcome.cause });
}

/** Runs an ingestion script, and checks its result against the stored offset. The caller creates `outputDir`. */
export const runIngestion = (
  script: ScriptSettings,
  input: IngestionInput,
  deps: ScriptProcessDeps,
): Promise<ScriptResult> => runScript(script, { kind: 'ingestion', input }, deps) as Promise<ScriptResult>;

/** Runs a `PostBronzeScript`. Its return value is ignored. */
export async function runPostScript(script: ScriptSettings, input: object, deps: ScriptProcessDeps): Promise<void> {
  await runScript(script, { kind: 'post', input }, deps);
}

/** Runs a `ConvertScript`. Its return value is ignored. The caller creates `outputDir`. */
export async function runConvertScript(
  script: ScriptSettings,
  input: ConvertInput,
  deps: ScriptProcessDeps,
): Promise<void> {
  await runScript(script, { kind: 'convert', input }, deps);
}
