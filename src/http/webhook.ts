import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as z from 'zod';
import { MAX_MESSAGE_BYTES, parseMessage } from '../core/events/message.js';
import type { WebhookSource } from '../streams/sources/webhook.js';
import { requireKey, type Keys } from './keys.js';

/** Twice what Event Grid sends in one batch. */
const MAX_BATCH_EVENTS = 10_000;

const handshakeSchema = z.object({
  eventType: z.literal('Microsoft.EventGrid.SubscriptionValidationEvent'),
  data: z.object({ validationCode: z.string() }).optional().catch(undefined),
});

const NOT_NOW = { stopping: 'Landfall is stopping.', unwritable: 'The event log cannot be written.' };

/** Event Grid's endpoint. It never sends a batch again after a 4xx, so every fault of Landfall's own is a 503. */
export function webhookRoutes(source: WebhookSource, keys: Keys): Hono {
  function refuse(context: Context, status: 400 | 413, problem: string): Response {
    source.refused(problem);
    return context.json({ error: `Refused: ${problem}.` }, status);
  }

  function allowOrigin(context: Context): Response {
    const origin = context.req.header('webhook-request-origin');
    if (!origin) return refuse(context, 400, 'the handshake has no WebHook-Request-Origin');
    return context.body(null, 200, { 'WebHook-Allowed-Origin': origin, 'WebHook-Allowed-Rate': '*', Allow: 'POST' });
  }

  async function receive(context: Context): Promise<Response> {
    const message = parseMessage(new Uint8Array(await context.req.arrayBuffer()), 'webhook');
    if ('problem' in message) return refuse(context, 400, message.problem);
    const { json } = message;
    if (typeof json !== 'object' || json === null)
      return refuse(context, 400, 'the message is neither an event nor an array');
    const events: unknown[] = Array.isArray(json) ? json : [json];
    if (events.length > MAX_BATCH_EVENTS) {
      return refuse(context, 413, `the batch has ${events.length} events, and the limit is ${MAX_BATCH_EVENTS}`);
    }

    // The code is echoed. The address that comes with it is never fetched, nor kept.
    const handshake = events.length === 1 ? handshakeSchema.safeParse(events[0]).data : undefined;
    if (handshake?.data) return context.json({ validationResponse: handshake.data.validationCode });
    if (handshake) return refuse(context, 400, 'the handshake has no validationCode');

    const receipt = await source.receive(message);
    return receipt === 'recorded' ? context.body(null, 200) : context.json({ error: NOT_NOW[receipt] }, 503);
  }

  const limit = bodyLimit({
    maxSize: MAX_MESSAGE_BYTES,
    onError: (context) => refuse(context, 413, `the message has more than ${MAX_MESSAGE_BYTES} bytes`),
  });
  const routes = new Hono();
  routes.options('/', requireKey(keys), allowOrigin);
  routes.post('/', requireKey(keys), limit, receive);
  routes.all('/', (context) => context.json({ error: 'Post events here.' }, 405, { Allow: 'OPTIONS, POST' }));
  return routes;
}
