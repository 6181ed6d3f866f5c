import { isDeepStrictEqual } from 'node:util';
import { acceptedFiles } from '../../core/delivery/run.js';
import { isUndecided, type Audit, type FileVerdict } from '../../core/ledger/audits.js';
import type { LandedFile, PendingSteps } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { FileVersion } from '../../core/model/files.js';
import { LoadError, QuarantineError, TableMovedError, type LoadResult } from '../../core/model/loads.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { auditFacts } from '../../core/policy/auditFacts.js';
import { DeliveryAuditor } from '../../core/policy/auditor.js';
import { isAboutBadRows } from '../../core/policy/badRows.js';
import {
  adviseOn,
  afterFailure,
  givingWay,
  isCorrectedBy,
  needlessFiles,
  nextLoad,
  refuseImpliedModeChange,
  tracksVersions,
  type NextLoad,
} from '../../core/policy/loadOrder.js';
import * as quarantine from '../../core/policy/quarantine.js';
import { appIdOf } from '../../core/policy/rebuild.js';
import { TableWrites } from '../../core/policy/tableWrites.js';
import { getOrMake } from '../../core/util/collections.js';
import { AuditPublisher, type Manifests } from '../auditPublisher.js';
import { committedRun, readRuns, type CommittedRun } from '../readRuns.js';
import { recordLoad } from './recordLoad.js';
import type { TableKeeper } from './tableKeeper.js';
import type { TableDeps } from './tableDeps.js';

interface LoadDeps extends TableDeps {
  keeper: TableKeeper;
  manifests: Manifests;
  /** Leave out what cannot be read. */
  skipUnreadable?: boolean;
}

type LaterFile = LandedFile & { runId: string; hasRunId: boolean };

const isLoading = ({ steps }: PendingSteps) => steps.includes('load');

/** Checks an object's runs and loads them, in order. It needs no lease: the table itself takes each load only once. */
export class LoadTask implements Task {
  readonly failure = 'load_failed';
  /** The runs that this process could not load, so that each check need not read them again. */
  private readonly tried = new Set<string>();
  /** For a run with files that cannot be read: the names in the runs after it, as far as the entry `through`. */
  private readonly waiting = new Map<string, { names: Set<string>; through: number }>();
  private readonly publisher: AuditPublisher;

  constructor(private readonly deps: LoadDeps) {
    this.publisher = new AuditPublisher(deps.manifests);
  }

  async attempt(journal: Journal): Promise<TaskProgress> {
    const { object } = journal;
    await this.deps.ready?.();
    await this.publisher.publish(journal);
    for (const byRun of [this.tried, this.waiting])
      for (const runId of byRun.keys()) if (!journal.state.audits.has(runId)) byRun.delete(runId);
    const { txn } = journal.state.loads;
    const tableTxn = await this.deps.keeper.settle(journal, nextLoad(object, journal.state, this.tried) !== undefined);
    if (tableTxn === undefined || journal.state.loads.txn !== txn) return 'partly';
    if (await this.getPastBadRows(journal)) return 'partly';
    const next = nextLoad(object, journal.state, this.tried);
    const [failed] = quarantine.auditsWith(journal.state.audits, 'failed');
    if (next) await this.load(journal, next, tableTxn);
    else if (failed) await this.getPast(journal, failed);
    else return 'clear';
    // The report of a failure stays open until no run has one.
    return quarantine.auditsWith(journal.state.audits, 'failed').length > 0 ? 'partly' : 'advanced';
  }

  reset(): void {
    this.tried.clear();
  }

  private async load(journal: Journal, { pending, names }: NextLoad, tableTxn: number): Promise<void> {
    const { object } = journal;
    const { ledger, keeper } = this.deps;
    refuseImpliedModeChange(object, journal.state.loads);
    const { txn: after } = journal.state.loads;
    const before = journal.state.audits.get(pending.runId);
    const committed = await committedRun(ledger, pending);
    const { run, entry } = committed;
    const audit = before ?? quarantine.auditOf(journal.state, run, entry);
    /** Records nothing if another process has dealt with the run meanwhile. */
    const change = (audits: (state: ObjectState) => Audit[]) =>
      this.record(journal, (state) => {
        const isAsBefore = state.audits.get(run.id)?.revision === before?.revision && state.loads.txn === after;
        return isAsBefore && state.owed.some((each) => each.runId === run.id && isLoading(each)) ? audits(state) : [];
      });

    const wanted = new Set(names ?? audit.remaining);
    let files = run.files.filter(({ name }) => wanted.has(name));
    const isIncremental = object.mode === 'incremental';
    const later = files[0] ? await this.laterFiles(committed, files[0]) : [];
    const needless = needlessFiles(object, await this.loadedVersions(journal), files, later);
    if (needless.length > 0) {
      await change(() => [quarantine.withVerdicts(audit, needless)]);
      return;
    }
    // Each delivery is a step of the history.
    if (isIncremental && object.table?.historyKey) files = files.slice(0, 1);
    else if (isIncremental && object.table?.mode === 'overwrite') files = files.slice(-1);
    // Each of these has other files after it.
    else if (
      isIncremental &&
      later.some((file) => run.files.some(({ destination }) => destination === file.destination))
    )
      files = files.slice(0, 1);

    try {
      const result = await this.write(journal, committed, { files, later, audit, tableTxn });
      if (!(await recordLoad(ledger, journal, result, after))) keeper.suspect();
    } catch (caught) {
      const error = givingWay(object, journal.state, pending, caught);
      if (error instanceof TableMovedError) {
        keeper.suspect();
        return;
      }
      if (!(error instanceof QuarantineError || error instanceof LoadError)) throw error;
      await ledger.catchUp();
      await change((state) => {
        if (error instanceof QuarantineError)
          return [quarantine.quarantined({ object, state }, committed, error.failed)];
        const failed = afterFailure(
          object,
          audit,
          files.map(({ name }) => name),
          error,
        );
        return [...quarantine.supersededBy({ object, state }, entry, ({ verdict }) => verdict === 'failed'), failed];
      });
      if (error instanceof LoadError) this.tried.add(run.id);
    }
  }

