import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { manifestOf } from '../../src/core/policy/manifest.js';
import { baseName } from '../../src/core/util/paths.js';
import { readRecorded } from '../../src/replay/recorded.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { ledgerFolder, snapshotPath } from '../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { FileCheckpoints } from '../../src/streams/sources/eventHub/checkpoints.js';
import { objectWith } from '../core/builders.js';
import { tempFolder } from '../support/project.js';

/** Written by `landfall run`, and never to be written again: every later release must open it. */
const FIXTURE = fileURLToPath(new URL('../fixtures/format1', import.meta.url));
const orders = objectWith();

describe('a State of format 1', () => {
  const state = new FolderStore(join(FIXTURE, 'state'));

  it.each(['with', 'without'])('has a ledger that opens %s its snapshot, and takes the next entry', async (how) => {
    const copy = tempFolder();
    cpSync(state.root, copy, { recursive: true });
    if (how === 'without') rmSync(join(copy, snapshotPath(ledgerFolder(orders))));
    const ledger = new StoredLedger(new FolderStore(copy), ledgerFolder(orders), 'writer');
    await ledger.append(() => ({ atMs: 0, facts: [] }));
    const { entries, pulled, held, reports, unpublished } = ledger.state;
    expect([entries, [...reports.keys()], unpublished]).toEqual([15, ['held'], []]);
    expect(pulled.get('orders.csv')).toMatchObject({ size: 3, etag: '0x247A4A1EF1DE9A0' });
    expect(held.get('orders.csv')).toMatchObject({ size: 0, reason: 'empty' });
  });

  it.each([5, 11])('still gives every field of the manifest of entry %i', async (number) => {
    const { facts, atMs } = await new StoredLedger(state, ledgerFolder(orders), 'reader').entry(number);
    const { run } = facts.find((fact) => fact.type === 'commit')!;
    const written = JSON.parse(readFileSync(join(FIXTURE, 'manifests', baseName(run.manifest)), 'utf8'));
    expect(manifestOf(orders, run, atMs)).toMatchObject(written);
  });

  it('has a checkpoint and an owner', async () => {
    const files = new FileCheckpoints(state);
    const hub = ['127.0.0.1', 'blob-events', '$Default'] as const;
    expect(await files.listCheckpoints(...hub)).toMatchObject([{ partitionId: '0', sequenceNumber: 5, offset: '500' }]);
    expect(await files.listOwnership(...hub)).toMatchObject([{ partitionId: '0', ownerId: '' }]);
  });

  it('has an event log with its events and what the checks saw', async () => {
    const records = [];
    for await (const batch of readRecorded(state, { onProblem: () => undefined, onIgnored: () => undefined }))
      records.push(...batch);
    const events = records.flatMap((record) => ('event' in record ? record.event : []));
    const observed = records.flatMap((record) => ('observed' in record ? record.observed.files : []));
    expect(events.map(({ size }) => size)).toEqual([3, 3, 0, 3, 0]);
    expect(observed.map(({ etag }) => etag)).toEqual(events.map(({ etag }) => etag));
  });
});
