import { findObject, withGroups } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { MAX_NOTE_LENGTH } from '../core/ledger/facts.js';
import { UsageError } from '../core/util/errors.js';
import { isoTime } from '../core/util/time.js';
import { describeTime, futureTime } from '../core/util/timeText.js';
import { setSnooze } from '../runtime/snoozes.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

export interface SnoozeOptions extends CommonOptions {
  until?: string;
  reason?: string;
  clear?: boolean;
}

export async function snooze(
  name: string,
  { config: files, json, until, reason, clear }: SnoozeOptions,
): Promise<number> {
  if ((until === undefined) === !clear) throw new UsageError('Give either --until or --clear.');
  if (reason !== undefined && reason.length > MAX_NOTE_LENGTH)
    throw new UsageError(`--reason can have at most ${MAX_NOTE_LENGTH} characters.`);
  const config = loadConfig(files, { bronzeOptional: true });
  const resources = resourcesFor(config, { json });
  const object = name === resources.bronzeSubject.id ? resources.bronzeSubject : findObject(withGroups(config), name);
  const requested =
    until === undefined ? undefined : { untilMs: futureTime('--until', until, object.timeZone, Date.now()), reason };
  const changed = await setSnooze(resources, object, requested);
  const names = { connection: object.connection, object: object.name };
  const value = { ...names, until: requested ? isoTime(requested.untilMs) : null, reason: requested?.reason ?? null };
  const line = requested
    ? `${object.id} is snoozed until ${describeTime(requested.untilMs, object.timeZone)}${reason ? `: ${reason}` : '.'}`
    : `${object.id} ${changed ? 'is no longer' : 'was not'} snoozed.`;
  printResult({ json }, [value], [line]);
  return EXIT.done;
}
