import { quoteText } from '../duck.js';
import { placeIn, unitOf } from './messages.js';
import type { ReadContext } from './readContext.js';
import { LINES_PER_SHEET } from './rows.js';
import { ofPosition, type Scan } from './scan.js';

// Where a scan's row is in its landed file.

/** SQL for the position of the landed file, from SQL for that of the file that is read. */
export const landedSql = ({ parts }: ReadContext, file: string): string =>
  parts.every(({ landed }, position) => landed === position)
    ? file
    : ofPosition(
        parts.map(({ landed }) => String(landed)),
        file,
      );

/** SQL for words such as `sheet "Prices", row 7`. */
export function placeSql({ parts, sheets }: ReadContext, { file, line }: Pick<Scan, 'file' | 'line'>): string {
  if (line === undefined) return 'NULL::VARCHAR';
  const ofParts = parts.map((part) => {
    const ofSheets = (sheets.get(part.position)?.names ?? [undefined]).map((sheet) => {
      const unit = part.format === 'parquet' ? 'row' : unitOf({ ...part, sheet });
      return quoteText(placeIn({ ...part, sheet }, 0, unit).slice(0, -'0'.length));
    });
    return `[${ofSheets.join()}]`;
  });
  return `${ofPosition(ofParts, file)}[(${line}) // ${LINES_PER_SHEET}::BIGINT + 1] || ((${line}) % ${LINES_PER_SHEET}::BIGINT)`;
}
