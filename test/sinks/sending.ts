import { firstValueFrom } from 'rxjs';
import { vi } from 'vitest';
import type { Notice } from '../../src/core/model/alerts.js';
import type { SinkTarget } from '../../src/core/model/sinkSettings.js';
import { alertOf } from '../../src/sinks/sender.js';
import { senderFor } from '../../src/sinks/senderFor.js';
import { attempt } from '../../src/streams/notifications/attempt.js';

export const MARKUP = '<!channel> [x](y) <b>.csv';

export const notice = (fields: Partial<Notice> = {}): Notice => ({
  type: 'report',
  at: '2026-03-02T08:01:00.000Z',
  since: '2026-03-02T08:01:00.000Z',
  connection: 'acme',
  object: 'orders',
  kind: 'stale',
  state: 'firing',
  severity: 'warning',
  message: `${MARKUP} is 3 h old.`,
  files: [{ name: MARKUP, size: 1, etag: 'e', lastModified: '2026-03-02T05:00:00.000Z' }],
  ...fields,
});

export const quietLogger = () => ({ debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() });

/** Sends once. Resolves with the failure, if any. */
export function sendTo(
  target: SinkTarget,
  notices = [notice()],
  values: Record<string, string> = {},
  forget = vi.fn(),
) {
  const secrets = { read: async (name: string) => values[name] ?? `value-of-${name}`, forget };
  const sender = senderFor(target, { secrets, logger: quietLogger(), config: { tickMs: 60_000 } });
  return firstValueFrom(attempt((signal) => sender.send(notices.map(alertOf), signal), 30_000));
}
