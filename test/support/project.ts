import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that is removed when the running test ends. */
export function tempFolder(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'landfall-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** Every file below a folder, as sorted relative paths with `/`. A missing folder has none. */
export function filesIn(dir: string): string[] {
  if (!existsSync(dir)) return [];
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(dir, join(entry.parentPath, entry.name)).replaceAll(sep, '/'))
    .sort();
}

/** A temporary project: `yaml` is its landfall.yaml. Hand it to `landfall` or `startRun` as their options. */
export function makeProject(yaml: string, files: Record<string, string | Uint8Array> = {}) {
  const cwd = tempFolder();
  const path = (...parts: string[]) => join(cwd, ...parts);

  function write(name: string, content: string | Uint8Array, modified?: Date) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
    if (modified) utimesSync(path(name), modified, modified);
  }

  for (const [name, content] of Object.entries({ 'landfall.yaml': yaml, ...files })) write(name, content);
  return {
    cwd,
    path,
    write,
    read: (...parts: string[]) => readFileSync(path(...parts), 'utf8'),
    list: (folder = '.') => filesIn(path(folder)),
  };
}

export type Project = ReturnType<typeof makeProject>;

export const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000);
