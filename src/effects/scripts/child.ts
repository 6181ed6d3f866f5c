// The process in which a user's script runs. It never ends itself: Landfall ends it, together with its children.
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { format, inspect } from 'node:util';
import { Worker } from 'node:worker_threads';
import type { Logger } from '../../core/model/ports.js';
import { LandfallError } from '../../core/util/errors.js';
import { lastWrites, leftOpen } from './lastWrites.js';
import { MOST_KEPT_CHARACTERS, type Ending, type FromChild, type ToChild } from './protocol.js';
import { checkResult, NO_RUN, offsetValue, unreadFields } from './result.js';

type Start = Extract<ToChild, { type: 'start' }>;
type SecretAnswer = Extract<ToChild, { type: 'secret' }>;

const MOST_CAUSES = 4;

const toParent = process.send?.bind(process);
// Libraries that find it take this process for a worker of their own.
delete process.send;
const send = (message: FromChild) => toParent?.(message, undefined, undefined, () => undefined);

const logAt =
  (level: keyof Logger) =>
  (...parts: unknown[]) =>
    void send({ type: 'log', level, text: format(...parts).slice(0, MOST_KEPT_CHARACTERS) });
const logger = { debug: logAt('debug'), info: logAt('info'), warn: logAt('warn'), error: logAt('error') };

const awaited = new Map<number, (answer: SecretAnswer) => void>();
let asked = 0;
let ended = false;

/** The channel keeps the process alive only while it is needed, so that a `run` that can never finish shows. */
const holdChannel = () => (ended || awaited.size > 0 ? process.channel?.ref() : process.channel?.unref());

function secret(name: unknown): Promise<string> {
  const id = asked++;
  const value = new Promise<SecretAnswer>((resolve) => awaited.set(id, resolve)).then((answer) => {
    if (answer.value === undefined) throw new Error(answer.error);
    return answer.value;
  });
  holdChannel();
  send({ type: 'secret', id, name: typeof name === 'string' ? name : '' });
  const refuse = () => {
    throw new Error('task.secret(name) gives a promise, which must be awaited');
  };
  return Object.assign(value, { toString: refuse, toJSON: refuse });
}

function describeThrown(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
  const text = error.name === 'Error' && error.message ? error.message : String(error);
  // fetch says only "fetch failed", and keeps the reason here.
  const cause: unknown = error.cause ?? (error instanceof AggregateError ? error.errors[0] : undefined);
  return cause === undefined || depth >= MOST_CAUSES ? text : `${text}: ${describeThrown(cause, depth + 1)}`;
}

function failure(verb: string, error: unknown, path: string): Ending & { type: 'failed' } {
  const stack = error instanceof Error ? String(error.stack) : '';
  if (stack) logger.debug(stack);
  const after = stack.split(`${pathToFileURL(path).href}:`)[1] ?? stack.split(`${path}:`)[1];
  const line = /^\d+/.exec(after ?? '')?.[0];
  const problem = `${verb}${line ? ` at line ${line}` : ''}: ${describeThrown(error)}`;
  return { type: 'failed', problem: problem.slice(0, MOST_KEPT_CHARACTERS) };
}

type Exports = { run?: unknown; name?: unknown; default?: Exports | null } | null | undefined;

function runOf(exports: Exports): ((task: object) => unknown) | undefined {
  const main = exports?.default;
  const owner = [exports, main].find((each) => typeof each?.run === 'function');
  if (owner) return (task) => (owner as { run(task: object): unknown }).run(task);
  return typeof main === 'function' && (main as { name: string }).name === 'run' ? main : undefined;
}

async function perform({ path, params, step }: Start): Promise<Ending> {
  let run;
  try {
    run = runOf((await import(pathToFileURL(path).href)) as Exports);
  } catch (error) {
    return { ...failure('cannot be loaded', error, path), loading: error instanceof SyntaxError || isMisread(error) };
  }
  if (!run) return { type: 'failed', problem: NO_RUN, loading: true };

  const shared = { params, logger, secret };
  if (step.kind === 'post') {
    await run({ ...step.input, ...shared });
    return { type: 'done' };
  }
  const { offset, backfill } = step.input;
  const returned = await run({ ...step.input, ...shared, offset: offsetValue(backfill ? undefined : offset) });
  try {
    const result = checkResult(returned, offset, backfill);
    const unread = unreadFields(returned as object);
    if (unread.length > 0) logger.warn(`Only rowCount and offset are read from its result, not ${unread.join(', ')}.`);
    return { type: 'done', result };
  } catch (error) {
    if (error instanceof LandfallError) return { type: 'failed', problem: error.message };
    throw error;
  }
}

/** CommonJS that Node took for an ES module. */
const isMisread = (error: unknown) => error instanceof ReferenceError && error.message.includes('ES module scope');

async function end(ending: Ending): Promise<void> {
  if (ended) return;
  ended = true;
  holdChannel();
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  send(ending);
}

const [given] = (await once(process, 'message')) as [Start];
const outputDir = given.step.kind === 'ingestion' ? given.step.input.outputDir : undefined;
const lifeline = new Worker(new URL('./lifeline.js', import.meta.url), { workerData: { outputDir } });
await once(lifeline, 'message');
lifeline.unref();
// Stack traces name the file that a link leads to.
const start = { ...given, path: realpathSync(given.path) };
const fail = (error: unknown) => void end(failure('failed', error, start.path));

process.on('message', (answer: SecretAnswer) => {
  awaited.get(answer.id)?.(answer);
  awaited.delete(answer.id);
  holdChannel();
});
process.on('uncaughtException', fail).on('unhandledRejection', fail);
const stuck = () => void end({ type: 'failed', problem: 'waits for a promise that can never settle' });
process.on('beforeExit', stuck);
holdChannel();
perform(start)
  .then(async (ending) => {
    process.off('beforeExit', stuck);
    if (ending.type === 'done') {
      await lastWrites();
      const open = leftOpen();
      if (open) logger.warn(`It returned with ${open} still open, which is ended. Await whatever writes a file.`);
    }
    await end(ending);
  })
  .catch(fail);
