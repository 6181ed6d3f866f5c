import type { ActionFile } from '../../core/model/actions.js';
import type { FileVersion } from '../../core/model/files.js';
import type { CheckCause } from '../../core/model/request.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { describeBytes } from '../../core/util/text.js';
import { describeTime } from '../../core/util/timeText.js';

type TimelineEntryType =
  | 'event'
  | 'window'
  | 'check'
  | 'decision'
  | 'pull'
  | 'abandon'
  | 'manifest'
  | 'skip'
  | 'hold'
  | 'release'
  | 'gone'
  | 'no_files'
  | 'deadline'
  | 'report'
  | 'told'
  | 'snooze'
  | 'operator'
  | 'script'
  | 'verdict'
  | 'load'
  | 'handoff'
  | 'archive'
  /** The subject of the explanation. It comes first, and has no time. */
  | 'about'
  /** The current state, and notes on what was omitted. These come last, and have no time. */
  | 'now'
  | 'note';

/** One line of an explanation. */
export interface TimelineEntry {
  type: TimelineEntryType;
  atMs?: number;
  object?: ObjectSettings;
  message: string;
  /** Usually one per file. */
  details?: string[];
  files?: ActionFile[];
}

const CHECK_CAUSES: Record<CheckCause, string> = {
  window: 'after its window',
  start: 'at start-up',
  tick: 'on a tick',
  reconcile: 'in a routine listing',
  partition: 'after taking over from another replica',
  retry: 'on a retry',
  snooze: 'after a snooze, an approval or a rejection',
  manual: 'in landfall pull',
  pre_step: 'after the pre step',
  operator: "at an operator's request",
};

export const describeCause = (cause: string | undefined): string =>
  Object.entries(CHECK_CAUSES).find(([known]) => known === cause)?.[1] ?? 'in a check';

/** Shows exact bytes, because a decision can depend on one byte. */
export function describeSize(size: number | null | undefined): string {
  if (size === null || size === undefined) return 'size unknown';
  return size < 1000 ? describeBytes(size) : `${size.toLocaleString('en-US')} B`;
}

export function describeVersion({ name, size, modifiedMs, arrivedMs }: FileVersion, zone: string): string {
  const seen = arrivedMs === undefined ? '' : `, but first seen ${describeTime(arrivedMs, zone)}`;
  return `${name} (${describeSize(size)}, modified ${describeTime(modifiedMs, zone)}${seen})`;
}
