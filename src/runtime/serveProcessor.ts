import type { HttpSettings } from '../config/httpKeys.js';
import { isLoopback } from '../core/util/hosts.js';
import { NOT_SERVED } from '../http/access.js';
import { createApp } from '../http/app.js';
import { Keys } from '../http/keys.js';
import { Metrics } from '../http/metrics.js';
import { listen } from '../http/server.js';
import { StatusBoard } from '../http/statusBoard.js';
import type { ProcessorHealth } from '../streams/health.js';
import { WebhookSource } from '../streams/sources/webhook.js';
import type { Intake } from './intake.js';
import type { Resources } from './resources.js';

/** Connects the routes to a processor's parts, and listens. */
export async function serveProcessor(
  http: HttpSettings,
  resources: Resources,
  intake: Intake,
  health: ProcessorHealth,
) {
  const { config, secrets, logger } = resources;
  const { sources, owns } = intake;
  const metrics = new Metrics({
    health,
    sources,
    owns,
    stateOf: (object) => resources.ledgerOf(object).state,
  });
  for (const { name } of config.sinks) metrics.sinkFailures.inc({ sink: name }, 0);

  const keys = http.secrets.length > 0 ? new Keys(http.secrets, secrets, logger) : undefined;
  const source = sources.find((each) => each instanceof WebhookSource);
  const webhook = source && { source, keys: new Keys(source.secrets, secrets, logger) };
  const board = new StatusBoard(config.objects, (object) => resources.ledgerOf(object), resources.interruption.signal);
  const server = await listen(createApp({ health, metrics, webhook, board, host: http.host, keys, logger }), http);
  logger.info({}, `Listening on ${server.url}`);
  if (!keys && !isLoopback(http.host)) logger.info({}, NOT_SERVED);
  // So that a missing secret is in the log before the first request.
  for (const each of [keys, webhook?.keys]) void each?.refresh();
  return { metrics, server };
}
