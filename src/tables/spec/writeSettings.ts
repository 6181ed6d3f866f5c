import type { TableMode, WriteSettings } from '../../core/model/tableSettings.js';
import { pathProblem } from '../../core/util/paths.js';
import { columnsIn, conditionProblem, parseMergeCondition, parseRowCondition } from './mergeCondition.js';
import { columnKey, OWN_COLUMN } from './readSettings.js';

/** The mode names that users can write. */
export const MODE_WORDS = ['overwrite', 'append', 'merge', 'upsert', 'snapshot'] as const;
export type ModeWord = (typeof MODE_WORDS)[number];

export const modeOf = (word: ModeWord): TableMode => (word === 'upsert' ? 'merge' : word);

export const DEFAULT_MEMORY_MB = 400;

/** In `IdentityColumn`, it stands for the last part of the table's name. */
export const TABLE_NAME_FIELD = /\{tablename\}/gi;

const MAX_SEGMENT_BYTES = 255;

/** Returns the reason why this is not a valid table folder, if any. */
export function tableNameProblem(name: string): string | undefined {
  const segments = name.split('/');
  if (segments.includes('')) return name === '' ? 'it is empty' : 'it has a slash with no name on one side';
  if (/\p{Cc}/u.test(name)) return 'it has a control character';
  if (segments.includes('_delta_log')) return 'that is the folder of a Delta log';
  if (segments.some((segment) => new TextEncoder().encode(segment).length > MAX_SEGMENT_BYTES))
    return `it is longer than ${MAX_SEGMENT_BYTES} bytes`;
  return pathProblem(name);
}

/** As `tableNameProblem`, for a table that is written, which Fabric must be able to show. */
export function targetNameProblem(name: string): string | undefined {
  const [refused] = /["'`#%+:?]/.exec(name) ?? [];
  return tableNameProblem(name) ?? (refused && `Fabric does not allow ${refused} in a table's name`);
}

/** Fabric's maintenance takes no other characters. */
export const legalTableName = (name: string): string => name.replace(/[^\p{L}\p{M}\p{N}_]+/gu, '_');

/** Whether an `IdentityColumn` only switches off the one that it would inherit. */
export const isNoColumn = (pattern: string): boolean => /^(off|false|none)$/i.test(pattern);

/** Returns the reason why this is not a valid `IdentityColumn`, if any. */
export function identityColumnProblem(pattern: string): string | undefined {
  const name = columnKey(pattern.replace(TABLE_NAME_FIELD, 't'));
  if (/[{}]/.test(pattern.replace(TABLE_NAME_FIELD, ''))) return 'the only field is {tablename}';
  if (name === '') return 'it has no character that a column name may have';
  return OWN_COLUMN.test(name) ? 'Landfall uses that name itself' : undefined;
}

/** The columns of the new rows that decide which rows they replace. */
export function keyNames({
  mode,
  mergeCondition,
  upsertKeys,
  snapshotKeys,
  primaryKey = [],
}: WriteSettings): readonly string[] {
  if (mode === 'snapshot') return snapshotKeys ?? [];
  if (mode !== 'merge') return [];
  if (mergeCondition === undefined) return upsertKeys?.length ? upsertKeys : primaryKey;
  return columnsIn(parseMergeCondition(mergeCondition).keys.flatMap(({ source }) => source));
}

/** The columns of a change feed that say what a row does, each with the setting that names it. */
export function feedColumns({ sequenceBy, deleteWhen }: WriteSettings) {
  const tested = deleteWhen === undefined ? [] : columnsIn(parseRowCondition(deleteWhen));
  return [
    ...(sequenceBy === undefined ? [] : [{ name: sequenceBy, setting: 'SequenceBy' as const }]),
    ...tested.map((name) => ({ name, setting: 'DeleteWhen' as const })),
  ];
}

interface WriteProblem {
  key: 'Mode' | 'MergeCondition';
  message: string;
}

/** Returns the reason why every load with these settings would fail, if any. */
export function writeProblem(write: WriteSettings): WriteProblem | undefined {
  const { mode, mergeCondition, snapshotKeys } = write;
  if (mode === 'snapshot' && !snapshotKeys?.length) {
    const message =
      'A snapshot needs SnapshotKeyColumns, to say which rows it replaces. To replace all, use overwrite.';
    return { key: 'Mode', message };
  }
  if (mode !== 'merge') return undefined;
  if (mergeCondition !== undefined) {
    const message = conditionProblem(mergeCondition, parseMergeCondition);
    return message === undefined ? undefined : { key: 'MergeCondition', message };
  }
  if (keyNames(write).length > 0) return undefined;
  const message = 'A merge needs a key. Set UpsertKeyColumns or MergeCondition, or IsPrimaryKey under Columns.';
  return { key: 'Mode', message };
}
