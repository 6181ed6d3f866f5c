import { readdirSync, realpathSync, statSync, type Dirent } from 'node:fs';
import { basename, join } from 'node:path';
import { EVENT_LOG_FOLDER } from '../../core/events/logLines.js';
import { describeError, UsageError } from '../../core/util/errors.js';
import { compareText, count, listSome } from '../../core/util/text.js';

/** Kept small, because an event log can have millions of files. */
export interface LogFile {
  name: string;
  /** Only a file can be read twice. */
  kind: 'file' | 'pipe' | 'stdin';
}

const HIDDEN_OR_TEMPORARY = /^[.#]|^~\$|~$|\.(filepart|part|partial|tmp|swp|crdownload)$/i;
const LOG_NAME = /(^[^.]*|\.(json|ndjson|jsonl|log|txt|avro|gz))([.-]\d+)*$/i;

/** In a `State` folder, only the event log is read. */
function isStateFolder(folder: string, entries: readonly Dirent[]): boolean {
  const folders = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  if (!folders.includes('ledger') && !folders.includes('checkpoints')) return false;
  return folders.includes(EVENT_LOG_FOLDER)
    ? readdirSync(join(folder, EVENT_LOG_FOLDER)).every((name) => /^(\d{8}$|\.)/.test(name))
    : entries.every(({ name }) => /^(ledger$|checkpoints$|\.)/.test(name));
}

function* filesBelow(folder: string, visited: Set<string>): Generator<string> {
  const real = realpathSync(folder);
  if (visited.has(real)) return;
  visited.add(real);
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name));
  const isState = isStateFolder(folder, entries);
  for (const entry of entries) {
    if (HIDDEN_OR_TEMPORARY.test(entry.name)) continue;
    if (isState && entry.name !== EVENT_LOG_FOLDER) continue;
    const path = join(folder, entry.name);
    const kind = entry.isSymbolicLink() ? statSync(path, { throwIfNoEntry: false }) : entry;
    if (kind?.isDirectory()) yield* filesBelow(path, visited);
    else if (kind?.isFile() !== false) yield path;
  }
}

function logsIn(folder: string, onWarning: (message: string) => void): LogFile[] {
  const logs: LogFile[] = [];
  const others: string[] = [];
  for (const path of filesBelow(folder, new Set())) {
    if (LOG_NAME.test(basename(path))) logs.push({ name: path, kind: 'file' });
    else others.push(path);
  }
  if (others.length > 0) {
    onWarning(`Skipped ${count(others.length, 'file')} not named like a log: ${listSome(others, String)}.`);
  }
  if (logs.length === 0) onWarning(`The folder ${folder} contains no logs.`);
  return logs;
}

/** The logs that these paths name, in the order given and, within a folder, by name. */
export function findLogs(paths: readonly string[], onWarning: (message: string) => void) {
  return [...new Set(paths)].flatMap((path): LogFile[] => {
    if (path === '-') return [{ name: 'standard input', kind: 'stdin' }];
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) return logsIn(path, onWarning);
      return [{ name: path, kind: stats.isFile() ? 'file' : 'pipe' }];
    } catch (error) {
      const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      throw new UsageError(
        `Cannot read the log ${path}: ${isMissing ? 'no such file or folder' : describeError(error)}.`,
      );
    }
  });
}
