import { describeHold, holdIn } from '../delivery/holds.js';
import type { Finding, Verdicts } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import { versionOf } from '../model/files.js';
import { isMoreSevere } from '../model/settings.js';
import type { Missing } from './diagnosis.js';
import type { Expectation, Judgement } from './expectation/expectation.js';
import { heldDueMs } from './held.js';
import { atLeastWarning } from './reports.js';

// The reports of a delivery that is missing or held. One fault raises only one of them.

/** The report of a hold, and the missing delivery that is left to report beside it. */
function withHold(
  input: CheckInput,
  expectation: Expectation,
  { missing, progress }: Judgement,
): { held: Verdicts['held']; missing: Judgement['missing'] } {
  const { object, state, nowMs } = input;
  const hold = holdIn(state);
  if (!hold) return { held: null, missing };
  const held: Finding = {
    severity: atLeastWarning(object),
    message: describeHold(object, hold),
    files: hold.files.map(versionOf),
    cause: hold.reason,
    delivery: state.deliveries.heldIds.at(-1),
  };
  if (!state.reports.has('held')) {
    const isCovered =
      missing === 'unknown' ? expectation.kinds.some((kind) => state.reports.has(kind)) : missing !== 'none';
    return { held: isCovered || nowMs < heldDueMs(input, hold, progress) ? undefined : held, missing };
  }
  if (typeof missing === 'string' || state.reports.has(missing.kind) || !expectation.isMetBy(input, hold, missing))
    return { held, missing };
  const severity = isMoreSevere(missing.severity, held.severity) ? missing.severity : held.severity;
  return { held: { ...held, severity }, missing: 'none' };
}

/** A report of another expectation's kind ends, since the settings have changed. */
export function missingVerdicts(
  input: CheckInput,
  expectation: Expectation,
  judgement: Judgement,
): { verdicts: Verdicts; missing?: Missing } {
  const { held, missing } = withHold(input, expectation, judgement);
  const verdicts: Verdicts = { overdue: null, stale: null, silent: null, held };
  if (missing === 'unknown') for (const kind of expectation.kinds) verdicts[kind] = undefined;
  return { verdicts, missing: typeof missing === 'string' ? undefined : missing };
}
