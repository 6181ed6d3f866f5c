import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const inRepository = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const MAIN = inRepository('dist/cli/main.js');
export const GAUGE = ['--require', inRepository('bench/harness/gauge.cjs')];

export interface Usage {
  /** Heap and buffers. Only meaningful after a garbage collection. */
  liveMb: number;
  peakMb: number;
  cpuSeconds: number;
}

export interface CommandOptions {
  cwd: string;
  env?: Record<string, string>;
  /** The file that receives standard output. A pipe would make the harness compete for the CPU. */
  output?: string;
}

/** Only PATH is passed on, so that the caller's proxy, credentials and NODE_OPTIONS have no effect. */
export const environment = (env: CommandOptions['env']) => ({
  PATH: process.env.PATH,
  AWS_EC2_METADATA_DISABLED: 'true',
  ...env,
});

export const secondsSince = (startMs: number): number => (performance.now() - startMs) / 1000;

/** Runs a program to completion, and throws unless it succeeds. */
export async function timed(program: string, args: string[], { cwd, env, output }: CommandOptions) {
  const stdout = output === undefined ? 'ignore' : openSync(output, 'w');
  const startMs = performance.now();
  const child = spawn(program, args, { cwd, env: environment(env), stdio: ['ignore', stdout, 'pipe'] });
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  let stderr = '';
  child.stderr!.on('data', (chunk) => (stderr = (stderr + chunk).slice(-2000)));
  try {
    const [status] = await once(child, 'close');
    if (status !== 0) throw new Error(`${program} ended with status ${status}: ${stderr}`);
    return { seconds: secondsSince(startMs) };
  } finally {
    process.off('exit', kill);
    if (stdout !== 'ignore') closeSync(stdout);
  }
}

/** The same for a Node program, with the memory and CPU that it used. */
export async function gauged(args: string[], options: CommandOptions): Promise<Usage & { seconds: number }> {
  const file = join(options.cwd, 'usage.json');
  const env = { ...options.env, BENCH_USAGE_FILE: file };
  const { seconds } = await timed(process.execPath, [...GAUGE, ...args], { ...options, env });
  return { seconds, ...JSON.parse(readFileSync(file, 'utf8')) };
}
