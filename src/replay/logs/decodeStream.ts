import type { Duplex } from 'node:stream';
import type { Bytes } from './logListener.js';

/**
 * Feeds `bytes` to a decoder, and yields the output of each chunk. Unlike a stream pipeline, it yields everything that
 * was decoded before an error, and then throws `explain(error)`.
 */
export async function* decodeStream<T>(decoder: Duplex, bytes: Bytes, explain: (error: unknown) => Error) {
  const decoded: T[] = [];
  let failure: Error | undefined;
  let wake: () => void = () => undefined;
  decoder.on('data', (item: T) => decoded.push(item));
  decoder.on('error', (error) => {
    failure ??= explain(error);
    wake();
  });
  // Output follows a write's callback by a tick or two.
  const settled = (step: (done: () => void) => void) =>
    new Promise<void>((resolve) => step((wake = () => void setImmediate(resolve))));

  try {
    for await (const chunk of bytes) {
      await settled((done) => decoder.write(chunk, done));
      yield decoded.splice(0);
      if (failure) break;
    }
    if (!failure && !decoder.readableEnded) await settled((done) => decoder.once('end', done).end());
    yield decoded.splice(0);
    if (failure) throw failure;
  } finally {
    decoder.destroy();
  }
}
