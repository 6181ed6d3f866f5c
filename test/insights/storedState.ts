import type { Config } from '../../src/config/load.js';
import { messageLine } from '../../src/core/events/logLines.js';
import type { Entry } from '../../src/core/ledger/facts.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { isoTime } from '../../src/core/util/time.js';
import { runReplay } from '../../src/replay/engine.js';
import { ledgerFolder } from '../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { MemoryStore } from '../standins/memoryStore.js';
import { recordsFor } from './suppliers.js';

/** The `State` that a processor would leave after it received these events and ran until `untilMs`. */
export async function stateAfter(config: Config, events: { eventTime?: string }[], untilMs?: number) {
  const state = new MemoryStore();
  const ledgerOf = (object: ObjectSettings) => new StoredLedger(state, ledgerFolder(object), 'test');
  const writers = new Map(config.objects.map((object) => [object, ledgerOf(object)]));
  const append = (object: ObjectSettings, entry: Entry) => writers.get(object)?.append(() => entry);

  async function log(atMs: number, line: string, serial = 0) {
    const stamp = isoTime(atMs).replace(/\D/g, '');
    await state.put(`events/${stamp.slice(0, 8)}/${stamp.slice(8)}-test-${serial}.ndjson`, Buffer.from(`${line}\n`));
  }

  const written: unknown[] = [];
  await runReplay(config, recordsFor(events), { untilMs, onEntry: (...both) => written.push(append(...both)) });
  await Promise.all(written);
  for (const [serial, json] of events.entries()) {
    const atMs = Date.parse(json.eventTime ?? '');
    await log(atMs, messageLine({ origin: 'hub', json }, isoTime(atMs)), serial);
  }
  return { state, ledgerOf, append, log };
}
