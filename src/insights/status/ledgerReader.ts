import pLimit from 'p-limit';
import type { KeptLedger } from '../../core/ledger/ledger.js';
import { emptyState } from '../../core/ledger/state.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { describeError } from '../../core/util/errors.js';
import type { LedgerReadResult } from './status.js';

export const READS_AT_ONCE = 16;
/** By then State is down, and to wait for each other ledger to fail would take minutes. */
const MOST_FAILURES_IN_A_ROW = 2 * READS_AT_ONCE;

/** Reads ledgers to their end and remembers how that went. It writes nothing, and never rejects. */
export class LedgerReader {
  private readonly outcomes = new Map<ObjectSettings, Pick<LedgerReadResult, 'readMs' | 'problem'>>();

  constructor(
    private readonly ledgerOf: (object: ObjectSettings) => KeptLedger,
    private readonly signal?: AbortSignal,
  ) {}

  /** Asks no store. What this process has written since the last read is in it. */
  resultOf(object: ObjectSettings): LedgerReadResult {
    const outcome = this.outcomes.get(object) ?? { problem: 'Its ledger is still being read.' };
    // Part of a ledger would pass off an old state as the present one.
    return { object, state: outcome.readMs === undefined ? emptyState() : this.ledgerOf(object).state, ...outcome };
  }

  async read(objects: readonly ObjectSettings[]): Promise<void> {
    let failures = 0;
    let lastProblem = '';
    await pLimit(READS_AT_ONCE).map(objects, async (object) => {
      if (this.signal?.aborted) return;
      const fail = (problem: string) => void this.outcomes.set(object, { ...this.outcomes.get(object), problem });
      if (failures >= MOST_FAILURES_IN_A_ROW) {
        fail(`Not read, after ${MOST_FAILURES_IN_A_ROW} others failed. ${lastProblem}`);
        return;
      }
      try {
        await this.ledgerOf(object).catchUp();
        this.outcomes.set(object, { readMs: Date.now() });
        failures = 0;
      } catch (error) {
        failures++;
        fail((lastProblem = describeError(error)));
      }
    });
  }
}
