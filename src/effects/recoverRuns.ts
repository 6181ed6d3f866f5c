import pLimit from 'p-limit';
import type { RunRecord } from '../core/delivery/run.js';
import { Journal } from '../core/ledger/journal.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { FileStore } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { manifestFolder } from '../core/policy/manifest.js';
import { auditOf } from '../core/policy/quarantine.js';
import { newerVerdicts, recoveryFacts, type ManifestRecord } from '../core/policy/recovery.js';
import { commonPrefix, compareText } from '../core/util/text.js';
import { DAY_MS, isoTime } from '../core/util/time.js';
import { readIfThere } from '../storage/bytes.js';
import { auditsAfter, committedRun, readRuns } from './readRuns.js';

const READS_AT_ONCE = 16;
const RUN_FILE = /^(\d{8}T\d{6}Z_\d+_[\da-f]+)\.json$/;

/** Brings a ledger up to date with the manifests in bronze, which outlive a `State` that is lost or restored. */
export class RunRecovery {
  constructor(
    private readonly object: ObjectSettings,
    private readonly ledger: PersistentLedger,
    private readonly bronze: FileStore,
  ) {}

  /** Takes over the runs after the ledger's last, and newer verdicts on those that are pending. Returns how many. */
  async recent(isFromOtherLedger = false): Promise<number> {
    const { ledger } = this;
    const lastId = () => ledger.state.lastRun?.id ?? '';
    const tomorrow = isoTime(Date.now() + DAY_MS).replaceAll('-', '');
    const listed = await this.list(commonPrefix(lastId(), tomorrow.slice(0, 8)));
    // A manifest is written after its commit, so one that is still unknown after this is not another replica's.
    await ledger.catchUp();
    const unknown = await this.read(listed.filter(({ id }) => id > lastId()).map(({ path }) => path));
    const pending = ledger.state.owed.filter(({ steps }) => steps.includes('load'));
    const runs = await pLimit(READS_AT_ONCE).map(pending, (each) => committedRun(ledger, each));
    // Where no run is lost, the table's own commits say more of a load than its manifest does.
    const isWanted = ({ progress }: ManifestRecord) => unknown.length > 0 || !progress?.load;
    await this.refresh(
      runs.map(({ run, entry }) => ({ run, audit: auditOf(ledger.state, run, entry) })),
      isWanted,
    );
    for (const found of unknown) await this.adopt(found, () => found.run.id > lastId(), isFromOtherLedger);
    return unknown.length;
  }

  /** Compares every manifest with the ledger. Returns all runs. */
  async all(): Promise<RunRecord[]> {
    const { ledger } = this;
    const listed = await this.list('');
    await ledger.catchUp();
    const known = await readRuns(ledger);
    const entries = ledger.state.entries;
    const ids = new Set(known.map(({ run }) => run.id));
    await this.refresh(known);
    for (const found of await this.read(listed.filter(({ id }) => !ids.has(id)).map(({ path }) => path)))
      await this.adopt(found, () => true, false);
    return ledger.state.entries === entries ? known : readRuns(ledger);
  }

  private async list(prefix: string): Promise<{ id: string; path: string }[]> {
    const { object } = this;
    const folders = [object, ...(object.renamedFrom ? [{ ...object, ...object.renamedFrom }] : [])].map(manifestFolder);
    const listings = await Promise.all(folders.map((folder) => this.bronze.list(folder, prefix)));
    const found = listings.flatMap(({ files }, index) =>
      files.flatMap(({ name }) =>
        RUN_FILE.test(name) ? { id: name.slice(0, -'.json'.length), path: `${folders[index] ?? ''}/${name}` } : [],
      ),
    );
    return found.sort((a, b) => compareText(a.id, b.id));
  }

  private async read(paths: readonly string[]): Promise<ManifestRecord[]> {
    if (paths.length === 0) return [];
    const { readManifest } = await import('./readManifest.js');
    const found = await pLimit(READS_AT_ONCE).map(paths, async (path) => {
      const bytes = await readIfThere(this.bronze, path);
      return bytes ? [readManifest(path, bytes)] : [];
    });
    return found.flat();
  }

  private async refresh(
    known: readonly Pick<RunRecord, 'run' | 'audit'>[],
    isWanted: (found: ManifestRecord) => boolean = () => true,
  ): Promise<void> {
    const before = this.ledger.state.entries;
    const audits = new Map(known.map(({ audit }) => [audit.runId, audit]));
    const manifests = await this.read(known.map(({ run }) => run.manifest));
    // Another process may have recorded the newer verdict since the audits were read.
    const newer = await auditsAfter(this.ledger, before);
    const facts = manifests.flatMap((found) => {
      const audit = newer.get(found.run.id) ?? audits.get(found.run.id);
      return audit && isWanted(found) ? newerVerdicts(found, audit) : [];
    });
    if (facts.length > 0) await this.journal().recordIf(() => facts);
  }

  private async adopt(found: ManifestRecord, isUnknown: () => boolean, isFromOtherLedger: boolean): Promise<void> {
    await this.journal().recordIf((state) =>
      isUnknown() ? recoveryFacts(this.object, state, found, isFromOtherLedger) : undefined,
    );
  }

  /** Not a task's, because these facts overtake a check that is running. */
  private journal(): Journal {
    return new Journal(this.object, this.ledger, 'start', Date.now);
  }
}
