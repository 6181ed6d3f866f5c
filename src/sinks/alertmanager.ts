import type { Alert } from '../core/model/alerts.js';
import type { Severity } from '../core/model/settings.js';
import { isoTime, MINUTE_MS, SECOND_MS } from '../core/util/time.js';
import { request } from './request.js';
import type { Sender, SinkCredentials } from './sender.js';
import { alertMessage, headline } from './wording.js';

/** Under a minute, so that every tick of the default length refreshes the alerts. */
const REFRESH_MS = 30 * SECOND_MS;
/**
 * A firing alert stays active this long, or four ticks if that is longer, so that it survives a restart of Landfall.
 */
const MIN_LIFETIME_MS = 15 * MINUTE_MS;
const ALERTS_PER_REQUEST = 200;

const completePath = (path: string) => `${path.replace(/(\/api\/v2(\/alerts)?)?\/*$/, '')}/api/v2/alerts`;

function toPayload(alert: Alert, severity: Severity, endsAt: string) {
  const { kind, connection, object, cause, due, owner, runbook, help } = alert;
  return {
    labels: { alertname: `landfall_${alert.test ? 'test' : kind}`, connection, object, kind, severity },
    annotations: {
      summary: headline(alert),
      description: alertMessage(alert),
      cause,
      due,
      owner,
      runbook_url: runbook,
      help,
    },
    startsAt: alert.since,
    endsAt,
  };
}

/** Labels are an alert's identity, so a change of severity ends one alert and begins another. */
function payloadsFor(alert: Alert, expiresAt: string) {
  const { previousSeverity, severity, state, since, at } = alert;
  // Replicas' clocks differ, and Alertmanager rejects an alert that ends before it starts.
  const endedAt = at > since ? at : since;
  const current = toPayload(alert, severity, state === 'firing' ? expiresAt : endedAt);
  return previousSeverity ? [toPayload(alert, previousSeverity, endedAt), current] : [current];
}

export const alertmanager = (credentials: SinkCredentials, tickMs: number): Sender => ({
  grouped: true,
  refreshMs: REFRESH_MS,
  async send(alerts, signal) {
    const expiresAt = isoTime(Date.now() + Math.max(MIN_LIFETIME_MS, 4 * tickMs));
    // Alertmanager would merge two alerts with the same labels in one request, and keep the later end time.
    const all = alerts.flatMap((alert) => payloadsFor(alert, expiresAt));
    const latest = [...new Map(all.map((each) => [JSON.stringify(each.labels), each])).values()];
    const token = await credentials.key();
    const headers = token === undefined ? undefined : { authorization: `Bearer ${token}` };
    for (let from = 0; from < latest.length; from += ALERTS_PER_REQUEST) {
      const body = JSON.stringify(latest.slice(from, from + ALERTS_PER_REQUEST));
      await request(credentials, { body, headers, completePath }, signal);
    }
  },
});
