import * as rx from 'rxjs';
import type { Message } from '../../core/events/message.js';
import type { EventLog } from '../../storage/eventLog.js';
import type { EventBatch } from './eventSource.js';

/**
 * Writes each batch to the event log, and acknowledges it once it is there. Its messages go on at once, since an event
 * is only a hint. Completion and errors pass through.
 */
export const recordBatches = (log: Pick<EventLog, 'record' | 'isFull'>): rx.OperatorFunction<EventBatch, Message> =>
  rx.mergeMap(({ messages, acknowledge, refused }) => {
    if (acknowledge) void log.record(messages).then(acknowledge);
    else if (!refused && !log.isFull) void log.record(messages);
    return messages;
  });
