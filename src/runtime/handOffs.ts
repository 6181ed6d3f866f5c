import type { PendingSteps, Run } from '../core/ledger/facts.js';
import { groupReadyOf, pulledFile } from '../core/model/actions.js';
import type { GroupSettings, ObjectOrGroup, ObjectSettings, Place } from '../core/model/settings.js';
import { keptFiles } from '../core/policy/manifest.js';
import { joinPath } from '../core/util/paths.js';
import { formatTime } from '../core/util/timeText.js';
import { committedRun } from '../effects/committedRun.js';
import type { HandOffInputs } from '../effects/tasks/handOff.js';
import type { StoredLedger } from '../storage/storedLedger.js';

type LedgerOf = (object: ObjectOrGroup) => StoredLedger;

function addressOf(place: Place): string {
  if (place.kind === 'folder') return place.path;
  // The address of an account that is reached through a secret is part of that secret.
  return joinPath('url' in place.access ? place.access.url : '', place.container, place.prefix);
}

const dateOf = ({ timeZone }: ObjectOrGroup, ms: Run['startedMs']) => formatTime(ms, 'yyyy-MM-dd', timeZone);

const tablesOf = (objects: readonly ObjectSettings[], ledgerOf: LedgerOf): string[] =>
  objects.flatMap((object) => ledgerOf(object).state.loads.last?.table ?? []);

/** What an object's post steps get: one run, and its manifest. */
export const objectHandOff = (object: ObjectSettings, ledgerOf: LedgerOf, place: () => Place): HandOffInputs => ({
  tables: () => tablesOf([object], ledgerOf),
  async read(pending: PendingSteps) {
    const ledger = ledgerOf(object);
    const { run } = await committedRun(ledger, pending);
    const bronze = addressOf(place());
    const task = {
      manifest: run.manifest,
      manifestPath: joinPath(bronze, run.manifest),
      bronze,
      runId: run.id,
      runDate: run.script?.backfill ?? dateOf(object, run.startedMs),
      connection: object.connection,
      object: object.name,
      files: keptFiles(run, ledger.state.audits.get(run.id)).map(pulledFile),
    };
    return { parameters: { ManifestPath: run.manifest }, task };
  },
});

/** What a group's post steps get: the manifests of all its members. */
export const groupHandOff = (group: GroupSettings, ledgerOf: LedgerOf, place: () => Place): HandOffInputs => ({
  tables: () => tablesOf(group.members, ledgerOf),
  async read({ entry }: PendingSteps) {
    const { facts, atMs } = await ledgerOf(group).entry(entry);
    const ready = facts.find((fact) => fact.type === 'group_ready');
    if (!ready) throw new Error(`entry ${entry} of the ledger has no group_ready`);
    const { manifests, members, run } = groupReadyOf(group, ready, atMs);
    const bronze = addressOf(place());
    const task = {
      group: group.name,
      manifests,
      manifestPaths: manifests.map((manifest) => joinPath(bronze, manifest)),
      members,
      bronze,
      runId: run,
      runDate: dateOf(group, atMs),
    };
    return { parameters: { ManifestPaths: JSON.stringify(manifests) }, task };
  },
});
