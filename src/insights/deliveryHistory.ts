import { hasVerdict, isAllLeftOut, isUndecided, type Audit } from '../core/ledger/audits.js';
import {
  isMissingKind,
  type CommitStep,
  type Entry,
  type Fact,
  type Job,
  type LoadFact,
  type OperationFact,
  type ReportFact,
} from '../core/ledger/facts.js';
import { reportKey, notificationsIn } from '../core/ledger/notificationLog.js';
import { RunHistory, type RunRecord } from '../core/ledger/runHistory.js';

export type DeliveryFact = Extract<Fact, { type: 'commit' | 'skip' | 'hold' }>;

export const isDeliveryFact = (fact: Fact): fact is DeliveryFact =>
  fact.type === 'commit' || fact.type === 'skip' || fact.type === 'hold';

export type Timed<T> = T & { atMs: number };

type Notification = ReturnType<typeof notificationsIn>[number];

function runIdOf(fact: Fact): string | undefined {
  if (fact.type === 'commit') return fact.run.id;
  if (fact.type === 'audit') return fact.audit.runId;
  if (fact.type === 'job') return fact.job?.runId;
  return 'runId' in fact ? fact.runId : undefined;
}

/** The entry without its lists of files, which is all that the history of an earlier delivery needs of it. */
export function withoutFiles({ atMs, facts }: Entry): Entry {
  const slim = facts.flatMap((fact): Fact[] => {
    if (fact.type === 'commit') return [{ ...fact, run: { ...fact.run, files: [] }, strays: [] }];
    if (fact.type === 'skip' || fact.type === 'hold' || fact.type === 'report') return [{ ...fact, files: [] }];
    if (fact.type === 'load') return [{ ...fact, baseline: undefined, digests: undefined, versions: undefined }];
    return ['audit', 'step_done', 'owed', 'job', 'cursor', 'operation'].includes(fact.type) ? [fact] : [];
  });
  return { atMs, facts: slim };
}

/** What has become of the delivery in one ledger entry. Give it the later entries in order. */
export class DeliveryHistory {
  readonly atMs: number;
  /** One check can skip some files and hold others. */
  readonly facts: DeliveryFact[];
  readonly loads: Timed<LoadFact>[] = [];
  readonly jobs: Timed<Job>[] = [];
  readonly doneMs = new Map<CommitStep, number>();
  readonly reports: Timed<ReportFact>[] = [];
  readonly notifications: Notification[] = [];
  readonly operations: Timed<OperationFact>[] = [];
  /** Each verdict that it has had. An approval keeps the evidence, but a load after new settings drops it. */
  readonly audits: Timed<Audit>[] = [];
  /** The rebuild that loaded it, if it was approved after it had been rejected. */
  rebuild?: LoadFact;
  private readonly runs = new RunHistory();
  private readonly runId?: string;
  private readonly openReports = new Set<string>();
  private pending: readonly CommitStep[];
  private isLatest = true;

  constructor(
    readonly entry: number,
    first: Entry,
  ) {
    this.atMs = first.atMs;
    this.facts = first.facts.filter(isDeliveryFact);
    const run = this.facts.find((fact) => fact.type === 'commit')?.run;
    this.runId = run?.id;
    this.pending = run?.steps ?? [];
    this.add(first, entry);
  }

  /** Unset for a skip or a hold. */
  get record(): RunRecord | undefined {
    return this.runs.records[0];
  }

  get pendingSteps(): readonly CommitStep[] {
    const { record } = this;
    return record && isAllLeftOut(record.audit) ? [] : this.pending;
  }

  /** Whether later entries are still likely to be about it. */
  get isOpen(): boolean {
    return (
      this.pendingSteps.length + this.openReports.size > 0 || this.record?.audit.verdicts.some(isUndecided) === true
    );
  }

  add(entry: Entry, number: number): void {
    const { facts, atMs } = entry;
    if (number > this.entry && facts.some(isDeliveryFact)) this.isLatest = false;
    const isOwn = (fact: Fact) => this.runId !== undefined && runIdOf(fact) === this.runId;
    this.runs.add({ atMs, facts: facts.filter((fact) => fact.type !== 'commit' || isOwn(fact)) }, number);
    const runIds = facts.flatMap((fact) => runIdOf(fact) ?? []);
    const isAboutIt = number === this.entry || facts.some(isOwn);
    const isPutBack = facts.some((fact) => fact.type === 'audit' && isOwn(fact) && hasVerdict(fact.audit, 'approved'));
    for (const fact of facts) {
      if (fact.type === 'load' && fact.rebuilt && isPutBack) this.rebuild = fact;
      if (isOwn(fact)) this.addOwn(fact, atMs);
      else if (fact.type === 'owed')
        this.pending = [...this.pending, ...(fact.owed.find(({ runId }) => runId === this.runId)?.steps ?? [])];
      else if (fact.type === 'operation' && fact.entry === this.entry) this.operations.push({ ...fact, atMs });
      else if (fact.type === 'report' && this.concerns(fact, isAboutIt, runIds.length > 0)) {
        this.reports.push({ ...fact, atMs });
        this.openReports[fact.state === 'firing' ? 'add' : 'delete'](reportKey(fact));
      }
    }
    const isReported = (told: Notification) =>
      this.reports.some((each) => reportKey(each) === reportKey(told) && each.state === told.state);
    this.notifications.push(...notificationsIn(entry).filter(isReported));
  }

  private addOwn(fact: Fact, atMs: number): void {
    if (fact.type === 'load' && !fact.rebuilt) this.loads.push({ ...fact, atMs });
    else if (fact.type === 'audit') this.audits.push({ ...fact.audit, atMs });
    else if (fact.type === 'job' && fact.job) this.jobs.push({ ...fact.job, atMs });
    else if (fact.type === 'step_done') {
      this.doneMs.set(fact.step, atMs);
      this.pending = this.pending.filter((step) => step !== fact.step);
    }
  }

  /** A report names no run. It is this delivery's if it was written with it, or while its step was the one at work. */
  private concerns(fact: ReportFact, isAboutIt: boolean, namesRun: boolean): boolean {
    const { kind, state, hold, lateMs } = fact;
    if (state === 'resolved') return this.openReports.has(reportKey(fact)) || (this.isLatest && lateMs !== undefined);
    if (isAboutIt || namesRun) return isAboutIt;
    const steps = this.pendingSteps;
    if (kind === 'load_failed') return steps.includes('load');
    if (kind === 'handoff_failed') return steps.length > 0 && !steps.includes('load');
    if (kind === 'quarantined') return this.openReports.has(reportKey(fact));
    const isHeld = this.facts.some(({ type }) => type === 'hold');
    return (
      this.isLatest && (isHeld ? kind === 'held' || (isMissingKind(kind) && hold !== undefined) : kind === 'anomaly')
    );
  }
}
