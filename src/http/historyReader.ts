import pLimit from 'p-limit';
import { reachesDeliveriesSince } from '../core/delivery/history.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { ObjectState } from '../core/ledger/state.js';
import type { ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { aboutDelivery, LedgerTimeline } from '../insights/ledgerTimeline.js';
import { MAX_CONCURRENT_READS } from '../insights/status/ledgerReader.js';
import { readBack, readForward } from '../storage/pastEntries.js';
import { withTimeout } from '../timeout.js';
import { historyRowsOf, withoutRepeats, type HistoryRow, type ObjectHistory } from './page/history.js';

/** After this time, a page is rendered from what has been read so far. */
const PAGE_TIMEOUT_MS = 3 * SECOND_MS;
const ENTRIES_PER_PAGE = 200;
const CACHED_ENTRIES = 100 * ENTRIES_PER_PAGE;
const CACHED_TIMELINES = 8;

/** A timeline that is kept, so that a later view reads only the new entries. */
interface Followed {
  timeline: LedgerTimeline;
  reading: Promise<void>;
}

/** What is known of an object's deliveries, and why that may not be all. */
export interface Traced {
  timeline: LedgerTimeline;
  problem?: string;
}

export function remember<Value>(cache: Map<string, Value>, key: string, value: Value, most: number): void {
  const [oldest = key] = cache.set(key, value).keys();
  if (cache.size > most) cache.delete(oldest);
}

/** Resolves with whether the work has ended in time for a page. Work that is late goes on. */
export const waitForPage = (work: Promise<unknown>): Promise<boolean> =>
  withTimeout(PAGE_TIMEOUT_MS, () => work.then(() => true), { onTimeout: () => false });

/** Resolves with why the work is incomplete, if it is. */
const problemOf = (work: Promise<unknown>): Promise<string | undefined> =>
  waitForPage(work).then(
    (hasEnded) => (hasEnded ? undefined : 'Part of the history is still being read.'),
    (error: unknown) => `Part of the history cannot be read: ${describeError(error)}`,
  );

/** Reads old ledger entries for the pages, and keeps a summary of each. */
export class HistoryReader {
  /** Safe to cache, because a ledger entry never changes. */
  private readonly summaries = new Map<string, Promise<HistoryRow[]>>();
  private readonly timelines = new Map<string, Followed>();
  private readonly limit = pLimit(MAX_CONCURRENT_READS);

  constructor(
    private readonly ledgerOf: (object: ObjectOrGroup) => PersistentLedger,
    private readonly signal?: AbortSignal,
  ) {}

  /** One page of history, from the entry below `before` backwards. */
  async page(object: ObjectOrGroup, { entries }: ObjectState, before = Infinity): Promise<ObjectHistory> {
    const last = Math.min(entries, before - 1);
    const first = Math.max(last - ENTRIES_PER_PAGE + 1, 1);
    // Newest first, which is also the order in which they are read.
    const found = Array.from({ length: last - first + 1 }, (): HistoryRow[] => []);
    const reads = found.map(async (_, back) => {
      const rows = (found[back] = await this.summaryOf(object, last - back));
      found[back] = await Promise.all(rows.map((row) => this.withNames(object, row)));
    });
    const problem = await problemOf(Promise.allSettled(reads).then(() => Promise.all(reads)));
    return {
      rows: withoutRepeats(found.toReversed().flat()).reverse(),
      complete: first === 1,
      older: first > 1 ? first : undefined,
      newer: last < entries ? last + 1 + ENTRIES_PER_PAGE : undefined,
      problem,
    };
  }

  /** One delivery's lines, and the history from before it to the ledger's end. Undefined if no entry has that number. */
  async delivery(object: ObjectSettings, id: string): Promise<Traced | undefined> {
    const ledger = this.ledgerOf(object);
    const entry = Number(/^([1-9]\d{0,14})(_\d+)?$/.exec(id)?.[1] ?? Infinity);
    if (entry > ledger.state.entries) return undefined;
    return this.follow(object, id, async () => {
      const before = await readBack(ledger, reachesDeliveriesSince((await ledger.entry(entry)).atMs), entry);
      const timeline = new LedgerTimeline({ object, isBrief: true }, entry - before.length + 1, aboutDelivery(id));
      for (const each of before) timeline.add(each);
      return timeline;
    });
  }

  /** The whole history, with no lines. */
  all(object: ObjectSettings): Promise<Traced> {
    return this.follow(object, '', () =>
      Promise.resolve(new LedgerTimeline({ object, isBrief: true }, 1, () => false)),
    );
  }

  private async follow(object: ObjectSettings, id: string, begin: () => Promise<LedgerTimeline>): Promise<Traced> {
    const key = `${id} ${object.id}`;
    const ledger = this.ledgerOf(object);
    const followed = this.timelines.get(key) ?? { timeline: await begin(), reading: Promise.resolve() };
    remember(this.timelines, key, followed, CACHED_TIMELINES);
    const { timeline } = followed;
    const readOn = async () => {
      for await (const entry of readForward(ledger, timeline.history.entries + 1)) {
        this.signal?.throwIfAborted();
        timeline.add(entry);
      }
    };
    followed.reading = followed.reading.then(readOn, readOn);
    return { timeline, problem: await problemOf(followed.reading) };
  }

  /** A load records only the entry of its run. */
  private async withNames(object: ObjectOrGroup, row: HistoryRow): Promise<HistoryRow> {
    if (row.type !== 'load' || row.delivery === undefined) return row;
    const pull = (await this.summaryOf(object, Number(row.delivery))).find(({ type }) => type === 'pull');
    return { ...row, detail: `${row.names ?? pull?.names ?? ''}: ${row.detail}` };
  }

  private summaryOf(object: ObjectOrGroup, number: number): Promise<HistoryRow[]> {
    const key = `${number} ${object.id}`;
    const cached = this.summaries.get(key);
    if (cached) return cached;
    const read = this.limit(async () => {
      this.signal?.throwIfAborted();
      return historyRowsOf(object, await this.ledgerOf(object).entry(number), number);
    });
    read.catch(() => this.summaries.delete(key));
    remember(this.summaries, key, read, CACHED_ENTRIES);
    return read;
  }
}
