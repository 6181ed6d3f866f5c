import type { RunRecord } from '../core/delivery/run.js';
import type { Audit, Ruling } from '../core/ledger/audits.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import { actionsOf } from '../core/model/actions.js';
import { isSameDelivery } from '../core/model/files.js';
import type { GroupSettings, ObjectSettings } from '../core/model/settings.js';
import type { TableMode } from '../core/model/tableSettings.js';
import { waitsBehindQuarantine, writeModeOf } from '../core/policy/quarantine.js';
import type { Delivered } from '../core/policy/rebuild.js';
import { reversedAudits, type RulingRequest } from '../core/policy/rulings.js';
import { withAudits } from '../core/policy/tableWrites.js';
import { handsOff } from '../core/policy/tasks.js';
import { UndoPlanner } from '../core/policy/undo.js';
import { smallest } from '../core/util/statistics.js';
import { listSome } from '../core/util/text.js';
import { SKEW_MS } from '../core/util/time.js';
import { readBack } from '../storage/pastEntries.js';

// What an approval or a rejection does, for its form, its command and its delivery's page.

const LOADS: Record<TableMode, string> = {
  snapshot: 'Its rows then replace those of its snapshot in the table',
  overwrite: 'Its rows then replace all rows of the table',
  append: 'Its rows are then added to the table',
  merge: 'Its rows are then merged into the table',
};

const sentences = (...all: (string | false | undefined)[]): string[] => all.filter((each) => typeof each === 'string');

/** For a delivery that is quarantined, or that cannot be loaded. */
export function decisionEffects(object: ObjectSettings, ruling: Ruling): string[] {
  const { table } = object;
  const mode = writeModeOf(object);
  const isApproval = ruling === 'approved';
  return sentences(
    table &&
      (isApproval
        ? `${LOADS[mode]} ${table.name}, unless a later delivery has taken its place.`
        : `The table ${table.name} stays as it is.`),
    isApproval && handsOff(object) && 'It is handed off to the post steps, if it has not been before.',
    (isApproval ? waitsBehindQuarantine(object) : mode !== 'overwrite') && 'The deliveries that wait behind it go on.',
  );
}

export interface Reversal {
  object: ObjectSettings;
  request: RulingRequest;
  /** All of the object's runs. */
  records: readonly RunRecord[];
  groups: readonly GroupSettings[];
  ledgerOf: (group: GroupSettings) => PersistentLedger;
}

const idOf = ({ record, name }: Delivered) => `${record.run.id}/${name}`;

/** Compares the files that make up the table before and after the ruling. */
function tableEffects({ object, request, records }: Reversal, changed: ReadonlyMap<string, Audit>): string[] {
  const withRuling = withAudits(records, [...changed.values()]);
  const planner = object.table && new UndoPlanner(object, object.table, records, withRuling);
  const [before = [], after = []] = [records, withRuling].map((each) => planner?.inTable(each).flat());
  const table = `The table ${object.table?.name ?? ''}`;
  const isOwn = ({ record, name }: Delivered) => changed.has(record.run.id) && (request.names?.includes(name) ?? true);
  if (request.ruling === 'approved')
    return [
      after.some(isOwn)
        ? `${table} gets its rows, as one commit.`
        : `${table} stays as it is, because a later delivery has taken its place.`,
    ];
  // A snapshot is accepted as a whole set, so a file stays for as long as another set has it.
  const own = new Map(records.find(({ run }) => changed.has(run.id))?.run.files.map((file) => [file.name, file]));
  const kept = object.mode === 'snapshot' ? after.filter((file) => isSameDelivery(own.get(file.name), file)) : [];
  const stays =
    kept[0] &&
    `The run ${kept[0].record.run.id} also has ${listSome(kept, ({ name }) => name)}, whose rows therefore stay. To take them out, reject every run that has them, delete them at the source, and pull again.`;
  const known = new Set(before.map(idOf));
  const returned = after.find((file) => !known.has(idOf(file)) && !kept.includes(file));
  if (!before.some(isOwn) || (kept.length === own.size && !returned))
    return sentences(
      `${table} stays as it is${stays ? '' : ', since it has no rows that Landfall loaded from it'}.`,
      stays,
    );
  if (after.length === 0) return [`${table} is empty without it, apart from any rows that another program wrote.`];
  return sentences(
    `Its rows leave the table ${object.table?.name ?? ''}, and those that they replaced come back, as one commit.`,
    returned && `The rows of the earlier run ${returned.record.run.id} come back.`,
    stays,
  );
}

async function groupsThatUsed({ object, groups, ledgerOf }: Reversal, runs: readonly RunRecord[]): Promise<string[]> {
  const manifests = new Set(runs.map(({ run }) => run.manifest));
  const sinceMs = smallest(runs.map(({ committedMs }) => committedMs)) - SKEW_MS;
  const used: string[] = [];
  for (const group of groups.filter(({ members }) => members.includes(object))) {
    const actions = (await readBack(ledgerOf(group), ({ atMs }) => atMs < sinceMs)).flatMap((entry) =>
      actionsOf(group, entry),
    );
    if (actions.some((action) => action.type === 'group_ready' && action.manifests.some((each) => manifests.has(each))))
      used.push(`The group ${group.name} has used it, and what its job has done with it is not undone.`);
  }
  return used;
}

/** For a delivery that is not waiting for a decision. */
export async function reversalEffects(reversal: Reversal): Promise<string[]> {
  const { object, request, records } = reversal;
  const changed = new Map(reversedAudits(object, records, request).map((audit) => [audit.runId, audit]));
  const runs = records.filter(({ run }) => changed.has(run.id));
  const wasHandedOff = runs.some((record) => record.wasHandedOff);
  const table = object.table ? tableEffects(reversal, changed) : [];
  if (request.ruling === 'approved')
    return sentences(...table, handsOff(object) && !wasHandedOff && 'It is handed off to the post steps.');
  return sentences(
    ...table,
    wasHandedOff && 'What the post steps have done with it is not undone.',
    ...(await groupsThatUsed(reversal, runs)),
  );
}
