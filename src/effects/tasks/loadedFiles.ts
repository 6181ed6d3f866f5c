import { acceptedFiles } from '../../core/delivery/run.js';
import type { LandedFile } from '../../core/ledger/facts.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import type { FileVersion } from '../../core/model/files.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { tracksVersions } from '../../core/policy/loadOrder.js';
import { readRuns, type CommittedRun } from '../readRuns.js';

/** The files that arrived after `first`, and are in the table already. */
export async function laterFiles(
  ledger: PersistentLedger,
  { run, entry }: CommittedRun,
  first: LandedFile,
): Promise<LandedFile[]> {
  if (ledger.state.loads.newestEntry < entry) return [];
  const records = await readRuns(ledger, entry);
  const earlier = new Set(run.files.slice(0, run.files.indexOf(first) + 1).map(({ destination }) => destination));
  return records
    .slice(records.findIndex((record) => record.entry === entry))
    .flatMap((record) =>
      acceptedFiles(record).filter(({ destination }) => record.entry !== entry || !earlier.has(destination)),
    );
}

/** The versions that a new run is compared with. Loads under another `Mode` or `PullMode` have not noted them. */
export async function loadedVersions(
  object: ObjectSettings,
  ledger: PersistentLedger,
): Promise<readonly FileVersion[]> {
  const { versions, txn } = ledger.state.loads;
  if (versions.length > 0 || txn === 0 || object.mode !== 'snapshot' || !tracksVersions(object)) return versions;
  return (await readRuns(ledger)).flatMap((record) => acceptedFiles(record));
}
