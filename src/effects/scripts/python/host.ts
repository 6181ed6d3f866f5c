// The process between Landfall and a Python script. It holds the lifeline, which a busy interpreter could not watch.
// Like child.ts, it is killed by Landfall, together with its children.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '../../../core/util/time.js';
import { logger, outcomeOf, receiveStart, send, warnStillOpen } from '../parent.js';
import { descendantsOf, isRunning, killTree } from '../processTree.js';
import { failed, FINISH_TIMEOUT_MS, MAX_MESSAGE_CHARACTERS, type FromChild } from '../protocol.js';
import { GENERATOR, NOT_A_FUNCTION, PYTHON_WORDING, type Returned } from '../result.js';
import { describeStartFailure, PYTHON_ENV, pythonArguments } from './interpreter.js';
import { RUNNER } from './runner.js';

type FromPython = FromChild | { type: 'returned'; returned: Returned };

/** The helpers of `multiprocessing` exit just after the interpreter. */
const EXIT_POLLS = 100;
const POLL_MS = 10;

const start = await receiveStart();
const python = spawn(start.python, pythonArguments(RUNNER), {
  env: { ...process.env, ...PYTHON_ENV },
  stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
  windowsHide: true,
});
const channel = python.stdio[3] as Duplex;
const toPython = (message: unknown) => channel.write(`${JSON.stringify(message)}\n`);
let finished: { returned: Returned; children: number[] } | undefined;

function receive(message: FromPython): void {
  if (message.type !== 'returned') {
    send(message);
    return;
  }
  // Once the interpreter has exited, nothing shows whose children they were.
  finished = { returned: message.returned, children: descendantsOf(process.pid) };
  toPython({});
}

/** The interpreter's own exit closes the script's files, so the result counts only after it. */
async function onExit(status: number | null, signal: NodeJS.Signals | null): Promise<void> {
  if (!finished) {
    send({ type: 'exited', status, signal });
    return;
  }
  // Native libraries, such as Arrow, can abort at the very end of an exit.
  if (status !== 0)
    logger.debug(`Python ended with ${signal ?? `status ${status ?? 0}`} after the script had finished.`);
  const { returned, children } = finished;
  for (let polls = 0; polls < EXIT_POLLS && children.some(isRunning); polls++) await sleep(POLL_MS);
  const left = children.filter(isRunning);
  if (left.length > 0) warnStillOpen('a child process');
  left.forEach(killTree);
  send(outcomeOf(returned, start.step, PYTHON_WORDING));
}

python.on('error', (error) => send(failed('python_not_started', describeStartFailure(start.python, error))));
python.on('exit', (status, signal) => void onExit(status, signal));
// If the interpreter has gone, its exit status explains why.
createInterface({ input: channel })
  .on('line', (line) => receive(JSON.parse(line) as FromPython))
  .on('error', () => undefined);
process.on('message', toPython);
toPython({
  ...start,
  maxCharacters: MAX_MESSAGE_CHARACTERS,
  graceSeconds: FINISH_TIMEOUT_MS / SECOND_MS,
  problems: { noRun: PYTHON_WORDING.noRun, notAFunction: NOT_A_FUNCTION, generator: GENERATOR },
});
