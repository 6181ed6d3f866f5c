import type { PersistentLedger } from '../core/ledger/ledger.js';
import {
  isGroup,
  isObject,
  withMembers,
  type GroupSettings,
  type ObjectOrGroup,
  type ObjectSettings,
} from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';
import { LedgerReader, type ResultOf } from '../insights/status/ledgerReader.js';
import type { LedgerReadResult } from '../insights/status/status.js';
import { withTimeout } from '../timeout.js';
import { HistoryReader, PAGE_TIMEOUT_MS } from './historyReader.js';

/** Reading what other replicas wrote costs one request per object, so refreshes are rate-limited across all viewers. */
const MIN_COOLDOWN_MS = 2 * SECOND_MS;
const COOLDOWN_PER_OBJECT_MS = 30;

/** Provides the data for the status routes, and limits how many requests they make to State. */
export class StatusBoard {
  readonly objects: readonly ObjectSettings[];
  readonly groups: readonly GroupSettings[];
  readonly history: HistoryReader;
  private readonly reader: LedgerReader;
  private readonly byId: ReadonlyMap<string, ObjectOrGroup>;
  private readonly refreshes = new Map<ObjectOrGroup | 'all', { done: Promise<void>; cooldownEndsMs: number }>();

  /** `subjects` are the objects and the groups. */
  constructor(
    private readonly subjects: readonly ObjectOrGroup[],
    readonly ledgerOf: (object: ObjectOrGroup) => PersistentLedger,
    signal?: AbortSignal,
  ) {
    this.objects = subjects.filter(isObject);
    this.groups = subjects.filter(isGroup);
    this.byId = new Map(subjects.map((subject) => [subject.id.toLowerCase(), subject]));
    this.reader = new LedgerReader(ledgerOf, signal);
    this.history = new HistoryReader(ledgerOf, signal);
  }

  find({ connection, name }: { connection: string; name: string }): ObjectOrGroup | undefined {
    return this.byId.get(`${connection}/${name}`.toLowerCase());
  }

  groupsOf(object: ObjectSettings): GroupSettings[] {
    return this.groups.filter(({ members }) => members.includes(object));
  }

  /** As of the last refresh, and with what this process has written since. */
  readonly resultOf: ResultOf = (object) => this.reader.resultOf(object);

  /** Reads the ledgers of everything, of one object, or of a group and its members, unless that was just done. */
  async refresh(key: ObjectOrGroup | 'all'): Promise<void> {
    let latest = this.refreshes.get(key);
    if (!latest || performance.now() >= latest.cooldownEndsMs) {
      const objects = key === 'all' ? this.subjects : withMembers([key]);
      const next = { done: this.reader.read(objects), cooldownEndsMs: Infinity };
      const cooldownMs = Math.max(MIN_COOLDOWN_MS, objects.length * COOLDOWN_PER_OBJECT_MS);
      void next.done.then(() => (next.cooldownEndsMs = performance.now() + cooldownMs));
      this.refreshes.set(key, (latest = next));
    }
    await withTimeout(PAGE_TIMEOUT_MS, latest.done, { onTimeout: () => undefined });
  }

  /** For an operation, which must not be decided on an old state. */
  async readNow(object: ObjectOrGroup): Promise<LedgerReadResult<ObjectOrGroup>> {
    await this.reader.read([object]);
    return this.resultOf(object);
  }
}
