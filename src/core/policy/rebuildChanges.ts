import { LoadError, type RebuildChanges } from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import { count, listSome, printable, shellWord } from '../util/text.js';

/** A refusal whose message has its own advice. */
export class RebuildRefusedError extends LoadError {}

const describeUnreadable = (deliveries: RebuildChanges['unreadable']): string =>
  deliveries
    .map(
      ({ runId, names, rows, message }) =>
        `\n  ${listSome(names, printable)} of the run ${runId} (${count(rows, 'row')}): ${message}`,
    )
    .join('');

/** What a rebuild would do that only a person can want, a sentence each. */
export function lossesIn({ foreignRowsLost, foreignRowsDoubled, undone, unreadable }: RebuildChanges): string[] {
  const loaded = unreadable.filter(({ rows }) => rows > 0);
  const back = undone?.rowsBack ? `, and brings back ${count(undone.rowsBack, 'row')}` : '';
  return [
    foreignRowsLost > 0 && `It removes ${count(foreignRowsLost, 'row')} that another program wrote.`,
    foreignRowsDoubled > 0 &&
      `It loads files again of which another program has written ${count(foreignRowsDoubled, 'row')}.`,
    undone?.names[0] !== undefined &&
      `Another program has deleted or updated rows. It undoes that for the rows of ${listSome(undone.names, printable)}${back}.`,
    loaded.length > 0 &&
      `It drops ${loaded.length === 1 ? '1 delivery that is' : `${loaded.length} deliveries that are`} loaded now, and cannot be read:${describeUnreadable(loaded)}\n`,
  ].filter((sentence) => sentence !== false);
}

export function describeRebuild({ table }: ObjectSettings, changes: RebuildChanges): string {
  const { rowsBefore, rowsAfter, schemaChanged, unreadable } = changes;
  const unloaded = unreadable.filter(({ rows }) => rows === 0);
  return [
    `Tables/${table?.name ?? ''} has ${count(rowsBefore, 'row')}, and a rebuild gives it ${rowsAfter}.`,
    schemaChanged,
    ...lossesIn(changes),
    unloaded.length > 0 && `It leaves out what cannot be read:${describeUnreadable(unloaded)}`,
  ]
    .filter(Boolean)
    .join(' ')
    .trim();
}

export function refuseLosses(object: ObjectSettings, changes: RebuildChanges, isAsked: boolean, flags = ''): void {
  if (lossesIn(changes).length === 0) return;
  const why = isAsked
    ? 'Nothing was rebuilt.'
    : `The table ${object.table?.name ?? ''} is missing, or is not as the ledger left it, and is not rebuilt unasked.`;
  const text = describeRebuild(object, changes);
  throw new RebuildRefusedError(
    `${why} ${text}${text.includes('\n') ? '\n' : ' '}To replace all its rows with those of the landed files, run: landfall load ${shellWord(object.id)} --rebuild${flags} --force`,
  );
}
