import { describe, it, vi, type TestContext } from 'vitest';
import { StoreError } from '../../../src/core/util/errors.js';
import { EventLog } from '../../../src/storage/eventLog.js';
import { FileCheckpoints } from '../../../src/streams/sources/eventHub/checkpoints.js';
import { openHub } from '../../../src/streams/sources/eventHub/client.js';
import { HubConsumer } from '../../../src/streams/sources/eventHub/consumer.js';
import { recordBatches } from '../../../src/streams/sources/recordBatches.js';
import { objectWith } from '../../core/builders.js';
import { startHub } from '../../standins/hub.js';
import { MemoryStore } from '../../standins/memoryStore.js';
import { eventually } from '../../support/landfall.js';

const PROBE_MS = 500;

async function setUp({ onTestFinished }: TestContext, partitions = 1) {
  const hub = await startHub({ partitions });
  onTestFinished(() => hub.stop());
  const state = new MemoryStore();
  const checkpoints = new FileCheckpoints(state);
  const address = ['127.0.0.1', 'blob-events', 'landfall'] as const;
  const checkpoint = async () => (await checkpoints.listCheckpoints(...address))[0]?.sequenceNumber;

  function start(logStore = state) {
    const seen = { messages: [] as unknown[], gained: [] as string[], log: '' };
    const say = (_: object, message: string) => (seen.log += `${message}\n`);
    const logger = { debug: () => undefined, info: say, warn: say, error: say };
    const secrets = { read: async () => hub.connectionString, forget: () => undefined };
    const access = { secrets, logger, credential: () => Promise.reject(new Error('a secret is set')) };
    const open = () => openHub({ secret: 'hub', consumerGroup: 'landfall' }, checkpoints, access);
    const log = new EventLog(logStore, 'writer', logger);
    const source = new HubConsumer({ open, forgetCredentials: () => undefined }, log, logger, PROBE_MS);
    source.gained.subscribe((partition) => seen.gained.push(partition));
    const reading = source.batches
      .pipe(recordBatches(log))
      .subscribe((message) => seen.messages.push('json' in message && message.json));
    async function stop() {
      reading.unsubscribe();
      await log.close();
      await source.closed();
    }
    onTestFinished(stop);
    return Object.assign(seen, {
      source,
      stop,
      has: (json: unknown) => eventually(() => seen.messages.includes(json)),
    });
  }
  return { hub, checkpoints, address, checkpoint, start };
}

function diskThatFills() {
  const disk = new MemoryStore();
  const fill = () =>
    vi.spyOn(disk, 'put').mockRejectedValue(new StoreError('failed', 'ENOSPC: no space left on device'));
  return { disk, fill };
}

describe.concurrent('the hub source', () => {
  it.for([[[]], [[1]]])('subscribes again to a partition that stalls after the events %j', async ([before], test) => {
    const { hub, start } = await setUp(test);
    const reader = start();
    for (const event of before) hub.send(event);
    await eventually(() => reader.gained.length > 0 && reader.messages.length === before.length);
    hub.stall(0);
    hub.send(2);
    await reader.has(2);
    test.expect(reader.log).toContain('partition 0 has events that it does not deliver');
    test.expect([[...new Set(reader.messages)], reader.gained]).toEqual([
      [...before, 2],
      ['0', '0'],
    ]);
  });

  it.for([
    [3, [3]],
    [4, []],
  ] as const)(
    'reports a checkpoint behind events that expired up to %i, and asks for a listing',
    async ([first, left], test) => {
      const { hub, start } = await setUp(test);
      hub.send(0);
      const before = start();
      await before.has(0);
      await before.stop();
      for (const event of [1, 2, 3].slice(first === 4 ? 2 : 0)) hub.send(event);
      hub.dropBefore(0, first);
      const after = start();
      await eventually(() => after.gained.length > 0);
      hub.send(4);
      await after.has(4);
      test.expect(after.messages).toEqual([...left, 4]);
      test.expect(after.log.match(/events expired before they were read/g)).toHaveLength(1);
    },
  );

  it('reads a hub that is recreated from its start', async (test) => {
    const { hub, start, checkpoint } = await setUp(test);
    for (const event of [0, 1, 2]) hub.send(event);
    const reader = start();
    await eventually(async () => (await checkpoint()) === 2);
    hub.recreate();
    hub.send(3);
    await eventually(async () => (await checkpoint()) === 0);
    test.expect([reader.messages, reader.gained]).toEqual([
      [0, 1, 2, 3],
      ['0', '0'],
    ]);
    test.expect(reader.log).toContain('the hub was probably recreated');
  });

  it('shares partitions and objects out between two replicas, and hands them back', async (test) => {
    const { start } = await setUp(test, 2);
    const objects = [...'abcdef'].map((name) => objectWith({ name }));
    const owned = ({ source }: { source: HubConsumer }) =>
      objects.filter((object) => source.owns(object)).map(({ name }) => name);
    const one = start();
    await eventually(() => one.gained.length === 2);
    const other = start();
    await eventually(() => other.gained.length === 1 && one.source.partitions.size === 1);
    test.expect([owned(one).join(''), owned(other).join('')].sort()).toEqual(['ace', 'bdf']);
    await other.stop();
    await eventually(() => owned(one).length === objects.length);
    test.expect(one.gained.slice(2)).toEqual(other.gained);
  });

  it('acknowledges nothing while the disk is full, says so, and recovers', async (test) => {
    const { hub, start, checkpoint } = await setUp(test);
    const { disk, fill } = diskThatFills();
    const reader = start(disk);
    hub.send(0);
    await eventually(async () => (await checkpoint()) === 0);
    const full = fill();
    hub.send(1);
    await eventually(() => full.mock.calls.length >= 2);
    test.expect(await checkpoint()).toBe(0);
    test.expect(reader.log).toMatch(/no event is acknowledged: ENOSPC/);
    full.mockRestore();
    await eventually(async () => (await checkpoint()) === 1);
    test.expect(reader.log).toContain('can be written again');
  });

  it('lets go of the hub when too much waits for a full disk, and misses nothing', async (test) => {
    const { hub, start, checkpoint, checkpoints, address } = await setUp(test);
    const { disk, fill } = diskThatFills();
    const full = fill();
    const reader = start(disk);
    hub.send(0);
    await eventually(() => full.mock.calls.length > 0);
    for (let event = 1; event <= 5; event++) hub.send(String(event).padEnd(1_000_000));
    await reader.has(5);
    hub.send(6);
    await eventually(async () => (await checkpoints.listOwnership(...address))[0].ownerId === '');
    test.expect([reader.messages.length, await checkpoint()]).toEqual([6, undefined]);
    full.mockRestore();
    await eventually(async () => (await checkpoint()) === 6);
    test.expect(reader.messages).toEqual([0, 1, 2, 3, 4, 5, 6]);
  });
});
