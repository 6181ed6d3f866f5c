import { randomUUID } from 'node:crypto';
import type { Ledger } from '../../src/core/ledger/ledger.js';
import type { Bronze, FileStore, Logger, ObjectPorts } from '../../src/core/model/ports.js';
import type { GroupSettings, ObjectSettings } from '../../src/core/model/settings.js';
import type { Tasks } from '../../src/core/model/tasks.js';
import { FairSemaphore } from '../../src/core/util/semaphore.js';
import { copyBudget, StoreBronze, type Reader } from '../../src/effects/bronze.js';
import { Leases } from '../../src/effects/leases.js';
import { LedgerPuller } from '../../src/effects/puller.js';
import { acceptedRunsAfter, readRuns } from '../../src/effects/readRuns.js';
import { lastDelivery, ScriptPuller } from '../../src/effects/scriptPuller.js';
import { StoreSource } from '../../src/effects/source.js';
import { ArchiveTask } from '../../src/effects/tasks/archive.js';
import { HandOffTask } from '../../src/effects/tasks/handOff.js';
import { LoadTask } from '../../src/effects/tasks/load.js';
import { PreStepTask } from '../../src/effects/tasks/preStep.js';
import { TableKeeper } from '../../src/effects/tasks/tableKeeper.js';
import { ledgerFolder } from '../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { FaultyStore } from './faultyStore.js';
import { Outside } from './outside.js';
import type { Process } from './process.js';

/** Breaks Landfall on purpose, to show that the simulation notices. */
export interface Sabotage {
  bronze?: (real: Bronze, ledger: Ledger) => Bronze;
  state?: (real: FileStore) => FileStore;
  source?: (real: FileStore) => FileStore;
}

/** The real ledger, pullers, source, bronze and tasks of one simulated process. */
export function portsIn(process: Process, logger: Logger, sabotage: Sabotage) {
  const { world, name, scheduler } = process;
  const [source, state, bronze] = [world.source, world.state, world.bronze].map((at) => new FaultyStore(at, process));
  const budget = copyBudget();
  const leases = new Leases(state, world.random.hex, scheduler);
  const { signal } = new AbortController();
  const stepDeps = (outside: Outside, ledger: StoredLedger) => ({
    jobs: outside.jobs(),
    ledgerOf: () => ledger,
    bronze: { kind: 'folder', path: '' } as const,
    leases,
    signal,
    semaphore: new FairSemaphore(2, 1),
  });

  const groupPortsOf = (group: GroupSettings) => {
    const ledger = new StoredLedger(sabotage.state?.(state) ?? state, ledgerFolder(group), name);
    const outside = new Outside(group as never, process);
    const deps = stepDeps(outside, ledger);
    const handOff = new HandOffTask({
      ...deps,
      runScript: (_, { runId, manifests }) => outside.groupScript(runId, manifests),
    });
    return { ledger, tasks: { handOff } };
  };

  const portsOf = (object: ObjectSettings): ObjectPorts => {
    const ledger = new StoredLedger(sabotage.state?.(state) ?? state, ledgerFolder(object), name);
    const outside = new Outside(object, process);
    // Sources with equal access share their searches for near misses, which simulated processes must not.
    const unshared = { ...object, access: { secret: randomUUID() } };
    const files = new StoreSource(unshared, sabotage.source?.(source) ?? source, object.address.folder);
    const bronzeOf = (reader: Reader) => new StoreBronze(object, reader, bronze, budget, () => undefined);
    const pullerOf = (reader: Reader) => {
      const real = bronzeOf(reader);
      return new LedgerPuller(sabotage.bronze?.(real, ledger) ?? real, world.random.hex);
    };

    const deps = stepDeps(outside, ledger);
    const table = {
      ledger,
      loader: async () => outside.loader(),
      probe: async (_, version) => ({ position: 'intact' as const, changes: [], version }),
      deleteFiles: async () => undefined,
      allRuns: () => readRuns(ledger),
    };
    const tasks: Tasks = {
      preStep: object.preNotebook && new PreStepTask(object.preNotebook, deps),
      load: object.table && new LoadTask({ ...table, keeper: new TableKeeper(table), manifests: bronzeOf(files) }),
      handOff:
        (object.postNotebook ?? object.postScript) &&
        new HandOffTask({ ...deps, runScript: (_, { manifest }) => outside.postScript(manifest) }),
      archive:
        object.archive &&
        new ArchiveTask(object, { candidates: () => [object], ledgerOf: () => ledger, sourceOf: () => files, budget }),
    };
    const runsAfter = (...times: [number, number]) => acceptedRunsAfter(ledger, ...times);
    if (!object.script) return { ledger, runsAfter, source: files, puller: pullerOf(files), tasks };
    const puller = new ScriptPuller({ ...outside.script(), pullerOf: (read) => pullerOf({ read }), leases, logger });
    return { ledger, source: lastDelivery(ledger), puller, tasks };
  };
  return { portsOf, groupPortsOf };
}
