import pLimit from 'p-limit';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import { actionsOf } from '../core/model/actions.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { LedgerReader, MAX_CONCURRENT_READS } from '../insights/status/ledgerReader.js';
import type { LedgerReadResult } from '../insights/status/status.js';
import { withTimeout } from '../timeout.js';
import { historyRowOf, type HistoryRow, type ObjectHistory } from './page/history.js';

/** Reading what other replicas wrote costs one request per object, so refreshes are rate-limited across all viewers. */
const MIN_COOLDOWN_MS = 2 * SECOND_MS;
const COOLDOWN_PER_OBJECT_MS = 30;
/** After this time, a page is rendered from what has been read so far. */
const TIMEOUT_MS = 3 * SECOND_MS;
const RECENT_ENTRIES = 200;
const CACHED_ENTRIES = 100 * RECENT_ENTRIES;

/** Provides the data for the status routes, and limits how many requests they make to State. */
export class StatusBoard {
  private readonly reader: LedgerReader;
  private readonly refreshes = new Map<ObjectSettings | 'all', { done: Promise<void>; cooldownEndsMs: number }>();
  /** Safe to cache, because a ledger entry never changes. */
  private readonly entries = new Map<string, Promise<HistoryRow[]>>();
  private readonly limit = pLimit(MAX_CONCURRENT_READS);

  constructor(
    readonly objects: readonly ObjectSettings[],
    private readonly ledgerOf: (object: ObjectSettings) => PersistentLedger,
    private readonly signal?: AbortSignal,
  ) {
    this.reader = new LedgerReader(ledgerOf, signal);
  }

  async all(): Promise<LedgerReadResult[]> {
    await this.refresh('all', this.objects);
    return this.objects.map((object) => this.reader.resultOf(object));
  }

  async one(object: ObjectSettings): Promise<{ result: LedgerReadResult; history: ObjectHistory }> {
    await this.refresh(object, [object]);
    const result = this.reader.resultOf(object);
    const last = result.state.entries;
    const history: ObjectHistory = { rows: [], complete: last <= RECENT_ENTRIES };
    const found: HistoryRow[][] = Array.from({ length: Math.min(last, RECENT_ENTRIES) }, () => []);
    const reads = found.map((_, back) =>
      this.rowsOfEntry(object, last - back).then(
        (rows) => (found[back] = rows),
        (error: unknown) => (history.problem = `Part of the history cannot be read: ${describeError(error)}`),
      ),
    );
    await withTimeout(TIMEOUT_MS, Promise.all(reads), {
      onTimeout: () => (history.problem ??= 'Part of the history is still being read.'),
    });
    return { result, history: { ...history, rows: found.flat() } };
  }

  private async refresh(key: ObjectSettings | 'all', objects: readonly ObjectSettings[]): Promise<void> {
    let latest = this.refreshes.get(key);
    if (!latest || performance.now() >= latest.cooldownEndsMs) {
      const next = { done: this.reader.read(objects), cooldownEndsMs: Infinity };
      const cooldownMs = Math.max(MIN_COOLDOWN_MS, objects.length * COOLDOWN_PER_OBJECT_MS);
      void next.done.then(() => (next.cooldownEndsMs = performance.now() + cooldownMs));
      this.refreshes.set(key, (latest = next));
    }
    await withTimeout(TIMEOUT_MS, latest.done, { onTimeout: () => undefined });
  }

  private rowsOfEntry(object: ObjectSettings, entry: number): Promise<HistoryRow[]> {
    const key = `${entry} ${object.id}`;
    const cached = this.entries.get(key);
    if (cached) return cached;
    const read = this.limit(async () => {
      this.signal?.throwIfAborted();
      const actions = actionsOf(object, await this.ledgerOf(object).entry(entry));
      return actions.map(historyRowOf).reverse();
    });
    read.catch(() => this.entries.delete(key));
    this.entries.set(key, read);
    const [oldest = key] = this.entries.keys();
    if (this.entries.size > CACHED_ENTRIES) this.entries.delete(oldest);
    return read;
  }
}
