import { MINUTE_MS } from '../util/time.js';
import { describeDuration } from '../util/timeText.js';

/** What a processor knows of itself. */
export interface Vitals {
  pipeline: 'starting' | 'running' | 'ended';
  isStopping: boolean;
  tickMs: number;
  /** Since the last tick, or since the pipeline began. */
  sinceTickMs: number;
  isLogWritable: boolean;
  /** Undefined with no hub. */
  isHubConnected?: boolean;
}

const MISSED_TICKS = 3;

/** Why the process should be restarted. A service that is down is no reason: a restart would not mend it. */
export function whyNotLive({ pipeline, isStopping, tickMs, sinceTickMs }: Vitals): string[] {
  if (isStopping || pipeline === 'starting') return [];
  if (pipeline === 'ended') return ['The pipeline has stopped.'];
  const isOverdue = sinceTickMs > Math.max(MISSED_TICKS * tickMs, MINUTE_MS);
  return isOverdue ? [`There has been no tick for ${describeDuration(sinceTickMs)}.`] : [];
}

/** Why the process cannot take events in. */
export function whyNotReady(vitals: Vitals): string[] {
  if (vitals.isStopping) return ['Landfall is stopping.'];
  if (vitals.pipeline === 'starting') return ['Landfall is starting.'];
  return [
    ...whyNotLive(vitals),
    ...(vitals.isLogWritable ? [] : ['The event log cannot be written.']),
    ...(vitals.isHubConnected === false ? ['The Event Hub is not connected.'] : []),
  ];
}
