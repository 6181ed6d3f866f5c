import type { TableProfile } from '../core/model/profile.js';
import { offer } from '../core/model/suggestion.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { describeGroups } from '../core/policy/badRows.js';
import { among, rowsIn } from '../core/policy/baseline.js';
import { quoteCell, quoteColumn } from '../core/util/cells.js';
import { sum } from '../core/util/statistics.js';
import { count, listSome, quoteValue } from '../core/util/text.js';
import { badRowsTableOf } from './badRowsTable.js';
import type { Change } from './change.js';
import type { Snapshot } from './delta/snapshot.js';
import { nullCountsOf } from './delta/statistics.js';
import { isSameType, typeName } from './delta/types.js';
import { isDelivered } from './identity.js';
import { findColumn } from './layout.js';
import { describeUnclearTimes } from './read/invalidValues.js';
import { nameAndPlace } from './read/messages.js';
import { RESCUED, type ReadCounts } from './read/rows.js';
import { SOURCE_FILE } from './sourceFiles.js';
import { keyNames } from './spec/writeSettings.js';

// What a load has to report, in words. Their cells are marked.

export function tableProfile({ fields, files }: Snapshot, { mode }: WriteSettings): TableProfile {
  const columns = fields.filter(isDelivered).map(({ name }) => name);
  const profile = { columns, hasRows: files.length > 0 };
  // In the other modes, a data file also has rows of earlier loads.
  const lastFiles =
    mode === 'overwrite'
      ? files
      : mode === 'append'
        ? files.toSorted((a, b) => b.modificationTime - a.modificationTime).slice(0, 1)
        : [];
  const counts = lastFiles.map(nullCountsOf);
  if (counts.length === 0 || counts.some(({ nulls }) => nulls.get(SOURCE_FILE) !== 0)) return profile;
  // A notebook adds columns of its own, such as `_run`.
  const own = columns.filter((name) => !name.startsWith('_'));
  const lastLoad = {
    rows: rowsIn(counts),
    filledColumns: own.filter((name) => counts.every(({ rows, nulls }) => (nulls.get(name) ?? rows) < rows)),
    fullColumns: own.filter((name) => counts.every(({ nulls }) => nulls.get(name) === 0)),
  };
  return { ...profile, lastLoad };
}

export function rowMismatch(counts: Change['counts']): string | undefined {
  const { read, written, superseded } = counts;
  const dropped =
    sum(counts.badRows?.files.map((file) => file.counted + file.dropped) ?? []) +
    counts.droppedForRepeatedKey +
    superseded;
  if (read === written + dropped) return undefined;
  return `Of ${count(read, 'row')} read, ${written} went into the table and ${dropped} were dropped.`;
}

const DROPPED = [
  ['droppedForRepeatedKey', 'with a repeated key (BronzeKeyViolationAction)'],
  ['skippedDataRows', 'of what looks like data (SkipRows, SkipFirstRows or SkipLastRows)'],
] as const;

export function rowsDropped(loads: readonly Change['counts'][], table: string): string | undefined {
  const found = DROPPED.flatMap(([key, cause]) => {
    const rows = sum(loads.map((counts) => counts[key] ?? 0));
    return rows > 0 ? `${count(rows, 'row')} ${cause}` : [];
  });
  const files = loads.flatMap(({ badRows }) => badRows?.files ?? []);
  const bad = sum(files.map(({ counted, dropped }) => counted + dropped));
  const sentences = [
    bad > 0 &&
      `The load dropped ${count(bad, 'bad row')}, which the table ${badRowsTableOf(table)} has: ${describeGroups(files, () => true)}.`,
    found.length > 0 && `The load dropped ${found.join(' and ')}.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

export function nullDates(counts: ReadCounts, names: readonly string[]): string | undefined {
  return (
    [misfitDates(counts, names), describeUnclearTimes(counts.unclearTimes ?? [], names)].filter(Boolean).join(' ') ||
    undefined
  );
}

function misfitDates({ dates }: ReadCounts, names: readonly string[]): string | undefined {
  const found = [...(dates ?? [])].flatMap(([position, columns]) =>
    columns.map((each) => ({ ...each, file: names[position] ?? '' })),
  );
  if (found.length === 0) return undefined;
  const values = listSome(
    found,
    ({ column, pattern, misfits, example, where, file }) =>
      `${pattern} did not match ${count(misfits, 'value')} of ${quoteValue(column)} (such as ${quoteCell(example)} in ${nameAndPlace(file, where)})`,
  );
  return `The Dateformat ${values}, so null was loaded. The column ${RESCUED} has the text.${offer(found[0]?.suggestions)}`;
}

export function schemaChanged(snapshot: Snapshot, { layout }: Pick<Change, 'layout'>): string | undefined {
  // A column that has become the IdentityColumn is still there.
  const before = snapshot.fields.filter((field) => isDelivered(findColumn(layout.fields, field.name) ?? field));
  if (before.length === 0) return undefined;
  const changes = layout.fields.filter(isDelivered).flatMap(({ name, type }) => {
    const old = findColumn(before, name);
    if (!old) return `${quoteColumn(name)} was added`;
    return isSameType(old.type, type)
      ? []
      : `${quoteValue(name)} changed from ${typeName(old.type)} to ${typeName(type)}`;
  });
  for (const { name } of before) if (!findColumn(layout.fields, name)) changes.push(`${quoteValue(name)} was removed`);
  return changes.length > 0
    ? `The columns of ${snapshot.folder} have changed: ${listSome(changes, String)}.`
    : undefined;
}

export function unlistedColumns(names: readonly string[]): string | undefined {
  if (names.length === 0) return undefined;
  const hint =
    'To load it, list it under Columns or set OtherColumns: keep. A rebuild then fills it in for the rows so far.';
  return `The supplier has added ${listSome(names, quoteColumn)}, which Columns does not list, so it is not loaded. ${hint}`;
}

/** `seen` are the columns that this delivery or an earlier one had. */
export function columnsMissing(
  { layout, counts }: Change,
  write: WriteSettings,
  { listed = [], seen }: { listed?: readonly string[]; seen: readonly string[] },
): string | undefined {
  if (counts.read === 0) return undefined;
  const keys = keyNames(write).filter((name) => !findColumn(layout.fields, name));
  const wasSeen = among(seen);
  const fields = listed.filter((name) => !wasSeen(name));
  const messages = [
    keys.length > 0 &&
      `UpsertKeyColumns names ${listSome(keys, quoteValue)}, which neither the files nor the table have, so rows are merged by the other keys.`,
    fields.length > 0 && `Columns lists ${listSome(fields, quoteValue)}, which no record has had, so null is loaded.`,
  ];
  return messages.filter(Boolean).join(' ') || undefined;
}
