import type { Observation } from '../core/events/observations.js';
import { Router } from '../core/events/router.js';
import type { Entry } from '../core/ledger/facts.js';
import type { AcceptedRun, ObjectPorts } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { countBefore, memoize } from '../core/util/collections.js';
import { stableHash } from '../core/util/text.js';
import { DryRunPuller } from '../effects/dryRunPuller.js';
import { MemoryLedger } from '../storage/memoryLedger.js';
import { BlobTree, type BlobAddress, type BlobWatcher } from './blobTree.js';
import { LoggedSource } from './loggedSource.js';

interface LoggedPorts extends ObjectPorts {
  source: LoggedSource;
}

/** Per object, so that a change to one object's settings renames no other's files. */
function repeatableHex({ id }: ObjectSettings): () => string {
  let value = stableHash(id);
  return () => {
    value = (Math.imul(value, 0x2c9277b5) + 0xac564b05) >>> 0;
    // In two halves: a number above 2^30 takes a far slower path to text.
    return (0x10000 + (value >>> 16)).toString(16).slice(1) + (0x10000 + (value & 0xffff)).toString(16).slice(1);
  };
}

const runsIn = ({ facts, atMs }: Entry): AcceptedRun[] =>
  facts.flatMap((fact) =>
    fact.type === 'commit' ? { id: fact.run.id, manifest: fact.run.manifest, committedMs: atMs } : [],
  );

/** The stores of a replay: all in memory, and filled by the log. */
export class SimulatedStorage {
  readonly router: Router;
  readonly tree: BlobTree;
  private readonly byId: ReadonlyMap<string, ObjectSettings>;

  constructor(
    objects: readonly ObjectSettings[],
    private readonly onEntry?: (object: ObjectSettings, entry: Entry) => void,
    /** A replay keeps no entries, so it remembers the runs of these objects for their groups. */
    private readonly keepsRunsOf: ReadonlySet<ObjectSettings> = new Set(),
  ) {
    this.router = new Router(objects);
    this.byId = new Map(objects.map((object) => [object.id, object]));
    this.tree = new BlobTree(objects, (address) => this.watchersOf(address));
  }

  readonly portsOf = memoize((object: ObjectSettings): LoggedPorts => {
    const runs: AcceptedRun[] | undefined = this.keepsRunsOf.has(object) ? [] : undefined;
    const ledger = new MemoryLedger();
    ledger.onEntry = (entry) => {
      this.onEntry?.(object, entry);
      runs?.push(...runsIn(entry));
    };
    const runsAfter =
      runs && ((ms: number) => Promise.resolve(runs.slice(countBefore(runs, (run) => run.committedMs <= ms))));
    const source = new LoggedSource(
      object,
      ledger,
      this.tree.folder({ ...object.address, path: object.address.folder }),
    );
    const puller = new DryRunPuller(repeatableHex(object), (file) => source.md5Of(file));
    return { ledger, source, puller, runsAfter };
  });

  /** Returns the object whose check it was, if this configuration has it in the same place. */
  observe(observed: Observation): ObjectSettings | undefined {
    const known = this.byId.get(observed.object);
    const object =
      known?.address.container === observed.container && known.address.folder === observed.folder ? known : undefined;
    this.tree.observe(observed, object && observed.whole ? this.portsOf(object).source.names() : []);
    return object;
  }

  private watchersOf(address: BlobAddress): readonly BlobWatcher[] {
    const { account, container, path } = address;
    const triggers = this.router.route({ change: 'committed', account, container, path, timeMs: 0 });
    return triggers.map(({ object }) => this.portsOf(object).source);
  }
}
