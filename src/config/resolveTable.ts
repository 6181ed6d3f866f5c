import type { DecryptionSettings } from '../core/model/readTools.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { ReadSettings, TableSettings } from '../core/model/tableSettings.js';
import { DEFAULT_SCHEMA, historyFolderOf, newTableFolder, type TableName } from '../core/policy/tableFolder.js';
import { folderOf } from '../core/util/paths.js';
import { matchesMany } from '../core/util/pattern.js';
import { DAY_MS } from '../core/util/time.js';
import { ENCRYPTED, isNamedAsEncrypted, refusalByName } from '../tables/spec/fileNames.js';
import { activeColumns, columnKey, nameInTable, primaryKeyOf, sourceNames } from '../tables/spec/readSettings.js';
import { legalTableName, modeOf, tableNameProblem, writeProblem } from '../tables/spec/writeSettings.js';
import { describeLocation } from './diagnostics.js';
import { withoutExtensions } from './layers.js';
import type { ObjectDraft, ResolvedObject } from './objectDraft.js';
import { resolveHistory, reviewChangeFeed } from './resolveChanges.js';
import { resolveRead } from './resolveRead.js';
import { quote } from './valueTypes.js';

const MODE_OF_KEY = {
  MergeCondition: 'merge',
  UpsertKeyColumns: 'merge',
  SequenceBy: 'merge',
  DeleteWhen: 'merge',
  SnapshotKeyColumns: 'snapshot',
} as const;

function nameOf(draft: ObjectDraft, object: ObjectSettings): TableName {
  const { TableName: given, TableSchema: schema, ConnectionPrefix } = draft.values;
  if (given?.includes('/') && schema !== undefined && draft.own.layer.TableSchema && folderOf(given) !== schema)
    draft.error('TableSchema', `TableName has the schema ${folderOf(given)} already. Keep one of them.`);
  if (given !== undefined) return { name: given, schema };
  const stem = isNamedAsEncrypted(object.name) ? withoutExtensions(object.name) : object.name;
  const rawName = [ConnectionPrefix, stem].filter(Boolean).join('_').toLowerCase();
  const problem = tableNameProblem(rawName);
  const message = `${quote(rawName)} cannot be a folder under Tables/: ${problem ?? ''}. Set TableName.`;
  if (problem) draft.error(ConnectionPrefix ? 'ConnectionPrefix' : 'LoadTable', message);
  const name = rawName.split('/').map(legalTableName).join('/');
  return { name, schema, ...(name !== rawName && { rawName }) };
}

/** A key may be named as in the files. A merge would otherwise go on without it. */
function inTable(read: ReadSettings, names: readonly string[] | undefined): string[] | undefined {
  const columns = activeColumns(read);
  return names?.map((name) => {
    const isSame = (other: string) => columnKey(other) === columnKey(name);
    const renamed = columns.find((column) => sourceNames(column).some(isSame));
    return renamed && !columns.map(nameInTable).some(isSame) ? nameInTable(renamed) : name;
  });
}

/** `mode` is the default, used if the draft sets no `Mode`. */
export function tableSettingsOf(
  draft: ObjectDraft,
  { name, mode }: Pick<TableSettings, 'name' | 'mode'>,
): TableSettings {
  const { values } = draft;
  const read = resolveRead(draft);
  const table: TableSettings = {
    name,
    mode: modeOf(values.Mode ?? mode),
    partitionBy: inTable(read, values.PartitionBy),
    mergeCondition: values.MergeCondition,
    upsertKeys: inTable(read, values.UpsertKeyColumns),
    snapshotKeys: inTable(read, values.SnapshotKeyColumns),
    primaryKey: primaryKeyOf(read),
    keepsOnePerKey: values.BronzeKeyViolationAction?.toLowerCase() === 'keepone',
    identityColumn: values.IdentityColumn,
    read,
  };
  if (values.BronzeKeyViolationAction !== undefined && !table.keepsOnePerKey)
    draft.warn('BronzeKeyViolationAction', 'Only keepone is supported, so this has no effect.');
  const problem = writeProblem(table);
  if (problem) draft.error(problem.key, problem.message);
  return table;
}

/** The extension that every name ends in, if the pattern's text shows one. */
const extensionIn = (pattern: string | undefined): string =>
  pattern?.includes('|') ? '' : (/\.\w+(?=\$$|\\[Zz]$)|\.(gpg|pgp|xlsb|7z)$/i.exec(pattern ?? '')?.[0] ?? '');

/** Refuses an object whose files, going by their names, could never be loaded. */
function refuseUnreadableNames(draft: ObjectDraft, { convertScript }: ReadSettings): void {
  const { SourceTable = '', SourceFilter, MemberFilter, FileType, DecryptionKeySecret } = draft.values;
  const names = [
    SourceFilter
      ? (['SourceFilter', extensionIn(SourceFilter.source)] as const)
      : (['SourceTable', SourceTable] as const),
    ['MemberFilter', extensionIn(MemberFilter?.source)] as const,
  ];
  for (const [key, name] of names) {
    const lacksKey = isNamedAsEncrypted(name) && !DecryptionKeySecret?.length;
    const refusal = lacksKey ? ENCRYPTED : convertScript === undefined && refusalByName(name, FileType);
    if (refusal) draft.error(key, `Such a file cannot be loaded into a table. ${refusal}`);
  }
}

