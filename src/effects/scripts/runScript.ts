import pLimit from 'p-limit';
import type { ScriptResult } from '../../core/ledger/facts.js';
import type { ScriptSettings } from '../../core/model/settings.js';
import { LandfallError } from '../../core/util/errors.js';
import { fileProblem, scriptProblem } from './inspect.js';
import type { Ending, IngestionInput, PostInput, Step } from './protocol.js';
import { describeScriptProblem } from './result.js';
import { INTERRUPTED, ScriptProcess, type ScriptProcessDeps } from './scriptProcess.js';

export const SCRIPTS_AT_ONCE = 8;

/** Apart, so that long ingestions hold up no hand-off. */
const LIMITS = { ingestion: pLimit(SCRIPTS_AT_ONCE), post: pLimit(SCRIPTS_AT_ONCE) };

/** The time limit starts with the script's turn. An abort ends the wait for that at once. */
function inTurn(script: ScriptSettings, step: Step, deps: ScriptProcessDeps): Promise<Ending> {
  const { signal } = deps;
  if (signal?.aborted) return Promise.resolve(INTERRUPTED);
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(INTERRUPTED);
    signal?.addEventListener('abort', giveUp);
    LIMITS[step.kind](async (): Promise<Ending> => {
      signal?.removeEventListener('abort', giveUp);
      if (signal?.aborted) return INTERRUPTED;
      const problem = fileProblem(script);
      return problem === undefined ? new ScriptProcess(script, deps).run(step) : { type: 'failed', problem };
    }).then(resolve, reject);
  });
}

async function runScript(
  script: ScriptSettings,
  step: Step,
  deps: ScriptProcessDeps,
): Promise<ScriptResult | undefined> {
  const ending = await inTurn(script, step, deps);
  if (ending.type === 'done') return ending.result;
  // Node does not say where in a module a syntax error is. The parser does.
  const parsed = ending.loading ? await scriptProblem(script) : undefined;
  throw new LandfallError(describeScriptProblem(script, parsed ?? ending.problem));
}

/** Runs an ingestion script, and checks its result against the stored offset. The caller makes `outputDir`. */
export const runIngestion = (
  script: ScriptSettings,
  input: IngestionInput,
  deps: ScriptProcessDeps,
): Promise<ScriptResult> => runScript(script, { kind: 'ingestion', input }, deps) as Promise<ScriptResult>;

/** Runs a `PostBronzeScript`. What it returns is not read. */
export async function runPostScript(script: ScriptSettings, input: PostInput, deps: ScriptProcessDeps): Promise<void> {
  await runScript(script, { kind: 'post', input }, deps);
}
