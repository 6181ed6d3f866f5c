import type { RunRecord } from '../../core/delivery/run.js';
import { loadVerdicts } from '../../core/policy/reports/reports.js';
import type { Audit } from '../../core/ledger/audits.js';
import type { Fact, Loaded, LoadFact, PendingSteps } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import {
  LoadError,
  TableMovedError,
  type RebuildRequest,
  type TableInspection,
  type TableLoader,
} from '../../core/model/loads.js';
import { auditFacts } from '../../core/policy/auditFacts.js';
import { refuseImpliedModeChange } from '../../core/policy/loadOrder.js';
import { manifestFolder } from '../../core/policy/manifest.js';
import { withVerdicts } from '../../core/policy/quarantine.js';
import {
  adviseOnRebuild,
  appIdOf,
  backlogOf,
  deliveriesOf,
  historyAfterRebuild,
  refuseOtherLedger,
  rowsAfterRebuild,
  rowsToKeep,
  withCopies,
} from '../../core/policy/rebuild.js';
import { isFolderOf } from '../../core/policy/tableFolder.js';
import { HOUR_MS } from '../../core/util/time.js';
import type { TableProbe } from '../probeTable.js';
import { readRuns } from '../readRuns.js';
import { recordLoad } from './recordLoad.js';

export interface TableDeps {
  ledger: PersistentLedger;
  loader: () => Promise<TableLoader>;
  probe: (table: string, loadedVersion: number) => Promise<TableProbe>;
  /** All runs, once the ledger agrees with the manifests. */
  allRuns: () => Promise<RunRecord[]>;
  /** Must succeed before anything is written to bronze. */
  ready?: () => Promise<void>;
  signal?: AbortSignal;
}

export interface RebuildOptions extends Pick<RebuildRequest, 'dryRun' | 'onProgress'> {
  /** A person asked for it, so it replaces every row, and takes the runs that have only landed. */
  isAsked?: boolean;
  skipUnreadable?: boolean;
  /** Rulings that are recorded with the rebuild, and only if it succeeds. */
  changed?: (records: readonly RunRecord[]) => Audit[];
}

const MAX_REBUILD_TRIES = 5;

/** Keeps an object's table where the ledger left it, and builds it again when it is not. */
export class TableKeeper {
  private probedMs = -Infinity;
  private isSuspect = false;
  private hasLeftBacklog = false;
  /** A failed rebuild reads everything, so it is not repeated until the ledger has a new run or load. */
  private refusal?: { basis: string; error: LoadError };

  /** `takesBacklog`: load the runs from before `LoadTable` even into a table that another program has filled. */
  constructor(
    private readonly deps: TableDeps,
    private readonly takesBacklog = false,
  ) {}

  /** Call when a load has found the table somewhere else. */
  suspect(): void {
    this.isSuspect = true;
  }

  /** Returns the table's `txn`, on which the next load builds, or undefined if this has changed the ledger. */
  async settle(journal: Journal, hasNext: boolean): Promise<number | undefined> {
    const { object, ledger } = journal;
    const { txn, unloadedEntry } = journal.state.loads;
    const hasBacklog = unloadedEntry !== undefined && !this.hasLeftBacklog;
    const probe = await this.probe(journal, hasNext || this.isSuspect);
    this.isSuspect ||= probe !== 'intact';
    if (!this.isSuspect && !hasBacklog) return txn;

    const basis = JSON.stringify([txn, journal.state.lastRun, hasNext]);
    if (this.refusal?.basis === basis) throw this.refusal.error;
    const found = await (await this.deps.loader()).inspect(appIdOf(object, journal.state), txn, this.deps.signal);
    await ledger.catchUp();
    if (journal.state.loads.txn !== txn) return undefined;
    if (found.nextLoad && (await recordLoad(journal, found.nextLoad, txn))) return undefined;
    refuseOtherLedger(object, found);
    const hasMoved = found.txn !== txn || probe === 'restored';
    // The next delivery replaces whatever is there.
    if (hasMoved && hasNext && object.table?.mode === 'overwrite') return found.txn;
    if (hasMoved) {
      refuseImpliedModeChange(object, journal.state.loads);
      await this.rebuild(journal, {}).catch((error: unknown) => {
        if (!(error instanceof LoadError)) throw error;
        this.refusal = { basis, error: adviseOnRebuild(object, error) };
        throw this.refusal.error;
      });
    } else if (hasBacklog) await this.queueBacklog(journal, found);
    this.isSuspect = false;
    return hasMoved || hasBacklog ? undefined : txn;
  }

  /** Builds the table again from its accepted deliveries, as one commit. */
  async rebuild(journal: Journal, options: RebuildOptions): Promise<Loaded | undefined> {
    refuseImpliedModeChange(journal.object, journal.state.loads);
    for (let tries = 1; ; tries++) {
      try {
        return await this.rebuildOnce(journal, options);
      } catch (error) {
        if (!(error instanceof TableMovedError) || tries === MAX_REBUILD_TRIES) throw error;
        // The process that moved it has repaired it.
        if (!options.isAsked && !options.changed) return undefined;
      }
    }
  }

