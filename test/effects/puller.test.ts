import { expect, it, vi } from 'vitest';
import { Journal } from '../../src/core/ledger/journal.js';
import type { Bronze } from '../../src/core/model/ports.js';
import type { CheckCause } from '../../src/core/model/request.js';
import { SupersededError } from '../../src/core/util/errors.js';
import { LedgerPuller } from '../../src/effects/puller.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { file, objectWith } from '../core/builders.js';
import { MemoryStore } from '../standins/memoryStore.js';

const PULL = { reason: 'first_run' as const, files: [file('a.csv')] };

/** One process is in the middle of a copy, which ends at `wake`. The other has just read the ledger. */
async function twoProcesses(cause: CheckCause = 'window') {
  const state = new MemoryStore();
  function start(name: string, cause: CheckCause) {
    const bronze = { copy: vi.fn<Bronze['copy']>(), publish: vi.fn(), sweep: vi.fn<Bronze['sweep']>() };
    const ledger = new StoredLedger(state, 'ledger', name);
    const journal = new Journal(objectWith(), ledger, cause, () => 0);
    return { bronze, journal, puller: new LedgerPuller(bronze, () => name) };
  }
  const [slow, other] = [start('slow', cause), start('other', 'window')];
  let wake!: (md5: string) => void;
  slow.bronze.copy.mockReturnValue(new Promise((resolve) => (wake = resolve)));
  const pulling = slow.puller.pull(slow.journal, PULL);
  await vi.waitUntil(() => slow.bronze.copy.mock.calls.length > 0);
  await other.journal.ledger.catchUp();
  return { slow, other, run: other.journal.state.plan!.run, wake: () => (wake('md5'), pulling) };
}

it('makes no plan while another process has one open', async () => {
  const { other } = await twoProcesses();
  other.journal.pinRevision();
  await expect(other.puller.pull(other.journal, PULL)).rejects.toThrow(SupersededError);
});

it('keeps trying to delete what it copied for a run that another process abandoned', async () => {
  const { slow, other, run, wake } = await twoProcesses();
  other.bronze.copy.mockRejectedValue(new Error('throttled'));
  await other.puller.resume(other.journal);
  slow.bronze.sweep.mockRejectedValueOnce(new Error('throttled'));
  await expect(wake()).rejects.toThrow('throttled');
  await other.journal.recordIf(() => [{ type: 'swept', runId: run.id, final: true }]);
  await slow.journal.ledger.catchUp();
  for (let check = 0; check < 2; check++) await slow.puller.finalize(slow.journal);
  const stray = [run.files[0].destination];
  expect(slow.bronze.sweep.mock.calls.map(([strays]) => strays)).toEqual([stray, stray]);
});

it('gives a single pass its run when another process has committed it', async () => {
  const { slow, other, run, wake } = await twoProcesses('manual');
  await other.puller.resume(other.journal);
  expect(await wake()).toBeUndefined();
  expect(slow.journal.takeActions()).toMatchObject([{ type: 'pull', manifest: run.manifest }]);
});

it('clears half a manifest only where another process may have begun one', async () => {
  const { slow, other, run, wake } = await twoProcesses();
  await wake();
  await other.journal.ledger.catchUp();
  for (const { puller, journal } of [slow, other]) await puller.finalize(journal);
  expect([slow.bronze.sweep.mock.calls, other.bronze.sweep.mock.calls]).toEqual([[], [[[], [run.manifest]]]]);
});
