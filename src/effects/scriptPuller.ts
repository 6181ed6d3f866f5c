import type { ScriptResult, ScriptRun } from '../core/ledger/facts.js';
import type { Journal } from '../core/ledger/journal.js';
import type { Ledger } from '../core/ledger/ledger.js';
import type { Pull } from '../core/model/decision.js';
import type { FileVersion } from '../core/model/files.js';
import type { FileStore, Logger, Puller, PullFailure, Source } from '../core/model/ports.js';
import type { CheckOptions } from '../core/model/request.js';
import { sortFiles } from '../core/policy/order.js';
import { isScriptDue } from '../core/policy/tasks.js';
import { causeOf, describeError, LandfallError, SourceError, SupersededError } from '../core/util/errors.js';
import { listSome } from '../core/util/text.js';
import { formatTime } from '../core/util/timeText.js';
import type { Leases } from './leases.js';
import type { IngestionInput } from './scripts/protocol.js';
import { isPython } from './scripts/python/interpreter.js';
import { JAVASCRIPT_WORDING, PYTHON_WORDING } from './scripts/result.js';

/** An empty folder for one run of a script. */
export interface Output {
  directory: string;
  store: FileStore;
  remove(): Promise<void>;
}

export interface ScriptDeps {
  run(task: IngestionInput): Promise<ScriptResult>;
  makeOutput(): Promise<Output>;
  /** Plans, copies and commits the files that `read` gives. */
  pullerOf(read: (file: FileVersion, signal?: AbortSignal) => AsyncIterable<Uint8Array>): Puller;
  onPull?: (pull: Pull) => void;
  leases: Leases;
  logger: Logger;
  signal?: AbortSignal;
}

const wordingOf = ({ script }: Journal['object']) => (script && isPython(script) ? PYTHON_WORDING : JAVASCRIPT_WORDING);

/** A script's last delivery acts as its source, so that its freshness is judged like any other object's. */
export function lastDelivery(ledger: Ledger): Source {
  const list = () => Promise.resolve([...ledger.state.pulled.values()]);
  return { list, lookUp: list, hash: ({ md5 }) => Promise.resolve(md5) };
}

/** Runs an object's script, and lands what it leaves as one run. The plan carries the offset, and the commit stores it. */
export class ScriptPuller implements Puller {
  private readonly puller: Puller;
  private output?: Output;

  constructor(private readonly deps: ScriptDeps) {
    this.puller = deps.pullerOf(({ name }, signal) => {
      if (!this.output) throw new SourceError('the process that ran the script has ended');
      return this.output.store.read(name, { signal });
    });
  }

  /** Only the process that ran the script has its files, so its run is left to it while it is alive. */
  async resume(journal: Journal): Promise<void> {
    const { leases, signal } = this.deps;
    while (journal.state.plan && (await leases.isHeld(journal.state.claims.start, signal)))
      await journal.ledger.catchUp();
    await journal.ledger.catchUp();
    await this.puller.resume(journal);
  }

  async produce(journal: Journal, options: CheckOptions): Promise<PullFailure | undefined> {
    const { leases, signal } = this.deps;
    const isDue = () => options.runsScript === true || isScriptDue(journal.object, journal.state, journal.now());
    const work = async () => {
      await this.puller.resume(journal);
      return isDue() ? this.runAndLand(journal, options) : undefined;
    };
    while (isDue()) {
      const failure = await leases.holding(journal, 'start', work, signal);
      if (failure !== 'taken') return failure;
    }
    return undefined;
  }

  pull(journal: Journal, pull: Pull): Promise<PullFailure | undefined> {
    return this.puller.pull(journal, pull);
  }

  finalize(journal: Journal): Promise<PullFailure | undefined> {
    return this.puller.finalize(journal);
  }

  private async runAndLand(journal: Journal, { backfill, force }: CheckOptions): Promise<PullFailure | undefined> {
    const { object, ledger } = journal;
    const { start: lease } = journal.state.claims;
    try {
      const { directory: outputDir, store } = (this.output = await this.deps.makeOutput());
      const runDate = backfill ?? formatTime(journal.now(), 'yyyy-MM-dd', object.timeZone);
      const isBackfill = backfill !== undefined;
      const offset = isBackfill ? undefined : journal.state.offset;
      const result = await this.deps.run({ offset, runDate, backfill: isBackfill, outputDir });
      const script: ScriptRun = isBackfill ? { rowCount: result.rowCount, backfill } : result;
      const files = await filesIn(store, journal);

      await ledger.catchUp();
      // The other process may have moved the offset that this run began from.
      if (journal.state.claims.start !== lease) throw new SupersededError(`another process has run ${object.id}`);
      journal.pinRevision();
      if (files.length === 0) {
        await journal.record([{ type: 'script_ran', script }]);
        const words = wordingOf(object);
        const warning = `The script returned a ${words.rowCount} of ${script.rowCount} and left no file in ${words.outputDir}, so nothing has landed.`;
        if (script.rowCount > 0) this.deps.logger.warn({ object: object.id, script: object.script?.name }, warning);
        return undefined;
      }
      const usual = journal.state.lastPullMs === undefined ? 'first_run' : 'changed';
      const pull: Pull = { reason: isBackfill ? 'backfill' : force ? 'forced' : usual, files, script };
      this.deps.onPull?.(pull);
      return await this.pull(journal, pull);
    } catch (error) {
      if (error instanceof SupersededError) throw error;
      return { message: describeError(error), cause: causeOf(error), files: [], changed: false };
    } finally {
      await this.output?.remove();
      this.output = undefined;
    }
  }
}

async function filesIn(output: FileStore, { object, now }: Journal): Promise<FileVersion[]> {
  const problem = (what: string) => new LandfallError(`the script ${object.script?.name ?? ''} ${what}`);
  const { outputDir } = wordingOf(object);
  const { files, folders } = await output.list('').catch((error: unknown) => {
    throw problem(`left an ${outputDir} that cannot be read: ${describeError(error)}`);
  });
  if (folders.length > 0) {
    throw problem(`left a folder in ${outputDir} (${listSome(folders, String)}). Only files directly in it land.`);
  }
  // A copied file may have kept an old time, but it still counts as delivered now.
  const modifiedMs = now();
  return sortFiles(files, object.order).map((file) => ({ ...file, modifiedMs }));
}
