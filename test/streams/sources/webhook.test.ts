import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { EventLog } from '../../../src/storage/eventLog.js';
import { recordBatches } from '../../../src/streams/sources/recordBatches.js';
import { WebhookSource } from '../../../src/streams/sources/webhook.js';
import { MemoryStore } from '../../standins/memoryStore.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function setUp() {
  const store = new MemoryStore();
  const put = vi.spyOn(store, 'put');
  const log = new EventLog(store, 'writer', { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() });
  const source = new WebhookSource(log, []);
  const subscription = source.batches.pipe(recordBatches(log)).subscribe();
  const post = (id: string) => {
    const answered = vi.fn();
    void source.receive({ json: [{ id }] }).then(answered);
    return answered;
  };
  return { put, log, subscription, post };
}

it('acknowledges only when the write has ended', async () => {
  const { put, post } = setUp();
  let finish = () => {};
  put.mockReturnValue(new Promise((resolve) => (finish = resolve)));
  const answered = post('a');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(put).toHaveBeenCalledOnce();
  expect(answered).not.toHaveBeenCalled();
  finish();
  await vi.advanceTimersByTimeAsync(0);
  expect(answered).toHaveBeenCalledWith('recorded');
});

it('gives up on a write that hangs, before Event Grid would', async () => {
  const { put, post } = setUp();
  put.mockReturnValue(new Promise(() => undefined));
  const answered = post('a');
  await vi.advanceTimersByTimeAsync(15_000);
  expect(answered).toHaveBeenCalledWith('unwritable');
});

it('refuses as soon as a write fails, keeps no batch that comes meanwhile, and recovers', async () => {
  const { put, post } = setUp();
  put.mockRejectedValueOnce(new Error('ENOSPC'));
  const first = post('first');
  await vi.advanceTimersByTimeAsync(1200);
  const meanwhile = post('meanwhile');
  await vi.advanceTimersByTimeAsync(5000);
  const later = post('later');
  await vi.advanceTimersByTimeAsync(1000);
  expect([first, meanwhile, later].map(({ mock }) => mock.calls[0])).toEqual([
    ['unwritable'],
    ['unwritable'],
    ['recorded'],
  ]);
  expect(put.mock.calls.join()).not.toContain('meanwhile');
});

it('on stopping, records what it has taken and takes no more', async () => {
  const { log, subscription, post } = setUp();
  const taken = post('a');
  await vi.advanceTimersByTimeAsync(0);
  subscription.unsubscribe();
  const late = post('b');
  await log.close();
  await vi.advanceTimersByTimeAsync(0);
  expect([taken.mock.calls, late.mock.calls]).toEqual([[['recorded']], [['stopping']]]);
});
