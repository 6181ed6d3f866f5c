import { MAX_LABEL_LENGTH } from './labels.js';

/** How many levels and groups back a total may reach, apart from the first row. */
const MAX_STARTS = 30;

/** The decimal separator is the last one, unless three digits follow it. Rows are only compared with each other. */
export function amountOf(cell = ''): number {
  if (cell.length > MAX_LABEL_LENGTH) return NaN;
  if (/^-?\d+(\.\d\d?)?$/.test(cell)) return Number(cell);
  // Most other cells are words or dates.
  if (/[a-z:]|\d-\d|^[A-Z]{4}/.test(cell)) return NaN;
  const withoutCode = cell.replace(/^[A-Z]{3} (?=[-\d])|(?<=\d) [A-Z]{3}$/, '');
  if (withoutCode !== cell) return amountOf(withoutCode);
  if (!/^[-+−(\s\p{Sc}.,]*\d[\d\s.,']*[-)\s\p{Sc}]*$/u.test(cell)) return NaN;
  const plain = cell.replace(/[\s'\p{Sc}]|[.,](?=\d{3}(\D|$))/gu, '').replace(',', '.');
  return Number(plain) || Number(plain.replace(/^\((.+)\)$|^−(.+)|(.+)-$/, '-$1$2$3'));
}

/** By column. `terms` counts the amounts that are not zero. */
interface Sums {
  amounts: number[];
  terms: number[];
}

export interface Sum {
  amount: number;
  terms: number;
  column: number;
  /** Whether it adds up all rows but the totals among them. */
  isGrand: boolean;
}

/** With three digits of its own, a sum is hardly chance. */
export const isPrecise = ({ amount }: Sum): boolean => /[1-9]\d+[1-9]/.test(String(amount).replace('.', ''));

const noSums = (): Sums => ({ amounts: [], terms: [] });

/** Adds up the rows, to recognise their total, a subtotal or their count. */
export class RunningTotals {
  private rows = 0;
  private last: number[] = [];
  private lastFirstCell?: string;
  private readonly sums = noSums();
  /** Of the rows that were taken for totals, in case they were not. */
  private readonly ofTotals: number[] = [];
  /** The sums where the group of rows with the last first cell began. */
  private groupStart = noSums();
  /** The sums after each of the last totals. */
  private starts = [noSums()];

  add(cells: readonly string[]): void {
    const { amounts, terms } = this.sums;
    if (cells[0] !== this.lastFirstCell) this.groupStart = { amounts: amounts.slice(), terms: terms.slice() };
    [this.last, this.lastFirstCell] = [cells.map(amountOf), cells[0]];
    this.rows++;
    this.last.forEach((amount, column) => {
      amounts[column] = (amounts[column] ?? 0) + (amount || 0);
      terms[column] = (terms[column] ?? 0) + (amount ? 1 : 0);
    });
  }

  addTotal(cells: readonly string[]): void {
    cells.forEach((cell, column) => (this.ofTotals[column] = (this.ofTotals[column] ?? 0) + (amountOf(cell) || 0)));
    this.starts = [
      ...this.starts.slice(1 - MAX_STARTS),
      { amounts: [...this.sums.amounts], terms: [...this.sums.terms] },
    ];
  }

  /** The cell that adds up the most rows. A single row counts only if it is the only one since the last total. */
  sumIn(cells: readonly string[]): Sum | undefined {
    const starts = [
      { amounts: this.ofTotals.map((amount) => -amount), terms: [] },
      noSums(),
      this.groupStart,
      ...this.starts,
    ];
    let best: Sum | undefined;
    for (const [column, amount] of cells.map(amountOf).entries()) {
      for (const start of amount ? starts : []) {
        const sum = (this.sums.amounts[column] ?? 0) - (start.amounts[column] ?? 0);
        const terms = (this.sums.terms[column] ?? 0) - (start.terms[column] ?? 0);
        // A sum of rounded amounts can be a little off.
        const rounding = Math.abs(sum - Math.round(sum)) < 1e-6 ? 1e-6 : 0.005 * (terms + 1);
        const counts = terms > (best?.terms ?? 0) && (terms > 1 || start === starts.at(-1));
        if (counts && Math.abs(amount - sum) <= Math.max(Math.abs(sum) * 1e-12, rounding))
          best = {
            amount,
            terms,
            column,
            isGrand: sum === this.sums.amounts[column] && terms === this.sums.terms[column],
          };
      }
    }
    return best;
  }

  /** A count may include the header and the trailer. The next of a series of row numbers is not one. */
  hasCount(cells: readonly string[], except?: number): boolean {
    const isCount = (amount: number, column: number) =>
      column !== except &&
      amount >= this.rows &&
      amount <= this.rows + 2 &&
      Number.isInteger(amount) &&
      amount !== (this.last[column] ?? NaN) + 1;
    return cells.some((cell, column) => isCount(Number(cell), column));
  }
}

/** Whether a cell is so large, or its column has such mixed signs, that it may add up these rows and others too. */
export function maySumUp(cells: readonly string[], rows: readonly (readonly string[])[]): boolean {
  return cells.map(amountOf).some((amount, column) => {
    const others = rows.map((row) => amountOf(row[column]) || 0);
    return !Number.isNaN(amount) && (others.some((other) => other < 0) || amount > 2 * Math.max(...others));
  });
}
