import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { workbookOf, zipOf } from '../../test/support/workbooks.js';
import { inRepository, timed } from './commands.js';
import { writeLines } from './loads.js';

// The same orders in each format. `baselines/toParquet.py` has the same columns.

const TYPES = {
  id: 'bigint',
  customer: 'string',
  ordered: 'date',
  shipped: 'timestamp',
  amount: 'decimal(18,2)',
  quantity: 'int',
  paid: 'boolean',
  remark: 'string',
};
export const ORDER_COLUMNS = Object.entries(TYPES).map(([SourceColumn, SourceDataType]) => ({
  SourceColumn,
  SourceDataType,
}));

function orderOf(id: number, version = 0) {
  const mixed = Math.imul(id + version * 7919, 0x9e3779b1) >>> 0;
  const ordered = `2026-0${1 + (mixed % 9)}-${10 + (mixed % 19)}`;
  return {
    id,
    customer: `${['Müller', 'Jansen', 'Smith'][mixed % 3]} ${mixed % 50_000}`,
    ordered,
    shipped: `${ordered} ${10 + (mixed % 13)}:${10 + (mixed % 47)}:${10 + (mixed % 43)}`,
    amount: (mixed % 1e6) / 100,
    quantity: mixed % 40,
    paid: mixed % 7 < 3,
    remark: `Order ${mixed.toString(36)}, gate ${mixed % 97}`,
  };
}

interface Orders {
  rows: number;
  /** Changes the values, and not the ids. */
  version?: number;
  /** The distance between two ids. */
  step?: number;
}

type Write = (path: string, orders: Orders) => void | Promise<void>;

const text =
  (start: string, lineOf: (order: ReturnType<typeof orderOf>, isLast: boolean) => string, end = ''): Write =>
  (path, { rows, version, step = 1 }) => {
    writeLines(
      path,
      start,
      (row) => lineOf(orderOf(row * step, version), row === rows),
      (written) => written >= rows,
    );
    appendFileSync(path, end);
  };

const delimited = (delimiter: string, decimal: string, end?: string) =>
  text(
    `${Object.keys(TYPES).join(delimiter)}\n`,
    (order) =>
      Object.values({
        ...order,
        amount: order.amount.toFixed(2).replace('.', decimal),
        remark: `"${order.remark}"`,
      }).join(delimiter),
    end,
  );
const csv = delimited(',', '.');

const changed =
  (write: Write, change: (bytes: Buffer) => Uint8Array | Promise<Uint8Array>): Write =>
  async (path, orders) => {
    await write(path, orders);
    writeFileSync(path, await change(readFileSync(path)));
  };

const listed = (start: string, end: string) =>
  text(start, (order, isLast) => JSON.stringify(order) + (isLast ? '' : ','), end);
const onOneLine = (bytes: Buffer) => Buffer.from(bytes.toString().replaceAll('\n', ''));

const xml = text(
  '<?xml version="1.0" encoding="UTF-8"?>\n<orders>\n',
  (order) =>
    `  <order>${Object.entries(order)
      .map(([name, value]) => `<${name}>${value}</${name}>`)
      .join('')}</order>`,
  '</orders>\n',
);

const sheet: Write = async (path, { rows, version }) => {
  const dayOf = (time: string) => Date.parse(`${time}Z`) / 86_400_000 + 25_569;
  const cells = Array.from({ length: rows }, (_, n) => {
    const order = orderOf(n + 1, version);
    const [ordered, shipped] = [
      { value: dayOf(order.ordered), format: 14 },
      { value: dayOf(order.shipped), format: 22 },
    ];
    return Object.values({ ...order, ordered, shipped });
  });
  writeFileSync(path, await workbookOf([{ rows: [Object.keys(TYPES), ...cells] }]));
};

/** Runs the baseline in `cwd`, where it leaves `polars.parquet`. */
export async function polars(cwd: string, ...args: string[]) {
  const output = join(cwd, 'polars.txt');
  const { seconds } = await timed('python3', [inRepository('bench/baselines/toParquet.py'), ...args], {
    cwd,
    output,
  });
  return { seconds, rows: Number(readFileSync(output, 'utf8')) };
}

const parquet: Write = async (path, orders) => {
  await csv(path, orders);
  await polars(join(path, '..'), 'csv', path);
  renameSync(join(path, '../polars.parquet'), path);
};

export interface OrderFormat {
  name: string;
  write: Write;
  /** The baseline's. */
  reader: string;
  settings?: object;
}

export const ORDER_FORMATS = {
  csv: { name: 'orders.csv', write: csv, reader: 'csv' },
  trailer: {
    name: 'orders.csv',
    write: delimited(',', '.', 'END OF FILE\n'),
    reader: 'trailer',
    settings: { SkipLastRows: 1 },
  },
  european: {
    name: 'orders.csv',
    write: changed(delimited(';', ','), (bytes) => Buffer.from(bytes.toString(), 'latin1')),
    reader: 'european',
    settings: { Encoding: 'windows-1252', Decimal: ',' },
  },
  gzip: { name: 'orders.csv.gz', write: changed(csv, (bytes) => gzipSync(bytes)), reader: 'csv' },
  zip: { name: 'orders.zip', write: changed(csv, (bytes) => zipOf({ 'orders.csv': bytes })), reader: 'zip' },
  parquet: { name: 'orders.parquet', write: parquet, reader: 'parquet' },
  array: { name: 'orders.json', write: listed('[\n', ']\n'), reader: 'array' },
  path: {
    name: 'orders.json',
    write: changed(listed('{"page":1,"orders":[', ']}'), onOneLine),
    reader: 'path',
    settings: { JsonPath: '$.orders' },
  },
  lines: { name: 'orders.jsonl', write: text('', (order) => JSON.stringify(order)), reader: 'lines' },
  xml: { name: 'orders.xml', write: xml, reader: 'xml' },
  sheet: { name: 'orders.xlsx', write: sheet, reader: 'sheet' },
} satisfies Record<string, OrderFormat>;
