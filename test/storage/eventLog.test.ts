import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { parseMessage } from '../../src/core/events/message.js';
import { collect } from '../../src/storage/bytes.js';
import { EventLog } from '../../src/storage/eventLog.js';
import { MemoryStore } from '../standins/memoryStore.js';

beforeEach(() => void vi.useFakeTimers({ now: Date.parse('2026-03-02T06:00:00Z') }));
afterEach(() => void vi.useRealTimers());

function setUp() {
  const store = new MemoryStore();
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const log = new EventLog(store, 'me', logger);
  const record = (...bodies: string[]) => log.record(bodies.map((body) => parseMessage(Buffer.from(body))));
  /** The lines of each of the day's files. */
  async function files() {
    const names = (await store.list('events/20260302')).files.map(({ name }) => name).sort();
    const texts = await Promise.all(names.map((name) => collect(store.read(`events/20260302/${name}`))));
    return texts.map((text) => (String(text).match(/.+/g) ?? []).map((line) => JSON.parse(line)));
  }
  return { store, logger, log, record, files };
}

it('writes what comes within a second to one file, and what waits when it closes', async () => {
  const { log, record, files } = setUp();
  const recorded = vi.fn();
  void record('1', '2').then(recorded);
  await vi.advanceTimersByTimeAsync(900);
  void record('[\r\n3]');
  expect(recorded).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(100);
  expect(recorded).toHaveBeenCalled();
  void record('4');
  await log.close();
  expect((await files()).map((lines) => lines.map(({ message }) => message))).toEqual([[1, 2, [3]], [4]]);
});

it.each([
  '{"url":"https://a/b?sv=1&sig=SECRET%3D&se=2"}',
  String.raw`{"url":"https:\/\/a\/b?sv=1\u0026sig=SECRET\/SECRET\u002BSECRET"}`,
  '{"note":"AccountName=a;AccountKey=SECRET==;"}',
  'not JSON: Endpoint=sb://a/;SharedAccessKey=SECRET',
])('keeps the secret in %s out', async (body) => {
  const { log, record, files } = setUp();
  await Promise.all([record(body), log.close()]);
  const written = JSON.stringify(await files());
  expect(written).toContain('[redacted]');
  expect(written).not.toContain('SECRET');
});

it('prunes whole days past its limit, and nothing else', async () => {
  const { store, log } = setUp();
  for (const day of ['20251231', '20260227', '20260228', '1-notes']) await store.put(`events/${day}/a`, Buffer.of());
  await log.prune(2);
  expect((await store.list('events')).folders).toEqual(['20260228', '1-notes']);
});

it('acknowledges nothing and makes sources pause while it cannot write, and loses nothing', async () => {
  const { store, logger, log, record, files } = setUp();
  const put = vi.spyOn(store, 'put').mockRejectedValue(new Error('disk full'));
  const resolved = vi.fn();
  void record('1').then(resolved);
  await vi.advanceTimersByTimeAsync(1000);
  void record(...Array(5).fill(`"${'x'.repeat(1_000_000)}"`)).then(resolved);
  void log.room().then(resolved);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(resolved).not.toHaveBeenCalled();
  expect(logger.error).toHaveBeenCalledWith({ attempt: 1 }, expect.stringContaining('disk full'));

  put.mockRestore();
  await vi.advanceTimersByTimeAsync(15_000);
  expect(resolved).toHaveBeenCalledTimes(3);
  expect([log.problem, (await files()).map((lines) => lines.length)]).toEqual([undefined, [1, 5]]);
});