  private async rebuildOnce(journal: Journal, options: RebuildOptions): Promise<Loaded | undefined> {
    const { object, ledger } = journal;
    const { isAsked, dryRun, onProgress } = options;
    const known = await this.deps.allRuns();
    const changed = new Map(options.changed?.(known).map((audit) => [audit.runId, audit]));
    const withChanges = () => known.map((record) => ({ ...record, audit: changed.get(record.run.id) ?? record.audit }));
    const { txn: after } = journal.state.loads;
    const appId = appIdOf(object, journal.state);
    const loader = await this.deps.loader();
    const found = await loader.inspect(appId, after, this.deps.signal);
    // Its load would otherwise be in the table twice or not at all, depending on when the ledger records it.
    if (!dryRun && found.nextLoad && (await recordLoad(journal, found.nextLoad, after)))
      throw new TableMovedError('a load was recorded');
    if (!isAsked) refuseOtherLedger(object, found);
    const keeps = isAsked ? 'none' : rowsToKeep(object, found);
    // A table that is ahead of the ledger has loaded the runs that the ledger lost.
    const rebuilt = isAsked ? 'all' : found.txn > after ? 'recovered' : 'loaded';
    const deliveries = () => deliveriesOf(object, withChanges(), rebuilt);
    if (isAsked && known.length === 0)
      throw new LoadError(`There is no manifest in ${manifestFolder(object)} to rebuild the table from.`);

    const once = { appId, after: found.txn, version: Math.max(after, found.txn, journal.state.entries) + 1 };
    const onUnreadable: RebuildRequest['onUnreadable'] = ({ runId, files }, { message }) => {
      const audit = changed.get(runId) ?? known.find(({ run }) => run.id === runId)?.audit;
      const verdict = { verdict: 'rejected', names: files.map(({ name }) => name), evidence: [{ message }] } as const;
      if (audit) changed.set(runId, withVerdicts(audit, [verdict]));
    };
    const beforeCommit = async () => {
      await ledger.catchUp();
      if (journal.state.loads.txn !== after) throw new TableMovedError('another process has loaded the table');
    };
    const { signal } = this.deps;
    const request = {
      once,
      keeps,
      dryRun,
      onProgress,
      beforeCommit,
      signal,
      ...(options.skipUnreadable && { onUnreadable }),
    };
    const { loaded, txn, replaced, lastColumns, runRows } = await loader.rebuild({
      ...request,
      deliveries: withCopies(deliveries(), known),
    });
    if (dryRun) return loaded;

    const [records, inTable] = [withChanges(), deliveries()];
    const entry = inTable.reduce((newest, [file]) => Math.max(newest, file?.record.entry ?? 0), 0);
    const last = records.find((record) => record.entry === entry);
    const isRecorded = await journal.recordIf((state) => {
      if (state.loads.txn !== after) return undefined;
      const situation = { object, state, nowMs: journal.now() };
      const history = historyAfterRebuild(situation, inTable, lastColumns);

      const load: LoadFact = {
        type: 'load',
        ...loaded,
        ...history,
        runId: last?.run.id ?? '',
        txn,
        appId,
        entry,
        replaced,
        rebuilt,
        runRows: rowsAfterRebuild(runRows, [...changed.values()]),
      };
      return [load, ...auditFacts(situation, [...changed.values()], loadVerdicts(object, load))];
    });
    if (!isRecorded) throw new TableMovedError('another process has loaded the table');
    return loaded;
  }

  /** Looks before each load, and otherwise as often as the source is listed. */
  private async probe({ object, state, now }: Journal, isNeeded: boolean): Promise<TableProbe> {
    const { last, txn } = state.loads;
    const isDue = isNeeded || now() - this.probedMs >= Math.min(object.reconcileMs, HOUR_MS);
    if (!last || txn === 0 || !isDue) return 'intact';
    const probe = isFolderOf(object.table, last.table) ? await this.deps.probe(last.table, last.version) : 'moved';
    this.probedMs = now();
    return probe;
  }

  /** Rows that another program wrote are probably that same history, loaded by a notebook. */
  private async queueBacklog(journal: Journal, { hasForeignRows }: TableInspection): Promise<void> {
    const { object } = journal;
    const { unloadedEntry } = journal.state.loads;
    if (hasForeignRows && object.table?.mode !== 'overwrite' && !this.takesBacklog) {
      this.hasLeftBacklog = true;
      return;
    }
    const backlog = backlogOf(object, journal.state, await readRuns(this.deps.ledger, unloadedEntry));
    await journal.recordIf(({ loads, audits }) => {
      if (loads.unloadedEntry !== unloadedEntry) return undefined;
      const owed = backlog.map(({ entry, run }): PendingSteps => ({ entry, runId: run.id, steps: ['load'] }));
      // The state drops an audit when its run has nothing pending, and the load needs its verdicts.
      const dropped = backlog.filter(({ audit }) => audit.revision > 0 && !audits.has(audit.runId));
      return [{ type: 'owed', owed }, ...dropped.map(({ audit }): Fact => ({ type: 'audit', audit }))];
    });
  }
}
