import { gzipSync } from 'node:zlib';
import type { Fact } from '../../src/core/ledger/facts.js';
import { applyEntry } from '../../src/core/ledger/fold.js';
import type { PersistentLedger } from '../../src/core/ledger/ledger.js';
import { emptyState } from '../../src/core/ledger/state.js';
import { median } from '../../src/core/util/statistics.js';
import { DAY_MS, HOUR_MS } from '../../src/core/util/time.js';
import { StatusBoard } from '../../src/http/statusBoard.js';
import { statusRoutes } from '../../src/http/statusRoutes.js';
import { objectWith } from '../../test/core/builders.js';
import { scheduleWith } from '../../test/core/schedules.js';
import { short, type Figure } from '../harness/figures.js';
import { expectCount, type Line } from '../harness/trial.js';

function commitAt(modifiedMs: number): Fact {
  const files = [{ name: 'a.csv', size: 10, etag: 'e', modifiedMs, destination: 'Files/a.csv' }];
  const run = { id: 'r', startedMs: modifiedMs, reason: 'changed', mode: 'snapshot', manifest: '', files } as const;
  return { type: 'commit', run, strays: [] };
}

/** Four pulls a day fill the timeline. It is built here, since a processor would need two weeks to fill it. */
function fullLedger(nowMs: number): PersistentLedger {
  const state = emptyState();
  for (let atMs = nowMs - 15 * DAY_MS; atMs < nowMs; atMs += 6 * HOUR_MS) {
    applyEntry(state, { atMs, facts: [{ type: 'inspected' }, commitAt(atMs)] });
  }
  state.deadlines = { afterMs: nowMs, covered: true, newestMs: nowMs };
  return { state, catchUp: () => Promise.resolve() } as unknown as PersistentLedger;
}

export const status: Line = async (trial) => {
  const timeZone = 'Europe/Amsterdam';
  const objects = Array.from({ length: trial.scaled(1000) }, (_, index) =>
    objectWith({ name: `table_${index}`, timeZone, schedule: scheduleWith(`${index % 60} 6 * * 1-5`, { timeZone }) }),
  );
  const ledger = fullLedger(Date.now());
  const app = statusRoutes(new StatusBoard(objects, () => ledger), () => []);

  const figures: Figure[] = [];
  for (const path of ['/', '/api/objects']) {
    let body = '';
    const { cpuMs } = await trial.paired({
      async cpuMs() {
        const before = process.cpuUsage();
        body = await (await app.request(path)).text();
        const { user, system } = process.cpuUsage(before);
        return (user + system) / 1000;
      },
    });
    expectCount(`objects at ${path}`, new Set(body.match(/table_\d+/g)).size, objects.length);
    const detail = `${short(Buffer.byteLength(body) / 1000)} kB, ${short(gzipSync(body).length / 1000)} kB with gzip`;
    figures.push({ what: `CPU of ${path} with ${objects.length} objects`, value: median(cpuMs), unit: 'ms', detail });
  }
  return figures;
};
