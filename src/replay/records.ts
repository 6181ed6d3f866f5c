import type { BlobEvent } from '../core/events/events.js';
import type { Observation } from '../core/events/observations.js';

/** One record of a log. `atMs` is its recorded arrival time, or else the event's own time. */
export type LogRecord = { atMs: number; event: BlobEvent } | { atMs: number; observed: Observation };

/** In batches, since a promise for every record would cost more than the record. */
export type Records = AsyncIterable<readonly LogRecord[]> | Iterable<readonly LogRecord[]>;
