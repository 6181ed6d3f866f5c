import type { Alert } from '../core/model/alerts.js';
import { request } from './request.js';
import { oneByOne, type Access, type Sender } from './sender.js';
import { abridged, headline, messageOf, shorten } from './wording.js';

const MAX_SUMMARY = 1024;
const MAX_FIELD = 255;

const payloadOf = (alert: Alert) => ({
  summary: shorten(`${headline(alert)}: ${messageOf(alert)}`, MAX_SUMMARY),
  severity: alert.severity,
  timestamp: alert.at,
  source: shorten(`${alert.connection}/${alert.object}`, MAX_FIELD),
  group: shorten(alert.connection, MAX_FIELD),
  component: shorten(alert.object, MAX_FIELD),
  class: alert.kind,
  custom_details: abridged(alert),
});

/** The Events API v2. */
export const pagerduty = (access: Access): Sender =>
  oneByOne(async (alert, signal) => {
    const action =
      alert.state === 'firing'
        ? { event_action: 'trigger', client: 'Landfall', payload: payloadOf(alert) }
        : { event_action: 'resolve' };
    const event = { routing_key: await access.key(), dedup_key: alert.key, ...action };
    await request(access, { body: JSON.stringify(event) }, signal);
  });
