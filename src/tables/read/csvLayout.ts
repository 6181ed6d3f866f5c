import type { ReadSettings } from '../../core/model/tableSettings.js';
import { checkDelimiter, delimiterByName } from './csvDelimiter.js';
import type { CsvRecord, Dialect } from './csvRecords.js';
import { declaredDelimiter, firstRows, SAMPLE_CHARACTERS, type Sample } from './csvSample.js';
import { widthOf } from './grid/cells.js';
import { findTable, findTop, type TableLayout } from './grid/findTable.js';
import { fileError, suggesting, withColumns } from './messages.js';
import { ownName } from './rows.js';

export interface CsvLayout extends TableLayout<CsvRecord> {
  dialect: Dialect;
  /** Whether `rows` are all that the file has. */
  isWhole: boolean;
}

/** Whether the first two rows both have a space after each delimiter, as in `id, name`. */
function isSpaced(rows: readonly CsvRecord[], { delimiter }: Dialect): boolean {
  const spacedIn = (row: CsvRecord) => row.text.split(`${delimiter} `).length;
  return rows.length === 2 && rows.every((row) => widthOf(row) > 1 && spacedIn(row) >= row.cells.length);
}

export function layoutOf(sample: Sample, settings: ReadSettings, isInTable: (name: string) => boolean): CsvLayout {
  const { file, start, isComplete } = sample;
  const { quote, multiline, skipRows, columns } = settings;
  const delimiter = declaredDelimiter(start) ?? settings.delimiter ?? delimiterByName(ownName(file));
  const escape = settings.escape === '"' ? quote : settings.escape;
  const dialect: Dialect = { delimiter, quote, escape, multiline, skipRows };
  const { rows, error } = firstRows(sample, dialect);
  const grid = { file, rows, isWhole: isComplete && rows.length < sample.size };
  const top = findTop(grid, settings, isInTable);
  const first = rows[top.index];

  if (!top.isKnown) {
    const [, kind] = /^\s*(?:(\[\s*\{|\{\s*"[^"\n]*"\s*:)|<\?xml|<!doctype|<html|<[\w:]+(?: xmlns|><))/i.exec(
      start,
    ) ?? [null, null];
    if (kind !== null) {
      const error = fileError(file, 1, `It is ${kind ? 'JSON' : 'XML or HTML'}, not CSV. Check FileType.`);
      throw suggesting(withColumns(error, []), { settings: { FileType: kind ? 'json' : 'xml' } });
    }
    const isAsListed = !settings.header && first && first.cells.length === columns.length;
    const given = declaredDelimiter(start) === undefined ? settings : { ...settings, delimiter };
    const detected = isAsListed ? undefined : checkDelimiter(sample, { dialect, rows, header: first }, given);
    if (detected) return layoutOf(sample, { ...settings, delimiter: detected }, isInTable);
  }
  if (error) throw error;
  if (!first && !isComplete) throw fileError(file, 1, `No row ends within the first ${SAMPLE_CHARACTERS} characters.`);
  if (first) dialect.isSpaced = isSpaced(rows.slice(top.index, top.index + 2), dialect);
  const layout = findTable(grid, top, settings);
  if (rows.length < layout.skipped + layout.header.length && !isComplete)
    throw fileError(file, 1, `The rows that SkipFirstRows counts take more than ${SAMPLE_CHARACTERS} characters.`);
  return { ...layout, dialect, isWhole: grid.isWhole };
}
