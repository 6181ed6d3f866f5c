import type { Audit, Evidence } from '../../ledger/audits.js';
import type { ObjectSettings } from '../../model/settings.js';
import { count, listSome, printable, shellWord } from '../../util/text.js';
import { previewAdvice, waitsBehindQuarantine, writeModeOf } from '../quarantine.js';

const RUNS_DESCRIBED = 2;
const DELIVERIES_DESCRIBED = 3;

export const describeEvidence = ({ check, message }: Evidence): string => (check ? `${check}: ${message}` : message);

function describeRun(object: ObjectSettings, { runId, verdicts }: Audit): string {
  const quarantined = verdicts.filter(({ verdict }) => verdict === 'quarantined');
  const described = quarantined
    .slice(0, DELIVERIES_DESCRIBED)
    .map(
      ({ names, evidence }) =>
        `${listSome(names, printable)} ${names.length > 1 ? 'are' : 'is'} quarantined. ${evidence.map(describeEvidence).join(' ')}`,
    );
  const more = quarantined.length - described.length;
  if (more > 0) described.push(`The manifest lists ${count(more, 'more file')}.`);
  const target = `${shellWord(object.id)} --run ${runId}`;
  if (object.table)
    described.push(previewAdvice(object, runId), `To see what it would change, run "landfall diff ${target}".`);
  return `${described.join(' ')} To let it through, run "landfall approve ${target}". To leave it out, run "landfall reject ${target}".`;
}

/** The evidence and the ways out, for the oldest and the newest of the quarantined runs. */
export function describeQuarantine(object: ObjectSettings, audits: readonly Audit[]): string {
  const isOverwrite = writeModeOf(object) === 'overwrite';
  const shown = isOverwrite
    ? audits.slice(-1)
    : audits.length > RUNS_DESCRIBED
      ? [...audits.slice(0, 1), ...audits.slice(-1)]
      : audits;
  const others = audits.filter((audit) => !shown.includes(audit));
  const next = isOverwrite
    ? 'The next good delivery supersedes it.'
    : waitsBehindQuarantine(object) && 'Later deliveries wait behind it.';
  return [
    ...shown.map((audit) => describeRun(object, audit)),
    others.length > 0 && `Also quarantined: ${listSome(others, ({ runId }) => runId)}.`,
    next,
  ]
    .filter(Boolean)
    .join(' ');
}
