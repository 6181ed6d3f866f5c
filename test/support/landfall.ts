import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import type { Action } from '../../src/core/model/actions.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const TIMEOUT = { timeout: 40_000, interval: 25 };

export interface CommandOptions {
  cwd: string;
  /** Added to this process's own. */
  env?: Record<string, string | undefined>;
  input?: string;
}

/** Polls until `probe` returns something truthy, and returns that. */
export const eventually = <T>(probe: () => T | Promise<T>) => vi.waitUntil(probe, TIMEOUT);

/** Starts the built command. It is killed when the running test ends, before that test's folders are removed. */
export function startLandfall(args: string[], { cwd, env, input = '' }: CommandOptions) {
  const child = spawn(process.execPath, [MAIN, ...args], { cwd, env: { ...process.env, ...env } });
  let stdout = '';
  let stderr = '';
  let running = true;
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  // A command may end without reading its input.
  child.stdin.on('error', () => undefined).end(input);
  const exited = once(child, 'close').then(([status]) => {
    running = false;
    return status as number | null;
  });
  const signal = (name: NodeJS.Signals) => {
    child.kill(name);
    return exited;
  };
  onTestFinished(async () => void (await signal('SIGKILL')));

  const lines = () => stdout.split('\n').slice(0, -1);
  const actions = (): Action[] => (args.includes('--json') ? lines().map((line) => JSON.parse(line)) : []);
  return {
    pid: child.pid,
    exited,
    get stdout() {
      return stdout;
    },
    get stderr() {
      return stderr;
    },
    /** The lines printed so far, parsed. Empty without `--json`. */
    get actions() {
      return actions();
    },
    /** Waits until `predicate` returns something truthy, and returns it: `until((all) => all.find(…))`. */
    async until<T>(predicate: (actions: Action[]) => T | Promise<T>) {
      const probe = async () => {
        const ended = !running;
        const found = await predicate(actions());
        if (!found && ended) throw new Error('Landfall has exited.');
        return found;
      };
      return eventually(probe).catch((cause) => {
        throw new Error(`Never true: ${predicate}\n${cause}\n${stdout}\n${stderr}`, { cause });
      });
    },
    /** SIGTERM. Resolves to the exit status. */
    stop: () => signal('SIGTERM'),
    kill: () => signal('SIGKILL'),
  };
}

/** A live `landfall run --json`. */
export const startRun = (options: CommandOptions, args: string[] = []) =>
  startLandfall(['run', '--json', ...args], options);

export type Run = ReturnType<typeof startRun>;

/** Runs the built command to its end. */
export async function landfall(args: string[], options: CommandOptions) {
  const command = startLandfall(args, options);
  const status = await command.exited;
  return { status, stdout: command.stdout, stderr: command.stderr, actions: command.actions };
}

/** The actions of one type, and of one object if it is named. */
export const ofType = <Type extends Action['type']>(actions: Action[], type: Type, object?: string) =>
  actions.filter(
    (action): action is Extract<Action, { type: Type }> =>
      action.type === type && (object === undefined || action.object === object),
  );
