import { acceptedFiles, isFirstLoadedBy, isOnlyLanded, type RunRecord } from '../delivery/run.js';
import { hasVerdict, namesWith, type Audit, type LoadRecord } from '../ledger/audits.js';
import type { LandedFile, LoadFact, RebuildScope } from '../ledger/facts.js';
import { DIGESTS_KEPT_MS } from '../ledger/foldLoads.js';
import type { ObjectState } from '../ledger/state.js';
import type { Situation } from '../model/checkInput.js';
import { hasSameBytes, isSameDelivery, namesOf, versionOf } from '../model/files.js';
import {
  LoadError,
  type RebuildDelivery,
  type RebuildRequest,
  type RebuildResult,
  type TableInspection,
} from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import type { ReadSettings } from '../model/tableSettings.js';
import { getOrMake, groupBy } from '../util/collections.js';
import { sum } from '../util/statistics.js';
import { shellWord } from '../util/text.js';
import { acceptedBadRows } from './badRows.js';
import { among } from './baseline.js';
import { tracksDigests } from './digests.js';
import { tracksVersions } from './loadOrder.js';
import { sortFiles } from './order.js';
import { TableWrites } from './tableWrites.js';

export type Delivered = LandedFile & { record: RunRecord };

/** A recreated ledger counts its entries from 1 again, so it needs an id of its own. */
export const appIdOf = ({ id }: Pick<ObjectSettings, 'id'>, { loads, watchedSinceMs }: ObjectState): string =>
  loads.appId ?? `landfall:${id.toLowerCase()}:${watchedSinceMs ?? 0}`;

const contentKey = ({ name, md5, etag }: LandedFile) => `${name}/${md5 ?? etag}`;

/** Drops each file that repeats the last one of its name. A file that was left out still comes between the two. */
function withoutRepeats(
  deliveries: Delivered[][],
  isRepeat: (known: LandedFile | undefined, file: LandedFile) => boolean,
  isAccepted: (file: Delivered) => boolean = () => true,
): Delivered[][] {
  const last = new Map<string, LandedFile>();
  const isNew = (file: Delivered) => {
    const isKnown = isRepeat(last.get(file.name), file);
    if (isKnown || isAccepted(file)) last.set(file.name, file);
    else last.delete(file.name);
    return !isKnown && isAccepted(file);
  };
  return deliveries.map((files) => files.filter(isNew)).filter((files) => files.length > 0);
}

/** The deliveries whose loads, in this order, give the table. */
export function deliveriesOf(
  object: ObjectSettings,
  records: readonly RunRecord[],
  scope: RebuildScope,
): Delivered[][] {
  const { table } = object;
  const runs = records.map((record) =>
    acceptedFiles(record, isFirstLoadedBy(record, scope)).map((file) => ({ ...file, record })),
  );
  let deliveries = runs.filter((files) => files.length > 0);
  if (object.mode === 'incremental') {
    const accepted = new Set(deliveries.flat().map(({ record, name }) => `${record.run.id}/${name}`));
    const landed = records.map((record) => record.run.files.map((file) => ({ ...file, record })));
    let files = withoutRepeats(landed, hasSameBytes, ({ record, name }) =>
      accepted.has(`${record.run.id}/${name}`),
    ).flat();
    if (table?.mode === 'append' && !table.appendsSameName) {
      const last = new Map(files.map((file) => [file.name, file]));
      files = files.filter((file) => last.get(file.name) === file);
    }
    deliveries = (table?.keepsSourceOrder ? sortFiles(files, object.order) : files).map((file) => [file]);
  } else if (tracksVersions(object)) deliveries = withoutRepeats(deliveries, isSameDelivery);
  return table?.mode === 'overwrite' ? deliveries.slice(-1) : deliveries;
}

export function withCopies(
  deliveries: readonly Delivered[][],
  records: readonly RunRecord[],
  readSettingsOf?: (file: Delivered) => ReadSettings | undefined,
): RebuildDelivery[] {
  const copies = groupBy(
    records.flatMap(({ run }) => run.files),
    contentKey,
  );
  const loadedWith = new Map(
    new TableWrites(records).all.flatMap(({ badRows = [] }) =>
      badRows.map((kept) => [`${kept.runId}/${kept.name}`, kept.counted]),
    ),
  );
  const acceptedIn = (files: readonly Delivered[]) =>
    Math.max(
      files[0] ? acceptedBadRows(files[0].record.audit, files[0].name) : 0,
      sum(files.map(({ record, name }) => loadedWith.get(`${record.run.id}/${name}`) ?? 0)),
    );
  return deliveries.map((files) => ({
    acceptedBadRows: acceptedIn(files),
    runId: files[0]?.record.run.id ?? '',
    deliveredMs: files[0]?.record.run.startedMs ?? 0,
    read: files[0] && readSettingsOf?.(files[0]),
    isCounted: files.some(({ record }) => hasVerdict(record.audit, 'approved')),
    files: files.map((file) => ({ name: file.name, copies: copies.get(contentKey(file)) ?? [] })),
  }));
}

