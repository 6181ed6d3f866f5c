import type { Offset, ScriptResult } from '../../core/ledger/facts.js';
import type { ScriptSettings } from '../../core/model/settings.js';
import { LandfallError } from '../../core/util/errors.js';

const MAX_OFFSET_LENGTH = 16_384;

export const NO_RUN = 'exports no function named run';

/** `problem` is text that follows the script's name, such as "does not exist". */
export const describeScriptProblem = ({ name }: ScriptSettings, problem: string): string =>
  `the script ${name} ${problem}`;

/** The offset as a script sees it. */
export function offsetValue(offset: Offset | undefined): number | string | Date | null {
  if (!offset) return null;
  return offset.type === 'date' ? new Date(offset.value) : offset.value;
}

/** Describes only the type, because the value may be large or confidential. */
function kindOf(value: unknown): string {
  if (value === undefined) return 'nothing';
  if (value === null || typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value === 'string') return 'text';
  if (value instanceof Promise) return 'a promise that it did not await';
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? 'an invalid date' : 'a date';
  if (Array.isArray(value)) return 'a list';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

const OFFSET_KINDS = { number: 'a number', text: 'text', date: 'a date' };

/** Database drivers return counts and keys as bigints. */
const plainNumber = (value: unknown): unknown => (typeof value === 'bigint' ? Number(value) : value);

function readOffset(value: unknown): Offset | string {
  if (typeof value === 'string') {
    if (value.length <= MAX_OFFSET_LENGTH) return { type: 'text', value };
    return `an offset of ${value.length} characters, but the limit is ${MAX_OFFSET_LENGTH}`;
  }
  if (typeof value === 'number' && Number.isFinite(value)) {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return { type: 'number', value };
    return 'an offset too large for a number to hold exactly (return it as text)';
  }
  if (value instanceof Date && !Number.isNaN(value.getTime())) return { type: 'date', value: value.toISOString() };
  return `${kindOf(value)} as its offset, which must be a number, text or a Date`;
}

/**
 * Throws a `LandfallError` that lists every problem, as text that follows the script's name. A backfill's offset is
 * dropped.
 */
export function checkResult(returned: unknown, stored: Offset | undefined, backfill: boolean): ScriptResult {
  if (kindOf(returned) !== 'an object') {
    throw new LandfallError(`returned ${kindOf(returned)}, but it must return { rowCount, offset? }`);
  }
  const given = returned as Record<string, unknown>;
  const problems: string[] = [];
  const rowCount = plainNumber(given.rowCount);
  if (!Number.isSafeInteger(rowCount) || (rowCount as number) < 0) {
    problems.push(`${kindOf(rowCount)} as its rowCount, which must be a whole number of 0 or more`);
  }
  const offset = backfill || (given.offset ?? null) === null ? undefined : readOffset(plainNumber(given.offset));
  if (typeof offset === 'string') problems.push(offset);
  else if (offset && stored && offset.type !== stored.type) {
    problems.push(
      `${OFFSET_KINDS[offset.type]} as its offset, but the stored offset is ${OFFSET_KINDS[stored.type]} and its type cannot change`,
    );
  }
  if (problems.length > 0) throw new LandfallError(`returned ${problems.join(', and ')}`);
  return { rowCount: rowCount as number, ...(typeof offset === 'object' && { offset }) };
}

/** A misspelt `offset` would otherwise go unnoticed, while every run fetches everything again. */
export const unreadFields = (returned: object): string[] =>
  Object.keys(returned).filter((key) => key !== 'rowCount' && key !== 'offset');
