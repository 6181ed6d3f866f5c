import assert from 'node:assert/strict';
import type { Deliveries, KnownDelivery } from '../../../src/core/delivery/delivery.js';
import { historyOf, reachesDeliveriesSince } from '../../../src/core/delivery/history.js';
import { HistoryReader } from '../../../src/http/historyReader.js';
import { scoreLedgers } from '../../../src/insights/scorecard/scoreLedgers.js';
import { ledgerFolder } from '../../../src/storage/ledgerFormat.js';
import { readBack, readHistory } from '../../../src/storage/pastEntries.js';
import { StoredLedger } from '../../../src/storage/storedLedger.js';
import type { History } from '../history.js';
import type { SimulatedEnvironment } from '../world.js';

const summaryOf = ({ id, state, rows, arrivedMs }: KnownDelivery) => `${id} ${state} ${rows} ${arrivedMs}`;

/** The state behind `status`, `wait` and groups, the histories behind `deliveries` and the page, and the scorecard. */
export async function allViewsAgree({ object, entries, ofType }: History, world: SimulatedEnvironment): Promise<void> {
  const ledger = new StoredLedger(world.state, ledgerFolder(object), 'reader');
  await ledger.catchUp();
  const whole = (await readHistory(ledger)).deliveries;
  const all = [...whole.byId.values()];
  for (const delivery of ledger.state.deliveries.byId.values())
    assert.equal(summaryOf(delivery), summaryOf(whole.byId.get(delivery.id)!), 'the state and the history differ');

  const period = { sinceMs: 0, untilMs: world.now(), openEnded: true };
  const [score] = await scoreLedgers([object], () => ledger, period);
  const rejected = all.filter(({ state }) => state === 'rejected').length;
  assert.deepEqual(
    [score.deliveries, ledger.state.deliveries.total, score.rejected],
    [all.length, all.length, rejected],
  );

  const pages = new HistoryReader(() => ledger);
  for (const delivery of all) {
    const onPage = (await pages.delivery(object, delivery.id))?.timeline.history.deliveries.byId.get(delivery.id);
    assert.equal(onPage && summaryOf(onPage), summaryOf(delivery), 'a page and the history differ');
  }

  const sinceMs = entries[entries.length >> 1].atMs;
  const recent = historyOf(await readBack(ledger, reachesDeliveriesSince(sinceMs)), entries.length).deliveries;
  const since = ({ byId }: Deliveries) =>
    [...byId.values()].filter(({ recordedMs }) => recordedMs >= sinceMs).map(summaryOf);
  assert.deepEqual(since(recent), since(whole), 'a part of the history and all of it differ');

  // Against what the table was given. Each file has one row.
  const loaded = new Set(world.seenBy(`${object.name} table`).map(({ what }) => what));
  const runs = new Map(ofType('commit').map(({ run }) => [run.id, run]));
  for (const { id, state, rows, files, runs: own } of all) {
    const isOwn = ({ name }: { name: string }) => files.some((file) => file.name === name);
    const given = own
      .map((run) => runs.get(run.id)!.files.filter((file) => isOwn(file) && loaded.has(file.destination)).length)
      .findLast(Boolean);
    assert.deepEqual(
      [state === 'loaded', rows],
      [given !== undefined, given],
      `the delivery ${id} is ${state}, with ${rows} rows`,
    );
  }
}
