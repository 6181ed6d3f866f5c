import {
  filledIn,
  hasNames,
  isBlank,
  isSetApart,
  isText,
  isUnderline,
  isValue,
  widthOf,
  type GridRow,
} from './cells.js';
import {
  isCertainLabel,
  isFooterText,
  isStatistic,
  isSubtotalLabel,
  isTotalWord,
  isTrailerWord,
  mayLabelTotal,
} from './labels.js';
import { amountOf, isPrecise, RunningTotals } from './totals.js';
import { UsualCells } from './usualCells.js';

export interface Verdict {
  /** What the row looks like. */
  what: string;
  /**
   * Where that shows that it is not data: anywhere, among the last rows, only in a footer that another row shows, or if
   * the rows with the same empty cells all add up.
   */
  holds: 'anywhere' | 'last' | 'inFooter' | 'ifConfirmed';
}

export const TOTAL = 'a total';
export const SECOND_TABLE = 'the header of another table';
const NOTE = 'a note';
const TRAILER = 'a total or a trailer';
const MAX_FOOTER_ROWS = 20;
const MAX_KEPT_SUBTOTALS = 1000;

/** The rows that leave one column empty. It may be an optional column, so their sums must be no coincidence. */
interface Unlabelled {
  rows: GridRow[];
  hits: number;
  misses: number;
  /** The sums of several rows. One that cannot be chance counts twice. */
  weight: number;
  isProven?: boolean;
}

const isOptional = (each?: Unlabelled) => each !== undefined && each.misses > each.hits + 3;

/** Compares each row of a table with those above it. */
export class RowJudge {
  readonly usual: UsualCells;
  readonly totals = new RunningTotals();
  private readonly byEmptyColumn: (Unlabelled | undefined)[] = [];
  private previous?: GridRow;
  private lastData?: GridRow;
  private rowsSinceGap = Infinity;
  private isInSecondTable = false;
  private isUnderTotal = false;

  constructor(
    private readonly width: number,
    nullValues: readonly string[],
  ) {
    this.usual = new UsualCells(nullValues);
  }

  /** The subtotals that have no label. */
  get confirmed(): Set<GridRow> {
    const isSure = (each?: Unlabelled) => each && (each.isProven ?? (each.weight > 1 && each.hits >= 4 * each.misses));
    return new Set(
      this.byEmptyColumn.filter(isSure).flatMap((each) => each?.rows.filter(({ isSkipped }) => !isSkipped) ?? []),
    );
  }

  /** Undefined for a row of data. Call it for each row in turn. */
  judge(row: GridRow): Verdict | undefined {
    const isApart = this.previous !== undefined && isSetApart(row, this.previous);
    this.rowsSinceGap = isApart ? 0 : this.rowsSinceGap + 1;
    const total = this.asTotal(row);
    const verdict = total ?? this.asTrailer(row) ?? this.asNote(row, isApart);
    this.previous = row;
    this.isUnderTotal = total?.holds === 'anywhere';
    if (total) this.totals.addTotal(row.cells);
    else if (verdict?.holds !== 'anywhere') this.totals.add(row.cells);
    if (verdict) return verdict;
    this.usual.add((this.lastData = row));
    return undefined;
  }

  /** Whether it differs from the rows above in a way in which a total would. */
  standsOut({ cells }: GridRow): boolean {
    const { usual } = this;
    const isOdd = (cell: string, at: number) =>
      usual.isMissing(cell, at) || usual.isStrayWord(cell, at) || mayLabelTotal(cell);
    return cells.some(isOdd) || usual.isNewRecordType(cells) || isTrailerWord(cells[0]);
  }

  /** The texts that the last row of data does not have in the same column. */
  private ownTexts({ cells }: GridRow): string[] {
    return cells.filter(
      (cell, at) => cell !== this.lastData?.cells[at] && isText(cell) && Number.isNaN(amountOf(cell)),
    );
  }

  /** Whether it starts with an id or a date of its own. An amount is neither. */
  private hasOwnKey({ cells: [first] }: GridRow): boolean {
    return first !== this.lastData?.cells[0] && isValue(first) && !/^[^.,]+[.,]\d\d?$/.test(first ?? '');
  }

  private asTotal(row: GridRow): Verdict | undefined {
    const [{ cells }, { usual }] = [row, this];
    if (row.role === 'total' || (this.isUnderTotal && isStatistic(filledIn(row)[0])))
      return { what: TOTAL, holds: 'anywhere' };
    const empty: number[] = [];
    for (let at = 0; at < cells.length; at++) if (isBlank(cells[at]) && usual.isEverFilled(at)) empty.push(at);
    if (this.hasOwnKey(row)) return this.asUnlabelled(row, empty);
    const at = cells.findIndex((cell, at) => mayLabelTotal(cell) || usual.isStrayWord(cell, at));
    if (at < 0 && empty.every((column) => isOptional(this.byEmptyColumn[column]))) return undefined;
    const [label, texts] = [cells[at], this.ownTexts(row)];
    // The other texts of such a row name its group, as in `Subtotal,North`. A bare `Total` may be a company.
    const isSure = isCertainLabel(label) || isSubtotalLabel(label);
    const sum = label === filledIn(row)[0] && (isSure || isTotalWord(label)) ? this.totals.sumIn(cells) : undefined;
    if (sum && sum.terms > (isSure || isPrecise(sum) ? 1 : 2))
      return { what: isTrailerWord(label) ? TRAILER : TOTAL, holds: 'anywhere' };
    if (label === undefined || texts.some((text) => text !== label))
      return texts.length > 1 ? this.asUnlabelled(row, empty) : this.asUnlabelled(row, empty, texts);
    // Further right, the same word is an ordinary value.
    const isFirst = label === filledIn(row)[0] && mayLabelTotal(label);
    const group = this.lastData?.cells.find((cell) => label.startsWith(`${cell} `) || label.endsWith(` ${cell}`));
    const isOutOfPlace = usual.isStrayWord(label, at) || (at > 0 && usual.isMissing(cells[0], 0));
    const namesGroup = !isBlank(group) && !mayLabelTotal(group) && cells.some((cell, at) => usual.isMissing(cell, at));
    const isCertain = isFirst && (isCertainLabel(label) || isOutOfPlace || namesGroup);
    const terms = isCertain ? 0 : (this.totals.sumIn(cells)?.terms ?? 0);
    if (isCertain || terms > (mayLabelTotal(label) && !isBlank(group) ? 0 : 1))
      return { what: isTrailerWord(label) ? TRAILER : TOTAL, holds: 'anywhere' };
    return this.asUnlabelled(row, empty, texts);
  }

