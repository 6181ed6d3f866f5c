import pLimit from 'p-limit';
import type { Audit } from '../core/ledger/audits.js';
import type { LandedFile, Run } from '../core/ledger/facts.js';
import type { FileStore } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { manifestOf } from '../core/policy/manifest.js';
import { hasStoreCode } from '../core/util/errors.js';

const DELETES_AT_ONCE = 16;

/** The part of an object's bronze that needs no source: its manifests, and clearing up. */
export class StoreManifests {
  constructor(
    protected readonly object: ObjectSettings,
    protected readonly store: FileStore,
  ) {}

  async publish(run: Run<LandedFile>, committedMs: number, audit?: Audit): Promise<void> {
    const { store } = this;
    const bytes = Buffer.from(`${JSON.stringify(manifestOf(this.object, run, committedMs, audit), null, 2)}\n`);
    // A process that has just started may sweep the temporary file away, which is no reason for a report.
    if (audit) return store.put(run.manifest, bytes).catch(() => store.put(run.manifest, bytes));
    // Conditional create is used only where it is needed, because OneLake does not guarantee it.
    const mayHaveVerdict = run.steps?.includes('load') === true || run.files.some(({ claimedMd5 }) => claimedMd5);
    const written = mayHaveVerdict ? store.create(run.manifest, bytes) : store.put(run.manifest, bytes);
    await written.catch(async (error: unknown) => {
      // Two processes that write it at the same time can conflict.
      if (!(await store.stat(run.manifest).catch(() => undefined))) throw error;
    });
  }

  async sweep(strays: readonly string[], landed: readonly string[]): Promise<void> {
    await pLimit(DELETES_AT_ONCE).map(strays, (path) =>
      this.store.delete(path).catch((error: unknown) => {
        if (!hasStoreCode(error, 'bad_name')) throw error;
      }),
    );
    await this.store.removePartials([...strays, ...landed]);
  }
}
