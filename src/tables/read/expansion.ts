import { describeBytes } from '../../core/util/text.js';
import { fileError } from './messages.js';
import type { LocalFile } from './rows.js';

// One limit on what a landed file may grow to, whether by compression or by a value that it stores once and uses often.

/** Data shrinks to a tenth or a hundredth, and a zip bomb to a thousandth. A small file cannot do harm either way. */
const MAX_RATIO = 500;
const ALWAYS_ALLOWED_BYTES = 1e9;
/** Past this size, only the ratio of ordinary data is allowed. */
const LARGE_BYTES = 20e9;
export const ORDINARY_RATIO = 20;

export const maxExpandedBytes = (storedBytes: number): number =>
  Math.max(ALWAYS_ALLOWED_BYTES, Math.min(storedBytes * MAX_RATIO, LARGE_BYTES), storedBytes * ORDINARY_RATIO);

export function expansionError({ name, path }: LocalFile, storedBytes: number): Error {
  const limit = `${describeBytes(maxExpandedBytes(storedBytes))}, which is the limit for ${describeBytes(storedBytes)} of a file`;
  const hint = 'If it is real data, ask the supplier for smaller or uncompressed files.';
  return fileError({ name, path }, undefined, `It unpacks to more than ${limit}. ${hint}`);
}

/** Counts what one landed file grows to. */
export class Expansion {
  private bytes = 0;

  constructor(
    private readonly landed: LocalFile,
    readonly storedBytes: number,
  ) {}

  allows(bytes: number): boolean {
    return this.bytes + bytes <= maxExpandedBytes(this.storedBytes);
  }

  /** Refuses the file if it has no room for this much more. */
  expect(bytes: number): void {
    if (!this.allows(bytes)) throw expansionError(this.landed, this.storedBytes);
  }

  add(bytes: number): void {
    this.expect(bytes);
    this.bytes += bytes;
  }
}
