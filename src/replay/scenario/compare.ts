import type { Action, PulledFile } from '../../core/model/actions.js';
import { EXPECTED_WORDS, type Expected, type ExpectedFile } from './scenario.js';

/** An expectation beside the action that met it or came nearest. Either may be lacking. */
export interface Pairing<E extends Expected> {
  expected?: E;
  actual?: Action;
  /** The keys on which the two disagree. */
  keys: string[];
}

/** How many entries are passed over in search of the next agreement. It shapes the difference, never the verdict. */
const REACH = 50;

const filesOf = (action: Action): readonly Partial<PulledFile>[] => ('files' in action ? action.files : []);

/** All that `--save-scenario` expects of an action. Messages and destinations are left free to change. */
export function expectationOf(action: Action): Expected {
  const fields: Partial<Record<string, unknown>> = { ...action };
  const expected: Expected = { atMs: Date.parse(action.at) };
  for (const key of EXPECTED_WORDS) {
    const word = fields[key.toLowerCase()];
    if (typeof word === 'string') expected[key] = word;
  }
  if (action.type === 'report') expected.LateHours = action.lateHours;
  if (filesOf(action).length > 0) expected.Files = filesOf(action).map(({ name = '' }) => ({ Name: name }));
  return expected;
}

const agrees = <T>(expected: T | undefined, actual: T | undefined | null) =>
  expected === undefined || expected === actual;

const isFile = ({ Name, Size, AgeHours, Destination }: ExpectedFile, file: Partial<PulledFile> = {}) =>
  Name === file.name &&
  agrees(Size, file.size) &&
  agrees(AgeHours, file.ageHours) &&
  agrees(Destination, file.destination?.slice(0, Destination?.length));

function disagreements(expected: Expected, action: Action): string[] {
  const fields: Partial<Record<string, unknown>> = { ...action };
  const { atMs, LateHours, Files, Message } = expected;
  const files = filesOf(action);
  const keys: string[] = EXPECTED_WORDS.filter((key) => !agrees(expected[key], fields[key.toLowerCase()]));
  if (!agrees(atMs, Date.parse(action.at))) keys.unshift('At');
  if (!agrees(LateHours, fields.lateHours)) keys.push('LateHours');
  if (Files && !(Files.length === files.length && Files.every((file, at) => isFile(file, files[at]))))
    keys.push('Files');
  if (Message !== undefined && !('message' in action && action.message.includes(Message))) keys.push('Message');
  return keys;
}

/** How many of each to pass over to reach the nearest pair that fits. */
function nearest(fits: (expectations: number, actions: number) => boolean): [number, number] | undefined {
  for (let sum = 0; sum <= REACH; sum++) {
    for (let passed = 0; passed <= sum; passed++) if (fits(passed, sum - passed)) return [passed, sum - passed];
  }
  return undefined;
}

type Test = (expected: Expected, action: Action) => boolean;

/** Pairs by the first test, and what is left between such pairs by the next. */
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
        ? { expected: one, actual, keys: disagreements(one, actual) }
        : undefined;
    };
    const [expectations, actuals] = nearest((a, b) => pairAt(a, b) !== undefined) ?? [REACH / 2, REACH / 2];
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
    (one, action) => disagreements(one, action).length === 0,
    (one, action) => one.Type === action.type || one.atMs === Date.parse(action.at),
  ]);

export const isMet = ({ expected, actual, keys }: Pairing<Expected>): boolean =>
  expected !== undefined && actual !== undefined && keys.length === 0;
