import { watch } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { FOLDER, objectFor, projectWith } from '../e2e/projects.js';
import { landfall, startLandfall } from '../support/landfall.js';
import type { Project } from '../support/project.js';
import { python } from './python.js';

const ROWS = 5000;

/** Each file replaces half of the rows of the one before. */
function deliver(project: Project, n: number) {
  const rows = Array.from({ length: ROWS }, (_, row) => `${(n * ROWS) / 2 + row},${n}\n`);
  project.write(`in/${String(n).padStart(2, '0')}.csv`, `id,n\n${rows.join('')}`);
}

/** The rows, the distinct ids and the last file. */
const summaryOf = (project: Project): number[] =>
  python(
    project.path('lake/Tables/orders'),
    `
    found = rows('id', 'n')
    result = [len(found), len({row[0] for row in found}), max(int(row[1]) for row in found)]`,
  );

/** Kills the command a moment after it first writes to the folder. Returns whether it was still running. */
async function killWhileWriting(project: Project, args: string[], folder: string, delayMs: number): Promise<boolean> {
  const watcher = watch(project.path('lake/Tables/orders', folder));
  const command = startLandfall(args, project);
  await Promise.race([new Promise((resolve) => watcher.once('change', resolve)), command.exited]);
  watcher.close();
  if (delayMs > 0) await setTimeout(delayMs);
  return (await command.kill()) === null;
}

const MOMENTS = [
  ['.', 0],
  ['.', 40],
  ['_delta_log', 0],
  ['_delta_log', 5],
] as const;

it.each([
  ['append', (last: number) => [(last + 1) * ROWS, ((last + 2) * ROWS) / 2, last]],
  ['merge', (last: number) => [((last + 2) * ROWS) / 2, ((last + 2) * ROWS) / 2, last]],
])(
  'a table with Mode %s is whole after a kill during a load, a rebuild or a compaction',
  async (Mode, upTo) => {
    const keys = Mode === 'merge' ? { UpsertKeyColumns: 'id' } : {};
    const project = projectWith(FOLDER, [
      objectFor('orders', { SourceFilter: 'csv$', PullMode: 'incremental', LoadTable: true, Mode, ...keys }),
    ]);
    let [last, kills] = [0, 0];
    deliver(project, 0);
    await landfall(['pull'], project);

    for (const [folder, delayMs] of MOMENTS) {
      deliver(project, ++last);
      kills += Number(await killWhileWriting(project, ['pull'], folder, delayMs));
      expect([upTo(last - 1), upTo(last)]).toContainEqual(summaryOf(project));
      expect((await landfall(['pull'], project)).status).toBe(0);
      for (const command of [['maintain'], ['load', 'orders', '--rebuild']]) {
        kills += Number(await killWhileWriting(project, command, folder, delayMs));
        expect(summaryOf(project)).toEqual(upTo(last));
      }
    }
    deliver(project, ++last);
    for (const command of [['pull'], ['maintain'], ['status', '--check']])
      expect((await landfall(command, project)).status).toBe(0);
    expect(summaryOf(project)).toEqual(upTo(last));
    expect(kills).toBeGreaterThan(5);
  },
  180_000,
);
