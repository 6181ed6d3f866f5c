import { loadVerdicts, reportFacts } from '../../core/freshness/reports.js';
import type { Fact, LandedFile, Loaded, PendingSteps } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import { LoadError, type TableLoader } from '../../core/model/loads.js';
import type { Logger } from '../../core/model/ports.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { adviseOn, filesWithout, isMadeUpFor } from '../../core/policy/loadOrder.js';
import { nextPending } from '../../core/policy/tasks.js';
import { pendingRun } from './pendingRun.js';

/** What is known of the oldest run that is not loaded, kept so that each check need not find it out again. */
interface Attempt {
  runId: string;
  files: readonly LandedFile[];
  leftOut: string[];
  refusal?: LoadError;
  /** The names in the runs that wait behind it, as far as the entry `through`. */
  later: { names: Set<string>; through: number };
}

interface LoadOptions {
  logger: Logger;
  signal?: AbortSignal;
  /** Leave out what cannot be read. */
  skipUnreadable?: boolean;
}

/** Loads an object's runs into its table, in order. It needs no lease: the table itself takes each run only once. */
export class LoadTask implements Task {
  readonly failure = 'load_failed';
  private current?: Attempt;

  constructor(
    private readonly ledger: PersistentLedger,
    private readonly loader: () => Promise<TableLoader>,
    private readonly options: LoadOptions,
  ) {}

  async attempt(journal: Journal): Promise<TaskProgress> {
    const pending = nextPending(journal.state, ['load']);
    if (!pending) return 'clear';
    if (this.current?.runId !== pending.runId) {
      const { files } = await pendingRun(this.ledger, pending);
      this.current = { runId: pending.runId, files, leftOut: [], later: { names: new Set(), through: pending.entry } };
    }
    const { current } = this;
    let loaded: Loaded | undefined;
    while (!loaded && current.files.length > 0) {
      if (nextPending(journal.state, ['load'])?.runId !== pending.runId) return 'advanced';
      if (current.refusal) await this.getPast(journal, current, current.refusal);
      else loaded = await this.load(journal, pending, current);
    }

    const { runId, leftOut } = current;
    const facts: Fact[] = [{ type: 'step_done', step: 'load', runId, ...(leftOut.length > 0 && { leftOut }) }];
    if (loaded) facts.push({ type: 'load', runId, ...loaded });
    await journal.recordIf((state) => {
      if (nextPending(state, ['load'])?.runId !== runId) return undefined;
      return loaded ? [...facts, ...reportFacts(state, loadVerdicts(journal.object, loaded), journal.now())] : facts;
    });
    this.current = undefined;
    return 'advanced';
  }

  private async load({ object, state }: Journal, pending: PendingSteps, current: Attempt): Promise<Loaded | undefined> {
    // A recreated ledger counts its entries from 1 again.
    const once = { appId: `landfall:${object.id.toLowerCase()}:${state.watchedSinceMs ?? 0}`, version: pending.entry };
    try {
      return await (await this.loader()).load({ files: current.files, once, signal: this.options.signal });
    } catch (error) {
      if (!(error instanceof LoadError)) throw error;
      // Another process may have got past this run meanwhile.
      await this.ledger.catchUp();
      current.refusal = error;
      return undefined;
    }
  }

  /** Leaves out a refused file if a later run replaces it, or a person asks. */
  private async getPast({ object, state }: Journal, current: Attempt, refusal: LoadError): Promise<void> {
    const { later } = current;
    for (const pending of state.owed.filter(({ entry, steps }) => entry > later.through && steps.includes('load'))) {
      for (const { name } of (await pendingRun(this.ledger, pending)).files) later.names.add(name);
      later.through = pending.entry;
    }
    const isAsked = this.options.skipUnreadable === true && refusal.file !== undefined;
    if (!isAsked && !isMadeUpFor(object, refusal, later.names)) throw adviseOn(object, refusal);

    const kept = filesWithout(object, current.files, refusal);
    const names = current.files.filter((file) => !kept.includes(file)).map(({ name }) => name);
    this.options.logger.warn({ object: object.id, run: current.runId }, `Left out of the table: ${refusal.message}`);
    Object.assign(current, { files: kept, leftOut: [...current.leftOut, ...names], refusal: undefined });
  }
}
