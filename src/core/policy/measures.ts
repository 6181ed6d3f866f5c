import type { ColumnProfile, OddColumn, ValueProfile } from '../model/valueProfile.js';
import { count, quoteValue } from '../util/text.js';

// What the `Profile` check compares. Each measure is one number for a column of a delivery.

export interface Measured {
  column: ColumnProfile;
  delivery: ValueProfile;
  /** The column in the delivery before this one. Unset where dates may well go back, as in a correction. */
  previous?: ColumnProfile;
  /** The column in the latest delivery of the history. */
  latest: ColumnProfile;
  latestRows: number;
}

export interface Measure {
  label: string;
  /** Undefined if the delivery says nothing about it. */
  of(measured: Measured): number | undefined;
  /** How far chance alone moves it in a delivery of this size. */
  chance(measured: Measured): number;
  /** The directions in which it can go wrong. */
  wrong: 'up' | 'down' | 'both';
  /** How far beyond the earlier values it is odd, and how far it is nearly certain to be wrong. */
  odd: number;
  certain?: number;
  /** Whether a fall at the turn of the year may be a running total that starts again. */
  mayRestart?: true;
  describe: (value: number) => string;
}

const percent = (share: number) => `${Number((100 * share).toPrecision(share > 0.99 ? 3 : 2))}%`;
const magnitude = (power: number) =>
  `about ${Number((10 ** power).toPrecision(1)).toLocaleString('en-US', { maximumSignificantDigits: 1 })}`;
const among = (amount: number) => 1 / Math.sqrt(amount);
const numbersIn = ({ column }: Measured) => column.values * (column.numbers ?? 0);
/** A column with one value in every row is a single draw. */
const amongDistinct = ({ column }: Measured) => among(column.distinct);
/** A column that numbers the rows grows with them. */
const withRows = ({ column, delivery, latestRows }: Measured) =>
  column.distinct === column.values ? Math.abs(Math.log10((delivery.rows + 1) / (latestRows + 1))) : 0;
const ofNumbers = (key: 'zeros' | 'negatives' | 'typical' | 'largest') => (measured: Measured) =>
  (measured.column.numbers ?? 0) > 0.5 ? measured.column[key] : undefined;
const signedLog = (days: number) => Math.sign(days) * Math.log10(1 + Math.abs(days));
const inDays = (value: number) => count(Math.round(10 ** Math.abs(value) - 1), 'day');

function usualDateFormat({ column, latest }: Measured): number | undefined {
  if (!latest.dateFormat || !column.dateFormat) return undefined;
  const [format, share] = column.dateFormat;
  const isSwapped = column.dateOrder !== undefined && column.dateOrder !== (latest.dateOrder ?? column.dateOrder);
  return format === latest.dateFormat[0] && !isSwapped ? share : 0;
}

/** In the order in which they explain a column. Only the first that is odd is given. */
export const MEASURES = {
  repeatedRows: {
    label: 'rows that repeat another',
    of: ({ column, delivery }) => (column.name === '' ? delivery.repeatedRows : undefined),
    chance: ({ delivery }) => among(delivery.rows) / 2,
    wrong: 'up',
    odd: 0.1,
    certain: 0.42,
    describe: percent,
  },
  nulls: {
    label: 'empty cells',
    of: ({ column }) => column.nulls,
    chance: ({ delivery }) => among(delivery.rows),
    wrong: 'up',
    odd: 0.25,
    certain: 0.95,
    describe: percent,
  },
  dateFormat: {
    label: 'dates in the usual format',
    of: usualDateFormat,
    chance: ({ column }) => among(column.values) / 2,
    wrong: 'down',
    odd: 0.2,
    certain: 0.9,
    describe: percent,
  },
  numbers: {
    label: 'values that are numbers',
    of: ({ column }) => column.numbers,
    chance: amongDistinct,
    wrong: 'both',
    odd: 0.3,
    certain: 0.95,
    describe: percent,
  },
  zeros: {
    label: 'zeros',
    of: ofNumbers('zeros'),
    chance: (measured) => among(numbersIn(measured)),
    wrong: 'up',
    odd: 0.35,
    describe: percent,
  },
  typical: {
    label: 'a typical number',
    of: ofNumbers('typical'),
    chance: (measured) => {
      const { distinct, spread = 0, zeros = 0 } = measured.column;
      return (
        withRows(measured) + (distinct < 3 ? 0.8 : 2 * Math.max(spread, 0.3) * among(numbersIn(measured) * (1 - zeros)))
      );
    },
    wrong: 'both',
    odd: 0.6,
    certain: 1.6,
    mayRestart: true,
    describe: magnitude,
  },
  largest: {
    label: 'the largest number',
    of: ofNumbers('largest'),
    chance: withRows,
    wrong: 'up',
    odd: 1.3,
    describe: magnitude,
  },
  negatives: {
    label: 'negative numbers',
    of: ofNumbers('negatives'),
    chance: amongDistinct,
    wrong: 'both',
    odd: 0.5,
    describe: percent,
  },
  leadingZeros: {
    label: 'values that start with a zero',
    of: ({ column }) => column.leadingZeros,
    chance: amongDistinct,
    wrong: 'down',
    odd: 0.5,
    describe: percent,
  },
  repeats: {
    label: 'values that repeat another',
    of: ({ column: { values, distinct } }) => (values > 0 ? 1 - distinct / values : undefined),
    // More values of a few kinds repeat more often.
    chance: ({ column, latest }) =>
      among(column.values) + (column.values > 2 * latest.values && latest.distinct < latest.values ? 1 : 0),
    wrong: 'up',
    odd: 0.4,
    describe: percent,
  },
  keyRepeats: {
    label: 'repeats in a column that looks like a key',
    of: ({ column: { keyRepeats }, delivery }) =>
      keyRepeats === undefined || delivery.rows < 10 ? undefined : Math.min(keyRepeats, 1),
    chance: () => 0,
    wrong: 'up',
    odd: 1,
    describe: (any) => (any > 0 ? 'some' : 'none'),
  },
  shapes: {
    label: 'values with the usual shape',
    of: ({ column: { shapes }, latest }) =>
      shapes && latest.shapes && (shapes.find(([shape]) => shape === latest.shapes?.[0]?.[0])?.[1] ?? 0),
    chance: amongDistinct,
    wrong: 'down',
    odd: 0.45,
    describe: percent,
  },
  days: {
    label: 'the time from the oldest date to the newest',
    of: ({ column: { days } }) => (days === undefined ? undefined : signedLog(days)),
    chance: ({ latest }) => (latest.values < 5 ? Infinity : 0),
    wrong: 'up',
    odd: 1.1,
    describe: inDays,
  },
  newestDay: {
    label: 'the newest date, against that of the delivery before',
    of: ({ column: { newestDay }, previous }) =>
      newestDay === undefined || previous?.newestDay === undefined
        ? undefined
        : signedLog(Math.min(newestDay - previous.newestDay, 0)),
    chance: ({ column }) => among(column.values),
    wrong: 'down',
    odd: 0.25,
    describe: (value) => (value < 0 ? `${inDays(value)} earlier` : 'not earlier'),
  },
} satisfies Record<string, Measure>;

export const measureNamed = (name: string): Measure => MEASURES[name as keyof typeof MEASURES];

export const describeOddColumn = ({ column, measure, now, usual }: OddColumn): string =>
  `${column === '' ? 'In the whole delivery' : `In ${quoteValue(column)}`}, ${measureNamed(measure).label}: ${now}, usually ${usual}.`;
