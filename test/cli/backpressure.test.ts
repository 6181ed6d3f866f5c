import { Writable } from 'node:stream';
import { expect, it } from 'vitest';
import { withBackpressure } from '../../src/cli/flushed.js';

it('takes no batch while a slow reader has output waiting', async () => {
  const slow = new Writable({ write: (_chunk, _encoding, done) => void setImmediate(done) });
  const waiting = [];
  for await (const batch of withBackpressure(slow, ['a', 'b', 'c'])) {
    waiting.push(slow.writableLength);
    slow.write(batch);
  }
  expect(waiting).toEqual([0, 0, 0]);
});

it('continues after the reader has closed the stream', async () => {
  const gone = new Writable({ write: (_chunk, _encoding, done) => done(new Error('EPIPE')) }).on('error', () => {});
  const taken = [];
  for await (const batch of withBackpressure(gone, ['a', 'b', 'c'])) {
    taken.push(batch);
    gone.write(batch);
  }
  expect(taken).toEqual(['a', 'b', 'c']);
});
