// Temporary files and folders have their process in their name, so that a start can remove those of a killed one.
import { existsSync, readlinkSync } from 'node:fs';
import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { stableHash } from '../core/util/text.js';
import { DAY_MS } from '../core/util/time.js';

const PID_NAMESPACE = '/proc/self/ns/pid';
/** Where a process id means something. Containers can share a folder and a host name, and not their ids. */
const MACHINE = String(stableHash(hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : '')));
/** In a container, a process often has the id of the one that it replaces. */
const STARTED = String(Math.floor(performance.timeOrigin));
const OWNER = /-(\d+)\.(\d+)\.(\d+)\./;
const SCRATCH = /^landfall-(load|output)-/;

export const OWNER_TAG = `${MACHINE}.${process.pid}.${STARTED}.`;

/** An empty folder in `TMPDIR`, which the caller removes. */
export const makeScratch = (use: 'load' | 'output'): Promise<string> =>
  mkdtemp(join(tmpdir(), `landfall-${use}-${OWNER_TAG}`));

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Of another machine's process, only the time of its last write is known. */
async function isAbandoned(path: string): Promise<boolean> {
  const [, machine, pid, started] = OWNER.exec(basename(path)) ?? [];
  if (machine !== MACHINE) return Date.now() - (await lstat(path)).mtimeMs > DAY_MS;
  return Number(pid) === process.pid ? started !== STARTED : !isRunning(Number(pid));
}

/** Removes the entries with such a name whose process has ended, and says whether there were any. Never rejects. */
export async function removeAbandoned(folder: string, pattern: RegExp, recursive = false): Promise<boolean> {
  const entries = await readdir(folder, { recursive }).catch(() => []);
  const paths = entries.filter((entry) => pattern.test(basename(entry))).map((entry) => join(folder, entry));
  const removals = await Promise.allSettled(
    paths.map(async (path) => (await isAbandoned(path)) && rm(path, { recursive: true }).then(() => true)),
  );
  return removals.some((removal) => removal.status === 'fulfilled' && removal.value);
}

export const removeAbandonedScratch = (): Promise<boolean> => removeAbandoned(tmpdir(), SCRATCH);
