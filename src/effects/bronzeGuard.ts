import { randomUUID } from 'node:crypto';
import { resolution } from '../core/policy/reports/reportFacts.js';
import { Journal } from '../core/ledger/journal.js';
import type { FileStore, Logger, Puller, PullFailure } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { appIdOf } from '../core/policy/rebuild.js';
import { causeOf, describeError, UsageError } from '../core/util/errors.js';
import { count, shellWord } from '../core/util/text.js';
import { readIfThere } from '../storage/bytes.js';
import type { StoredLedger } from '../storage/storedLedger.js';
import { RunRecovery } from './recoverRuns.js';

const ID_PATH = 'Files/_landfall/bronze.json';

/** The id by which ledgers know a bronze. It is stored there, so it moves with it. */
export class BronzeId {
  private id?: string;

  constructor(
    readonly store: FileStore,
    readonly address: number,
  ) {}

  async read(): Promise<string | undefined> {
    if (this.id !== undefined) return this.id;
    const bytes = await readIfThere(this.store, ID_PATH);
    return (this.id = bytes && (/"id":\s*"([^"]+)"/.exec(bytes.toString())?.[1] ?? 'damaged'));
  }

  async ensure(): Promise<string> {
    const found = await this.read();
    if (found !== undefined) return found;
    const id = randomUUID();
    await this.store.create(ID_PATH, Buffer.from(`${JSON.stringify({ format: 1, id })}\n`));
    return (await this.read()) ?? id;
  }
}

interface GuardDeps {
  bronze: BronzeId;
  logger: Logger;
  /** A person has said that this bronze takes the place of the ledger's. */
  isNewBronze?: boolean;
  /** Called with a refusal, which no retry can fix. */
  onRefusal?: (error: UsageError) => void;
}

/** Makes sure, once in a process, that an object's ledger belongs to this bronze and knows all its runs. */
export class BronzeGuard {
  private ready?: Promise<void>;

  constructor(
    private readonly object: ObjectSettings,
    private readonly ledger: StoredLedger,
    private readonly deps: GuardDeps,
  ) {}

  /** Writes nothing. Throws a `UsageError` if the ledger is another object's or another bronze's. */
  async verify(): Promise<void> {
    const { object, ledger } = this;
    await ledger.catchUp();
    const { renamedTo } = ledger.state;
    const owners = [object.id, object.renamedFrom?.id].map((id) => id?.toLowerCase());
    if (renamedTo !== undefined && !owners.includes(renamedTo.toLowerCase()))
      throw new UsageError(
        `${object.id} was renamed to ${renamedTo}, which now has its ledger. Give this object another name.`,
      );
    await this.refuseOtherBronze();
  }

  /** Must succeed before anything is written to bronze. */
  ensure(): Promise<void> {
    return (this.ready ??= this.prepare().catch((error: unknown) => {
      this.ready = undefined;
      this.fail(error);
    }));
  }

  /** The puller, with its writes guarded. While bronze is down a check goes on, so that deliveries are still watched. */
  around(puller: Puller): Puller {
    const failureOf = (error: unknown): PullFailure => {
      if (error instanceof UsageError) throw error;
      return {
        message: `Cannot use bronze: ${describeError(error)}`,
        cause: causeOf(error),
        files: [],
        changed: false,
        halted: true,
      };
    };
    const bind = async (journal: Journal) => {
      await this.ensure();
      const [id, { address }] = [await this.deps.bronze.ensure(), this.deps.bronze];
      if (this.isBound(id) || journal.hasDeferred(({ type }) => type === 'bronze')) return undefined;
      // Another process may have used the ledger since this one started.
      await this.refuseOtherBronze().catch((error: unknown) => this.fail(error));
      journal.defer({ type: 'bronze', id, address });
      return undefined;
    };
    const produce = puller.produce?.bind(puller);
    return {
      prepare: () =>
        this.ensure()
          .catch(failureOf)
          .then(() => undefined),
      resume: (journal) => this.ensure().then(() => puller.resume(journal)),
      pull: async (journal, pull) => (await bind(journal).catch(failureOf)) ?? puller.pull(journal, pull),
      produce:
        produce && (async (journal, options) => (await bind(journal).catch(failureOf)) ?? produce(journal, options)),
      finalize: (journal) => puller.finalize(journal),
    };
  }

  private fail(error: unknown): never {
    if (error instanceof UsageError) this.deps.onRefusal?.(error);
    throw error;
  }

  private isBound(id: string): boolean {
    const { bronzeId, bronzeAddress } = this.ledger.state;
    return bronzeId === id && bronzeAddress === this.deps.bronze.address;
  }

  private async refuseOtherBronze(): Promise<void> {
    if (this.deps.isNewBronze || (await this.isOwnBronze())) return;
    const { id } = this.object;
    throw new UsageError(
      `The ledger of ${id} belongs to another Bronze, which would never get the files that land here. ` +
        `For a second environment, set another State. To move, copy the old Bronze here with its ${ID_PATH}, ` +
        `or go on without its files: landfall pull ${shellWord(id)} --new-bronze`,
    );
  }

  private async isOwnBronze(): Promise<boolean> {
    const { bronzeId, lastRun, unpublished } = this.ledger.state;
    const { store } = this.deps.bronze;
    if (bronzeId !== undefined) {
      if ((await this.deps.bronze.read()) !== bronzeId) return false;
      if (this.isBound(bronzeId) || unpublished.length > 0) return true;
    }
    // A copy has the same id, but lacks the runs that have landed in the other one since.
    if (!lastRun || (await store.stat(lastRun.manifest))) return true;
    if (bronzeId !== undefined) return false;
    // The first release kept no id, so its bronze is known by what it left there.
    const { bronzeFolder, table } = this.object;
    const folders = [`Files/${bronzeFolder}`, ...(table ? [`Tables/${table.name}`] : [])];
    const listings = await Promise.all(folders.map((folder) => store.list(folder, '', 1)));
    return listings.some(({ files, folders: below }) => files.length + below.length > 0);
  }

  private async prepare(): Promise<void> {
    const { object, ledger, deps } = this;
    await this.verify();
    const journal = new Journal(object, ledger, 'start', Date.now);
    if (ledger.state.lastRun && (deps.isNewBronze || ledger.state.bronzeId === undefined)) {
      const id = await deps.bronze.ensure();
      const { address } = deps.bronze;
      await journal.recordIf(() => (this.isBound(id) ? undefined : [{ type: 'bronze', id, address }]));
    }
    const { renamedFrom } = object;
    const isRenaming =
      renamedFrom && ledger.isFormer && ledger.state.renamedTo?.toLowerCase() !== object.id.toLowerCase();
    if (object.table) {
      const runs = await new RunRecovery(object, ledger, deps.bronze.store).recent(isRenaming === true);
      if (runs > 0)
        deps.logger.warn(
          { object: object.id },
          `Recovered ${count(runs, 'run')} from manifests that the ledger lacked.`,
        );
    }
    if (isRenaming)
      await journal.recordIf((state) => [
        { type: 'renamed', from: renamedFrom.id, to: object.id, appId: appIdOf(renamedFrom, state) },
        // Sinks know these by the former name. Those that are still true fire again under the new one.
        ...[...state.reports.values()].map((open) => ({
          ...resolution(open, `The object was renamed to ${object.id}.`),
          formerly: { connection: renamedFrom.connection, name: renamedFrom.name },
        })),
      ]);
    await ledger.linkToFormer(Date.now());
  }
}
