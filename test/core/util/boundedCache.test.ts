import { expect, it } from 'vitest';
import { BoundedCache } from '../../../src/core/util/boundedCache.js';

const keptOf = (cache: BoundedCache<string>) => [...'abcd'].map((key) => cache.get(key) ?? '-').join('');

it('drops the oldest values to stay within its bytes', () => {
  const cache = new BoundedCache<string>(30);
  for (const key of 'abc') cache.set(key, key, 9);
  cache.set('d', 'd', 19);
  expect(keptOf(cache)).toBe('--cd');
});

it('frees the bytes of a value that is taken or replaced', () => {
  const cache = new BoundedCache<string>(30);
  for (const key of 'abbc') cache.set(key, key, 9);
  expect(cache.take('c')).toBe('c');
  cache.set('d', 'd', 9);
  expect(keptOf(cache)).toBe('ab-d');
});

it('keeps neither a value that is too large nor the one that it replaces, and drops no other', () => {
  const cache = new BoundedCache<string>(30);
  for (const key of 'ab') cache.set(key, key, 9);
  cache.set('b', 'large', 30);
  expect(keptOf(cache)).toBe('a---');
});
