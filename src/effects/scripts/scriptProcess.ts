import { spawn, type ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import type { Logger } from '../../core/model/ports.js';
import type { SecretReader } from '../../core/model/secrets.js';
import type { ScriptSettings } from '../../core/model/settings.js';
import { describeError } from '../../core/util/errors.js';
import { SecretMask } from '../../core/util/redact.js';
import { SECOND_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import { packageFile } from '../../storage/packageFiles.js';
import { withTimeout } from '../../timeout.js';
import { readLines } from './output.js';
import { killGroup, killTree } from './processTree.js';
import { failed, type Exit, type FromChild, type ScriptOutcome, type Step, type ToChild } from './protocol.js';
import { isPython, pythonSpellings } from './python/interpreter.js';

export interface ScriptProcessDeps {
  secrets: SecretReader;
  logger: Logger;
  /** Added to every log line. */
  fields: object;
  signal?: AbortSignal;
}

/** Resolved from the package root, so that they are the built files even when this module runs from source. */
const CHILD = packageFile('dist/effects/scripts/child.js');
const PYTHON_HOST = packageFile('dist/effects/scripts/python/host.js');

const MAX_LINE_CHARACTERS = 8000;
const MAX_PROBLEM_CHARACTERS = 1000;
/** A child process that escaped the kill can hold the script's output open forever. */
const OUTPUT_DRAIN_MS = 2 * SECOND_MS;

export const INTERRUPTED = failed('interrupted', 'was interrupted');

const withoutSecrets = (env: NodeJS.ProcessEnv) =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !/^LANDFALL_SECRET_/i.test(name)));

/** One run of a script, in its own process group. */
export class ScriptProcess {
  private readonly mask = new SecretMask();
  private readonly secretNames = new Set<string>();
  private child?: ChildProcess;
  private outcome?: ScriptOutcome;
  private interpreterExit?: Exit;
  private lastErrorLine = '';

  constructor(
    private readonly script: ScriptSettings,
    private readonly deps: ScriptProcessDeps,
  ) {
    this.hide(process.env.AZURE_CLIENT_SECRET ?? '');
  }

  /** Resolves once the process and its children have exited, so that nothing writes to its folder any more. */
  async run(step: Step): Promise<ScriptOutcome> {
    const { path, folder, python, params, timeoutMs } = this.script;
    const { signal, secrets } = this.deps;
    const program = isPython(this.script) ? PYTHON_HOST : CHILD;
    const child = (this.child = spawn(process.execPath, ['--disable-warning=MODULE_TYPELESS_PACKAGE_JSON', program], {
      cwd: folder,
      env: withoutSecrets(process.env),
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe'],
      detached: true,
      windowsHide: true,
    }));
    const exited = this.watch(child);
    this.send({ type: 'start', path, python, params, step });

    const interrupt = () => this.end(INTERRUPTED);
    const problem = `timed out after ${describeDuration(timeoutMs)} (ScriptTimeout), and was killed`;
    signal?.addEventListener('abort', interrupt);
    await withTimeout(timeoutMs, exited, { onTimeout: () => this.end(failed('script_timed_out', problem)) });
    await exited;
    signal?.removeEventListener('abort', interrupt);

    const exit = this.interpreterExit ?? { status: child.exitCode, signal: child.signalCode };
    const outcome = this.outcome ?? this.earlyExit(exit);
    if (outcome.type === 'done') {
      const offset = outcome.result?.offset;
      if (offset?.type === 'text' && this.mask.isIn(offset.value)) offset.hasSecret = true;
      return outcome;
    }
    // The cause may be a secret that has been rotated.
    for (const name of this.secretNames) secrets.forget(name);
    return { ...outcome, problem: this.mask.apply(outcome.problem, MAX_PROBLEM_CHARACTERS).replace(/\s*\n\s*/g, ' ') };
  }

  private watch(child: ChildProcess): Promise<void> {
    return new Promise((resolve) => {
      child.on('error', (error) => {
        this.end(failed('script_not_started', `could not be started: ${describeError(error)}`));
        resolve();
      });
      const { pid } = child;
      if (pid === undefined) return;
      const [, stdout, stderr, , lifeline] = child.stdio as unknown as [null, Readable, Readable, null, Readable];
      readLines(stdout, (line) => this.log('info', line));
      readLines(stderr, (line) => {
        this.log('warn', line);
        if (line.includes('FATAL ERROR') || (line.trim() && !this.lastErrorLine.includes('FATAL ERROR'))) {
          this.lastErrorLine = line;
        }
      });
      lifeline.on('error', () => undefined);
      child.on('message', (message: FromChild) => this.receive(message));
      child.on('exit', () => {
        killGroup(pid);
        lifeline.destroy();
        const timeout = setTimeout(() => [stdout, stderr].map((stream) => stream.destroy()), OUTPUT_DRAIN_MS);
        child.on('close', () => clearTimeout(timeout));
      });
      // The streams emit their last lines when they close.
      child.on('close', () => setImmediate(resolve));
    });
  }

  private earlyExit({ status, signal }: Exit): ScriptOutcome {
    const how = signal ? `was killed by ${signal}` : `exited with status ${status ?? 0}`;
    const problem = `${how} before it had finished${this.lastErrorLine && `: ${this.lastErrorLine}`}`;
    return failed(`script_exited ${signal ?? status ?? 0}`, problem);
  }

  private receive(message: FromChild): void {
    if (message.type === 'log') for (const line of message.text.split(/[\r\n]/)) this.log(message.level, line);
    else if (message.type === 'secret') void this.sendSecret(message.id, message.name);
    else if (message.type === 'exited') {
      this.interpreterExit = message;
      this.kill();
    } else this.end(message);
  }

  private hide(secret: string): void {
    for (const spelling of [secret, ...(isPython(this.script) ? pythonSpellings(secret) : [])]) this.mask.add(spelling);
  }

  private async sendSecret(id: number, name: string): Promise<void> {
    try {
      if (!/^[a-z0-9-]{1,127}$/i.test(name)) throw new Error("a secret's name is 1 to 127 letters, digits and hyphens");
      const value = await this.deps.secrets.read(name);
      this.secretNames.add(name);
      this.hide(value);
      this.send({ type: 'secret', id, value });
    } catch (error) {
      this.send({ type: 'secret', id, error: describeError(error) });
    }
  }

  private send(message: ToChild): void {
    // If the child has exited, its exit status explains why.
    if (this.child?.connected) this.child.send(message, () => undefined);
  }

  private log(level: keyof Logger, line: string): void {
    const { logger, fields } = this.deps;
    if (line.trim()) logger[level]({ ...fields, script: this.script.name }, this.mask.apply(line, MAX_LINE_CHARACTERS));
  }

  /** Only the first outcome counts. */
  private end(outcome: ScriptOutcome): void {
    this.outcome ??= outcome;
    this.kill();
  }

  private kill(): void {
    const { pid, exitCode, signalCode } = this.child ?? {};
    if (pid !== undefined && exitCode === null && signalCode === null) killTree(pid);
  }
}
