import type { FileShape } from '../core/model/profile.js';
import { among } from '../core/policy/baseline.js';
import { hideCells, quoteColumn } from '../core/util/cells.js';
import { listSome } from '../core/util/text.js';
import type { ObjectProposal, Proposal } from './proposal.js';

// CSV files and sheets whose headers differ. A record of JSON or XML may lack a field at any time.

const headersOf = (shapes: readonly FileShape[]) =>
  shapes.flatMap(({ columns, detected }) =>
    (detected?.delimiter ?? detected?.sheet) && columns.length > 0 ? [columns] : [],
  );

/** By its name in the last sample, the earlier names of a column that has kept its place between the same neighbours. */
export function renamedColumns(shapes: readonly FileShape[]): Map<string, string[]> {
  const headers = headersOf(shapes);
  const last = headers.at(-1) ?? [];
  const renamed = new Map<string, string[]>();
  for (const header of headers.filter(({ length }) => length === last.length)) {
    const [at = -1, another] = last.flatMap((name, position) =>
      among([name])(header[position] ?? '') ? [] : position,
    );
    const [name, alias] = [last[at], header[at]];
    if (name === undefined || alias === undefined || another !== undefined) continue;
    if (!headers.some((each) => [name, alias].every(among(each))))
      renamed.set(name, [...new Set([...(renamed.get(name) ?? []), alias])]);
  }
  return renamed;
}

/** A listed column must be in the first delivery, so one that a sample lacks is left to `OtherColumns`. */
export function withVaryingColumns(
  typed: ObjectProposal,
  shapes: readonly FileShape[],
  renamed: ReadonlyMap<string, string[]>,
): ObjectProposal {
  const headers = headersOf(shapes).map(among);
  const varying: string[] = [];
  // Listed columns are read first, so a renamed one has lost its place.
  const placeOf = ({ settings }: Proposal) =>
    renamed.size > 0 ? (shapes.at(-1)?.names?.indexOf(String(settings.SourceColumn)) ?? 0) : 0;
  const columns = typed.columns
    .toSorted((a, b) => placeOf(a) - placeOf(b))
    .flatMap(({ settings, comments }) => {
      const name = String(settings.SourceColumn);
      const Aliases = renamed.get(name);
      if (!headers.every((has) => has(name))) varying.push(name);
      if (varying.includes(name)) return [];
      const comment = Aliases && 'An earlier sample has another name in its place, which is taken for the same column.';
      return { settings: { ...settings, ...(Aliases && { Aliases }) }, comments: { ...comments, Aliases: comment } };
    });
  const Columns = hideCells(
    `Only some samples have ${listSome(varying, quoteColumn)}, so that is loaded as text. You can list it once a delivery has had it. A delivery that then lacks it waits for your approval.`,
  );
  return { ...typed, columns, comments: { ...typed.comments, ...(varying.length > 0 && { Columns }) } };
}
