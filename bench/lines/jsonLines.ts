import { join } from 'node:path';
import { gauged, inRepository } from '../harness/commands.js';
import { peakOf, ratioOf } from '../harness/figures.js';
import { pullIntoTable, writeLines } from '../harness/loads.js';
import type { Line } from '../harness/trial.js';

function recordOf(id: number): string {
  const mixed = Math.imul(id, 0x9e3779b1) >>> 0;
  return JSON.stringify({
    id,
    customer: `customer ${mixed % 50_000}`,
    ordered: `2026-0${1 + (mixed % 9)}-${10 + (mixed % 19)}`,
    amount: (mixed % 1e6) / 100,
    paid: mixed % 3 === 0,
    address: { city: `city ${mixed % 300}`, gate: mixed % 97 },
    remark: mixed % 5 === 0 ? null : `Order "${mixed.toString(36)}"`,
  });
}

export const jsonLines: Line = async (trial) => {
  const megabytes = trial.scaled(87);
  const cwd = trial.folder();
  const file = writeLines(join(cwd, 'orders.jsonl'), '', recordOf, (_, bytes) => bytes >= megabytes * 1e6);
  const { ours, duckdb } = await trial.paired({
    ours: () => pullIntoTable(trial, file),
    duckdb: () => gauged([inRepository('bench/baselines/toParquet.mjs'), 'read_json', file.path], { cwd }),
  });
  return [
    {
      what: `pull of ${megabytes} MB of JSON Lines into a table, against DuckDB's copy to Parquet`,
      ...ratioOf('seconds', ours, duckdb),
      atMost: 3,
    },
    { what: 'peak memory', ...peakOf(ours) },
  ];
};
