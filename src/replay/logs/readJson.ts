import { describeError } from '../../core/util/errors.js';
import type { LogRecord } from '../records.js';
import { JsonSplitter } from './jsonSplitter.js';
import type { Bytes, LogListener } from './logListener.js';
import { recordsOf } from './recordsOf.js';

/** The records of JSON in any layout, a chunk at a time. */
export async function* readJson(bytes: Bytes, encoding: string, listener: LogListener) {
  const batch: LogRecord[] = [];
  const splitter = new JsonSplitter((value, line) => {
    listener.line = line;
    for (const record of recordsOf(value, listener)) batch.push(record);
  }, listener.onProblem);

  const decoder = new TextDecoder(encoding);
  let isGarbled = false;
  try {
    for await (const chunk of bytes) {
      const text = decoder.decode(chunk, { stream: true });
      isGarbled ||= text.includes('\uFFFD');
      splitter.write(text);
      yield batch.splice(0);
    }
    splitter.end();
  } catch (error) {
    listener.onProblem(describeError(error), splitter.line);
  }
  if (isGarbled) listener.onWarning('Some of it is not UTF-8, so names with accents may be misread. Save it as UTF-8.');
}
