import type { Action } from '../../core/model/actions.js';
import { sum } from '../../core/util/statistics.js';
import { describeAction } from '../../insights/describeAction.js';

/** An action as an object's page lists it. It is small whatever the number of files, so that many can be kept. */
export interface Happening {
  at: string;
  type: Action['type'];
  label: string;
  detail: string;
  /** On a pull, a skip and a hold. */
  files?: number;
  /** On the same, where every size is known. */
  bytes?: number;
}

export interface Past {
  /** Newest first. */
  happenings: Happening[];
  /** False when older ones are left out. */
  complete: boolean;
  /** Why some could not be read. */
  problem?: string;
}

export function happeningOf(action: Action): Happening {
  const happening: Happening = { at: action.at, type: action.type, ...describeAction(action) };
  if (action.type !== 'pull' && action.type !== 'skip' && action.type !== 'hold') return happening;
  const sizes = action.files.map(({ size }) => size ?? NaN);
  const bytes = sum(sizes);
  return { ...happening, files: sizes.length, bytes: Number.isNaN(bytes) ? undefined : bytes };
}
