// How the process of a script talks to Landfall, whatever the script's language.
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { format } from 'node:util';
import { Worker } from 'node:worker_threads';
import type { Logger } from '../../core/model/ports.js';
import { MAX_MESSAGE_CHARACTERS, type FromChild, type ScriptOutcome, type Start, type Step } from './protocol.js';
import { checkResult, type Returned, type Wording } from './result.js';

const toParent = process.send?.bind(process);
// Libraries that find `process.send` assume that this process is one of their own workers.
delete process.send;
export const send = (message: FromChild): void => void toParent?.(message, undefined, undefined, () => undefined);

const logAt =
  (level: keyof Logger) =>
  (...parts: unknown[]) =>
    send({ type: 'log', level, text: format(...parts).slice(0, MAX_MESSAGE_CHARACTERS) });
export const logger = { debug: logAt('debug'), info: logAt('info'), warn: logAt('warn'), error: logAt('error') };

export const warnStillOpen = (what: string): void =>
  logger.warn(
    `The script returned with ${what} still open, which Landfall now closes. Wait for everything that writes a file.`,
  );

/** Resolves once this process is sure to end with Landfall. */
export async function receiveStart(): Promise<Start> {
  const [start] = (await once(process, 'message')) as [Start];
  const outputDir = start.step.kind === 'ingestion' ? start.step.input.outputDir : undefined;
  const lifeline = new Worker(new URL('./lifeline.js', import.meta.url), { workerData: { outputDir } });
  await once(lifeline, 'message');
  lifeline.unref();
  // Stack traces show the target of a symbolic link.
  return { ...start, path: realpathSync(start.path) };
}

export function outcomeOf(returned: Returned, step: Step, wording: Wording): ScriptOutcome {
  if (step.kind !== 'ingestion') return { type: 'done' };
  const outcome = checkResult(returned, step.input, wording);
  if (outcome.type === 'failed' || !('fields' in returned)) return outcome;
  // A misspelt `offset` would otherwise go unnoticed, while every run fetches everything again.
  const unread = Object.keys(returned.fields)
    .filter((key) => key !== wording.rowCount && key !== 'offset')
    .join(', ');
  if (unread) logger.warn(`Only ${wording.rowCount} and offset are read from its result, not ${unread}.`);
  return outcome;
}
