import type { DeliveryDiff, SampleRow } from '../core/model/diff.js';
import { measureNamed } from '../core/policy/measures.js';
import { eitherWording, quoteColumn, showCells } from '../core/util/cells.js';
import { count, listSome, printable, quoteValue } from '../core/util/text.js';
import { section, shortened, tableLines } from './tableLines.js';

const COLUMNS_SHOWN = 12;

const SUBJECTS: Record<DeliveryDiff['state'], string> = {
  waiting: 'It is waiting. If it is loaded',
  loaded: 'It is loaded. Compared with the table without it',
  replaced: 'Later deliveries have replaced it. When it was loaded',
  rejected: 'It is rejected. If it is approved',
};

/** In sentences. A waiting file may lack its header, so the names of its new columns are marked as cells. */
export function diffSummary({
  state,
  added,
  removed,
  changed,
  key,
  changedColumns,
  addedColumns,
  removedColumns,
}: DeliveryDiff): string[] {
  const byKey =
    key.length > 0
      ? `Rows are matched by ${listSome(key, quoteValue)}.`
      : removed > 0 && added > 0 && 'There is no key, so a changed row counts as removed and added.';
  const inBoth = changedColumns.filter(({ column }) => !addedColumns.includes(column));
  return [
    `${SUBJECTS[state]}: ${count(added, 'row')} added, ${removed} removed and ${changed} changed.`,
    byKey,
    inBoth.length > 0 &&
      `Changed columns: ${listSome(inBoth, ({ column, rows }) => `${quoteColumn(column)} in ${count(rows, 'row')}`)}.`,
    addedColumns.length > 0 &&
      `New columns: ${state === 'loaded' ? listSome(addedColumns, quoteColumn) : eitherWording(listSome(addedColumns, quoteValue), String(addedColumns.length))}.`,
    removedColumns.length > 0 && `Removed columns: ${listSome(removedColumns, quoteValue)}.`,
  ].filter((sentence) => sentence !== false);
}

function rowLines(rows: readonly SampleRow[]): string[] {
  const names = Object.keys(rows[0] ?? {}).slice(0, COLUMNS_SHOWN);
  return names.length > 0 ? tableLines([names, ...rows.map((row) => names.map((name) => shortened(row[name])))]) : [];
}

function changeLines({ key, samples }: DeliveryDiff): string[] {
  const changes = samples.changed.flatMap(({ before, after }) =>
    Object.keys(after)
      .filter((name) => before[name] !== after[name])
      .slice(0, COLUMNS_SHOWN)
      .map((name) => [
        ...key.map((each) => shortened(after[each])),
        name,
        shortened(before[name]),
        shortened(after[name]),
      ]),
  );
  return changes.length > 0 ? tableLines([[...key, 'Column', 'Before', 'After'], ...changes]) : [];
}

export const sampleLines = (diff: DeliveryDiff): string[] => [
  ...section('Some added rows', rowLines(diff.samples.added)),
  ...section('Some removed rows', rowLines(diff.samples.removed)),
  ...section('Some changed rows', changeLines(diff)),
];

export function describeDiff(id: string, diff: DeliveryDiff): string[] {
  const odd = diff.oddColumns.map(({ column, measure, now, usual }) => [
    column || '(all)',
    measureNamed(measure).label,
    now,
    usual,
  ]);
  return [
    `${id}: ${listSome(diff.files, printable)}, of the run ${diff.run}`,
    ...diffSummary(diff).map(showCells),
    ...section(
      'Odd columns',
      odd.length > 0 ? tableLines([['Column', 'Measure', 'This delivery', 'Usual'], ...odd]) : [],
    ),
    ...sampleLines(diff),
  ];
}
