import type { Fact, Finding } from '../../ledger/facts.js';
import type { Situation } from '../../model/checkInput.js';
import type { ForeignChange, TableProbe } from '../../model/loads.js';
import { count, listSome, printable, shellWord, stableHash } from '../../util/text.js';
import { describeTime } from '../../util/timeText.js';
import { reportFacts } from './reportFacts.js';

/** The facts of a look at the table. `missing` are its lost data files, if it looked for them. */
export function tableChangedFacts(
  { object, state, nowMs }: Situation,
  { position, changes: found, version }: TableProbe,
  missing?: readonly string[],
): Fact[] {
  const { last, checked } = state.loads;
  const checkedVersion = checked?.version ?? last?.version ?? 0;
  const changes = found.filter((change) => change.version > checkedVersion);
  const missingKey = missing
    ? missing.length > 0
      ? stableHash(missing.toSorted().join())
      : undefined
    : checked?.missingKey;
  const isBehind = position === 'intact' && checkedVersion < (last?.version ?? 0);
  if (changes.length === 0 && missingKey === checked?.missingKey && !isBehind) return [];
  // A RESTORE must be found again, until the table is rebuilt.
  const upTo = position === 'intact' ? version : Math.max(checkedVersion, ...changes.map((change) => change.version));
  const fact: Fact = {
    type: 'table_checked',
    version: upTo,
    missingKey,
    ...(changes.length > 0 && { hasForeignChanges: true }),
  };
  const lost = missingKey === checked?.missingKey ? [] : (missing ?? []);
  if (changes.length + lost.length === 0) return [fact];

  const [table, id] = [`Tables/${last?.table ?? ''}`, shellWord(object.id)];
  const describe = ({ version, operation, atMs }: ForeignChange) =>
    `${printable(operation ?? 'a commit')} in version ${version}${atMs ? `, at ${describeTime(atMs, object.timeZone)}` : ''}`;
  const sentences = [
    changes.length > 0 && `Another program has deleted or updated rows of ${table}: ${listSome(changes, describe)}.`,
    lost.length > 0 &&
      `${table} cannot be read whole, because it lacks ${count(lost.length, 'data file')}: ${listSome(lost, printable)}.`,
    `If that is as it should be, run "landfall approve ${id}". To see what building the table again from the landed files would change, run "landfall load ${id} --rebuild --dry-run".`,
  ];
  const finding: Finding = {
    severity: lost.length > 0 ? 'critical' : 'warning',
    message: sentences.filter(Boolean).join(' '),
    files: [],
    // A job that deletes rows every night is one report, until a person approves it.
    subject: missingKey === undefined ? undefined : String(missingKey),
  };
  return [fact, ...reportFacts(state, { table_changed: finding }, nowMs)];
}
