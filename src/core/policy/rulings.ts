import type { Audit, Ruling } from '../ledger/audits.js';
import type { Fact } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import { UsageError } from '../util/errors.js';
import { listSome } from '../util/text.js';
import { auditFacts } from './auditFacts.js';
import { awaitsRuling, supersededBy, withRuling, writeModeOf } from './quarantine.js';

type Situation = Pick<CheckInput, 'object' | 'state' | 'nowMs'>;

export interface RulingRequest {
  ruling: Ruling;
  /** Empty: the run that is waiting for a decision. */
  runIds: readonly string[];
}

function chosenAudits({ object, state }: Situation, { ruling, runIds }: RulingRequest): Audit[] {
  const open = [...state.audits.values()]
    .filter(({ verdicts }) => verdicts.some((each) => awaitsRuling(each, ruling)))
    .sort((a, b) => a.entry - b.entry);
  const ids = listSome(open, ({ runId }) => runId);
  const unknown = runIds.find((id) => !open.some(({ runId }) => runId === id));
  if (unknown !== undefined)
    throw new UsageError(`${object.id} has no quarantined run ${unknown}. ${ids ? `It has ${ids}.` : 'It has none.'}`);
  if (open.length === 0) throw new UsageError(`${object.id} has no quarantined delivery.`);
  if (runIds.length > 0) return open.filter(({ runId }) => runIds.includes(runId));
  // They compete for the same table, and only the newest could be what it should hold.
  if (writeModeOf(object) === 'overwrite') return ruling === 'approved' ? open.slice(-1) : open;
  if (open.length > 1)
    throw new UsageError(`${object.id} has ${open.length} quarantined runs. Choose with --run: ${ids}.`);
  return open;
}

/** The facts of `landfall approve` or `landfall reject`. */
export function rulingFacts(situation: Situation, request: RulingRequest): Fact[] {
  const ruled = chosenAudits(situation, request).map((audit) => withRuling(audit, request.ruling));
  const isRuled = ({ runId }: Audit) => ruled.some((audit) => audit.runId === runId);
  // With a table, it is the load that supersedes them.
  const isFinal = request.ruling === 'approved' && !situation.object.table;
  const superseded = isFinal
    ? supersededBy(situation, ruled.at(-1)?.entry ?? 0).filter((audit) => !isRuled(audit))
    : [];
  const hadMismatch = ruled.some(({ verdicts }) =>
    verdicts.some(({ evidence }) => evidence.some(({ check }) => check === 'Checksum')),
  );
  return auditFacts(situation, [...superseded, ...ruled], hadMismatch ? { checksum_mismatch: null } : {});
}
