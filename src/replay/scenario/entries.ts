import type { Diagnostics, Location } from '../../config/diagnostics.js';
import { formatTime, parseTime } from '../../core/util/timeText.js';
import { CLOCK_ONLY, type WrittenExpectation, type WrittenStep } from './keys.js';
import { VERBS, type Scenario } from './scenario.js';

const DEFAULT_SIZE = 100;

/** Reads the times of one scenario. A time of day alone falls on the date of `sameDayAsMs`. */
export function timeReader(zone: string, diagnostics: Diagnostics) {
  return (key: string, text: string | undefined, at: Location, sameDayAsMs?: number): number | undefined => {
    if (text === undefined) return undefined;
    const needsDate = CLOCK_ONLY.test(text);
    const date = needsDate && sameDayAsMs !== undefined ? `${formatTime(sameDayAsMs, 'yyyy-MM-dd', zone)} ` : '';
    const ms = parseTime(date + text, zone);
    if (ms !== undefined) return ms;
    const hint = date ? 'is not a time of day.' : `needs its date, as in 2026-03-02 ${text}.`;
    diagnostics.error(at, key, `${text} ${hint}`);
    return undefined;
  };
}

type ReadTime = ReturnType<typeof timeReader>;

function problemOf(step: WrittenStep): string | undefined {
  const [verb, second] = step.verbs;
  if (!verb || second) return `A step takes exactly one of: ${VERBS.join(', ')}.`;
  if (step.At === undefined) return 'A step needs At.';
  if ((verb === 'Renamed') !== (step.To !== undefined)) return 'Renamed and To must be used together.';
  if (verb === 'Deleted' && (step.Size ?? step.MD5 ?? step.Content) !== undefined) {
    return 'A Deleted step cannot have Size, MD5 or Content.';
  }
  return undefined;
}

const OUT_OF_ORDER = 'It is earlier than the entry above. Put the entries in order, and give the date after midnight.';

export function readSteps(
  written: WrittenStep[],
  fromMs: number | undefined,
  time: ReadTime,
  diagnostics: Diagnostics,
) {
  const steps: Scenario['steps'] = [];
  for (const step of written) {
    const { at, verbs, Size, MD5, Content } = step;
    const previousMs = steps.at(-1)?.atMs;
    const atMs = time('At', step.At, at, previousMs ?? fromMs);
    const problem = problemOf(step);
    if (problem) diagnostics.error(at, 'Timeline', problem);
    const [verb = 'Arrives'] = verbs;
    if (atMs === undefined) continue;
    if (atMs < (previousMs ?? atMs)) diagnostics.error(at, 'At', OUT_OF_ORDER);
    const defaultSize = { Arrives: DEFAULT_SIZE, Found: DEFAULT_SIZE, Begins: 0, Renamed: null, Deleted: null }[verb];
    steps.push({
      line: at.line,
      verb,
      atMs,
      name: step[verb] ?? '',
      to: step.To,
      modifiedMs: time('Modified', step.Modified, at, atMs) ?? atMs,
      size: Size === 'unknown' ? null : (Size ?? defaultSize),
      md5: MD5 === 'none' ? undefined : (MD5 ?? Content),
      bytesMd5: Content,
      etag: step.ETag,
      sequencer: step.Sequencer,
    });
  }
  return steps;
}

export function readExpected(
  written: WrittenExpectation[],
  startMs: number | undefined,
  time: ReadTime,
  diagnostics: Diagnostics,
): Scenario['expected'] {
  let previousMs: number | undefined;
  return written.map(({ At, Files, at, ...words }) => {
    if (words.Type === undefined) diagnostics.error(at, 'Expect', 'An action needs a Type, such as pull or report.');
    const atMs = time('At', At, at, previousMs ?? startMs);
    if (atMs !== undefined && atMs < (previousMs ?? atMs)) diagnostics.error(at, 'At', OUT_OF_ORDER);
    previousMs = atMs ?? previousMs;
    return { ...words, line: at.line, atMs, Files: Files?.filter((file) => file !== undefined) };
  });
}
