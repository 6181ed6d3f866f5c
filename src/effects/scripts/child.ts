// The process that runs a JavaScript script. It never exits by itself: Landfall kills it, together with its children.
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { logger, outcomeOf, receiveStart, send, warnStillOpen } from './parent.js';
import { failed, MAX_MESSAGE_CHARACTERS, type ScriptOutcome, type Start, type ToChild } from './protocol.js';
import { JAVASCRIPT_WORDING } from './result.js';
import { describeReturned, offsetValue } from './values.js';
import { waitForWrites, describeOpenResource } from './waitForWrites.js';

type SecretReply = Extract<ToChild, { type: 'secret' }>;

const MAX_CAUSES = 4;

const pendingSecrets = new Map<number, (reply: SecretReply) => void>();
let nextRequestId = 0;
let ended = false;

/** The IPC channel keeps the process alive only while needed, so that a `run` that can never finish is detected. */
const updateChannelRef = () => (ended || pendingSecrets.size > 0 ? process.channel?.ref() : process.channel?.unref());

function secret(name: unknown): Promise<string> {
  const id = nextRequestId++;
  const value = new Promise<SecretReply>((resolve) => pendingSecrets.set(id, resolve)).then((reply) => {
    if (reply.value === undefined) throw new Error(reply.error);
    return reply.value;
  });
  updateChannelRef();
  send({ type: 'secret', id, name: typeof name === 'string' ? name : '' });
  const throwNotAwaited = () => {
    throw new Error('task.secret(name) returns a promise, which must be awaited');
  };
  return Object.assign(value, { toString: throwNotAwaited, toJSON: throwNotAwaited });
}

function describeThrown(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
  const text = error.name === 'Error' && error.message ? error.message : String(error);
  // fetch reports only "fetch failed", and puts the reason in `cause`.
  const cause: unknown = error.cause ?? (error instanceof AggregateError ? error.errors[0] : undefined);
  return cause === undefined || depth >= MAX_CAUSES ? text : `${text}: ${describeThrown(cause, depth + 1)}`;
}

function failure(cause: string, verb: string, error: unknown, path: string): ScriptOutcome {
  const stack = error instanceof Error ? String(error.stack) : '';
  if (stack) logger.debug(stack);
  const after = stack.split(`${pathToFileURL(path).href}:`)[1] ?? stack.split(`${path}:`)[1];
  const line = /^\d+/.exec(after ?? '')?.[0];
  const problem = `${verb}${line ? ` at line ${line}` : ''}: ${describeThrown(error)}`;
  return failed(cause, problem.slice(0, MAX_MESSAGE_CHARACTERS));
}

type Exports = { run?: unknown; name?: unknown; default?: Exports | null } | null | undefined;

function findRun(exports: Exports): ((task: object) => unknown) | undefined {
  const main = exports?.default;
  const owner = [exports, main].find((each) => typeof each?.run === 'function');
  if (owner) return (task) => (owner as { run(task: object): unknown }).run(task);
  return typeof main === 'function' && (main as { name: string }).name === 'run' ? main : undefined;
}

async function execute({ path, params, step }: Start): Promise<ScriptOutcome> {
  let run;
  try {
    run = findRun((await import(pathToFileURL(path).href)) as Exports);
  } catch (error) {
    const isInvalid = error instanceof SyntaxError || isModuleKindError(error);
    return failure(isInvalid ? 'script_invalid' : 'script_not_loaded', 'cannot be loaded', error, path);
  }
  if (!run) return failed('script_invalid', JAVASCRIPT_WORDING.noRun);

  const shared = { params, logger, secret };
  if (step.kind !== 'ingestion') {
    await run({ ...step.input, ...shared });
    return { type: 'done' };
  }
  const { offset, backfill } = step.input;
  const returned = await run({ ...step.input, ...shared, offset: offsetValue(backfill ? undefined : offset) });
  return outcomeOf(describeReturned(returned), step, JAVASCRIPT_WORDING);
}

/** Whether Node tried to load CommonJS as an ES module. */
const isModuleKindError = (error: unknown) =>
  error instanceof ReferenceError && error.message.includes('ES module scope');

async function end(outcome: ScriptOutcome): Promise<void> {
  if (ended) return;
  ended = true;
  updateChannelRef();
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  send(outcome);
}

const start = await receiveStart();
const fail = (error: unknown) => void end(failure('script_threw', 'failed', error, start.path));

process.on('message', (reply: SecretReply) => {
  pendingSecrets.get(reply.id)?.(reply);
  pendingSecrets.delete(reply.id);
  updateChannelRef();
});
process.on('uncaughtException', fail).on('unhandledRejection', fail);
const stuck = () => void end(failed('script_stuck', 'waits for a promise that can never settle'));
process.on('beforeExit', stuck);
updateChannelRef();
execute(start)
  .then(async (outcome) => {
    process.off('beforeExit', stuck);
    if (outcome.type === 'done') {
      await waitForWrites();
      const open = describeOpenResource();
      if (open) warnStillOpen(open);
    }
    await end(outcome);
  })
  .catch(fail);
