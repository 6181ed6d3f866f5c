import { rm } from 'node:fs/promises';
import pLimit from 'p-limit';
import { activeObjects, requireBronze } from '../config/load.js';
import { Router } from '../core/events/router.js';
import type { Pull } from '../core/model/decision.js';
import type { TableLoader } from '../core/model/tableLoader.js';
import type { ObjectPorts, Puller } from '../core/model/ports.js';
import type { GroupSettings, ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import type { Tasks } from '../core/model/tasks.js';
import { deletesOldFiles, handsOff } from '../core/policy/tasks.js';
import { memoize } from '../core/util/collections.js';
import { UsageError } from '../core/util/errors.js';
import { FairSemaphore } from '../core/util/semaphore.js';
import { stableHash } from '../core/util/text.js';
import { StoreBronze, copyBudget, type Reader } from '../effects/bronze.js';
import { BronzeGuard, BronzeId } from '../effects/bronzeGuard.js';
import { DryRunPuller } from '../effects/dryRunPuller.js';
import { FabricApi } from '../effects/fabric/api.js';
import { FabricJobs } from '../effects/fabric/jobs.js';
import { SqlEndpoints } from '../effects/fabric/sqlEndpoints.js';
import { Leases } from '../effects/leases.js';
import { StoreManifests } from '../effects/manifests.js';
import { LedgerPuller } from '../effects/puller.js';
import { probeTable } from '../effects/probeTable.js';
import { acceptedRunsAfter } from '../effects/readRuns.js';
import { RunRecovery } from '../effects/recoverRuns.js';
import { ScriptPuller, lastDelivery, type Output } from '../effects/scriptPuller.js';
import { runIngestion, runPostScript } from '../effects/scripts/runScript.js';
import { shareListings, type SharedListings } from '../effects/sharedListings.js';
import { ArchiveTask } from '../effects/tasks/archive.js';
import { HandOffTask } from '../effects/tasks/handOff.js';
import { LoadTask } from '../effects/tasks/load.js';
import { MaintainTask } from '../effects/tasks/maintain.js';
import { PreStepTask } from '../effects/tasks/preStep.js';
import { TableKeeper } from '../effects/tasks/tableKeeper.js';
import type { TableDeps } from '../effects/tasks/tableDeps.js';
import { FolderStore } from '../storage/folderStore.js';
import { MemoryLedger } from '../storage/memoryLedger.js';
import { makeScratch } from '../storage/scratch.js';
import type { Step, Steps } from './host.js';
import { readToolsOf } from './readTools.js';
import { randomHex, type Resources } from './resources.js';
import { TableFolders } from './tableFolders.js';

const VERIFIED_AT_ONCE = 32;
const HAND_OFFS_AT_ONCE = 32;
const HAND_OFFS_PER_CONNECTION = 16;

export interface PortOptions {
  onPull?: (pull: Pull) => void;
  onBytes?: (bytes: number) => void;
  /** A single pass runs the pre step whatever `Schedule` says. */
  singlePass?: boolean;
  skipUnreadable?: boolean;
  /** `landfall load` also takes runs from before `LoadTable` into a table that another program has filled. */
  takesBacklog?: boolean;
  isNewBronze?: boolean;
  skipsMaintenance?: boolean;
  /** Called when an object's ledger does not belong with this configuration. */
  onRefusal?: (error: UsageError) => void;
  /** Set for a processor, whose steps may outlast a reload. */
  steps?: Steps;
}

async function makeOutput(): Promise<Output> {
  const directory = await makeScratch('output');
  const remove = () => rm(directory, { recursive: true, force: true }).catch(() => undefined);
  return { directory, store: new FolderStore(directory, true), remove };
}

/** Builds each object's ports from the real stores, scripts and services. */
export class PortFactory {
  private readonly budget = copyBudget();
  private readonly handOffs = new FairSemaphore(HAND_OFFS_AT_ONCE, HAND_OFFS_PER_CONNECTION);
  private readonly leases: Leases;
  private readonly jobs: FabricJobs;
  private readonly sqlEndpoints: SqlEndpoints;
  private readonly listings: Map<ObjectSettings, SharedListings>;
  private readonly tableFolders: TableFolders;
  private archiveRouter?: Router;
  private bronzeId?: BronzeId;

  readonly guardOf = memoize((object: ObjectSettings) => {
    const { config, ledgerOf, logger } = this.resources;
    const bronze = (this.bronzeId ??= new BronzeId(this.resources.bronze, stableHash(JSON.stringify(config.bronze))));
    return new BronzeGuard(object, ledgerOf(object), { ...this.options, bronze, logger });
  });

  readonly keeperOf = memoize(
    (object: ObjectSettings) => new TableKeeper(this.tableDeps(object, 'load'), this.options.takesBacklog),
  );

  constructor(
    private readonly resources: Resources,
    objects: readonly ObjectSettings[],
    private readonly options: PortOptions = {},
  ) {
    this.listings = shareListings(objects);
    this.tableFolders = new TableFolders(resources);
    this.leases = new Leases(resources.state, randomHex);
    const fabric = new FabricApi(resources.credential);
    this.jobs = new FabricJobs(fabric, resources.logger, resources.config.maxConcurrentNotebooks);
    this.sqlEndpoints = new SqlEndpoints(fabric, resources.interruption.signal);
  }

  /** Rejects if a ledger does not belong with this configuration. Any other failure recurs in the object's check. */
  async verify(objects: readonly ObjectSettings[]): Promise<void> {
    await pLimit(VERIFIED_AT_ONCE).map(objects, (object) =>
      this.guardOf(object)
        .verify()
        .catch((error: unknown) => {
          if (error instanceof UsageError) throw error;
        }),
    );
  }

  portsOf(object: ObjectSettings): ObjectPorts {
    const { resources, leases } = this;
    const signal = this.signalOf(object, 'check');
    const own = { ...this.memberPortsOf(object), tasks: this.tasksOf(object) };
    const { script } = object;
    const { onPull } = this.options;
    if (!script) {
      const source = resources.sourceOf(object, this.listings.get(object), signal);
      return { ...own, source, puller: this.guarded(object, this.pullerOf(object, source)), onPull };
    }
    const puller = new ScriptPuller({
      run: (task) => runIngestion(script, task, this.scriptDeps(object, signal)),
      makeOutput,
      pullerOf: (read) => this.pullerOf(object, { read }),
      onPull,
      leases,
      logger: resources.logger,
      signal,
    });
    return { ...own, source: lastDelivery(own.ledger), puller: this.guarded(object, puller) };
  }

  /** What a group reads of a member. */
  memberPortsOf(object: ObjectSettings): Pick<ObjectPorts, 'ledger' | 'runsAfter'> {
    const ledger = this.resources.ledgerOf(object);
    return { ledger, runsAfter: (...times) => acceptedRunsAfter(ledger, ...times) };
  }

  groupPortsOf(group: GroupSettings): Pick<ObjectPorts, 'ledger' | 'tasks'> {
    const tasks = handsOff(group) ? { handOff: this.handOffTask(group) } : {};
    return { ledger: this.resources.ledgerOf(group), tasks: this.options.steps?.around(group, tasks) ?? tasks };
  }

  /** Ports that read the real source and ledger, and write and run nothing. */
  dryPortsOf(object: ObjectSettings): ObjectPorts {
    const ledger = new MemoryLedger(this.resources.ledgerOf(object));
    const source = object.script ? lastDelivery(ledger) : this.resources.sourceOf(object, this.listings.get(object));
    return { ledger, source, puller: new DryRunPuller(randomHex) };
  }

  maintainTask(object: ObjectSettings): MaintainTask {
    return new MaintainTask({ ...this.tableDeps(object, 'maintain'), bronze: this.resources.bronze });
  }

  private tableDeps(object: ObjectSettings, step: Step): TableDeps {
    const { resources } = this;
    const ledger = resources.ledgerOf(object);
    return {
      ledger,
      loader: (folder) => this.loaderOf(object, folder),
      probe: (...which) => probeTable(resources.bronze, ...which),
      async deleteFiles(table, paths) {
        // Upkeep deletes what is left.
        for (const path of paths) await resources.bronze.delete(`Tables/${table}/${path}`).catch(() => undefined);
      },
      allRuns: () => new RunRecovery(object, ledger, resources.bronze).all(),
      ready: () => this.guardOf(object).ensure(),
      signal: this.signalOf(object, step),
    };
  }

  private signalOf(object: ObjectOrGroup, step: Step): AbortSignal {
    return this.options.steps?.signalOf(object, step) ?? this.resources.interruption.signal;
  }

  /** A check's step begins here, and ends with its result. While it waits, it takes the old check's place in the limit. */
  private guarded(object: ObjectSettings, puller: Puller): Puller {
    const guarded = this.guardOf(object).around(puller);
    const prepare: Puller['prepare'] = async (journal) => {
      await this.options.steps?.begin(object, 'check');
      await guarded.prepare?.(journal);
    };
    return { ...guarded, prepare };
  }

  private async loaderOf(object: ObjectSettings, folder?: string): Promise<TableLoader> {
    const { bronze, logger } = this.resources;
    const { tableLoader } = await import('../tables/loader.js');
    const table = object.table && {
      ...object.table,
      name: await this.tableFolders.locate(object, object.table, folder),
    };
    return tableLoader({ ...object, table }, bronze, logger, readToolsOf(this.resources, object));
  }

  private pullerOf(object: ObjectSettings, source: Reader): LedgerPuller {
    const { onBytes = () => undefined } = this.options;
    const bronze = new StoreBronze(object, source, this.resources.bronze, this.budget, onBytes);
    return new LedgerPuller(bronze, randomHex, this.signalOf(object, 'check'));
  }

  private tasksOf(object: ObjectSettings): Tasks | undefined {
    const { resources, jobs, leases, options } = this;
    const tasks: Tasks = {};
    if (object.preNotebook) {
      const signal = this.signalOf(object, 'preStep');
      tasks.preStep = new PreStepTask(object.preNotebook, { jobs, leases, signal, atOnce: options.singlePass });
    }
    if (object.table) {
      const [keeper, manifests] = [this.keeperOf(object), new StoreManifests(object, resources.bronze)];
      const { skipUnreadable } = options;
      tasks.load = new LoadTask({ ...this.tableDeps(object, 'load'), keeper, manifests, skipUnreadable });
    }
    if (handsOff(object)) tasks.handOff = this.handOffTask(object);
    if (object.sharesArchive) tasks.archive = this.archiveTask(object);
    if (deletesOldFiles(object) && !options.skipsMaintenance) tasks.maintain = this.maintainTask(object);
    return Object.keys(tasks).length > 0 ? (options.steps?.around(object, tasks) ?? tasks) : undefined;
  }

  private archiveTask(object: ObjectSettings): ArchiveTask {
    const { resources, budget } = this;
    // A pass over one object must still wait for all the others.
    const router = (this.archiveRouter ??= new Router(activeObjects(resources.config)));
    return new ArchiveTask(object, {
      candidates: (path) => router.candidates(object.address.container, path),
      ledgerOf: (other) => resources.ledgerOf(other),
      sourceOf: (other) => resources.sourceOf(other),
      budget,
      signal: this.signalOf(object, 'archive'),
    });
  }

  private scriptDeps({ id }: ObjectOrGroup, signal: AbortSignal) {
    const { secrets, logger } = this.resources;
    return { secrets, logger, fields: { object: id }, signal };
  }

  private handOffTask(object: ObjectOrGroup): HandOffTask {
    const { resources, jobs, sqlEndpoints, leases, handOffs: semaphore } = this;
    const [bronze, signal] = [requireBronze(resources.config), this.signalOf(object, 'handOff')];
    const deps = { ledgerOf: resources.ledgerOf, bronze, jobs, sqlEndpoints, leases, semaphore, signal };
    const scriptDeps = this.scriptDeps(object, signal);
    return new HandOffTask({ ...deps, runScript: (script, task) => runPostScript(script, task, scriptDeps) });
  }
}
