import { isBlank, isPlaceholder, isValue, type GridRow } from './cells.js';

/** More rows would change little, and cost time. */
const MAX_LEARNED_ROWS = 1000;
const MAX_RECORD_TYPES = 3;

/** Three words or more, and not all with a capital, as a name would be. */
const isSentence = (cell: string) => /\S \p{Ll}+ \S|\S \S+ \p{Ll}/u.test(cell.slice(0, 100));

/** What the rows of a table have in each column, so that a row that is not one of them stands out. */
export class UsualCells {
  private rows = 0;
  private readonly columns: Record<'filled' | 'known' | 'values' | 'withDigit' | 'withSpace' | 'sentences', number>[] =
    [];
  private readonly firstCells = new Set<string>();

  constructor(
    private readonly nullValues: readonly string[],
    rows: readonly GridRow[] = [],
  ) {
    for (const row of rows) this.add(row);
  }

  add({ cells }: GridRow): void {
    if (this.firstCells.size <= MAX_RECORD_TYPES) this.firstCells.add(cells[0] ?? '');
    if (this.rows === MAX_LEARNED_ROWS) return;
    this.rows++;
    cells.forEach((cell, at) => {
      const column = (this.columns[at] ??= {
        filled: 0,
        known: 0,
        values: 0,
        withDigit: 0,
        withSpace: 0,
        sentences: 0,
      });
      if (!isBlank(cell)) column.filled++;
      if (this.isNull(cell)) return;
      column.known++;
      if (isValue(cell)) column.values++;
      if (/\d/.test(cell)) column.withDigit++;
      if (cell.trim().includes(' ')) column.withSpace++;
      if (isSentence(cell)) column.sentences++;
    });
  }

  isEverFilled(column: number): boolean {
    return (this.columns[column]?.filled ?? 0) > 0;
  }

  /** Whether the cell is empty in a column that every row fills. */
  isMissing(cell: string | undefined, column: number): boolean {
    return this.columns[column]?.filled === this.rows && isBlank(cell);
  }

  /** Whether the cell is a word in a column of values. */
  isStrayWord(cell: string, column: number): boolean {
    return this.allHave('values', column) && !/\d/.test(cell) && !this.isNull(cell);
  }

  /** Whether the cell is a value or nothing in a column of text. */
  lacksText(cell: string, column: number): boolean {
    const { known, values } = this.columns[column] ?? {};
    return this.rows > 1 && known === this.rows && values === 0 && (isBlank(cell) || isValue(cell));
  }

  /** Whether the cell has several words in a column of codes, or a sentence in a column that has none. */
  isProse(cell: string, column: number): boolean {
    const { withSpace, sentences } = this.columns[column] ?? {};
    return isSentence(cell)
      ? sentences === 0
      : withSpace === 0 && this.allHave('withDigit', column) && cell.trim().includes(' ');
  }

  /** Whether the first column has a few record types, such as `D`, and this is another. */
  isNewRecordType([first = '']: readonly string[]): boolean {
    const { size } = this.firstCells;
    return size > 0 && size <= MAX_RECORD_TYPES && this.rows >= 2 * size && !this.firstCells.has(first);
  }

  allHave(what: 'values' | 'withDigit', column: number): boolean {
    const counts = this.columns[column];
    return counts !== undefined && counts.known > 0 && counts[what] === counts.known;
  }

  private isNull(cell: string): boolean {
    return isPlaceholder(cell) || this.nullValues.includes(cell.trim());
  }
}
