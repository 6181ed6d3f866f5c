import { Journal } from '../../src/core/ledger/journal.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { auditsWith } from '../../src/core/policy/quarantine.js';
import { rulingFacts } from '../../src/core/policy/rulings.js';
import { MINUTE_MS } from '../../src/core/util/time.js';
import { ledgerFolder } from '../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import type { Cluster } from './cluster.js';
import { FaultyStore } from './faultyStore.js';
import { Process } from './process.js';
import type { SimulatedEnvironment } from './world.js';

/** Approves or rejects a quarantined run every few minutes. The command ends once it has written to the ledger. */
export function startOperator(world: SimulatedEnvironment, cluster: Cluster, object: ObjectSettings): void {
  const { random } = world;
  const ledger = new StoredLedger(world.state, ledgerFolder(object), 'reader');
  let commands = 0;

  async function look() {
    world.after(random.between(MINUTE_MS, 8 * MINUTE_MS), look);
    await ledger.catchUp();
    const quarantined = auditsWith(ledger.state.audits, 'quarantined');
    if (quarantined.length === 0) return;
    const request = {
      ruling: random.pick(['approved', 'rejected'] as const),
      runIds: [random.pick(quarantined).runId],
    };
    const process = new Process(world, `operator${object.name}${++commands}`);
    const own = new StoredLedger(new FaultyStore(world.state, process), ledgerFolder(object), process.name);
    const journal = new Journal(object, own, 'manual', world.now);
    await journal
      .recordIf((state) => rulingFacts({ object, state, nowMs: world.now() }, request))
      .catch(() => undefined);
    for (const action of journal.takeActions()) world.printed.push({ by: process.name, action });
    world.note(`${process.name} ${request.ruling} ${request.runIds[0]}`);
    cluster.wake();
  }
  world.after(MINUTE_MS, look);
}
