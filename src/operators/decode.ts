import * as rx from 'rxjs';
import type { BlobEvent, Decoded } from '../core/events/events.js';
import { decodeMessage, type Message } from '../core/events/message.js';

export type Undecoded = Exclude<Decoded, { outcome: 'decoded' }>;

/**
 * Emits the blob events in each message. Anything else goes to `onOther`, and the other events continue.
 * Completion and errors pass through.
 */
export function decode(onOther: (other: Undecoded, message: Message) => void): rx.OperatorFunction<Message, BlobEvent> {
  return rx.mergeMap((message) => {
    const events: BlobEvent[] = [];
    for (const decoded of decodeMessage(message)) {
      if (decoded.outcome === 'decoded') events.push(decoded.event);
      else onOther(decoded, message);
    }
    return events;
  });
}
