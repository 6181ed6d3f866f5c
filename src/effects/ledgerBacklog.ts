import { nextIndexedEntry } from '../core/ledger/entryIndex.js';
import type { Cursor, ReportFact } from '../core/ledger/facts.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { LastNotifiedByKind, PendingNotification } from '../core/ledger/notificationLog.js';
import * as notificationLog from '../core/ledger/notificationLog.js';
import type { OpenReport } from '../core/ledger/openReports.js';
import { reportOf } from '../core/model/actions.js';
import type { Backlog, Batch, Notice, SinkAnswer } from '../core/model/alerts.js';
import type { ObjectOrGroup } from '../core/model/settings.js';
import type { SinkSettings } from '../core/model/sinkSettings.js';
import { SECOND_MS } from '../core/util/time.js';

interface BacklogDeps {
  ledgerOf: (object: ObjectOrGroup) => PersistentLedger;
  owns: (object: ObjectOrGroup) => boolean;
  now: () => number;
  /** Names this process where other replicas may own the same objects. Unset for a single pass. */
  replica?: string;
}

/** How long a replica waits for the responsible replica to send, in addition to the sink's time-out. */
const TAKEOVER_DELAY_MS = 35 * SECOND_MS;

/** A configured sink's backlog: whatever each ledger holds after the sink's cursor. */
export class LedgerBacklog implements Backlog {
  private readonly startedMs: number;
  private readonly takeoverDelayMs: number;
  /** Objects with a report that this process wrote, and therefore sends. */
  private readonly writtenHere = new Set<ObjectOrGroup>();
  /** Objects with a report that another process has just written, and until when it is left to that one. */
  private readonly leftToOthersUntilMs = new Map<ObjectOrGroup, number>();
  /** Cursors that are not in State yet. They are kept so that an outage of State causes no duplicates. */
  private readonly unsaved = new Map<ObjectOrGroup, Cursor>();
  private readonly refreshedMs = new Map<ObjectOrGroup, number>();

  /** `refreshMs` is how often a firing report must be sent again, or the sink forgets it. */
  constructor(
    private readonly sink: SinkSettings,
    private readonly deps: BacklogDeps,
    private readonly refreshMs = Infinity,
  ) {
    this.startedMs = deps.now();
    this.takeoverDelayMs = TAKEOVER_DELAY_MS + sink.timeoutMs;
  }

  raised(object: ObjectOrGroup): void {
    this.writtenHere.add(object);
  }

  dueMs(object: ObjectOrGroup): number {
    if (this.unsaved.has(object)) return 0;
    const { state } = this.deps.ledgerOf(object);
    const cursor = notificationLog.cursorOf(state, this.sink, object);
    if (cursor && nextIndexedEntry(state.noticeEntries, cursor.entry) !== undefined) {
      if (this.writtenHere.has(object)) return 0;
      return this.deps.owns(object) ? (this.leftToOthersUntilMs.get(object) ?? 0) : Infinity;
    }
    this.writtenHere.delete(object);
    const known = notificationLog.lastNotifiedIn(cursor);
    const dues = [...state.reports.values()].map((open) => this.duesOf(object, known, open));
    return Math.min(...dues.flatMap(({ reminderMs, refreshMs }) => [reminderMs, refreshMs]));
  }

  async open(object: ObjectOrGroup, most: number): Promise<Batch> {
    await this.save(object);
    const ledger = this.deps.ledgerOf(object);
    await ledger.catchUp();
    await this.claimRepeats(object);
    const cursor = notificationLog.cursorOf(ledger.state, this.sink, object) ?? { entry: ledger.state.entries };

    const notices: Notice[] = [];
    const sent: PendingNotification[] = [];
    let known = notificationLog.lastNotifiedIn(cursor);
    const add = (pending: PendingNotification) => {
      notices.push(noticeOf(object, known, pending));
      sent.push(pending);
      known = notificationLog.afterNotifying(known, pending, 'delivered', this.deps.now());
    };

    let through = cursor.entry;
    const next = () => nextIndexedEntry(ledger.state.noticeEntries, through);
    for (let entry = next(); entry !== undefined && sent.length < most; entry = next()) {
      const stored = await ledger.entry(entry);
      const { atMs } = stored;
      if (this.leavesToWriter(object, atMs)) break;
      const reports = notificationLog.noticesIn(stored);
      for (let fact; sent.length < most && (fact = reports.shift());) {
        if (notificationLog.needsNotification(this.sink, object, known, { fact, entry, atMs }))
          add({ fact, entry, atMs });
      }
      if (reports.length === 0) through = entry;
    }

    const isCaughtUp = next() === undefined;
    for (const open of isCaughtUp ? [...ledger.state.reports.values()] : []) {
      if (notices.length >= most || sent.some(({ fact }) => fact.kind === open.kind)) continue;
      const { reminderMs, refreshMs } = this.duesOf(object, known, open);
      const notified = notificationLog.lastNotified(known, open);
      const isUnclaimed = notified && this.deps.replica !== undefined && !this.hasClaim(object);
      if (reminderMs <= this.deps.now() && !isUnclaimed) {
        const repeat = notified?.severity && (notified.repeat ?? 0) + 1;
        add({ ...(await lastFiring(ledger, open, through)), entry: through, repeat });
      } else if (refreshMs <= this.deps.now()) notices.push(reportOf(object, firingOf(open), open.sinceMs));
    }

    const settle = (answer: SinkAnswer, atMs: number) => {
      if (notices.length > sent.length) this.refreshedMs.set(object, atMs);
      if (sent.length > 0 || through > cursor.entry) {
        this.unsaved.set(object, notificationLog.cursorAfter(cursor, through, sent, answer, atMs));
      }
      return this.save(object);
    };
    return { object, notices, settle };
  }

