import { TableMovedError } from '../../src/core/model/loads.js';
import type { TableLoader } from '../../src/core/model/tableLoader.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { LandfallError } from '../../src/core/util/errors.js';
import { MINUTE_MS, SECOND_MS } from '../../src/core/util/time.js';
import { JobEndedError } from '../../src/effects/fabric/jobs.js';
import { JobQueue } from '../../src/effects/fabric/jobQueue.js';
import type { ScriptDeps } from '../../src/effects/scriptPuller.js';
import type { Jobs } from '../../src/effects/tasks/fabricJob.js';
import { MemoryStore } from '../standins/memoryStore.js';
import { profileOf } from '../standins/profiles.js';
import type { Process } from './process.js';

export const failsACheck = ({ size }: { size: number | null }) => size! % 9 === 1;

/** Scripts, Fabric and tables, as one process finds them. Each takes time, can fail, and can lose its answer. */
export class Outside {
  constructor(
    private readonly object: ObjectSettings,
    private readonly process: Process,
  ) {}

  /** Reads the next page of an API. Each file says which page it holds. */
  script(): Pick<ScriptDeps, 'run' | 'makeOutput'> {
    const { world } = this.process;
    let store: MemoryStore;
    return {
      makeOutput: async () => ({ directory: '', store: (store = new MemoryStore(world.now)), remove: async () => {} }),
      run: ({ offset }) =>
        this.call('the script', async () => {
          const page = Number(offset?.value ?? 0) + 1;
          const names = ['a.json', 'b.json'].slice(0, world.random.between(0, 2));
          for (const name of names) await store.put(name, Buffer.from(`page ${page}`));
          return { rowCount: names.length, offset: { type: 'number', value: page } };
        }),
    };
  }

  jobs(): Jobs {
    const { world } = this.process;
    return {
      queue: new JobQueue(2),
      start: (_, { ManifestPath }) =>
        this.call('starting a notebook', async () => {
          const ending = world.strikes('throttled') ? world.random.pick(['failed', 'deduped']) : 'completed';
          if (ending === 'completed') await this.handOff('notebook', ManifestPath);
          return ending;
        }),
      finish: (_, location) =>
        this.call('polling', async () => {
          if (location === 'failed') throw new JobEndedError('the notebook failed');
          return location as 'completed' | 'deduped';
        }),
    };
  }

  postScript = (manifest: string) => this.call('the post script', () => this.handOff('script', manifest));

  groupScript = (runId: string, manifests: string[]) =>
    this.call('the script of the group', async () => {
      const { world } = this.process;
      for (const manifest of manifests)
        if (!(await world.bronze.stat(manifest))) world.violations.push(`a group ran with no manifest: ${manifest}`);
      world.seenBy('group script').push({ what: runId, atMs: world.now() });
    });

  /** Keeps to the Delta `txn` rule, has the files checked, and does nothing else. */
  loader(): TableLoader {
    const table = this.process.world.seenBy(`${this.object.name} table`);
    const txn = () => table.at(-1)?.result?.txn ?? 0;
    const unexpected = (what: string) => () => {
      this.process.world.violations.push(`a table that was in step needed ${what}`);
      return Promise.reject(new LandfallError(what));
    };
    return {
      rebuild: (request) =>
        this.call('a rebuild', async () => void (await request.beforeCommit?.())).then(unexpected('a rebuild')),
      maintain: unexpected('upkeep'),
      undo: unexpected('an undo'),
      missingFiles: async () => [],
      hasHistoryTable: async () => false,
      complete: async () => undefined,
      inspect: (_, after) =>
        this.call('an inspection', async () => {
          const nextLoad = table.find(({ result }) => result!.txn > after)?.result;
          return { txn: txn(), otherLedgers: [], hasRows: table.length > 0, hasForeignRows: false, nextLoad };
        }),
      load: ({ files, once, auditor }) =>
        this.call('the load', async () => {
          if (txn() !== once.after) throw new TableMovedError('the table has moved');
          const { record } = auditor.audit(profileOf(files, failsACheck));
          const loaded = {
            table: this.object.name,
            mode: 'append',
            rows: files.length,
            version: table.length,
          } as const;
          const result = { loaded, record, txn: once.version, firstFile: files[0].destination };
          for (const { destination } of files)
            table.push({ what: destination, atMs: this.process.world.now(), result });
          return result;
        }),
    };
  }

  private async handOff(step: string, manifest: string | undefined): Promise<void> {
    const { world } = this.process;
    if (manifest && !(await world.bronze.stat(manifest)))
      world.violations.push(`handed off with no manifest: ${manifest}`);
    world
      .seenBy(`${this.object.name} ${manifest ? step : 'pre step'}`)
      .push({ what: manifest ?? '', atMs: world.now() });
  }

  private async call<T>(what: string, work: () => Promise<T>): Promise<T> {
    const { process } = this;
    const { world } = process;
    await process.travel();
    if (world.strikes('throttled')) throw new LandfallError(`${what} failed`);
    await process.wait(world.random.between(1, world.random.chance(0.1) ? MINUTE_MS / 2 : SECOND_MS));
    const result = await work();
    world.note(`${process.name} did ${what} of ${this.object.name}`);
    await process.travel();
    if (world.strikes('unconfirmed')) throw new LandfallError(`the answer to ${what} was lost`);
    return result;
  }
}
