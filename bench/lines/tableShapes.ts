import { randomBytes } from 'node:crypto';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, sum } from '../../src/core/util/statistics.js';
import { peakOf, ratioOf } from '../harness/figures.js';
import { pullIntoTable, writeLines } from '../harness/loads.js';
import type { Line, Trial } from '../harness/trial.js';

const writeCsv = (trial: Trial, header: string, rows: number, rowOf: (row: number) => string) =>
  writeLines(join(trial.folder(), 'rows.csv'), `${header}\n`, rowOf, (written) => written >= rows);

function wideCsv(trial: Trial, columns: number, rows: number) {
  const cells = (cellOf: (column: number) => string) =>
    Array.from({ length: columns }, (_, column) => cellOf(column)).join();
  const header = cells((column) => `c${column}`);
  return writeCsv(trial, header, rows, (row) =>
    cells((column) => String((Math.imul(row + column, 0x9e3779b1) >>> 0) % 100_000)),
  );
}

export const wideRows: Line = async (trial) => {
  const rows = trial.scaled(20_000);
  const [wide, half] = [wideCsv(trial, 700, rows), wideCsv(trial, 350, rows)];
  const runs = await trial.paired({ wide: () => pullIntoTable(trial, wide), half: () => pullIntoTable(trial, half) });
  const widest = await pullIntoTable(trial, wideCsv(trial, 2000, 10));
  const longRows = trial.scaled(300);
  const longest = await pullIntoTable(
    trial,
    writeCsv(
      trial,
      'id,text',
      longRows,
      (row) => `${row},${randomBytes(row === 1 ? 400_000 : 500_000).toString('hex')}`,
    ),
  );
  const alone = (what: string, run: typeof widest) => ({
    what,
    value: run.seconds,
    unit: 's',
    detail: `${Math.round(run.peakMb)} MB`,
  });
  return [
    {
      what: `pull of 700 columns by ${rows} rows, against 350 columns`,
      ...ratioOf('seconds', runs.wide, runs.half),
      atMost: 2.3,
    },
    { what: 'peak memory', ...peakOf(runs.wide) },
    alone('pull of 2,000 columns by 10 rows', widest),
    alone(`pull of ${longRows} rows of 1 MB`, longest),
  ];
};

/** The blocks that the files take. A file may be deleted while it is counted. */
async function diskMb(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const blocks = await Promise.all(
    names.map((name) =>
      stat(join(folder, name)).then(
        (each) => each.blocks,
        () => 0,
      ),
    ),
  );
  return (sum(blocks) * 512) / 1e6;
}

export const partitions: Line = async (trial) => {
  const count = trial.scaled(10_000);
  const file = writeCsv(
    trial,
    'id,shop,amount,remark',
    5 * count,
    (row) => `${row},s${row % count},${row % 997}.25,order ${row % 89}`,
  );
  async function load() {
    const TMPDIR = trial.folder();
    let [scratchMb, isLoading] = [0, true];
    const loading = pullIntoTable(trial, file, { PartitionBy: 'shop' }, { TMPDIR }).finally(() => (isLoading = false));
    const watch = async () => {
      for (; isLoading; await sleep(500)) scratchMb = Math.max(scratchMb, await diskMb(TMPDIR));
    };
    const [run] = await Promise.all([loading, watch()]);
    return { ...run, scratchMb };
  }
  const { ours } = await trial.paired({ ours: load });
  return [
    {
      what: `CPU of a pull of ${file.rows} rows into ${count} partitions`,
      value: median(ours.map((run) => run.cpuSeconds)),
      unit: 's',
      atMost: 20,
    },
    { what: 'peak scratch space', value: Math.max(...ours.map((run) => run.scratchMb)), unit: 'MB', atMost: 100 },
    { what: 'peak memory', ...peakOf(ours) },
  ];
};
