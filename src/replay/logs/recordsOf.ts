import { parseEventTime } from '../../core/events/events.js';
import { EVENT_LOG_FORMAT } from '../../core/events/logLines.js';
import { decodeMessage, type Message } from '../../core/events/message.js';
import { observationSchema } from '../../core/events/observations.js';
import type { LogRecord } from '../records.js';
import type { LogListener } from './logListener.js';

type SkipHandlers = Pick<LogListener, 'onProblem' | 'onIgnored'>;

type Fields = Partial<Record<string, unknown>>;

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? value : {});

/** The records of a message's events. */
export function recordsOfMessage(message: Message, arrivedMs: number | undefined, handlers: SkipHandlers): LogRecord[] {
  const records: LogRecord[] = [];
  for (const decoded of decodeMessage(message)) {
    if (decoded.outcome === 'decoded') records.push({ atMs: arrivedMs ?? decoded.event.timeMs, event: decoded.event });
    else if (decoded.outcome === 'ignored') handlers.onIgnored(decoded.reason);
    else handlers.onProblem(decoded.reason);
  }
  return records;
}

function recordsOfOwnLine(line: Fields, { onProblem, onIgnored }: SkipHandlers): LogRecord[] {
  // The live run already reported these, and they can no longer be fixed.
  const rejectedLive = (reason: string) => onIgnored(`rejected when it arrived: ${reason}`);
  const atMs = typeof line.receivedAt === 'string' ? parseEventTime(line.receivedAt) : undefined;
  if (line.format !== EVENT_LOG_FORMAT) {
    onProblem(`it is in event log format ${Number(line.format)}, and this version reads format ${EVENT_LOG_FORMAT}`);
  } else if (atMs === undefined) {
    onProblem('its receivedAt is not an ISO 8601 time');
  } else if ('message' in line) {
    return recordsOfMessage({ json: line.message }, atMs, { onProblem: rejectedLive, onIgnored });
  } else if (typeof line.problem === 'string') {
    rejectedLive(line.problem);
  } else if ('observed' in line) {
    const { data, error } = observationSchema.safeParse(line.observed);
    if (data) return [{ atMs, observed: data }];
    onProblem(`observed.${error.issues[0]?.path.join('.') ?? ''}: ${error.issues[0]?.message ?? ''}`);
  } else {
    onProblem('it has no message, problem or observed');
  }
  return [];
}

function recordsOfItem(item: unknown, handlers: SkipHandlers): LogRecord[] {
  const fields = fieldsOf(item);
  const isEvent = 'eventType' in fields || 'type' in fields;
  if (!isEvent && typeof fields.format === 'number') return recordsOfOwnLine(fields, handlers);
  // An Event Grid namespace wraps its dead letters. A topic adds fields to the event itself.
  const isWrapped = !isEvent && ('deadLetterProperties' in fields || 'deadletterProperties' in fields);
  return recordsOfMessage({ json: isWrapped ? fields.event : item }, undefined, handlers);
}

/** The records of a parsed JSON value: an event, a dead letter, a line of Landfall's event log, or an array of these. */
export const recordsOf = (value: unknown, handlers: SkipHandlers): LogRecord[] =>
  Array.isArray(value) ? value.flatMap((item) => recordsOfItem(item, handlers)) : recordsOfItem(value, handlers);
