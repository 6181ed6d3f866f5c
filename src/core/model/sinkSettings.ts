import type { NoticeKind } from '../ledger/facts.js';
import type { ObjectOrGroup, Severity } from './settings.js';

/** The value, or the name of the secret that holds it. Either way it is never shown. */
export type SinkAddress = { url: string } | { secret: string };

export type SinkTarget =
  | { type: 'webhook' | 'alertmanager'; address: SinkAddress; keySecret?: string }
  | { type: 'slack' | 'teams'; address: SinkAddress }
  | { type: 'pagerduty'; address: SinkAddress; keySecret: string }
  | { type: 'email'; address: SinkAddress; from: string; to: string[] }
  | { type: 'graph'; address: { url: string }; from: string; to: string[] }
  | { type: 'module'; path: string };

export interface SinkSettings {
  /** Identifies the sink in logs, metrics and ledgers. */
  name: string;
  /** Set where a sink named `family.…` can only be this one, before its `Url` was rotated or its `To` was edited. */
  family?: string;
  target: SinkTarget;
  minSeverity: Severity;
  /** Unset for all kinds. */
  kinds?: readonly NoticeKind[];
  /** Whether `Objects` and `Connections` let the object through. */
  covers: (object: ObjectOrGroup) => boolean;
  /** Infinity when a report is not repeated. */
  repeatMs: number;
  timeoutMs: number;
}

export interface HeartbeatSettings {
  address: SinkAddress;
}

/** Says what is wrong with an address, without quoting any of it. */
export function addressProblem(text: string, scheme: 'http' | 'smtp'): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname || ![`${scheme}:`, `${scheme}s:`].includes(url.protocol)) {
    return `is not an ${scheme}:// or ${scheme}s:// address`;
  }
  if (/%(?![0-9a-f]{2})/i.test(url.username + url.password)) return 'has a % in its user or password: write it as %25';
  const hasTail = url.pathname.length > 1 || url.search !== '' || url.hash !== '';
  return scheme === 'smtp' && hasTail ? 'must end at the port: in a password, write / ? # as %2F %3F %23' : undefined;
}
