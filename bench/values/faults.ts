import type { Row } from './feeds.js';

interface Fault {
  /** The column that a feed must have. */
  needs: string;
  /** In a typed table the load fails, which is not what this benchmark is about. */
  breaksType?: true;
  spoil(rows: Row[]): Row[];
}

const inColumn = (needs: string, spoil: (value: string, at: number, rows: Row[]) => string): Fault => ({
  needs,
  spoil: (rows) => rows.map((row, at) => ({ ...row, [needs]: spoil(row[needs]!, at, rows) })),
});
const times = (value: string, factor: number) => (Number(value) * factor).toFixed(value.split('.')[1]?.length ?? 0);

/** Each leaves a file well formed. */
export const FAULTS: Record<string, Fault> = {
  'an empty column': inColumn('label', () => ''),
  'N/A for every amount': { ...inColumn('amount', () => 'N/A'), breaksType: true },
  'amounts in cents': inColumn('amount', (value) => times(value, 100)),
  'amounts in thousands': inColumn('amount', (value) => times(value, 0.001)),
  'a column of zeros': inColumn('amount', (value) => times(value, 0)),
  'one huge value': inColumn('amount', (value, at) => (at === 3 ? times(value.replace(/\d+/, '1'), 1e12) : value)),
  'every row twice': { needs: 'label', spoil: (rows) => [...rows, ...rows] },
  'two distinct keys': inColumn('id', (_, at, rows) => rows[at % 2]!.id!),
  'one repeated key': inColumn('id', (value, at, rows) => (at === 5 ? rows[2]!.id! : value)),
  'another date format': { ...inColumn('date', (value) => value.split('-').reverse().join('/')), breaksType: true },
  "last year's dates": inColumn('date', (value) => `${Number(value.slice(0, 4)) - 1}${value.slice(4)}`),
  'two columns swapped': {
    needs: 'label',
    breaksType: true,
    spoil: (rows) => rows.map((row) => ({ ...row, label: row.amount!, amount: row.label! })),
  },
};
