import { Hono, type Context } from 'hono';
import type { Logger } from '../core/model/ports.js';
import { describeError } from '../core/util/errors.js';
import type { ProcessorHealth } from '../streams/health.js';
import type { WebhookSource } from '../streams/sources/webhook.js';
import { guardObjects, maySeeObjects } from './access.js';
import type { DiffOf } from './diffReader.js';
import type { Keys } from './keys.js';
import type { Metrics } from './metrics.js';
import { operationRoutes, type Operators } from './operationRoutes.js';
import { previewRoutes } from './previewRoutes.js';
import type { SiteSettings } from './site.js';
import type { StatusBoard } from './statusBoard.js';
import { statusRoutes } from './statusRoutes.js';
import { webhookRoutes } from './webhook.js';

interface Served extends Omit<SiteSettings, 'canAct'> {
  health: ProcessorHealth;
  metrics: Metrics;
  webhook?: { source: WebhookSource; keys: Keys };
  board: StatusBoard;
  /** The address that is listened on. */
  host: string;
  /** Those that open the page. */
  keys?: Keys;
  operators?: Operators;
  diffOf: DiffOf;
  logger: Logger;
}

const probe = (context: Context, reasons: string[]) =>
  context.json({ ok: reasons.length === 0, reasons }, reasons.length === 0 ? 200 : 503);

/** Every route. No request's address is ever logged, as it may hold a key. */
export function createApp(served: Served): Hono {
  const { health, metrics, webhook, board, host, keys, operators, diffOf, logger, reloads, warnings } = served;
  const app = new Hono({ strict: false });
  app.get('/healthz', (context) => probe(context, health.whyNotLive()));
  app.get('/readyz', (context) => probe(context, health.whyNotReady()));
  app.get('/metrics', async (context) =>
    context.body(await metrics.text(await maySeeObjects(context, host, keys)), 200, {
      'Content-Type': metrics.contentType,
    }),
  );

  if (webhook) {
    app.on(['OPTIONS', 'POST'], '/events', async (context, next) => {
      await next();
      metrics.webhookRequests.inc({ status: context.res.status });
    });
    app.route('/events', webhookRoutes(webhook.source, webhook.keys));
  }

  // Routes that show objects go below this line.
  app.use(guardObjects(host, keys));
  const site = { reloads, warnings, canAct: operators !== undefined };
  app.route('/', operationRoutes(board, operators, site, diffOf));
  app.route('/', previewRoutes(board, operators, site, diffOf));
  const problems = () => health.whyNotReady();
  app.route('/', statusRoutes(board, problems, site));

  app.notFound((context) => context.json({ error: 'There is no such route.' }, 404));
  app.onError((error, context) => {
    logger.warn({}, `An HTTP request failed: ${describeError(error)}`);
    return context.json({ error: 'The request failed. Send it again.' }, 503);
  });
  return app;
}
