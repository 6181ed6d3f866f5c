import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gauged, MAIN } from '../harness/commands.js';
import { writeLines } from '../harness/loads.js';
import { expectCount, remove, type Line, type Trial } from '../harness/trial.js';

const CHANGED = 1000;
const MODES = {
  merge: { Mode: 'merge', UpsertKeyColumns: 'id' },
  snapshot: { Mode: 'snapshot', SnapshotKeyColumns: 'id' },
  correction: { Mode: 'append' },
};

const rowOf = (id: number, version: number) => {
  const mixed = Math.imul(id + version, 0x9e3779b1) >>> 0;
  return `${id},customer ${mixed % 50_000},${((mixed % 1e6) / 100).toFixed(2)},order ${mixed.toString(36)}`;
};

/** The keys are spread over the whole table, so every data file is written again. A correction replaces the whole file. */
async function change(trial: Trial, mode: keyof typeof MODES, rows: number) {
  const cwd = trial.project({
    Bronze: 'lake',
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in' }],
    Objects: [
      {
        Connection: 'c',
        SourceTable: 't',
        SourceFilter: 'csv$',
        PullMode: 'incremental',
        LoadTable: true,
        ...MODES[mode],
      },
    ],
  });
  mkdirSync(join(cwd, 'in'));
  const write = (name: string, count: number, lineOf: (row: number) => string) =>
    writeLines(join(cwd, 'in', name), 'id,customer,amount,remark\n', lineOf, (written) => written >= count);
  async function run(...args: string[]) {
    const output = join(cwd, 'actions.ndjson');
    const measured = await gauged([MAIN, ...args, '--json'], { cwd, output });
    const line = /.*"type":"load".*/.exec(readFileSync(output, 'utf8'))?.[0];
    return { ...measured, load: JSON.parse(line ?? '{}') as { rows: number; replaced: number; run: string } };
  }

  write('a.csv', rows, (id) => rowOf(id, 0));
  await run('pull');
  const changed = mode === 'correction' ? rows : Math.min(CHANGED, rows);
  const step = Math.max(Math.floor(rows / CHANGED), 1);
  write(mode === 'correction' ? 'a.csv' : 'b.csv', changed, (row) =>
    mode === 'correction' ? rowOf(row, row % step === 0 ? 1 : 0) : rowOf(row * step, 1),
  );
  const pulled = await run('pull');
  expectCount('replaced rows', pulled.load.replaced, changed);
  const rejected = await run('reject', 't', '--run', pulled.load.run);
  expectCount('rows after the rejection', rejected.load.rows, rows);
  remove(cwd);
  return { pulled, rejected };
}

export const merges: Line = async (trial) => {
  const figures: Awaited<ReturnType<Line>> = [];
  for (const rows of [trial.scaled(2e6), trial.scaled(20e6)]) {
    for (const mode of Object.keys(MODES) as (keyof typeof MODES)[]) {
      const { pulled, rejected } = await change(trial, mode, rows);
      const what = `${mode} in ${rows} rows`;
      figures.push(
        { what, value: pulled.seconds, unit: 's' },
        { what: 'peak memory', value: pulled.peakMb, unit: 'MB', ...(mode !== 'correction' && { atMost: 500 }) },
        { what: 'its rejection', value: rejected.seconds, unit: 's', detail: `${Math.round(rejected.peakMb)} MB` },
      );
    }
  }
  return figures;
};
