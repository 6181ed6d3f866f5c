import { redact } from '../util/redact.js';
import type { Message } from './message.js';
import type { Observation } from './observations.js';

export const EVENT_LOG_FOLDER = 'events';
export const EVENT_LOG_FORMAT = 1;

/** Enough of an unreadable message to tell who sent it. */
const KEPT_CHARACTERS = 2000;

export function messageLine(message: Message, receivedAt: string): string {
  const head = { format: EVENT_LOG_FORMAT, receivedAt, origin: message.origin };
  if ('problem' in message) {
    const text = message.text === undefined ? undefined : redact(message.text).slice(0, KEPT_CHARACTERS);
    return JSON.stringify({ ...head, problem: message.problem, text });
  }
  // In JSON a line break can only occur between values.
  const json = message.text?.replaceAll('\n', ' ').replaceAll('\r', ' ') ?? JSON.stringify(message.json);
  return `${JSON.stringify(head).slice(0, -1)},"message":${redact(json)}}`;
}

export const observationLine = (observed: Observation, receivedAt: string): string =>
  JSON.stringify({ format: EVENT_LOG_FORMAT, receivedAt, origin: 'check', observed });
