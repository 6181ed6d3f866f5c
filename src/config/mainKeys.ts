import { DEFAULT_MEMORY_MB } from '../tables/spec/writeSettings.js';
import { alerts, heartbeat } from './alertKeys.js';
import { groups } from './groupKeys.js';
import { http, webhook } from './httpKeys.js';
import { eventHub, place, vault } from './places.js';
import { FILE_KEYS, PARTS } from './project.js';
import { queue } from './queueKeys.js';
import { Section, strictMapping, type Layer } from './section.js';
import { loadMemory } from './tableKeys.js';
import type { Settings } from './valueTypes.js';
import * as types from './valueTypes.js';

const LOG_LEVELS = types.oneOf('trace', 'debug', 'info', 'warn', 'warning', 'error', 'silent');

const events = strictMapping(
  {
    EventHub: { type: eventHub, meaning: 'The Event Hub to which Event Grid sends blob events.' },
    Queue: { type: queue, meaning: 'The Storage Queue to which Event Grid sends blob events.' },
    Webhook: { type: webhook, meaning: 'Receives blob events from Event Grid at `POST /events`. It needs `Http`.' },
  },
  ({ EventHub, Queue, Webhook }) => ({ hub: EventHub, queue: Queue, webhook: Webhook }),
);

const KEYS = {
  Keyvault: { type: vault, otherwise: 'the environment', meaning: 'Where secrets are read.' },
  Bronze: { type: place, otherwise: 'required', meaning: 'The lakehouse in which files land.' },
  State: {
    type: place,
    otherwise: 'the folder `.landfall`',
    meaning: 'Holds the ledger, the event log and checkpoints.',
  },
  Events: { type: events, otherwise: 'listings only', meaning: 'Where blob events come from.' },
  Alerts: { type: alerts, otherwise: 'none', meaning: 'The [sinks](alerts.md) to which reports are sent.' },
  Groups: {
    type: groups,
    otherwise: 'none',
    meaning: 'Sets of objects for which [one job](handoff.md#groups) starts when all are in.',
  },
  Heartbeat: { type: heartbeat, otherwise: 'none', meaning: 'An address that is called on every healthy tick.' },
  Http: { type: http, otherwise: 'off', meaning: 'Serves health, metrics, the status page and the webhook.' },
  TickSeconds: {
    type: types.number({ min: 0.01, max: 86_400 }),
    default: '60',
    meaning: 'The tick interval. Ticks occur at whole multiples of it.',
  },
  LogLevel: { type: LOG_LEVELS, default: 'info', meaning: 'Logs go to standard error.' },
  LoadMemoryMB: {
    type: loadMemory,
    default: String(DEFAULT_MEMORY_MB),
    meaning: 'The memory that DuckDB may use for one table load. Two loads run at once.',
  },
  MaxConcurrentNotebooks: {
    type: types.number({ min: 1, max: 1000, integer: true }),
    default: '4',
    meaning: 'How many notebooks and pipelines each replica runs at once.',
  },
  EventLogDays: {
    type: types.number({ min: 1, max: 36_500, off: true }),
    default: '30',
    meaning: 'How long the event log is kept.',
  },
} satisfies Settings;

/** The keys of the main file, except `Defaults`, `Connections` and `Objects`. */
export const MAIN_KEYS = new Section(KEYS, { readElsewhere: [...PARTS, ...Object.keys(FILE_KEYS.settings)] });
export type MainLayer = Layer<typeof KEYS>;
