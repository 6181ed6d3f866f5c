import { acceptedFiles, isFirstLoadedBy, type RunRecord } from '../../core/delivery/run.js';
import type { Audit } from '../../core/ledger/audits.js';
import type { Fact, Loaded } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import { LoadError, TableMovedError, type RebuildChanges, type RebuildRequest } from '../../core/model/loads.js';
import { auditFacts } from '../../core/policy/auditFacts.js';
import { hadIn } from '../../core/policy/baseline.js';
import { manifestFolder } from '../../core/policy/manifest.js';
import { withVerdicts } from '../../core/policy/quarantine.js';
import {
  appIdOf,
  deliveriesOf,
  ownRowsTest,
  refuseOtherLedger,
  rowsAfterRebuild,
  withCopies,
  type Delivered,
} from '../../core/policy/rebuild.js';
import { describeRebuild, refuseLosses, withRebuildAdvice } from '../../core/policy/rebuildChanges.js';
import { storedSettings, TableWrites, withAudits } from '../../core/policy/tableWrites.js';
import { UndoPlanner } from '../../core/policy/undo.js';
import { recordLoad } from './recordLoad.js';
import { recordRewrite, type Rewrite } from './recordRewrite.js';
import type { TableDeps } from './tableDeps.js';

/** The audits of a ruling, which are recorded only once the table has followed it. */
export type Ruled = (records: readonly RunRecord[]) => Audit[];

export interface RebuildOptions extends Pick<RebuildRequest, 'dryRun' | 'onProgress'> {
  /** A person asked for it, so it replaces every row, reads with today's settings, and takes the runs that have only landed. */
  isAsked?: boolean;
  skipUnreadable?: boolean;
  /** Go on even if another program's work, or a loaded delivery, is lost. */
  force?: boolean;
  /** Called with what will change, before the commit. */
  onPlanned?: (description: string, changes: RebuildChanges) => void;
  ruled?: Ruled;
}

/** One attempt at a commit that changes rows which are loaded already. It throws a `TableMovedError` to start again. */
export class TableRewriter {
  private readonly after: number;

  constructor(
    private readonly deps: TableDeps,
    private readonly journal: Journal,
    /** All runs, as of the ledger's present `txn`. */
    private readonly known: readonly RunRecord[],
  ) {
    this.after = journal.state.loads.txn;
  }

  /** Applies a ruling. Only a table that is not where the ledger left it is rebuilt for that. */
  async undo(ruled: Ruled, isRestored: boolean): Promise<void> {
    const { journal, known, after } = this;
    const { object } = journal;
    const { loader, found, once } = await this.inspect();
    refuseOtherLedger(object, found);
    if (found.txn !== after || isRestored) {
      await this.rebuild({ ruled });
      return;
    }
    const audits = ruled(known);
    const plan = object.table && new UndoPlanner(object, object.table, known, withAudits(known, audits)).plan();
    if (!plan) {
      const runRows = rowsAfterRebuild([], audits, deliveriesOf(object, withAudits(known, audits), 'loaded'));
      const noted: Fact[] = runRows.length > 0 ? [{ type: 'run_rows', runRows }] : [];
      const isRecorded = await journal.recordIf((state) =>
        state.loads.txn === after
          ? [...noted, ...auditFacts({ object, state, nowMs: journal.now() }, audits)]
          : undefined,
      );
      if (!isRecorded) throw new TableMovedError('another process has loaded the table');
      return;
    }
    const result = await loader.undo({
      plan,
      audits,
      once,
      beforeCommit: () => this.requireUnmoved(),
      signal: this.deps.signal,
    });
    const { undo = { audits, writes: [], runRows: [] } } = result;
    // Another process may have found the commit, and recorded it first.
    if (!(await recordRewrite(journal, known, result, undo, after)) && journal.state.loads.txn < result.txn)
      throw new TableMovedError('another process has loaded the table');
    await this.deps.deleteFiles(
      result.loaded.table,
      undo.writes.flatMap(({ write }) => write.obsoleteFiles ?? []),
    );
  }

