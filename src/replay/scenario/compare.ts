import type { Action, PulledFile } from '../../core/model/actions.js';
import { EXPECTED_WORDS, type Expected, type ExpectedFile } from './scenario.js';

/** An expectation, and the action that matched it or came closest. Either may be missing. */
export interface Pairing<E extends Expected> {
  expected?: E;
  actual?: Action;
  /** The keys on which the two disagree. */
  keys: string[];
}

/** How many entries are skipped to find the next match. It affects only the diff, never whether a scenario passes. */
const MAX_LOOK_AHEAD = 50;

const filesOf = (action: Action): readonly Partial<PulledFile>[] => ('files' in action ? action.files : []);

/** What `--save-scenario` expects of an action. Details may change, so they are omitted unless `like` has them. */
export function expectationOf(action: Action, like?: Expected): Expected {
  const fields: Partial<Record<string, unknown>> = { ...action };
  const expected: Expected = { atMs: Date.parse(action.at) };
  for (const key of EXPECTED_WORDS) {
    const word = fields[key.toLowerCase()];
    if (typeof word === 'string') expected[key] = word;
  }
  if (action.type === 'report') expected.LateHours = action.lateHours;
  const has = (key: keyof ExpectedFile) => like?.Files?.some((file) => file[key] !== undefined);
  const files = filesOf(action).map((file) => ({
    Name: file.name ?? '',
    Size: has('Size') ? (file.size ?? undefined) : undefined,
    AgeHours: has('AgeHours') ? file.ageHours : undefined,
    Destination: has('Destination') ? file.destination : undefined,
  }));
  if (files.length > 0) expected.Files = files;
  if (like?.Message !== undefined && 'message' in action) expected.Message = action.message;
  return expected;
}

const matches = <T>(expected: T | undefined, actual: T | undefined | null) =>
  expected === undefined || expected === actual;

const isFile = ({ Name, Size, AgeHours, Destination }: ExpectedFile, file: Partial<PulledFile> = {}) =>
  Name === file.name &&
  matches(Size, file.size) &&
  matches(AgeHours, file.ageHours) &&
  matches(Destination, file.destination?.slice(0, Destination?.length));

function mismatchedKeys(expected: Expected, action: Action): string[] {
  const fields: Partial<Record<string, unknown>> = { ...action };
  const { atMs, LateHours, Files, Message } = expected;
  const files = filesOf(action);
  const keys: string[] = EXPECTED_WORDS.filter((key) => !matches(expected[key], fields[key.toLowerCase()]));
  if (!matches(atMs, Date.parse(action.at))) keys.unshift('At');
  if (!matches(LateHours, fields.lateHours)) keys.push('LateHours');
  if (Files && !(Files.length === files.length && Files.every((file, at) => isFile(file, files[at]))))
    keys.push('Files');
  if (Message !== undefined && !('message' in action && action.message.includes(Message))) keys.push('Message');
  return keys;
}

/** How many expectations and actions to skip to reach the nearest matching pair. */
function nearest(fits: (expectations: number, actions: number) => boolean): [number, number] | undefined {
  for (let sum = 0; sum <= MAX_LOOK_AHEAD; sum++) {
    for (let skipped = 0; skipped <= sum; skipped++) if (fits(skipped, sum - skipped)) return [skipped, sum - skipped];
  }
  return undefined;
}

type Test = (expected: Expected, action: Action) => boolean;

/** Pairs entries by the first test, and then the entries between those pairs by the next test. */
function align<E extends Expected>(expected: E[], actions: Action[], [test, ...looser]: Test[]): Pairing<E>[] {
  if (!test || expected.length === 0 || actions.length === 0) {
    return [
      ...expected.map((each) => ({ expected: each, keys: [] })),
      ...actions.map((actual) => ({ actual, keys: [] })),
    ];
  }
  const pairings: Pairing<E>[] = [];
  for (let left = 0, right = 0; left < expected.length || right < actions.length;) {
    const pairAt = (expectations: number, actuals: number) => {
      const [one, actual] = [expected[left + expectations], actions[right + actuals]];
      return one && actual && test(one, actual)
        ? { expected: one, actual, keys: mismatchedKeys(one, actual) }
        : undefined;
    };
    const [expectations, actuals] = nearest((a, b) => pairAt(a, b) !== undefined) ?? [
      MAX_LOOK_AHEAD / 2,
      MAX_LOOK_AHEAD / 2,
    ];
    const pair = pairAt(expectations, actuals);
    pairings.push(...align(expected.slice(left, left + expectations), actions.slice(right, right + actuals), looser));
    if (pair) pairings.push(pair);
    left += expectations + (pair ? 1 : 0);
    right += actuals + (pair ? 1 : 0);
  }
  return pairings;
}

export const compare = <E extends Expected>(expected: E[], actions: Action[]): Pairing<E>[] =>
  align(expected, actions, [
    (one, action) => mismatchedKeys(one, action).length === 0,
    (one, action) => one.Type === action.type || one.atMs === Date.parse(action.at),
  ]);

export const isMet = ({ expected, actual, keys }: Pairing<Expected>): boolean =>
  expected !== undefined && actual !== undefined && keys.length === 0;
