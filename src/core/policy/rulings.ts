import { anomalyVerdict } from '../freshness/anomaly.js';
import { reportFacts } from '../freshness/reportFacts.js';
import { hasVerdict, namesWith, type Audit, type Ruling } from '../ledger/audits.js';
import type { Fact } from '../ledger/facts.js';
import { acceptedFiles, stateOf, type RunRecord } from '../ledger/runHistory.js';
import type { ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { isSameDelivery } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { groupBy } from '../util/collections.js';
import { UsageError } from '../util/errors.js';
import { listSome, shellWord } from '../util/text.js';
import { auditFacts } from './auditFacts.js';
import { auditsWith, awaitsRuling, supersededBy, withRuling, withVerdicts, writeModeOf } from './quarantine.js';

type Situation = Pick<CheckInput, 'object' | 'state' | 'nowMs'>;

export interface RulingRequest {
  ruling: Ruling;
  /** Empty: the run that is waiting for a decision. */
  runIds: readonly string[];
  /** The person saw the runs waiting for a decision, and does not mean to reverse one that was made since. */
  isWaiting?: boolean;
}

const listCommand = ({ id }: ObjectSettings) => `landfall deliveries ${shellWord(id)}`;

export const isAwaitingRuling = ({ audits }: ObjectState, runId: string, ruling: Ruling): boolean =>
  audits.get(runId)?.verdicts.some((each) => awaitsRuling(each, ruling)) === true;

function chosenAudits({ object, state }: Situation, { ruling, runIds }: RulingRequest): Audit[] {
  const open = [...state.audits.values()]
    .filter(({ runId }) => isAwaitingRuling(state, runId, ruling))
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
  const { object, state, nowMs } = situation;
  // The report may be snoozed.
  const isOdd = state.reports.has('anomaly') || Boolean(anomalyVerdict(object, state));
  if (request.ruling === 'approved' && isOdd && auditsWith(state.audits, 'quarantined').length === 0)
    return [{ type: 'anomaly_approved' }, ...reportFacts(state, { anomaly: null }, nowMs)];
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
  return table ? approved : { ...approved, remaining: [...approved.remaining, ...namesWith(audit, 'rejected')] };
}

/** The files that a run has brought and that can still be rejected. */
const ownFiles = (record: RunRecord): string[] => acceptedFiles(record, true).map(({ name }) => name);

const takeOut = (record: RunRecord): Audit =>
  withVerdicts(record.audit, [{ verdict: 'rejected', names: ownFiles(record), evidence: [] }]);

/** The audits of a ruling on runs that were not waiting for one. It covers every pull of the same files. */
export function reversedAudits(
  object: ObjectSettings,
  records: readonly RunRecord[],
  { ruling, runIds }: RulingRequest,
): Audit[] {
  const applies = (record: RunRecord) =>
    ruling === 'approved' ? hasVerdict(record.audit, 'rejected') : ownFiles(record).length > 0;
  const keys = runIds.map((id) => {
    const record = records.find(({ run }) => run.id === id);
    if (!record) throw new UsageError(`${object.id} has no run ${id}. To list them: ${listCommand(object)}`);
    const { key } = record.audit;
    if (records.some((each) => each.audit.key === key && applies(each))) return key;
    throw new UsageError(
      hasVerdict(record.audit, 'repeated')
        ? `The run ${id} only fetched files again. Name the run that first had them. To list them: ${listCommand(object)}`
        : `The run ${id} is ${stateOf(record)}, so it cannot be ${ruling}.`,
    );
  });
  return records
    .filter((record) => keys.includes(record.audit.key) && applies(record))
    .map((record) => (ruling === 'approved' ? putBack(object, record.audit) : takeOut(record)));
}

/** A snapshot is accepted as a whole set, so a file of a rejected set stays for as long as a later set has it. */
export function carriedOverWarning(
  object: ObjectSettings,
  records: readonly RunRecord[],
  rejected: readonly RunRecord[],
): string | undefined {
  const [first] = rejected;
  if (!first || object.mode !== 'snapshot' || !object.table) return undefined;
  const others = records.filter((record) => !rejected.includes(record));
  const byName = groupBy(
    others.flatMap((record) => acceptedFiles(record, true).map((file) => ({ file, record }))),
    ({ file }) => file.name,
  );
  const carried = first.run.files.flatMap((own) => {
    const holders = (byName.get(own.name) ?? []).filter(({ file }) => isSameDelivery(own, file));
    return holders[0] && holders[0].record.entry > first.entry ? holders.slice(-1) : [];
  });
  const [some] = carried;
  return (
    some &&
    `The later run ${some.record.run.id} also has ${listSome(carried, ({ file }) => file.name)}, whose rows therefore stay. ` +
      'To take them out, reject every run that has them, delete them at the source, and pull again.'
  );
}
