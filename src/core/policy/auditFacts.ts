import { hasVerdict, isAllLeftOut, namesWith, RULINGS, type Audit, type FileVerdict } from '../ledger/audits.js';
import type { Fact, Verdicts } from '../ledger/facts.js';
import { awaitsLoad } from '../ledger/state.js';
import type { Situation } from '../model/checkInput.js';
import type { OddLoad } from '../model/valueProfile.js';
import { listSome } from '../util/text.js';
import { anomalyVerdict } from './reports/anomaly.js';
import { reportFacts, resolvedAfter } from './reports/reportFacts.js';
import { quarantineVerdict } from './reports/reports.js';

/** Names the files that had this verdict and are now left out. Their report ends, but not because all is well. */
function describeFate(
  { audits }: Situation['state'],
  changed: readonly Audit[],
  before: FileVerdict['verdict'],
): string | undefined {
  const fates = (['rejected', 'superseded'] as const).flatMap((verdict) => {
    const names = changed.flatMap((audit) => {
      const known = audits.get(audit.runId);
      const affected = new Set(known && namesWith(known, before));
      return namesWith(audit, verdict).filter((name) => affected.has(name));
    });
    const how = verdict === 'rejected' ? 'rejected' : 'superseded by a later delivery';
    const was = names.length > 1 ? 'were' : 'was';
    return names.length > 0 ? `${listSome(names, String)} ${was} ${how}, and ${was} never loaded` : [];
  });
  return fates.length > 0 ? `Left out: ${fates.join('; ')}` : undefined;
}

/** The facts for audits that have changed, with the ends of load steps and the reports that follow from them. `odd` is from a load that is recorded with them. */
export function auditFacts(
  situation: Situation,
  changed: readonly Audit[],
  verdicts: Verdicts = {},
  odd?: OddLoad | null,
): Fact[] {
  const { state, nowMs } = situation;
  // Most commits have no audit, and the rest would take a replay's time to add nothing.
  if (changed.length + state.audits.size === 0 && !odd) return reportFacts(state, verdicts, nowMs);
  const audits = new Map<string, Audit>(state.audits);
  const facts: Fact[] = [];
  for (const each of changed) {
    const { runId, entry, remaining } = each;
    const audit = { ...each, revision: each.revision + 1 };
    audits.set(runId, audit);
    facts.push({ type: 'audit', audit });
    const isLoading = entry > state.entries ? situation.object.table !== undefined : awaitsLoad(state, runId);
    if (isLoading && remaining.length === 0 && !isAllLeftOut(audit))
      facts.push({ type: 'step_done', step: 'load', runId });
  }
  const stillFails = [...audits.values()].some((audit) => hasVerdict(audit, 'failed'));
  const all: Verdicts = { ...verdicts };
  if (changed.length > 0) all.quarantined = quarantineVerdict(situation, audits);
  if (stillFails) delete all.load_failed;
  const last = changed.find(({ runId }) => runId === state.lastRun?.id);
  const known = state.loads.odd;
  const isUndone = changed.some(
    (audit) => audit.runId === known?.runId && known.names.every((name) => namesWith(audit, 'rejected').includes(name)),
  );
  if (odd) all.anomaly = anomalyVerdict(situation.object, state, true, odd);
  else if (isUndone) all.anomaly = null;
  else if (last && RULINGS.some((ruling) => hasVerdict(last, ruling))) all.anomaly = null;
  else if (last?.remaining.length === 0) all.anomaly = anomalyVerdict(situation.object, state, true, odd);
  const fateOf = (before: FileVerdict['verdict']) => describeFate(state, changed, before);
  if (!stillFails && fateOf('failed') !== undefined) all.load_failed = null;
  const reports = reportFacts(state, all, nowMs).map((fact): Fact => {
    if (fact.type !== 'report' || fact.state === 'firing') return fact;
    const fate =
      fact.kind === 'load_failed' ? fateOf('failed') : fact.kind === 'quarantined' ? fateOf('quarantined') : undefined;
    return fate === undefined ? fact : { ...fact, message: resolvedAfter(fate, fact.sinceMs, nowMs) };
  });
  return [...facts, ...reports];
}
