import { hasVerdict, isAllLeftOut, leftOutOf, type Audit, type Ruling } from '../ledger/audits.js';
import type { Fact } from '../ledger/facts.js';
import { stateOf, type RunRecord } from '../ledger/runHistory.js';
import type { ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { ObjectSettings } from '../model/settings.js';
import { UsageError } from '../util/errors.js';
import { listSome, shellWord } from '../util/text.js';
import { auditFacts } from './auditFacts.js';
import { awaitsRuling, supersededBy, withRuling, withVerdicts, writeModeOf } from './quarantine.js';

type Situation = Pick<CheckInput, 'object' | 'state' | 'nowMs'>;

export interface RulingRequest {
  ruling: Ruling;
  /** Empty: the run that is waiting for a decision. */
  runIds: readonly string[];
}

const listCommand = ({ id }: ObjectSettings) => `landfall deliveries ${shellWord(id)}`;

export const isAwaitingRuling = ({ audits }: ObjectState, runId: string, ruling: Ruling): boolean =>
  audits.get(runId)?.verdicts.some((each) => awaitsRuling(each, ruling)) === true;

function chosenAudits({ object, state }: Situation, { ruling, runIds }: RulingRequest): Audit[] {
  const open = [...state.audits.values()]
    .filter(({ verdicts }) => verdicts.some((each) => awaitsRuling(each, ruling)))
    .sort((a, b) => a.entry - b.entry);
  const ids = listSome(open, ({ runId }) => runId);
  if (open.length === 0)
    throw new UsageError(
      `${object.id} has no quarantined delivery. To name another run, use --run. To list them: ${listCommand(object)}`,
    );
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

function putBack({ table }: ObjectSettings, audit: Audit): Audit {
  const rejected = audit.verdicts.filter(({ verdict }) => verdict === 'rejected');
  const approved = withVerdicts(
    audit,
    rejected.map(({ names, evidence }) => ({ verdict: 'approved', names, evidence })),
  );
  // With a table, the rebuild loads them.
  return table
    ? approved
    : { ...approved, remaining: [...approved.remaining, ...rejected.flatMap(({ names }) => names)] };
}

function takeOut({ run, audit }: RunRecord): Audit {
  const leftOut = new Set(leftOutOf(audit));
  const names = run.files.flatMap(({ name }) => (leftOut.has(name) ? [] : name));
  return withVerdicts(audit, [{ verdict: 'rejected', names, evidence: [] }]);
}

/** The audits of a ruling on runs that were not waiting for one. It covers every pull of the same files. */
export function reversedAudits(
  object: ObjectSettings,
  records: readonly RunRecord[],
  { ruling, runIds }: RulingRequest,
): Audit[] {
  const applies = ({ audit }: RunRecord) =>
    ruling === 'approved' ? hasVerdict(audit, 'rejected') : !isAllLeftOut(audit);
  const keys = runIds.map((id) => {
    const record = records.find(({ run }) => run.id === id);
    if (!record) throw new UsageError(`${object.id} has no run ${id}. To list them: ${listCommand(object)}`);
    if (!applies(record)) throw new UsageError(`The run ${id} is ${stateOf(record)}, so it cannot be ${ruling}.`);
    return record.audit.key;
  });
  return records
    .filter((record) => keys.includes(record.audit.key) && applies(record))
    .map((record) => (ruling === 'approved' ? putBack(object, record.audit) : takeOut(record)));
}
