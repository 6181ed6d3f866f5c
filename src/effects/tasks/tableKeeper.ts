import type { Fact, Loaded, PendingSteps } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import { LoadError, TableMovedError, type TableHead, type TableInspection } from '../../core/model/loads.js';
import { refuseImpliedModeChange } from '../../core/policy/loadOrder.js';
import { adviseOnRebuild, appIdOf, backlogOf, refuseOtherLedger } from '../../core/policy/rebuild.js';
import { RebuildRefusedError } from '../../core/policy/rebuildChanges.js';
import { readRuns } from '../readRuns.js';
import { recordLoad } from './recordLoad.js';
import type { TableDeps } from './tableDeps.js';
import { TableRewriter, type RebuildOptions, type Ruled } from './tableRewriter.js';
import { TableWatcher } from './tableWatcher.js';

const MAX_TRIES = 5;

/** Keeps an object's table where the ledger left it, and builds it again when it is not. */
export class TableKeeper {
  private readonly watcher: TableWatcher;
  private isSuspect = false;
  private hasLeftBacklog = false;
  /** A failed rebuild reads everything, so it is not repeated until the ledger has a new run or load. */
  private refusal?: { basis: string; error: LoadError };

  /** `takesBacklog`: load the runs from before `LoadTable` even into a table that another program has filled. */
  constructor(
    private readonly deps: TableDeps,
    private readonly takesBacklog = false,
  ) {
    this.watcher = new TableWatcher(deps);
  }

  /** What `settle` saw of the table, which saves the load from asking again. */
  get head(): TableHead | undefined {
    return this.watcher.head;
  }

  /** Call when a load has found the table somewhere else. */
  suspect(): void {
    this.isSuspect = true;
  }

  /** Returns the table's `txn`, on which the next load builds, or undefined if this has changed the ledger. */
  async settle(journal: Journal, hasNext: boolean): Promise<number | undefined> {
    const { object, ledger } = journal;
    const { txn, unloadedEntry, isBacklogLeft } = journal.state.loads;
    const staysLeft = isBacklogLeft === true && object.table?.mode !== 'overwrite' && !this.takesBacklog;
    const hasBacklog = unloadedEntry !== undefined && !this.hasLeftBacklog && !staysLeft;
    const probe = await this.watcher.look(journal, hasNext || this.isSuspect);
    this.isSuspect ||= probe !== 'intact';
    if (!this.isSuspect && !hasBacklog) return txn;

    const basis = JSON.stringify([txn, journal.state.lastRun, hasNext, probe]);
    if (this.refusal?.basis === basis) throw this.refusal.error;
    const [loader, appId] = [await this.deps.loader(), appIdOf(object, journal.state)];
    const found = await loader.inspect(appId, txn, this.deps.signal);
    await ledger.catchUp();
    if (journal.state.loads.txn !== txn) return undefined;
    if (found.nextLoad) await loader.complete(found.nextLoad, appId, this.deps.signal);
    if (found.nextLoad && (await recordLoad(this.deps.ledger, journal, found.nextLoad, txn))) return undefined;
    refuseOtherLedger(object, found);
    const hasMoved = found.txn !== txn || probe === 'restored';
    // The next delivery replaces whatever is there.
    if (hasMoved && hasNext && object.table?.mode === 'overwrite') return found.txn;
    if (hasMoved) {
      refuseImpliedModeChange(object, journal.state.loads);
      await this.rebuild(journal, {}).catch((error: unknown) => {
        if (!(error instanceof LoadError)) throw error;
        this.refusal = { basis, error: error instanceof RebuildRefusedError ? error : adviseOnRebuild(object, error) };
        throw this.refusal.error;
      });
    } else if (hasBacklog) await this.queueBacklog(journal, found);
    this.isSuspect = false;
    return hasMoved || hasBacklog ? undefined : txn;
  }

  /** Builds the table again from its accepted deliveries, as one commit. */
  async rebuild(journal: Journal, options: RebuildOptions): Promise<Loaded | undefined> {
    refuseImpliedModeChange(journal.object, journal.state.loads);
    if (options.isAsked) return this.rewrite(journal, (rewriter) => rewriter.rebuild(options), options.dryRun);
    // If the table moves meanwhile, the process that moved it has repaired it.
    return this.rewrite(journal, (rewriter) => rewriter.rebuild(options), false, 1).catch((error: unknown) => {
      if (!(error instanceof TableMovedError)) throw error;
      return undefined;
    });
  }

  /** Changes the rows that a ruling is about, as one commit, and then records the ruling. */
  undo(journal: Journal, ruled: Ruled): Promise<void> {
    return this.rewrite(journal, (rewriter, isRestored) => rewriter.undo(ruled, isRestored));
  }

  private async rewrite<T>(
    journal: Journal,
    attempt: (rewriter: TableRewriter, isRestored: boolean) => Promise<T>,
    dryRun = false,
    maxTries = MAX_TRIES,
  ): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        const position = await this.watcher.look(journal, true, dryRun);
        const { txn } = journal.state.loads;
        const known = await this.deps.allRuns();
        // Runs that were recovered from their manifests move it too.
        if (journal.state.loads.txn !== txn && tries < MAX_TRIES) maxTries++;
        else return await attempt(new TableRewriter(this.deps, journal, known), position === 'restored');
      } catch (error) {
        if (!(error instanceof TableMovedError) || tries >= maxTries) throw error;
      }
    }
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
