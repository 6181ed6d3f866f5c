/**
 * An event in the Event Grid or the CloudEvents schema, as parsed JSON or as `EventGridDeserializer` returns it.
 * The fields are written out because the SDK's declarations do not compile without Node's types.
 */
export type IncomingEvent =
  | { eventType: string; eventTime: string | Date; subject: string; topic?: string; data: unknown }
  | { type: string; time?: string | Date; subject?: string; source?: string; data?: unknown };

/** One event, an array of events, or the JSON text or bytes of either. */
export type EventInput = IncomingEvent | readonly IncomingEvent[] | string | Uint8Array;
