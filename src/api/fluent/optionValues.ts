import { resolve } from 'node:path';
import { Diagnostics } from '../../config/diagnostics.js';
import { ObjectDraft } from '../../config/objectDraft.js';
import { OBJECT_KEYS } from '../../config/objectKeys.js';
import { objectTree } from '../../config/objectTree.js';
import { place } from '../../config/places.js';
import { resolveRead } from '../../config/resolveRead.js';
import { tableSettingsOf } from '../../config/resolveTable.js';
import type { MapNode, Node } from '../../config/tree.js';
import type { Setting } from '../../config/valueTypes.js';
import type { Place } from '../../core/model/settings.js';
import type { TableSettings } from '../../core/model/tableSettings.js';
import { UsageError } from '../../core/util/errors.js';
import { LIBRARY_KEYS, type LibraryValues } from './libraryKeys.js';
import type { Key } from './options.js';

// Options are validated by the configuration's key definitions, as if they were in a file in the current directory.

export type OptionValues = Partial<Record<Key | 'TableName', unknown>>;

const optionsLocation = () => ({ file: resolve('options'), line: 1 });

function nodeOf(value: unknown): Node {
  const diagnostics = new Diagnostics();
  const node = objectTree(value, optionsLocation().file, diagnostics);
  if (node) return node;
  throw new UsageError(
    diagnostics
      .all()
      .map(({ path, message }) => (path ? `${path}: ${message}` : message))
      .join(' '),
  );
}

/** The API has no `validate` command to show warnings, so a warning is treated as an error. */
function validated<T>(read: (diagnostics: Diagnostics) => T): T {
  const diagnostics = new Diagnostics();
  const result = read(diagnostics);
  const problems = diagnostics.all().map(({ key = '', message }) => `${key}: ${message}`);
  if (problems.length > 0) throw new UsageError(problems.join(' '));
  return result;
}

/** Those of the values that a section has keys for. */
const mapFor = ({ settings }: { settings: object }, values: OptionValues) =>
  nodeOf(Object.fromEntries(Object.entries(values).filter(([key]) => key in settings))) as MapNode;

const draftOf = (values: OptionValues, diagnostics: Diagnostics) =>
  new ObjectDraft(
    {},
    undefined,
    { at: optionsLocation(), layer: OBJECT_KEYS.read(mapFor(OBJECT_KEYS, values), diagnostics) },
    diagnostics,
  );

export const placeOf = (value: unknown): Place | undefined =>
  validated((found) => found.parsed(optionsLocation(), 'lakehouse', () => place.parse(nodeOf(value), found)));

export const loadSettingsOf = (values: OptionValues): LibraryValues =>
  validated((found) => LIBRARY_KEYS.values(LIBRARY_KEYS.read(mapFor(LIBRARY_KEYS, values), found), found));

export function checkOption(key: Key, value: unknown): void {
  if (key === 'Bronze') placeOf(value);
  else if (key in LIBRARY_KEYS.settings) loadSettingsOf({ [key]: value });
  else validated((diagnostics) => resolveRead(draftOf({ [key]: value }, diagnostics)));
}

export function defaultOf(key: Key): unknown {
  if (key === 'Mode') return 'overwrite';
  const settings: Partial<Record<Key, Setting>> = { ...OBJECT_KEYS.settings, ...LIBRARY_KEYS.settings };
  const { type, default: text } = settings[key] ?? {};
  return text === undefined ? undefined : type?.parse(nodeOf(text), new Diagnostics());
}

export const tableOf = (values: OptionValues): TableSettings =>
  validated((diagnostics) => {
    const draft = draftOf(values, diagnostics);
    draft.require('TableName', 'Name the table in toTable().');
    return tableSettingsOf(draft, { name: draft.values.TableName ?? '', mode: 'overwrite' });
  });