  /** Builds the table again from its accepted deliveries, as one commit. */
  async rebuild(options: RebuildOptions): Promise<Loaded> {
    const { journal, known, after } = this;
    const { object } = journal;
    const { isAsked = false, dryRun, skipUnreadable, onProgress } = options;
    const { loader, found, once } = await this.inspect(dryRun);
    if (!isAsked) refuseOtherLedger(object, found);
    if (isAsked && known.length === 0)
      throw new LoadError(`There is no manifest in ${manifestFolder(object)} to rebuild the table from.`);
    const changed = new Map(options.ruled?.(known).map((audit) => [audit.runId, audit]));
    // A table that is ahead of the ledger has loaded the runs that the ledger lost.
    const rebuilt = isAsked ? 'all' : found.txn > after ? 'recovered' : 'loaded';
    const writes = new TableWrites(known);
    const asRecorded = ({ record, name }: Delivered) => (isAsked ? undefined : writes.settingsOf(record, name).read);

    const onUnreadable: RebuildRequest['onUnreadable'] = ({ runId, files }, { message }) => {
      const audit = changed.get(runId) ?? known.find(({ run }) => run.id === runId)?.audit;
      const verdict = { verdict: 'rejected', names: files.map(({ name }) => name), evidence: [{ message }] } as const;
      if (audit) changed.set(runId, withVerdicts(audit, [verdict]));
    };
    const beforeCommit = async (changes: RebuildChanges) => {
      if (!options.force && !dryRun) refuseLosses(object, changes, isAsked, skipUnreadable ? ' --skip-unreadable' : '');
      options.onPlanned?.(describeRebuild(object, changes), changes);
      await this.requireUnmoved();
    };
    const deliveries = deliveriesOf(object, withAudits(known, [...changed.values()]), rebuilt);
    const request: RebuildRequest = {
      deliveries: withCopies(deliveries, known, asRecorded),
      once,
      isOwn: ownRowsTest(known),
      hasHad: isAsked ? hadIn(journal.state.loads.baseline) : undefined,
      keepsForeignRows: !isAsked && object.table?.mode !== 'overwrite',
      replacedFiles: writes.replacedFiles.map(({ path }) => path),
      hasForeignChanges: journal.state.loads.checked?.hasForeignChanges === true,
      dryRun,
      onProgress,
      beforeCommit,
      signal: this.deps.signal,
      ...(skipUnreadable && { onUnreadable }),
    };
    const result = await loader.rebuild(request).catch((error: unknown) => {
      throw error instanceof LoadError ? withRebuildAdvice(object, error) : error;
    });
    if (dryRun) return result.loaded;

    const audits = [...changed.values()];
    const newest = withAudits(known, audits).findLast(
      (record) => record.audit.load !== undefined || acceptedFiles(record, isFirstLoadedBy(record, rebuilt)).length > 0,
    );
    // Its manifest must not go back to saying that its files wait for a load.
    if (newest && isFirstLoadedBy(newest, rebuilt)) audits.push({ ...newest.audit, remaining: [] });
    const read = isAsked && object.table ? storedSettings(object.table.read) : undefined;
    const write = result.write && { ...result.write, read, required: result.lastColumns };
    const rewrite: Rewrite = {
      audits,
      writes: newest && write ? [{ runId: newest.run.id, write }] : [],
      runRows: result.runRows ?? [],
      rebuilt,
    };
    if (!(await recordRewrite(journal, known, result, rewrite, after)))
      throw new TableMovedError('another process has loaded the table');
    await this.deps.deleteFiles(result.loaded.table, [
      ...request.replacedFiles,
      ...writes.sinceRebuild.flatMap(({ rejectedFiles = [] }) => rejectedFiles),
      ...new Set(writes.sinceRebuild.flatMap(({ badRows = [] }) => badRows.flatMap(({ paths }) => paths))),
    ]);
    return result.loaded;
  }

  private async inspect(dryRun = false) {
    const { journal, after } = this;
    const appId = appIdOf(journal.object, journal.state);
    const loader = await this.deps.loader();
    const found = await loader.inspect(appId, after, this.deps.signal);
    if (!dryRun && found.nextLoad) await loader.complete(found.nextLoad, appId, this.deps.signal);
    // Its load would otherwise be in the table twice or not at all, depending on when the ledger records it.
    if (!dryRun && found.nextLoad && (await recordLoad(this.deps.ledger, journal, found.nextLoad, after)))
      throw new TableMovedError('a load was recorded');
    const once = { appId, after: found.txn, version: Math.max(after, found.txn, journal.state.entries) + 1 };
    return { loader, found, once };
  }

  private async requireUnmoved(): Promise<void> {
    await this.journal.ledger.catchUp();
    if (this.journal.state.loads.txn !== this.after) throw new TableMovedError('another process has loaded the table');
  }
}
