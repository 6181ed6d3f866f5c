import { setTimeout as sleep } from 'node:timers/promises';
import { findObjects, withGroups } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { isGroup, whyOff, withMembers, type ObjectOrGroup } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import { isoTime, SECOND_MS } from '../core/util/time.js';
import { describeTime, parseDuration } from '../core/util/timeText.js';
import { arrivalSince, type ArrivalSince } from '../insights/status/arrivalSince.js';
import { LedgerReader } from '../insights/status/ledgerReader.js';
import { withTimeout } from '../timeout.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';
import { pastTime } from './since.js';

export interface WaitOptions extends CommonOptions {
  since?: string;
  timeout?: string;
}

/** The pause grows with the time waited, since each look costs a request for each ledger. */
const POLL_MS = { shortest: SECOND_MS / 4, longest: 10 * SECOND_MS };
/** A read that hangs must not carry the command far past its time-out. */
const READ_MS = 15 * SECOND_MS;

function timeoutOf(text: string | undefined): number {
  const ms = text === undefined ? Infinity : text.trim() === '0' ? 0 : parseDuration(text);
  if (ms === undefined)
    throw new UsageError(`--timeout "${text ?? ''}" is not a duration with a unit, such as 90s, 30m or 2h.`);
  return ms;
}

function printArrival({ object, arrivedMs, why }: ArrivalSince, options: CommonOptions): void {
  const { connection, name, id, timeZone } = object;
  const arrivedAt = arrivedMs === undefined ? null : isoTime(arrivedMs);
  const line =
    arrivedMs === undefined
      ? `Missing: ${id} ${why ?? ''}.`
      : `${id} ${isGroup(object) ? 'is ready. Its last member delivered' : 'delivered'} at ${describeTime(arrivedMs, timeZone)}.`;
  printResult(options, [{ connection, object: name, arrivedAt, missing: why ?? null }], [line]);
}

export async function wait(names: string[], options: WaitOptions, stopped: Promise<void>): Promise<number> {
  const startedMs = Date.now();
  const endMs = startedMs + timeoutOf(options.timeout);
  const config = loadConfig(options.config, { bronzeOptional: true });
  const objects = findObjects(withGroups(config), names);
  const off = objects.find(({ active }) => !active);
  if (off)
    throw new UsageError(`${off.id} will never deliver: ${isGroup(off) ? 'it has no active member' : whyOff(off)}.`);
  const sinceOf = ({ timeZone }: ObjectOrGroup) => pastTime('--since', options.since, timeZone, startedMs) ?? startedMs;
  const reader = new LedgerReader(resourcesFor(config, options).ledgerOf);
  const arrivals = () => objects.map((object) => arrivalSince(object, sinceOf(object), reader.resultOf));
  const isMissing = ({ arrivedMs }: ArrivalSince) => arrivedMs === undefined;
  const unlessStopped = (work: Promise<unknown>) => Promise.race([work.then(() => true), stopped.then(() => false)]);
  const subjects = withMembers(objects);
  const read = () => withTimeout(READ_MS, reader.read(subjects), { onTimeout: () => undefined });

  // All are read again each time, because a delivery that was in can be rejected.
  while (arrivals().some(isMissing) && (await unlessStopped(read())) && arrivals().some(isMissing)) {
    const nowMs = Date.now();
    const pauseMs = Math.min(Math.max((nowMs - startedMs) / 20, POLL_MS.shortest), POLL_MS.longest, endMs - nowMs);
    if (nowMs >= endMs || !(await unlessStopped(sleep(pauseMs)))) break;
  }
  const results = arrivals();
  for (const arrival of results) printArrival(arrival, options);
  return results.some(isMissing) ? EXIT.failed : EXIT.done;
}
