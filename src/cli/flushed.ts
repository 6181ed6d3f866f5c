/** Resolves once everything written has been flushed, or the reader has closed the stream. */
export const flushed = (stream: NodeJS.WritableStream): Promise<unknown> =>
  new Promise((resolve) => stream.write('', resolve));

/** Applies backpressure: waits for the stream's reader after each batch. Otherwise Node buffers without limit. */
export async function* withBackpressure<T>(
  stream: NodeJS.WritableStream,
  batches: AsyncIterable<T> | Iterable<T>,
): AsyncIterable<T> {
  for await (const batch of batches) {
    yield batch;
    await flushed(stream);
  }
}
