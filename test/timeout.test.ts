import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { TimeoutError, withTimeout } from '../src/timeout.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function hanging(options = {}) {
  const settled = vi.fn();
  let given;
  void withTimeout(1000, (timeout) => new Promise(() => (given = timeout)), options).then(settled, settled);
  return { settled, ...given };
}

it('gives the result or the failure of work that ends in time, and leaves no timer', async () => {
  expect(await withTimeout(1000, Promise.resolve('done'))).toBe('done');
  await expect(withTimeout(1000, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(vi.getTimerCount()).toBe(0);
});

it('rejects and aborts when the time is up, even if the work ignores the signal', async () => {
  const { settled, signal } = hanging();
  await vi.advanceTimersByTimeAsync(999);
  expect([settled.mock.calls, signal.aborted]).toEqual([[], false]);
  await vi.advanceTimersByTimeAsync(1);
  expect([settled.mock.calls, signal.aborted]).toEqual([[[new TimeoutError('there was no answer in 1 s')]], true]);
});

it('gives the fallback in place of the error', async () => {
  const { settled } = hanging({ onTimeout: () => 'late' });
  await vi.advanceTimersByTimeAsync(1000);
  expect(settled).toHaveBeenCalledWith('late');
});

it('starts the time again on progress', async () => {
  const { settled, progress } = hanging();
  await vi.advanceTimersByTimeAsync(900);
  progress();
  await vi.advanceTimersByTimeAsync(900);
  expect(settled).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(100);
  expect(settled).toHaveBeenCalledOnce();
});

it("passes on the caller's abort, before and after the start", () => {
  const caller = new AbortController();
  const { signal } = hanging({ signal: caller.signal });
  caller.abort();
  expect([signal.aborted, hanging({ signal: caller.signal }).signal.aborted]).toEqual([true, true]);
});
