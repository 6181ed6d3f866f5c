import type { UnclearTimes } from '../../core/model/profile.js';
import { DAY_MS } from '../../core/util/time.js';
import { isNumeric } from '../spec/columnTypes.js';
import { convert, currencyIn } from './convert.js';
import { firstExample, perFile } from './findValues.js';
import type { ReadContext } from './readContext.js';
import type { Scan } from './scan.js';
import type { Survey, TypedCell, TypedScans } from './typedScans.js';

// Some values can be read only once all the values of their column are known. A load's own scan stops at the first
// such value, and this scan then looks at each column of each file.

interface Found {
  currency?: string | null;
  areDays?: boolean | null;
  example?: string | null;
  where?: string | null;
  unclear?: number;
}

function fieldsOf(
  context: ReadContext,
  { cell, type, format, text, value }: TypedCell,
  scan: Scan,
): string | undefined {
  if (isNumeric(type) && text) return `currency: mode(${currencyIn(text)})`;
  if ((format.timeZone ?? 'UTC') === 'UTC') return undefined;
  if (type === 'date') {
    const instant = convert(cell, 'timestamp', { ...format, timeZone: 'UTC' }).value;
    return `areDays: bool_and(epoch_us(${instant}) % ${DAY_MS * 1000} = 0)`;
  }
  if (type !== 'timestamp' && !cell.isLocalTime) return undefined;
  const isUnclear = `(${convert(cell, type, { ...format, ifUnclear: 'NULL' }).value}) IS NULL AND (${value}) IS NOT NULL`;
  return `${firstExample(context, scan, `${cell.sql}::VARCHAR`, isUnclear)}, unclear: (count(*) FILTER (${isUnclear}))::DOUBLE`;
}

export async function surveyColumns(context: ReadContext, typed: TypedScans): Promise<Survey> {
  const columns: Survey['columns'] = new Map();
  const unclearTimes: UnclearTimes[] = [];
  const found = perFile<Found>(context, typed, (cell, scan) => fieldsOf(context, cell, scan));
  for await (const { file, cell, currency, areDays, example, where, unclear } of found) {
    const { column, format } = cell;
    const known = columns.get(column) ?? { currencies: new Map<number, string>(), filesOfDays: [] };
    columns.set(column, known);
    if (currency) known.currencies.set(file, currency);
    if (areDays) known.filesOfDays.push(file);
    if (example && unclear) {
      const landed = context.parts[file]?.landed ?? file;
      unclearTimes.push({
        file: landed,
        column: column.name,
        zone: format.timeZone ?? '',
        example,
        where: where ?? undefined,
        values: unclear,
      });
    }
  }
  return { columns, unclearTimes };
}
