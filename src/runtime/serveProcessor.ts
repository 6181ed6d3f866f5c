import type { Hono } from 'hono';
import { describeDiagnostic } from '../config/diagnostics.js';
import type { HttpSettings } from '../config/httpKeys.js';
import { isLoopback } from '../core/util/hosts.js';
import { NOT_SERVED } from '../http/access.js';
import { createApp } from '../http/app.js';
import { Keys } from '../http/keys.js';
import { Metrics } from '../http/metrics.js';
import { AppServer } from '../http/server.js';
import { StatusBoard } from '../http/statusBoard.js';
import type { ProcessorHealth } from '../streams/health.js';
import { WebhookSource } from '../streams/sources/webhook.js';
import type { Host } from './host.js';
import type { Intake } from './intake.js';
import type { Operator } from './operator.js';
import { diffDelivery } from './diff.js';
import { previewDelivery } from './preview.js';
import type { Resources } from './resources.js';

interface ProcessorParts {
  resources: Resources;
  host: Host;
  intake: Intake;
  operator: Operator;
  health: ProcessorHealth;
}

/** Connects the routes to a processor's parts. It listens, unless the server of an earlier processor still does. */
export async function serveProcessor(
  http: HttpSettings,
  { resources, host, intake, operator, health }: ProcessorParts,
): Promise<{ metrics: Metrics; app: Hono }> {
  const { config, secrets, logger, ledgerOf } = resources;
  const { sources, owns } = intake;
  const { reloads } = host;
  const metrics = new Metrics({ health, sources, reloads, owns, stateOf: (object) => ledgerOf(object).state });
  for (const { name } of config.sinks) metrics.sinkFailures.inc({ sink: name }, 0);

  const keysOf = (names: string[]) => (names.length > 0 ? new Keys(names, secrets, logger) : undefined);
  // An operator may also look, but setting only that key does not close a page on loopback.
  const isOpen = http.secrets.length === 0 && isLoopback(http.host);
  const keys = isOpen ? undefined : keysOf([...new Set([...http.secrets, ...http.operatorSecrets])]);
  const operatorKeys = keysOf(http.operatorSecrets);
  const operators = operatorKeys && {
    keys: operatorKeys,
    perform: operator.perform,
    preview: previewDelivery.bind(undefined, resources),
  };
  const source = sources.find((each) => each instanceof WebhookSource);
  const webhook = source && { source, keys: new Keys(source.secrets, secrets, logger) };
  const subjects = [...config.objects, ...config.groups];
  const board = new StatusBoard(subjects, ledgerOf, resources.interruption.signal, resources.bronzeSubject);
  const warnings = config.diagnostics.filter(({ level }) => level === 'warning').map(describeDiagnostic);
  const app = createApp({
    health,
    reloads,
    warnings,
    metrics,
    webhook,
    board,
    host: http.host,
    keys,
    operators,
    diffOf: diffDelivery.bind(undefined, resources),
    logger,
  });
  if (!host.server) {
    const server = new AppServer(app);
    logger.info({}, `Listening on ${await server.listen(http)}`);
    host.server = server;
  }
  if (!keys && !isOpen) logger.info({}, NOT_SERVED);
  // So that a missing secret is in the log before the first request.
  for (const each of [keys, operatorKeys, webhook?.keys]) void each?.refresh();
  return { metrics, app };
}
