import pLimit from 'p-limit';
import type { Entry } from '../core/ledger/facts.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { ObjectState } from '../core/ledger/state.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { DeliveryHistory, withoutFiles } from '../insights/deliveryHistory.js';
import { MAX_CONCURRENT_READS } from '../insights/status/ledgerReader.js';
import { withTimeout } from '../timeout.js';
import { historyRowsOf, withoutRepeats, type HistoryRow, type ObjectHistory } from './page/history.js';

/** After this time, a page is rendered from what has been read so far. */
export const PAGE_TIMEOUT_MS = 3 * SECOND_MS;
const ENTRIES_PER_PAGE = 200;
const CACHED_ENTRIES = 100 * ENTRIES_PER_PAGE;
const ENTRIES_PER_BATCH = 32;

interface Summary {
  rows: HistoryRow[];
  entry: Entry;
}

const numbers = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, at) => first + at);

/** Resolves with why the work is incomplete, if it is. Work that is late goes on, and fills the cache. */
const problemOf = (work: Promise<unknown>): Promise<string | undefined> =>
  withTimeout(
    PAGE_TIMEOUT_MS,
    work.then(() => undefined),
    { onTimeout: () => 'Part of the history is still being read.' },
  ).catch((error: unknown) => `Part of the history cannot be read: ${describeError(error)}`);

/** Reads old ledger entries for the pages, and keeps a summary of each. */
export class HistoryReader {
  /** Safe to cache, because a ledger entry never changes. */
  private readonly summaries = new Map<string, Promise<Summary>>();
  private readonly limit = pLimit(MAX_CONCURRENT_READS);

  constructor(
    private readonly ledgerOf: (object: ObjectSettings) => PersistentLedger,
    private readonly signal?: AbortSignal,
  ) {}

  /** One page of history, from the entry below `before` backwards. */
  async page(object: ObjectSettings, { entries }: ObjectState, before = Infinity): Promise<ObjectHistory> {
    const last = Math.min(entries, before - 1);
    const first = Math.max(last - ENTRIES_PER_PAGE + 1, 1);
    const found = numbers(first, last).map((): HistoryRow[] => []);
    const reads = numbers(first, last)
      .reverse()
      .map(async (entry) => {
        const { rows } = await this.summaryOf(object, entry);
        found[entry - first] = rows;
        found[entry - first] = await Promise.all(rows.map((row) => this.withNames(object, row)));
      });
    const problem = await problemOf(Promise.allSettled(reads).then(() => Promise.all(reads)));
    return {
      rows: withoutRepeats(found.flat()).reverse(),
      complete: first === 1,
      older: first > 1 ? first : undefined,
      newer: last < entries ? last + 1 + ENTRIES_PER_PAGE : undefined,
      problem,
    };
  }

  /** Undefined if that entry has no delivery. */
  async delivery(
    object: ObjectSettings,
    state: ObjectState,
    entry: number,
  ): Promise<{ delivery: DeliveryHistory; problem?: string } | undefined> {
    if (!Number.isInteger(entry) || entry < 1 || entry > state.entries) return undefined;
    const delivery = new DeliveryHistory(entry, await this.ledgerOf(object).entry(entry));
    if (delivery.facts.length === 0) return undefined;
    const rulings = state.lateRulings.flatMap(([run, ruling]) => (run === entry ? ruling : []));
    // The request for a ruling is recorded some entries before it.
    const starts = [entry + 1, ...rulings.map((ruling) => ruling - ENTRIES_PER_BATCH / 2)];
    return { delivery, problem: await problemOf(this.follow(object, delivery, starts, state.entries)) };
  }

  /** From each start, it reads until the delivery has no work pending, and a batch more for the notifications. */
  private async follow(
    object: ObjectSettings,
    delivery: DeliveryHistory,
    starts: number[],
    last: number,
  ): Promise<void> {
    let next = 0;
    for (const start of starts) {
      next = Math.max(next, start);
      for (let wasOpen = true; next <= last && wasOpen;) {
        wasOpen = next < start + ENTRIES_PER_BATCH || delivery.isOpen;
        const batch = numbers(next, Math.min(next + ENTRIES_PER_BATCH - 1, last));
        for (const { entry } of await Promise.all(batch.map((each) => this.summaryOf(object, each))))
          delivery.add(entry, next++);
      }
    }
  }

  /** A load records only the entry of its run. */
  private async withNames(object: ObjectSettings, row: HistoryRow): Promise<HistoryRow> {
    if (row.type !== 'load' || row.delivery === undefined) return row;
    const pull = (await this.summaryOf(object, row.delivery)).rows.find(({ type }) => type === 'pull');
    return { ...row, detail: `${row.names ?? pull?.names ?? ''}: ${row.detail}` };
  }

  private summaryOf(object: ObjectSettings, number: number): Promise<Summary> {
    const key = `${number} ${object.id}`;
    const cached = this.summaries.get(key);
    if (cached) return cached;
    const read = this.limit(async () => {
      this.signal?.throwIfAborted();
      const entry = await this.ledgerOf(object).entry(number);
      return { rows: historyRowsOf(object, entry, number), entry: withoutFiles(entry) };
    });
    read.catch(() => this.summaries.delete(key));
    this.summaries.set(key, read);
    const [oldest = key] = this.summaries.keys();
    if (this.summaries.size > CACHED_ENTRIES) this.summaries.delete(oldest);
    return read;
  }
}
