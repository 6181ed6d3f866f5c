import pLimit from 'p-limit';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import { emptyState } from '../../core/ledger/state.js';
import type { ObjectOrGroup } from '../../core/model/settings.js';
import { describeError } from '../../core/util/errors.js';
import type { LedgerReadResult } from './status.js';

export const MAX_CONCURRENT_READS = 16;
/** After this many failures State is probably down, and waiting for every other ledger to fail would take minutes. */
const MAX_CONSECUTIVE_FAILURES = 2 * MAX_CONCURRENT_READS;

export type ResultOf = <Owner extends ObjectOrGroup>(object: Owner) => LedgerReadResult<Owner>;

/** Reads ledgers to their end and remembers each outcome. It writes nothing, and never rejects. */
export class LedgerReader {
  private readonly outcomes = new Map<ObjectOrGroup, Pick<LedgerReadResult, 'readMs' | 'problem'>>();

  constructor(
    readonly ledgerOf: (object: ObjectOrGroup) => PersistentLedger,
    private readonly signal?: AbortSignal,
    /** The owner of `bronze_unreachable`, if the results are to show that report. */
    private readonly bronze?: ObjectOrGroup,
  ) {}

  /** Does not read storage. The result includes what this process has written since the last read. */
  readonly resultOf: ResultOf = (object) => {
    const outcome = this.outcomes.get(object) ?? { problem: 'Its ledger is still being read.' };
    // A partly read ledger would present an old state as the current one.
    const state = outcome.readMs === undefined ? emptyState() : this.ledgerOf(object).state;
    const bronze = this.bronze && this.ledgerOf(this.bronze).state;
    const outage = bronze?.reports.get('bronze_unreachable') ?? bronze?.muted.get('bronze_unreachable');
    return { object, state, outage, ...outcome };
  };

  async read(objects: readonly ObjectOrGroup[]): Promise<void> {
    let failures = 0;
    let lastProblem = '';
    await pLimit(MAX_CONCURRENT_READS).map(objects.concat(this.bronze ?? []), async (object) => {
      if (this.signal?.aborted) return;
      const fail = (problem: string) => void this.outcomes.set(object, { ...this.outcomes.get(object), problem });
      if (failures >= MAX_CONSECUTIVE_FAILURES) {
        fail(`Its ledger was not read, because ${MAX_CONSECUTIVE_FAILURES} others failed. ${lastProblem}`);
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
