import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gauged, MAIN } from '../harness/commands.js';
import { writeLines } from '../harness/loads.js';
import { expectCount, remove, type Line, type Trial } from '../harness/trial.js';

const FEED = { Mode: 'merge', SequenceBy: 'seq', DeleteWhen: "op = 'D'" };
const KINDS = { 'a change feed': FEED, 'a change feed with its history': { ...FEED, KeepHistory: true } };
const RUNS = 3;

/** Times the pull of one more delivery at each of these numbers of deliveries. A tenth of the changes are deletions. */
async function follow(trial: Trial, settings: object, rows: number, marks: readonly number[]) {
  const Columns = [
    { SourceColumn: 'id', SourceDataType: 'bigint', IsPrimaryKey: true },
    { SourceColumn: 'seq', SourceDataType: 'bigint' },
  ];
  const object = { Connection: 'c', SourceTable: 't', SourceFilter: 'csv$', PullMode: 'incremental', LoadTable: true };
  const cwd = trial.project({
    Bronze: 'lake',
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in' }],
    Objects: [{ ...object, Columns, OtherColumns: 'keep', ...settings }],
  });
  mkdirSync(join(cwd, 'in'));
  let [delivered, waiting] = [0, 0];
  function deliver() {
    const seq = delivered++;
    const count = seq === 0 ? rows : Math.ceil(rows / 100);
    waiting += count;
    const lineOf = (row: number) => {
      const mixed = Math.imul(row + seq * 7919, 0x9e3779b1) >>> 0;
      const [id, op] = seq === 0 ? [row, 'I'] : [(row - 1) * 100 + (mixed % 100) + 1, row % 10 === 0 ? 'D' : 'U'];
      return `${id},${seq},${op},customer ${mixed % 50_000},${((mixed % 1e6) / 100).toFixed(2)},order ${mixed.toString(36)}`;
    };
    writeLines(
      join(cwd, 'in', `${1000 + seq}.csv`),
      'id,seq,op,customer,amount,remark\n',
      lineOf,
      (written) => written >= count,
    );
  }
  async function pull() {
    const output = join(cwd, 'actions.ndjson');
    const measured = await gauged([MAIN, 'pull', '--json'], { cwd, output });
    const loads = readFileSync(output, 'utf8').match(/.*"type":"load".*/g) ?? [];
    // In one load of several files, a row can lose to a later file's.
    if (loads.length === 1 && waiting <= Math.ceil(rows / 100)) expectCount('rows', JSON.parse(loads[0]).rows, waiting);
    else expectCount('pulls that loaded', Math.sign(loads.length), 1);
    waiting = 0;
    return measured;
  }

  const figures = [];
  for (const mark of marks) {
    while (delivered < mark) deliver();
    if (waiting > 0) await pull();
    const runs = [];
    for (let run = 0; run < RUNS; run++) {
      deliver();
      runs.push(await pull());
    }
    const { seconds } = runs.sort((a, b) => a.seconds - b.seconds)[RUNS >> 1]!;
    figures.push({ seconds, peakMb: Math.max(...runs.map(({ peakMb }) => peakMb)) });
  }
  remove(cwd);
  return figures;
}

export const changes: Line = async (trial) => {
  const figures: Awaited<ReturnType<Line>> = [];
  const marks = [10, Math.max(trial.scaled(300), 15)];
  for (const [name, settings] of Object.entries(KINDS)) {
    const [early, late] = await follow(trial, settings, trial.scaled(1e6), marks);
    figures.push(
      { what: `${name}, after ${marks[0]} deliveries`, value: early!.seconds, unit: 's' },
      {
        what: `after ${marks[1]}`,
        value: late!.seconds / early!.seconds,
        unit: '×',
        atMost: 1.5,
        detail: `${late!.seconds.toFixed(1)} s`,
      },
      { what: 'peak memory', value: Math.max(early!.peakMb, late!.peakMb), unit: 'MB' },
    );
  }
  return figures;
};
