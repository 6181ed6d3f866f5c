import type { Offset } from '../../core/ledger/facts.js';
import { failed, type IngestionInput, type ScriptOutcome } from './protocol.js';

const MAX_OFFSET_LENGTH = 16_384;

/** `kind` describes the value in a message. `offset` is set if it is of a type that can be stored. */
export interface ReturnedValue {
  kind: string;
  offset?: Offset;
}

/** What `run` returned, in either language: a mapping without its null fields, or something else. */
export type Returned = { fields: Partial<Record<string, ReturnedValue>> } | { kind: string };

/** The words that differ between the languages. */
export type Wording = typeof JAVASCRIPT_WORDING;

export const JAVASCRIPT_WORDING = {
  rowCount: 'rowCount',
  outputDir: 'outputDir',
  result: '{ rowCount, offset? }',
  date: 'a Date',
  noRun: 'exports no function named run',
};

export const PYTHON_WORDING: Wording = {
  rowCount: 'row_count',
  outputDir: 'output_dir',
  result: 'a dictionary such as {"row_count": 0, "offset": None}',
  date: 'a date or datetime',
  noRun: 'defines no function named run',
};

// A problem is text that follows the script's name, such as "does not exist".

export const NOT_A_FUNCTION = 'has a run that is not a function';
export const GENERATOR = 'has a run that is a generator, but it must be a plain or an async function';

export const describeArguments = (needed: number): string | undefined =>
  needed > 1 ? `has a run that takes ${needed} arguments, but it gets only one: the task` : undefined;

export const describeSyntaxError = (line: number, column: number, message: string): string =>
  `has a syntax error at line ${line}, column ${column}: ${message}`;

const OFFSET_KINDS = { number: 'a number', text: 'text', date: 'a date' };

function offsetProblem({ kind, offset }: ReturnedValue, stored: Offset | undefined, wording: Wording) {
  if (!offset) return `${kind} as its offset, which must be a number, text or ${wording.date}`;
  const { type, value } = offset;
  if (typeof value === 'string' && value.length > MAX_OFFSET_LENGTH)
    return `an offset of ${value.length} characters, but the limit is ${MAX_OFFSET_LENGTH}`;
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    return 'an offset too large for a floating-point number to hold exactly (return it as an integer or as text)';
  return stored && type !== stored.type
    ? `${OFFSET_KINDS[type]} as its offset, but the stored offset is ${OFFSET_KINDS[stored.type]} and its type cannot change`
    : undefined;
}

const badResult = (what: string) => failed('script_bad_result', `returned ${what}`);

/** A failure lists every problem. A backfill's offset is dropped. */
export function checkResult(
  returned: Returned,
  { offset: stored, backfill }: Pick<IngestionInput, 'offset' | 'backfill'>,
  wording: Wording,
): ScriptOutcome {
  if ('kind' in returned) return badResult(`${returned.kind}, but it must return ${wording.result}`);
  const counted = returned.fields[wording.rowCount];
  const rowCount = counted?.offset?.value;
  const isCount = typeof rowCount === 'number' && Number.isSafeInteger(rowCount) && rowCount >= 0;
  const given = backfill ? undefined : returned.fields.offset;
  const problems = [
    !isCount && `${counted?.kind ?? 'nothing'} as its ${wording.rowCount}, which must be a whole number of 0 or more`,
    given && offsetProblem(given, stored, wording),
  ].filter((problem) => typeof problem === 'string');
  if (!isCount || problems.length > 0) return badResult(problems.join(', and '));
  return { type: 'done', result: { rowCount, ...(given && { offset: given.offset }) } };
}
