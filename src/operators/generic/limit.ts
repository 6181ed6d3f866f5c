import { Observable, type MonoTypeOperatorFunction } from 'rxjs';
import type { Semaphore } from '../../core/util/semaphore.js';

/** Subscribes to the source once the semaphore admits it. Completion, an error and unsubscribing each release it. */
export function limit<T>(semaphore: Semaphore, key: string): MonoTypeOperatorFunction<T> {
  return (source) => new Observable((subscriber) => semaphore.enter(key, 1, () => void source.subscribe(subscriber)));
}
