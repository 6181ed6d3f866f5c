import type { ObjectPreview, PreviewedFault } from '../core/model/preview.js';
import { describeFault } from '../core/policy/badRows.js';
import { count, listSome, printable, quoteValue } from '../core/util/text.js';
import { indented, section, shortened, tableLines } from './tableLines.js';

/** A wider table is shown with a line for each column. */
const MAX_WIDTH = 160;
const ROWS_BESIDE_A_COLUMN = 3;

const SUBJECTS: Record<ObjectPreview['of'], string> = {
  file: 'read as a first delivery',
  waiting: 'waiting in bronze',
  source: 'not pulled yet',
  earlier: "decided on already, and read again with today's settings",
};

function rowLines({ columns, rows }: ObjectPreview): string[] {
  if (columns.length === 0) return [];
  const lines = tableLines([
    columns.map(({ name }) => name),
    columns.map(({ type }) => type),
    ...rows.map((row) => row.map((cell) => shortened(cell))),
  ]);
  if (lines.every(({ length }) => length <= MAX_WIDTH)) return lines;
  const first = rows.slice(0, ROWS_BESIDE_A_COLUMN);
  return tableLines(columns.map(({ name, type }, at) => [name, type, ...first.map((row) => shortened(row[at]))]));
}

const faultLines = (fault: PreviewedFault): string[] => [
  `${printable(fault.file)}: ${count(fault.rows, 'row')} where ${describeFault(fault)}`,
  ...indented([
    ...fault.examples.map(({ where, text }) => `${where}: ${quoteValue(text)}`),
    fault.advice ?? 'A setting drops such rows.',
  ]),
];

/** For a terminal and the page. */
export function describePreview(id: string, preview: ObjectPreview): string[] {
  const { files, of, run, goodRows, badRows, problems, notes, wouldLoad } = preview;
  const rows = goodRows === undefined ? '' : ` It has ${count(goodRows, badRows.length > 0 ? 'good row' : 'row')}.`;
  return [
    `${id}: ${listSome(files, printable)}, ${run === undefined ? '' : `of the run ${run}, `}${SUBJECTS[of]}`,
    ...section('Columns and first rows', rowLines(preview)),
    ...section('Bad rows', badRows.flatMap(faultLines)),
    ...section('Notes', notes),
    ...section('Problems', problems),
    '',
    `It would ${wouldLoad ? '' : 'not '}load.${rows}`,
  ];
}
