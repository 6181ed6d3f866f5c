import type { Random } from '../alerts/random.js';

// Healthy feeds. Each delivers once a day, from a Monday.

export const FIRST_DAY_MS = Date.UTC(2025, 0, 6, 6);
export const DAY_MS = 86_400_000;

export type Row = Record<string, string>;

export interface Feed {
  /** By column. The faults are planted in `id`, `amount`, `date` and `label`, where a feed has them. */
  types: Record<string, string>;
  rowsOn(day: number, random: Random): Row[];
}

const dateOn = (day: number) => new Date(FIRST_DAY_MS + day * DAY_MS).toISOString().slice(0, 10);
const isWeekend = (day: number) => day % 7 >= 5;
const isMonthEnd = (day: number) => dateOn(day + 1).endsWith('-01');
const around = (middle: number, spread: number, random: Random) => middle * Math.exp(spread * random.normal());
const rows = (count: number, rowOf: (at: number) => Record<string, string | number>): Row[] =>
  Array.from({ length: Math.max(Math.round(count), 1) }, (_, at) =>
    Object.fromEntries(Object.entries(rowOf(at)).map(([name, value]) => [name, String(value)])),
  );

const MONEY = 'decimal(18,2)';
const CORE = { id: 'bigint', date: 'date', amount: MONEY, label: 'string' };
const TOWNS = ['Lyon', 'Den Haag', 'Köln', "L'Aquila", 'Oslo', 'Saint-Malo'];

const orders = (usualCount: number): Feed => ({
  types: { ...CORE, quantity: 'int', discount: MONEY, note: 'string' },
  rowsOn: (day, random) =>
    rows(around(usualCount * (isWeekend(day) ? 0.25 : 1), 0.3, random), (at) => ({
      id: 100_000 * (day + 1) + at,
      date: dateOn(day - random.whole(0, 2)),
      amount: around(40, 1, random).toFixed(2),
      label: random.pick(TOWNS),
      quantity: Math.ceil(around(1.2, 0.8, random)),
      discount: random.chance(day % 28 === 25 ? 0.9 : 0.1) ? around(5, 0.5, random).toFixed(2) : '0.00',
      note: random.chance(0.08) ? random.pick(['Gate 4', 'call first', '2nd floor, left']) : '',
    })),
});

export const FEEDS: Record<string, Feed> = {
  orders: orders(400),
  few_orders: orders(9),
  many_orders: orders(4000),
  stock: {
    types: { ...CORE, in_stock: 'int', ean: 'string' },
    rowsOn: (day, random) =>
      rows(800 + 2 * day, (at) => ({
        id: at + 1,
        date: dateOn(day),
        amount: ((3 + ((at * 37) % 400)) * 1.0005 ** day).toFixed(2),
        label: `Part ${(at * 7919).toString(36)}`,
        in_stock: random.chance(0.15) ? 0 : Math.round(around(30, 1.2, random)),
        ean: String(at * 7919).padStart(13, '0'),
      })),
  },
  weather: {
    types: { date: 'date', label: 'string', celsius: 'double', rain: 'double', amount: MONEY },
    rowsOn(day, random) {
      const [mean, wetness] = [-4 + day / 6 + 3 * random.normal(), random.chance(0.45) ? 0 : random.next()];
      return rows(96, (at) => ({
        date: dateOn(day),
        label: `Station ${at % 4}`,
        celsius: (mean + 2 * random.normal()).toFixed(1),
        rain: random.chance(wetness) ? around(0.8, 1, random).toFixed(1) : 0,
        amount: (1013 + 8 * random.normal()).toFixed(2),
      }));
    },
  },
  ledger: {
    types: { ...CORE, account: 'string', due: 'date' },
    rowsOn: (day, random) =>
      rows(isMonthEnd(day) ? 900 : isWeekend(day) ? 12 : 150, (at) => ({
        id: 10_000 * (day + 1) + at,
        date: dateOn(day - (random.chance(0.03) ? random.whole(1, 60) : 0)),
        amount: (around(isMonthEnd(day) ? 900 : 300, 1.8, random) * (at % 2 ? -1 : 1)).toFixed(2),
        label: random.pick(['Invoice', 'Payment', 'Fee']),
        account: `0${random.whole(100, 160)}`,
        due: random.chance(0.5) ? dateOn(day + random.pick([14, 30, 90])) : '',
      })),
  },
  fast_growth: {
    types: { ...CORE, amount: 'bigint', change: 'bigint' },
    rowsOn: (day, random) =>
      rows(21, (at) => {
        const amount = Math.round((2 + at * at) * 1.12 ** Math.min(day, 60) * around(1, 0.05, random));
        return {
          id: at + 1,
          date: dateOn(day),
          amount,
          label: `Region ${at}`,
          change: Math.round(amount * 0.1 * random.normal()),
        };
      }),
  },
  rates: {
    types: { date: 'date', label: 'string', amount: 'decimal(18,4)' },
    rowsOn: (day, random) =>
      rows(30, (at) => ({
        date: dateOn(day - Math.max((day % 7) - 4, 0)),
        label: `C${String.fromCharCode(65 + (at % 26))}${at < 26 ? 'D' : 'R'}`,
        amount: around(0.7 * 1.4 ** at, 0.01, random).toFixed(4),
      })),
  },
  clicks: {
    types: { id: 'string', at: 'timestamp', label: 'string', referrer: 'string', amount: 'bigint' },
    rowsOn(day, random) {
      const referred = random.between(0.3, 0.6);
      return rows(around(random.chance(0.04) ? 9000 : 1500, 0.2, random), (at) => ({
        id: `${random.whole(1e9, 9e9).toString(16)}-${day}-${at}`,
        at: new Date(FIRST_DAY_MS + (day - random.next()) * DAY_MS).toISOString(),
        label: `/${random.pick(['shop', 'help', 'blog'])}/${Math.round(around(20, 2, random))}`,
        referrer: random.chance(referred) ? random.pick(['https://a.example/', 'https://b.example/?q=7']) : '',
        amount: Math.ceil(around(800, 1.5, random)),
      }));
    },
  },
  claims: {
    types: { ...CORE, settled: MONEY },
    rowsOn: (day, random) =>
      rows(around(60, 0.5, random), (at) => ({
        id: 1000 * (day + 1) + at,
        date: dateOn(day - Math.floor(around(5, 1.2, random))),
        amount: (200 / (1 - random.next()) ** (1 / 1.5)).toFixed(2),
        label: random.pick(['fire', 'theft', 'water']),
        settled: random.chance(0.04) ? around(500, 1, random).toFixed(2) : '',
      })),
  },
  daily_total: {
    types: { date: 'date', amount: MONEY, refunds: MONEY },
    rowsOn: (day, random) =>
      rows(1, () => ({
        date: dateOn(day),
        amount: around(isWeekend(day) ? 2000 : 30_000, 0.3, random).toFixed(2),
        refunds: random.chance(0.3) ? around(80, 1, random).toFixed(2) : '0.00',
      })),
  },
};