/** Adds the files that were approved, but for which the table has no place in any pull of them. */
export function rowsAfterRebuild(
  read: RebuildResult['runRows'] = [],
  changed: readonly Audit[],
  inTable: readonly Delivered[][],
): NonNullable<LoadFact['runRows']> {
  const byRun = new Map<string, Map<string, number | null>>();
  const rowsOf = (runId: string) => getOrMake(byRun, runId, () => new Map<string, number | null>());
  for (const [runId, name, rows] of read) rowsOf(runId).set(name, rows);
  const files = groupBy(inTable.flat(), ({ record }) => record.run.id);
  for (const pulls of groupBy(changed, ({ key }) => key).values()) {
    const placed = new Set(pulls.flatMap(({ runId, remaining }) => [...remaining, ...namesOf(files.get(runId) ?? [])]));
    for (const audit of pulls)
      for (const name of namesWith(audit, 'approved')) if (!placed.has(name)) rowsOf(audit.runId).set(name, null);
  }
  return Array.from(byRun, ([runId, rows]) => [runId, [...rows]]);
}

/** The history that later deliveries are compared with, once the table holds only these. */
export function historyAfterRebuild(
  { object, state, nowMs }: Situation,
  deliveries: readonly Delivered[][],
  lastColumns: readonly string[] | undefined,
): Omit<LoadRecord, 'runId'> {
  const { baseline } = state.loads;
  const isOptional = among(baseline.optional ?? []);
  const isRequired = (name: string) => !isOptional(name) && !baseline.recent?.some(([each]) => each === name);
  const recent = deliveries
    .flat()
    .filter(
      ({ record }) =>
        tracksDigests(object) && nowMs - record.committedMs <= DIGESTS_KEPT_MS && record.audit.load?.rows !== 0,
    );
  const [last] = deliveries.at(-1) ?? [];
  const current = object.mode === 'snapshot' ? last?.record.run.files : last && [last];
  return {
    baseline: { ...baseline, required: lastColumns?.filter(isRequired) },
    digests: recent.map(({ name, md5, size }) => {
      const known = state.loads.digests.get(name);
      const isKnown = md5 !== undefined && known !== undefined && (known.packedMd5 ?? known.md5) === md5;
      return isKnown
        ? [name, known.md5, known.size, known.packedMd5 ?? null, known.rowsDigest]
        : [name, md5 ?? null, size ?? 0];
    }),
    versions: tracksVersions(object) ? current?.map(versionOf) : undefined,
  };
}

/** Whether rows with this `_run_id` and `_source_file` are the object's own. An earlier release wrote no run. */
export function ownRowsTest(records: readonly RunRecord[]): RebuildRequest['isOwn'] {
  const writes = new TableWrites(records);
  const runIds = new Set(records.map(({ run }) => run.id));
  const unmarked = new Set(
    records.flatMap((record) =>
      isOnlyLanded(record) && !record.isRecovered
        ? []
        : namesOf(record.run.files).filter((name) => !writes.hasRunId(record, name)),
    ),
  );
  return (runId, name) => (runId === undefined ? unmarked.has(name) : runIds.has(runId));
}

/** Adding to another ledger's rows would add the same history again. */
export function refuseOtherLedger(
  { id, table }: ObjectSettings,
  { txn, hasRows, otherLedgers }: TableInspection,
): void {
  const other = otherLedgers.at(-1)?.replace(/^landfall:|:\d+$/g, '');
  if (!table || table.mode === 'overwrite' || txn > 0 || !hasRows || other === undefined) return;
  const [whose, hint, force] =
    other === id.toLowerCase()
      ? ['an earlier ledger of this object', 'If State was lost', '']
      : [
          `the ledger of ${other}`,
          `If this object was renamed, set RenamedFrom: ${other}. Otherwise set another TableName or`,
          ' --force',
        ];
  throw new LoadError(
    `The table ${table.name} was filled by ${whose}, so its rows could double. ${hint}, ` +
      `to replace the table with this object's deliveries, run: landfall load ${shellWord(id)} --rebuild${force}`,
  );
}

/** The runs that landed while the object had no table, and still belong in it. */
export function backlogOf(object: ObjectSettings, { loads }: ObjectState, records: readonly RunRecord[]): RunRecord[] {
  const landed = records.filter((record) => !record.isQueued && record.audit.remaining.length > 0);
  if (object.table?.mode !== 'overwrite') return landed;
  return landed.filter(({ entry }) => entry > loads.newestEntry).slice(object.table.historyKey ? 0 : -1);
}

export function adviseOnRebuild({ id, table }: ObjectSettings, { message }: LoadError): LoadError {
  return new LoadError(
    `The table ${table?.name ?? ''} is missing, or is not as the ledger left it, and cannot be rebuilt. ${message} To try again: landfall load ${shellWord(id)} --rebuild`,
  );
}
