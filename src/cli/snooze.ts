import { findObject } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { UsageError } from '../core/util/errors.js';
import { printable } from '../core/util/text.js';
import { isoTime } from '../core/util/time.js';
import { describeTime, parseDuration, parseTime } from '../core/util/timeText.js';
import { createLogger } from '../runtime/logger.js';
import { Resources } from '../runtime/resources.js';
import { setSnooze } from '../runtime/snoozes.js';
import { EXIT, print, printJson, type CommonOptions } from './output.js';

export interface SnoozeOptions extends CommonOptions {
  until?: string;
  reason?: string;
  clear?: boolean;
}

const MAX_REASON_LENGTH = 1000;

function parseUntil(until: string, zone: string): number {
  const nowMs = Date.now();
  const untilMs = parseTime(until, zone) ?? nowMs + (parseDuration(until) ?? NaN);
  if (Number.isNaN(new Date(untilMs).getTime())) {
    throw new UsageError(
      `--until "${until}" is neither a time with the year first, such as "2026-03-02 14:00", nor a duration, such as 4h.`,
    );
  }
  if (untilMs <= nowMs) throw new UsageError(`--until is ${describeTime(untilMs, zone)}, which is in the past.`);
  return untilMs;
}

export async function snooze(
  name: string,
  { config: files, json, until, reason, clear }: SnoozeOptions,
): Promise<number> {
  if ((until === undefined) === !clear) throw new UsageError('Give either --until or --clear.');
  if (reason !== undefined && reason.length > MAX_REASON_LENGTH)
    throw new UsageError(`--reason can have at most ${MAX_REASON_LENGTH} characters.`);
  const config = loadConfig(files, { bronzeOptional: true });
  const object = findObject(config, name);
  const requested = until === undefined ? undefined : { untilMs: parseUntil(until, object.timeZone), reason };
  const resources = new Resources(config, { logger: createLogger(config.logLevel, json ? 'json' : 'text') });
  const changed = await setSnooze(resources, object, requested);

  if (json) {
    printJson({
      connection: object.connection,
      object: object.name,
      until: requested ? isoTime(requested.untilMs) : null,
      reason: requested?.reason ?? null,
    });
  } else if (requested) {
    print(
      printable(
        `${object.id} is snoozed until ${describeTime(requested.untilMs, object.timeZone)}${reason ? `: ${reason}` : '.'}`,
      ),
    );
  } else print(`${object.id} ${changed ? 'is no longer' : 'was not'} snoozed.`);
  return EXIT.done;
}
