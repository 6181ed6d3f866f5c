import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { short } from '../harness/figures.js';
import { startProcessor } from '../harness/processor.js';
import { expectCount, type Line } from '../harness/trial.js';

const ROWS = 50;

/** Each figure is the mean of a hundred appends, which includes two compactions and ten checkpoints. */
export const appends: Line = async (trial) => {
  const [total, span] = [trial.scaled(1000, 20), trial.scaled(100, 2)];
  const cwd = trial.project({
    Bronze: 'lake',
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in', WindowQuietSeconds: 0.01 }],
    Objects: [
      { Connection: 'c', SourceTable: 'orders', SourceFilter: 'csv$', PullMode: 'incremental', LoadTable: true },
    ],
  });
  mkdirSync(join(cwd, 'in'));
  const processor = trial.keep(startProcessor({ cwd }));
  await processor.until(() => processor.actions.length > 0);
  const loads = () => processor.actions.filter((action) => action.type === 'load');

  const cpuSeconds: number[] = [];
  for (let append = 0; append < total + span / 2; append++) {
    cpuSeconds.push((await processor.usage()).cpuSeconds);
    const rows = Array.from({ length: ROWS }, (_, row) => `${append * ROWS + row},customer ${row},${append}.50\n`);
    writeFileSync(join(cwd, 'next'), `id,customer,amount\n${rows.join('')}`);
    renameSync(join(cwd, 'next'), join(cwd, `in/orders_${String(append).padStart(5, '0')}.csv`));
    expectCount('rows', (await processor.until(() => loads()[append], 5)).rows, ROWS);
  }
  cpuSeconds.push((await processor.usage()).cpuSeconds);
  const meanMs = (around: number) => (1000 * (cpuSeconds[around + span / 2]! - cpuSeconds[around - span / 2]!)) / span;
  const detail = `${short(meanMs(total))} against ${short(meanMs(span))} ms`;
  return [
    {
      what: `CPU of append ${total}, against append ${span}`,
      value: meanMs(total) / meanMs(span),
      unit: '×',
      atMost: 1.2,
      detail,
    },
  ];
};
