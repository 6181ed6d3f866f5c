import { pathToFileURL } from 'node:url';
import { SinkError, type Sink } from '../core/model/alerts.js';
import { describeError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { oneByOne, type Sender } from './sender.js';
import { shorten } from './wording.js';

export const isSink = (value: unknown): value is Sink =>
  typeof value === 'function' || typeof (value as { send?: unknown } | null | undefined)?.send === 'function';

function failureOf(error: unknown): SinkError {
  const { permanent, retryAfterSeconds } = (error ?? {}) as { permanent?: unknown; retryAfterSeconds?: unknown };
  const message = describeError(error).replace(/\b(?:https?|smtps?|wss?):\/\/\S+/gi, '[address]');
  return new SinkError(shorten(message, 500).replace(/\.$/, ''), {
    permanent: permanent === true,
    retryAfterMs: Number(retryAfterSeconds) * SECOND_MS || undefined,
  });
}

/** A user's own code. It gets a copy of the report, with every file. */
export const custom = (load: () => Sink | Promise<Sink>): Sender =>
  oneByOne(async (alert, signal) => {
    try {
      const sink = await load();
      const report = structuredClone(alert);
      await (typeof sink === 'function' ? sink(report, { signal }) : sink.send(report, { signal }));
    } catch (error) {
      throw failureOf(error);
    }
  });

export const userModule = (path: string): Sender =>
  custom(async () => {
    const { default: sink } = (await import(pathToFileURL(path).href)) as { default?: unknown };
    if (isSink(sink)) return sink;
    throw new Error(`the default export of ${path} is neither a function nor an object with a send method`);
  });
