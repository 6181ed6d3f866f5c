import { isDeepStrictEqual } from 'node:util';
import { loadVerdicts } from '../../core/freshness/reports.js';
import type { Audit, FileVerdict } from '../../core/ledger/audits.js';
import type { Fact, LandedFile, PendingSteps } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { ObjectState } from '../../core/ledger/state.js';
import { LoadError, QuarantineError, type LoadResult, type TableLoader } from '../../core/model/loads.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { auditFacts } from '../../core/policy/auditFacts.js';
import { DeliveryAuditor } from '../../core/policy/auditor.js';
import { adviseOn, afterFailure, isCorrectedBy, nextLoad, type NextLoad } from '../../core/policy/loadOrder.js';
import * as quarantine from '../../core/policy/quarantine.js';
import { committedRun, type CommittedRun } from '../committedRun.js';
import { publishAudits, type Manifests } from '../publishAudits.js';
import { laterFiles } from './laterFiles.js';

interface LoadDeps {
  loader: () => Promise<TableLoader>;
  manifests: Manifests;
  signal?: AbortSignal;
  /** Leave out what cannot be read. */
  skipUnreadable?: boolean;
}

const isLoading = ({ steps }: PendingSteps) => steps.includes('load');

/** Checks an object's runs and loads them, in order. It needs no lease: the table itself takes each load only once. */
export class LoadTask implements Task {
  readonly failure = 'load_failed';
  /** The runs that this process could not load, so that each check need not read them again. */
  private readonly tried = new Set<string>();
  /** The names in the runs that wait behind a failed one, as far as the entry `through`. */
  private waiting?: { behind: string; names: Set<string>; through: number };

  private hasPublished = false;

  constructor(private readonly deps: LoadDeps) {}

  async attempt(journal: Journal): Promise<TaskProgress> {
    const { object } = journal;
    await publishAudits(journal, this.deps.manifests, !this.hasPublished);
    this.hasPublished = true;
    for (const runId of this.tried) if (!journal.state.audits.has(runId)) this.tried.delete(runId);
    const next = nextLoad(object, journal.state, this.tried);
    const [failed] = quarantine.auditsWith(journal.state.audits, 'failed');
    if (next) await this.load(journal, next);
    else if (failed) await this.getPast(journal, failed);
    else return 'clear';
    // The report of a failure stays open until no run has one.
    return quarantine.auditsWith(journal.state.audits, 'failed').length > 0 ? 'partly' : 'advanced';
  }

  private async load(journal: Journal, { pending, names }: NextLoad): Promise<void> {
    const { object, ledger } = journal;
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
    const later = files[0] ? await laterFiles(ledger, committed, files[0]) : [];
    // Each file has other files after it, so each is loaded alone.
    if (later.some((file) => run.files.includes(file))) files = files.slice(0, 1);
    const laterNames = new Set(later.map(({ name }) => name));
    const corrected = files.filter(({ name }) => isCorrectedBy(object, { names: [name] }, laterNames));
    if (corrected.length > 0) {
      const verdicts = corrected.map(({ name }): FileVerdict => ({
        verdict: 'superseded',
        names: [name],
        evidence: [],
      }));
      await change(() => [quarantine.withVerdicts(audit, verdicts)]);
      return;
    }

    try {
      await this.recordLoad(journal, await this.write(journal, committed, { files, later, audit, after }), after);
    } catch (error) {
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

  private async write(
    { object, state, now }: Journal,
    { run, entry }: CommittedRun,
    { files, later, audit, after }: { files: LandedFile[]; later: LandedFile[]; audit: Audit; after: number },
  ): Promise<LoadResult> {
    // A recreated ledger counts its entries from 1 again.
    const appId = `landfall:${object.id.toLowerCase()}:${state.watchedSinceMs ?? 0}`;
    const once = { appId, after, version: Math.max(entry, after + 1) };
    const approved = quarantine.approvedIn(audit);
    const auditor = new DeliveryAuditor({
      object,
      loads: state.loads,
      run,
      files,
      approved,
      isLate: later.length > 0,
      nowMs: now(),
    });
    const loader = await this.deps.loader();
    return loader.load({ files, later, deliveredMs: run.startedMs, once, auditor, signal: this.deps.signal });
  }

  /** The result may be that of another load, which a process committed to the table and did not get to record. */
  private async recordLoad(
    journal: Journal,
    { loaded, txn, record, firstFile }: LoadResult,
    after: number,
  ): Promise<void> {
    const { object, ledger } = journal;
    const find = () =>
      ledger.state.owed.find((each) => isLoading(each) && (record ? each.runId === record.runId : each.entry === txn));
    if (!find()) await ledger.catchUp();
    if (ledger.state.loads.txn !== after) return;
    const pending = find();
    const { run, entry } = pending ? await committedRun(ledger, pending) : { run: undefined, entry: 0 };
    if (!run || (firstFile !== undefined && !run.files.some(({ destination }) => destination === firstFile))) {
      throw new LoadError(
        `Tables/${loaded.table} has load ${txn}, which the ledger does not know. Was State reset or restored? ` +
          'Move the table away, or set another TableName.',
      );
    }
    await journal.recordIf((state) => {
      if (state.loads.txn !== after) return undefined;
      const audit = quarantine.auditOf(state, run, entry);
      const audits = [
        ...quarantine.supersededBy({ object, state }, entry),
        quarantine.afterLoad(audit, record?.names ?? audit.remaining),
      ];
      const facts = auditFacts({ object, state, nowMs: journal.now() }, audits, loadVerdicts(object, loaded));
      const load: Fact = { type: 'load', ...loaded, ...record, runId: run.id, txn, entry };
      return [load, ...facts];
    });
  }

  /** Leaves out the files that failed if later ones replace them, or a person asks. Otherwise it throws their error. */
  private async getPast(journal: Journal, audit: Audit): Promise<void> {
    const { object, ledger } = journal;
    const failed = audit.verdicts.find(({ verdict }) => verdict === 'failed');
    if (!failed) return;
    if (this.waiting?.behind !== audit.runId)
      this.waiting = { behind: audit.runId, names: new Set(), through: audit.entry };
    const { waiting } = this;
    for (const pending of ledger.state.owed.filter((each) => each.entry > waiting.through && isLoading(each))) {
      for (const { name } of (await committedRun(ledger, pending)).run.files) waiting.names.add(name);
      waiting.through = pending.entry;
    }
    const isCorrected = !failed.isGeneral && isCorrectedBy(object, failed, waiting.names);
    if (!isCorrected && (failed.isGeneral || !this.deps.skipUnreadable)) throw adviseOn(object, failed);
    const { names, evidence } = failed;
    const leftOut = quarantine.withVerdicts(audit, [
      { verdict: isCorrected ? 'superseded' : 'rejected', names, evidence },
    ]);
    await this.record(journal, ({ audits }) => (audits.get(audit.runId)?.revision === audit.revision ? [leftOut] : []));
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
