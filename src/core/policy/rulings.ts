import { acceptedFiles, type RunRecord } from '../delivery/run.js';
import { hasVerdict, verdictsWith, type Audit, type FileVerdict, type Ruling } from '../ledger/audits.js';
import type { Fact } from '../ledger/facts.js';
import { isOpenOrMuted, type ObjectState } from '../ledger/state.js';
import type { Situation } from '../model/checkInput.js';
import { namesOf } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { groupBy } from '../util/collections.js';
import { UsageError } from '../util/errors.js';
import { listSome, shellWord } from '../util/text.js';
import { auditFacts } from './auditFacts.js';
import { supersededBy, verdictOn, withVerdicts, writeModeOf } from './quarantine.js';
import { anomalyVerdict } from './reports/anomaly.js';
import { reportFacts } from './reports/reportFacts.js';

export interface RulingRequest {
  ruling: Ruling;
  /** Empty: the run that is waiting for a decision. */
  runIds: readonly string[];
  /** Unset: all their files. */
  names?: readonly string[];
  note?: string;
  /** What it does to the table. */
  effect?: string;
  /** It approves this report, and no run. */
  report?: 'anomaly' | 'table_changed';
  /** The person saw the runs waiting for a decision, and does not mean to reverse one that was made since. */
  isWaiting?: boolean;
}

export const listCommand = ({ id }: ObjectSettings): string => `landfall deliveries ${shellWord(id)}`;

/** A file that cannot be read can be rejected, but approving it would not help. */
const awaitsRuling = ({ verdict }: FileVerdict, ruling: Ruling): boolean =>
  verdict === 'quarantined' || (verdict === 'failed' && ruling === 'rejected');

/** The verdicts, each with only the files that the request is about. */
function narrowed(verdicts: readonly FileVerdict[], { names }: Pick<RulingRequest, 'names'>): FileVerdict[] {
  const named = new Set(names);
  const some = verdicts.map((each) =>
    names ? { ...each, names: each.names.filter((name) => named.has(name)) } : each,
  );
  return some.filter((each) => each.names.length > 0);
}

/** The verdicts of a run that are waiting for this ruling. */
export const awaiting = (audit: Audit | undefined, request: Pick<RulingRequest, 'ruling' | 'names'>): FileVerdict[] =>
  narrowed(audit?.verdicts.filter((each) => awaitsRuling(each, request.ruling)) ?? [], request);

const withRuling = (audit: Audit, verdicts: readonly FileVerdict[], { ruling, note, effect }: RulingRequest): Audit =>
  withVerdicts(
    audit,
    verdicts.map(({ names, evidence }) => ({ verdict: ruling, names, evidence, note, effect })),
  );

function chosenAudits({ object, state }: Situation, request: RulingRequest): Audit[] {
  const { ruling, runIds } = request;
  const open = [...state.audits.values()]
    .filter((audit) => awaiting(audit, request).length > 0)
    .sort((a, b) => a.entry - b.entry);
  if (open.length === 0 && state.held.size > 0 && ruling === 'rejected')
    throw new UsageError(
      `The delivery of ${object.id} is held, so nothing of it has landed. To end the hold without it, delete or replace it at the source.`,
    );
  if (open.length === 0)
    throw new UsageError(
      `${object.id} has no quarantined delivery. To name one that is ${ruling === 'approved' ? 'rejected' : 'loaded'}, use --delivery or --run. To list them: ${listCommand(object)}`,
    );
  if (runIds.length > 0) return open.filter(({ runId }) => runIds.includes(runId));
  // They compete for the same table, and only the newest could be what it should hold.
  if (writeModeOf(object) === 'overwrite') return ruling === 'approved' ? open.slice(-1) : open;
  if (open.length > 1)
    throw new UsageError(
      `${object.id} has ${open.length} quarantined runs. Choose with --run: ${listSome(open, ({ runId }) => runId)}.`,
    );
  return open;
}

/** The report may be snoozed. */
const hasAnomaly = (object: ObjectSettings, state: ObjectState): boolean =>
  state.reports.has('anomaly') || Boolean(anomalyVerdict(object, state));

/** The report that an approval ends, where no delivery is quarantined. */
export const approvableReport = (object: ObjectSettings, state: ObjectState): RulingRequest['report'] =>
  isOpenOrMuted(state, 'table_changed') ? 'table_changed' : hasAnomaly(object, state) ? 'anomaly' : undefined;

export const reportApproval = ({ state, nowMs }: Situation, { report = 'anomaly' }: RulingRequest): Fact[] => [
  ...(report === 'anomaly' ? [{ type: 'anomaly_approved' } as const] : []),
  ...reportFacts(state, { [report]: null }, nowMs),
];

/** The facts of a ruling on runs that are waiting for one. */
export function rulingFacts(situation: Situation, request: RulingRequest): Fact[] {
  const ruled = chosenAudits(situation, request).map((audit) => withRuling(audit, awaiting(audit, request), request));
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

/** What this ruling would reverse in a run that is not waiting for it. */
export function reversible(record: RunRecord, request: Pick<RulingRequest, 'ruling' | 'names'>): FileVerdict[] {
  if (request.ruling === 'approved') return narrowed(verdictsWith(record.audit, 'rejected'), request);
  return narrowed(verdictOn('approved', namesOf(acceptedFiles(record, true))), request);
}

/** The audits of a ruling on runs that were not waiting for one. It covers every pull of the same files. */
export function reversedAudits(
  object: ObjectSettings,
  records: readonly RunRecord[],
  request: RulingRequest,
  unloadedEntry = Infinity,
): Audit[] {
  const { ruling, runIds } = request;
  const byKey = groupBy(records, ({ audit }) => audit.key);
  const affected = runIds.flatMap((id) => {
    const record = records.find(({ run }) => run.id === id);
    if (!record) throw new UsageError(`${object.id} has no run ${id}. To list them: ${listCommand(object)}`);
    const alike = byKey.get(record.audit.key)?.filter((each) => reversible(each, request).length > 0) ?? [];
    if (alike.length > 0) return alike;
    throw new UsageError(
      hasVerdict(record.audit, 'repeated')
        ? `The run ${id} only fetched files again. Name the run that first had them. To list them: ${listCommand(object)}`
        : `That delivery of the run ${id} is ${ruling === 'approved' ? 'not rejected' : 'left out already'}, so it cannot be ${ruling}.`,
    );
  });
  return [...new Set(affected)].map((record) => {
    const verdicts = reversible(record, request);
    const audit = withRuling(record.audit, verdicts, request);
    // With a table, the ruling loads them, unless they are among the runs from before it that were left out.
    const isLeft = record.entry >= unloadedEntry && !record.run.steps?.includes('load') && !record.audit.load;
    const pending = ruling === 'approved' && (!object.table || isLeft) ? verdicts.flatMap(({ names }) => names) : [];
    return { ...audit, remaining: [...audit.remaining, ...pending] };
  });
}
