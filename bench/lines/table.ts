import { appendFileSync, linkSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../../src/core/util/statistics.js';
import { gauged, inRepository } from '../harness/commands.js';
import { peakOf, ratioOf, short } from '../harness/figures.js';
import { startProcessor } from '../harness/processor.js';
import { expectCount, remove, type Line, type Trial } from '../harness/trial.js';

const QUIET_SECONDS = 0.2;
/** These deliveries take about two minutes. A load that has not finished by then is not expected to. */
const MOST_DELIVERIES = 500;
/** The types that DuckDB detects by itself, so that both sides do the same conversions. */
const COLUMNS = {
  id: 'bigint',
  customer: 'string',
  ordered: 'date',
  amount: 'double',
  quantity: 'bigint',
  remark: 'string',
};

function rowOf(id: number): string {
  const mixed = Math.imul(id, 0x9e3779b1) >>> 0;
  const date = `2026-0${1 + (mixed % 9)}-${10 + (mixed % 19)}`;
  const remark = `"Order ${mixed.toString(36)}, to be left at gate ${mixed % 97}"`;
  return `${id},customer ${mixed % 50_000},${date},${((mixed % 1e6) / 100).toFixed(2)},${mixed % 40},${remark}\n`;
}

/** Returns the number of rows. */
function writeCsv(path: string, megabytes: number): number {
  writeFileSync(path, `${Object.keys(COLUMNS).join(',')}\n`);
  let rows = 0;
  for (let bytes = 0; bytes < megabytes * 1e6;) {
    const text = Array.from({ length: 5000 }, () => rowOf(++rows)).join('');
    appendFileSync(path, text);
    bytes += text.length;
  }
  return rows;
}

/** Times a processor from the CSV's pull to its load, while another object's files keep arriving. */
async function load(trial: Trial, csv: string, rows: number) {
  const Columns = Object.entries(COLUMNS).map(([SourceColumn, SourceDataType]) => ({ SourceColumn, SourceDataType }));
  const cwd = trial.project({
    Bronze: 'lake',
    Defaults: { Connection: 'c', WindowQuietSeconds: QUIET_SECONDS },
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in' }],
    Objects: [{ SourceTable: 'orders.csv', LoadTable: true, Columns }, { SourceTable: 'other.csv' }],
  });
  mkdirSync(join(cwd, 'in'));
  const processor = trial.keep(startProcessor({ cwd }));
  const { actions } = processor;
  await processor.until(() => actions.length >= 2);

  const deliverOther = async () =>
    (await processor.secondsToLand('other', () => appendFileSync(join(cwd, 'in/other.csv'), 'a\n'))) - QUIET_SECONDS;
  const atRest = median([await deliverOther(), await deliverOther(), await deliverOther()]);
  await processor.secondsToLand('orders', () => linkSync(csv, join(cwd, 'in/orders.csv')));
  const ofOrders = () => actions.filter(({ object, type }) => object === 'orders' && type !== 'no_files');
  const meanwhile: number[] = [];
  do meanwhile.push(await deliverOther());
  while (ofOrders().length < 2 && meanwhile.length < MOST_DELIVERIES);

  const [pull, loaded] = ofOrders();
  if (loaded?.type !== 'load')
    throw new Error(`The table was not loaded: ${JSON.stringify(loaded ?? processor.logged.at(-1))}`);
  expectCount('rows', loaded.rows, rows);
  const { peakMb } = await processor.usage();
  await processor.stop();
  remove(cwd);
  return { seconds: (loaded.printedMs - pull!.printedMs) / 1000, peakMb, atRest, meanwhile };
}

export const table: Line = async (trial) => {
  const megabytes = trial.scaled(200);
  const cwd = trial.folder();
  const [csv, output] = [join(cwd, 'orders.csv'), join(cwd, 'seconds')];
  const rows = writeCsv(csv, megabytes);
  const { ours, duckdb } = await trial.paired({
    ours: () => load(trial, csv, rows),
    async duckdb() {
      await gauged([inRepository('bench/baselines/toParquet.mjs'), 'read_csv', csv], { cwd, output });
      return { seconds: Number(readFileSync(output, 'utf8')) };
    },
  });
  const meanwhile = ours.flatMap((run) => run.meanwhile);
  const detail = `median ${short(median(meanwhile))} s of ${meanwhile.length}; at rest ${short(median(ours.map((run) => run.atRest)))} s`;
  return [
    {
      what: `load of a CSV of ${megabytes} MB, against DuckDB's copy to Parquet`,
      ...ratioOf('seconds', ours, duckdb),
      atMost: 1.5,
    },
    { what: 'peak memory', ...peakOf(ours), atMost: 700 },
    {
      what: 'slowest event to landed of another object meanwhile',
      value: Math.max(...meanwhile),
      unit: 's',
      atMost: 1,
      detail,
    },
  ];
};
