import type { Fact, Failure } from '../../ledger/facts.js';
import type { Situation } from '../../model/checkInput.js';
import { isMoreSevere, type GroupSettings, type ObjectSettings } from '../../model/settings.js';
import { reportFacts } from './reportFacts.js';
import { failureFinding } from './reports.js';

/** The owner of `bronze_unreachable`, with a ledger of its own. As for a group, a sink that covers any member gets it. */
export const bronzeSubject = (members: readonly ObjectSettings[], tickMs: number): GroupSettings => ({
  id: '_landfall/bronze',
  connection: '_landfall',
  name: 'bronze',
  active: true,
  severity: 'warning',
  tickMs,
  timeZone: 'UTC',
  members,
  withinMs: 0,
});

/** Fires the report or, with no `failure`, resolves it. It is as severe as the worst of the objects' own would be. */
export function outageFacts(
  { object, state, nowMs }: Situation<GroupSettings>,
  failure: Failure | undefined,
): Fact[] | undefined {
  const finding =
    failure &&
    [object, ...object.members]
      .map((each) => failureFinding({ object: each, state, nowMs }, 'bronze_unreachable', failure))
      .reduce((worst, each) => (isMoreSevere(each.severity, worst.severity) ? each : worst));
  const facts = reportFacts(state, { bronze_unreachable: finding ?? null }, nowMs);
  return facts.length > 0 ? facts : undefined;
}
