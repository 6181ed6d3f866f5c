import { groupBy } from '../core/util/collections.js';
import { count } from '../core/util/text.js';
import { isoTime } from '../core/util/time.js';
import { describeDuration } from '../core/util/timeText.js';
import type { ActionCounts } from '../insights/actionCounts.js';
import { describeAction } from '../insights/describeAction.js';
import { groupStatusOf } from '../insights/status/groupStatus.js';
import type { Comparison, Difference } from '../replay/comparison.js';
import type { Replay } from '../replay/engine.js';
import { tableLines } from '../insights/tableLines.js';
import { shortTime } from './output.js';

const COUNTED_TYPES = ['pull', 'skip', 'hold', 'report'] as const;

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
    return [object.id, ...COUNTED_TYPES.map((type) => String(actionCounts.of(object, type))), open.join(', ')];
  });
  const groups = replay.groups.map((group) => {
    const { note = '' } = groupStatusOf(group, replay.resultOf, replay.nowMs);
    return `${group.id} was ready ${count(actionCounts.of(group, 'group_ready'), 'time')}. ${note}`;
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
    ...[...byObject].flatMap(([id, own]) => [`${id}: ${countsOf(own)}`, ...tableLines(own.map(differenceRow)), '']),
    describeSpan(replay),
    `Of the pulls, skips, holds and reports, ${verdict}; ${comparison.same} stay the same.`,
  ];
}
