import type { PersistentLedger } from '../core/ledger/ledger.js';
import {
  isGroup,
  withMembers,
  type GroupSettings,
  type ObjectOrGroup,
  type ObjectSettings,
} from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';
import { groupStatusOf, overviewOf, type GroupStatus } from '../insights/status/groupStatus.js';
import { LedgerReader } from '../insights/status/ledgerReader.js';
import { statusOf, type Status } from '../insights/status/status.js';
import { HistoryReader, waitForPage } from './historyReader.js';

/** Reading what other replicas wrote costs one request per object, so refreshes are rate-limited across all viewers. */
const MIN_COOLDOWN_MS = 2 * SECOND_MS;
const COOLDOWN_PER_OBJECT_MS = 30;

/** Provides the data for the status routes, and limits how many requests they make to State. */
export class StatusBoard extends LedgerReader {
  readonly groups: readonly GroupSettings[];
  readonly history: HistoryReader;
  private readonly byId: ReadonlyMap<string, ObjectOrGroup>;
  private readonly refreshes = new Map<ObjectOrGroup | 'all', { done: Promise<void>; cooldownEndsMs: number }>();

  /** `subjects` are the objects and the groups. */
  constructor(
    private readonly subjects: readonly ObjectOrGroup[],
    ledgerOf: (object: ObjectOrGroup) => PersistentLedger,
    signal?: AbortSignal,
    bronze?: ObjectOrGroup,
  ) {
    super(ledgerOf, signal, bronze);
    this.groups = subjects.filter(isGroup);
    this.byId = new Map(subjects.map((subject) => [subject.id.toLowerCase(), subject]));
    this.history = new HistoryReader(ledgerOf, signal);
  }

  find({ connection, name }: { connection: string; name: string }): ObjectOrGroup | undefined {
    return this.byId.get(`${connection}/${name}`.toLowerCase());
  }

  groupsOf(object: ObjectSettings): GroupSettings[] {
    return this.groups.filter(({ members }) => members.includes(object));
  }

  async all(): Promise<ReturnType<typeof overviewOf>> {
    await this.refresh('all');
    return overviewOf(this.subjects, this.resultOf, Date.now());
  }

  async one(object: ObjectOrGroup): Promise<Status | GroupStatus> {
    await this.refresh(object);
    const { resultOf } = this;
    return isGroup(object) ? groupStatusOf(object, resultOf, Date.now()) : statusOf(resultOf(object), Date.now());
  }

  /** Reads the ledgers of everything, of one object, or of a group and its members, unless that was just done. */
  private async refresh(key: ObjectOrGroup | 'all'): Promise<void> {
    let latest = this.refreshes.get(key);
    if (!latest || performance.now() >= latest.cooldownEndsMs) {
      const objects = key === 'all' ? this.subjects : withMembers([key]);
      const next = { done: this.read(objects), cooldownEndsMs: Infinity };
      const cooldownMs = Math.max(MIN_COOLDOWN_MS, objects.length * COOLDOWN_PER_OBJECT_MS);
      void next.done.then(() => (next.cooldownEndsMs = performance.now() + cooldownMs));
      this.refreshes.set(key, (latest = next));
    }
    await waitForPage(latest.done);
  }
}