  private hasClaim(object: ObjectOrGroup): boolean {
    const claim = notificationLog.repeatClaimOf(this.deps.ledgerOf(object).state, this.sink);
    return claim !== undefined && claim.by === this.deps.replica;
  }

  /** Without a hub every replica owns every object. Of those that find a repeat due, the first to say so sends it. */
  private async claimRepeats(object: ObjectOrGroup): Promise<void> {
    const { sink, deps } = this;
    const { replica } = deps;
    if (replica === undefined || sink.repeatMs === Infinity) return;
    await deps.ledgerOf(object).append((state) => {
      const atMs = deps.now();
      const known = notificationLog.lastNotifiedIn(notificationLog.cursorOf(state, sink, object));
      const isDue = (open: OpenReport) =>
        notificationLog.lastNotified(known, open) && this.duesOf(object, known, open).reminderMs <= atMs;
      if (this.hasClaim(object) || ![...state.reports.values()].some(isDue)) return undefined;
      return { atMs, facts: [notificationLog.repeatClaimFact(state, sink, replica, atMs + this.takeoverDelayMs)] };
    });
  }

  private duesOf(object: ObjectOrGroup, known: LastNotifiedByKind, open: OpenReport) {
    const mutedMs = notificationLog.mutedUntilMs(this.deps.ledgerOf(object).state, object);
    const reminderMs = notificationLog.reminderDueMs(this.sink, object, known, open);
    const notified = notificationLog.lastNotified(known, open);
    const freshMs = notified?.severity ? Math.max(notified.toldMs, this.refreshedMs.get(object) ?? 0) : Infinity;
    const claim = notified && notificationLog.repeatClaimOf(this.deps.ledgerOf(object).state, this.sink);
    // The owner may not know of the report before its next check, so the others step in when it is late.
    const lagMs = this.deps.owns(object) ? 0 : notified ? this.takeoverDelayMs + object.tickMs : Infinity;
    return {
      reminderMs: Math.max(
        Math.max(reminderMs, mutedMs) + lagMs,
        claim && claim.by !== this.deps.replica ? claim.untilMs : 0,
      ),
      refreshMs: Math.max(freshMs + this.refreshMs, mutedMs),
    };
  }

  private leavesToWriter(object: ObjectOrGroup, writtenMs: number): boolean {
    const untilMs = writtenMs + this.takeoverDelayMs;
    const leaves = !this.writtenHere.has(object) && writtenMs >= this.startedMs && this.deps.now() < untilMs;
    if (leaves) this.leftToOthersUntilMs.set(object, untilMs);
    else this.leftToOthersUntilMs.delete(object);
    return leaves;
  }

  /**
   * Writes even over a cursor that another replica has moved further. This one's firing may have reached the sink
   * after that one's resolution, and going back sends the resolution again.
   */
  private async save(object: ObjectOrGroup): Promise<void> {
    const cursor = this.unsaved.get(object);
    if (!cursor) return;
    const facts = [notificationLog.cursorFact(this.sink, cursor)];
    await this.deps.ledgerOf(object).append(() => ({ atMs: this.deps.now(), facts }));
    this.unsaved.delete(object);
  }
}

function noticeOf(
  object: ObjectOrGroup,
  known: LastNotifiedByKind,
  { fact, atMs, repeat }: PendingNotification,
): Notice {
  const previous = notificationLog.lastNotified(known, fact)?.severity;
  return {
    ...reportOf(object, fact, atMs),
    ...(repeat && { repeat }),
    ...(previous && previous !== fact.severity && { previousSeverity: previous }),
  };
}

const firingOf = (open: OpenReport): ReportFact => ({ ...open, type: 'report', state: 'firing', files: [] });

/** For a report that the entry index no longer reaches. The state has everything but its files. */
async function lastFiring(
  ledger: PersistentLedger,
  open: OpenReport,
  through: number,
): Promise<Omit<PendingNotification, 'entry'>> {
  for (const entry of ledger.state.noticeEntries.filter((each) => each <= through).reverse()) {
    const { facts, atMs } = await ledger.entry(entry);
    const fact = facts.filter((each) => each.type === 'report').findLast(({ kind }) => kind === open.kind);
    if (fact) return { fact: { ...fact, message: open.message, cause: open.cause }, atMs };
  }
  return { fact: firingOf(open), atMs: open.sinceMs };
}
