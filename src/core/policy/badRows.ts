import type { Audit, FileVerdict } from '../ledger/audits.js';
import type { BadRowGroup, BadRowLimit, FileBadRows } from '../model/badRows.js';
import { LoadError } from '../model/loads.js';
import type { LoadSettings } from '../model/tableSettings.js';
import { quoteCell } from '../util/cells.js';
import { groupBy } from '../util/collections.js';
import { largest, sum } from '../util/statistics.js';
import { count, listSome, printable, quoteValue } from '../util/text.js';

// A delivery loads without its bad rows only if `MaxBadRows` allows that many, or a person has. The texts here have
// their cells marked.

const total = (files: readonly FileBadRows[], key: 'records' | 'counted' | 'dropped') =>
  sum(files.map((file) => file[key]));

export const describeFault = ({ column, reason }: Pick<BadRowGroup, 'column' | 'reason'>): string =>
  column === undefined ? reason : `${quoteValue(column)} ${reason}`;

/** By column and reason, each with its first example. */
export function describeGroups(files: readonly FileBadRows[], isWanted: (group: BadRowGroup) => boolean): string {
  const all = files.flatMap(({ name, groups }) => groups.filter(isWanted).map((group) => ({ ...group, name })));
  const describe = ([fault, groups]: [string, typeof all]) => {
    const { name = '', column, isDropped, examples: [{ where = '', text = '' } = {}] = [] } = groups[0] ?? {};
    const value = column === undefined || isDropped ? '' : `, ${quoteCell(text)}`;
    return `${count(sum(groups.map(({ rows }) => rows)), 'row')} where ${fault} (first in ${printable(name)}, ${where}${value})`;
  };
  return listSome([...groupBy(all, describeFault)], describe, '; ');
}

function errorFor(files: readonly FileBadRows[], summary: string): LoadError {
  const explained = files.flatMap(({ name, groups }) =>
    groups.flatMap(({ explanation }) => (explanation ? { ...explanation, name } : [])),
  );
  const { name, marked, suggestions } = explained[0] ?? { name: files.find(({ records }) => records > 0)?.name };
  return new LoadError([marked, summary].filter(Boolean).join(' '), name, { suggestions });
}

/** Such a delivery is never loaded, whoever approves it. */
export function refuseWithoutGoodRow(files: readonly FileBadRows[]): void {
  const records = total(files, 'records');
  if (records > 0 && records === total(files, 'counted') + total(files, 'dropped'))
    throw errorFor(files, `The delivery has no good row: ${describeGroups(files, () => true)}.`);
}

/** Undefined if the delivery's files have no more bad rows than the limit, or than were `accepted` before. */
export function tooManyBadRows(files: readonly FileBadRows[], limit?: BadRowLimit, accepted = 0) {
  const [rows, records] = [total(files, 'counted'), total(files, 'records')];
  const isWithin = limit && ('rows' in limit ? rows <= limit.rows : rows * 100 <= limit.percent * records + 1e-6);
  if (isWithin || rows <= accepted) return undefined;
  const max = limit ? `, and MaxBadRows is ${'rows' in limit ? limit.rows : `${limit.percent}%`}` : '';
  // The explanation has said all there is to say of a single fault.
  const faults = sum(files.flatMap(({ groups }) => groups.map((group) => (group.isDropped ? 0 : group.rows))));
  const groups = faults > 1 ? `: ${describeGroups(files, ({ isDropped }) => !isDropped)}` : '';
  return {
    rows,
    error: errorFor(files, `${rows} of ${records} rows ${rows > 1 ? 'are' : 'is'} bad${max}${groups}.`),
  };
}

export const isAboutBadRows = ({ evidence }: Pick<FileVerdict, 'evidence'>): boolean =>
  evidence.some(({ check }) => check === 'BadRows');

/** How many bad rows a person has approved in the delivery that has this file. */
export function acceptedBadRows({ verdicts }: Pick<Audit, 'verdicts'>, name: string): number {
  const approved = verdicts.filter((each) => each.verdict === 'approved' && each.names.includes(name));
  return largest([0, ...approved.flatMap(({ evidence }) => evidence.map(({ badRows = 0 }) => badRows))]);
}

/** Whether a file's bad rows take the place of those of an earlier file of its name. */
export const correctsBadRows = ({ mode, correctsKeylessRows = false }: LoadSettings, isSeparate: boolean): boolean =>
  correctsKeylessRows && (mode !== 'append' || isSeparate);
