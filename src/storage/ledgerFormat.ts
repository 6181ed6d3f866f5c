import type { Entry } from '../core/ledger/facts.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { LandfallError } from '../core/util/errors.js';
import { parseJson } from '../core/util/text.js';

const LEDGER_FORMAT = 1;

export interface StoredEntry extends Entry {
  format: number;
  /** Says who wrote it, for a writer that cannot tell whether its write succeeded. */
  token: string;
}

export const LEDGERS = 'ledger';

/** In lower case, so that changing a name's case in the configuration does not lose the object's ledger. */
export const ledgerFolder = ({ connection, name }: Pick<ObjectSettings, 'connection' | 'name'>): string =>
  `${LEDGERS}/${connection}/${name}`.toLowerCase();

export const entryPath = (folder: string, entry: number): string => `${folder}/${String(entry).padStart(10, '0')}.json`;

export const snapshotPath = (folder: string): string => `${folder}/snapshot.json`;

export const encodeEntry = (entry: Entry, token: string): Buffer =>
  Buffer.from(`${JSON.stringify({ format: LEDGER_FORMAT, token, ...entry })}\n`);

export function decodeEntry(bytes: Buffer): StoredEntry {
  const entry = parseJson(bytes.toString()) as Partial<StoredEntry> | null | undefined;
  if (typeof entry?.format === 'number' && entry.format > LEDGER_FORMAT) {
    throw new LandfallError(`it has format ${entry.format}, which only a later release of Landfall reads`, {
      cause: 'ledger_too_new',
    });
  }
  const isValid = entry?.format === LEDGER_FORMAT && Array.isArray(entry.facts) && typeof entry.atMs === 'number';
  if (!isValid) throw new LandfallError('it is damaged', { cause: 'ledger_damaged' });
  return entry as StoredEntry;
}
