import { EVENT_LOG_FOLDER } from '../core/events/logLines.js';
import type { FileStore } from '../core/model/ports.js';
import { parseJson } from '../core/util/text.js';
import { readIfThere } from '../storage/bytes.js';
import { listenerFor, type LogListener, type ReadOptions } from './logs/logListener.js';
import { recordsOf } from './logs/recordsOf.js';
import type { LogRecord } from './records.js';

const MAX_CONCURRENT_READS = 16;

function recordsIn(bytes: Buffer | undefined, listener: LogListener): LogRecord[] {
  return (bytes?.toString().split('\n') ?? []).flatMap((text) => {
    listener.line++;
    const json = text === '' ? [] : parseJson(text);
    if (json === undefined) listener.onProblem('it is not JSON');
    return json === undefined ? [] : recordsOf(json, listener);
  });
}

/** Reads the given files of the event log, in order. */
export async function* readRecordedFiles(
  state: FileStore,
  paths: readonly string[],
  options: ReadOptions,
): AsyncIterable<readonly LogRecord[]> {
  for (let first = 0; first < paths.length; first += MAX_CONCURRENT_READS) {
    const group = paths.slice(first, first + MAX_CONCURRENT_READS);
    const contents = await Promise.all(group.map((path) => readIfThere(state, path)));
    const records = group.flatMap((path, index) => recordsIn(contents[index], listenerFor(path, options)));
    // Replicas write concurrently, so neighbouring files overlap in time.
    yield records.sort((a, b) => a.atMs - b.atMs);
  }
}

/** The event log that `run` keeps in `State`. Its folders and files are named so that they sort by time. */
export async function* readRecorded(state: FileStore, options: ReadOptions): AsyncIterable<readonly LogRecord[]> {
  const days = (await state.list(EVENT_LOG_FOLDER)).folders.sort();
  if (days.length === 0) options.onWarning('State has no event log. Only landfall run writes one.');
  for (const day of days) {
    const folder = `${EVENT_LOG_FOLDER}/${day}`;
    const { files } = await state.list(folder);
    const paths = files.flatMap(({ name }) => (name.endsWith('.ndjson') ? `${folder}/${name}` : [])).sort();
    yield* readRecordedFiles(state, paths, options);
  }
}
