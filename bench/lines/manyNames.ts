import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../../src/core/util/statistics.js';
import type { Run } from '../../src/core/ledger/facts.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { peakOf, short } from '../harness/figures.js';
import { startProcessor } from '../harness/processor.js';
import { expectCount, type Line, type Trial } from '../harness/trial.js';

const FILES_PER_RUN = 1000;
const MD5_OF_FILE = 'YLcl8QychccNl4gN/oGRsw==';

/** A project whose ledger says that all its files were pulled. Really pulling them would take most of the time. */
async function pulledProject(trial: Trial, names: number): Promise<string> {
  const cwd = trial.project({
    Bronze: 'lake',
    Http: { Port: 0 },
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in' }],
    Objects: [{ Connection: 'c', SourceTable: 'orders', SourceFilter: 'csv$', PullMode: 'incremental' }],
  });
  for (const folder of ['in', 'lake/Files/c/orders']) mkdirSync(join(cwd, folder), { recursive: true });
  for (let file = 0; file < names; file++)
    writeFileSync(join(cwd, `in/orders_2026_${String(file).padStart(7, '0')}.csv`), 'a\n');
  const { files } = await new FolderStore(join(cwd, 'in')).list('');
  const ledger = new StoredLedger(new FolderStore(join(cwd, '.landfall')), 'ledger/c/orders', 'bench');
  for (let first = 0; first < names; first += FILES_PER_RUN) {
    const id = `20260101T000000Z_${String(first).padStart(8, '0')}_00000000`;
    const landed = files.slice(first, first + FILES_PER_RUN).map((file) => ({
      ...file,
      md5: MD5_OF_FILE,
      destination: `Files/c/orders/20260101/0000_00000000_${file.name}`,
    }));
    const run = {
      id,
      startedMs: Date.now(),
      reason: 'changed',
      mode: 'incremental',
      manifest: `Files/c/orders/${id}.json`,
      files: landed,
    } satisfies Run;
    await ledger.append(() => ({
      atMs: Date.now(),
      facts: [
        { type: 'commit', run, strays: [] },
        { type: 'published', runId: id },
      ],
    }));
  }
  return cwd;
}

async function start(trial: Trial, cwd: string) {
  const processor = trial.keep(startProcessor({ cwd }));
  await processor.rest();
  const usage = await processor.usage();
  expectCount('checks', Math.min(await processor.metric('landfall_checks_total{outcome="done"}'), 1), 1);
  expectCount('actions', processor.actions.length, 0);
  await processor.stop();
  return usage;
}

export const manyNames: Line = async (trial) => {
  const names = trial.scaled(200_000, 10);
  const [large, small] = [await pulledProject(trial, names), await pulledProject(trial, names / 10)];
  const { many, few } = await trial.paired({ many: () => start(trial, large), few: () => start(trial, small) });
  const cpuOf = (runs: typeof many) => median(runs.map((run) => run.cpuSeconds));
  return [
    {
      what: `CPU to start with ${names} names`,
      value: cpuOf(many),
      unit: 's',
      atMost: 7,
      detail: `${short(cpuOf(few))} s with a tenth`,
    },
    { what: 'peak memory', ...peakOf(many), atMost: 300, detail: `${short(peakOf(few).value)} MB with a tenth` },
  ];
};
