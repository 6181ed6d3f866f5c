import type { PendingSteps } from '../../core/ledger/facts.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import { groupReadyOf, pulledFile } from '../../core/model/actions.js';
import { isGroup, type ObjectOrGroup, type Place } from '../../core/model/settings.js';
import { keptFiles } from '../../core/policy/manifest.js';
import { joinPath } from '../../core/util/paths.js';
import { formatTime } from '../../core/util/timeText.js';
import { committedRun } from '../readRuns.js';

function addressOf(place: Place): string {
  if (place.kind === 'folder') return place.path;
  // The address of an account that is reached through a secret is part of that secret.
  return joinPath('url' in place.access ? place.access.url : '', place.container, place.prefix);
}

/** What the post steps get. An object hands off one run and its manifest, and a group the manifests of all its members. */
export async function postInputOf(
  object: ObjectOrGroup,
  ledger: PersistentLedger,
  pending: PendingSteps,
  place: Place,
) {
  const bronze = addressOf(place);
  const dateOf = (ms: number) => formatTime(ms, 'yyyy-MM-dd', object.timeZone);
  if (isGroup(object)) {
    const { facts, atMs } = await ledger.entry(pending.entry);
    const ready = facts.find((fact) => fact.type === 'group_ready');
    if (!ready) throw new Error(`entry ${pending.entry} of the ledger has no group_ready`);
    const { manifests, members, run: runId } = groupReadyOf(object, ready, atMs);
    const manifestPaths = manifests.map((manifest) => joinPath(bronze, manifest));
    return { group: object.name, manifests, manifestPaths, members, bronze, runId, runDate: dateOf(atMs) };
  }
  const { run } = await committedRun(ledger, pending);
  return {
    // Starts at `Files/`, while `manifestPath` is an absolute path or a URL.
    manifest: run.manifest,
    manifestPath: joinPath(bronze, run.manifest),
    bronze,
    runId: run.id,
    runDate: run.script?.backfill ?? dateOf(run.startedMs),
    connection: object.connection,
    object: object.name,
    files: keptFiles(run, ledger.state.audits.get(run.id)).map(pulledFile),
  };
}
