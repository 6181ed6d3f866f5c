import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Action } from '../../src/core/model/actions.js';
import { environment, GAUGE, MAIN, type CommandOptions, type Usage } from './commands.js';

const PATIENCE_MS = 15 * 60_000;
const REST_MS = 500;
/** A share of one core. */
const RESTING_SHARE = 0.1;

/** A Node program that runs until it is stopped, and prints actions. */
export function startProgram(args: string[], { cwd, env }: CommandOptions) {
  const child = spawn(process.execPath, ['--expose-gc', ...GAUGE, ...args], {
    cwd,
    env: environment(env),
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'close').finally(() => process.off('exit', kill));
  /** Each with the harness's `performance.now()` at which it was printed. */
  const actions: (Action & { printedMs: number })[] = [];
  const logged: string[] = [];
  createInterface(child.stdout!).on('line', (line) =>
    actions.push({ ...JSON.parse(line), printedMs: performance.now() }),
  );
  createInterface(child.stderr!).on('line', (line) => logged.push(line));
  const failure = (what: string) => new Error(`${what}. The program last logged: ${logged.at(-1)}`);

  /** Garbage collection is rarely forced, since it makes the peak look lower. */
  async function usage({ collect = false } = {}): Promise<Usage> {
    child.send(collect, () => undefined);
    const died = exited.then(() => Promise.reject(failure('It has exited')));
    return (await Promise.race([once(child, 'message'), died]))[0];
  }

  /** Waits until `look` returns something truthy, and returns it. */
  async function until<T>(look: () => T, everyMs = 20): Promise<NonNullable<T>> {
    for (const endMs = Date.now() + PATIENCE_MS; Date.now() < endMs; await sleep(everyMs)) {
      const found = look();
      if (found) return found;
      if (child.exitCode !== null || child.signalCode !== null) throw failure('It has exited');
    }
    throw failure(`Waited in vain for ${look}`);
  }

  return {
    actions,
    logged,
    usage,
    until,
    /** Waits until it uses almost no CPU. */
    async rest(): Promise<void> {
      for (const endMs = Date.now() + PATIENCE_MS; Date.now() < endMs;) {
        const before = await usage();
        await sleep(REST_MS);
        if ((await usage()).cpuSeconds - before.cpuSeconds < (RESTING_SHARE * REST_MS) / 1000) return;
      }
      throw failure('It never came to rest');
    },
    async stop(): Promise<void> {
      child.kill('SIGTERM');
      await exited;
    },
  };
}

export type Program = ReturnType<typeof startProgram>;

/** The built `landfall run`. */
export function startProcessor(options: CommandOptions) {
  const program = startProgram([MAIN, 'run', '--json'], options);
  const { actions, logged, until } = program;

  /** Needs `Http: { Port: 0 }`. */
  async function scrape(): Promise<string> {
    const [url] = await until(() =>
      /http:\/\/127\.0\.0\.1:\d+/.exec(logged.find((line) => line.includes('Listening on')) ?? ''),
    );
    return (await fetch(`${url}/metrics`)).text();
  }

  return {
    ...program,
    scrape,
    /** The sum of the series that start with this prefix. */
    async metric(start: string): Promise<number> {
      const series = (await scrape()).split('\n').filter((line) => line.startsWith(start));
      if (series.length === 0) throw new Error(`There is no metric ${start}.`);
      return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },
    /** Calls `deliver`, and returns the seconds from then until the object's next pull. */
    async secondsToLand(object: string, deliver: () => void): Promise<number> {
      const [first, startMs] = [actions.length, performance.now()];
      deliver();
      const pull = await until(() =>
        actions.slice(first).find((each) => each.type === 'pull' && each.object === object),
      );
      return (pull.printedMs - startMs) / 1000;
    },
    /** Waits until it reads the hub, and has done the listings that start a second after it gains partitions. */
    async joinHub(partitions: number): Promise<void> {
      await until(() => logged.filter((line) => line.includes('Reading a partition')).length >= partitions);
      await sleep(1500);
      await program.rest();
    },
  };
}
