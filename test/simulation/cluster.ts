import type { ObjectSettings } from '../../src/core/model/settings.js';
import { stableHash } from '../../src/core/util/text.js';
import { MINUTE_MS, SECOND_MS } from '../../src/core/util/time.js';
import { startPass, startReplica, type Replica } from './landfall.js';
import type { Sabotage } from './ports.js';
import { Process } from './process.js';
import type { SimulatedEnvironment } from './world.js';

const PARTITIONS = [0, 1];
const REBALANCE_MS = 45 * SECOND_MS;
const CATCH_UP_MS = 10 * MINUTE_MS;

/** Replicas that are started again when they crash, and the hub that shares its partitions out between them. */
export class Cluster {
  private readonly replicas: Replica[] = [];
  private readonly owners: Replica[] = [];
  private lives = 0;

  constructor(
    private readonly world: SimulatedEnvironment,
    size: number,
    private readonly sabotage: Sabotage = {},
  ) {
    for (let slot = 0; slot < size; slot++) this.start(slot);
    this.rebalance();
  }

  get hasCaughtUp(): boolean {
    return this.replicas.every(({ process }) => process.isAwake && process.wakesMs + CATCH_UP_MS < this.world.now());
  }

  /** An event whose reader has crashed is lost, as if it had been acknowledged a moment before. */
  send(event: object, partition = this.world.random.pick(PARTITIONS)): void {
    const { world } = this;
    if (world.strikes('dropped')) return;
    for (let copies = world.strikes('doubled') ? 2 : 1; copies > 0; copies--) {
      world.after(world.random.between(1, world.strikes('delayed') ? 20 * MINUTE_MS : 500), () => {
        const { process, messages } = this.owners[partition];
        process.scheduler.schedule(() => messages.next({ json: [event] }));
      });
    }
  }

  pull(object: ObjectSettings): void {
    void startPass(new Process(this.world, `pull${++this.lives}`), object, this.sabotage);
  }

  /** Puts a new process in the place of a replica, as a reload does. */
  reload(slot = 0): void {
    this.replicas[slot].process.alive = false;
    const owned = PARTITIONS.filter((partition) => this.owners[partition] === this.replicas[slot]);
    this.start(slot);
    for (const partition of owned) this.owners[partition] = this.replicas[slot];
  }

  /** Makes every replica check its objects, as a command's marker in `State` does. */
  wake(): void {
    for (const { process, gained } of this.replicas) process.scheduler.schedule(() => gained.next());
  }

  private start(slot: number): void {
    const { world } = this;
    const process = new Process(world, `${'AB'[slot]}${++this.lives}`);
    process.onCrash = () => world.after(world.random.between(1, MINUTE_MS), () => this.start(slot));
    const owns = ({ id }: ObjectSettings) => this.owners[stableHash(id) % PARTITIONS.length]?.process === process;
    this.replicas[slot] = startReplica(process, owns, this.sabotage);
  }

  private rebalance(): void {
    const awake = this.replicas.filter(({ process }) => process.isAwake);
    for (const partition of PARTITIONS) {
      const owner = awake[partition % awake.length] ?? this.owners[partition] ?? this.replicas[0];
      if (owner === this.owners[partition]) continue;
      this.owners[partition] = owner;
      owner.process.scheduler.schedule(() => owner.gained.next());
    }
    this.world.after(REBALANCE_MS, () => this.rebalance());
  }
}
