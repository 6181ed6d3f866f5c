import { LoadError, MissingFilesError, UnknownSettingsError, type RebuildChanges } from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import { count, listSome, printable, shellWord } from '../util/text.js';
import type { RulingRequest } from './rulings.js';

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
export function lossesIn(changes: RebuildChanges): string[] {
  const { foreignRowsLost, foreignRowsDoubled, hasForeignChanges, changedFiles, rowsAdded, rowsBefore, unreadable } =
    changes;
  const loaded = unreadable.filter(({ rows }) => rows > 0);
  // Without a table to compare with, every row is new.
  const back = rowsAdded > 0 && rowsBefore > 0 ? `, and brings back ${count(rowsAdded, 'row')}` : '';
  return [
    foreignRowsLost > 0 && `It removes ${count(foreignRowsLost, 'row')} that another program wrote.`,
    foreignRowsDoubled > 0 &&
      `It loads files again of which another program has written ${count(foreignRowsDoubled, 'row')}.`,
    hasForeignChanges &&
      changedFiles.length > 0 &&
      `Another program has deleted or updated rows. It undoes that for the rows of ${listSome(changedFiles, printable)}${back}.`,
    loaded.length > 0 &&
      `It drops ${loaded.length === 1 ? '1 delivery that is' : `${loaded.length} deliveries that are`} loaded now, and cannot be read:${describeUnreadable(loaded)}\n`,
  ].filter((sentence) => sentence !== false);
}

export function describeRebuild({ table }: ObjectSettings, changes: RebuildChanges): string {
  const { rowsBefore, rowsAfter, schemaChanged, changedFiles, hasForeignChanges, unreadable } = changes;
  const unloaded = unreadable.filter(({ rows }) => rows === 0);
  return [
    `Tables/${table?.name ?? ''} has ${count(rowsBefore, 'row')}, and a rebuild gives it ${rowsAfter}.`,
    schemaChanged,
    changedFiles.length > 0 && !hasForeignChanges && `It adds or changes rows of ${listSome(changedFiles, printable)}.`,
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
  const restore = isAsked ? '' : 'If a RESTORE caused this, another RESTORE to the version before it ends it. ';
  throw new RebuildRefusedError(
    `${why} ${text}${text.includes('\n') ? '\n' : ' '}${restore}To replace all its rows with those of the landed files, run: landfall load ${shellWord(object.id)} --rebuild${flags} --force`,
  );
}

function waysToLand({ id, mode }: ObjectSettings): string {
  const again = mode === 'incremental' ? `, or land them again with "landfall pull ${shellWord(id)} --refetch"` : '';
  return `Put them back${again}.`;
}

/** For a rebuild that has failed. */
export function withRebuildAdvice(object: ObjectSettings, error: LoadError): LoadError {
  const isMissing = error instanceof MissingFilesError;
  if (!isMissing && error.file === undefined) return error;
  const skip = `To see what is lost without such files, run "landfall load ${shellWord(object.id)} --rebuild --skip-unreadable --dry-run".`;
  return new LoadError(
    `${error.message.replace(/\.?$/, '.')} Nothing was rebuilt. ${isMissing ? `${waysToLand(object)} ` : ''}${skip}`,
  );
}

/** For a ruling that the table could not follow. */
export function withRulingAdvice(
  object: ObjectSettings,
  { ruling, runIds }: RulingRequest,
  error: LoadError,
): LoadError {
  const id = shellWord(object.id);
  const sentences = [`The delivery is not ${ruling}, and the table stays as it is.`, error.message];
  if (error instanceof UnknownSettingsError)
    sentences.push(
      'An earlier release loaded these rows, and recorded no settings.',
      `Rebuild the table, which records them, and then try again. To see what that would change, run: landfall load ${id} --rebuild --dry-run`,
    );
  if (error instanceof MissingFilesError) {
    sentences.push(waysToLand(object));
    const both = [...new Set([...runIds, ...error.runIds])];
    // Only what an overwrite has replaced is of no further use.
    if (ruling === 'rejected' && object.table?.mode === 'overwrite' && both.length > runIds.length)
      sentences.push(
        `To go on without them, reject them too: landfall reject ${id} ${both.map((each) => `--run ${each}`).join(' ')}`,
      );
  }
  return new LoadError(sentences.join(' '));
}
