import { linkSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { gauged, MAIN } from '../harness/commands.js';
import { peakOf, ratioOf, type Figure } from '../harness/figures.js';
import { pullIntoTable } from '../harness/loads.js';
import { ORDER_COLUMNS, ORDER_FORMATS, polars, type OrderFormat } from '../harness/orderFiles.js';
import { startProcessor } from '../harness/processor.js';
import { expectCount, remove, type Line, type Trial } from '../harness/trial.js';

const MAX_MB = 500;
const MERGED_ROWS = 1000;

/** Each has its format, its rows, and the most that a whole `pull` may take, in times the baseline. */
const WORK: Record<string, [keyof typeof ORDER_FORMATS, number, number]> = {
  'small-csv': ['csv', 1000, 3],
  csv: ['csv', 1e6, 2.5],
  'csv-trailer': ['trailer', 1e6, 2.5],
  'csv-european': ['european', 1e6, 2.5],
  gzip: ['gzip', 1e6, 2.5],
  zip: ['zip', 1e6, 2.5],
  parquet: ['parquet', 1e6, 2.5],
  'json-array': ['array', 5e5, 2],
  'json-path': ['path', 5e5, 2],
  'json-lines': ['lines', 5e5, 2.5],
  xml: ['xml', 2e5, 2],
  sheet: ['sheet', 2e5, 2.5],
};

function projectOf(trial: Trial, objects: object[]): string {
  const cwd = trial.project({
    Bronze: 'lake',
    Defaults: { Connection: 'c', LoadTable: true, WindowQuietSeconds: 0.2, Columns: ORDER_COLUMNS },
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in' }],
    Objects: objects,
  });
  mkdirSync(join(cwd, 'in'));
  return cwd;
}

/** A `run` of these objects. `deliver` returns the seconds from a file's `pull` to its `load`. */
async function warmRun(trial: Trial, objects: object[]) {
  const cwd = projectOf(trial, objects);
  const processor = trial.keep(startProcessor({ cwd }));
  const { actions, until } = processor;
  await until(() => actions.length >= objects.length);
  return async (path: string, name: string, rows: number) => {
    const first = actions.length;
    linkSync(path, join(cwd, 'in', name));
    const load = await until(() => actions.slice(first).find(({ type }) => type === 'load'));
    expectCount('rows', load.type === 'load' ? load.rows : 0, rows);
    await processor.rest();
    return { seconds: (load.printedMs - actions.slice(first).find(({ type }) => type === 'pull')!.printedMs) / 1000 };
  };
}

type Timed = { seconds: number; peakMb: number }[];

function figuresOf(
  what: string,
  atMost: number,
  ours: Timed,
  warm: { seconds: number }[],
  theirs: Awaited<ReturnType<typeof polars>>[],
): Figure[] {
  return [
    { what: `pull of ${what}, against Polars`, ...ratioOf('seconds', ours, theirs), atMost },
    { what: 'its load in a warm run, against the same', ...ratioOf('seconds', warm, theirs) },
    { what: 'peak memory', ...peakOf(ours), atMost: MAX_MB },
  ];
}

const load =
  ([key, allRows, atMost]: (typeof WORK)[string]): Line =>
  async (trial) => {
    const { name, write, reader, settings }: OrderFormat = ORDER_FORMATS[key];
    const [cwd, rows] = [trial.folder(), trial.scaled(allRows, 100)];
    const path = join(cwd, name);
    await write(path, { rows });
    // Each load has a table of its own. The first warms the process.
    const names = Array.from({ length: trial.pairs + 1 }, (_, n) => `t${n}_${name}`);
    const deliver = await warmRun(
      trial,
      names.map((SourceTable) => ({ SourceTable, ...settings })),
    );
    const warmLoad = () => deliver(path, names.pop()!, rows);
    await warmLoad();
    const { ours, warm, theirs } = await trial.paired({
      ours: () => pullIntoTable(trial, { path, rows }, { Columns: ORDER_COLUMNS, ...settings }),
      theirs: () => polars(cwd, reader, path),
      warm: warmLoad,
    });
    for (const run of theirs) expectCount("the baseline's rows", run.rows, rows);
    return figuresOf(`${rows} rows`, atMost, ours, warm, theirs);
  };

/** The changed keys are spread over the table. */
const merge: Line = async (trial) => {
  const [folder, rows] = [trial.folder(), trial.scaled(1e6, MERGED_ROWS)];
  const object = {
    SourceTable: 'orders',
    SourceFilter: 'csv$',
    PullMode: 'incremental',
    Mode: 'merge',
    UpsertKeyColumns: 'id',
  };
  const [all, table] = [join(folder, 'all.csv'), join(folder, 'all.parquet')];
  await ORDER_FORMATS.csv.write(all, { rows });
  await polars(folder, 'csv', all);
  renameSync(join(folder, 'polars.parquet'), table);
  let version = 0;
  async function changes() {
    const name = `changes_${100 + ++version}.csv`;
    await ORDER_FORMATS.csv.write(join(folder, name), {
      rows: MERGED_ROWS,
      version,
      step: Math.floor(rows / MERGED_ROWS),
    });
    return [join(folder, name), name] as const;
  }
  const deliver = await warmRun(trial, [object]);
  await deliver(all, 'all.csv', rows);
  const { ours, warm, theirs } = await trial.paired({
    async ours() {
      const cwd = projectOf(trial, [object]);
      const output = join(cwd, 'actions.ndjson');
      linkSync(all, join(cwd, 'in/all.csv'));
      await gauged([MAIN, 'pull'], { cwd });
      linkSync((await changes())[0], join(cwd, 'in/changes.csv'));
      const run = await gauged([MAIN, 'pull', '--json'], { cwd, output });
      expectCount('replaced rows', Number(/"replaced":(\d+)/.exec(readFileSync(output, 'utf8'))?.[1]), MERGED_ROWS);
      remove(cwd);
      return run;
    },
    theirs: async () => polars(folder, 'csv', (await changes())[0], table),
    warm: async () => deliver(...(await changes()), MERGED_ROWS),
  });
  return figuresOf(`${MERGED_ROWS} rows that are merged into ${rows}`, 2.5, ours, warm, theirs);
};

export const LOAD_LINES: Record<string, Line> = {
  ...Object.fromEntries(Object.entries(WORK).map(([name, work]) => [name, load(work)])),
  merge,
};
