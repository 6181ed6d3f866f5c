import type { LandedFile } from '../ledger/facts.js';
import { LoadError } from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import { shellWord } from '../util/text.js';

/** Whether a refused file can be skipped without loss, because later runs hold these names. */
export function isMadeUpFor({ table, type }: ObjectSettings, { file }: LoadError, later: ReadonlySet<string>): boolean {
  if (table?.mode === 'overwrite') return later.size > 0;
  // A script uses one name for new rows each time.
  return type !== 'script' && file !== undefined && later.has(file);
}

/** A snapshot is all or nothing. */
export function filesWithout(
  { mode }: ObjectSettings,
  files: readonly LandedFile[],
  { file }: LoadError,
): LandedFile[] {
  const others = files.filter(({ name }) => name !== file);
  return mode === 'incremental' && others.length < files.length ? others : [];
}

export function adviseOn({ id, table }: ObjectSettings, { message, file }: LoadError): LoadError {
  const command = `landfall load ${shellWord(id)}`;
  const waits = table?.mode === 'overwrite' ? '' : ' Later pulls wait behind it.';
  const skip = file === undefined ? '' : ` (with --skip-unreadable, to go on without it)`;
  return new LoadError(`${message.replace(/\.?$/, '.')}${waits} To try again: ${command}${skip}`, file);
}
