import * as rx from 'rxjs';
import { expect, it, vi } from 'vitest';
import { recordBatches } from '../../../src/streams/sources/recordBatches.js';
import { itPassesEndingsOn } from '../../operators/marbles.js';

const messages = [{ json: 1 }, { json: 2 }];

function feed(batch: object, isFull: boolean) {
  const written = new rx.Subject<void>();
  const record = vi.fn(() => rx.firstValueFrom(written));
  const emitted: unknown[] = [];
  rx.of({ messages, ...batch })
    .pipe(recordBatches({ record, isFull }))
    .subscribe((message) => emitted.push(message));
  return { record, emitted, written };
}

itPassesEndingsOn(() => recordBatches({ record: vi.fn(), isFull: false }));

it('emits at once, and acknowledges only when the log has the batch', async () => {
  const acknowledge = vi.fn();
  const { record, emitted, written } = feed({ acknowledge }, true);
  await Promise.resolve();
  expect([emitted, record.mock.calls, acknowledge.mock.calls]).toEqual([messages, [[messages]], []]);
  written.next();
  await vi.waitFor(() => expect(acknowledge).toHaveBeenCalledOnce());
});

it.each([
  ['records a batch that needs no acknowledgement', {}, false, 1],
  ['leaves it out of a full log', {}, true, 0],
  ['leaves out a refused request', { refused: true }, false, 0],
])('%s', (_, batch, isFull, writes) => {
  const { record, emitted } = feed(batch, isFull);
  expect([emitted, record.mock.calls.length]).toEqual([messages, writes]);
});