export function resolveTable(draft: ObjectDraft, object: ObjectSettings, memoryMB: number): TableSettings | undefined {
  const { values, layer } = draft;
  if (!values.LoadTable) return undefined;
  const mode = object.mode === 'incremental' ? 'append' : 'overwrite';
  const hasOneName = !layer.SourceFilter && !matchesMany(object.filter);
  const named = nameOf(draft, object);
  const table = tableSettingsOf(draft, { name: named.name, mode });
  if (object.active && object.type !== 'script') refuseUnreadableNames(draft, table.read);
  if (table.mode === 'merge') {
    table.sequenceBy = values.SequenceBy && inTable(table.read, [values.SequenceBy])?.[0];
    table.deleteWhen = values.DeleteWhen;
    reviewChangeFeed(draft, table);
  }
  return {
    ...table,
    ...resolveHistory(draft, table),
    ...named,
    isModeImplied: !layer.Mode,
    appendsSameName: values.OnSameName ? values.OnSameName === 'append' : hasOneName,
    isSameNameImplied: !layer.OnSameName,
    keepsSourceOrder: layer.SourceOrder !== undefined,
    memoryMB: values.LoadMemoryMB ?? memoryMB,
    vacuumMs: values.VacuumDays * DAY_MS,
  };
}

export function resolveDecryption(draft: ObjectDraft): DecryptionSettings | undefined {
  const { LoadTable, DecryptionKeySecret: keySecrets = [] } = draft.values;
  return LoadTable && keySecrets.length > 0 ? { keySecrets, passphraseSecrets: draft.passphraseSecrets } : undefined;
}

function warnAboutLikelyMistakes({ settings: { table, type, mode }, draft }: ResolvedObject): void {
  if (!table) {
    const key = draft.own.layer.TableName ? 'TableName' : 'Mode';
    if (draft.layer.LoadTable) return;
    draft.warnIfSet(key, 'without LoadTable: true');
    if (draft.values.KeepHistory) draft.warn('KeepHistory', 'No history is kept without LoadTable: true.');
    return;
  }
  for (const key of Object.keys(MODE_OF_KEY) as (keyof typeof MODE_OF_KEY)[]) {
    if (table.mode !== MODE_OF_KEY[key]) draft.warnIfSet(key, `with Mode ${table.mode}. Set Mode: ${MODE_OF_KEY[key]}`);
  }
  if (/\.|\/.*\//.test(table.name))
    draft.warn('TableName', 'Fabric expects a name, or a schema and a name with one slash, as in dbo/orders.');
  if (table.mode !== 'overwrite') return;
  if (type === 'script' && !draft.layer.Mode) {
    const message =
      "Each run of the script would overwrite the table, and drop the earlier runs' rows. " +
      'Set Mode to append or merge, or to overwrite if that is intended.';
    draft.warn('LoadTable', message);
  } else if (type !== 'script' && mode === 'incremental') {
    draft.warn('Mode', 'Each file of an incremental object is a delivery, so the table will keep only the last one.');
  }
}

/** Runs the checks that need the tables of all objects. */
export function reviewTables(objects: readonly ResolvedObject[]): void {
  objects.forEach(warnAboutLikelyMistakes);
  // Spark's catalog is case-insensitive.
  const folder = ({ settings: { table } }: ResolvedObject) => (table ? newTableFolder(table, false).toLowerCase() : '');
  const loading = objects.filter(({ settings }) => settings.table);
  const owners = new Map(loading.toReversed().map((object) => [folder(object), object]));
  const historyOwners = new Map(owners);
  for (const object of loading.filter(({ settings }) => settings.table?.historyKey)) {
    const path = historyFolderOf(folder(object));
    const other = historyOwners.get(path);
    if (other)
      object.draft.error('KeepHistory', `${other.settings.id} needs Tables/${path} too. Set another TableName.`);
    historyOwners.set(path, object);
  }
  for (const object of loading) {
    const inSchema = owners.get(`${DEFAULT_SCHEMA}/${folder(object)}`);
    if (inSchema && object.settings.table?.schema === undefined) {
      const message =
        `In a lakehouse with schemas, this table goes to Tables/${folder(inSchema)}, which ${inSchema.settings.id} loads. ` +
        'Set another TableName, or TableSchema: off.';
      object.draft.warn('LoadTable', message);
    }
    for (let path = folder(object); path !== ''; path = folderOf(path)) {
      const other = owners.get(path);
      if (!other || other === object) continue;
      const conflict = `${other.settings.id} (${describeLocation(other.draft.own.at)}) loads Tables/${path}`;
      const how = path === folder(object) ? 'too' : 'and this table would be inside it';
      object.draft.error('TableName', `${conflict}, ${how}. Give each object a table of its own.`);
    }
  }
}
