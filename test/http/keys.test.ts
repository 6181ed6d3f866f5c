import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Keys } from '../../src/http/keys.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function keysIn(values: Record<string, string | undefined>) {
  const read = vi.fn(async (name: string) => values[name] ?? Promise.reject(new Error('the vault is down')));
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const keys = new Keys(Object.keys(values), { read, forget: () => undefined }, logger);
  return { values, read, logger, keys, verify: (key: string) => keys.verify([key]) };
}

it('accepts either of two keys, and nothing that is only similar', async () => {
  const { verify, keys } = keysIn({ old: 'first', new: 'second' });
  const verdicts = await Promise.all(['first', 'second', 'firs', 'first ', 'FIRST', 'firstsecond'].map(verify));
  expect(verdicts).toEqual(['valid', 'valid', 'invalid', 'invalid', 'invalid', 'invalid']);
  expect(await keys.verify([])).toBe('invalid');
});

it('learns a new key when it is first sent', async () => {
  const { verify, values } = keysIn({ key: 'first' });
  await verify('first');
  values.key = 'second';
  vi.advanceTimersByTime(5000);
  expect([await verify('second'), await verify('first')]).toEqual(['valid', 'invalid']);
});

it('drops a replaced key within five minutes, though no other is sent', async () => {
  const { verify, values } = keysIn({ key: 'first' });
  await verify('first');
  values.key = 'second';
  vi.advanceTimersByTime(5 * 60_000);
  expect(await verify('first')).toBe('invalid');
});

it.each([['first'], [undefined]])('reads once in five seconds however many wrong keys come (%s)', async (key) => {
  const { verify, read } = keysIn({ key });
  for (let sent = 0; sent < 1000; sent++) {
    await verify(`wrong ${sent}`);
    vi.advanceTimersByTime(10);
  }
  expect(read).toHaveBeenCalledTimes(2);
});

it('keeps a key for an hour without the vault, and cannot verify any other', async () => {
  const { verify, values, logger } = keysIn({ key: 'first' });
  await verify('first');
  values.key = undefined;
  vi.advanceTimersByTime(59 * 60_000);
  expect([await verify('first'), await verify('second')]).toEqual(['valid', 'unknown']);
  expect(logger.error).toHaveBeenCalledExactlyOnceWith({ secret: 'key' }, 'Cannot read a key: the vault is down');
  vi.advanceTimersByTime(60_000);
  expect(await verify('first')).toBe('unknown');
  values.key = 'first';
  vi.advanceTimersByTime(5000);
  expect([await verify('first'), await verify('second')]).toEqual(['valid', 'invalid']);
});

it('does not keep the right key waiting for a vault that hangs', async () => {
  const { verify, read } = keysIn({ key: 'first' });
  await verify('first');
  read.mockReturnValue(new Promise(() => undefined));
  vi.advanceTimersByTime(5000);
  const other = verify('second');
  expect(await verify('first')).toBe('valid');
  await vi.advanceTimersByTimeAsync(5000);
  expect(await other).toBe('unknown');
});
