import pLimit from 'p-limit';
import type { KeptLedger } from '../core/ledger/ledger.js';
import { actionsOf } from '../core/model/actions.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { LedgerReader, READS_AT_ONCE } from '../insights/status/ledgerReader.js';
import type { LedgerReadResult } from '../insights/status/status.js';
import { orAfter } from '../timeout.js';
import { happeningOf, type Happening, type Past } from './page/happenings.js';

/** To learn what other replicas wrote takes a request per object. However many people look, these space the rounds. */
const LEAST_REST_MS = 2 * SECOND_MS;
const REST_PER_OBJECT_MS = 30;
/** After this a page is made from what has been read so far. */
const TIMEOUT_MS = 3 * SECOND_MS;
const RECENT_ENTRIES = 200;
const CACHED_ENTRIES = 100 * RECENT_ENTRIES;

/** What the status routes show, with a bound on what they ask of State. */
export class StatusBoard {
  private readonly reader: LedgerReader;
  private readonly rounds = new Map<ObjectSettings | 'all', { done: Promise<void>; restsUntilMs: number }>();
  /** An entry never changes. */
  private readonly entries = new Map<string, Promise<Happening[]>>();
  private readonly limit = pLimit(READS_AT_ONCE);

  constructor(
    readonly objects: readonly ObjectSettings[],
    private readonly ledgerOf: (object: ObjectSettings) => KeptLedger,
    private readonly signal?: AbortSignal,
  ) {
    this.reader = new LedgerReader(ledgerOf, signal);
  }

  async all(): Promise<LedgerReadResult[]> {
    await this.refresh('all', this.objects);
    return this.objects.map((object) => this.reader.resultOf(object));
  }

  async one(object: ObjectSettings): Promise<{ result: LedgerReadResult; past: Past }> {
    await this.refresh(object, [object]);
    const result = this.reader.resultOf(object);
    const last = result.state.entries;
    const past: Past = { happenings: [], complete: last <= RECENT_ENTRIES };
    const found: Happening[][] = Array.from({ length: Math.min(last, RECENT_ENTRIES) }, () => []);
    const reads = found.map((_, back) =>
      this.happeningsIn(object, last - back).then(
        (happenings) => (found[back] = happenings),
        (error: unknown) => (past.problem = `Part of the history cannot be read: ${describeError(error)}`),
      ),
    );
    await orAfter(TIMEOUT_MS, Promise.all(reads), () => (past.problem ??= 'Part of the history is still being read.'));
    return { result, past: { ...past, happenings: found.flat() } };
  }

  private async refresh(key: ObjectSettings | 'all', objects: readonly ObjectSettings[]): Promise<void> {
    let round = this.rounds.get(key);
    if (!round || performance.now() >= round.restsUntilMs) {
      const next = { done: this.reader.read(objects), restsUntilMs: Infinity };
      const restMs = Math.max(LEAST_REST_MS, objects.length * REST_PER_OBJECT_MS);
      void next.done.then(() => (next.restsUntilMs = performance.now() + restMs));
      this.rounds.set(key, (round = next));
    }
    await orAfter(TIMEOUT_MS, round.done, () => undefined);
  }

  private happeningsIn(object: ObjectSettings, entry: number): Promise<Happening[]> {
    const key = `${entry} ${object.id}`;
    const cached = this.entries.get(key);
    if (cached) return cached;
    const read = this.limit(async () => {
      this.signal?.throwIfAborted();
      const actions = actionsOf(object, await this.ledgerOf(object).entry(entry));
      return actions.map(happeningOf).reverse();
    });
    read.catch(() => this.entries.delete(key));
    this.entries.set(key, read);
    const [oldest = key] = this.entries.keys();
    if (this.entries.size > CACHED_ENTRIES) this.entries.delete(oldest);
    return read;
  }
}
