import * as rx from 'rxjs';
import { sortFiles } from '../core/policy/order.js';
import type { Filtered } from './filterFiles.js';
import { next, type Next, type Passthrough } from './stage.js';

export type Ordered<T = Filtered> = T extends Filtered ? Next<T, 'ordered'> : T;

/** Sorts `files` by the object's `SourceOrder`. Completion and errors pass through. */
export const orderFiles = <T extends Filtered | Passthrough>(source: rx.Observable<T>): rx.Observable<Ordered<T>> =>
  source.pipe(rx.map((value: Filtered | Passthrough) => ('found' in value ? ordered(value) : value) as Ordered<T>));

const ordered = (value: Filtered): Ordered =>
  next(value, 'ordered', { files: sortFiles(value.files, value.object.order) });
