import type { Action } from '../core/model/actions.js';
import { groupBy } from '../core/util/collections.js';
import { count, printable } from '../core/util/text.js';
import { isoTime } from '../core/util/time.js';
import { describeDuration } from '../core/util/timeText.js';
import { describeAction } from '../insights/describeAction.js';
import { groupStatusOf } from '../insights/status/groupStatus.js';
import type { Comparison, Difference } from '../replay/comparison.js';
import type { Replay } from '../replay/engine.js';
import { shortTime, tableLines } from './output.js';

const COUNTED_TYPES = ['pull', 'skip', 'hold', 'report'] as const;

/** Counts actions per object. A report counts when it first fires. */
export class ActionCounts {
  private readonly counts = new Map<string, Partial<Record<Action['type'], number>>>();

  add(action: Action): void {
    if (action.type === 'report' && (action.state !== 'firing' || action.since !== action.at)) return;
    const id = `${action.connection}/${action.object}`;
    const counts = this.counts.get(id) ?? {};
    counts[action.type] = (counts[action.type] ?? 0) + 1;
    this.counts.set(id, counts);
  }

  readyOf(id: string): number {
    return this.counts.get(id)?.group_ready ?? 0;
  }

  of(id: string): string[] {
    return COUNTED_TYPES.map((type) => String(this.counts.get(id)?.[type] ?? 0));
  }
}

export function describeSpan({ events, startMs, nowMs }: Replay): string {
  const time = (ms: number) => shortTime(isoTime(ms));
  if (startMs === undefined) return 'There are no events to replay.';
  return `Replayed ${count(events, 'event')}, from ${time(startMs)} to ${time(nowMs)}.`;
}

export function ignoredEventLines({ unmatched }: Replay, ignored: ReadonlyMap<string, number>): string[] {
  const unmatchedRows = unmatched.all().map(({ folder, reason, events, names }) => {
    const examples = names.join(', ') + (events > names.length && names.length > 1 ? ', …' : '');
    return ['', count(events, 'event'), `in ${folder ?? 'other folders'}`, `${reason}: ${examples}`];
  });
  const ignoredRows = [...ignored].map(([reason, events]) => ['', count(events, 'event'), reason]);
  return [
    ...(unmatchedRows.length > 0 ? ['Matched no object:', ...tableLines(unmatchedRows)] : []),
    ...(ignoredRows.length > 0 ? ['Ignored:', ...tableLines(ignoredRows)] : []),
  ];
}

export function summaryLines(replay: Replay, actionCounts: ActionCounts): string[] {
  const rows = replay.objects.map((object) => {
    const open = [...replay.stateOf(object).reports.values()].map(({ kind, severity }) => `${kind} (${severity})`);
    const waiting = replay.undecidedOf(object).length;
    if (waiting > 0) open.push(`${count(waiting, 'file')} waiting`);
    return [object.id, ...actionCounts.of(object.id), open.join(', ')];
  });
  const groups = replay.groups.map((group) => {
    const { note = '' } = groupStatusOf(group, replay.resultOf, replay.nowMs);
    return printable(`${group.id} was ready ${count(actionCounts.readyOf(group.id), 'time')}. ${note}`);
  });
  const head = ['object', ...COUNTED_TYPES.map((type) => `${type}s`), 'open at the end'];
  return [describeSpan(replay), ...(replay.startMs === undefined ? [] : [...tableLines([head, ...rows]), ...groups])];
}

function differenceRow({ change, before, after }: Difference): string[] {
  const action = after ?? before;
  if (!action) return [];
  const { label, detail } = describeAction(action);
  const shiftMs = Date.parse(action.at) - Date.parse((before ?? action).at);
  const how =
    change === 'moves' ? `moves ${describeDuration(Math.abs(shiftMs))} ${shiftMs > 0 ? 'later' : 'earlier'}` : change;
  return ['', shortTime((before ?? action).at), how, label, detail];
}

function countsOf(differences: readonly Difference[]): string {
  const countOf = (change: Difference['change']) => differences.filter((each) => each.change === change).length;
  return `${countOf('appears')} would appear, ${countOf('vanishes')} vanish, ${countOf('moves')} move`;
}

export function comparisonLines(replay: Replay, comparison: Comparison): string[] {
  const differences = comparison.differences();
  const byObject = groupBy(differences, ({ connection, object }) => `${connection}/${object}`);
  const verdict = differences.length > 0 ? countsOf(differences) : 'none would change';
  return [
    ...[...byObject].flatMap(([id, own]) => [
      printable(`${id}: ${countsOf(own)}`),
      ...tableLines(own.map(differenceRow)),
      '',
    ]),
    describeSpan(replay),
    `Of the pulls, skips, holds and reports, ${verdict}; ${comparison.same} stay the same.`,
  ];
}