  /** Without `texts`, the row has too much of its own to be a total. */
  private asUnlabelled(row: GridRow, empty: readonly number[], texts?: readonly string[]): Verdict | undefined {
    const open = empty
      .map((at) => (this.byEmptyColumn[at] ??= { rows: [], hits: 0, misses: 0, weight: 0 }))
      .filter((each) => !isOptional(each));
    const sum = texts && open.length > 0 ? this.totals.sumIn(row.cells) : undefined;
    // A grand total that leaves out the subtotals proves them, even in a column that is optional.
    if (sum?.isGrand && isPrecise(sum)) for (const each of this.byEmptyColumn) if (each?.weight) each.isProven = true;
    for (const each of open) {
      each[sum ? 'hits' : 'misses']++;
      if (sum && each.hits <= MAX_KEPT_SUBTOTALS) each.rows.push(row);
      if (sum && sum.terms > 1) each.weight += texts?.length === 0 || isPrecise(sum) ? 2 : 1;
    }
    return sum && { what: TOTAL, holds: 'ifConfirmed' };
  }

  private asTrailer(row: GridRow): Verdict | undefined {
    const [{ cells }, { usual, totals }] = [row, this];
    const [first = ''] = cells;
    const [isNewType, isWord] = [usual.isNewRecordType(cells), isTrailerWord(first)];
    const isTotal = first.includes(':') && isTotalWord(first);
    if (/:\s*\d/.test(first) && (isWord || isTotal) && totals.hasCount(first.split(':')))
      return { what: TRAILER, holds: 'last' };
    if (
      !(isNewType || isWord || isTotal || totals.hasCount(cells)) ||
      this.ownTexts(row).some((text) => text !== first)
    )
      return undefined;
    const sum = totals.sumIn(cells);
    const isExact = sum !== undefined && sum.terms > 1 && isPrecise(sum);
    const [hasSum, hasCount] = [isExact || (sum?.terms ?? 0) > (isWord ? 1 : 2), totals.hasCount(cells, sum?.column)];
    const lacksText = cells.some((cell, at) => at > 0 && usual.lacksText(cell, at));
    const signs = [isNewType, isWord, hasSum, hasCount, lacksText].filter(Boolean).length;
    const isNamed = isWord && (usual.isStrayWord(first, 0) || lacksText || (hasCount && /^trailer/i.test(first)));
    return isTotal || isNamed || signs > 2 || (isExact && hasCount) ? { what: TRAILER, holds: 'last' } : undefined;
  }

  private asNote(row: GridRow, isApart: boolean): Verdict | undefined {
    const [{ cells }, { usual, width }] = [row, this];
    const hasStrayWord = (isApart || cells.length !== width) && cells.some((cell, at) => usual.isStrayWord(cell, at));
    if (isApart && hasStrayWord && hasNames(row) && filledIn(row).length > 1) {
      this.isInSecondTable = true;
      return { what: SECOND_TABLE, holds: 'last' };
    }
    if (this.isInSecondTable) return { what: NOTE, holds: 'inFooter' };
    const at = cells.findIndex((cell) => !isBlank(cell));
    const [text = '', isInLastBlock] = [cells[at], this.rowsSinceGap < MAX_FOOTER_ROWS];
    if (!this.lastData || isValue(text)) return undefined;
    if (!isText(text) && isUnderline(row)) return { what: 'an underline', holds: 'last' };
    const isAlone = widthOf(row) === at + 1;
    const lacksCells = cells.length < width || cells.some((cell, column) => usual.isMissing(cell, column));
    if (!lacksCells && !isInLastBlock && !hasStrayWord && !isFooterText(text)) return undefined;
    if (isAlone && isApart && lacksCells && isText(text)) return { what: NOTE, holds: 'anywhere' };
    const isWorded =
      isFooterText(text) && (isInLastBlock || lacksCells || cells.length > width || usual.isProse(text, at));
    const isUnlike = usual.isProse(text, at) || usual.isStrayWord(text, at);
    const isOutOfPlace = width === 1 ? isInLastBlock && isUnlike : lacksCells && isAlone && isUnlike;
    if (isWorded || isOutOfPlace || hasStrayWord) return { what: NOTE, holds: 'last' };
    const mayBeInFooter = width === 1 ? isInLastBlock : (isAlone && lacksCells) || cells.length < width;
    return mayBeInFooter ? { what: NOTE, holds: 'inFooter' } : undefined;
  }
}
