import type { Action, Report } from '../core/model/actions.js';
import type { Logger } from '../core/model/ports.js';
import { describeContacts } from '../core/model/settings.js';
import { TASK_FAILURES } from '../core/model/tasks.js';
import type { Outcome } from '../insights/outcome.js';
import { tableLines } from '../insights/tableLines.js';
import { actionLine, EXIT, printJson, printLines, printText, type CommonOptions } from './output.js';

type PassOutput = CommonOptions & { dryRun?: boolean };

const DRY_RUN_LABELS: Partial<Record<Outcome['status'], string>> = {
  pulled: 'would pull',
  skipped: 'would skip',
  held: 'would hold',
  ran: 'would run',
};

/** The final lines give these in full, whether or not they are new. */
const IN_OUTCOME = new Set<string>([
  ...TASK_FAILURES,
  'pull_failed',
  'source_unreachable',
  'bronze_unreachable',
  'quarantined',
]);

const isInOutcome = (action: Action): action is Report =>
  action.type === 'report' && action.state === 'firing' && IN_OUTCOME.has(action.kind);

const withContacts = ({ why, actions, open = [] }: Outcome): string =>
  [why, ...describeContacts([...actions, ...open].find(isInOutcome) ?? {})].join(' | ');

/** In text mode only reports are printed, because the final lines summarise the rest. */
export function printAction(action: Action, { json, dryRun }: PassOutput): void {
  if (json) printJson([dryRun ? { ...action, dryRun } : action]);
  else if (action.type === 'report' && !dryRun && !isInOutcome(action)) printText(actionLine(action));
}

/** Prints one line per object, and returns the exit status. */
export function printOutcomes(outcomes: readonly Outcome[], { json, dryRun }: PassOutput, logger: Logger): number {
  const label = ({ status }: Outcome) => (dryRun ? DRY_RUN_LABELS[status] : undefined) ?? status.replace('_', ' ');
  if (json) {
    for (const report of outcomes.flatMap(({ open = [] }) => open)) printAction(report, { json, dryRun });
    for (const each of outcomes)
      logger[each.ok ? 'info' : 'warn']({ object: each.object.id }, `${label(each)}: ${each.why}`);
  } else printLines(tableLines(outcomes.map((each) => [each.object.id, label(each), withContacts(each)])));
  return outcomes.every((outcome) => outcome.ok) ? EXIT.done : EXIT.failed;
}