  /** The files that arrived after `first`, and are in the table already. */
  private async laterFiles({ run, entry }: CommittedRun, first: LandedFile): Promise<LaterFile[]> {
    const { ledger } = this.deps;
    if (ledger.state.loads.newestEntry < entry) return [];
    const records = await readRuns(ledger, entry);
    const writes = new TableWrites(records);
    const earlier = new Set(run.files.slice(0, run.files.indexOf(first) + 1).map(({ destination }) => destination));
    return records.slice(records.findIndex((record) => record.entry === entry)).flatMap((record) =>
      acceptedFiles(record)
        .filter(({ destination }) => record.entry !== entry || !earlier.has(destination))
        .map((file) => ({ ...file, runId: record.run.id, hasRunId: writes.hasRunId(record, file.name) })),
    );
  }

  /** The versions that a new run is compared with. Loads under another `Mode` or `PullMode` have not noted them. */
  private async loadedVersions({ object, state }: Journal): Promise<readonly FileVersion[]> {
    const { versions, txn } = state.loads;
    if (versions.length > 0 || txn === 0 || object.mode !== 'snapshot' || !tracksVersions(object)) return versions;
    return (await readRuns(this.deps.ledger)).flatMap((record) => acceptedFiles(record));
  }

  private async write(
    { object, state, now }: Journal,
    { run, entry }: CommittedRun,
    { files, later, audit, tableTxn }: { files: LandedFile[]; later: LaterFile[]; audit: Audit; tableTxn: number },
  ): Promise<LoadResult> {
    const version = Math.max(entry, state.loads.txn + 1, tableTxn + 1);
    const once = { appId: appIdOf(object, state), after: tableTxn, version };
    const auditor = new DeliveryAuditor({
      object,
      state,
      run,
      files,
      audit,
      isLate: later.length > 0,
      nowMs: now(),
    });
    const { head } = this.deps.keeper;
    const loader = await this.deps.loader(head?.table);
    // With SourceOrder, the table's own rows say which file is later.
    const overriding = object.mode === 'incremental' && object.table?.keepsSourceOrder ? [] : later;
    const origins = new Set(overriding.map(({ runId, name }) => `${runId}/${name}`));
    return loader.load({
      runId: run.id,
      files,
      isLater: origins.size > 0 ? (runId, name) => origins.has(`${runId}/${name}`) : undefined,
      later: overriding.filter(({ hasRunId }) => !hasRunId),
      deliveredMs: run.startedMs,
      once,
      auditor,
      head,
      signal: this.deps.signal,
    });
  }

  /** Throws the error of the files that failed, unless they can be left out. */
  private async getPast(journal: Journal, audit: Audit): Promise<void> {
    const failed = audit.verdicts.find(({ verdict }) => verdict === 'failed');
    if (failed && (failed.isGeneral || !(await this.leaveOut(journal, audit, failed))))
      throw adviseOn(journal.object, audit, failed);
  }

  /** Returns whether it has left out a delivery with bad rows. One that other settings may load gets its try first. */
  private async getPastBadRows(journal: Journal): Promise<boolean> {
    for (const audit of quarantine.auditsWith(journal.state.audits, 'quarantined')) {
      for (const each of audit.verdicts.filter((verdict) => isUndecided(verdict) && isAboutBadRows(verdict)))
        if (each.settings === quarantine.settingsHash(journal.object) && (await this.leaveOut(journal, audit, each)))
          return true;
    }
    return false;
  }

  /** Leaves out files that cannot be read if later ones replace them, or a person asks. Returns whether it has. */
  private async leaveOut(journal: Journal, audit: Audit, { names, evidence }: FileVerdict): Promise<boolean> {
    const { object, ledger } = journal;
    const waiting = getOrMake(this.waiting, audit.runId, () => ({ names: new Set<string>(), through: audit.entry }));
    for (const pending of ledger.state.owed.filter((each) => each.entry > waiting.through && isLoading(each))) {
      for (const { name } of (await committedRun(ledger, pending)).run.files) waiting.names.add(name);
      waiting.through = pending.entry;
    }
    const isCorrected = isCorrectedBy(object, { names }, waiting.names);
    if (!isCorrected && !this.deps.skipUnreadable) return false;
    const leftOut = quarantine.withVerdicts(audit, [
      { verdict: isCorrected ? 'superseded' : 'rejected', names, evidence },
    ]);
    await this.record(journal, ({ audits }) => (audits.get(audit.runId)?.revision === audit.revision ? [leftOut] : []));
    return true;
  }

  private async record(journal: Journal, auditsOf: (state: ObjectState) => Audit[]): Promise<void> {
    const asStored = (audit?: Audit) => JSON.parse(JSON.stringify(audit?.verdicts ?? [])) as unknown;
    await journal.recordIf((state) => {
      const changed = auditsOf(state).filter(
        (audit) => !isDeepStrictEqual(asStored(audit), asStored(state.audits.get(audit.runId))),
      );
      return changed.length > 0
        ? auditFacts({ object: journal.object, state, nowMs: journal.now() }, changed)
        : undefined;
    });
  }
}
