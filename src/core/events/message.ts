import { parseJson } from '../util/text.js';
import { decodeEvent, type Decoded } from './events.js';

/** Twice what Event Grid sends in one batch. */
export const MAX_MESSAGE_BYTES = 2 * 1024 * 1024;

/** What a source delivered at once: one event or an array of them, or something that could not be read. */
export type Message =
  { json: unknown; text?: string; origin?: string } | { problem: string; text?: string; origin?: string };

const UTF8 = new TextDecoder();

export function parseMessage(body: Uint8Array, origin?: string): Message {
  if (body.length > MAX_MESSAGE_BYTES) {
    return { problem: `the message has ${body.length} bytes, and the limit is ${MAX_MESSAGE_BYTES}`, origin };
  }
  const text = UTF8.decode(body);
  const json = parseJson(text);
  return json === undefined ? { problem: 'the message is not JSON', text, origin } : { json, text, origin };
}

/** A body that is not bytes or text is read as the JSON that it would be sent as. */
export function messageOf(body: unknown, origin?: string): Message {
  if (body instanceof Uint8Array) return parseMessage(body, origin);
  try {
    return parseMessage(new TextEncoder().encode(typeof body === 'string' ? body : JSON.stringify(body)), origin);
  } catch {
    return { problem: 'the message cannot be written as JSON', origin };
  }
}

/** An array is split, so that the size limit applies to each of its events. */
export const messagesOf = (input: unknown, origin?: string): Message[] =>
  (Array.isArray(input) ? input : [input]).map((item) => messageOf(item, origin));

export function decodeMessage(message: Message): Decoded[] {
  if ('problem' in message) return [{ outcome: 'rejected', reason: message.problem }];
  return Array.isArray(message.json) ? message.json.map(decodeEvent) : [decodeEvent(message.json)];
}
