import { expect, it, vi } from 'vitest';
import { newAudit } from '../../src/core/ledger/audits.js';
import { Journal } from '../../src/core/ledger/journal.js';
import { planRun } from '../../src/core/policy/runs.js';
import { AuditPublisher } from '../../src/effects/auditPublisher.js';
import { StoreManifests } from '../../src/effects/manifests.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { file, objectWith } from '../core/builders.js';
import { MemoryStore } from '../standins/memoryStore.js';

/** Two processes that share a ledger with one run. `written` has the revisions that reached its manifest. */
async function twoProcesses() {
  const [state, object] = [new MemoryStore(), objectWith()];
  const written: number[] = [];
  function start(name: string) {
    const ledger = new StoredLedger(state, 'ledger', name);
    const bronze = { publish: vi.fn(async (_run, _ms, audit) => void written.push(audit.revision)), sweep: vi.fn() };
    const [publisher, journal] = [new AuditPublisher(bronze), new Journal(object, ledger, 'window', () => 0)];
    return { ledger, bronze, publish: () => publisher.publish(journal) };
  }
  const [slow, other] = [start('slow'), start('other')];
  const pull = { reason: 'first_run' as const, files: [file('a.csv')] };
  const run = planRun(object, pull, { nowMs: 0, entry: 0, randomHex: () => 'x' });
  await other.ledger.append(() => ({ atMs: 0, facts: [{ type: 'commit', run, strays: [] }] }));
  const record = (revision: number) =>
    other.ledger.append(() => ({ atMs: 0, facts: [{ type: 'audit', audit: { ...newAudit(run, 1), revision } }] }));
  await record(1);
  return { slow, other, run, record, written };
}

it('writes no older verdict from a process that has fallen behind', async () => {
  const { slow, other, record, written } = await twoProcesses();
  await slow.ledger.catchUp();
  await record(2);
  await other.publish();
  await slow.publish();
  expect(written).not.toContain(1);
});

it('repairs a slow write of an older verdict, even if State fails in between', async () => {
  const { slow, other, record, written } = await twoProcesses();
  await slow.ledger.catchUp();
  slow.bronze.publish.mockImplementationOnce(async (_run, _ms, audit) => {
    await record(2);
    await other.publish();
    written.push(audit.revision);
    vi.spyOn(slow.ledger, 'catchUp').mockRejectedValueOnce(new Error('throttled'));
  });
  await expect(slow.publish()).rejects.toThrow('throttled');
  await slow.ledger.catchUp();
  await slow.publish();
  expect(written).toEqual([2, 1, 2]);
});

it('removes temporary files with the first manifests that it writes, and only then', async () => {
  const { slow, run, record } = await twoProcesses();
  await slow.publish();
  await slow.ledger.catchUp();
  await slow.publish();
  await record(2);
  await slow.ledger.catchUp();
  await slow.publish();
  expect(slow.bronze.publish).toHaveBeenCalledTimes(2);
  expect(slow.bronze.sweep.mock.calls).toEqual([[[], [run.manifest]]]);
});

it('writes a verdict again if its temporary file was swept away, and gives up after that', async () => {
  const { run } = await twoProcesses();
  const store = new MemoryStore();
  const publish = () => new StoreManifests(objectWith(), store).publish(run, 0, newAudit(run, 1));
  const put = vi.spyOn(store, 'put').mockRejectedValueOnce(new Error('gone'));
  await publish();
  expect(await store.stat(run.manifest)).toBeDefined();
  put.mockRejectedValue(new Error('down'));
  await expect(publish()).rejects.toThrow('down');
  expect(put).toHaveBeenCalledTimes(4);
});
