import { Observable, type MonoTypeOperatorFunction } from 'rxjs';
import type { Semaphore } from '../../core/util/semaphore.js';

/** Subscribes to the source once the gate admits it. Completion, an error and unsubscribing each free the place. */
export function limit<T>(semaphore: Semaphore, key: string): MonoTypeOperatorFunction<T> {
  return (source) => new Observable((subscriber) => semaphore.enter(key, 1, () => void source.subscribe(subscriber)));
}
